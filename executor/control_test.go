package executor_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func number(n int64) *tensor.Tensor { return tensor.Scalar(n) }

func branches(b *graphtest.Builder, condition string, then, otherwise func() string) string {
	body := func(build func() string) *graph.Def {
		return b.Sub(0, func([]string) []string { return []string{build()} })
	}
	return b.With("If", graph.Attrs{"then_branch": body(then), "else_branch": body(otherwise)}, condition)
}

// loop adds a Loop whose body is given its iteration's number and the carried values.
func loop(b *graphtest.Builder, trips string, carried []string, outputs int, body func(i string, carried []string) []string) []string {
	def := b.Sub(2+len(carried), func(in []string) []string { return append([]string{in[1]}, body(in[0], in[2:])...) })
	return b.Node("Loop", graph.Attrs{"body": def}, outputs, append([]string{trips, ""}, carried...)...)
}

func TestOnlyTheChosenBranchIsLaunched(t *testing.T) {
	b := graphtest.New(1)
	x := b.Op("Neg", b.Input(free))
	b.Output(b.Op("Abs", branches(b, b.Feed(tensor.Scalar(true)), func() string { return b.Op("Sin", x) }, func() string { return b.Op("Cos", x) })))
	var launched []graph.Op
	r := runner(t, b, spy{launched: func(op graph.Op) error { launched = append(launched, op); return nil }})
	for _, holds := range []bool{true, false} {
		feeds := []*tensor.Tensor{b.Feeds[0], tensor.Scalar(holds)}
		graphtest.RequireClose(t, b.Expect(t, feeds), r.Results(t, feeds...), 0)
	}
	assert.Equal(t, []graph.Op{"Neg", "Sin", "Abs", "Neg", "Cos", "Abs"}, launched)
}

func TestLoops(t *testing.T) {
	for name, build := range map[string]func(b *graphtest.Builder, trips string){
		"carried values that swap": func(b *graphtest.Builder, trips string) {
			b.Output(loop(b, trips, []string{b.Input(3), b.Input(3)}, 2, func(_ string, v []string) []string {
				return []string{v[1], b.Op("Add", v[0], v[1])}
			})...)
		},
		"a carried value that grows, and a stack": func(b *graphtest.Builder, trips string) {
			outer := b.Op("Neg", b.Input(7))
			b.Output(loop(b, trips, []string{b.Input(1)}, 2, func(i string, v []string) []string {
				return []string{b.With("Concat", graph.Attrs{"axis": 0}, v[0], outer), i}
			})...)
		},
		"nested, with a value from two scopes out": func(b *graphtest.Builder, trips string) {
			outer := b.Op("Neg", b.Input(3))
			b.Output(loop(b, trips, []string{b.Input(3)}, 1, func(i string, v []string) []string {
				return loop(b, i, v, 1, func(_ string, w []string) []string { return []string{b.Op("Sin", b.Op("Add", w[0], outer))} })
			})...)
		},
		"stopped by its body": func(b *graphtest.Builder, trips string) {
			body := b.Sub(3, func(in []string) []string {
				next := b.Op("Add", in[2], b.Const(number(2)))
				return []string{b.Op("Less", next, trips), next, in[2]}
			})
			b.Output(b.Node("Loop", graph.Attrs{"body": body}, 2, "", b.Op("Less", b.Const(number(0)), trips), b.Const(number(0)))...)
		},
		"a Scan backwards, along a second axis": func(b *graphtest.Builder, _ string) {
			body := b.Sub(3, func(in []string) []string {
				sum := b.Op("Add", in[0], b.Op("Mul", in[1], in[2]))
				return []string{sum, sum}
			})
			attrs := graph.Attrs{"body": body, "num_scan_inputs": 2, "scan_input_axes": []int{1, 0}, "scan_input_directions": []int{1, 0}}
			b.Output(b.Node("Scan", attrs, 2, b.Input(3), b.Input(3, 5), b.Input(5))...)
		},
	} {
		for _, mode := range []executor.Mode{executor.Serial, executor.Parallel} {
			t.Run(name, func(t *testing.T) {
				b := graphtest.New(1)
				build(b, b.Feed(number(0)))
				r := inMode(backend.Portable{}, 2, mode).Runner(t, b.Graph(t))
				for _, trips := range []int64{3, 0, 1, 40, 0, -1} {
					b.Feeds[0] = number(trips)
					graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
				}
			})
		}
	}
}

func TestControlFlowChecksWhatSteersIt(t *testing.T) {
	for want, build := range map[string]func(b *graphtest.Builder){
		"(If): the condition is bool [3], expected one bool": func(b *graphtest.Builder) {
			x := b.Input(free)
			b.Output(branches(b, b.Op("IsNaN", x), func() string { return x }, func() string { return x }))
		},
		"stacked output 0 is int64 [1] in iteration 1, but was int64 [0] before": func(b *graphtest.Builder) {
			b.Output(loop(b, b.Feed(number(2)), nil, 1, func(i string, _ []string) []string {
				return []string{b.Op("Range", b.Const(number(0)), i, b.Const(number(1)))}
			})...)
		},
		"(Scan): scanned input 1 has length 4, expected 3 like the first": func(b *graphtest.Builder) {
			body := b.Sub(2, func(in []string) []string { return []string{b.Op("Add", in[0], in[1])} })
			b.Output(b.With("Scan", graph.Attrs{"body": body, "num_scan_inputs": 2}, b.Input(free), b.Input(graphtest.Free{Name: "m", Size: 4})))
		},
	} {
		b := graphtest.New(1)
		build(b)
		_, err := runner(t, b, backend.Portable{}).Try(t, b.Feeds...)
		assert.ErrorContains(t, err, want)
	}
}

// counter returns a graph that counts its iterations, through a branch and a late buffer in each.
func counter() *graphtest.Builder {
	b := graphtest.New(1)
	b.Output(loop(b, b.Feed(number(0)), []string{b.Const(number(0))}, 1, func(i string, v []string) []string {
		step := branches(b, b.Op("Equal", i, v[0]), func() string { return b.Const(number(1)) }, func() string { return i })
		return []string{b.Op("Add", v[0], step)}
	})...)
	return b
}

func TestMemoryIsFlatOverAMillionIterations(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow under the race detector")
	}
	r := runner(t, counter(), backend.Portable{})
	var peaks []int
	for _, trips := range []int64{10, 1_000_000} {
		assert.Equal(t, []int64{trips}, tensor.Elements[int64](&r.Results(t, number(trips))[0]))
		peaks = append(peaks, r.Heaps[0].Peak())
	}
	assert.Equal(t, peaks[0], peaks[1])
}

func TestBodiesThatRunInTurnShareTheirMemory(t *testing.T) {
	peak := func(layers int) int {
		b := graphtest.New(1)
		x, holds := b.Input(1<<14), b.Feed(tensor.Scalar(true))
		for range layers {
			x = branches(b, holds, func() string { return b.Op("Softmax", b.Op("Neg", x)) }, func() string { return x })
		}
		b.Output(x)
		r := runner(t, b, backend.Portable{})
		graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
		return r.Heaps[0].Peak()
	}
	assert.Equal(t, peak(3), peak(30))
}

func TestAScanOfNothingKeepsTheShapeOfItsElements(t *testing.T) {
	b := graphtest.New(1)
	body := b.Sub(1, func(in []string) []string { return []string{b.Op("Neg", in[0])} })
	b.Output(b.With("Scan", graph.Attrs{"body": body, "num_scan_inputs": 1}, b.Input(graphtest.Free{Name: "t"}, free)))
	assert.Equal(t, tensor.Shape{0, 3}, runner(t, b, backend.Portable{}).Results(t, b.Feeds...)[0].Shape)
}

func TestControlFlowIsTracedFromItsStartToItsEnd(t *testing.T) {
	setup := graphtest.Setup{Trace: executor.NewTrace()}
	setup.Runner(t, counter().Graph(t)).Results(t, number(2))
	var phases []string
	for _, e := range eventsOf(t, setup.Trace) {
		if e.Ph == "b" || e.Ph == "e" {
			phases = append(phases, fmt.Sprint(e.Ph, " ", e.Args["op_name"]))
		}
	}
	assert.Equal(t, []string{"b If", "e If", "b If", "e If", "b Loop", "e Loop"}, phases)
}

func TestAnEndlessLoopStopsAndTheNextRunIsRight(t *testing.T) {
	r := runner(t, counter(), backend.Portable{})
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
	defer cancel()
	err := r.Run(ctx, []*tensor.Tensor{number(1 << 62)}, make([]tensor.Tensor, 1), graphtest.Alloc)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, []int64{7}, tensor.Elements[int64](&r.Results(t, number(7))[0]))
}

// recursive returns a graph of f(n), which is n below 2, and else what step makes of smaller calls.
func recursive(step func(b *graphtest.Builder, less func(by int64) string) string) *graphtest.Builder {
	b := graphtest.New(1)
	b.Function("local.F", 1, func(in []string) []string {
		less := func(by int64) string { return b.Op("local.F", b.Op("Sub", in[0], b.Const(number(by)))) }
		return []string{branches(b, b.Op("Less", in[0], b.Const(number(2))), func() string { return in[0] }, func() string { return step(b, less) })}
	})
	b.Output(b.Op("local.F", b.Feed(number(0))))
	return b
}

func TestFibonacci(t *testing.T) {
	b := recursive(func(b *graphtest.Builder, less func(int64) string) string { return b.Op("Add", less(1), less(2)) })
	for _, mode := range []executor.Mode{executor.Serial, executor.Parallel} {
		r := inMode(backend.Portable{}, 3, mode).Runner(t, b.Graph(t))
		assert.Equal(t, []int64{6765}, tensor.Elements[int64](&r.Results(t, number(20))[0]))
		assert.Less(t, r.Heaps[0].Peak(), 200<<10, "calls go depth first, so few frames are live")
	}
}

func TestCallsNestToAStatedDepth(t *testing.T) {
	b := recursive(func(b *graphtest.Builder, less func(int64) string) string {
		return b.Op("Add", less(1), b.Const(number(1)))
	})
	r := runner(t, b, backend.Portable{})
	_, err := r.Try(t, number(executor.MaxCallDepth+1)) // f(n) nests n calls.
	require.ErrorContains(t, err, "(local.F): calls nest deeper than the limit of 1000")
	assert.Equal(t, []int64{executor.MaxCallDepth}, tensor.Elements[int64](&r.Results(t, number(executor.MaxCallDepth))[0]))
}
