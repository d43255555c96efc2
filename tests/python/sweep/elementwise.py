"""Operators that compute each element from those at its place."""

import numpy as np

from .draw import FLOATS, generates, is_float
from .judge import expected

WHOLE_BYTES = f"{FLOATS} bool int8 int16 int32 int64 uint8 uint16 uint32 uint64"


@generates("Abs Neg Sign Sqrt Reciprocal Exp Log Floor Ceil Round Not BitwiseNot IsNaN IsInf")
@generates("Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Relu Sigmoid")
def function(d):
    # Past 3, the reference rounds the Erf of an integer up to 1 before it truncates.
    x = d.tensor(d.shape(), low=-3, high=3, extremes=True)
    return d.node(
        x, consumed_inputs=d.maybe([0]), detect_negative=d.flag(), detect_positive=d.flag()
    )


@generates("Elu Selu Celu LeakyRelu ThresholdedRelu HardSigmoid HardSwish Swish Gelu Mish")
@generates("Softplus Softsign Shrink")
def activation(d):
    factors = {
        name: d.maybe(d.pick(0.25, 1.0, 1.5)) for name in ("alpha", "beta", "gamma", "lambd")
    }
    if d.op == "Selu" and d.version < 6:  # The reference has only the later defaults.
        factors.update(alpha=1.5, gamma=0.25)
    x = d.tensor(d.shape(int(d.op == "Softsign")))  # The reference's fails on a scalar.
    approximate = d.pick(None, "none", "tanh")
    return d.node(x, bias=d.pick(None, 0.25, 1.0), approximate=approximate, **factors)


@generates("Clip", since=6)
def clip(d):
    low, high = (d.maybe(float(d.between(0, 3))) for _ in range(2))
    return d.node(d.tensor(d.shape(), extremes=True), min=low, max=high)


@generates("Add Sub Mul Div Mod And Or Xor BitwiseAnd BitwiseOr BitwiseXor")
@generates("Equal Less LessOrEqual Greater GreaterOrEqual")
def binary(d):
    shape = d.shape()
    shapes = [d.within(shape), d.within(shape)]
    start = d.between(0, len(shape))
    if d.version < 7:
        shapes = [shape, shape[start : d.between(start, len(shape))]]
    a, b = (d.tensor(each, extremes=True) for each in shapes)
    if d.op in ("Div", "Mod") and not is_float(b.dtype):
        b[b == 0] = 3
    if d.version >= 7:
        return d.node(a, b, fmod=1 if is_float(a.dtype) else d.flag())
    lined_up = b.reshape(b.shape + (1,) * (a.ndim - start - b.ndim))
    return d.node(a, b, broadcast=1, axis=start, want=expected(d.newest(a, lined_up)))


@generates("Pow", since=7)
def power(d):
    shape, exponents = d.shape(), d.schema.inputs[1].type_str
    x = d.tensor(d.within(shape), low=-4 if is_float(d.type()) else 0)
    return d.node(x, d.tensor(d.within(shape), exponents, -2 if is_float(x.dtype) else 0, 3))


@generates("BitShift")
def shift(d):
    shape = d.shape()
    x, by = d.tensor(d.within(shape), extremes=True), d.tensor(d.within(shape), high=7)
    return d.node(x, by, direction=d.pick("LEFT", "RIGHT"))


@generates("PRelu", since=7)
def prelu(d):
    shape = d.shape()
    return d.node(d.tensor(shape), d.tensor(d.within(shape)))


@generates("Sum Mean Max Min")
def variadic(d):
    shape = d.shape()
    # The reference's Mean cannot broadcast its first input.
    shapes = [shape if d.op == "Mean" else d.within(shape), d.within(shape), d.within(shape)]
    shapes = shapes if d.version >= 8 else [shape] * 3
    return d.node(*(d.tensor(each, extremes=True) for each in shapes[: d.between(1, 3)]))


@generates("Where")
def where(d):
    shape = d.shape()
    choices = [d.tensor(d.within(shape), "T", extremes=True) for _ in range(2)]
    return d.node(d.tensor(d.within(shape)), *choices)


@generates("Cast", since=6)
@generates("CastLike")
def cast(d):
    # How a number is spelled is left open, and so is a cast to an integer that cannot hold it.
    narrow = "float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz float4e2m1 int4 uint4"
    d.type("T1", f"{WHOLE_BYTES} {narrow}")
    to = d.type("T2", f"{WHOLE_BYTES} {narrow}")
    # The reference saturates infinity as opset 24 does, where earlier ones may give NaN.
    extremes = is_float(to) and "e2m1" not in to.name and ("uz" not in to.name or d.version >= 24)
    # It also saturates in a cast to the same type, which in Plait changes nothing.
    extremes = extremes and to != d.type("T1")
    x = d.tensor(d.shape(), low=0 if "uint" in to.name else -4, extremes=extremes)
    like = [np.zeros(d.shape(), to)] if d.op == "CastLike" else []
    return d.node(x, *like, to=d.code("T2"), saturate=d.flag(), widen=False)


@generates("BitCast")
def bit_cast(d):
    d.type("T1", "float int32 uint32")
    return d.node(d.tensor(d.shape(), low=0), to=d.code("T2", "int32 uint32"))


@generates("StringConcat")
def string_concat(d):
    shape = d.shape(1)
    return d.node(d.tensor(shape), d.tensor(d.within(shape)))


@generates("Dropout", since=7)
def dropout(d):
    training = d.pick(None, False, True) if d.has("training_mode") else None
    ratio = 0.0 if training else d.maybe(0.5)
    outputs = d.between(1, 2) if d.version >= 10 else 1  # The mask's type had no inference.
    return d.node(d.tensor(d.shape()), ratio=ratio, training_mode=training, outputs=outputs)
