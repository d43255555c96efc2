package ops

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(cast, castLike) }

var cast = Op{
	Name: "Cast", Since: 6, T: Any, Inputs: []Input{{Name: "input"}}, Form: Elementwise,
	Build: func(n *Node) Operator {
		n.Require("to")
		to := n.Int("to", 0)
		if int(tensor.Type(to)) != to {
			n.Failf(`attribute "to" is %d, expected an element type`, to)
		}
		return casting(n, tensor.Type(to))
	},
}

var castLike = Op{
	Name: "CastLike", Since: 15, T: Any, AnyRank: true,
	Inputs: []Input{{Name: "input"}, {Name: "target_type", Types: Any}},
	Build:  func(n *Node) Operator { return casting(n, n.Inputs[1]) },
}

func casting(n *Node, to tensor.Type) Operator {
	n.Ignore("saturate", "round_mode") // They concern only floats of 8 bits.
	if !Any.Has(to) {
		n.Fail(graph.Unsupportedf("it casts to %v, expected one of %v", to, Any))
	}
	return Operator{
		Types: []tensor.Type{to},
		Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			if !in[0].Ranked {
				return nil, ErrUnranked
			}
			return sameShape(in)
		},
		Run: byWide(n.T, convertEach[float64], convertEach[int64], convertEach[uint64]),
		Elems: func(in []*graph.Fact, out graph.Shape) []graph.Dim {
			if in[0].Elems == nil {
				return nil
			}
			return mapElems(func(x []graph.Dim) graph.Dim { return castDim(x[0], to) })(in[:1], out)
		},
	}
}

// convertEach rounds only once, since W holds the elements of the input exactly.
func convertEach[W tensor.Wide](c *kernel.Context) error {
	return mapChunks(c.Outputs[0], c.Inputs[:1], func(out []W, in [][]W) error {
		copy(out, in[0])
		return nil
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
