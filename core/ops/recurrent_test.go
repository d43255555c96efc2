package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestRecurrentSequences(t *testing.T) {
	// With these weights and Relu, the state is the running sum of the input.
	unit, units := f32(shape{1, 1, 1}, 1), f32(shape{2, 1, 1}, 1, 1)
	sum := attrs{"activations": []string{"Relu", "Relu"}}
	both := sum.With("direction", "bidirectional")
	x := f32(shape{3, 1, 1}, 1, 2, 3)
	wide := func(s shape, elements ...float64) *tensor.Tensor { return tensor.Of(s, elements) }
	check(t, []example{
		{name: "forward", op: "RNN", attrs: sum, in: tensors{x, unit, unit},
			want: tensors{f32(shape{3, 1, 1, 1}, 1, 3, 6), f32(shape{1, 1, 1}, 6)}},
		{name: "reverse", op: "RNN", attrs: sum.With("direction", "reverse"), in: tensors{x, unit, unit},
			want: tensors{f32(shape{3, 1, 1, 1}, 6, 5, 3)}},
		{name: "clip bounds each sum", op: "RNN", attrs: sum.With("clip", float32(4)), in: tensors{x, unit, unit},
			want: tensors{f32(shape{3, 1, 1, 1}, 1, 3, 4)}},
		{name: "past its end a sequence gives 0 and keeps its state", op: "RNN", attrs: both,
			in: tensors{f32(shape{3, 2, 1}, 1, 9, 2, 9, 9, 9), units, units, nil, tensor.Vector[int32](2, 0),
				f32(shape{2, 2, 1}, 10, 20, 30, 40)},
			want: tensors{f32(shape{3, 2, 2, 1}, 11, 0, 33, 0, 13, 0, 32, 0, 0, 0, 0, 0), f32(shape{2, 2, 1}, 13, 20, 33, 40)}},
		{name: "layout 1 puts the batch first", op: "RNN", attrs: both.With("layout", int64(1)),
			in:   tensors{f32(shape{2, 2, 1}, 1, 2, 3, 4), units, units, nil, nil, f32(shape{2, 2, 1}, 10, 20, 30, 40)},
			want: tensors{f32(shape{2, 2, 2, 1}, 11, 23, 13, 22, 33, 47, 37, 44), f32(shape{2, 2, 1}, 13, 23, 37, 47)}},
		{name: "an RNN pairs a full list of alphas by position", op: "RNN", in: tensors{unit, units, units},
			attrs: both.With("activations", []string{"Relu", "Affine"}).With("activation_alpha", []float32{2, 3}),
			want:  tensors{f32(shape{1, 2, 1, 1}, 1, 3)}},
		{name: "a large batch is covered", op: "RNN", attrs: sum, in: tensors{ramp(1, 37, 1), unit, unit},
			want: tensors{ramp(1, 1, 37, 1)}},
		{name: "an empty sequence keeps the state", op: "RNN", in: tensors{ramp(0, 1, 1), unit, unit, nil, nil, unit},
			want: tensors{ramp(0, 1, 1, 1), unit}},
		{name: "an empty batch", op: "RNN", in: tensors{ramp(3, 0, 1), unit, unit},
			want: tensors{ramp(3, 1, 0, 1), ramp(1, 0, 1)}},
		{name: "without features the biases remain", op: "RNN", attrs: sum,
			in:   tensors{ramp(2, 1, 0), ramp(1, 1, 0), unit, f32(shape{1, 2}, 1, 2)},
			want: tensors{f32(shape{2, 1, 1, 1}, 3, 6)}},
		{name: "float64 and the default activation", op: "RNN",
			in:   tensors{wide(shape{1, 1, 1}, 1), wide(shape{1, 1, 1}, 2), wide(shape{1, 1, 1}, 3)},
			want: tensors{wide(shape{1, 1, 1, 1}, math.Tanh(2))}},
		{name: "a length above the steps", op: "RNN", in: tensors{x, unit, unit, nil, tensor.Vector[int32](4)},
			err: "length 4, expected 0 to 3"},
		{name: "a negative length", op: "RNN", in: tensors{x, unit, unit, nil, tensor.Vector[int32](-1)}, err: "length -1"},
	})
}

func TestRecurrentCells(t *testing.T) {
	single := func(v float32) *tensor.Tensor { return f32(shape{1, 1, 1}, v) }
	y := func(v float32) *tensor.Tensor { return f32(shape{1, 1, 1, 1}, v) }
	gru := attrs{"activations": []string{"Relu", "Relu"}}
	// z is 0.25 and r is 3.
	gruIn := tensors{single(1), f32(shape{1, 3, 1}, 0.25, 1, 4), f32(shape{1, 3, 1}, 0, 1, 5),
		f32(shape{1, 6}, 0, 0, 1, 0, 0, 2), nil, single(2)}
	lstm := attrs{"activations": []string{"Relu", "Relu", "Relu"}}
	// i, o, f and the candidate are 0.5, 2, 3 and 4.
	lstmIn := tensors{single(1), f32(shape{1, 4, 1}, 0.5, 1, 2, 3), f32(shape{1, 4, 1}, 0, 1, 1, 1),
		nil, nil, single(1), single(2)}
	check(t, []example{
		{name: "GRU resets the state", op: "GRU", attrs: gru, in: gruIn, want: tensors{y(0.75*37 + 0.5)}},
		{name: "GRU resets the product and its bias", op: "GRU", attrs: gru.With("linear_before_reset", int64(1)),
			in: gruIn, want: tensors{y(0.75*41 + 0.5)}},
		{name: "LSTM orders its gates iofc", op: "LSTM", attrs: lstm, in: lstmIn, want: tensors{y(16), single(16), single(8)}},
		{name: "input_forget couples the gates", op: "LSTM", attrs: lstm.With("input_forget", int64(1)), in: lstmIn,
			want: tensors{y(6), single(6), single(3)}},
		{name: "clip spares the cell", op: "LSTM", attrs: lstm.With("clip", float32(2)), in: lstmIn,
			want: tensors{y(10), single(10), single(5)}},
		{name: "the output gate peeps at the new cell", op: "LSTM", attrs: lstm,
			in: append(slices.Clone(lstmIn), f32(shape{1, 3}, 1, 2, 3)), want: tensors{y(58 * 28), single(58 * 28), single(28)}},
		{name: "only activations that have an alpha take one", op: "LSTM", in: lstmIn, want: tensors{y(42)},
			attrs: attrs{"activations": []string{"Relu", "Affine", "Affine"}, "activation_alpha": []float32{0.5, 3}}},
	})
}

func TestRecurrentActivations(t *testing.T) {
	var examples []example
	for name, want := range map[string][]float32{
		"Relu": {0, 3}, "Tanh": {-0.7615942, 0.9950548}, "Sigmoid": {0.2689414, 0.9525741},
		"Affine": {-1, 3}, "LeakyRelu": {-0.01, 3}, "ThresholdedRelu": {0, 3}, "ScaledTanh": {-0.7615942, 0.9950548},
		"HardSigmoid": {0.3, 1}, "Elu": {-0.6321206, 3}, "Softsign": {-0.5, 0.75}, "softplus": {0.3132617, 3.0485874},
	} {
		examples = append(examples, example{
			name: name, op: "RNN", attrs: attrs{"activations": []string{name}},
			in:   tensors{f32(shape{1, 2, 1}, -1, 3), f32(shape{1, 1, 1}, 1), ramp(1, 1, 1)},
			want: tensors{f32(shape{1, 1, 2, 1}, want...)},
		})
	}
	check(t, examples)
}

func TestRecurrentRefusals(t *testing.T) {
	in := tensors{ramp(5, 3, 7), ramp(1, 8, 7), ramp(1, 8, 2), nil, nil, nil, nil, nil}
	with := func(i int, input *tensor.Tensor) tensors { return slices.Replace(slices.Clone(in), i, i+1, input) }
	examples := []example{
		{name: "a scalar X", in: with(0, ramp()), err: "ranks 0 and 3"},
		{name: "W of other features", in: with(1, ramp(1, 8, 6)), err: "input W has shape"},
		{name: "R of other gates", in: with(2, ramp(1, 6, 2)), err: "input R has shape"},
		{name: "half of B", in: with(3, ramp(1, 8)), err: "input B has shape"},
		{name: "too few lengths", in: with(4, tensor.Vector[int32](1)), err: "input sequence_lens has shape"},
		{name: "initial_h of another batch", in: with(5, ramp(1, 1, 2)), err: "input initial_h has shape"},
		{name: "initial_c of another rank", in: with(6, ramp(3, 2)), err: "input initial_c has shape"},
		{name: "too few peepholes", in: with(7, ramp(1, 4)), err: "input P has shape"},
		{name: "weights for one direction", in: in, attrs: attrs{"direction": "bidirectional"}, err: "input W has shape"},
		{name: "a huge hidden_size", in: in, attrs: attrs{"hidden_size": int64(1<<62 + 2)}, err: "input W has shape"},
		{name: "a negative hidden_size", in: in, attrs: attrs{"hidden_size": int64(-2)}, err: "hidden_size is -2"},
		{name: "an unknown layout", in: in, attrs: attrs{"layout": int64(2)}, err: "layout is 2"},
		{name: "a negative clip", in: in, attrs: attrs{"clip": float32(-1)}, err: "clip is -1"},
		{name: "too few activations", in: in, attrs: attrs{"activations": []string{"Relu"}}, err: "1 activations, expected 3"},
		{name: "an unknown activation", in: in, attrs: attrs{"activations": []string{"Relu", "Relu", "Sin"}}, err: `"Sin"`},
	}
	for i := range examples {
		examples[i].op = "LSTM"
	}
	check(t, examples)
}
