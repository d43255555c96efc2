// Package kernels holds the CUDA kernels: each module as source, and as the PTX that is shipped.
//
// It is implementation, not public API.
package kernels

import "embed"

// PTX holds NAME.ptx for each module.
//
//go:generate go run ../internal/ptxgen .
//go:embed *.ptx
var PTX embed.FS
