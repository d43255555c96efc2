package expand

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		Op{Name: "BatchNormalization", Before: graph.Newest, Required: 5, Expand: batchNorm},
		Op{Name: "GroupNormalization", Since: 18, Required: 3, Expand: groupNorm},
		Op{Name: "MeanVarianceNormalization", Required: 1, Expand: meanVarianceNorm},
		Op{Name: "LpNormalization", Required: 1, Expand: lpNorm},
	)
}

// batchNorm leaves to the portable operator only what inference needs, so that no rewrite has to
// ask for the mode.
func batchNorm(n *Node) []*graph.Value {
	n.Ignore("consumed_inputs")
	epsilon, momentum := graph.Attrs{"epsilon": n.Float("epsilon", 1e-5)}, n.Float("momentum", 0.9)
	trains := n.Wants(1) || n.Wants(2) || n.Wants(3) || n.Wants(4)
	switch {
	case n.Version < 7:
		trains = !n.Bool("is_test", !trains)
	case n.Version >= 14:
		trains = n.Bool("training_mode", false)
	}
	x, parameters := n.Inputs[0], slices.Clone(n.Inputs[1:])
	if n.Version < 9 && !n.Bool("spatial", true) && len(parameters[0].Shape) != 1 { // Each element of an item is a channel.
		x = n.Add("Flatten", nil, x)
		for i, v := range parameters {
			parameters[i] = n.Add("Reshape", nil, v, graph.Ints(-1))
		}
	}
	values := only(nil)
	if trains {
		planes, axes := n.Reshape(x, n.Sizes(x, 0, 2), n.areaOf(x)), graph.Ints(0, 2)
		mean, deviation := n.centre(planes, axes)
		batch := []*graph.Value{mean, n.Add("ReduceMean", nil, n.Add("Mul", nil, deviation, deviation), axes)}
		for i, old := range n.Inputs[3:] {
			parameters[2+i] = n.Add("Squeeze", nil, batch[i], axes)
			batch[i] = n.reshapeLike(n.Add("CastLike", nil, parameters[2+i], old), old)
			values = append(values, n.Plus(n.Add("Mul", nil, old, n.Number(old, momentum)), n.Add("Mul", nil, batch[i], n.Number(old, 1-momentum))))
		}
		values = append(values, batch...)
	}
	if values[0] = n.Add("BatchNormalization", epsilon, append(only(x), parameters...)...); x != n.Inputs[0] {
		values[0] = n.reshapeLike(values[0], n.Inputs[0])
	}
	return values
}

// groupNorm takes each group for an instance. Before opset 21, its channels share a scale and a bias.
func groupNorm(n *Node) []*graph.Value {
	n.Require("num_groups")
	n.Ignore("stash_type") // The statistics are computed in float32 or better.
	x, count := n.Inputs[0], n.Int("num_groups", 1)
	if count < 1 {
		n.Failf(`attribute "num_groups" is %d, expected 1 or more`, count)
		return nil
	}
	if len(x.Shape) > 1 && x.Shape[1].FloorDiv(count).Mul(graph.Fixed(count)).Differs(x.Shape[1]) {
		n.Failf("the input %v has %v channels, expected a multiple of num_groups = %d", x.Shape, x.Shape[1], count)
	}
	groups := graph.Ints(count)
	channels := n.Add("Div", nil, n.Sizes(x, 1, 2), groups)
	y := n.Add("InstanceNormalization", graph.Attrs{"epsilon": n.Float("epsilon", 1e-5)},
		n.Reshape(x, n.Sizes(x, 0, 1), groups, channels, n.areaOf(x)),
		n.Add("Expand", nil, n.Number(x, 1), groups), n.Add("Expand", nil, n.Number(x, 0), groups))
	if n.Version < 21 {
		channels = graph.Ints(1)
	}
	scale, bias := n.Reshape(n.Inputs[1], groups, channels, graph.Ints(1)), n.Reshape(n.Inputs[2], groups, channels, graph.Ints(1))
	return only(n.reshapeLike(n.Plus(n.Add("Mul", nil, y, scale), bias), x))
}

// meanVarianceNorm was experimental before opset 9, and had other attributes.
func meanVarianceNorm(n *Node) []*graph.Value {
	axes, scales := []int{0, 2, 3}, true
	if n.Version < 9 {
		if scales = n.Bool("normalize_variance", true); n.Bool("across_channels", false) {
			axes = []int{0, 1, 2, 3}
		}
	} else if n.Has("axes") {
		axes = n.Ints("axes")
	}
	_, y := n.centre(n.Inputs[0], graph.Ints(axes...))
	if !scales {
		return only(y)
	}
	deviation := n.Add("Sqrt", nil, n.Add("ReduceMean", nil, n.Add("Mul", nil, y, y), graph.Ints(axes...)))
	return only(n.Add("Div", nil, y, n.Plus(deviation, n.Number(y, 1e-9))))
}

// lpNorm leaves zeros where the norm is 0.
func lpNorm(n *Node) []*graph.Value {
	x, p := n.Inputs[0], n.Int("p", 2)
	reduction, ok := map[int]graph.Op{1: "ReduceL1", 2: "ReduceL2"}[p]
	if !ok {
		n.Failf(`attribute "p" is %d, expected 1 or 2`, p)
		return nil
	}
	norm := n.Add(reduction, nil, x, graph.Ints(n.Int("axis", -1)))
	return only(n.Add("Div", nil, x, n.Add("Where", nil, n.Add("Equal", nil, norm, n.Number(x, 0)), n.Number(x, 1), norm)))
}

// centre returns the mean over some axes, which it keeps, and how far each element is from it.
func (n *Node) centre(x, axes *graph.Value) (mean, deviation *graph.Value) {
	mean = n.Add("ReduceMean", nil, x, axes)
	return mean, n.Add("Sub", nil, x, mean)
}

// areaOf returns the number of elements in a channel of an item, as a list of one size.
func (n *Node) areaOf(x *graph.Value) *graph.Value {
	return n.Add("ReduceProd", nil, n.Sizes(x, 2, tensor.MaxRank))
}
