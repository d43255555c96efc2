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
	e := epilogue{scale: f.Scale, activation: activationOf(f.Activation)}
	if cols%4 == 0 {
		e.aligned = 1
	}
	return e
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
