package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register("LayerNormalization", family{lower.IsFloat32, buildRowNorm})
	register("RMSNormalization", family{lower.IsFloat32, buildRowNorm})
	register("InstanceNormalization", family{lower.IsFloat32, buildGroupNorm})
	register(opGroupNorm, family{build: buildGroupNorm})
	register("BatchNormalization", family{lower.IsFloat32, buildBatchNorm})
}

type normalizeRowsArgs struct {
	rows        rowsArgs
	scale, bias pointer
	groups      divisor
	epsilon     float32
	centres     int32
}

type normalizeLinesArgs struct {
	lines          linesArgs
	scale, bias    pointer
	groups         divisor
	scales, biases walk
	epsilon        float32
	centres        int32
}

type normalizeChannelsArgs struct {
	y, x, scale, bias, mean, variance pointer
	channels                          walk
	count                             uint32
	epsilon                           float32
}

var (
	normalizeRows     = entry[normalizeRowsArgs]{"rows", "normalize_rows"}
	normalizeLines    = entry[normalizeLinesArgs]{"lines", "normalize_lines"}
	normalizeChannels = entry[normalizeChannelsArgs]{"lines", "normalize_channels"}
)

// normalization is what all that measure their own input share.
type normalization struct {
	*target
	epsilon float32
	centres bool
	groups  int // how many scales the lines take turns at, or 0 if those vary within a line
}

func (s site) epsilon() float32 { return s.node.Attrs.Reader().Float("epsilon", 1e-5) }

func (n normalization) ofRows(l lines) kernel.Work {
	rows, g := l.asRows()
	groups := divisorOf(n.groups)
	return kernel.Work{Launch: func(c *kernel.Context) error {
		return normalizeRows.launch(c, g, normalizeRowsArgs{rows.of(c), address(c.Inputs[1]), address(c.Input(2)), groups, n.epsilon, flag(n.centres)})
	}}
}

func (n normalization) ofLines(l lines, scales, biases walk) kernel.Work {
	groups := divisorOf(n.groups)
	return n.overLines(l, func(c *kernel.Context, g geometry, args linesArgs) error {
		return normalizeLines.launch(c, g, normalizeLinesArgs{args, address(c.Inputs[1]), address(c.Input(2)), groups, scales, biases, n.epsilon, flag(n.centres)})
	})
}

func buildRowNorm(s site) (*kernel.Kernel, error) {
	axis, n := s.node.Attrs.Reader().Int("axis", -1), normalization{target: s.target, epsilon: s.epsilon(), centres: s.node.Op == "LayerNormalization"}
	return s.kernel("normalize", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		outer, along, inner := ops.Around(out[0], axis)
		first, _ := ops.Axis(axis, len(out[0]))
		l, byColumn := denseLines(outer, along*inner), true
		var walks [2]walk
		for i, parameter := range in[1:] {
			if parameter != nil {
				strides := ops.BroadcastStrides(out[0], parameter.Shape)
				walks[i] = walkOver(out[0], strides...)
				byColumn = byColumn && parameter.Shape.Count() == l.length() && !slices.ContainsFunc(strides[:first], func(n int) bool { return n != 0 })
			}
		}
		if byColumn && l.areRows() {
			return n.ofRows(l)
		}
		return n.ofLines(l, walks[0], walks[1])
	}), nil
}

// buildGroupNorm also serves an InstanceNormalization, which has a group for each channel along axis 1.
func buildGroupNorm(s site) (*kernel.Kernel, error) {
	axis, epsilon, t := s.node.Attrs.Reader().Int("axis", 1), s.epsilon(), s.target
	return s.kernel("normalize", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		x, n := out[0], normalization{t, epsilon, true, in[1].Shape.Count()}
		l := lines{x[0], x[1:axis].Count(), n.groups, x[axis:].Count() / n.groups}
		if l.areRows() {
			return n.ofRows(l)
		}
		return n.ofLines(l, walk{}, walk{})
	}), nil
}

// buildBatchNorm meets only statistics that vary. The optimizer folds the others.
func buildBatchNorm(s site) (*kernel.Kernel, error) {
	epsilon := s.epsilon()
	return s.kernel("normalize", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		count, items, channels := out[0].Count(), out[0][0], in[1].Shape.Count()
		byChannel := walkOver(tensor.Shape{items, channels, count / items / channels}, 0, 1, 0)
		return kernel.Work{Launch: func(c *kernel.Context) error {
			in := c.Inputs
			return normalizeChannels.launch(c, eachOf(count), normalizeChannelsArgs{
				address(c.Outputs[0]), address(in[0]), address(in[1]), address(in[2]), address(in[3]), address(in[4]), byChannel, uint32(count), epsilon,
			})
		}}
	}), nil
}
