"""plait.backend, as ONNX's tools use it."""

import subprocess
import sys
import unittest

import numpy as np
import onnx.backend.test
import pytest

import plait
from plait import backend
from tiny_models import FEEDS, PRODUCT, SUM, B, X, affine, assert_same, identity, node, through


@pytest.mark.parametrize("inputs", [[X, B], (X, B), FEEDS], ids=["list", "tuple", "dict"])
def test_inputs_go_by_order_or_name_and_so_do_outputs(inputs):
    outputs = backend.run_model(affine(), inputs)
    assert_same(outputs, [SUM, PRODUCT])
    assert_same([outputs["product"]], [PRODUCT])


def test_an_only_input_needs_no_list():
    assert_same(backend.prepare(identity()).run(X), [X])


@pytest.mark.parametrize(("inputs", "text"), [([X], '"b" is missing'), ([X, B, B], "got 3 inputs")])
def test_a_wrong_number_of_inputs_is_refused(inputs, text):
    with pytest.raises(plait.InvalidArgumentError, match=text):
        backend.run_model(affine(), inputs)


@pytest.mark.parametrize(
    ("one", "inputs", "options", "expected"),
    [
        (node("Mul", ["x", "x"], ["y"]), [X, X], {}, X * X),
        (node("Clip", ["x", "", "max"], ["y"]), [X, np.float32(3)], {}, X.clip(max=3)),
        (node("Clip", ["x"], ["y"], max=3.0), [X], {"opset_version": 6}, X.clip(max=3)),
        (node("Identity", ["x"], ["y"]), [[X, B[0]]], {}, [X, B[0]]),
        (node("Identity", ["x"], ["y"]), [np.array(["a"])], {}, np.array(["a"], object)),
    ],
    ids=["a repeated input", "an absent input", "an old version", "a sequence", "strings"],
)
def test_a_node_runs_alone(one, inputs, options, expected):
    assert_same(backend.run_node(one, inputs, **options), [expected])


def test_only_the_cpu_and_known_operators_are_compatible():
    assert backend.supports_device("CPU")
    assert backend.is_compatible(affine())
    assert not backend.supports_device("CUDA:0")
    assert not backend.is_compatible(affine(), "CUDA")
    assert not backend.is_compatible(through("Unknown"))


def test_onnxs_own_runner_takes_the_module():
    cases = onnx.backend.test.BackendTest(backend, __name__).test_cases
    result = unittest.TestResult()
    cases["OnnxBackendNodeModelTest"]("test_relu_cpu").run(result)
    assert (result.testsRun, result.errors, result.failures, result.skipped) == (1, [], [], [])


def test_importing_plait_imports_neither_onnx_nor_ml_dtypes():
    code = "import sys, plait; assert not {'onnx', 'ml_dtypes'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
