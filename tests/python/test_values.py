"""OrtValue and IOBinding on the CPU."""

import gc
import pickle

import ml_dtypes
import numpy as np
import pytest
from onnx import TensorProto

import plait
from peers import either_runtime
from plait import InvalidArgumentError, OrtValue
from tiny_models import (
    DTYPES,
    FEEDS,
    PRODUCT,
    SUM,
    B,
    X,
    assert_same,
    identity,
    opened,
    parsed,
    run_options,
    running_sum,
    through,
)


@either_runtime
@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_a_value_describes_and_shares_its_array(runtime, dtype):
    array = X.astype(dtype)
    value = runtime.OrtValue.ortvalue_from_numpy(array)
    port = identity(dtype).graph.input[0]
    assert (value.shape(), value.element_type()) == ([4, 3], port.type.tensor_type.elem_type)
    assert value.data_type() == opened(identity(dtype)).get_inputs()[0].type
    assert (value.data_ptr(), value.tensor_size_in_bytes()) == (array.ctypes.data, array.nbytes)
    assert (value.device_name(), value.is_tensor(), value.has_value()) == ("cpu", True, True)
    assert not value.is_tensor_sequence()
    assert not value.is_sparse_tensor()
    value.update_inplace(array[::-1].copy())
    assert_same([array, value.numpy(), np.asarray(value)], [X.astype(dtype)[::-1]] * 3)


@pytest.mark.parametrize(
    "array",
    [
        X.T,
        X.astype(">f4"),
        X[:0],
        np.array(3.0),
        np.array([1, -2, 7], ml_dtypes.int4),
        np.array(["a", "é"], object),
    ],
    ids=["strided", "byte-swapped", "empty", "no axes", "packed", "strings"],
)
def test_a_value_of_an_odd_array_runs_and_pickles(array):
    expected = array.astype(array.dtype.newbyteorder("=")) if array.dtype.kind == "f" else array
    value = pickle.loads(pickle.dumps(OrtValue.ortvalue_from_numpy(array)))
    (result,) = opened(identity(expected.dtype)).run_with_ort_values(None, {"x": value})
    assert_same([value.numpy(), result.numpy()], [expected] * 2)


@either_runtime
def test_values_go_into_any_run(runtime, model_path):
    session = runtime.InferenceSession(model_path)
    feeds = {name: runtime.OrtValue.ortvalue_from_numpy(array) for name, array in FEEDS.items()}
    assert_same(session.run(None, feeds), [SUM, PRODUCT])
    assert_same([each.numpy() for each in session.run_with_ort_values(None, feeds)], [SUM, PRODUCT])


@either_runtime
def test_memory_is_read_as_a_type_that_numpy_lacks(runtime):
    text = "g (bfloat16[2] x) => (float[2] y) { y = Cast <to = 1> (x) }"
    bits = np.array([0x3F80, 0xC000], np.uint16)
    value = runtime.OrtValue.ortvalue_from_numpy_with_onnx_type(bits, TensorProto.BFLOAT16)
    session = runtime.InferenceSession(parsed(text).SerializeToString())
    assert_same(session.run(None, {"x": value}), [np.float32([1, -2])])


def test_a_container_goes_from_one_run_to_the_next():
    split = opened(parsed("g (float[4, 3] x) => (seq(float) s) { s = SequenceConstruct (x, x) }"))
    count = opened(parsed("g (seq(float[4, 3]) s) => (int64 n) { n = SequenceLength (s) }"))
    (value,) = split.run_with_ort_values(None, {"x": X})
    assert value.data_type() == "seq(tensor(float))"
    assert (value.is_tensor_sequence(), value.is_tensor()) == (True, False)
    assert count.run(None, {"s": value}) == [2]
    assert count.run(None, {"s": [OrtValue.ortvalue_from_numpy(X)] * 3}) == [3]
    with pytest.raises(InvalidArgumentError, match="not a tensor"):
        value.numpy()


@either_runtime
def test_outputs_come_in_the_order_bound_and_inputs_are_read_in_each_run(runtime, model_path):
    session, x = runtime.InferenceSession(model_path), X.copy()
    binding = session.io_binding()
    binding.bind_cpu_input("x", x)
    binding.bind_input("b", "cpu", 0, np.float32, B.shape, B.ctypes.data)
    binding.bind_output("product")
    binding.bind_output("sum", "cpu")
    for factor in (1, 2):
        x[:] = factor * X
        binding.synchronize_inputs()
        session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        expected = [factor * PRODUCT, factor * PRODUCT + B]
        assert_same(binding.copy_outputs_to_cpu(), expected)
        assert_same([each.numpy() for each in binding.get_outputs()], expected)
    binding.clear_binding_outputs()
    assert binding.get_outputs() == []


@either_runtime
def test_a_run_writes_into_bound_memory(runtime, model_path):
    session, total = runtime.InferenceSession(model_path), np.zeros_like(SUM)
    product = runtime.OrtValue.ortvalue_from_shape_and_type([4, 2], np.float32)
    binding = runtime.IOBinding(session)
    for name, array in FEEDS.items():
        binding.bind_ortvalue_input(name, runtime.OrtValue.ortvalue_from_numpy(array))
    binding.bind_output("sum", "cpu", 0, TensorProto.FLOAT, total.shape, total.ctypes.data)
    binding.bind_ortvalue_output("product", product)
    session.run_with_iobinding(binding)
    assert_same([total, product.numpy()], [SUM, PRODUCT])
    assert binding.get_outputs()[1].data_ptr() == product.data_ptr()
    assert not np.shares_memory(binding.copy_outputs_to_cpu()[0], total)


@pytest.mark.parametrize("as_array", [False, True])
def test_an_output_may_be_bound_over_an_input(as_array):
    session, total = opened(running_sum()), np.zeros(3, np.float32)
    binding, value = session.io_binding(), OrtValue.ortvalue_from_numpy(total)
    binding.bind_cpu_input("x", X[1])
    binding.bind_cpu_input("total", total if as_array else value)
    binding.bind_ortvalue_output("new_total", value)
    for _ in range(3):
        session.run_with_iobinding(binding)
    assert_same([total], [3 * X[1]])


def test_each_run_gives_new_outputs_which_outlive_the_session():
    session, kept = opened(identity()), []
    binding = session.io_binding()
    binding.bind_output("y")
    assert not binding.get_outputs()[0].has_value()
    for rows in (1, 4):
        binding.bind_cpu_input("x", X[:rows])
        session.run_with_iobinding(binding)
        kept.append(binding.get_outputs()[0].numpy())
    del session, binding
    gc.collect()
    assert_same(kept, [X[:1], X])


def test_a_binding_serves_custom_operators_and_heeds_run_options():
    session, y = opened(through(), {"Apply": np.negative}), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    binding.bind_ortvalue_output("y", OrtValue.ortvalue_from_numpy(y))
    session.run_with_iobinding(binding)
    assert_same([y], [-X])
    with pytest.raises(plait.CancelledError):
        session.run_with_iobinding(binding, run_options(terminate=True))


def zeros(*shape):
    return OrtValue.ortvalue_from_shape_and_type(shape, np.float32)


def read_only():
    return OrtValue.ortvalue_from_numpy(np.frombuffer(bytes(32), np.float32).reshape(4, 2))


MISTAKES = {
    "no output is bound": lambda b: None,
    '"total"': lambda b: b.bind_output("total"),
    r'"sum".*\[2, 4\], expected .*\[4, 2\]': lambda b: b.bind_ortvalue_output("sum", zeros(2, 4)),
    '"sum": the value is read-only': lambda b: b.bind_ortvalue_output("sum", read_only()),
    "needs element_type and shape": lambda b: b.bind_output("sum", buffer_ptr=B.ctypes.data),
    "device_type is 'npu'": lambda b: b.bind_output("sum", "npu"),
    "buffer_ptr is 0": lambda b: b.bind_output("sum", "cpu", 0, np.float32, (4, 2), 0),
    "no negative size": lambda b: zeros(-1, 2),
    "a type of numbers": lambda b: OrtValue.ortvalue_from_shape_and_type([1], TensorProto.STRING),
    "complex64": lambda b: OrtValue.ortvalue_from_numpy(X.astype(np.complex64)),
    "has 16 bits": lambda b: OrtValue.ortvalue_from_numpy_with_onnx_type(X, TensorProto.BFLOAT16),
    r"are .*\[4, 3\], expected .*\[3, 4\]": lambda b: zeros(3, 4).update_inplace(X),
    "is read-only": lambda b: read_only().update_inplace(B),
}


@pytest.mark.parametrize(("message", "mistake"), MISTAKES.items(), ids=list(MISTAKES))
def test_a_mistake_is_named(session, message, mistake):
    binding = session.io_binding()
    for name, array in FEEDS.items():
        binding.bind_cpu_input(name, array)
    with pytest.raises(InvalidArgumentError, match=message):
        mistake(binding) or session.run_with_iobinding(binding)
