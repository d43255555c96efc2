package cpu

import "github.com/plait-runtime/plait/core/backend"

func New(int) backend.Backend { return backend.Portable{} }
