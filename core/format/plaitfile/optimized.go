package plaitfile

import (
	"errors"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// numbering gives each thing the number of the things that it met before.
type numbering[T comparable] struct {
	met     []T
	numbers map[T]int32
}

func (n *numbering[T]) of(thing T) int32 {
	if _, ok := n.numbers[thing]; !ok {
		if n.numbers == nil {
			n.numbers = map[T]int32{}
		}
		n.numbers[thing], n.met = int32(len(n.met)), append(n.met, thing)
	}
	return n.numbers[thing]
}

type optimizedEncoder struct {
	encoder
	bodies   numbering[*graph.Body]
	origins  numbering[graph.Origin]
	unknowns []graph.Dim
}

func encodeOptimized(blobs *pool, key string, g *graph.Graph) (*fbs.OptimizedT, error) {
	e, encoded := &optimizedEncoder{encoder: encoder{pool: blobs}}, &fbs.OptimizedT{Key: key}
	e.bodies.of(&graph.Body{Graph: g})
	for len(encoded.Bodies) < len(e.bodies.met) { // Each may add those that it runs.
		encoded.Bodies = append(encoded.Bodies, e.body(e.bodies.met[len(encoded.Bodies)]))
	}
	encoded.Origins = each(e.origins.met, func(o graph.Origin) *fbs.NodeT {
		return &fbs.NodeT{Name: o.Name, Operator: string(o.Op), Outputs: o.Outputs}
	})
	encoded.Graphs = e.graphs
	return encoded, e.fault
}

func (e *optimizedEncoder) body(body *graph.Body) *fbs.BodyT {
	encoded, values := &fbs.BodyT{Name: body.Name, Inputs: each(body.Inputs, e.fact)}, numbering[*graph.Value]{}
	each(body.Inputs, values.of)
	read := slices.Clone(body.Outputs)
	for _, n := range body.Nodes {
		read = append(read, n.Inputs...)
	}
	for _, v := range read {
		if next := len(values.met); v != nil && v.Const != nil && int(values.of(v)) == next {
			encoded.Constants = append(encoded.Constants, e.tensor(v.Const))
		}
	}
	number := func(v *graph.Value) int32 {
		if v == nil {
			return -1
		}
		if _, ok := values.numbers[v]; !ok {
			e.fail(errors.New("a value comes from another graph"))
		}
		return values.numbers[v]
	}
	for _, n := range body.Nodes {
		encoded.Steps = append(encoded.Steps, &fbs.StepT{
			Operator: string(n.Op), Version: int64(n.Version), Attributes: e.attributes(n.Attrs), Inputs: each(n.Inputs, number),
			Outputs: int32(len(n.Outputs)), Origin: e.origins.of(n.Origin), Control: e.control(n.Control),
		})
		each(n.Outputs, values.of)
	}
	encoded.Outputs = each(body.Outputs, number)
	encoded.Results = each(body.Outputs, func(v *graph.Value) *fbs.FactT { return &fbs.FactT{Type: encodeType(v.Type)} })
	return encoded
}

func (e *optimizedEncoder) control(c *graph.Control) *fbs.ControlT {
	if c == nil {
		return nil
	}
	return &fbs.ControlT{
		Bodies: each(c.Bodies, e.bodies.of), Carried: int32(c.Carried), Sliced: int32(c.Sliced), Stops: c.Stops,
		Empty: each(c.Empty, func(s tensor.Shape) *fbs.ShapeT { return &fbs.ShapeT{Sizes: tensor.Int64s(s)} }),
	}
}

func (e *optimizedEncoder) fact(v *graph.Value) *fbs.FactT {
	return &fbs.FactT{Type: encodeType(v.Type), Ranked: v.Ranked, Shape: each(v.Shape, e.dim), Elements: each(v.Elems, e.dim)}
}

// dim keeps of a polynomial only which others it equals. So a fact may come back weaker, but never false.
func (e *optimizedEncoder) dim(dim graph.Dim) *fbs.DimT {
	if number, known := dim.Value(); known {
		return &fbs.DimT{Number: int64(number)}
	}
	if name := dim.String(); dim.Equal(graph.Named(name)) {
		return &fbs.DimT{Name: name}
	}
	if !slices.ContainsFunc(e.unknowns, dim.Equal) {
		e.unknowns = append(e.unknowns, dim)
	}
	return &fbs.DimT{Number: int64(slices.IndexFunc(e.unknowns, dim.Equal)), Unknown: true, Signed: !dim.NonNegative()}
}

type optimizedDecoder struct {
	*decoder
	bodies   []*graph.Body
	depths   []int // of each body that an If or a Loop runs, and 0 of the others
	called   []int32
	origins  []*graph.NodeDef
	unknowns map[int64]graph.Dim
}

func (d *decoder) optimized(encoded *fbs.Optimized) []*graph.Body {
	d.addGraphs(encoded.GraphsLength(), encoded.Graphs)
	o := optimizedDecoder{decoder: d, unknowns: map[int64]graph.Dim{}}
	o.origins = list(d, encoded.OriginsLength(), encoded.Origins, func(n *fbs.Node) *graph.NodeDef { return new(d.node(n, &nested{})) })
	o.bodies = list(d, encoded.BodiesLength(), encoded.Bodies, func(b *fbs.Body) *graph.Body {
		return &graph.Body{Name: d.Text(b.Name()), Graph: &graph.Graph{}}
	})
	o.depths = make([]int, len(o.bodies))
	position := int32(0)
	for body := range flat.Tables(&d.Budget, encoded.BodiesLength(), encoded.Bodies) {
		o.body(position, body)
		position++
	}
	pick(d, o.bodies, 0, "body")
	for _, called := range o.called {
		if called == 0 || o.depths[called] != 0 { // Rewriting would cut it down to what its owner reads.
			d.damaged("its bodies are not a tree")
		}
	}
	for _, body := range o.bodies {
		for _, n := range body.Nodes {
			if n.Control != nil && d.Fault() == nil {
				o.check(checkControl(n))
			}
		}
	}
	return o.bodies
}

func (d *optimizedDecoder) check(err error) {
	if err != nil {
		d.damaged("%w", err)
	}
}

func (d *optimizedDecoder) body(position int32, encoded *fbs.Body) {
	body := d.bodies[position]
	body.Inputs = list(d.decoder, encoded.InputsLength(), encoded.Inputs, func(f *fbs.Fact) *graph.Value { return &graph.Value{Fact: d.fact(f)} })
	values := slices.Concat(body.Inputs, list(d.decoder, encoded.ConstantsLength(), encoded.Constants, func(t *fbs.Tensor) *graph.Value {
		return graph.Constant(d.tensor(t))
	}))
	value := func(number int32) *graph.Value { return pick(d.decoder, values, number, "value") }
	for step := range flat.Tables(&d.Budget, encoded.StepsLength(), encoded.Steps) {
		n := &graph.Node{
			Op: graph.Op(d.Text(step.Operator())), Version: int(step.Version()), Origin: graph.Origin{NodeDef: pick(d.decoder, d.origins, step.Origin(), "origin")},
			Attrs: d.attributes(step.AttributesLength(), step.Attributes, &nested{}),
		}
		n.Inputs = each(flat.Numbers(&d.Budget, step.InputsLength(), step.Inputs), func(number int32) *graph.Value {
			if number == -1 {
				return nil
			}
			return value(number)
		})
		for i := int32(0); i < step.Outputs() && d.Spend(flat.ItemCost); i++ {
			n.Outputs = append(n.Outputs, &graph.Value{Producer: n})
		}
		if control := step.Control(nil); control != nil {
			n.Control = d.control(position, n.Op, control)
		}
		body.Nodes, values = append(body.Nodes, n), append(values, n.Outputs...)
	}
	body.Outputs = each(flat.Numbers(&d.Budget, encoded.OutputsLength(), encoded.Outputs), value)
	// A call may be inferred before its body, as in a recursion, and then needs these.
	for i, fact := range list(d.decoder, encoded.ResultsLength(), encoded.Results, d.fact) {
		if i < len(body.Outputs) && d.Fault() == nil && body.Outputs[i].Producer != nil {
			body.Outputs[i].Type = fact.Type
		}
	}
}

// control holds the bodies of If and Loop to a tree of bounded depth, since rewriting recurses into them.
func (d *optimizedDecoder) control(within int32, op graph.Op, encoded *fbs.Control) *graph.Control {
	c := &graph.Control{Carried: int(encoded.Carried()), Sliced: int(encoded.Sliced()), Stops: encoded.Stops()}
	c.Empty = list(d.decoder, encoded.EmptyLength(), encoded.Empty, func(s *fbs.Shape) tensor.Shape { return d.shape(s.SizesLength(), s.Sizes) })
	c.Bodies = each(flat.Numbers(&d.Budget, encoded.BodiesLength(), encoded.Bodies), func(position int32) *graph.Body {
		if pick(d.decoder, d.bodies, position, "body") == nil {
			return nil
		}
		if op == graph.OpCall {
			d.called = append(d.called, position)
		} else {
			if position <= within || d.depths[position] != 0 || d.depths[within] > define.MaxDepth {
				d.damaged("its bodies are not a tree")
			}
			d.depths[position] = d.depths[within] + 1
		}
		return d.bodies[position]
	})
	return c
}

func (d *optimizedDecoder) fact(f *fbs.Fact) graph.Fact {
	fact := graph.Fact{
		Type: d.typeOf(f.Type(nil)), Ranked: f.Ranked(),
		Shape: list(d.decoder, f.ShapeLength(), f.Shape, d.dim), Elems: list(d.decoder, f.ElementsLength(), f.Elements, d.dim),
	}
	d.check(checkFact(&fact))
	return fact
}

func (d *optimizedDecoder) dim(encoded *fbs.Dim) graph.Dim {
	if name := d.Text(encoded.Name()); name != "" {
		return graph.Named(name)
	}
	if !encoded.Unknown() {
		return graph.Fixed(encoded.Number())
	}
	dim, ok := d.unknowns[encoded.Number()]
	if !ok {
		if dim = graph.UnknownSize(); encoded.Signed() {
			dim = graph.UnknownInt()
		}
		d.unknowns[encoded.Number()] = dim
	}
	return dim
}
