"""Recurrent layers give LiteRT's results, and carry their state from run to run as it does."""

import itertools

import numpy as np
import pytest

from tflite_models import (
    NONE,
    RELU,
    RELU6,
    TANH,
    Tensor,
    check_stream,
    constant,
    fed,
    integers,
    normal,
    op,
    state,
)

BATCH, TIME, FEATURES, CELLS, PROJECTED = 2, 5, 3, 8, 4


class Weights:
    """Makes different weights each time, as floats or as the codes of hybrid and int8 layers."""

    def __init__(self, kind="float"):
        self.kind, self.seeds = kind, itertools.count(1)

    def floats(self, *shape):
        return normal(*shape, seed=next(self.seeds)) / 2

    def codes(self, dtype, scale, *shape):
        return constant(np.round(self.floats(*shape).clip(-1, 1) / scale).astype(dtype), scale)

    def matrix(self, *shape):
        if self.kind == "float":
            return self.floats(*shape)
        return self.codes(np.int8, (1 + next(self.seeds) / 50) / 127, *shape)

    @property
    def limits(self):
        # LiteRT rounds the input and the state of a hybrid layer to 8 bits, and Plait does not.
        return {"float": {}, "hybrid": {"tolerance": 0.05}, "int8": {"steps": 2}}[self.kind]


def sequence(time_major, features=FEATURES):
    return fed(normal(*((TIME, BATCH) if time_major else (BATCH, TIME)), features))


@pytest.mark.parametrize(
    ("kind", "activation"), [("float", NONE), ("float", RELU6), ("float", TANH), ("hybrid", TANH)]
)
@pytest.mark.parametrize("time_major", [None, False, True], ids=["one step", "by batch", "by time"])
def test_rnn(kind, activation, time_major):
    w = Weights(kind)
    inputs = [w.matrix(4, FEATURES), w.matrix(4, 4), w.floats(4), state(BATCH, 4)]
    if time_major is None:
        y = op("RNN", fed(normal(BATCH, FEATURES)), *inputs, fusedActivationFunction=activation)
    else:
        options = {"timeMajor": time_major, "fusedActivationFunction": activation}
        x = sequence(time_major)
        y = op("UNIDIRECTIONAL_SEQUENCE_RNN", x, *inputs, table="SequenceRNN", **options)
    check_stream(y, **w.limits)


# Where it merges the outputs or has a second sequence alone, LiteRT is right only by time.
both_ways = pytest.mark.parametrize(
    ("time_major", "merges", "second"),
    [(True, True, None), (False, False, None), (False, False, "weighted"), (True, False, "alone")],
)


@both_ways
def test_bidirectional_rnn(time_major, merges, second):
    w, inputs = Weights(), [sequence(time_major)]
    for cells in (4, 6):
        inputs += [w.floats(cells, FEATURES), w.floats(cells, cells), w.floats(cells)]
        inputs.append(state(BATCH, cells))
    inputs.append(second and fed(w.floats(*inputs[0].shape)))
    inputs += [w.floats(cells, FEATURES) if second == "weighted" else None for cells in (4, 6)]
    options = {"timeMajor": time_major, "mergeOutputs": merges, "fusedActivationFunction": TANH}
    out = [np.float32] * (1 if merges else 2)
    check_stream(*op("BIDIRECTIONAL_SEQUENCE_RNN", *inputs, out=out, **options))


def lstm_weights(w, features, x_scale=None, hidden_scale=None):
    """Returns the 17 inputs of one direction, and the 4 factors of its normalization."""
    outputs, normalized = PROJECTED if "projection" in features else CELLS, "norm" in features
    integer = w.kind == "int8"

    def gates(make):
        return [None if gate == 0 and "coupled" in features else make(gate) for gate in range(4)]

    def bias(size, scale):
        return w.codes(np.int32, scale(), size) if integer else w.floats(size)

    def vector():
        return w.codes(np.int16, 2**-14, CELLS) if integer else w.matrix(CELLS)

    of_x = gates(lambda _: w.matrix(CELLS, FEATURES))
    shape = (CELLS,) if "diagonal" in features else (CELLS, outputs)
    peepholes = gates(lambda _: vector() if "peepholes" in features else None)
    factors = gates(lambda _: (vector() if integer else w.floats(CELLS)) if normalized else None)
    biases = gates(lambda g: bias(CELLS, lambda: 2**-24 if normalized else x_scale * of_x[g].scale))
    projection = [None, None]
    if "projection" in features:
        matrix = w.matrix(PROJECTED, CELLS)
        projection = [matrix, bias(PROJECTED, lambda: hidden_scale * matrix.scale)]
    del peepholes[2]
    return [*of_x, *gates(lambda _: w.matrix(*shape)), *peepholes, *biases, *projection], factors


FEATURE_SETS = [
    "",
    "coupled",
    "peepholes",
    "projection",
    "norm",
    "coupled peepholes projection norm",
]
LIMITS = {"fusedActivationFunction": TANH, "cellClip": 0.8, "projClip": 0.6}


@pytest.mark.parametrize("kind", ["float", "hybrid"])
@pytest.mark.parametrize("features", FEATURE_SETS)
@pytest.mark.parametrize("time_major", [None, False, True], ids=["one step", "by batch", "by time"])
def test_lstm(kind, features, time_major):
    w = Weights(kind)
    weights, factors = lstm_weights(w, features)
    states = [state(BATCH, PROJECTED if "projection" in features else CELLS), state(BATCH, CELLS)]
    inputs = [*weights, *states, *factors]
    if time_major is None:
        y = op("LSTM", fed(normal(BATCH, FEATURES)), *inputs, **LIMITS)
    else:
        x = sequence(time_major)
        y = op("UNIDIRECTIONAL_SEQUENCE_LSTM", x, *inputs, timeMajor=time_major, **LIMITS)
    check_stream(y, **w.limits)


def test_lstm_with_diagonal_weights_and_another_activation():
    weights, _ = lstm_weights(Weights(), "diagonal")
    inputs = [sequence(False), *weights, state(BATCH, CELLS), state(BATCH, CELLS)]
    options = {"diagonalRecurrentTensors": True, "fusedActivationFunction": RELU}
    check_stream(op("UNIDIRECTIONAL_SEQUENCE_LSTM", *inputs, **options))


@pytest.mark.parametrize("features", FEATURE_SETS)
def test_int8_lstm(features):
    w, x = Weights("int8"), fed(integers(np.int8, BATCH, TIME, FEATURES), 1 / 64, 5)
    hidden = Tensor(np.int8, 1 / 120, -3, shape=(0,))
    weights, factors = lstm_weights(w, features, x.scale, hidden.scale)
    out = Tensor(np.int8, 1 / 40, 2) if "projection" in features else Tensor(np.int8, 1 / 120, -3)
    size = PROJECTED if "projection" in features else CELLS
    states = [
        state(BATCH, size, dtype=np.int8, scale=out.scale, zero=out.zero),
        state(BATCH, CELLS, dtype=np.int16, scale=2**-11),
    ]
    inner = [*(Tensor(np.int16, 2**-11, shape=(0,)) for _ in range(4)), hidden]
    options = {"out": out, "intermediates": inner, "fusedActivationFunction": TANH, "cellClip": 10}
    y = op("UNIDIRECTIONAL_SEQUENCE_LSTM", x, *weights, *states, *factors, **options)
    check_stream(y, **w.limits)


@both_ways
@pytest.mark.parametrize("features", ["", "coupled peepholes projection"])
def test_bidirectional_lstm(time_major, merges, second, features):
    w, x = Weights(), sequence(time_major)
    inputs = [x, *lstm_weights(w, features)[0], *lstm_weights(w, features)[0]]
    inputs += [state(BATCH, size) for size in [PROJECTED if features else CELLS, CELLS] * 2]
    inputs.append(second and fed(w.floats(*x.shape)))
    for _ in range(2):
        inputs += lstm_weights(w, features)[0][:4] if second == "weighted" else [None] * 4
    options = {"timeMajor": time_major, "mergeOutputs": merges, **LIMITS}
    out = [np.float32] * (1 if merges else 2)
    check_stream(*op("BIDIRECTIONAL_SEQUENCE_LSTM", *inputs, out=out, **options))


def test_basic_lstm():
    w, x = Weights(), fed(normal(BATCH, FEATURES))
    weights = [w.floats(4 * CELLS, FEATURES + CELLS), w.floats(4 * CELLS)]
    inputs = [x, state(BATCH, CELLS), *weights, state(BATCH, CELLS)]
    outputs = op("LSTM", *inputs, out=[np.float32] * 4, kernelType=1, fusedActivationFunction=TANH)
    check_stream(*outputs[:2])


@pytest.mark.parametrize("kind", ["float", "hybrid"])
@pytest.mark.parametrize("rank", [1, 2])
def test_svdf(kind, rank):
    w, filters = Weights(kind), 4 * rank
    inputs = [
        w.matrix(filters, FEATURES),
        w.matrix(filters, 3),
        w.floats(4),
        state(BATCH, filters * 3),
    ]
    x = fed(normal(BATCH, FEATURES))
    check_stream(op("SVDF", x, *inputs, rank=rank, fusedActivationFunction=RELU), **w.limits)


def test_int8_svdf():
    w, x = Weights("int8"), fed(integers(np.int8, BATCH, FEATURES), 1 / 64, 5)
    weights = [w.matrix(8, FEATURES), w.codes(np.int16, 2**-10, 8, 3), w.codes(np.int32, 2**-21, 4)]
    memory = state(BATCH, 8 * 3, dtype=np.int16, scale=2**-11)
    options = {"out": Tensor(np.int8, 1 / 30, -20), "rank": 2, "fusedActivationFunction": RELU}
    check_stream(op("SVDF", x, *weights, memory, **options), steps=1)
