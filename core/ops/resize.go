package ops

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(resize) }

var resize = Op{
	Name: "Resize", Since: 10, T: Numbers | Bools | Strings,
	Inputs: []Input{
		{Name: "X"},
		{Name: "roi", Types: Floats, Optional: true, Shapes: true}, // In opset 10, the scales.
		{Name: "scales", Types: Floats, Optional: true, Shapes: true},
		{Name: "sizes", Types: Int64s, Optional: true, Shapes: true},
	},
	Build: func(n *Node) Operator {
		r := readResize(n)
		resample := r.sampler.kernel(n)
		return Operator{Shape: r.shape, Run: func(c *kernel.Context) error {
			held := 0
			for _, sampling := range r.samplings(c.Inputs) {
				held += sampling.tableBytes()
			}
			if err := c.Run.Heap.Hold(held); err != nil {
				return err
			}
			defer c.Run.Heap.Drop(held)
			samples, err := r.samples(c.Inputs)
			if err == nil {
				resample(c, samples)
			}
			return err
		}}
	},
}

func readResize(n *Node) resizeAttrs {
	return resizeAttrs{readSampler(n), n.Version == 10, n.Ints("axes"), n.Choice("keep_aspect_ratio_policy", "stretch", "not_larger", "not_smaller")}
}

// ReadResize returns what gives the samples of each axis of a node, for inputs that its rule has accepted.
func ReadResize(n *graph.Node) func(inputs []*tensor.Tensor) ([]Samples, error) {
	return readResize(&Node{AttrReader: n.Attrs.Reader(), Version: n.Version}).samples
}

// ReadSamplings is ReadResize for a device, which works out the samples itself.
func ReadSamplings(n *graph.Node) func(inputs []*tensor.Tensor) []Sampling {
	return readResize(&Node{AttrReader: n.Attrs.Reader(), Version: n.Version}).samplings
}

func (r resizeAttrs) samplings(inputs []*tensor.Tensor) []Sampling {
	in := make([]*graph.Fact, len(inputs))
	for i, t := range inputs {
		if t != nil {
			in[i] = new(graph.FactOf(t))
		}
	}
	axes, _ := r.resolve(in) // The shape rule has accepted them.
	samplings := make([]Sampling, len(axes))
	for i, axis := range axes {
		samplings[i] = r.sampler.along(axis)
	}
	return samplings
}

func (r resizeAttrs) samples(inputs []*tensor.Tensor) (_ []Samples, err error) {
	samplings := r.samplings(inputs)
	samples := make([]Samples, len(samplings))
	for i := 0; err == nil && i < len(samples); i++ {
		samples[i], err = samplings[i].samples()
	}
	return samples, err
}

type resizeAttrs struct {
	sampler sampler
	opset10 bool
	axes    []int
	policy  string
}

// resizedAxis is what a Resize does to one axis. At load, only out is sure to be right.
type resizedAxis struct {
	in, out    graph.Dim
	scale      float64
	extent     float64 // the size of the output before it is rounded
	start, end float64 // of the region of interest, where the whole input is 0 to 1
}

func (r resizeAttrs) shape(in []*graph.Fact) ([]graph.Shape, error) {
	axes, err := r.resolve(in)
	if err != nil {
		return nil, err
	}
	shape := make(graph.Shape, len(axes))
	for i, axis := range axes {
		if size, known := axis.out.Value(); known && size > 0 && axis.in.Is(0) {
			return nil, fmt.Errorf("cannot resize axis %d of %v, which is empty, to %d", i, in[0].Shape, size)
		}
		shape[i] = axis.out
	}
	return one(shape)
}

// resolve checks the inputs, and works out what becomes of each axis.
func (r resizeAttrs) resolve(in []*graph.Fact) ([]resizedAxis, error) {
	axes := make([]resizedAxis, len(in[0].Shape))
	for i, dim := range in[0].Shape {
		axes[i] = resizedAxis{in: dim, out: dim, scale: 1, end: 1}
	}
	if _, err := AxisSet(r.axes, len(axes)); err != nil {
		return nil, err
	}
	var listed []*resizedAxis
	for _, axis := range r.axes {
		listed = append(listed, &axes[position(axis, len(axes))])
	}
	if listed == nil {
		for i := range axes {
			listed = append(listed, &axes[i])
		}
	}

	roi, scales, sizes := unlessEmpty(in, 1), unlessEmpty(in, 2), unlessEmpty(in, 3)
	if r.opset10 {
		roi, scales = nil, roi
	}
	if roi != nil && r.sampler.crops() {
		if err := cropAxes(listed, roi); err != nil {
			return nil, err
		}
	}
	for _, axis := range listed {
		axis.out = graph.UnknownSize()
	}
	switch {
	case scales == nil && sizes == nil:
		return nil, errors.New("it has neither scales nor sizes, expected one of them")
	case sizes == nil:
		return axes, scaleAxes(listed, scales)
	case scales == nil:
		return axes, r.sizeAxes(listed, sizes)
	}
	if _, known := slices.Concat(scales.Shape, sizes.Shape).Sizes(); known {
		return nil, errors.New("it has both scales and sizes, expected one of them")
	}
	return axes, nil // Either may yet be empty.
}

// unlessEmpty is optional for an input that exporters leave out by giving an empty one.
func unlessEmpty(in []*graph.Fact, i int) *graph.Fact {
	if fact := optional(in, i); fact != nil && !fact.Shape.Count().Is(0) {
		return fact
	}
	return nil
}

func checkResizeLength(name string, list *graph.Fact, axes, each int) error {
	if count := list.Shape.Count(); count.Differs(graph.Fixed(axes * each)) {
		return fmt.Errorf("%s has %v elements, expected %d for %d axes", name, count, axes*each, axes)
	}
	return nil
}

func cropAxes(axes []*resizedAxis, roi *graph.Fact) error {
	if err := checkResizeLength("roi", roi, len(axes), 2); err != nil || roi.Const == nil {
		return err
	}
	bounds := tensor.Widen[float64](roi.Const)
	for i, axis := range axes {
		axis.start, axis.end = bounds[i], bounds[len(axes)+i]
	}
	return nil
}

// hugeSize is too large for any tensor, and yet converts to an int.
const hugeSize = 1 << 62

func scaleAxes(axes []*resizedAxis, scales *graph.Fact) error {
	if err := checkResizeLength("scales", scales, len(axes), 1); err != nil || scales.Const == nil {
		return err
	}
	factors := tensor.Widen[float64](scales.Const)
	for i, axis := range axes {
		if axis.scale = factors[i]; !(axis.scale > 0 && axis.scale < hugeSize) {
			return fmt.Errorf("scales are %s, expected finite numbers above 0", tensor.List(factors))
		}
		// The product is rounded as a float32, like the scale: 10 times the float32 nearest 0.7 must be 7.
		size, known := axis.in.Value()
		axis.extent = float64(float32(size) * float32(axis.scale))
		if axis.scale == math.Floor(axis.scale) {
			axis.out = axis.in.Mul(graph.Fixed(int(axis.scale)))
		} else if known {
			axis.out = graph.Fixed(int(min(axis.extent, hugeSize)))
		}
	}
	return nil
}

func (r resizeAttrs) sizeAxes(axes []*resizedAxis, sizes *graph.Fact) error {
	if err := checkResizeLength("sizes", sizes, len(axes), 1); err != nil {
		return err
	}
	targets, known := sizes.Dims()
	if !known {
		return nil
	}
	for i, axis := range axes {
		in, inKnown := axis.in.Value()
		out, outKnown := targets[i].Value()
		if outKnown && out < 0 {
			return fmt.Errorf("sizes are %v, expected none below 0", graph.Shape(targets))
		}
		axis.scale, axis.extent = float64(out)/float64(max(in, 1)), float64(out)
		if r.policy == "stretch" {
			axis.out = targets[i]
		}
		known = known && inKnown && outKnown
	}
	if known && r.policy != "stretch" {
		keepAspectRatio(axes, r.policy == "not_larger")
	}
	return nil
}

// keepAspectRatio gives all the axes the least of their scales, or else the greatest.
func keepAspectRatio(axes []*resizedAxis, takesLeast bool) {
	scale := axes[0].scale
	for _, axis := range axes {
		if (axis.scale < scale) == takesLeast {
			scale = axis.scale
		}
	}
	for _, axis := range axes {
		in, _ := axis.in.Value()
		axis.scale, axis.extent = scale, scale*float64(in)
		axis.out = graph.Fixed(int(min(math.Round(axis.extent), hugeSize)))
	}
}
