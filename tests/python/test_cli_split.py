"""The command that splits a model."""

import json
import re
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

from material import ROOT, shared
from test_cli_terminal import PATIENCE, started
from test_split import X, assert_agree, files, layers, with_custom_operator
from tiny_models import model, node, port


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(layers(), "model.onnx")


def test_the_parts_are_described_and_go_into_a_folder_named_for_the_model(cli):
    assert cli("split", Path("model.onnx").absolute(), "--stages", "2").stdout == (
        "model-stages/stage-0-of-2.plait\n"
        "  Cost      50%\n"
        "  Weights   128 B\n"
        "  Receives  0 B\n"
        "  Inputs    [x0]\n"
        "  Outputs   [x2]\n"
        "\n"
        "model-stages/stage-1-of-2.plait\n"
        "  Cost      50%\n"
        "  Weights   128 B\n"
        "  Receives  16 B\n"
        "  Inputs    [x2]\n"
        "  Outputs   [x4]\n"
    )
    assert_agree(sorted(Path("model-stages").iterdir()), {"x0": X})


@pytest.mark.parametrize(("flags", "graphs"), [([], 1), (["--no-prepared"], 0)])
def test_json_describes_each_part(cli, flags, graphs):
    arguments = "split model.onnx --stages 2 --size batch=10 -o deep/er --json"
    _, second = json.loads(cli(*arguments.split(), *flags).stdout)["parts"]
    path = "deep/er/stage-1-of-2.plait"
    assert second == {
        "file": path,
        "bytes": Path(path).stat().st_size,
        "missing_operators": [],
        "cost_share": 0.5,
        "weight_bytes": 128,
        "received_bytes": 160,
        "inputs": ["x2"],
        "outputs": ["x4"],
    }
    about = json.loads(cli("info", path, "--json").stdout)
    assert (about["weight_bytes"], about["plait"]["optimized_graphs_used"]) == (128, graphs)


def test_the_balance_can_be_chosen(cli):
    # The lookup has half of the weights, and hardly any of the cost.
    proto = layers(4, 64)
    table = onnx.numpy_helper.from_array(np.ones((256, 64), np.float32), "table")
    proto.graph.initializer.append(table)
    proto.graph.node.insert(0, node("Gather", ["table", "ids"], ["x0"]))
    proto.graph.input[0].CopyFrom(port("ids", ["batch"], "int64"))
    onnx.save(proto, "model.onnx")
    for balance, kibibytes in {"cost": [96, 32], "weights": [64, 64]}.items():
        result = cli("split", "model.onnx", "--stages=2", "--balance", balance, "--json")
        assert [p["weight_bytes"] >> 10 for p in json.loads(result.stdout)["parts"]] == kibibytes


@pytest.mark.parametrize("name", ["bert_torchscript", "whisper_torchscript"])
def test_the_parts_keep_the_fusions_of_the_whole(cli, name):
    def fusions(path):
        plan = cli("plan", path, "--json").stdout
        return re.findall(r'"operator": "[a-z.]*(Attention|LayerNorm|MatMul)', plan)

    source = shared(f"models/exported/{name}/model.onnx")
    cli("split", source, "--stages", "3")
    kept = [each for path in Path("model-stages").iterdir() for each in fusions(path)]
    assert sorted(kept) == sorted(fusions(source))
    assert "Attention" in kept


def test_the_part_that_lacks_an_operator_is_noted(cli):
    onnx.save(with_custom_operator(3), "model.onnx")
    result = cli("split", "model.onnx", "--stages", "2", "--json")
    parts = json.loads(result.stdout)["parts"]
    assert [part["missing_operators"] for part in parts] == [[], ["local.Apply"]]
    assert result.stderr == (
        "plait: model-stages/stage-1-of-2.plait opens only with custom operators "
        "for [local.Apply], which Plait lacks\n"
    )


def test_names_from_a_model_stay_text(cli):
    name = "a\x1b[2J\n\tb"
    nodes = [node("Exp", ["x"], [name]), node(name, [name], ["y"], domain="local")]
    onnx.save(model(nodes, [port("x", [name])], [port("y")]), "model.onnx")
    for flags, status in (["--stages=2"], 0), (["--stages=2", "--size=n=1"], 1):
        result = cli("split", "model.onnx", *flags, status=status)
        assert r"a\x1b[2J\n\tb" in result.stderr
        assert not {"\x1b", "\t"} & set(result.stdout + result.stderr)
    answer = json.loads(cli("split", "model.onnx", "--stages=2", "--json").stdout)
    assert answer["parts"][0]["outputs"] == [name]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--stages 2", "usage", "expected one MODEL"),
        ("model.onnx", "usage", '"stages" not set'),
        ("model.onnx --stages 0", "usage", "expected 1 or more"),
        ("model.onnx --stages two", "usage", "expected a whole number"),
        ("model.onnx --balance time --stages 2", "usage", 'expected "cost" or "weights"'),
        ("model.onnx --stages 2 --size batch", "usage", "as in batch=8"),
        ("model.onnx --stages 9", "invalid_argument", "too few nodes"),
        ("absent.onnx --stages 2", "file_error", "no such file"),
    ],
)
def test_a_failure_has_its_code_and_status(cli, arguments, code, message):
    result = cli("split", *arguments.split(), "--json", status=2 if code == "usage" else 1)
    assert json.loads(result.stdout)["error"]["code"] == code
    assert message in result.stderr
    assert list(Path().iterdir()) == [Path("model.onnx")]


def test_earlier_parts_stay_if_the_last_finds_no_room(cli):
    cli("split", "model.onnx", "--stages", "2")
    nodes = [node("Softmax", ["x"], ["a"]), node("Add", ["a", "w"], ["y"])]
    onnx.save(model(nodes, [port("x", [1])], [port("y")], w=np.ones(2**16, "f")), "model.onnx")
    before = files()
    result = subprocess.run(
        [ROOT / "build" / "plait", "split", "model.onnx", "--stages", "2"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stderr == "plait: write model-stages/stage-1-of-2.plait: file too large\n"
    assert (result.returncode, files()) == (1, before)


def test_a_split_that_is_stopped_leaves_all_the_parts_or_nothing(cli):
    onnx.save(layers(8, 1024), "model.onnx")
    folder = Path("model-stages")
    with started("split model.onnx --stages 4") as process:
        while not folder.exists() and process.poll() is None:
            pass
        process.send_signal(signal.SIGINT)
        process.wait(PATIENCE)
    if folder.exists():  # The signal came too late.
        names = sorted(path.name for path in folder.iterdir())
        assert names == [f"stage-{i}-of-4.plait" for i in range(4)]
    else:
        assert process.returncode == -signal.SIGINT
