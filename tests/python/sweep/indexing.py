"""Operators that take indices, or find them."""

import math

import numpy as np

from .draw import generates
from .judge import expected


@generates("Gather")
def gather(d):
    shape = d.shape(1)
    axis = d.axis(len(shape))
    shape[axis] = max(shape[axis], 1)
    picked = d.shape(0, 2, empty=False)  # The reference gives the shape [0] for no indices.
    return d.node(d.tensor(shape), d.indices(picked, shape[axis], "Tind"), axis=axis)


def reduction(d, *ways):
    """How a scatter combines, where the version and the type have a way to."""
    if not d.has("reduction") or d.type().kind in "Ob":
        return None
    return d.pick(None, "none", *ways[: 4 if d.version >= 18 else 2])


@generates("GatherElements ScatterElements")
def by_element(d):
    shape = d.shape(1, 3, empty=False)
    axis, picked = d.axis(len(shape)), list(shape)
    picked[axis] = d.between(1, 4)
    x, indices = d.tensor(shape), d.indices(picked, shape[axis], "Tind")
    if d.op == "GatherElements":  # The reference fails if the axis counts from the end.
        return d.node(
            x, indices, axis=axis, want=expected(d.node(x, indices, axis=axis % len(shape)))
        )
    how = reduction(d, "add", "mul", "max", "min")
    return d.node(x, indices, d.tensor(picked), axis=axis, reduction=how)


@generates("GatherND ScatterND")
def by_tuple(d):
    shape = d.shape(1, empty=False)
    batch = d.between(0, len(shape) - 1) if d.has("batch_dims") else 0
    depth, tuples = d.between(1, len(shape) - batch), [*shape[:batch], *d.shape(0, 2, empty=False)]
    columns = [d.indices(tuples, size, "tensor(int64)") for size in shape[batch : batch + depth]]
    x, indices = d.tensor(shape), np.stack(columns, -1)
    if d.op == "GatherND":
        return d.node(x, indices, batch_dims=batch)
    # The reference's max and min work only on whole rows that one index selects.
    how = reduction(d, "add", "mul", *["max", "min"] * (depth == 1 < len(shape)))
    return d.node(x, indices, d.tensor(tuples + shape[depth:]), reduction=how)


@generates("Compress")
def compress(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    size = math.prod(shape) if axis is None else shape[axis]
    return d.node(d.tensor(shape), d.tensor([d.pick(size, d.between(0, size))], "T1"), axis=axis)


@generates("OneHot")
def one_hot(d):
    # The reference wraps indices that are out of range, truncates none, and computes with values.
    shape, depth = d.shape(1, 3), d.between(1, 4)
    indices = np.floor(d.indices(shape, depth, "T1")).astype(d.type("T1"))
    d.type("T3", "float16 float double int8 int32 int64")
    axis = d.maybe(d.axis(len(shape) + 1))
    return d.node(indices, depth, d.tensor([2], "T3"), axis=axis)


@generates("NonZero")
def non_zero(d):
    return d.node(d.tensor(d.shape(1), low=-1, high=1))


@generates("ArgMax ArgMin")
def arg_extreme(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    shape[axis or 0] = max(shape[axis or 0], 1)
    x = d.tensor(shape, extremes=True)
    return d.node(x, axis=axis, keepdims=d.flag(), select_last_index=d.flag())


@generates("TopK")
def top_k(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    along = -1 if axis is None else axis
    least = int(d.has("k"))
    shape[along] = max(shape[along], least)
    k = d.between(least, shape[along])
    return d.node(
        d.tensor(shape, extremes=True), k=k, K=[k], axis=axis, largest=d.flag(), outputs=2
    )


@generates("Unique")
def unique(d):
    shape = d.shape(0, 3)
    axis = d.maybe(d.axis(len(shape))) if shape and d.type().kind != "O" else None
    # The reference keeps the order of appearance only along axis 0, and for several outputs.
    ordered = d.flag() if len(shape) == 1 or axis == 0 else None
    outputs = d.between(2 if ordered == 0 else 1, 4)
    return d.node(d.tensor(shape, low=0, high=1), axis=axis, sorted=ordered, outputs=outputs)
