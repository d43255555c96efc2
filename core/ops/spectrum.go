package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// The tables that go with a transform: windows to taper its frames, and filters for its bins.
func init() {
	register(
		cosineWindow("HannWindow", 0.5, 0.5, 0),
		cosineWindow("HammingWindow", 25.0/46, 21.0/46, 0),
		cosineWindow("BlackmanWindow", 0.42, 0.5, 0.08),
		melWeightMatrix,
	)
}

func readTableType(n *Node) []tensor.Type {
	t := tensor.Type(n.Int("output_datatype", int(tensor.Float32)))
	if !(Numbers | Halves).Has(t) {
		n.Fail(graph.Unsupportedf(`attribute "output_datatype" is %v, expected one of %v`, t, Numbers|Halves))
	}
	return []tensor.Type{t}
}

// cosineWindow defines the window a0 - a1·cos θ + a2·cos 2θ, over one turn of θ.
func cosineWindow(name graph.Op, a0, a1, a2 float64) Op {
	return Op{
		Name: name, Since: 17, T: Indices, Inputs: []Input{{Name: "size", Shapes: true}},
		Build: func(n *Node) Operator {
			periodic := n.Bool("periodic", true)
			return Operator{
				Types: readTableType(n),
				Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
					return []graph.Shape{{sizeOr(in[0], graph.Dim{})}}, holdOneElement(in, "size")
				},
				Run: func(c *kernel.Context) error {
					size := c.Outputs[0].Shape[0]
					period := float64(size)
					if !periodic {
						period--
					}
					inStrips(c, 1, size, 1, func(s strip) {
						var weights [chunk]float64
						for j := range s.length {
							angle := 2 * math.Pi * float64(s.column+j) / period
							weights[j] = a0 - a1*math.Cos(angle) + a2*math.Cos(2*angle)
						}
						tensor.Store(c.Outputs[0], s.offset, weights[:s.length])
					})
					return nil
				},
			}
		},
	}
}

var melWeightMatrix = Op{
	Name: "MelWeightMatrix", Since: 17, T: Indices,
	Inputs: []Input{
		{Name: "num_mel_bins", Shapes: true}, {Name: "dft_length", Shapes: true}, {Name: "sample_rate"},
		{Name: "lower_edge_hertz", Types: Floats}, {Name: "upper_edge_hertz", Types: Floats},
	},
	Build: func(n *Node) Operator {
		return Operator{
			Types: readTableType(n),
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if err := holdOneElement(in, "num_mel_bins", "dft_length", "sample_rate", "lower_edge_hertz", "upper_edge_hertz"); err != nil {
					return nil, err
				}
				bins, err := spectrumSize(sizeOr(in[1], graph.Dim{}), true)
				return []graph.Shape{{bins, sizeOr(in[0], graph.Dim{})}}, err
			},
			Run: writeMelWeights,
		}
	},
}

// writeMelWeights gives each filter a triangle, whose corners are bins that lie evenly on the mel
// scale. As the standard has it, the last corner is one step short of the upper edge.
func writeMelWeights(c *kernel.Context) error {
	y := c.Outputs[0]
	length, rate, lower, upper := elementOr(c.Inputs[1], 0.0), elementOr(c.Inputs[2], 0.0), elementOr(c.Inputs[3], 0.0), elementOr(c.Inputs[4], 0.0)
	bins, filters := y.Shape[0], y.Shape[1]
	lowest, highest := math.Log10(1+lower/700), math.Log10(1+upper/700)
	corner := func(i int) float64 {
		hertz := 700 * (math.Pow(10, lowest+(highest-lowest)*float64(i)/float64(filters+2)) - 1)
		return math.Floor((length + 1) * hertz / rate)
	}
	if !(rate > 0 && lower >= 0 && lower <= upper && corner(filters) < float64(bins) && corner(filters+1) <= float64(bins)) {
		return fmt.Errorf("the edges are %v and %v Hz, expected them to rise from 0 to half the sample rate of %v", lower, upper, rate)
	}
	clear(y.Data)
	for filter := range filters {
		left, peak, right := corner(filter), corner(filter+1), corner(filter+2)
		for bin := left; bin < right || bin == peak; bin++ {
			weight := 1.0
			if bin < peak {
				weight = (bin - left) / (peak - left)
			} else if bin > peak {
				weight = (right - bin) / (right - peak)
			}
			tensor.Store(y, int(bin)*filters+filter, []float64{weight})
		}
	}
	return nil
}
