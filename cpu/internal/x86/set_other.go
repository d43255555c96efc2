//go:build !amd64

package x86

import "github.com/plait-runtime/plait/cpu/internal/isa"

// Set returns nil, since this processor cannot run the kernels.
func Set() isa.Set { return nil }
