"""Operators that slide a window over an image, or resample one."""

import math

import numpy as np

from .draw import FLOATS, generates
from .judge import expected


def window(d):
    """Returns the sizes of an image, and the attributes of a window that fits in it."""
    rank = d.pick(1, 2, 2, 3)
    kernel = d.several(rank, 1, 3)
    attributes = {
        "kernel_shape": kernel,
        "strides": d.maybe(d.several(rank, 1, 3)),
        "dilations": d.maybe(d.several(rank, 1, 2)) if d.has("dilations") else None,
        "pads": d.maybe([d.between(0, size - 1) for size in kernel * 2]),
    }
    return (spans(attributes) + d.several(rank, 0, 6 // rank)).tolist(), attributes


def spans(attributes):
    return (np.array(attributes["kernel_shape"]) - 1) * (attributes["dilations"] or 1) + 1


def padded(d, inputs, attributes):
    """A case that may have auto_pad. The reference misreads that, and is given the pads instead."""
    auto_pad = d.pick(None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    if auto_pad is None:
        # The reference's LpPool scales up a window that overhangs, and its AveragePool shares an
        # overhang of more than 1 between the sides.
        longest = {"LpPool": 1, "AveragePool": 2}.get(d.op, 3)
        if d.has("ceil_mode") and max(attributes["strides"] or [1]) <= longest:
            attributes["ceil_mode"] = d.flag()
        return d.node(*inputs, **attributes, want=expected(d.newest(*inputs, **attributes)))
    sizes, strides = np.array(inputs[0].shape[2:]), attributes["strides"] or 1
    total = ((sizes - 1) // strides * strides + spans(attributes) - sizes).clip(0)
    before = (total + (auto_pad == "SAME_LOWER")) // 2
    pads = None if auto_pad == "VALID" else [*before.tolist(), *(total - before).tolist()]
    want = expected(d.newest(*inputs, **{**attributes, "pads": pads}))
    return d.node(*inputs, **{**attributes, "pads": None}, auto_pad=auto_pad, want=want)


@generates("Conv ConvInteger")
def conv(d):
    (image, attributes), group = window(d), d.pick(1, 1, 2, 3)
    channels, filters = d.pick(1, 2, 5), group * d.pick(1, 2, 9)
    x = d.tensor([d.between(1, 2), group * channels, *image])
    w = d.tensor([filters, channels, *attributes["kernel_shape"]], d.schema.inputs[1].type_str)
    rest = [d.tensor([filters])] if d.op == "Conv" else [d.tensor([], "T1"), d.tensor([], "T2")]
    return padded(d, [x, w, *map(d.maybe, rest)], {**attributes, "group": group})


@generates("ConvTranspose")
def conv_transpose(d):
    (image, attributes), (channels, filters) = window(d), d.several(2, 1, 3)
    x = d.tensor([2, channels, *image])
    w = d.tensor([channels, filters, *attributes["kernel_shape"]])
    extra = d.maybe([d.between(0, by - 1) for by in attributes["strides"] or [1] * len(image)])
    return d.node(x, w, d.maybe(d.tensor([filters])), output_padding=extra, **attributes)


@generates("MaxPool AveragePool")
@generates("LpPool", since=2)
def pool(d):
    image, attributes = window(d)
    x = d.tensor([d.between(1, 2), d.pick(1, 2, 9), *image])
    if d.op == "MaxPool":  # The reference misplaces the pads unless something is strided.
        attributes["strides"] = [d.between(2, 3), *d.several(len(image) - 1, 1, 3)]
    counts_pads = d.flag() if d.has("count_include_pad") else None
    return padded(d, [x], {**attributes, "count_include_pad": counts_pads, "p": d.pick(None, 1, 3)})


@generates("GlobalAveragePool GlobalMaxPool")
def global_pool(d):
    n, c, *image = shape = d.shape(3, 5, empty=False)
    x = d.tensor(shape)
    (y,) = expected(d.node(x.reshape(n, c, 1, -1)))  # The reference's maximum needs four axes.
    return d.node(x, want=[y.reshape(n, c, *[1] * len(image))])


@generates("MaxUnpool")
def max_unpool(d):
    kernel, image = (d.several(2, 1, 3) for _ in range(2))
    shape = [2, 2, *image]
    places = d.numbers.permutation(math.prod(shape + kernel))[: math.prod(shape)]
    return d.node(d.tensor(shape), places.reshape(shape), kernel_shape=kernel, strides=kernel)


@generates("RoiAlign", since=16)
def roi_align(d):
    x, count = d.tensor([2, 2, 5, 6]), d.between(0, 3)
    corners = np.sort(d.tensor([count, 2, 2], low=-1, high=7).astype(float), 1).astype(x.dtype)
    return d.node(
        *(x, corners.reshape(count, 4), d.several(count, 0, 1)),
        output_height=d.between(1, 3),
        output_width=d.maybe(2),
        sampling_ratio=d.between(0, 2),
        spatial_scale=d.maybe(0.5),
        coordinate_transformation_mode=d.pick(None, "output_half_pixel"),
    )


@generates("NonMaxSuppression")
def suppress(d):
    (batch, classes), count, centred = d.several(2, 1, 2), d.between(1, 8), d.flag()
    boxes = d.tensor([batch, count, 4], low=1 if centred else 0, high=3)
    # How equal scores are ordered is left open.
    scores = d.numbers.random([batch, classes, count], "float32")
    limits = [d.between(1, 5)], [d.pick(0.0, 0.31)], d.maybe([0.4])
    return d.node(boxes, scores, *limits, center_point_box=centred)


@generates("Col2Im")
def col2im(d):
    d.type(but="bool string")  # They have no sum.
    image, attributes = window(d)
    block, rank = attributes["kernel_shape"], len(image)
    pads = np.reshape(attributes["pads"] or [0] * 2 * rank, (2, rank)).sum(0)
    places = (image + pads - spans(attributes)) // (attributes["strides"] or 1) + 1
    return d.node(d.tensor([2, 2 * math.prod(block), places.prod()]), image, block, **attributes)


@generates("Resize", since=13)
def resize(d):
    shape = [*d.several(d.between(0, 2), 2, 2), *d.several(2, 4, 6)]
    # The reference has the scales only in float32, and misplaces an only output along an axis.
    d.type("T1", "float16 bfloat16 float")
    mode = d.pick("nearest", "linear", "cubic")
    scales = [1.0] * (len(shape) - 2) + [d.pick(0.5, 1.0, 1.5, 2.0) for _ in shape[-2:]]
    sizes = d.pick(None, [int(n * by) + 1 for n, by in zip(shape, scales, strict=True)])
    transforms = ["half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners"]
    return d.node(
        d.tensor(shape),
        scales=None if sizes else scales,
        sizes=sizes,
        mode=mode,
        coordinate_transformation_mode=d.pick(*transforms),
        nearest_mode=d.pick(None, "round_prefer_ceil", "floor", "ceil"),
        cubic_coeff_a=d.pick(None, -0.5),
        exclude_outside=d.flag() if mode == "cubic" else None,
        antialias=None if mode == "nearest" else d.flag(),
    )


@generates("GridSample", since=20)
def grid_sample(d):
    mode = d.pick("linear", "nearest", "cubic")
    rank = 2 if mode == "cubic" else d.between(2, 3)
    d.type("T1", FLOATS)  # Plait samples no integers.
    x = d.tensor([2, 2, *d.several(rank, 2, 4)])  # The reference cannot reflect within a size of 1.
    grid = d.tensor([2, *d.several(rank, 1, 2), rank], "T2", -2, 2)
    # At a border, the reference clamps the point of a cubic as well as its taps.
    outside = d.pick(None, "reflection", None if mode == "cubic" else "border")
    return d.node(x, grid, mode=mode, padding_mode=outside, align_corners=d.flag())


@generates("AffineGrid")
def affine_grid(d):
    rank = d.between(2, 3)
    size = [2, 1, *d.several(rank, 2, 4)]
    return d.node(d.tensor([2, rank, rank + 1]), size, align_corners=d.flag())
