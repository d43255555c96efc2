package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(cast, castLike, bitCast) }

// The inputs of the casts are not of type T, so that the optimizer never widens them.

var cast = Op{
	Name: "Cast", Since: 6, Inputs: []Input{{Name: "input", Types: Tensors}}, Form: Elementwise,
	Build: func(n *Node) Operator { return casting(n, castTarget(n, Tensors)) },
}

// castLike is left in a graph only where a run must tell the type of its target.
var castLike = Op{
	Name: "CastLike", Since: 15, AnyRank: true,
	Inputs: []Input{{Name: "input", Types: Tensors}, {Name: "target_type", Types: Tensors}},
	Build:  func(n *Node) Operator { return casting(n, n.Inputs[1]) },
}

var bitCast = Op{
	Name: "BitCast", Since: 26, Inputs: []Input{{Name: "input", Types: Any | Packed}}, Form: Elementwise,
	Build: func(n *Node) Operator {
		from, to := n.Inputs[0], castTarget(n, Any|Packed)
		if from.Bits() != to.Bits() {
			n.Failf("%v has %d bits, and %v has %d", from, from.Bits(), to, to.Bits())
		}
		return Operator{Types: []tensor.Type{to}, Shape: sameShape, Run: copyBytes}
	},
}

func copyBytes(c *kernel.Context) error {
	copy(c.Outputs[0].Data, c.Inputs[0].Data)
	return nil
}

func castTarget(n *Node, allowed Types) tensor.Type {
	n.Require("to")
	to := tensor.Numbered(int64(n.Int("to", 0)))
	if !allowed.Has(to) {
		n.Fail(graph.Unsupportedf("it casts to %v, expected one of %v", to, allowed))
	}
	return to
}

func casting(n *Node, to tensor.Type) Operator {
	from, encode := n.Inputs[0], float8Encoder(n, to)
	var run Run
	switch {
	case from == tensor.String && to == tensor.String:
		run = copyStrings
	case from == tensor.String:
		run = parseEach(to, encode)
	case to == tensor.String:
		run = byWide(from, formatEach(formatFloat), formatEach(formatSigned), formatEach(formatUnsigned))
	case from == to && to != tensor.Float8E5M2: // That one has infinities to saturate.
		run = copyBytes
	case Halves.Has(from) && to == tensor.Float32:
		run = inRuns(func(out, in *tensor.Tensor, first, end int) {
			tensor.ToFloat32(tensor.Elements[float32](out)[first:end], in, first)
		})
	case from == tensor.Float32 && Halves.Has(to):
		run = inRuns(func(out, in *tensor.Tensor, first, end int) {
			tensor.FromFloat32(out, first, tensor.Elements[float32](in)[first:end])
		})
	default:
		run = byWide(from, convertEach[float64], convertEach[int64], convertEach[uint64])(encode)
	}
	return Operator{
		Types: []tensor.Type{to},
		Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			if !in[0].Ranked {
				return nil, ErrUnranked
			}
			return sameShape(in)
		},
		Run: run,
		Elems: func(in []*graph.Fact, out graph.Shape) []graph.Dim {
			if in[0].Elems == nil {
				return nil
			}
			return mapElems(func(x []graph.Dim) graph.Dim { return castDim(x[0], to) })(in[:1], out)
		},
	}
}

// encoder returns the code of a number in a narrow type. Where it is nil, tensor.Store decides.
type encoder func(x float64) uint16

var roundModes = map[string]tensor.Rounding{"up": tensor.Up, "down": tensor.Down, "nearest": tensor.Nearest}

// float8Encoder reads the attributes that concern only the floats of 8 bits, and is nil for other types.
func float8Encoder(n *Node, to tensor.Type) encoder {
	saturate, rounding := n.Bool("saturate", true), roundModes[n.Choice("round_mode", "up", "down", "nearest")]
	switch {
	case to == tensor.Float8E8M0:
		return func(x float64) uint16 { return tensor.EncodeExponent(x, saturate, rounding) }
	case n.Version < 24 && (to == tensor.Float8E4M3FNUZ || to == tensor.Float8E5M2FNUZ):
		return func(x float64) uint16 { return to.Encode(x, saturate && !math.IsInf(x, 0)) }
	case Float8s.Has(to):
		return func(x float64) uint16 { return to.Encode(x, saturate) }
	}
	return nil
}

func storeWith[W tensor.Wide](encode encoder, t *tensor.Tensor, offset int, src []W) {
	if encode == nil {
		tensor.Store(t, offset, src)
	} else {
		tensor.StoreCodes(t, offset, src, encode)
	}
}

// inRuns returns the kernel that converts runs of elements in parallel. No two share a byte.
func inRuns(convert func(out, in *tensor.Tensor, first, end int)) Run {
	return func(c *kernel.Context) error {
		out, in := c.Outputs[0], c.Inputs[0]
		count := in.Shape.Count()
		if count <= chunk { // Sizes are cast in every run, and that must not allocate.
			convert(out, in, 0, count)
			return nil
		}
		inBlocks(c, (count+chunk-1)/chunk, chunk, func(first, end int) { convert(out, in, first*chunk, min(count, end*chunk)) })
		return nil
	}
}

// convertEach rounds only once, since W holds the elements of the input exactly.
func convertEach[W tensor.Wide](encode encoder) Run {
	return inRuns(func(out, in *tensor.Tensor, first, end int) {
		var buffer [chunk]W
		for ; first < end; first += chunk {
			elements := buffer[:min(chunk, end-first)]
			tensor.Load(elements, in, first, 1)
			storeWith(encode, out, first, elements)
		}
	})
}

// castDim takes a model that casts a size to int32 at its word that the size fits.
func castDim(d graph.Dim, to tensor.Type) graph.Dim {
	n, known := d.Value()
	switch {
	case known && to == tensor.Bool:
		return graph.Fixed(truth[int64](n != 0))
	case known && to == tensor.Int32:
		return graph.Fixed(int(int32(n)))
	case to == tensor.Int64 || to == tensor.Int32 && d.NonNegative():
		return d
	}
	return graph.UnknownInt()
}
