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

// sample returns the samples of an axis whose sizes are numbers above 0.
func (s sampler) sample(axis resizedAxis) (Samples, error) {
	in, _ := axis.in.Value()
	out, _ := axis.out.Value()
	unchanged := in == out && axis.scale == 1 && axis.start == 0 && axis.end == 1
	stretch, radius := 1.0, 1.0
	if s.antialias {
		stretch = max(1, 1/axis.scale)
	}
	if s.mode == "cubic" {
		radius = 2
	}
	reach := int(math.Ceil(radius * stretch))
	table := Samples{in: in, Taps: min(2*reach, in), Unchanged: unchanged}
	if unchanged || s.mode == "nearest" {
		table.Taps = 1
	}
	memory, err := device.Make(8 * out * (1 + table.Taps))
	if err != nil {
		return Samples{}, err
	}
	table.Firsts, table.Weights = tensor.As[int64](memory[:8*out]), tensor.As[float64](memory[8*out:])
	for i := range out {
		first, weights := i, table.Weights[i*table.Taps:][:table.Taps]
		switch x := s.locate(axis, i); {
		case unchanged:
			weights[0] = 1
		case s.crops() && !(x >= 0 && x <= float64(in-1)):
			first = -1
		case s.mode == "nearest":
			first = min(max(s.round(x, axis.scale), 0), in-1)
		default:
			first = s.weigh(weights, x, in, reach, stretch)
		}
		table.Firsts[i] = int64(first)
	}
	return table, nil
}

// locate returns where an output lies in the input. Rounding decides which element is the nearest,
// so that mode computes in float32, as the runtimes and frameworks do that models are made with.
func (s sampler) locate(axis resizedAxis, i int) float64 {
	if s.mode == "nearest" {
		return float64(locateIn(s.coordinates, axis, float32(i)))
	}
	return locateIn(s.coordinates, axis, float64(i))
}

func locateIn[F tensor.Float](coordinates string, axis resizedAxis, i F) F {
	inSize, _ := axis.in.Value()
	outSize, _ := axis.out.Value()
	in, out, scale, extent, start, end := F(inSize), F(outSize), F(axis.scale), F(axis.extent), F(axis.start), F(axis.end)
	switch {
	case coordinates == "asymmetric":
		return i / scale
	case coordinates == "tf_half_pixel_for_nn":
		return (i + 0.5) / scale
	case coordinates == "half_pixel_symmetric":
		return in/2*(1-out/extent) + (i+0.5)/scale - 0.5
	case out == 1 && (coordinates == "align_corners" || coordinates == "pytorch_half_pixel"):
		return 0
	case coordinates == "align_corners":
		return i * (in - 1) / (extent - 1)
	case out == 1 && coordinates == "tf_crop_and_resize":
		return (start + end) / 2 * (in - 1)
	case coordinates == "tf_crop_and_resize":
		return start*(in-1) + i*(end-start)*(in-1)/(out-1)
	}
	return (i+0.5)/scale - 0.5
}

func (s sampler) round(x, scale float64) int {
	switch {
	case s.rounding == "round_prefer_floor":
		return int(math.Ceil(x - 0.5))
	case s.rounding == "round_prefer_ceil":
		return int(math.Floor(x + 0.5))
	case s.rounding == "ceil" || s.rounding == byDirection && scale < 1:
		return int(math.Ceil(x))
	}
	return int(math.Floor(x))
}

// weigh fills in the weights of the inputs within reach of x, and returns the first of these inputs.
// What would lie beyond an edge repeats that edge, unless it is excluded.
func (s sampler) weigh(weights []float64, x float64, in, reach int, stretch float64) (first int) {
	lowest := int(math.Floor(x)) + 1 - reach
	first = min(max(lowest, 0), in-len(weights))
	var total float64
	for at := lowest; at < lowest+2*reach; at++ {
		if inside := min(max(at, 0), in-1); inside == at || !s.excludeOutside {
			weight := s.filter(math.Abs(float64(at)-x) / stretch)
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
func (s sampler) filter(d float64) float64 {
	if s.mode == "linear" {
		return max(0, 1-d)
	}
	return cubicWeight(s.cubicA, d)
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
