"""LiteRT's signatures, variables and quantized ports, from Python and the command line."""

import gc
import json

import numpy as np
import pytest

import account
import plait
from account import number
from material import shared
from tflite_models import assert_close, integers, invoke, litert, normal, run
from tiny_models import assert_same

DEPOSIT = {"plus": number(5), "minus": number(2)}


@pytest.fixture(params=[account.write, account.PATH.read_bytes], ids=["written", "kept"])
def file(request):
    return request.param()


@pytest.fixture
def model():
    return plait.InferenceSession(account.PATH)


def carrying(session, pairs=None):
    options = plait.RunOptions()
    options.state = session.create_state(pairs)
    return options


def test_entries_share_a_variable_as_litert_s_signatures_do(file):
    model = plait.InferenceSession(file)
    assert model.get_entries() == ["add", "read", "decode"]
    options = carrying(model)
    for _ in range(2):
        interpreter = litert(file)
        for name, feed in [
            ("read", {}),
            ("add", DEPOSIT),
            ("decode", {"codes": np.int8([[9, -7]])}),
            ("add", {"minus": number(0.5), "plus": number(-4)}),
            ("read", {}),
        ]:
            expected = interpreter.get_signature_runner(name)(**feed)
            entry = model.entry(name)
            wanted = [expected[port.name] for port in entry.get_outputs()]
            assert_same(entry.run(None, feed, options), wanted)
        options.state.reset()


def test_ports_have_litert_s_names_and_quantization(file):
    def stated(details):
        q = details["quantization_parameters"]
        scales, zero_points = tuple(q["scales"]), tuple(q["zero_points"])
        return plait.Quantization(scales, zero_points, q["quantized_dimension"]) if scales else None

    model, interpreter = plait.InferenceSession(file), litert(file)
    for name in model.get_entries():
        entry, runner = model.entry(name), interpreter.get_signature_runner(name)
        for ports, details in [
            (entry.get_inputs(), runner.get_input_details()),
            (entry.get_outputs(), runner.get_output_details()),
        ]:
            expected = {key: stated(each) for key, each in details.items()}
            assert {port.name: port.quantization for port in ports} == expected


def test_a_run_without_a_state_changes_nothing(model):
    add = model.entry("add")
    add.run(None, DEPOSIT, carrying(add))
    for _ in range(2):
        assert_same(add.run(["total"], DEPOSIT), [number(13)])


def test_an_entry_streams_after_its_first_session_is_gone():
    add = plait.InferenceSession(account.PATH).entry("add")
    gc.collect()
    results = add.run_many(["total"], [DEPOSIT] * 3, carrying(add))
    assert [total.item() for (total,) in results] == [13, 16, 19]


def test_a_state_carries_pairs_beside_variables(model):
    add = model.entry("add")
    options = carrying(add, {"change": "plus"})
    for total in 11, 13, 16:
        assert_same(add.run(None, {"minus": number(-1)}, options), [number(total)])
    assert_same(model.entry("read").run(None, {}, options), [np.int8([[29]])])


def test_a_model_without_entries_or_variables_says_so(session, model):
    assert session.get_entries() == []
    assert session.get_inputs()[0].quantization is None
    with pytest.raises(plait.InvalidArgumentError, match='unknown entry "add": the model has none'):
        session.entry("add")
    with pytest.raises(plait.InvalidArgumentError, match="the model has no variables"):
        session.create_state()


@pytest.mark.parametrize(
    ("name", "frame"),
    [
        ("tfl_wakeword_vars_int8", lambda shape, seed: integers(np.int8, *shape, seed=seed)),
        ("tfl_mnist_lstm_f32", lambda shape, seed: normal(*shape, seed=seed) / 4),
    ],
    ids=["wake word", "LSTM"],
)
def test_a_trained_model_streams_as_in_litert(name, frame):
    file = shared(f"models/trained/{name}/model.tflite").read_bytes()
    session, interpreter = plait.InferenceSession(file), litert(file)
    frames = [frame(interpreter.get_input_details()[0]["shape"], seed) for seed in range(8)]
    expected = [invoke(interpreter, [x]) for x in frames]
    assert not np.array_equal(run(session, [frames[1]]), expected[1]), "the state must matter"
    options = carrying(session)
    for _ in range(2):
        for x, wanted in zip(frames, expected, strict=True):
            assert_close(run(session, [x], options), wanted, tolerance=1e-4)
        options.state.reset()


def test_info_shows_entries_variables_and_quantization(cli):
    described = json.loads(cli("info", account.PATH, "--entry", "decode", "--json").stdout)
    assert described["entries"] == ["add", "read", "decode"]
    assert [(v["type"], v["shape"]) for v in described["variables"]] == [("float32", [1, 1])]
    quantization = {"scales": [0.25, 4], "zero_points": [1, -2], "axis": 1}
    assert described["inputs"] == [
        {"name": "codes", "type": "int8", "shape": [1, 2], "quantization": quantization}
    ]
    text = " ".join(cli("info", account.PATH, "--entry", "read").stdout.split())
    assert "halves int8 [1, 1] scale 0.5, zero point -3 Entries add read decode Variables" in text


def test_the_command_line_runs_an_entry_by_its_names(cli, tmp_path):
    np.savez(tmp_path / "in.npz", **DEPOSIT)
    cli("run", account.PATH, "in.npz", "--entry", "add", "-o", "out.npz")
    with np.load(tmp_path / "out.npz") as saved:
        assert {name: y.item() for name, y in saved.items()} == {"change": 3, "total": 13}


@pytest.mark.parametrize(
    "command", ["info", "plan", "bench --runs 2", "profile --runs 2", "verify"]
)
def test_each_command_takes_an_entry(cli, command):
    assert "codes" in cli(*command.split(), account.PATH, "--entry", "decode").stdout
    failure = cli(*command.split(), account.PATH, "--entry", "sum", status=1).stderr
    assert 'unknown entry "sum": the model has ["add", "read", "decode"]' in failure
