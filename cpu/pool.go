package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

func buildPool(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	window := ops.ReadWindow(attrs)
	pool := slider{set: s.set, fold: isa.ScaledSum, countPadding: attrs.Bool("count_include_pad", false)}
	if s.node.Op == opMaxPool {
		pool.fold = isa.Maximum
	}
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		if len(in[inLeft].Shape) == lower.VolumeRank {
			return pool.overVolume(in[inLeft].Shape, window)
		}
		return kernel.Work{Launch: pool.over(imageOf(in[inLeft].Shape, window, window.Kernel)).launch(noParameters)}
	}), nil
}
