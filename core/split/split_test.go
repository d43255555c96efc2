package split

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func try(b *graphtest.Builder, o Options) ([]Part, error) {
	o.Cost = backend.Portable{}.Cost
	return Cut(b.Scope(), o)
}

// parts cuts a graph, and holds the results of its parts against those of the whole.
func parts(t *testing.T, b *graphtest.Builder, o Options) []Part {
	t.Helper()
	cut, err := try(b, o)
	require.NoError(t, err)
	require.Len(t, cut, o.Stages)
	graphtest.RequireCloseAtScale(t, b.Expect(t, b.Feeds), chain(t, b, cut)(b.Feeds), 1e-5, 1)
	return cut
}

// optimized returns the graph of a part, which takes all that its ports declare for granted.
func optimized(t *testing.T, p Part) *graph.Graph {
	t.Helper()
	var folded device.Region
	t.Cleanup(folded.Free)
	g := (&graphtest.Builder{Def: *p.Model.Main}).Link(t)
	require.NoError(t, optimize.Scope{Ops: ops.Portable, Model: p.Model}.Run(g, &folded))
	return g
}

// chain returns what runs the parts in order, wired by name, and holds each value against its port.
func chain(t *testing.T, whole *graphtest.Builder, cut []Part) func(feeds []*tensor.Tensor) []tensor.Tensor {
	graphs := each(cut, func(p Part) *graph.Graph { return optimized(t, p) })
	return func(feeds []*tensor.Tensor) []tensor.Tensor {
		values, given, sizes := map[string]*tensor.Tensor{}, map[string]*tensor.Tensor{}, map[string]int{}
		for i, port := range whole.Def.Inputs {
			values[port.Name] = feeds[i]
		}
		for i, p := range cut {
			inputs := each(p.Model.Main.Inputs, func(port graph.Port) *tensor.Tensor {
				requireFits(t, port, values[port.Name], sizes)
				return values[port.Name]
			})
			for j, result := range graphtest.Interpret(t, graphs[i], inputs) {
				name := p.Model.Main.Outputs[j].Name
				require.Nil(t, given[name], "%s is given twice", name)
				values[name], given[name] = &result, &result
			}
		}
		return each(whole.Def.Outputs, func(port graph.Port) tensor.Tensor { return *given[port.Name] })
	}
}

func requireFits(t *testing.T, port graph.Port, value *tensor.Tensor, sizes map[string]int) {
	require.NotNil(t, value, "nothing gives %s", port.Name)
	require.Equal(t, port.Type, value.Type, port.Name)
	if !port.Ranked {
		return
	}
	want := tensor.Shape{}
	for i, axis := range port.Axes {
		if _, met := sizes[axis.Name]; axis.Size == graph.Free && (!met || axis.Name == "") {
			sizes[axis.Name] = value.Shape[i]
		}
		if want = append(want, axis.Size); axis.Size == graph.Free {
			want[i] = sizes[axis.Name]
		}
	}
	require.Equal(t, want.String(), value.Shape.String(), "%s is declared as %v", port.Name, port.Axes)
}

func each[From, To any](list []From, f func(From) To) (made []To) {
	for _, element := range list {
		made = append(made, f(element))
	}
	return made
}

func inputsOf(p Part) []string  { return namesOf(p.Model.Main.Inputs) }
func outputsOf(p Part) []string { return namesOf(p.Model.Main.Outputs) }
func bytesOf(p Part) int        { return p.Weights }

// counting returns what counts the nodes of an operator in a part.
func counting(op graph.Op) func(p Part) int {
	return func(p Part) int {
		return len(slices.DeleteFunc(slices.Clone(p.Model.Main.Nodes), func(n graph.NodeDef) bool { return n.Op != op }))
	}
}

const width = 32

var batch = graphtest.Free{Name: "batch", Size: 3}

func matrix(b *graphtest.Builder, rows, columns int) string {
	w := b.Random(rows, columns)
	for i, elements := 0, tensor.Elements[float32](w); i < len(elements); i++ {
		elements[i] /= float32(rows)
	}
	return b.Const(w)
}

// layers adds products of equal cost and weights.
func layers(b *graphtest.Builder, x string, count int) string {
	for range count {
		x = b.Op("MatMul", x, matrix(b, width, width))
	}
	return x
}

func TestTheStagesShareTheCostOrTheWeights(t *testing.T) {
	// The first two layers have a third of the weights, and nearly all the cost.
	b := graphtest.New(0)
	rows := layers(b, b.Input(graphtest.Free{Name: "batch", Size: 1}, graphtest.Free{Name: "rows", Size: 2}, width), 2)
	b.Output(layers(b, b.Op("Gather", b.Transpose(rows, 1, 0, 2), b.Ints(0)), 4))

	byCost := parts(t, b, Options{Stages: 2})
	assert.Equal(t, []int{1, 5}, each(byCost, counting("MatMul")))
	assert.InEpsilon(t, byCost[0].Cost, byCost[1].Cost, 0.3)
	assert.Equal(t, 128*width*4, byCost[1].Received)
	assert.Equal(t, []int{3, 3}, each(parts(t, b, Options{Stages: 2, ByWeights: true}), counting("MatMul")))
	assert.Equal(t, []int{2, 2, 2}, each(parts(t, b, Options{Stages: 3, ByWeights: true}), counting("MatMul")))
	assert.Equal(t, []int{3, 3}, each(parts(t, b, Options{Stages: 2, Sizes: map[string]int{"rows": 1}}), counting("MatMul")))
}

func TestNoCutOfASmallGraphIsAsBalancedAcrossFewerBytes(t *testing.T) {
	const nodes = 10
	for seed := range uint64(40) {
		// Each layer may add an earlier value of its width.
		b, stages := graphtest.New(seed), 2+int(seed%2)
		widths, values := []int{8}, []string{b.Input(1, 8)}
		for len(b.Def.Nodes) < nodes {
			last, next := len(values)-1, 4<<b.Rand.IntN(3)
			inputs := []string{values[last], matrix(b, widths[last], next)}
			if earlier := slices.Index(widths, next); earlier >= 0 && b.Rand.IntN(2) == 0 {
				inputs = append(inputs, values[earlier])
			}
			widths, values = append(widths, next), append(values, b.Op("Gemm", inputs...))
		}
		b.Output(values[nodes])
		weigh := func(starts []int) (heaviest, crossing int) {
			for i, end := range append(slices.Clone(starts[1:]), nodes) {
				held := 0
				for _, n := range b.Def.Nodes[starts[i]:end] {
					held += len(b.Def.Constants[n.Inputs[1]].Data) + 1
				}
				heaviest = max(heaviest, held)
				for j, value := range values[:end+1] {
					if slices.ContainsFunc(b.Def.Nodes[end:], func(n graph.NodeDef) bool { return slices.Contains(n.Inputs, value) }) {
						crossing += 4 * widths[j]
					}
				}
			}
			return heaviest, crossing
		}
		starts := []int{0}
		for _, p := range parts(t, b, Options{Stages: stages, ByWeights: true})[:stages-1] {
			starts = append(starts, starts[len(starts)-1]+len(p.Model.Main.Nodes))
		}
		heaviest, crossing := weigh(starts)
		filled := slices.ContainsFunc(slices.Collect(maps.Values(b.Def.Constants)), func(w *tensor.Tensor) bool { return 10*len(w.Data) > 9*heaviest })
		for other := range everyCut(nodes, stages) {
			h, c := weigh(other)
			require.LessOrEqual(t, float64(heaviest), 1.04*float64(h), "seed %d: %v is better balanced than %v", seed, other, starts)
			require.False(t, !filled && h <= heaviest && c < crossing, "seed %d: less crosses %v than %v", seed, other, starts)
		}
	}
}

func TestInterleavedBranchesAreTakenOneAfterTheOther(t *testing.T) {
	b := graphtest.New(0)
	left, right := b.Input(batch, width), b.Input(batch, width)
	for range 4 {
		left, right = layers(b, left, 1), layers(b, right, 1)
	}
	b.Output(left, right)
	cut := parts(t, b, Options{Stages: 2})
	assert.Equal(t, [][]string{{"in0"}, {"in1"}}, each(cut, inputsOf))
	assert.Equal(t, [][]string{{left}, {right}}, each(cut, outputsOf))
}

func TestAValueThatSkipsAStageDoesNotPassThroughIt(t *testing.T) {
	b := graphtest.New(0)
	first := layers(b, b.Input(batch, width), 1)
	second := layers(b, first, 1)
	b.Output(b.Op("Add", b.Op("Add", layers(b, second, 1), first), b.Input(batch, width)))
	cut := parts(t, b, Options{Stages: 3})
	assert.Equal(t, [][]string{{"in0"}, {first}, {"in1", second, first}}, each(cut, inputsOf))
	assert.Equal(t, []string{second}, outputsOf(cut[1]))
	assert.Equal(t, 2*width*4, cut[2].Received)
}

func TestFreeSizesKeepTheirNamesAndTravelWithoutTheirValues(t *testing.T) {
	b := graphtest.New(0)
	wide := b.Op("Relu", b.Input(batch, graphtest.Free{Name: "length", Size: 2}, width))
	flat := layers(b, b.With("Flatten", graph.Attrs{"axis": 2}, wide), 4)
	b.Output(b.Op("Reshape", flat, b.Op("Shape", wide)))
	cut := parts(t, b, Options{Stages: 2})
	assert.ElementsMatch(t, []string{"[batch*length, 32]", "[0, batch, length, 32]"},
		each(cut[1].Model.Main.Inputs, func(p graph.Port) string { return tensor.List(p.Axes) }))
	run := chain(t, b, cut)
	for _, shape := range [][]int{{1, 1, width}, {2, 7, width}} {
		feeds := []*tensor.Tensor{b.Random(shape...)}
		graphtest.RequireClose(t, b.Expect(t, feeds), run(feeds), 1e-5)
	}
}

func TestEachPartHoldsOnlyTheWeightsThatItReads(t *testing.T) {
	b := graphtest.New(0)
	shared, unread := matrix(b, width, width), matrix(b, width, width)
	x := layers(b, b.Op("MatMul", b.Input(batch, width), shared), 4)
	b.Output(b.Op("MatMul", x, b.Transpose(shared, 1, 0)))
	b.Op("MatMul", x, unread)
	cut := parts(t, b, Options{Stages: 3, ByWeights: true})
	assert.Equal(t, [][]string{{shared, "const2"}, {"const3", "const4"}, {shared, "const5"}},
		each(cut, func(p Part) []string { return slices.Sorted(maps.Keys(p.Model.Main.Constants)) }))
	assert.Equal(t, slices.Repeat([]int{2 * width * width * 4}, 3), each(cut, bytesOf))
	assert.Len(t, inputsOf(cut[2]), 1, "what is made of weights alone is made again, and not sent")
}

func TestWeightsThatLayersShareCountOnceInAStage(t *testing.T) {
	b := graphtest.New(0)
	x, shared := b.Input(batch, width), matrix(b, width, width)
	for range 5 {
		x = b.Op("MatMul", x, shared)
	}
	b.Output(layers(b, x, 3))
	assert.Equal(t, []int{6, 2}, each(parts(t, b, Options{Stages: 2, ByWeights: true}), counting("MatMul")))
}

func TestControlFlowStaysWholeAndIsSentWhatItCaptures(t *testing.T) {
	b := graphtest.New(0)
	captured := layers(b, b.Input(batch, width), 1)
	carried, flag := layers(b, captured, 2), b.Feed(tensor.Scalar(true))
	branch := func(op graph.Op, x string) *graph.Def {
		return b.Sub(0, func([]string) []string { return []string{b.Op(op, layers(b, x, 1), captured)} })
	}
	body := b.Sub(3, func(in []string) []string {
		return []string{in[1], b.With("If", graph.Attrs{"then_branch": branch("Add", in[2]), "else_branch": branch("Sub", in[2])}, flag)}
	})
	b.Output(b.With("Loop", graph.Attrs{"body": body}, b.Const(tensor.Scalar[int64](3)), "", carried))
	cut := parts(t, b, Options{Stages: 2})
	assert.Equal(t, []int{3, 0}, each(cut, counting("MatMul")))
	assert.ElementsMatch(t, []string{flag, carried, captured}, inputsOf(cut[1]))
	assert.Same(t, body, cut[1].Model.Main.Nodes[0].Attrs["body"])
	assert.Equal(t, []int{3 * width * width * 4, 2*width*width*4 + 8}, each(cut, bytesOf))
}

func TestAPartHasOnlyTheFunctionsThatItCalls(t *testing.T) {
	b := graphtest.New(0)
	b.Function("local.Inner", 1, func(in []string) []string { return []string{layers(b, in[0], 1)} })
	b.Function("local.Outer", 1, func(in []string) []string { return []string{b.Op("local.Inner", in[0])} })
	b.Function("local.Other", 1, func(in []string) []string { return []string{layers(b, in[0], 1)} })
	b.Output(b.Op("local.Other", b.Op("local.Outer", b.Input(batch, width))))
	cut := parts(t, b, Options{Stages: 2, ByWeights: true})
	assert.Equal(t, []string{"[local.Inner local.Outer]", "[local.Other]"}, each(cut, func(p Part) string {
		return fmt.Sprint(slices.Sorted(slices.Values(each(slices.Collect(maps.Keys(p.Model.Functions)), graph.FunctionName.String))))
	}))
	assert.Equal(t, []int{width * width * 4, width * width * 4}, each(cut, bytesOf))
}

func TestOutputsMayBeInputsConstantsOrValuesThatAreSentOn(t *testing.T) {
	b := graphtest.New(0)
	x, unread, passed := b.Input(batch, width), b.Input(1), b.Input(2)
	middle, constant := layers(b, x, 1), b.Number(7)
	last, folded := layers(b, middle, 1), b.Op("Neg", constant)
	b.Output(last, x, middle, constant, folded, passed, last)
	cut := parts(t, b, Options{Stages: 2})
	assert.Equal(t, [][]string{{x, unread}, {passed, middle}}, each(cut, inputsOf))
	assert.Equal(t, [][]string{{x, middle}, {last, constant, folded, passed}}, each(cut, outputsOf))
}

func TestMasksAreMadeAgainButRandomNumbersAreSent(t *testing.T) {
	b := graphtest.New(0)
	lengths := b.Feed(tensor.Vector[int64](1))
	mask, noise := b.With("Cast", graph.Attrs{"to": 1}, lengths), b.With("RandomUniform", graph.Attrs{"shape": []int{1}})
	x := b.Input(64, width)
	for range 2 {
		x = b.Op("Add", b.Op("Mul", layers(b, x, 1), mask), noise)
	}
	b.Output(x)
	cut, err := try(b, Options{Stages: 2})
	require.NoError(t, err)
	assert.Equal(t, []int{1, 1}, each(cut, counting("Cast")))
	assert.Equal(t, []int{1, 0}, each(cut, counting("RandomUniform")))
	assert.Subset(t, inputsOf(cut[1]), []string{lengths, noise})
}

func TestAFusionIsNotCutThroughForFewerBytes(t *testing.T) {
	b := graphtest.New(0)
	column := b.Op("MatMul", b.Input(batch, width), matrix(b, width, 1))
	b.Output(b.Op("MatMul", b.Op("Relu", b.Op("Add", column, b.Weights(2))), matrix(b, 2, width/2)))
	cut := parts(t, b, Options{Stages: 2, ByWeights: true})
	assert.Equal(t, []int{1, 0}, each(cut, counting("Relu")))
}

func TestACutAvoidsASizeThatOnlyTheWholeModelKnows(t *testing.T) {
	// There are 4 heads if both inputs have one batch, which a run need not keep to.
	b := graphtest.New(0)
	x, rows := layers(b, b.Input(batch, width), 1), b.With("Shape", graph.Attrs{"end": 1}, b.Input(batch))
	heads := b.Op("Reshape", x, b.With("Concat", graph.Attrs{"axis": 0}, rows, b.Ints(-1, width/4)))
	few := b.With("ReduceMax", graph.Attrs{"keepdims": 0}, heads, b.Ints(2))
	b.Output(b.Op("MatMul", few, matrix(b, 4, width*width/4)))
	assert.Contains(t, inputsOf(parts(t, b, Options{Stages: 2, ByWeights: true})[1]), x)
}

func TestQuantizedValuesCrossAsCodes(t *testing.T) {
	b := graphtest.New(0)
	scale, zero := b.Number(0.25), b.Const(tensor.Scalar[int8](0))
	x := b.Input(batch, width)
	for range 2 {
		x = b.Op("DequantizeLinear", b.Op("QuantizeLinear", layers(b, x, 1), scale, zero), scale, zero)
	}
	b.Output(x)
	cut := parts(t, b, Options{Stages: 2})
	assert.Equal(t, []tensor.Type{tensor.Int8}, each(cut[1].Model.Main.Inputs, func(p graph.Port) tensor.Type { return p.Type }))
}

func TestRandomGraphsInPartsAgreeWithTheWhole(t *testing.T) {
	const seeds = 240
	refused := 0
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := graphtest.RandomGraph(seed)
			cut, err := try(g.Builder, Options{Stages: 1 + int(seed%5), ByWeights: seed%3 == 0})
			if err != nil {
				require.ErrorAs(t, err, &Refusal{})
				require.Regexp(t, "too few nodes|control flow stays whole", err.Error())
				refused++
				return
			}
			run := chain(t, g.Builder, cut)
			for _, n := range []int{1, 2, 0} {
				feeds := g.Batch(n)
				graphtest.RequireCloseAtScale(t, g.Expect(t, feeds), run(feeds), 1e-5, 1)
			}
		})
	}
	assert.Less(t, refused, seeds/4)
}
