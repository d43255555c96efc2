package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// sampler is how a Resize makes an output from the inputs around it, along one axis.
type sampler struct {
	mode, coordinates, rounding string
	cubicA, extrapolation       float64
	excludeOutside, antialias   bool
}

// byDirection is the rounding of opset 10, where the standard names none. As in ONNX Runtime, it
// is down for an axis that grows, and up for one that shrinks.
const byDirection = "opset 10"

func readSampler(n *Node) sampler {
	if n.Version == 10 {
		return sampler{mode: n.Choice("mode", "nearest", "linear"), coordinates: "asymmetric", rounding: byDirection}
	}
	return sampler{
		mode: n.Choice("mode", "nearest", "linear", "cubic"),
		coordinates: n.Choice("coordinate_transformation_mode", "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
			"align_corners", "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"),
		rounding:       n.Choice("nearest_mode", "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
		cubicA:         float64(n.Float("cubic_coeff_a", -0.75)),
		extrapolation:  float64(n.Float("extrapolation_value", 0)),
		excludeOutside: n.Bool("exclude_outside", false),
		antialias:      n.Bool("antialias", false),
	}
}

func (s sampler) crops() bool { return s.coordinates == "tf_crop_and_resize" }

// Samples says what each output along an axis is made of: a weighted run of inputs.
type Samples struct {
	Taps      int
	Firsts    []int64   // of each run, or -1 for an output that lies outside the input
	Weights   []float64 // Taps for each output
	Unchanged bool      // each output is the input at its place
	in        int
}

// Sampling is the rule that gives the Samples of an axis.
type Sampling struct {
	In, Out, Taps int
	Unchanged     bool
	Coordinates   Coordinates
	// Crops says that an output which lies outside the input is the Extrapolation.
	Crops         bool
	Extrapolation float64
	// Nearest takes the input at the coordinate plus Nudge, rounded up or else down.
	Nearest, RoundsUp bool
	Nudge             float64
	// Other modes weigh the inputs within Reach, by a triangle or a cubic that is widened by Stretch.
	Cubic, ExcludeOutside bool
	Reach                 int
	Stretch, CubicA       float64
}

// Coordinates says where the i-th output lies in the input: Base + (i + Shift)·Span·Size/Scale - Back.
//
// Rounding decides which element is the nearest, so that mode computes this in float32, as the
// runtimes and frameworks do that models are made with.
type Coordinates struct{ Base, Shift, Span, Size, Scale, Back float64 }

func locate[F tensor.Float](c Coordinates, i int) float64 {
	return float64(F(c.Base) + (F(i)+F(c.Shift))*F(c.Span)*F(c.Size)/F(c.Scale) - F(c.Back))
}

func coordinatesIn[F tensor.Float](mode string, axis resizedAxis) Coordinates {
	inSize, _ := axis.in.Value()
	outSize, _ := axis.out.Value()
	in, out, extent, start, end := F(inSize), F(outSize), F(axis.extent), F(axis.start), F(axis.end)
	switch {
	case mode == "asymmetric":
		return Coordinates{Span: 1, Size: 1, Scale: axis.scale}
	case mode == "tf_half_pixel_for_nn":
		return Coordinates{Shift: 0.5, Span: 1, Size: 1, Scale: axis.scale}
	case mode == "half_pixel_symmetric":
		return Coordinates{Base: float64(in / 2 * (1 - out/extent)), Shift: 0.5, Span: 1, Size: 1, Scale: axis.scale, Back: 0.5}
	case out == 1 && (mode == "align_corners" || mode == "pytorch_half_pixel"):
		return Coordinates{Scale: 1}
	case mode == "align_corners":
		return Coordinates{Span: 1, Size: float64(in - 1), Scale: float64(extent - 1)}
	case out == 1 && mode == "tf_crop_and_resize":
		return Coordinates{Base: float64((start + end) / 2 * (in - 1)), Scale: 1}
	case mode == "tf_crop_and_resize":
		return Coordinates{Base: float64(start * (in - 1)), Span: float64(end - start), Size: float64(in - 1), Scale: float64(out - 1)}
	}
	return Coordinates{Shift: 0.5, Span: 1, Size: 1, Scale: axis.scale, Back: 0.5}
}

// along returns the sampling of an axis whose sizes are numbers above 0.
func (s sampler) along(axis resizedAxis) Sampling {
	a := Sampling{
		Crops: s.crops(), Extrapolation: s.extrapolation, Nearest: s.mode == "nearest",
		Cubic: s.mode == "cubic", ExcludeOutside: s.excludeOutside, Stretch: 1, CubicA: s.cubicA,
	}
	a.In, _ = axis.in.Value()
	a.Out, _ = axis.out.Value()
	a.Unchanged = a.In == a.Out && axis.scale == 1 && axis.start == 0 && axis.end == 1
	if a.Unchanged || a.Nearest {
		a.Taps, a.Coordinates = 1, coordinatesIn[float32](s.coordinates, axis)
		a.RoundsUp, a.Nudge = s.round(axis.scale)
		return a
	}
	if s.antialias {
		// Only a region of interest far beyond the input lets the scale be so small, with any output.
		a.Stretch = max(1, min(1/axis.scale, float64(2*a.In+maxWindow)))
	}
	radius := 1.0
	if a.Cubic {
		radius = 2
	}
	a.Reach = int(math.Ceil(radius * a.Stretch))
	a.Taps, a.Coordinates = min(2*a.Reach, a.In), coordinatesIn[float64](s.coordinates, axis)
	return a
}

func (s sampler) round(scale float64) (up bool, nudge float64) {
	switch s.rounding {
	case "round_prefer_floor":
		return true, -0.5
	case "round_prefer_ceil":
		return false, 0.5
	}
	return s.rounding == "ceil" || s.rounding == byDirection && scale < 1, 0
}

// tableBytes stops at more than any machine has, short of overflow.
func (s Sampling) tableBytes() int { return 8 * int(min(float64(s.Out)*float64(1+s.Taps), 1<<48)) }

func (s Sampling) samples() (Samples, error) {
	memory, err := device.Make(s.tableBytes())
	if err != nil {
		return Samples{}, err
	}
	table := Samples{in: s.In, Taps: s.Taps, Unchanged: s.Unchanged}
	table.Firsts, table.Weights = tensor.As[int64](memory[:8*s.Out]), tensor.As[float64](memory[8*s.Out:])
	at, round := locate[float64], math.Floor
	if s.Nearest {
		at = locate[float32]
	}
	if s.RoundsUp {
		round = math.Ceil
	}
	for i := range s.Out {
		first, weights := i, table.Weights[i*s.Taps:][:s.Taps]
		switch x := at(s.Coordinates, i); {
		case s.Unchanged:
			weights[0] = 1
		case s.Crops && !(x >= 0 && x <= float64(s.In-1)):
			first = -1
		case s.Nearest:
			first = min(max(int(round(x+s.Nudge)), 0), s.In-1)
		default:
			first = s.weigh(weights, x)
		}
		table.Firsts[i] = int64(first)
	}
	return table, nil
}

// weigh fills in the weights of the inputs within reach of x, and returns the first of these inputs.
// What would lie beyond an edge repeats that edge, unless it is excluded.
func (s Sampling) weigh(weights []float64, x float64) (first int) {
	in, reach := s.In, s.Reach
	lowest := int(math.Floor(x)) + 1 - reach
	first = min(max(lowest, 0), in-len(weights))
	var total float64
	for at := lowest; at < lowest+2*reach; at++ {
		if inside := min(max(at, 0), in-1); inside == at || !s.ExcludeOutside {
			weight := s.filter(math.Abs(float64(at)-x) / s.Stretch)
			weights[inside-first] += weight
			total += weight
		}
	}
	for tap := range weights {
		weights[tap] /= total
	}
	return first
}

// filter returns the weight of an input at a distance: a triangle, or Keys's cubic.
func (s Sampling) filter(d float64) float64 {
	if s.Cubic {
		return cubicWeight(s.CubicA, d)
	}
	return max(0, 1-d)
}

func cubicWeight(a, d float64) float64 {
	switch {
	case d <= 1:
		return ((a+2)*d-(a+3))*d*d + 1
	case d < 2:
		return a * (((d-5)*d+8)*d - 4)
	}
	return 0
}
