package optimize_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func maybe(items ...*tensor.Tensor) *tensor.Tensor {
	return tensor.EncodeItems(tensor.OptionalOf(tensor.Float32), items...).Tensor()
}

func TestValuesThatAreSureToBeThereNeedNoOptional(t *testing.T) {
	open := func(b *builder, x string) names {
		return names{b.Op("OptionalHasElement", x), b.Op("OptionalGetElement", x)}
	}
	flows(t, []flow{
		{"a plain one", func(b *builder) names { return open(b, b.Input(batch)) }, "", "[] [batch]"},
		{"one that was just wrapped", func(b *builder) names { return open(b, b.Op("Optional", b.Input(batch))) }, "", "[] [batch]"},
		{"not an input", func(b *builder) names { return open(b, b.Feed(maybe(b.Random(2)))) }, "OptionalHasElement OptionalGetElement", "[] unranked"},
	})
}

func TestControlFlowMayBeOptionalOnOneSide(t *testing.T) {
	one, two := tensor.Vector[float32](1), tensor.Vector[float32](2)
	t.Run("a plain branch is wrapped", func(t *testing.T) {
		b := newBuilder()
		none, x := b.Feed(maybe()), b.Feed(one)
		b.Output(choose(b, feed(b, true), just(x), just(none)), choose(b, feed(b, true), just(none), just(x)))
		gives(t, b, maybe(one), maybe())
	})
	t.Run("a loop that starts with none gives what its body does", func(t *testing.T) {
		b := newBuilder()
		b.Output(repeat(b, names{feed[int64](b, 2), "", b.Feed(maybe())}, func(in names) names {
			doubled := func() string { return b.Op("Mul", b.Op("OptionalGetElement", in[2]), b.Number(2)) }
			return names{in[1], choose(b, b.Op("OptionalHasElement", in[2]), doubled, just(b.Const(one)))}
		})...)
		gives(t, b, two)
	})
	t.Run("a plain start is wrapped for a body that declares an optional", func(t *testing.T) {
		b := newBuilder()
		none := b.Feed(maybe())
		body := b.Sub(3, func(in names) names { return names{in[1], none, b.Op("OptionalHasElement", in[2])} })
		body.Inputs[2].Type = maybe().Type
		b.Output(b.Node("Loop", attrs{"body": body}, 2, feed[int64](b, 2), "", b.Feed(one))...)
		gives(t, b, maybe(), tensor.Vector(true, false))
	})
}
