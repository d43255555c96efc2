"""What each command prints with --json."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

from tiny_models import ENDLESS, PRODUCT, SUM, B, X, counter, identity, parsed, through

MODEL_COMMANDS = ["info", "plan", "run", "bench", "profile", "verify"]


@pytest.fixture(autouse=True)
def _files(tmp_path, model_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", "absent.so")
    np.savez("inputs.npz", x=X, b=B)
    np.save("x.npy", X)
    np.savez("endless.npz", **ENDLESS)
    onnx.save(counter(), "counter.onnx")
    onnx.save(through(), "custom.onnx")
    roomy = "g (float[n, 3] x) => (float[n, 3] y) { a = Softmax (x) y = Hardmax (a) }"
    onnx.save(parsed(roomy), "roomy.onnx")


@pytest.fixture
def ask(cli):
    """Runs a command with --json, and returns its object. Python's own extensions are refused."""

    def run(*arguments, status=0):
        text = cli(*arguments, "--json", status=status).stdout
        return json.loads(text, parse_constant=pytest.fail)

    return run


def test_run_gives_every_element(ask):
    assert ask("run", "model.onnx", "inputs.npz", "--threads", "3") == {
        "device": "cpu",
        "threads": 3,
        "outputs": [
            {"name": name, "type": "float32", "shape": [*a.shape], "elements": a.ravel().tolist()}
            for name, a in {"sum": SUM, "product": PRODUCT}.items()
        ],
    }


def test_run_names_the_files_that_it_wrote(ask):
    answer = ask("run", "model.onnx", "inputs.npz", "--output=sum", "-o", "sum.npy", "--trace=t")
    assert answer["outputs"] == [{"name": "sum", "type": "float32", "shape": [*SUM.shape]}]
    np.testing.assert_array_equal(np.load(answer["file"]), SUM)
    assert "MatMul" in Path(answer["trace"]).read_text()


@pytest.mark.parametrize(
    ("array", "elements"),
    [
        (np.float32([np.nan, np.inf, -np.inf, 0.1]), ["NaN", "Infinity", "-Infinity", 0.1]),
        (np.float64([np.nan, 1 + 2**-52]), ["NaN", 1 + 2**-52]),
        (np.float16([0.5, np.inf]), [0.5, "Infinity"]),
        (np.uint64([2**64 - 1]), [2**64 - 1]),
        (np.uint8([[1], [255]]), [1, 255]),
        (np.array(-(2**63)), [-(2**63)]),
        (np.array([True, False]), [True, False]),
        (np.array(['é"\n', ""]), ['é"\n', ""]),
        (np.zeros((0, 2), np.float32), []),
    ],
)
def test_elements_are_exact(ask, array, elements):
    onnx.save(identity(object if array.dtype.kind == "U" else array.dtype), "identity.onnx")
    np.save("in.npy", array)
    (output,) = ask("run", "identity.onnx", "in.npy")["outputs"]
    assert (output["shape"], repr(output["elements"])) == ([*array.shape], repr(elements))


def test_containers_give_their_items(ask):
    proto = parsed("""
        g (float[1, 2] x) => (seq(map(int64, float)) maps, seq(float) none) {
            maps = ai.onnx.ml.ZipMap <classlabels_int64s = [4, 7]> (x)
            none = SequenceEmpty ()
        }""")
    proto.opset_import.add(domain="ai.onnx.ml", version=1)
    onnx.save(proto, "containers.onnx")
    np.save("x.npy", np.float32([[0.25, 0.75]]))
    maps, none = ask("run", "containers.onnx", "x.npy")["outputs"]
    assert [(item["keys"], item["values"]) for item in maps["items"]] == [([4, 7], [0.25, 0.75])]
    assert none["items"] == []


@pytest.mark.parametrize("command", MODEL_COMMANDS)
def test_a_name_is_itself_whatever_it_holds(ask, command):
    odd = 'x"\\\x00\x1b[2J\t\n\u202e<é'
    proto = parsed("g (float[n, 3] x) => (float[n, 3] y) { y = Neg (x) }")
    graph = proto.graph
    graph.input[0].name = graph.node[0].input[0] = odd + "~"
    graph.output[0].name = graph.node[0].output[0] = odd + "~~"
    Path("odd.onnx").write_bytes(proto.SerializeToString().replace(b"\xa9~", b"\xa9\xff"))
    extra = {"run": ["x.npy"], "bench": ["--runs=1"], "profile": ["--runs=1"]}.get(command, [])
    answer = ask(command, "odd.onnx", *extra)
    assert answer["outputs" if command == "run" else "inputs"][0]["name"].startswith(odd + "\ufffd")


def test_plan_gives_steps_bodies_and_memory(ask):
    answer = ask("plan", "counter.onnx", "--threads", "1")
    assert answer["inputs"][0] == {"name": "step", "type": "int64", "shape": []}
    main, body = answer["functions"]
    (segment,) = main["segments"]
    (loop,) = (step for step in segment["steps"] if step["action"] == "loop")
    assert (main["lanes"], segment["lanes"], segment["waits_for"]) == (["cpu"], [0], [])
    assert (loop["node"], loop["bodies"], loop["outputs"]) == ("count", [1], [None])
    assert "Less" in [step.get("operator") for step in body["segments"][0]["steps"]]
    assert (answer["peak_memory"][0]["device"], answer["unplanned_memory"]) == ("cpu", True)


def test_bench_gives_its_times_in_order(ask):
    answer = ask("bench", "model.onnx", "x.npy", "--runs", "7")
    times = [answer[f"{key}_ns"] for key in ("min", "p10", "median", "p90", "max")]
    assert (answer["runs"], times) == (7, sorted(times))
    assert min(times[0], answer["open_ns"], answer["first_run_ns"], answer["weight_bytes"]) > 0
    assert answer["process_peak_bytes"] > answer["working_peak_bytes"]
    assert answer["inputs"][0] == {
        "name": "x",
        "type": "float32",
        "shape": [*X.shape],
        "origin": "x.npy",
    }


def test_profile_adds_up(ask):
    answer = ask("profile", "model.onnx", "--size", "batch=5", "--runs", "2")
    assert (answer["runs"], answer["total"]["flops"]) == (2, 2 * 5 * 3 * 2)
    assert [5, 3] in [node["inputs"][0] for node in answer["nodes"]]
    for key in ("time_ns", "flops", "launches"):
        for rows in (answer["nodes"], answer["operators"]):
            assert sum(row[key] for row in rows) == answer["total"][key]


def test_verify_gives_its_findings_beside_a_failure(ask):
    assert ask("verify", "model.onnx")["passed"]
    onnx.save(parsed("g (float[9] x) => (float[9] y) { y = Sqrt (x) }"), "roots.onnx")
    answer = ask("verify", "roots.onnx", status=1)
    assert (answer["passed"], answer["error"]["code"]) == (False, "nan")
    assert answer["outputs"][0]["name"] == "y"


@pytest.mark.parametrize(("model", "missing"), [("model", []), ("custom", ["local.Apply"])])
def test_convert_describes_its_file(ask, model, missing):
    answer = ask("convert", f"{model}.onnx", "out.plait")
    size = Path("out.plait").stat().st_size
    assert answer == {"file": "out.plait", "bytes": size, "missing_operators": missing}


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        *((f"{command} absent.onnx", "file_error") for command in MODEL_COMMANDS),
        ("convert model.onnx absent/out.plait", "file_error"),
        ("run model.onnx inputs.npz -o absent/out.npz", "file_error"),
        ("info x.npy", "invalid_model"),
        ("info custom.onnx", "unsupported"),
        ("run model.onnx x.npy", "invalid_argument"),
        ("plan model.onnx --size width=3", "invalid_argument"),
        ("run counter.onnx endless.npz --timeout 10ms", "deadline_exceeded"),
        ("run roomy.onnx x.npy --memory-limit 1", "out_of_memory"),
        ("run model.onnx --device cuda", "device_error"),
        ("doctor --device cuda", "device_error"),
        ("walk", "usage"),
        ("run --fast", "usage"),
        ("plan model.onnx --dot", "usage"),
    ],
)
def test_a_failure_is_an_object_too(cli, arguments, code):
    result = cli(*arguments.split(), "--json", status=2 if code == "usage" else 1)
    error = json.loads(result.stdout)["error"]
    assert error["code"] == code
    assert result.stderr.startswith(f"plait: {error['message'].strip()}")
