"""Operators that quantize, and that multiply what is quantized."""

import numpy as np

from .draw import generates
from .judge import expected


def scales(d, shape, dtype):
    """Powers of two, by which all types divide alike, and which leave many ties to round."""
    return np.asarray(2.0 ** d.numbers.integers(-3, 2, shape)).astype(dtype)


@generates("QuantizeLinear DequantizeLinear")
def linear(d):
    shape, options = d.shape(1, empty=False), {}
    axis, layout = d.axis(len(shape)), d.between(0, d.has("axis") + d.has("block_size"))
    sizes = [[], [shape[axis]], list(shape)][layout]
    if layout:
        options["axis"] = axis
    if layout == 2:
        options["block_size"], sizes[axis] = 2, -(-shape[axis] // 2)
    data, scale, zero = (port.type_str for port in d.schema.inputs)
    if d.op == "QuantizeLinear":
        d.types[scale] = d.type(data, "float float16 bfloat16")
    x, by = (
        d.tensor(shape, low=-2, high=2),
        scales(d, sizes, d.type(scale, "float float16 bfloat16")),
    )
    shifts = d.type(zero).name.startswith(("int", "uint")) and d.type(zero) != np.int32
    zeros = d.maybe(d.tensor(sizes, zero, 0, int(shifts)))
    options.update(saturate=d.flag(), widen=False)
    want = expected(d.newest(x, by, zeros, **options)) if d.version < 19 else None
    return d.node(x, by, zeros, want=want, **options)


@generates("DynamicQuantizeLinear")
def dynamic(d):
    return d.node(d.tensor(d.shape(empty=False), low=d.pick(-4, 0)), outputs=3)


@generates("MatMulInteger QLinearMatMul")
def product(d):
    batch, (m, k, n) = d.shape(0, 2), d.shape(3, 3)
    for name in ("T1", "T2", "T3"):
        d.type(name, "int8 uint8 int32")
    a = d.tensor([*d.within(batch), m, k], "T1", -128, 127)
    b = d.tensor([*d.within(batch), k, n], "T2")
    a_zero, b_zero = d.tensor([], "T1"), d.tensor(d.pick([], [n]), "T2")
    if d.op == "MatMulInteger":
        return d.node(a, b, d.maybe(a_zero), d.maybe(b_zero))
    a_scale, b_scale, y_scale = (scales(d, s, "float32") for s in ([], b_zero.shape, []))
    y_zero = d.pick(0, 2, 100)  # Even, since the reference adds it before it rounds a tie.
    return d.node(a, a_scale, a_zero, b, b_scale, b_zero, y_scale, y_zero)
