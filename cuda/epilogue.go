package cuda

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
)

// epilogue mirrors Epilogue of kernels/epilogue.cuh.
type epilogue struct {
	out, bias, residual pointer
	scale               float32
	aligned             int32
	activation          activation
}

// epilogueOf returns the epilogue of a fusion, without addresses, for groups of so many columns.
func epilogueOf(f lower.Fusion, cols int) epilogue {
	return epilogue{scale: f.Scale, aligned: flag(cols%4 == 0), activation: activationOf(f.Activation)}
}

// of returns the epilogue that writes the output of a fused node.
func (e epilogue) of(c *kernel.Context) epilogue {
	e.out, e.bias, e.residual = address(c.Outputs[0]), address(c.Input(lower.Bias)), address(c.Input(lower.Residual))
	return e
}

// sumsTo returns the epilogue that writes the sums as they are, for another kernel to finish.
func (e epilogue) sumsTo(out pointer) epilogue {
	return epilogue{out: out, scale: 1, aligned: e.aligned}
}
