"""Sessions and values on a GPU: the simulated one, or a real one if PLAIT_TEST_GPU is set."""

import contextlib
import functools
import gc
import multiprocessing
import os
import pickle
import subprocess
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import numpy as np
import pytest

import foreign_cuda
import plait
from material import ROOT
from peers import run_python
from plait import OrtValue
from tiny_models import (
    FEEDS,
    PRODUCT,
    SUM,
    B,
    X,
    affine,
    assert_same,
    identity,
    model,
    node,
    parsed,
    port,
    running_sum,
)

CPU, CUDA, TENSORRT = "CPUExecutionProvider", "CUDAExecutionProvider", "TensorrtExecutionProvider"


@functools.cache
def gpu_process():
    """Plait picks its driver once, so the tests share a process that has the right one."""
    environment = {}
    if not os.environ.get("PLAIT_TEST_GPU"):
        subprocess.run(["make", "--silent", "-C", ROOT, "simcuda"], check=True)
        environment["PLAIT_CUDA_DRIVER"] = str(ROOT / "build" / "simcuda" / "libsimcuda.so")
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with mock.patch.dict(os.environ, environment):
        pool.submit(warnings.simplefilter, "error").result()  # The first task starts the process.
    return pool


def _failure_of(name, arguments):
    try:
        globals()[name].__wrapped__(**arguments)
        gc.collect()
        assert not foreign_cuda.count("violations"), "the driver was misused"
    except BaseException:
        return traceback.format_exc()
    return None


def on_gpu(test):
    @functools.wraps(test)
    def send(**arguments):
        if failure := gpu_process().submit(_failure_of, test.__name__, arguments).result(600):
            pytest.fail(failure, pytrace=False)

    return send


def on_cuda(proto, **options):
    return plait.InferenceSession(proto.SerializeToString(), providers=[(CUDA, options)])


def uploaded(array):
    return OrtValue.ortvalue_from_numpy(array, "cuda", 0)


@contextlib.contextmanager
def no_transfers():
    before = [foreign_cuda.count(name) for name in ("bytes_up", "bytes_down")]
    yield
    assert [foreign_cuda.count(name) for name in ("bytes_up", "bytes_down")] == before


@on_gpu
def test_the_gpu_is_offered_first_and_used_only_when_asked_for():
    assert (plait.get_available_providers(), plait.get_device()) == ([CUDA, CPU], "GPU")
    for providers, used in [
        (None, [CPU]),
        ([CPU, CUDA], [CPU]),
        ([CUDA], [CUDA, CPU]),
        ([CUDA, CPU], [CUDA, CPU]),
    ]:
        session = plait.InferenceSession(affine().SerializeToString(), providers=providers)
        kernels = foreign_cuda.count("direct_kernels")
        assert_same(session.run(None, FEEDS), [SUM, PRODUCT])
        assert session.get_providers() == used
        assert kernels is None or (foreign_cuda.count("direct_kernels") > kernels) == (CUDA in used)


@on_gpu
def test_a_provider_that_plait_lacks_is_passed_over():
    tuning = {"cudnn_conv_algo_search": "HEURISTIC", "gpu_mem_limit": 1 << 30, "device_id": "0"}
    with pytest.warns(UserWarning, match=TENSORRT):
        session = plait.InferenceSession(
            affine().SerializeToString(), None, [TENSORRT, CUDA], [{}, tuning]
        )
    assert session.get_provider_options()[CUDA]["gpu_mem_limit"] == str(1 << 30)
    assert pickle.loads(pickle.dumps(session)).get_providers() == [CUDA, CPU]
    session.set_providers([CPU])
    assert session.get_providers() == [CPU]


@on_gpu
def test_a_gpu_that_is_absent_is_an_error_unless_the_cpu_is_listed():
    data, absent = affine().SerializeToString(), (CUDA, {"device_id": 99})
    with pytest.raises(plait.DeviceError, match="cuda:99"):
        plait.InferenceSession(data, providers=[absent])
    with pytest.warns(UserWarning, match="cuda:99.*runs on the CPU"):
        session = plait.InferenceSession(data, providers=[absent, CPU])
    assert session.get_providers() == [CPU]
    assert_same(session.run(None, {"x": foreign_cuda.Tensor(X), "b": uploaded(B)}), [SUM, PRODUCT])


def test_without_a_driver_the_cause_is_named(model_path, monkeypatch):
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", "libabsent.so")
    script = f"""
        import sys, numpy, plait, pytest

        print(plait.get_available_providers(), plait.get_device())
        with pytest.raises(plait.DeviceError, match="libabsent.so") as raised:
            plait.InferenceSession(sys.argv[1], providers=["{CUDA}"])
        assert isinstance(raised.value, plait.InvalidArgumentError)
        with pytest.raises(plait.DeviceError, match="libabsent.so"):
            plait.OrtValue.ortvalue_from_numpy(numpy.ones(1), "cuda")
        with pytest.warns(UserWarning, match="libabsent.so") as warned:
            session = plait.InferenceSession(sys.argv[1], providers=["{CUDA}", "{CPU}"])
        print(session.get_providers(), warned[0].filename)
    """
    assert run_python(script, model_path) == f"['{CPU}'] CPU\n['{CPU}'] <string>\n"


@on_gpu
def test_a_forked_child_is_told_that_the_gpu_stayed_with_its_parent():
    session = on_cuda(affine())

    def run():
        with pytest.raises(plait.DeviceError, match="on cuda:0 before this process was forked"):
            session.run(None, FEEDS)

    child = multiprocessing.get_context("fork").Process(target=run)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork beside other threads.
        child.start()
    child.join()
    assert child.exitcode == 0
    assert_same(session.run(["sum"], FEEDS), [SUM])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"device_id": -1}, "device_id is '-1'"),
        ({"use_tf32": "maybe"}, "use_tf32 is 'maybe'"),
        ({"user_compute_stream": "mine"}, "user_compute_stream is 'mine'"),
        ({"precision": "int8"}, "int8"),
        ({"precision": "tf32", "use_tf32": 0}, "use_tf32 is off"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(plait.InvalidArgumentError, match=message):
        on_cuda(affine(), **options)


@on_gpu
def test_a_misspelt_option_is_warned_of():
    with pytest.warns(UserWarning, match="no option 'precison'"):
        on_cuda(affine(), precison="float16")


@pytest.mark.parametrize(
    ("options", "precision"),
    [
        ({}, "tf32"),
        ({"use_tf32": "0"}, "float32"),
        ({"use_tf32": False}, "float32"),
        ({"precision": "float32"}, "float32"),
        ({"precision": "float16"}, "float16"),
    ],
)
@on_gpu
def test_factors_are_rounded_only_as_the_precision_allows(options, precision):
    x = np.full((128, 128), 1 + 2**-12, np.float32)  # Its last bit is lost in tf32 and float16.
    ports = [port("x", x.shape)], [port("y", x.shape)]
    session = on_cuda(
        model([node("MatMul", ["x", "w"], ["y"])], *ports, w=np.eye(128, dtype="f")), **options
    )
    assert session.get_provider_options()[CUDA]["precision"] == precision
    assert_same(session.run(None, {"x": x}), [x if precision == "float32" else x.round()])


@pytest.mark.parametrize(
    "array", [X, X.T, X > 4, X[:0], np.array(3)], ids=lambda a: f"{a.dtype}{a.shape}"
)
@on_gpu
def test_a_value_goes_to_the_gpu_and_back(array):
    value = pickle.loads(pickle.dumps(uploaded(array)))
    assert (value.device_name(), value.shape()) == ("cuda", list(array.shape))
    assert_same([value.numpy(), np.from_dlpack(value, device="cpu")], [array] * 2)
    assert_same(on_cuda(identity(array.dtype)).run(None, {"x": value}), [array])


@on_gpu
def test_a_value_is_updated_where_it_lies():
    value = OrtValue.ortvalue_from_shape_and_type(X.shape, np.float32, "cuda")
    address, host = value.data_ptr(), np.ones_like(X)
    assert_same([value.numpy()], [0 * X])
    for source, expected in (X, X), (uploaded(-X), -X), (value, -X):
        value.update_inplace(source)
        assert_same([foreign_cuda.read(address, X)], [expected])
    OrtValue.ortvalue_from_numpy(host).update_inplace(value)
    assert_same([host], [-X])


@on_gpu
def test_a_bound_run_stays_on_the_gpu():
    session = on_cuda(affine())
    binding, b, product = session.io_binding(), uploaded(B), uploaded(0 * B)
    binding.bind_ortvalue_input("x", uploaded(X))
    binding.bind_input("b", "cuda", 0, np.float32, B.shape, b.data_ptr())
    binding.bind_output("sum", "cuda")
    binding.bind_output("product", "cuda", 0, np.float32, B.shape, product.data_ptr())
    session.run_with_iobinding(binding)  # It may bring the weights.
    b.update_inplace(-B)
    with no_transfers():
        session.run_with_iobinding(binding)
    outputs = binding.get_outputs()
    assert [each.device_name() for each in outputs] == ["cuda"] * 2
    assert_same(
        [foreign_cuda.read(outputs[0].data_ptr(), B), product.numpy()], [PRODUCT - B, PRODUCT]
    )
    assert_same(binding.copy_outputs_to_cpu(), [PRODUCT - B, PRODUCT])


@pytest.mark.parametrize("count", [2, 3], ids=["numbers", "strings too"])
@on_gpu
def test_each_output_lies_where_it_is_bound(count):
    text = """g (float[4, 3] x) => (float[4, 3] y, float[4, 3] z, string[4, 3] s) {
        y = Neg (x)  z = Abs (y)  n = Cast <to = 7> (y)  s = Cast <to = 8> (n)
    }"""
    session = on_cuda(parsed(text))
    binding = session.io_binding()
    binding.bind_cpu_input("x", X)
    devices = ["cpu", "cuda", "cpu"][:count]
    for name, device in zip("yzs", devices, strict=False):
        binding.bind_output(name, device)
    session.run_with_iobinding(binding)
    assert [each.device_name() for each in binding.get_outputs()] == devices
    texts = (-X).astype(int).astype(str).astype(object)
    assert_same(binding.copy_outputs_to_cpu(), [-X, X, texts][:count])


@on_gpu
def test_an_output_may_be_bound_over_an_input():
    session, total = on_cuda(running_sum()), uploaded(0 * X[1])
    binding = session.io_binding()
    binding.bind_cpu_input("x", X[1])
    binding.bind_ortvalue_input("total", total)
    binding.bind_ortvalue_output("new_total", total)
    for _ in range(3):
        session.run_with_iobinding(binding)
    assert_same([total.numpy()], [3 * X[1]])


@on_gpu
def test_an_address_that_is_not_the_gpus_is_refused():
    session = on_cuda(identity())
    binding, host = session.io_binding(), np.zeros(64, np.float32)
    binding.bind_input("x", "cuda", 0, np.float32, [4], (host.ctypes.data + 15) & ~15)
    binding.bind_output("y")
    with pytest.raises(plait.InvalidArgumentError, match="GPU's memory"):
        session.run_with_iobinding(binding)


@pytest.mark.parametrize("own_stream", [False, True])
@on_gpu
def test_a_run_waits_for_the_producers_of_its_tensors(own_stream):
    stream = foreign_cuda.new_stream().value if own_stream else 0
    session = on_cuda(affine(), has_user_compute_stream=int(own_stream), user_compute_stream=stream)
    for factor in range(1, 6):
        x, b = foreign_cuda.Tensor(factor * X), OrtValue.from_dlpack(foreign_cuda.Tensor(B))
        assert_same(session.run(["sum"], {"x": x, "b": b}), [factor * PRODUCT + B])
        assert x.asked == [stream or 1]


@on_gpu
def test_a_value_of_another_stream_is_ready_for_any():
    x = foreign_cuda.Tensor(X)
    assert_same([foreign_cuda.read(OrtValue.from_dlpack(x).data_ptr(), X)], [X])


@on_gpu
def test_a_run_waits_for_the_users_stream():
    stream = foreign_cuda.new_stream()
    session = on_cuda(identity(), user_compute_stream=str(stream.value))
    binding = session.io_binding()
    binding.bind_input("x", "cuda", 0, np.float32, X.shape, foreign_cuda.Tensor(X, stream).address)
    binding.bind_output("y")
    session.run_with_iobinding(binding)
    assert_same(binding.copy_outputs_to_cpu(), [X])


@on_gpu
def test_dlpack_shares_the_gpus_memory_until_its_last_holder_goes():
    x = foreign_cuda.Tensor(X)
    assert OrtValue.from_dlpack(x).data_ptr() == x.address
    value = uploaded(X)
    with no_transfers():
        shared = OrtValue.from_dlpack(value.__dlpack__(stream=x.stream.value))
    assert (value.__dlpack_device__(), shared.data_ptr()) == ((2, 0), value.data_ptr())
    with pytest.raises(BufferError, match="needs a copy"):
        value.__dlpack__(dl_device=(1, 0), copy=False)
    allocations = foreign_cuda.count("allocations")
    del value
    assert_same([shared.numpy()], [X])
    del shared
    assert allocations is None or foreign_cuda.count("allocations") == allocations - 1
