"""The Python samples of the manual run, and do what their text says."""

import numpy as np
import onnx
import pytest

import account
import plait
from material import shared
from peers import run_python
from samples import samples
from tiny_models import X, assert_same, model, node, opened, parsed, port, run_options

SAMPLES = samples("docs/python.md", "python")

CLASSIFIER = parsed("""
    g (float[batch, 3, 224, 224] image) => (float[batch, 1000] logits)
    <int64[1] start = {0}, int64[1] end = {1000}, int64[1] axis = {1}> {
        flat = Flatten (image)
        logits = Slice (flat, start, end, axis)
    }""")
IMAGE = np.arange(3 * 224 * 224, dtype=np.float32).reshape(1, 3, 224, 224)

tested = set()


def sample(name):
    tested.add(name)
    return pytest.mark.parametrize("run", [name], indirect=True)


@pytest.fixture
def run(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(CLASSIFIER, "model.onnx")

    def run(**given):
        names = {"__name__": __name__, "np": np, "plait": plait, **given}
        exec(SAMPLES[request.param], names)
        return names

    return run


@sample("Python")
def test_the_first_program_prints_its_comment(run, capsys):
    assert run()["logits"].shape == (1, 1000)
    assert f"# {capsys.readouterr().out}" in SAMPLES["Python"]


@sample("Values and bindings")
def test_a_binding_fills_its_output(run):
    assert run(session=opened(CLASSIFIER), image=IMAGE)["logits"].tolist() == [list(range(1000))]


@sample("GPUs")
@pytest.mark.filterwarnings("ignore:CUDAExecutionProvider.*runs on the CPU")
def test_the_best_provider_is_taken(run, capsys):
    run()
    assert capsys.readouterr().out.strip() == plait.get_available_providers()[0]


@sample("Entries")
def test_an_entry_runs(run):
    session = plait.InferenceSession(account.PATH)
    assert run(session=session, plus=account.number(5), minus=account.number(2))["total"] == 13


@sample("State")
def test_a_state_carries_variables(run):
    path = shared("models/trained/tfl_wakeword_vars_int8/model.tflite")
    source = plait.InferenceSession(path)
    (audio,) = source.get_inputs()
    frames = np.zeros((3, *audio.shape), np.int8)
    names, options = run(session=source, frames=frames), run_options(state=source.create_state())
    expected = [source.run(None, {audio.name: frame}, options) for frame in frames]
    assert_same([names["score"]], expected[-1])


@sample("State 2")
def test_a_state_feeds_an_output_back(run):
    text = """g (float[1] token, float[n] past) => (float[m] logits, float[m] present) {
        present = Concat <axis = 0> (past, token)  logits = Neg (present)
    }"""
    assert run(session=opened(parsed(text)), tokens=[[1], [2]])["logits"].tolist() == [-1, -2]


@sample("Runs in the background")
def test_a_stream_keeps_its_order(run, capsys):
    run(session=opened(CLASSIFIER), images=[IMAGE, -IMAGE])
    assert capsys.readouterr().out == "999\n0\n"


@sample("Custom operators")
def test_an_operator_gets_its_attribute(run):
    scale = node("Scale", ["x"], ["y"], domain="com.example", factor=2.0)
    data = model([scale], [port("x")], [port("y")]).SerializeToString()
    assert_same(plait.InferenceSession(data, run()["options"]).run(None, {"x": X}), [2 * X])


@sample("ONNX's test runner")
@pytest.mark.filterwarnings("ignore")
def test_onnxs_runner_takes_the_back_end(run):
    result = run()["OnnxBackendNodeModelTest"]("test_abs_cpu").run()
    assert (result.wasSuccessful(), result.testsRun, result.skipped) == (True, 1, [])


def test_every_sample_has_a_test():
    assert tested == SAMPLES.keys()


def test_the_stand_in_is_installed_as_shown():
    (script,) = samples("docs/from-onnxruntime.md", "python").values()
    assert run_python(script) == ""
