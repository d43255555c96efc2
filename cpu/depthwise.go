package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

func buildDepthwise(s site) (_ *kernel.Kernel, err error) {
	window, base := ops.ReadWindow(s.node.Attrs.Reader()), slider{fusion: fusionOf(s.node), set: s.set, fold: isa.WeightedSum}
	var packed []byte
	if filters := s.node.Inputs[inRight].Const; filters != nil {
		if packed, err = s.packDepthwise(filters); err != nil {
			return nil, err
		}
	}
	constant := packed != nil
	return s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		depthwise := base.over(imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:]))
		noBias := make([]float32, depthwise.channels)
		launch := depthwise.launch(func(c *kernel.Context) band {
			b := band{weights: floats(c.Inputs[inRight]), bias: floatsOr(c.Input(inBias), noBias)}
			if !constant {
				b.weights = tensor.As[float32](c.Scratch())
			}
			return b
		})
		if constant {
			return kernel.Work{Launch: launch}
		}
		return kernel.Work{Scratch: in[inRight].Size(), Launch: then(func(c *kernel.Context) error {
			channelsLastFilters(base.set, c.Scratch(), c.Inputs[inRight])
			return nil
		}, launch)}
	}), nil
}

func (s site) packDepthwise(filters *tensor.Tensor) ([]byte, error) {
	recipe := weights.Recipe{Name: "depthwise", Version: 1}
	return s.store.Prepare(filters, recipe, len(filters.Data), func(dst []byte) { channelsLastFilters(s.set, dst, filters) })
}

func channelsLastFilters(set isa.Set, dst []byte, filters *tensor.Tensor) {
	channels, taps := filters.Shape[0], filters.Shape[2:].Count()
	set.Transpose(isa.Matrix{Data: tensor.As[float32](dst), Stride: channels}, isa.Matrix{Data: floats(filters), Stride: taps}, channels, taps)
}

func floatsOr(t *tensor.Tensor, absent []float32) []float32 {
	if t == nil {
		return absent
	}
	return floats(t)
}
