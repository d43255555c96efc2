"""What a program that was written for onnxruntime sees."""

import importlib.metadata
import inspect
import operator
import os
import pickle
import queue

import numpy as np
import onnx
import onnxruntime
import pytest

import plait
from peers import either_runtime
from tiny_models import (
    DTYPES,
    FEEDS,
    PRODUCT,
    SUM,
    B,
    W,
    X,
    affine,
    assert_same,
    identity,
    lookup,
    opened,
)

CPU = "CPUExecutionProvider"
WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"


def shared_methods(kind):
    names = set(dir(getattr(plait, kind))) & set(dir(getattr(onnxruntime, kind)))
    return [f"{kind}.{name}" for name in sorted(names) if not name.startswith("_")]


@pytest.mark.parametrize(
    "method",
    [
        "InferenceSession.__init__",
        *shared_methods("InferenceSession"),
        *shared_methods("IOBinding"),
        *shared_methods("OrtValue"),
    ],
)
def test_parameters_have_onnxruntimes_names_and_defaults(method):
    def parameters(runtime):
        signature = inspect.signature(operator.attrgetter(method)(runtime))
        return [(p.name, p.default) for p in signature.parameters.values() if p.name != "vendor_id"]

    assert parameters(plait) == parameters(onnxruntime)


@pytest.mark.parametrize(
    "proto",
    [
        *(pytest.param(identity(dtype, [2]), id=dtype) for dtype in DTYPES),
        pytest.param(identity(shape=["n", None, 3, 0]), id="free sizes"),
        pytest.param(identity(shape=[]), id="scalar"),
        pytest.param(identity(shape=None), id="no rank"),
        pytest.param(identity(shape=["größe"], names=("入力", "a/b:0")), id="any name"),
        pytest.param(affine(overridable=True), id="an input with a default"),
    ],
)
def test_ports_are_described_as_onnxruntime_describes_them(proto):
    def ports(runtime):
        session = runtime.InferenceSession(proto.SerializeToString())
        sides = session.get_inputs(), session.get_outputs()
        return [[(p.name, p.type, p.shape, str(p)) for p in side] for side in sides]

    assert ports(plait) == ports(onnxruntime)


def test_changing_a_description_does_not_change_the_session(session):
    session.get_inputs()[0].shape[0] = 1
    session.get_inputs().clear()
    assert session.get_inputs()[0].shape == ["batch", 3]


@either_runtime
@pytest.mark.parametrize("source", [str, lambda path: path, lambda path: path.read_bytes()])
def test_a_model_opens_from_a_str_a_path_or_bytes(runtime, source, model_path):
    assert_same(runtime.InferenceSession(source(model_path)).run(None, FEEDS), [SUM, PRODUCT])


def test_a_path_need_not_be_utf8_or_name_the_format(model_path):
    path = model_path.rename(model_path.with_name(os.fsdecode(b"caf\xe9.bin")))
    assert_same(plait.InferenceSession(path).run(["sum"], FEEDS), [SUM])


@either_runtime
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (None, [SUM, PRODUCT]),
        ([], [SUM, PRODUCT]),
        (["product"], [PRODUCT]),
        (("product", "sum"), [PRODUCT, SUM]),
        (["sum", "sum"], [SUM, SUM]),
    ],
)
def test_outputs_come_in_the_order_asked_for(runtime, names, expected, model_path):
    results = runtime.InferenceSession(model_path).run(names, {"b": B, "x": X})
    assert type(results) is list
    assert_same(results, expected)


def test_shapes_change_from_run_to_run(session):
    for rows in (4, 1, 0, 3, 4):
        assert_same(session.run(["sum"], {"x": X[:rows], "b": B[:rows]}), [SUM[:rows]])


@either_runtime
@pytest.mark.parametrize(
    "arguments",
    [
        {"providers": []},
        {"providers": [CPU]},
        {"providers": ((CPU, {"arena_extend_strategy": "kSameAsRequested"}),)},
        {"providers": [CPU], "provider_options": [{}]},
    ],
)
def test_the_cpu_provider_is_accepted_in_every_spelling(runtime, arguments, model_path):
    assert runtime.InferenceSession(model_path, **arguments).get_providers() == [CPU]
    assert CPU in runtime.get_available_providers()


@either_runtime
def test_another_provider_is_skipped_with_a_warning(runtime, model_path):
    with pytest.warns(UserWarning, match="CoreMLExecutionProvider"):
        session = runtime.InferenceSession(
            model_path, providers=[("CoreMLExecutionProvider", {}), CPU]
        )
    assert session.get_providers() == [CPU]


@either_runtime
@pytest.mark.parametrize("threads", [0, 1, 3])
def test_options_are_taken(runtime, threads, model_path):
    options = runtime.SessionOptions()
    assert options.intra_op_num_threads == 0
    options.intra_op_num_threads = threads
    options.execution_mode = runtime.ExecutionMode.ORT_PARALLEL
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    assert_same(runtime.InferenceSession(model_path, options).run(["sum"], FEEDS), [SUM])
    with pytest.raises(AttributeError):
        options.intra_op_threads = 1


@pytest.mark.parametrize("kind", ["ExecutionMode", "ExecutionOrder", "GraphOptimizationLevel"])
def test_enumerations_have_onnxruntimes_numbers(kind):
    for name, member in getattr(onnxruntime, kind).__members__.items():
        assert getattr(plait, kind)[name] == int(member)


@either_runtime
def test_terminate_fails_runs_until_it_is_cleared(runtime, model_path):
    session, options = runtime.InferenceSession(model_path), runtime.RunOptions()
    assert options.terminate is False
    options.terminate = True
    with pytest.raises(Exception, match=r"terminate|cancel"):
        session.run(None, FEEDS, options)
    options.terminate = False
    assert_same(session.run(["sum"], FEEDS, options), [SUM])


@either_runtime
@pytest.mark.parametrize(("index", "expected"), [(1, [W[1:2]]), (7, [])])
def test_an_asynchronous_run_reports_to_its_callback(runtime, index, expected):
    options, reports, token = runtime.SessionOptions(), queue.Queue(), object()
    options.intra_op_num_threads = 2
    session = runtime.InferenceSession(lookup().SerializeToString(), options)
    feeds = {"index": np.array([index])}
    session.run_async(None, feeds, lambda *report: reports.put(report), token)
    results, user_data, error = reports.get(timeout=60)
    assert (type(results), user_data, type(error)) == (list, token, str)
    assert_same(results, expected)
    assert error == "" if expected else "pick" in error


@either_runtime
def test_a_profile_is_written_under_its_prefix(runtime, model_path):
    assert runtime.InferenceSession(model_path).end_profiling() == ""
    options = runtime.SessionOptions()
    assert options.enable_profiling is False
    options.enable_profiling = True
    options.profile_file_prefix = str(model_path.with_name("mine"))
    session = runtime.InferenceSession(model_path, options)
    session.run(None, FEEDS)
    assert [session.end_profiling()] == list(map(str, model_path.parent.glob("mine_*.json")))


@either_runtime
def test_an_input_overrides_its_initializer_for_one_run(runtime):
    session = runtime.InferenceSession(affine(overridable=True).SerializeToString())
    assert_same(session.run(["product"], FEEDS), [PRODUCT])
    assert_same(session.run(["product"], {**FEEDS, "w": 2 * W}), [2 * PRODUCT])
    assert_same(session.run(["product"], {**FEEDS, "w": -W}), [-PRODUCT])
    assert_same(session.run(["product"], FEEDS), [PRODUCT])


@pytest.fixture
def external(tmp_path):
    path = tmp_path / "model.onnx"
    onnx.save(affine(), path, save_as_external_data=True, location="w.data", size_threshold=0)
    return path


@either_runtime
def test_external_weights_are_found_beside_the_model(runtime, external):
    assert_same(runtime.InferenceSession(external).run(["sum"], FEEDS), [SUM])


@either_runtime
def test_external_weights_of_bytes_are_found_in_the_configured_folder(runtime, external):
    options = runtime.SessionOptions()
    options.add_session_config_entry(WEIGHTS_FOLDER, str(external.parent))
    session = runtime.InferenceSession(external.read_bytes(), options)
    assert_same(session.run(["sum"], FEEDS), [SUM])


def test_external_weights_of_bytes_are_not_sought_in_the_current_folder(external, monkeypatch):
    monkeypatch.chdir(external.parent)
    with pytest.raises(plait.Error, match=r"w\.data.*weights_dir"):
        plait.InferenceSession(external.read_bytes())


def test_missing_external_weights_are_named(external):
    (external.parent / "w.data").unlink()
    with pytest.raises(plait.FileError, match=r"w\.data"):
        plait.InferenceSession(external)


def test_the_library_and_the_package_have_one_version():
    assert plait.__version__ == importlib.metadata.version("plait")


def test_errors_cross_between_processes():
    with pytest.raises(plait.Error) as raised:
        opened(identity()).run(None, {"x": np.zeros(1, np.int8)})
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (plait.InvalidArgumentError, str(raised.value))
