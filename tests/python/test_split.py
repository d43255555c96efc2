"""Splitting: the parts, run in order and wired by name, give what the whole model gives."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import plait
from material import shared, shared_folders
from samples import samples
from tiny_models import assert_same, model, node, parsed, port

X = np.arange(8, dtype=np.float32).reshape(2, 4) / 8


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def layers(count=4, width=4, overridable=()):
    """Multiplies x0 by the matrices w0, w1 and so on."""
    random = np.random.default_rng(0)
    return model(
        [node("MatMul", [f"x{i}", f"w{i}"], [f"x{i + 1}"]) for i in range(count)],
        [port("x0", ["batch", width]), *(port(name, [width, width]) for name in overridable)],
        [port(f"x{count}", ["batch", width])],
        **{f"w{i}": random.random((width, width), np.float32) for i in range(count)},
    )


def split(proto, stages, **how):
    onnx.save(proto, "model.onnx")
    return plait.split("model.onnx", "parts", stages, **how)


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def chain(paths, feeds, options=None):
    """Runs the parts as their metadata and ports alone say, and returns the model's outputs."""
    values, given = dict(feeds), []
    for stage, path in enumerate(paths):
        part = plait.InferenceSession(path, options)
        about = part.get_modelmeta().custom_metadata_map
        assert (about["plait.stage"], about["plait.stages"]) == (str(stage), str(len(paths)))
        taken = {port.name: values[port.name] for port in part.get_inputs()}
        taken |= {name: feeds[name] for name in feeds.keys() & json.loads(about["plait.defaults"])}
        names = [port.name for port in part.get_outputs()]
        values |= zip(names, part.run(None, taken), strict=True)
        given += names
    assert len(given) == len(set(given))
    assert set(json.loads(about["plait.outputs"])) <= set(given)
    return [values[name] for name in json.loads(about["plait.outputs"])]


def assert_agree(paths, feeds, options=None):
    whole = plait.InferenceSession("model.onnx", options).run(None, feeds)
    assert_same(chain(paths, feeds, options), whole, rtol=1e-6)


UNCUT = {
    "onnx_silero_vad": r'node "If_0" \(If\) has 100% of its \w+, and control flow stays whole',
    "tfl_mnist_lstm_f32": "it keeps variables",
    "tfl_mnist_lstm_int8": "it keeps variables",
    "tfl_wakeword_vars_int8": "it keeps variables",
}


@pytest.mark.parametrize(("stages", "balance"), [(2, "cost"), (3, "weights")])
@pytest.mark.parametrize("name", shared_folders("models/*/*/io.npz"))
def test_the_parts_of_a_shared_model_give_its_results(name, stages, balance, tmp_path):
    folder = shared(name)
    (source,) = folder.glob("model.*")
    about = json.loads((folder / "about.json").read_text())
    if folder.name in UNCUT:
        with pytest.raises(plait.InvalidArgumentError, match=UNCUT[folder.name]):
            plait.split(source, tmp_path, stages, balance=balance)
        return
    paths = plait.split(source, tmp_path, stages, balance=balance)
    with np.load(folder / "io.npz") as io:
        feeds = {name: io[f"in{i}"] for i, name in enumerate(about["inputs"])}
    whole = plait.InferenceSession(source).run(None, feeds)
    for got, want in zip(chain(paths, feeds), whole, strict=True):
        if isinstance(want, list):
            assert got == want
            continue
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_allclose(got, want, 0, about["tolerance"] * np.abs(want).max(initial=0))


@pytest.mark.parametrize("stages", [1, 2, 4])
def test_each_part_tells_its_place_beside_the_models_own_metadata(stages):
    onnx.helper.set_model_props(proto := layers(), {"labels": "a,b"})
    paths = split(proto, stages)
    assert paths == [Path(f"parts/stage-{i}-of-{stages}.plait") for i in range(stages)]
    assert sorted(Path("parts").iterdir()) == paths
    assert plait.InferenceSession(paths[-1]).get_modelmeta().custom_metadata_map == {
        "labels": "a,b",
        "plait.stage": str(stages - 1),
        "plait.stages": str(stages),
        "plait.inputs": '["x0"]',
        "plait.outputs": '["x4"]',
        "plait.defaults": "[]",
    }
    assert_agree(paths, {"x0": X})


def test_the_sizes_to_balance_for_do_not_restrict_the_parts():
    paths = split(layers(), 2, sizes={"batch": 64})
    for rows in (2, 0, 1):
        assert_agree(paths, {"x0": X[:rows]})


def test_the_same_model_always_gives_the_same_bytes_and_a_part_can_be_split_again():
    source = shared("models/exported/llama_dynamo_opset23/model.onnx")
    plait.convert(source, "model.plait")
    first, second = plait.split(source, "first", 3), plait.split("model.plait", "second", 3)
    assert [path.read_bytes() for path in first] == [path.read_bytes() for path in second]
    half, _ = split(layers(), 2)
    whole = plait.InferenceSession(half).run(None, {"x0": X})
    assert_same(chain(plait.split(half, "quarters", 2), {"x0": X}), whole)


def test_a_default_can_be_replaced_in_each_part_that_reads_it():
    proto = layers(overridable=["w0"])
    proto.graph.node[3].input[1] = "w0"
    paths = split(proto, 3)
    about = [plait.InferenceSession(path).get_modelmeta().custom_metadata_map for path in paths]
    assert [each["plait.defaults"] for each in about] == ['["w0"]', "[]", '["w0"]']
    assert about[0]["plait.inputs"] == '["x0"]'
    assert_agree(paths, {"x0": X})
    assert_agree(paths, {"x0": X, "w0": np.eye(4, dtype=np.float32)})


def test_a_size_that_follows_from_a_default_is_not_promised():
    paths = split(
        parsed("""g (float[2, 4] x, int64[2] shape) => (float[n, m] y) <int64[2] shape = {4, 2}> {
            shaped = Reshape (x, shape)  y = Softmax (shaped) }"""),
        2,
    )
    assert_agree(paths, {"x": X})
    assert_agree(paths, {"x": X, "shape": np.array([1, 8])})


def test_sizes_of_one_name_can_still_differ():
    paths = split(
        parsed("""g (float[n] a, float[n] b) => (float[m] y) {
            c = Neg (a)  d = Exp (b)  both = Concat <axis = 0> (c, d)  y = Softmax (both) }"""),
        4,
    )
    assert_agree(paths, {"a": X[0], "b": X[1, :1]})


@pytest.mark.parametrize(
    "graph",
    [
        "(float[n, 4] x) => (seq(float) y) { s = SplitToSequence (x)  y = SequenceErase (s) }",
        "(float[n, 4] x) => (float[n, 4] y) { o = Optional (x)  y = OptionalGetElement (o) }",
        "(float[n, 4] x) => (float[n, 4] y) { s = Cast <to = 8> (x)  y = Cast <to = 1> (s) }",
        "(float[n, 4] x) => (float[n, 4] y) { h = Cast <to = 16> (x)  y = Cast <to = 1> (h) }",
        "(float[n, 4] x) => (int64[m, 2] y) { found = NonZero (x)  y = Transpose (found) }",
    ],
    ids=["sequence", "optional", "strings", "bfloat16", "counted"],
)
def test_any_kind_of_value_can_cross(graph):
    assert_agree(split(parsed(f"g {graph}"), 2), {"x": X})


def test_external_weights_go_into_the_parts():
    Path("far").mkdir()
    onnx.save(layers(), "far/model.onnx", save_as_external_data=True, size_threshold=0)
    whole = plait.InferenceSession("far/model.onnx").run(None, {"x0": X})
    Path("far/model.onnx").rename("model.onnx")
    options = plait.SessionOptions()
    options.add_session_config_entry("session.model_external_initializers_file_folder_path", "far")
    paths = plait.split("model.onnx", "parts", 2, sess_options=options)
    Path("far").rename("gone")
    assert_same(chain(paths, {"x0": X}), whole)


def with_custom_operator(position):
    proto = layers()
    before = proto.graph.node[position].input[0]
    proto.graph.node[position].input[0] = "custom"
    proto.graph.node.insert(position, node("Apply", [before], ["custom"], "mine", domain="local"))
    proto.opset_import.add(domain="local", version=1)
    return proto


def test_only_the_part_that_has_a_custom_operator_needs_it(cli):
    options = plait.SessionOptions()
    options.register_custom_op("local", "Apply", np.negative, output_types=[np.float32])
    assert_agree(split(with_custom_operator(0), 2, sess_options=options), {"x0": X}, options)
    about = json.loads(cli("info", "parts/stage-1-of-2.plait", "--json").stdout)
    assert about["plait"]["optimized_graphs_used"] == 1
    # No type need be known where no cut falls.
    assert_agree(split(with_custom_operator(3), 2), {"x0": X}, options)


ONE_CALL = """g (float[n] x) => (float[n] y) { a = Identity (x)  [all] y = local.All (a) }
    <domain: "local", opset_import: ["" : 18]> All (x) => (y) { a = Exp (x)  y = Softmax (a) }"""
ONE_LOOP = """g (float[n] x, int64 trips) => (float[n] y) { a = Neg (x)
    [all] y = Loop (trips, "", a) <body = b (int64 i, bool go, float[n] v)
        => (bool go, float[n] w) { w = Softmax (v) }> }"""
HALVES = """g (float[n] x) => (float[2, m] y) <int64[2] halves = {2, -1}> {
    a = Exp (x)  y = Reshape (a, halves) }"""


@pytest.mark.parametrize(
    ("proto", "stages", "sizes", "reason"),
    [
        (layers(), 5, {}, "5 stages: it has too few nodes: 4,"),
        (layers(), 2**63 - 1, {}, "it has too few nodes"),
        (layers(), 2, {"rows": 1}, r'no size "rows": the free sizes of its inputs are \[batch\]'),
        (parsed(HALVES.replace("[n]", "[4]")), 2, {"n": 4}, "its inputs name no free sizes"),
        (parsed(HALVES), 2, {"n": 3}, r"the sizes to balance for do not suit it: .*\(Reshape\)"),
        (parsed(ONE_LOOP), 2, {}, r'"all" \(Loop\) has 9\d% of its cost, and control flow stays'),
        (parsed(ONE_CALL), 2, {}, "100% of its cost, and a call of a function stays whole"),
        (with_custom_operator(0), 2, {}, 'only a run of node "mine" .* register that operator'),
        (with_custom_operator(1), 3, {}, r'a part must declare the type of "\w+"'),
    ],
    ids=lambda argument: argument if isinstance(argument, str) else "",
)
def test_a_refusal_says_why_and_writes_nothing(proto, stages, sizes, reason):
    with pytest.raises(plait.InvalidArgumentError, match=f"^model.onnx cannot be split.*{reason}"):
        split(proto, stages, sizes=sizes)
    assert not Path("parts").exists()


def test_a_name_that_the_parts_could_not_list_is_refused():
    proto = parsed("g (float[1] x) => (float[1] out) { out = Neg (x) }")
    Path("model.onnx").write_bytes(proto.SerializeToString().replace(b"out", b"ou\xff"))
    with pytest.raises(plait.InvalidArgumentError, match=r'"ou\\xff" is not UTF-8'):
        plait.split("model.onnx", "parts", 1)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"stages": 0}, plait.InvalidArgumentError, "stages is 0, expected 1 or more"),
        ({"stages": 2**64 + 2}, plait.InvalidArgumentError, "out of range"),
        ({"stages": 2.0}, TypeError, "integer"),
        ({"balance": "time"}, plait.InvalidArgumentError, 'expected "cost" or "weights"'),
        ({"balance": None}, TypeError, "None"),
        ({"sizes": {"batch": -1}}, plait.InvalidArgumentError, "size 'batch' is -1"),
        ({"sess_options": {}}, TypeError, "expected a plait.SessionOptions"),
        ({"source": b"model"}, TypeError, "expected the path of a model"),
        ({"source": "absent.onnx"}, plait.FileError, "absent.onnx: no such file"),
        ({"source": "undefined.onnx"}, plait.InvalidModelError, 'nothing defines its input "w"'),
        ({"source": "mistyped.onnx"}, plait.InvalidModelError, 'output "x4" is declared as int64'),
        ({"source": "mistyped.onnx", "folder": "new/er"}, plait.InvalidModelError, "declared"),
        ({"source": "parts/stage-1-of-2.plait"}, plait.InvalidArgumentError, "another folder"),
        ({"folder": "model.onnx"}, plait.FileError, "write model.onnx: not a directory"),
        ({"folder": "taken"}, plait.FileError, "stage-1-of-2.plait: not a regular file"),
    ],
)
def test_a_failure_changes_nothing(change, error, message):
    split(layers(width=5), 2)
    onnx.save(model([node("Neg", ["w"], ["y"])], [], [port("y")]), "undefined.onnx")
    mistyped = layers()  # Only its last part is at fault.
    mistyped.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.INT64
    onnx.save(mistyped, "mistyped.onnx")
    Path("taken/stage-1-of-2.plait").mkdir(parents=True)
    before = files()
    with pytest.raises(error, match=message):
        plait.split(**{"source": "model.onnx", "folder": "parts", "stages": 2, **change})
    assert files() == before


GROWTH = """
import re, sys, plait
def peak():
    return int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]) << 10
plait.convert("tiny.onnx", "tiny.plait")
before = peak()
eval(sys.argv[1])
print(peak() - before)
"""


def test_splitting_does_not_load_all_the_weights():
    def growth(call):
        """Returns what a call adds to the peak of a process, the pages of mapped files included."""
        environment = os.environ | {"GOMAXPROCS": "2"}
        return int(subprocess.check_output([sys.executable, "-c", GROWTH, call], env=environment))

    weights = 24 * 1024 * 1024 * 4
    onnx.save(layers(), "tiny.onnx")
    onnx.save(layers(24, 1024), "model.onnx", save_as_external_data=True)
    assert growth("plait.InferenceSession('model.onnx')") > 0.9 * weights
    assert growth("plait.split('model.onnx', 'parts', 8)") < weights / 2
    assert growth("plait.split('model.onnx', 'parts', 2, prepared=False)") < weights / 3
    for path in Path("parts").glob("*-of-2.plait"):
        assert path.stat().st_size == pytest.approx(weights / 2, rel=0.01)


def test_the_python_of_the_manual_runs():
    onnx.save(layers(), "model.onnx")
    names = {"feeds": {"x0": X}}
    exec("\n".join(samples("docs/split.md", "python").values()), names)
    assert_same(names["outputs"], plait.InferenceSession("model.onnx").run(None, {"x0": X}))
