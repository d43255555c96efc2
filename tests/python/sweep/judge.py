"""Runs a case on the reference and on Plait, and compares the results."""

import warnings

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import plait

from .draw import is_float

# The error allowed, as a share of the largest finite result or of 1. The reference has only the
# precision of float32 in parts of float64's work. All other types must agree exactly.
TOLERANCES = {"float64": 1e-6, "float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}

# What a model tells of an input at load.
FORMS = ("value", "shape", "rank", "type")


def model_of(case, inputs, forms):
    ports, constants = [], []
    for (name, array), form in zip(inputs.items(), forms, strict=True):
        if form == "value":
            constants.append(numpy_helper.from_array(array, name))
        else:
            free = [f"{name}_{axis}" for axis in range(array.ndim)]
            shape = {"shape": array.shape, "rank": free, "type": None}[form]
            element = helper.np_dtype_to_tensor_dtype(array.dtype)
            ports.append(helper.make_tensor_value_info(name, element, shape))
    outputs = [onnx.ValueInfoProto(name=name) for name in case.node.output]
    graph = helper.make_graph([case.node], "case", ports, outputs, constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", case.version)])


def expected(case):
    """The reference's values, in the types that the standard's inference gives."""
    inputs = {
        name: x.astype("float32") if case.widen and x.dtype.name.endswith("float16") else x
        for name, x in case.inputs.items()
    }
    forms = ["shape"] * len(inputs)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        want = ReferenceEvaluator(model_of(case, inputs, forms)).run(None, inputs)
    model = model_of(case, case.inputs, forms)
    inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph
    codes = {v.name: v.type.tensor_type.elem_type for v in [*inferred.value_info, *inferred.output]}
    # The oldest versions have no inference, and all give the type of their first input.
    first = model.graph.input[0].type.tensor_type.elem_type
    dtypes = [helper.tensor_dtype_to_np_dtype(codes[name] or first) for name in case.node.output]
    with np.errstate(over="ignore"):
        return [np.asarray(y).astype(dtype) for y, dtype in zip(want, dtypes, strict=False)]


def compare(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if is_float(want.dtype):
        share, got, want = TOLERANCES.get(want.dtype.name, 0), got.astype(float), want.astype(float)
        scale = np.abs(want[np.isfinite(want)]).max(initial=1)
        np.testing.assert_allclose(got, want, rtol=0, atol=share * scale)
    else:
        assert got.tolist() == want.tolist()


def hold(case):
    """Runs a case with all its inputs fed, with a constant for all but the first, and at random."""
    want, count = case.want or expected(case), len(case.inputs)
    for forms in (
        ["shape"] * count,
        [case.rng.choice(FORMS[:3]), *["value"] * count][:count],
        case.rng.choices(FORMS, k=count),
    ):
        model = model_of(case, case.inputs, forms)
        feeds = {port.name: case.inputs[port.name] for port in model.graph.input}
        try:
            got = plait.InferenceSession(model.SerializeToString()).run(None, feeds)
            for pair in zip(got, want, strict=True):
                compare(*pair)
        except Exception as error:
            raise AssertionError(f"{onnx.printer.to_text(model)}\nfed {feeds}") from error
