package engine

import (
	"errors"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// flawed is the plain back end, with a rewrite and with factors for the results of some operators.
type flawed struct {
	backend.Portable
	rewrite graph.Rule
	factors map[graph.Op]float32
}

func (f flawed) Lower(g *graph.Graph) error {
	if f.rewrite == nil {
		return nil
	}
	return g.Rewrite(ops.Portable.Infer, f.rewrite)
}

func (f flawed) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	k, err := f.Portable.Build(n, store)
	factor, wrong := f.factors[n.Op]
	if err != nil || !wrong {
		return k, err
	}
	prepare := k.Prepare
	k.Prepare = func(in []*tensor.Tensor) (kernel.Work, error) {
		work, err := prepare(in)
		launch := work.Launch
		work.Launch = func(c *kernel.Context) error {
			err := launch(c)
			for i := range tensor.Elements[float32](c.Outputs[0]) {
				tensor.Elements[float32](c.Outputs[0])[i] *= factor
			}
			if factor == 0 {
				return errors.New("broken")
			}
			return err
		}
		return work, err
	}
	return k, nil
}

// skipping is a fusion that forgets the first of two operators, if nothing else reads that.
func skipping(first, second graph.Op) graph.Rule {
	return func(p *graph.Patch, n *graph.Node) []*graph.Value {
		if before := n.Input(0).From(first); n.Op == second && before != nil && n.Inputs[0].UsedOnce() {
			return p.Copy(n, n.Attrs, slices.Concat(before.Inputs[:1], n.Inputs[1:])...)
		}
		return nil
	}
}

// The flaws. The rounding of Exp differs by a few steps, as that of a tuned kernel may.
var (
	rounding    = flawed{factors: map[graph.Op]float32{"Exp": 1 - 0x1p-22}}
	wrongKernel = flawed{factors: map[graph.Op]float32{"Exp": 1 - 0x1p-22, "Cos": 1.01}}
	wrongFusion = flawed{factors: rounding.factors, rewrite: skipping("Sin", "Cos")}
)

func chain(b *graphtest.Builder, x string, operators ...graph.Op) string {
	for _, op := range operators {
		x = b.Op(op, x)
	}
	return x
}

// ties returns ones, which rounding makes a little less.
func ties(b *graphtest.Builder) string {
	return b.Op("Exp", b.Feed(tensor.Vector(make([]float32, 8)...)))
}

func cast(b *graphtest.Builder, x string, t tensor.Type) string {
	return b.With("Cast", graph.Attrs{"to": int(t)}, x)
}

func verify(t *testing.T, host backend.Backend, build func(b *graphtest.Builder) string) Verdict {
	t.Helper()
	b := graphtest.New(1)
	b.Output(build(b))
	verdict, err := openOn(t, b, host).Verify(t.Context(), &Request{Inputs: b.Feeds})
	require.NoError(t, err)
	return verdict
}

// surroundings put a Sin and a Cos where a search could lose them.
var surroundings = map[string]func(b *graphtest.Builder) string{
	"at the end": func(b *graphtest.Builder) string { return chain(b, b.Input(8), "Tanh", "Sin", "Cos") },
	"in a long chain": func(b *graphtest.Builder) string {
		negations := slices.Repeat([]graph.Op{"Neg"}, 20)
		return chain(b, b.Input(sequence), slices.Concat(negations, []graph.Op{"Sin", "Cos"}, negations)...)
	},
	"in nodes that are out of order": func(b *graphtest.Builder) string {
		defer func() { slices.Reverse(b.Def.Nodes) }()
		return chain(b, b.Input(8), "Tanh", "Sin", "Cos", "Neg")
	},
	"after a tie": func(b *graphtest.Builder) string {
		return chain(b, b.Op("Add", b.Op("Floor", ties(b)), b.Input(8)), "Sin", "Cos")
	},
	"before a tie": func(b *graphtest.Builder) string {
		return b.Op("Floor", b.Op("Mul", chain(b, ties(b), "Sin", "Cos"), b.Number(1e3)))
	},
	"after a draw": func(b *graphtest.Builder) string { return chain(b, b.Input(8), "RandomNormalLike", "Sin", "Cos") },
	"under a mask": func(b *graphtest.Builder) string {
		return b.Op("Softmax", b.Op("Add", chain(b, b.Input(3), "Sin", "Cos"), b.Const(tensor.Vector[float32](0, 0, -1e9))))
	},
	"before a quantizer": func(b *graphtest.Builder) string {
		return b.Op("QuantizeLinear", chain(b, b.Input(64), "Sin", "Cos"), b.Number(0.004))
	},
	"in halves": func(b *graphtest.Builder) string {
		return chain(b, cast(b, b.Input(8), tensor.Float16), "Tanh", "Sin", "Cos", "Neg")
	},
	"before strings in a sequence": func(b *graphtest.Builder) string {
		return b.Op("SequenceConstruct", cast(b, chain(b, b.Input(8), "Sin", "Cos"), tensor.String))
	},
	"in a branch": func(b *graphtest.Builder) string {
		x := b.Input(8)
		branch := func(operators ...graph.Op) *graph.Def {
			return b.Sub(0, func([]string) []string { return []string{chain(b, x, operators...)} })
		}
		return b.With("If", graph.Attrs{"then_branch": branch("Tanh"), "else_branch": branch("Sin", "Cos", "Neg")}, b.Feed(tensor.Scalar(false)))
	},
	"in a loop": func(b *graphtest.Builder) string {
		body := b.Sub(3, func(in []string) []string { return []string{in[1], chain(b, in[2], "Sin", "Cos", "Neg")} })
		return b.With("Loop", graph.Attrs{"body": body}, b.Feed(tensor.Scalar[int64](3)), "", b.Input(8))
	},
	"across the edge of a function that is called twice": func(b *graphtest.Builder) string {
		b.Function("local.F", 1, func(in []string) []string { return []string{chain(b, in[0], "Cos", "Neg")} })
		return chain(b, b.Input(8), "local.F", "Sin", "local.F")
	},
}

func TestVerifyNamesAWrongKernelAndAWrongFusion(t *testing.T) {
	for name, build := range surroundings {
		t.Run(name, func(t *testing.T) {
			assert.Regexp(t, `^node "n\d+" \(Cos\) differs, on the plain run's inputs: error 0.01, tolerance 0.00\d+: element \d+ is`, verify(t, wrongKernel, build).Fault)
			assert.Regexp(t, `^node "n\d+" \(Cos\) differs, once it is optimized together with node "n\d+" \((Sin|local.F)\): error`, verify(t, wrongFusion, build).Fault)
			assert.NoError(t, verify(t, rounding, build).Fault)
			assert.NoError(t, verify(t, cpu.New(1), build).Fault)
		})
	}
}

func TestVerifyNamesOtherFaults(t *testing.T) {
	nan := float32(math.NaN())
	for want, c := range map[string]struct {
		host  backend.Backend
		build func(b *graphtest.Builder) string
	}{
		`node "n1" (Neg) differs, once it is optimized together with node "n0" (Flatten): error +Inf, tolerance 0: it is float32 [2, 3, 4], expected float32 [2, 12]`: {
			flawed{rewrite: skipping("Flatten", "Neg")}, func(b *graphtest.Builder) string { return chain(b, b.Input(2, 3, 4), "Flatten", "Neg") },
		},
		`node "n0" (Cos) differs, on the plain run's inputs: error +Inf, tolerance 0.0001: element 0 is NaN, expected 1`: {
			flawed{factors: map[graph.Op]float32{"Cos": nan}}, func(b *graphtest.Builder) string { return chain(b, b.Feed(tensor.Scalar[float32](0)), "Cos", "Neg") },
		},
		`node "n1" (Add) differs, once it is optimized together with node "n0" (Neg): error 2, tolerance 0.0001: element 0 is 1, expected -1`: {
			flawed{rewrite: skipping("Neg", "Add")}, func(b *graphtest.Builder) string {
				return b.Op("Softmax", b.Op("Add", b.Op("Neg", b.Feed(tensor.Vector[float32](1, 0, 0))), b.Const(tensor.Vector[float32](0, 0, -1e9))))
			},
		},
		`the optimized run fails, where the plain one does not: node "n0" (Cos): broken`: {
			flawed{factors: map[graph.Op]float32{"Cos": 0}}, func(b *graphtest.Builder) string { return b.Op("Cos", b.Input(2)) },
		},
		`node "n4" (Log) yields NaN, in the plain run too, which reaches output "n5.0"`: {cpu.New(1), func(b *graphtest.Builder) string {
			x := b.Feed(tensor.Vector[float32](-1, 1))
			root := b.Op("Sqrt", x)
			masked := b.Op("Where", b.Op("IsNaN", root), x, root)
			return b.Op("Add", b.Op("Neg", masked), b.Op("Log", x))
		}},
		`node "n1" (Sqrt) yields NaN, in the plain run too, which reaches output "n2.0"`: {cpu.New(1), func(b *graphtest.Builder) string {
			body := b.Sub(3, func(in []string) []string { return []string{in[1], b.Op("Sqrt", b.Op("Sub", in[2], b.Number(1)))} })
			return b.With("Loop", graph.Attrs{"body": body}, b.Feed(tensor.Scalar[int64](5)), "", b.Feed(tensor.Scalar[float32](2)))
		}},
		`input "in0" has NaN, which reaches output "n1.0"`: {
			cpu.New(1), func(b *graphtest.Builder) string { return chain(b, b.Feed(tensor.Vector(1, nan)), "Neg", "Exp") },
		},
		`output "n2.0" has NaN in the optimized run alone, because rounding grows or tips a tie, at node "n1" (Sub)`: {
			rounding, func(b *graphtest.Builder) string { return b.Op("Sqrt", b.Op("Sub", ties(b), b.Number(1))) },
		},
	} {
		require.EqualError(t, verify(t, c.host, c.build).Fault, want)
	}
}

func TestVerifyNamesAWrongFusionAcrossCodes(t *testing.T) {
	forgetsZero := func(p *graph.Patch, n *graph.Node) []*graph.Value {
		if n.Op == "DequantizeLinear" && n.Input(2) != nil && n.Inputs[0].From("QuantizeLinear") != nil {
			return p.Copy(n, n.Attrs, n.Inputs[:2]...)
		}
		return nil
	}
	for wrong, want := range []string{`node "n3" (QuantizeLinear) differs`, `node "n4" (DequantizeLinear) differs`} {
		fault := verify(t, flawed{rewrite: forgetsZero}, func(b *graphtest.Builder) string {
			x, scale, zeros := b.Input(64), b.Number(0.01), make([]string, 2)
			zeros[wrong] = b.Const(tensor.Scalar[uint8](50))
			rounded := func(x, zero string) string {
				return b.Op("DequantizeLinear", b.Op("QuantizeLinear", x, scale, zero), scale, zero)
			}
			return rounded(b.Op("Sin", rounded(x, zeros[0])), zeros[1])
		}).Fault
		require.ErrorContains(t, fault, want+", once it is optimized together with the codes before it")
	}
}

func TestVerifyExcusesWhatIsNoFault(t *testing.T) {
	const tie = "rounding grows or tips a tie, at "
	for name, c := range map[string]struct {
		excuse string
		build  func(b *graphtest.Builder) string
	}{
		"rounding that stays small": {"", func(b *graphtest.Builder) string { return b.Op("Exp", b.Input(8)) }},
		"NaN and infinity that are masked": {"", func(b *graphtest.Builder) string {
			x := b.Feed(tensor.Vector[float32](-1, 0, 2))
			return b.Op("Where", b.Op("Greater", x, b.Number(0)), b.Op("Log", x), x)
		}},
		"infinity in an output":      {"", func(b *graphtest.Builder) string { return b.Op("Log", b.Feed(tensor.Vector[float32](0, 2))) }},
		"an input that is an output": {"", func(b *graphtest.Builder) string { return b.Input(0, 2) }},
		"an integer that flips":      {tie + `node "n1" (Cast)`, func(b *graphtest.Builder) string { return cast(b, ties(b), tensor.Int64) }},
		"codes that all flip": {tie + `node "n2" (QuantizeLinear)`, func(b *graphtest.Builder) string {
			return b.Op("QuantizeLinear", b.Op("Mul", ties(b), b.Number(1.5)), b.Number(1))
		}},
		"a count that flips": {tie + `node "n1" (Less)`, func(b *graphtest.Builder) string { return b.Op("NonZero", b.Op("Less", ties(b), b.Number(1))) }},
		"a branch that flips": {tie + `node "n2" (Less)`, func(b *graphtest.Builder) string {
			x := b.Op("ReduceMax", ties(b))
			less := b.Op("Less", x, b.Number(1))
			branch := func(op graph.Op) *graph.Def {
				return b.Sub(0, func([]string) []string { return []string{b.Op(op, x)} })
			}
			return b.With("If", graph.Attrs{"then_branch": branch("Neg"), "else_branch": branch("Abs")}, less)
		}},
		"rounding that doubles in each iteration": {tie + `node "n1" (Mul)`, func(b *graphtest.Builder) string {
			first := ties(b)
			body := b.Sub(3, func(in []string) []string { return []string{in[1], b.Op("Mul", in[2], in[2])} })
			return b.With("Loop", graph.Attrs{"body": body}, b.Feed(tensor.Scalar[int64](16)), "", first)
		}},
		"a draw": {`node "n0" (Bernoulli) draws random numbers`, func(b *graphtest.Builder) string {
			return b.Op("Bernoulli", b.Const(tensor.Vector(slices.Repeat([]float32{0.5}, 64)...)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			verdict := verify(t, rounding, c.build)
			require.NoError(t, verdict.Fault)
			assert.Equal(t, c.excuse, verdict.Excuse)
			assert.Equal(t, c.excuse != "", verdict.Outputs[0].Exceeds())
		})
	}
}

func TestVerifyNeedsRoomForThePlainValuesOnlyToSearch(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	require.NoError(t, verify(t, rounding, surroundings["at the end"]).Fault)
	assert.ErrorContains(t, verify(t, wrongKernel, surroundings["at the end"]).Fault, "could not be kept to find the cause")
}
