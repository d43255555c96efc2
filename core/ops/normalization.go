package ops

import (
	"cmp"
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(batchNorm, instanceNorm, layerNorm, rmsNorm) }

func readEpsilon(n *Node) float64 { return float64(n.Float("epsilon", 1e-5)) }

// batchNorm only applies given statistics. Package expand writes the nodes of files in terms of it.
var batchNorm = Op{
	Name: "BatchNormalization", Since: 9, T: Floats,
	Inputs: []Input{
		{Name: "X"}, {Name: "scale", Types: Floats}, {Name: "B", Types: Floats},
		{Name: "mean", Types: Floats}, {Name: "var", Types: Floats},
	},
	Build: func(n *Node) Operator {
		return Operator{Shape: channelNormShape(1), Run: byFloat(n.T, runChannelNorm[float32], runChannelNorm[float64])(readEpsilon(n))}
	},
}

var instanceNorm = Op{
	Name: "InstanceNormalization", Since: 1, T: Floats, Inputs: []Input{{Name: "input"}, {Name: "scale"}, {Name: "B"}},
	Build: func(n *Node) Operator {
		return Operator{Shape: channelNormShape(3), Run: byFloat(n.T, runChannelNorm[float32], runChannelNorm[float64])(readEpsilon(n))}
	},
}

// channelNormShape is the rule for an input whose parameters have an element for each channel.
// A vector is a batch of one channel.
func channelNormShape(leastRank int) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		x, channels := in[0].Shape, graph.Fixed(1)
		if len(x) < leastRank {
			return nil, fmt.Errorf("the input has shape %v, expected rank %d or more", x, leastRank)
		}
		if len(x) > 1 {
			channels = x[1]
		}
		names := [...]string{"the scale", "the bias", "the mean", "the variance"}
		for i, parameter := range in[1:] {
			if err := checkPerChannel(names[i], parameter.Shape, channels); err != nil {
				return nil, err
			}
		}
		return one(x)
	}
}

// runChannelNorm normalizes each plane by the mean and the variance among the inputs, or else by its own.
func runChannelNorm[T tensor.Float](epsilon float64) Run {
	return func(c *kernel.Context) error {
		shape, channels := c.Inputs[0].Shape, c.Inputs[1].Shape[0]
		area := shape.Count() / shape[0] / channels
		inBlocks(c, shape[0]*channels, area, func(first, end int) {
			for plane := first; plane < end; plane++ {
				x, y := tensor.Elements[T](c.Inputs[0])[plane*area:][:area], tensor.Elements[T](c.Outputs[0])[plane*area:][:area]
				var parameters [4]float64
				for i, t := range c.Inputs[1:] {
					tensor.Load(parameters[i:i+1], t, plane%channels, 1)
				}
				scale, bias, mean, variance := parameters[0], parameters[1], parameters[2], parameters[3]
				if c.Input(3) == nil {
					mean = meanOf(x)
					variance = meanSquareAbout(mean, x)
				}
				scale /= math.Sqrt(variance + epsilon)
				for i, element := range x {
					y[i] = T((float64(element)-mean)*scale + bias)
				}
			}
		})
		return nil
	}
}

// LayerNormalization joined the standard in opset 17, but .ort files hold it under any opset.
var layerNorm = Op{
	Name: "LayerNormalization", Since: 1, T: Floats, MaxOutputs: 3,
	Inputs: []Input{{Name: "X"}, {Name: "Scale"}, {Name: "B", Optional: true}},
	Build:  func(n *Node) Operator { return buildRowNorm(n, true) },
}

var rmsNorm = Op{
	Name: "RMSNormalization", Since: 23, T: Floats, Inputs: []Input{{Name: "X"}, {Name: "scale", Types: Floats}},
	Build: func(n *Node) Operator { return buildRowNorm(n, false) },
}

// rowNorm normalizes rows, each of which is an axis and all after it.
type rowNorm struct {
	axis    int
	epsilon float64
	centres bool // subtracts the mean
}

func buildRowNorm(n *Node, centres bool) Operator {
	r := rowNorm{n.Int("axis", -1), readEpsilon(n), centres}
	// The statistics are computed in float64, so stash_type bears only on those that are outputs.
	stash := tensor.Type(n.Int("stash_type", int(tensor.Float32)))
	if allowed := Floats | Halves; n.Outputs > 1 && !allowed.Has(stash) {
		n.Fail(graph.Unsupportedf(`attribute "stash_type" is %v, expected one of %v`, stash, allowed))
	}
	scale := n.Inputs[1] // The result has its type.
	run := byFloat(n.T,
		byFloat(scale, runRowNorm[float32, float32], runRowNorm[float32, float64]),
		byFloat(scale, runRowNorm[float64, float32], runRowNorm[float64, float64]))
	return Operator{Types: []tensor.Type{scale, stash, stash}, Shape: r.shape, Run: run(r)}
}

func (r rowNorm) shape(in []*graph.Fact) ([]graph.Shape, error) {
	x := in[0].Shape
	axis, err := Axis(r.axis, len(x))
	if err != nil {
		return nil, err
	}
	for i, name := range [...]string{"the scale", "the bias"} {
		if parameter := optional(in, 1+i); parameter != nil {
			if err := broadcastsTo(name, parameter.Shape, x); err != nil {
				return nil, err
			}
		}
	}
	statistics := reducedShape(x, axesFrom(axis, len(x)), true)
	return []graph.Shape{x, statistics, statistics}, nil
}

func runRowNorm[T, V tensor.Float](r rowNorm) Run {
	noBias := tensor.Scalar[V](0)
	return func(c *kernel.Context) error {
		shape, scale, bias := c.Inputs[0].Shape, c.Inputs[1], cmp.Or(c.Input(2), noBias)
		axis := position(r.axis, len(shape))
		scaleStrides, biasStrides := BroadcastStrides(shape, scale.Shape), BroadcastStrides(shape, bias.Shape)
		rows := NewWalk(shape[:axis], scaleStrides[:axis], biasStrides[:axis])
		within := NewWalk(shape[axis:], scaleStrides[axis:], biasStrides[axis:])
		length, scales, biases := shape[axis:].Count(), tensor.Elements[V](scale), tensor.Elements[V](bias)
		inBlocks(c, shape[:axis].Count(), length, func(first, end int) {
			scaleStep, biasStep := within.Step(0), within.Step(1)
			for row := first; row < end; row++ {
				x, y := tensor.Elements[T](c.Inputs[0])[row*length:][:length], tensor.Elements[V](c.Outputs[0])[row*length:][:length]
				var mean float64
				if r.centres {
					mean = meanOf(x)
				}
				invStdDev := 1 / math.Sqrt(meanSquareAbout(mean, x)+r.epsilon)
				statistics := [...]float64{mean, invStdDev}
				for i, output := range c.Outputs[1:] {
					tensor.Store(output, row, statistics[i:i+1])
				}
				for start := 0; start < length; start += within.Length() {
					s, b := scales[rows.At(0, row)+within.At(0, start):], biases[rows.At(1, row)+within.At(1, start):]
					for i, element := range x[start:][:within.Length()] {
						y[start+i] = V((float64(element)-mean)*invStdDev*float64(s[i*scaleStep]) + float64(b[i*biasStep]))
					}
				}
			}
		})
		return nil
	}
}

func meanOf[T tensor.Float](x []T) float64 {
	var sum float64
	for _, element := range x {
		sum += float64(element)
	}
	return sum / float64(len(x))
}

func meanSquareAbout[T tensor.Float](centre float64, x []T) float64 {
	var sum float64
	for _, element := range x {
		deviation := float64(element) - centre
		sum += deviation * deviation
	}
	return sum / float64(len(x))
}
