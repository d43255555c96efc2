"""Operators that combine elements along axes."""

import math

from .draw import FLOATS, generates, is_float
from .judge import expected


@generates("ReduceSum ReduceMean ReduceProd ReduceMax ReduceMin ReduceL1 ReduceL2")
@generates("ReduceSumSquare ReduceLogSum ReduceLogSumExp")
def reduce(d):
    if "Log" in d.op:
        d.type(among=FLOATS)  # The reference fails on integers, and its LogSumExp on a scalar.
    # No integer is the mean of none.
    shape = d.shape(
        int(d.op == "ReduceLogSumExp"), empty=d.op != "ReduceMean" or is_float(d.type())
    )
    axes = d.maybe(d.axes(len(shape), least=int("axes" in d.schema.attributes)))
    low, high = {"ReduceProd": (-1, 1), "ReduceLogSum": (1, 4)}.get(d.op, (-4, 4))
    x = d.tensor(shape, None, low, high, extremes=d.op in ("ReduceSum", "ReduceMax", "ReduceMin"))
    return d.node(x, axes=axes, keepdims=d.flag(), noop_with_empty_axes=d.flag())


@generates("CumSum CumProd")
def cumulative(d):
    shape = d.shape(1)
    x = d.tensor(shape, low=-2, high=2, extremes=not is_float(d.type()))
    return d.node(x, d.axis(len(shape)), exclusive=d.flag(), reverse=d.flag())


@generates("Softmax LogSoftmax Hardmax")
def softmax(d):
    shape = d.shape(1)
    x, axis = d.tensor(shape), d.axis(len(shape))
    if d.version >= 13:
        return d.node(x, axis=d.maybe(axis))
    rows = x.reshape(math.prod(shape[:axis]), math.prod(shape[axis:]))
    return d.node(x, axis=axis, want=[expected(d.newest(rows))[0].reshape(shape)])


@generates("MatMul")
def matmul(d):
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    a, b = (
        d.pick([k], *[[*d.within(batch), m, k]] * 4),
        d.pick([k], *[[*d.within(batch), k, n]] * 4),
    )
    return d.node(d.tensor(a), d.tensor(b))


@generates("Gemm", since=7)
def gemm(d):
    (m, k, n), flip_a, flip_b = d.shape(3, 3), d.flag(), d.flag()
    a, b = d.tensor([k, m] if flip_a else [m, k]), d.tensor([n, k] if flip_b else [k, n])
    c = d.tensor(d.within([m, n]))
    alpha, beta = (d.pick(None, 0.0, 2.0, 0.5 if is_float(a.dtype) else 3.0) for _ in range(2))
    c = d.maybe(c) if d.version >= 11 else c
    return d.node(a, b, c, transA=flip_a, transB=flip_b, alpha=alpha, beta=beta)


@generates("Det")
def det(d):
    side = d.between(0, 4)
    return d.node(d.tensor([*d.shape(0, 2), side, side], low=-1, high=1))


@generates("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d):
    n, classes, *rest = shape = d.shape(2, empty=False)
    labels, ignored = d.tensor([n, *rest], "Tind", 0, classes - 1), d.pick(None, 0, -100)
    if ignored:
        labels[labels == 1] = ignored
    weights, outputs = d.maybe(d.tensor([classes], low=1)), d.between(1, d.schema.max_output)
    how = d.pick(None, "none", "sum", "mean")
    x = d.tensor(shape)
    return d.node(x, labels, weights, ignore_index=ignored, reduction=how, outputs=outputs)
