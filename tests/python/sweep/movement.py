"""Operators that rearrange elements, or make them from sizes."""

import math

import numpy as np
from onnx import numpy_helper

from .draw import generates, is_float


@generates("Identity Size")
def identity(d):
    return d.node(d.tensor(d.shape()))


@generates("Shape")
def shape_of(d):
    shape = d.shape()
    end = d.maybe(d.between(-len(shape), 5))  # The reference counts back twice from a lower one.
    return d.node(d.tensor(shape), start=d.maybe(d.between(-5, 5)), end=end)


@generates("Reshape", since=5)
def reshape(d):
    shape = d.shape()
    cut = d.between(0, len(shape))
    target = d.pick([*shape[:cut], math.prod(shape[cut:])], [1, *shape[::-1]])
    if 0 in shape and not d.has("allowzero"):
        target = [*shape, 1]
    if 0 not in shape:
        target = [d.pick(0, n) if shape[i : i + 1] == [n] else n for i, n in enumerate(target)]
        target[d.between(0, len(target) - 1)] = -1
    return d.node(d.tensor(shape), target, allowzero=1 if 0 in shape else None)


@generates("Flatten")
def flatten(d):
    shape = d.shape(1, empty=False)  # The reference cannot infer a size beside an empty one.
    return d.node(d.tensor(shape), axis=d.pick(None, len(shape), d.axis(len(shape))))


@generates("Squeeze")
def squeeze(d):
    shape = d.shape(1)
    axes = d.axes(len(shape), 1)
    for axis in axes:
        shape[axis] = 1
    # Before opset 13 the reference squeezes the axes one by one, from the last listed.
    axes = axes if d.version >= 13 else sorted(axis % len(shape) for axis in axes)
    return d.node(d.tensor(shape), axes=d.maybe(axes))


@generates("Unsqueeze")
def unsqueeze(d):
    rank = d.between(1, 5)
    axes = d.axes(rank, 1)
    # Before opset 13 the reference adds the axes one by one.
    axes = axes if d.version >= 13 else sorted(axis % rank for axis in axes)
    return d.node(d.tensor(d.shape(rank - len(axes), rank - len(axes))), axes=axes)


@generates("Transpose")
def transpose(d):
    shape = d.shape(0, 5)
    return d.node(
        d.tensor(shape), perm=d.maybe(d.rng.sample(range(len(shape)), len(shape))) or None
    )


@generates("Expand")
def expand(d):
    shape = d.shape()
    return d.node(d.tensor(d.within(shape)), d.within(shape))


@generates("Tile", since=6)
def tile(d):
    shape = d.shape(0, 3)
    return d.node(d.tensor(shape), d.several(len(shape), d.pick(0, 1, 1), 3))


@generates("Concat")
def concat(d):
    shape = d.shape(1)
    axis, parts = d.axis(len(shape)), []
    for size in d.several(d.between(1, 4), 0, 3):
        shape[axis] = size
        parts.append(d.tensor(shape))
    return d.node(*parts, axis=axis)


@generates("Split", since=2)
def split(d):
    shape, parts = d.shape(1), d.between(1, 3)
    axis, sizes = d.axis(len(shape)), d.maybe(d.several(parts, 0, 3))
    shape[axis] = sum(sizes) if sizes else 3 * parts - d.between(0, int(d.version >= 18))
    count = None if sizes else parts
    return d.node(d.tensor(shape), axis=axis, split=sizes, num_outputs=count, outputs=parts)


@generates("Slice")
def slice_(d):
    shape = d.shape(1)
    axes = d.maybe(d.axes(len(shape), 1))
    count = len(axes or shape)
    starts, ends = (
        [d.pick(*range(-5, 6), 2**31 - 1, -(2**31)) for _ in range(count)] for _ in "se"
    )
    steps = d.maybe([d.pick(1, 1, 2, 3, -1, -2) for _ in range(count)])
    if steps:  # Going backwards, the standard clamps a start to 0, and NumPy to before that.
        sizes = [shape[axis] for axis in axes or range(count)]
        starts = [
            max(s, -n) if by < 0 else s for s, n, by in zip(starts, sizes, steps, strict=True)
        ]
    return d.node(d.tensor(shape), starts=starts, ends=ends, axes=axes, steps=steps)


@generates("DepthToSpace SpaceToDepth")
def blocks(d):
    (n, c, h, w), side = d.shape(4, 4), d.between(1, 3)
    shape = [n, c * side**2, h, w] if d.op == "DepthToSpace" else [n, c, h * side, w * side]
    return d.node(d.tensor(shape), blocksize=side, mode=d.pick(None, "DCR", "CRD"))


@generates("Trilu")
def trilu(d):
    d.type(but="string")  # The reference fills in the number 0, here and wherever it pads.
    return d.node(d.tensor(d.shape(2)), d.maybe(d.between(-5, 5)), upper=d.flag())


@generates("ReverseSequence")
def reverse_sequence(d):
    shape, batch = d.shape(2), d.between(0, 1)
    shape[1 - batch] += 1
    lengths = d.several(shape[batch], 1, shape[1 - batch])  # The reference fails on a length of 0.
    return d.node(d.tensor(shape), lengths, batch_axis=batch, time_axis=1 - batch)


@generates("Pad")
def pad(d):
    mode = d.pick(None, "constant", "edge", "reflect", "wrap" if d.version >= 19 else "edge")
    shape = d.shape(1, empty=mode in (None, "constant"))
    d.type(but="string")
    axes = d.maybe(d.axes(len(shape), 1)) if d.has("axes") else None
    pads = d.several(2 * len(axes or shape), 0, 3)  # The reference cannot crop.
    x, fill = d.tensor(shape), {"constant_value": d.maybe(d.tensor([])), "value": d.maybe(1.5)}
    return d.node(x, pads=pads, paddings=pads, mode=mode, axes=axes, **fill)


@generates("CenterCropPad")
def center_crop_pad(d):
    d.type(but="string")
    shape = d.shape(1)
    axes = d.maybe(d.axes(len(shape), 1))
    return d.node(d.tensor(shape), d.several(len(axes or shape), 1, 6), axes=axes)


@generates("TensorScatter")
def tensor_scatter(d):
    shape, mode = d.shape(3, empty=False), d.pick(None, "linear", "circular")
    axis, update = d.between(1, len(shape) - 1), list(shape)
    update[axis] = d.between(1, shape[axis])
    if mode == "circular":  # The reference wraps the indices of the axes before that one too.
        shape[axis] = max(shape[: axis + 1])
    starts = d.several(shape[0], 0, 9 if mode == "circular" else shape[axis] - update[axis])
    return d.node(d.tensor(shape), d.tensor(update), d.maybe(starts), axis=axis, mode=mode)


@generates("ConstantOfShape")
def constant_of_shape(d):
    return d.node(d.shape(), value=d.maybe(numpy_helper.from_array(d.tensor([1], "T2"))))


@generates("EyeLike")
def eye_like(d):
    return d.node(d.tensor(d.shape(2, 2)), k=d.maybe(d.between(-4, 4)), dtype=d.maybe(d.code("T2")))


@generates("Range")
def range_(d):
    delta = d.pick(1, 2, -1, -3) / (d.pick(1, 4) if is_float(d.type()) else 1)
    return d.node(d.tensor([]), d.tensor([]), np.array(delta, d.type()))
