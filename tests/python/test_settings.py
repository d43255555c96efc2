"""What programs for onnxruntime set and ask, beside running a model."""

import numpy as np
import onnx
import onnxruntime
import pytest

import plait
from material import shared
from peers import either_runtime, run_python
from tiny_models import FEEDS, SUM, affine, assert_same, parsed

CPU = "CPUExecutionProvider"
FIELDS = [
    *("producer_name", "graph_name", "domain", "description", "graph_description"),
    *("version", "custom_metadata_map"),
]


@pytest.mark.parametrize("kind", ["SessionOptions", "RunOptions"])
def test_every_attribute_of_onnxruntimes_options_is_there_with_its_default(kind):
    ours, theirs = getattr(plait, kind)(), getattr(onnxruntime, kind)()
    names = {name for name in dir(theirs) if name[0] != "_" and not callable(getattr(theirs, name))}
    for name in names - {"execution_mode", "profile_file_prefix"}:
        default = getattr(theirs, name)
        assert getattr(ours, name) == getattr(default, "value", default), name


@either_runtime
@pytest.mark.parametrize("level", ["ORT_DISABLE_ALL", "ORT_ENABLE_BASIC", "ORT_ENABLE_ALL"])
def test_tuning_changes_no_result(runtime, level, model_path):
    runtime.set_default_logger_severity(2)
    runtime.set_default_logger_verbosity(0)
    runtime.disable_telemetry_events()
    options, run_options = runtime.SessionOptions(), runtime.RunOptions()
    options.graph_optimization_level = getattr(runtime.GraphOptimizationLevel, level)
    options.execution_order = runtime.ExecutionOrder.PRIORITY_BASED
    options.enable_cpu_mem_arena = options.enable_mem_pattern = options.enable_mem_reuse = False
    options.inter_op_num_threads = options.log_severity_level = run_options.log_severity_level = 3
    options.add_free_dimension_override_by_denotation("DATA_BATCH", 1)
    run_options.add_run_config_entry("disable_synchronize_execution_providers", "0")
    session = runtime.InferenceSession(
        model_path, options, disabled_optimizers=["NchwcTransformer"]
    )
    session.disable_fallback()
    assert_same(session.run(["sum"], FEEDS, run_options), [SUM])
    assert session.get_session_options().inter_op_num_threads == 3


@either_runtime
@pytest.mark.parametrize("kind", ["Session", "Run"])
def test_a_configuration_key_reads_back(runtime, kind):
    options = getattr(runtime, f"{kind}Options")()
    getattr(options, f"add_{kind.lower()}_config_entry")("a", "1")
    get = getattr(options, f"get_{kind.lower()}_config_entry")
    assert get("a") == "1"
    with pytest.raises(RuntimeError, match="absent"):
        get("absent")


@either_runtime
def test_an_overridden_size_shows_in_the_ports(runtime, model_path):
    options = runtime.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 4)
    session = runtime.InferenceSession(model_path, options)
    assert [port.shape for port in session.get_inputs()] == [[4, 3], [4, 2]]
    assert_same(session.run(["sum"], FEEDS), [SUM])


def test_what_is_passed_over_and_would_be_missed_is_warned_of(model_path):
    with pytest.warns(UserWarning, match="no argument 'provider'"):
        plait.InferenceSession(model_path, provider=[CPU])
    options = plait.SessionOptions()
    options.optimized_model_filepath = str(model_path.with_name("optimized.onnx"))
    with pytest.warns(UserWarning, match=r"plait\.convert") as warned:
        plait.InferenceSession(model_path, options)
    assert warned[0].filename == __file__


@either_runtime
def test_setting_providers_opens_the_model_again(runtime, model_path):
    session = runtime.InferenceSession(model_path)
    session.set_providers([CPU], [{}])
    assert session.get_provider_options() == {CPU: {}}
    assert_same(session.run(["sum"], FEEDS), [SUM])


def test_a_wrong_option_of_cudas_is_an_error_unless_the_cpu_is_listed(model_path):
    wrong = ("CUDAExecutionProvider", {"device_id": -1})
    with pytest.raises(plait.InvalidArgumentError, match="device_id is '-1'"):
        plait.InferenceSession(model_path, providers=[wrong])
    with pytest.warns(UserWarning, match="device_id is '-1'.*runs on the CPU"):
        session = plait.InferenceSession(model_path, providers=[wrong, CPU])
    assert session.get_providers() == [CPU]


@pytest.mark.parametrize("odd", [None, ["CoreMLExecutionProvider", {}]], ids=str)
def test_what_is_no_provider_is_passed_over(model_path, odd):
    with pytest.warns(UserWarning, match="Plait has no provider"):
        assert plait.InferenceSession(model_path, providers=[odd, CPU]).get_providers() == [CPU]


@either_runtime
def test_inputs_with_defaults_are_listed_apart(runtime, session):
    proto = parsed("""
        g (float[2] z = {1, 2}, float[2] x, int64 a = {3}) => (float[2] y) <float k = {2}> {
            b = Cast <to = 1> (a)
            y = Sum (z, x, b, k)
        }""")
    ports = runtime.InferenceSession(proto.SerializeToString()).get_overridable_initializers()
    expected = [("z", "tensor(float)", [2]), ("a", "tensor(int64)", [])]
    assert [(port.name, port.type, port.shape) for port in ports] == expected
    assert session.get_overridable_initializers() == []


@either_runtime
def test_a_session_has_the_path_that_libraries_read(runtime, model_path):
    assert runtime.InferenceSession(model_path)._model_path == str(model_path)
    assert runtime.InferenceSession(model_path.read_bytes())._model_path is None


@either_runtime
def test_a_seed_repeats_the_draws_of_later_sessions(runtime):
    proto = parsed("""
        g (float[64] x) => (float[64] a, float[64] b, float[64] c) {
            a = RandomUniformLike (x)
            b = RandomUniformLike (x)
            c = RandomNormalLike (x)
        }""")

    def draws(seed):
        runtime.set_seed(seed)
        session = runtime.InferenceSession(proto.SerializeToString())
        return np.array([session.run(None, {"x": np.zeros(64, np.float32)}) for _ in range(2)])

    first = draws(-7)
    assert len(np.unique(first.reshape(6, 64), axis=0)) == 6
    assert all(np.array_equal(draws(-7), first) for _ in range(5))
    assert not np.array_equal(draws(800), first)


@pytest.mark.parametrize(
    ("name", "advice"),
    [("add_initializer", "feed them"), ("register_custom_ops_library", "register_custom_op$")],
)
def test_a_method_that_plait_lacks_says_what_to_do(name, advice):
    with pytest.raises(AttributeError, match=f"Plait has no SessionOptions.{name}: .*{advice}"):
        getattr(plait.SessionOptions(), name)


@pytest.fixture
def described(tmp_path):
    proto = affine()
    proto.domain, proto.model_version, proto.doc_string = "com.acme", 7, "Größe"
    proto.graph.doc_string = "Affine."
    onnx.helper.set_model_props(proto, {"labels": "猫\ndog\0", "empty": ""})
    onnx.save(proto, path := tmp_path / "described.onnx")
    return path


def metadata(runtime, path):
    found = runtime.InferenceSession(path).get_modelmeta()
    assert isinstance(found, runtime.ModelMetadata)
    return {name: getattr(found, name) for name in FIELDS}


def test_metadata_is_onnxruntimes_and_survives_conversion(described):
    expected = metadata(onnxruntime, described)
    assert all(expected.values())
    assert metadata(plait, described) == expected
    plait.convert(described, described)
    assert metadata(plait, described) == expected


def test_metadata_of_an_ort_file_is_onnxruntimes(described):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = path = str(described.with_suffix(".ort"))
    onnxruntime.InferenceSession(described, options)
    assert metadata(plait, path) == metadata(onnxruntime, path)
    assert metadata(plait, path)["version"] == 7


def test_litert_metadata_keeps_its_bytes():
    path = shared("models/trained/tfl_mobilenet_v1_uint8/model.tflite")
    found = metadata(plait, path)
    assert (found["graph_name"], found["description"]) == ("main", "MLIR Converted.")
    table = found["custom_metadata_map"]["TFLITE_METADATA"].encode(errors="surrogateescape")
    assert table[4:8] == b"M001"
    assert table in path.read_bytes()


def test_one_call_makes_onnxruntime_plait():
    script = """
        import importlib.util
        import plait, pytest

        plait.install_as_onnxruntime()
        plait.install_as_onnxruntime()
        import onnxruntime as ort
        import onnxruntime.capi._pybind_state
        from onnxruntime.capi.onnxruntime_inference_collection import InferenceSession
        from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidProtobuf, NoSuchFile

        assert ort.InferenceSession is InferenceSession is plait.InferenceSession
        assert ort.capi._pybind_state.get_device is plait.get_device
        assert importlib.util.find_spec("onnxruntime")
        for model, error in ("absent.onnx", NoSuchFile), (b"text", InvalidProtobuf), (b"", Fail):
            pytest.raises(error, InferenceSession, model)
        pytest.raises(ModuleNotFoundError, importlib.import_module, "onnxruntime.quantization")
        assert "onnxruntime_pybind11" not in open("/proc/self/maps").read()
        print(ort.__version__, *dir(ort.capi.onnxruntime_pybind11_state))
    """
    version, *names = run_python(script).split()
    theirs = vars(onnxruntime.capi.onnxruntime_pybind11_state)
    errors = {k for k, v in theirs.items() if isinstance(v, type) and issubclass(v, Exception)}
    assert version == onnxruntime.__version__
    assert "Fail" in errors
    assert errors <= set(names)


def test_it_is_refused_once_onnxruntime_is_in_use():
    with pytest.raises(plait.UnsupportedError, match="imported already"):
        plait.install_as_onnxruntime()
