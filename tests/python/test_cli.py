"""The command line, on files that NumPy writes and reads."""

import json
import shutil
import stat

import numpy as np
import onnx
import pytest

import plait
from tiny_models import (
    DTYPES,
    PRODUCT,
    SUM,
    B,
    W,
    X,
    affine,
    assert_same,
    identity,
    lookup,
    parsed,
)

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture(autouse=True)
def _files(tmp_path, model_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, array in {"x": X, "b": B, "first": X, "second": B, "lr=0.1": X}.items():
        np.save(f"{name}.npy", array)
    np.savez("named.npz", b=B, x=X)
    np.savez_compressed("positional.npz", X, B)
    np.savez("recorded.npz", in1=B, out0=SUM, in0=X)
    np.savez("mixed.npz", B, x=X)
    np.savez("single.npz", data=X)
    np.savez("strange.npz", p=X, q=B)
    np.savez("three.npz", X, B, B)
    np.savez("gap.npz", in0=X, in2=B)
    np.savez("both.npz", X, B, in0=X, in1=B)


def through_identity(cli, dtype, file):
    onnx.save(identity(dtype), "identity.onnx")
    cli("run", "identity.onnx", file, "-o", "out.npy")
    return np.load("out.npy")


def test_info_describes_a_model(cli):
    assert [line.split() for line in cli("info", "model.onnx").stdout.splitlines() if line] == [
        ["Format", "onnx"],
        ["Producer", "tests"],
        ["Weights", "24", "bytes"],
        ["Inputs"],
        ["x", "float32", "[batch,", "3]"],
        ["b", "float32", "[batch,", "2]"],
        ["Outputs"],
        ["sum", "float32", "[batch,", "2]"],
        ["product", "float32", "[batch,", "2]"],
        ["Operators"],
        ["Add", "1"],
        ["MatMul", "1"],
    ]


@pytest.mark.parametrize("shape", [["n", None, 3], [], None])
def test_info_gives_json(cli, shape):
    onnx.save(identity("int64", shape), "identity.onnx")
    assert json.loads(cli("info", "identity.onnx", "--json").stdout) == {
        "format": "onnx",
        "producer": "tests",
        "inputs": [{"name": "x", "type": "int64", "shape": shape}],
        "outputs": [{"name": "y", "type": "int64", "shape": shape}],
        "operators": {"Identity": 1},
        "weight_bytes": 0,
    }


def test_names_cannot_drive_the_terminal(cli):
    proto = identity(shape=["\x1b[1m", 3], names=("x\x1b[2J", "y\n\u202e"))
    proto.producer_name = "\x07"
    onnx.save(proto, "odd.onnx")
    info = cli("info", "odd.onnx").stdout
    summary = cli("run", "odd.onnx", "first.npy").stdout
    error = cli("run", "odd.onnx", "second.npy", status=1).stderr
    assert r'"x\x1b[2J"' in info
    assert summary.startswith(r'"y\n\u202e"')
    assert (info + summary + error).replace("\n", "").isprintable()


@pytest.mark.parametrize(
    "arguments",
    [
        "b=second.npy x=first.npy",
        "b.npy x.npy",
        "first.npy second.npy",
        "second.npy x.npy",
        "b=x=.npy first.npy",
        "lr=0.1.npy b.npy",
        "named.npz",
        "positional.npz",
        "recorded.npz",
        "mixed.npz",
        "single.npz b.npy",
        "b.npy x=single.npz --threads 1",
    ],
)
def test_arrays_find_their_inputs(cli, arguments):
    shutil.copy("b.npy", "x=.npy")
    assert cli("run", "model.onnx", *arguments.split(), "-o", "out.npz").stdout == ""
    with np.load("out.npz") as saved:
        assert list(saved) == ["sum", "product"]
        assert_same(saved.values(), [SUM, PRODUCT])


def test_ignored_arrays_are_noted(cli):
    assert 'ignoring ["out0"]' in cli("run", "model.onnx", "recorded.npz").stderr


def test_a_run_can_be_traced(cli, tmp_path):
    note = cli("run", "model.onnx", "named.npz", "--trace", "mine").stderr
    (trace,) = tmp_path.glob("mine_*.json")
    assert trace.name in note
    assert "MatMul" in json.dumps(json.loads(trace.read_text()))


def test_an_input_overrides_its_initializer(cli):
    onnx.save(affine(overridable=True), "model.onnx")
    np.save("w.npy", -W)
    cli("run", "model.onnx", "w.npy", "named.npz", "--output", "product", "-o", "out.npy")
    assert_same([np.load("out.npy")], [-PRODUCT])


def test_any_name_can_be_given_picked_and_saved(cli):
    onnx.save(identity(names=("a=b", "/c,d:0")), "odd.onnx")
    cli("run", "odd.onnx", "a=b=x.npy", *["--output", "/c,d:0"] * 2, "-o", "out.npz")
    with np.load("out.npz") as saved:
        assert list(saved) == ["/c,d:0"]
        assert_same(saved.values(), [X])


@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_every_type_is_read_in_every_order(cli, dtype, byte_order, order):
    array = (np.arange(24) % 7 - 2).astype(dtype).reshape(2, 3, 4)
    np.save("in.npy", array.astype(array.dtype.newbyteorder(byte_order), order=order))
    assert_same([through_identity(cli, dtype, "in.npy")], [array])


@pytest.mark.parametrize("dtype", ["<U5", ">U5", "S9"])
@pytest.mark.parametrize("order", "CF")
def test_strings_are_read_and_written(cli, dtype, order):
    words = np.array([["", "a\0b", "naïve"], ["🧵", "x ", "y"]])
    saved = np.char.encode(words) if dtype == "S9" else words
    np.save("in.npy", saved.astype(dtype, order=order))
    assert through_identity(cli, object, "in.npy").tolist() == words.tolist()


@pytest.mark.parametrize("shape", [(), (1,), (0,), (2, 0, 3), (1, 2, 1, 3, 2), (300, 400)])
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_every_shape_is_read_and_written(cli, shape, save):
    array = np.random.default_rng(0).random(shape, np.float32)
    save("in.npz", np.asarray(array, order="F"))
    assert_same([through_identity(cli, "float32", "in.npz")], [array])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_is_read(cli, version, tmp_path):
    with (tmp_path / "in.npy").open("wb") as file:
        np.lib.format.write_array(file, CUBE, version)
    assert_same([through_identity(cli, "float32", "in.npy")], [CUBE])


@pytest.mark.parametrize(
    ("array", "summary"),
    [
        (
            CUBE,
            "y  float32 [2, 3, 4]\n  0 1 2 3 4 5 6 7 8 9 ...\n"
            "  min 0 at [0, 0, 0], max 23 at [1, 2, 3], mean 11.5\n",
        ),
        (
            np.array([np.nan, 2.5, -1]),
            "y  float64 [3]\n  NaN 2.5 -1\n  min -1 at [2], max 2.5 at [1], mean 0.75, 1 NaN\n",
        ),
        (np.array(2**64 - 1, np.uint64), "y  uint64 []\n  18446744073709551615\n"),
        (np.array(0.5, np.float16), "y  float16 []\n  0.5\n"),
        (np.array(["a b", ""]), 'y  string [2]\n  "a b" ""\n'),
        (np.array([True]), "y  bool [1]\n  true\n"),
        (np.zeros((0, 2), np.int8), "y  int8 [0, 2]\n"),
    ],
)
def test_without_a_file_outputs_are_summarized(cli, array, summary):
    onnx.save(identity(array.dtype), "identity.onnx")
    np.save("in.npy", array)
    assert cli("run", "identity.onnx", "in.npy").stdout == summary


def test_a_sequence_is_summarized_and_cannot_be_saved(cli):
    text = """<ir_version: 8, opset_import: ["": 17]>
        pair (int8 x) => (seq(int8) y) { y = SequenceConstruct(x, x) }"""
    onnx.save(onnx.parser.parse_model(text), "pair.onnx")
    np.save("in.npy", np.int8(7))
    summary = cli("run", "pair.onnx", "in.npy").stdout
    assert summary == "y  sequence(int8) of 2\ny[0]  int8 []\n  7\ny[1]  int8 []\n  7\n"
    error = cli("run", "pair.onnx", "in.npy", "-o", "out.npz", status=1).stderr
    assert '"y": NumPy\'s files cannot hold sequence(int8)' in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("info absent.onnx", "absent.onnx: no such file"),
        ("info x.npy", "x.npy"),
        ("run model.onnx absent.npy", "absent.npy: no such file"),
        ("run model.onnx .", "not a regular file"),
        ("run model.onnx model.onnx", "model.onnx: not a NumPy"),
        ("run model.onnx", '"x"'),
        ("run model.onnx x.npy", '"b"'),
        ("run model.onnx named.npz y=x.npy", '"y"'),
        ("run model.onnx second.npy first.npy", "[batch, 3]"),
        ("run model.onnx named.npz x.npy", 'input "x" is given twice'),
        ("run model.onnx x=named.npz", "holds 2 arrays, expected 1"),
        ("run model.onnx strange.npz", 'strange.npz holds ["p" "q"]'),
        ("run model.onnx three.npz", 'no input is left for "arr_2" in three.npz'),
        ("run model.onnx gap.npz", '"in2" in gap.npz has no clear place'),
        ("run model.onnx both.npz", '"in0" in both.npz has no clear place'),
        ("run model.onnx named.npz --output total", '"total"'),
        ("run model.onnx named.npz -o out.npy", "pick one with --output"),
        ("run model.onnx named.npz -o absent/out.npz", "cannot save absent/out.npz"),
        ("run model.onnx named.npz -o ./named.npz", "would replace named.npz"),
    ],
)
def test_a_failure_is_explained_and_changes_no_file(cli, arguments, message, tmp_path):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = cli(*arguments.split(), status=1)
    assert message in result.stderr
    assert result.stdout == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}]), "pickled Python objects"),
        (np.array(["a"]), "string, expected float32"),
        (X.astype(np.float16), "float16, expected float32"),
        (np.zeros(1, [("a", "f4")]), "records"),
        (X.astype(np.float64), "float64, expected float32"),
    ],
)
def test_an_array_of_the_wrong_type_is_refused(cli, array, message):
    np.save("x.npy", array)
    assert message in cli("run", "model.onnx", "x.npy", "b.npy", status=1).stderr


def test_only_a_run_that_succeeds_replaces_an_earlier_result(cli, tmp_path):
    onnx.save(lookup(), "lookup.onnx")
    result = tmp_path / "out.npy"
    np.save(result, X)
    result.chmod(0o600)
    for index, status, expected in (([7], 1, X), ([1], 0, W[1:2])):
        np.save("index.npy", index)
        cli("run", "lookup.onnx", "index.npy", "-o", result, status=status)
        assert_same([np.load(result)], [expected])
    assert stat.S_IMODE(result.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "arguments",
    [
        "walk",
        "info",
        "info a b",
        "plan",
        "run",
        "run model.onnx --fast",
        "run model.onnx --threads -1",
        "run model.onnx --threads many",
        "run model.onnx -o out.txt",
        "run model.onnx --device gpu",
        "run model.onnx --precision int8",
        "run model.onnx --execution fast",
        "run model.onnx --memory-limit 1,5GB",
        "run model.onnx --memory-limit -1",
        "run model.onnx --timeout 5",
        "doctor model.onnx",
    ],
)
def test_a_mistake_of_usage_exits_with_2(cli, arguments):
    result = cli(*arguments.split(), status=2)
    assert "--help" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    "command",
    [
        *("info", "plan", "run named.npz", "bench --runs=1", "verify"),
        *("convert out.plait", "split --stages=2"),
    ],
)
def test_weights_may_lie_in_another_folder(cli, command, tmp_path):
    (tmp_path / "far").mkdir()
    onnx.save(affine(), "far/model.onnx", save_as_external_data=True, size_threshold=0)
    shutil.move("far/model.onnx", "model.onnx")
    name, *rest = command.split()
    cli(name, "model.onnx", *rest, status=1)
    cli(name, "model.onnx", *rest, "--weights-dir", "far")


@pytest.mark.parametrize(("size", "count"), [("1000", 1000), ("1.5kB", 1500), ("2 KiB", 2048)])
def test_a_memory_limit_may_have_a_unit(cli, size, count):
    roomy = "g (float[9999] x) => (float[9999] y) { a = Softmax (x) y = Hardmax (a) }"
    onnx.save(parsed(roomy), "roomy.onnx")
    result = cli("bench", "roomy.onnx", "--memory-limit", size, status=1)
    assert str(count) in result.stderr


def test_the_version_is_the_librarys(cli):
    assert cli("--version").stdout == f"plait version {plait.__version__}\n"
