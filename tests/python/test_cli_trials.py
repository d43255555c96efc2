"""`plait bench`, `plait profile` and `plait verify`, and the inputs that they invent."""

import re

import numpy as np
import onnx
import pytest

from material import shared, shared_folders
from tiny_models import X, affine, identity, model, node, parsed, port

COMMANDS = ["bench", "profile", "verify"]


@pytest.fixture
def trial(cli, tmp_path):
    """Gives a command a model, and returns the lines that are printed, with single spaces."""

    def run(command, proto, *arguments, status=0):
        onnx.save(proto, tmp_path / "tried.onnx")
        few = ["--runs", "3"] * (command != "verify")
        result = cli(command, "tried.onnx", *few, *arguments, status=status)
        return [" ".join(line.split()) for line in (result.stdout + result.stderr).splitlines()]

    return run


def section(lines, title):
    rest = lines[lines.index(title) + 1 :]
    return rest[: rest.index("")] if "" in rest else rest


def taking(*inputs):
    """A model that gives its inputs back."""
    return model([], inputs, inputs)


def test_bench_gives_times_and_memory(trial):
    lines = trial("bench", affine(), "--threads", "3")
    time = r"[\d.]+[nµm]?s"
    assert re.fullmatch(
        f"Threads 3,Open {time},First run {time},Later runs 3,Median {time},"
        f"10% to 90% {time} to {time},Least to most {time} to {time}",
        ",".join(section(lines, "Time")),
    )
    assert [re.fullmatch(r"(.*) [\d.]+ MiB", row)[1] for row in section(lines, "Memory")] == [
        "Weights",
        "Working peak",
        "Process peak",
    ]


def test_profile_sums_a_loop_and_counts_with_the_real_shapes(trial):
    looping = parsed("""
        looping (float[n, n] x) => (float[n, n] y) <int64 trips = {5}> {
            y = Loop (trips, "", x) <body = trip (int64 i, bool go, float[n, n] a)
                => (bool on, float[n, n] b) {
                on = Identity (go)
                [square] product = MatMul (a, a)
                [hard] b = Hardmax (product)
            }>
        }""")
    lines = trial("profile", looping, "--size", "n=10", "--threads", "1")
    nodes, operators = ("\n".join(section(lines, title)) for title in ("Nodes", "Operators"))
    assert re.search(r"% [\d.]+ 5 \S*MatMul \w+ square \[10, 10\] \[10, 10\] -> \[10, 10\]", nodes)
    assert re.search(r"% - 5 Hardmax \w+ hard \[10, 10\] -> \[10, 10\]", nodes)
    assert re.search(r"% - 5 Hardmax$", operators, re.MULTILINE)
    assert sum(map(float, re.findall(r"([\d.]+)%", operators))) == pytest.approx(100, abs=0.5)
    assert section(lines, "Total")[1].split()[-3:] == ["1e-05", "1", "3"]


def test_verify_gives_each_outputs_error(trial):
    lines = trial("verify", affine())
    rows = [re.sub(r"error \S+", "error E", row) for row in section(lines, "Outputs")]
    assert rows == [f"{name} agrees error E tolerance 0.0001" for name in ("sum", "product")]
    assert lines[-1] == "The optimized run agrees with the plain one."


def test_verify_names_the_node_that_yields_nan(trial, tmp_path):
    nodes = [node("Sqrt", ["x"], ["root"], name="culprit"), node("Neg", ["root"], ["y"])]
    roots = model(nodes, [port("x", [4, 3])], [port("y")])
    *_, fault, advice = trial("verify", roots, status=1)
    assert fault.startswith('plait: node "culprit" (Sqrt) yields NaN')
    assert "give real ones as NAME=FILE" in advice
    np.save(tmp_path / "x.npy", X)
    trial("verify", roots, "x.npy")


def test_verify_excuses_random_draws(trial):
    noise = model([node("RandomNormalLike", ["x"], ["y"])], [port("x", [8])], [port("y")])
    assert trial("verify", noise)[-1].endswith('for "y" (RandomNormalLike) draws random numbers.')


@pytest.mark.parametrize("folder", shared_folders("models/exported/*/model.*"))
def test_exported_models_verify_on_invented_inputs(cli, folder):
    (file,) = (f for f in shared(folder).glob("model.*") if f.suffix in (".onnx", ".ort"))
    assert re.search("agrees with the plain one|No node differs", cli("verify", file).stdout)


@pytest.mark.parametrize(
    ("inputs", "flags", "expected"),
    [
        ([port("x", ["n", "c", "h", "w"])], [], ["[1, 3, 224, 224] invented: pixels from 0 to 1"]),
        ([port("x", [1, None, None, 3], "uint8")], [], ["[1, 224, 224, 3] invented: random codes"]),
        (
            [port(name, ["b", "s"], "int64") for name in ("token_type_ids", "mask", "input_ids")],
            ["--size", "b=2"],
            [f"[2, 16] invented: {what}" for what in ("zeros", "ones", "token ids")],
        ),
        (
            [
                port("input_ids", ["b", "s"], "int64"),
                port("attention_mask", ["b", "past + 1"], "int64"),
                port("position_ids", [None, None], "int64"),
                port("past_key_values.0.key", ["b", 2, "past", 8], "float16"),
                port("use_cache_branch", [1], "bool"),
            ],
            ["--size", "past=5"],
            [
                "[1, 1] invented: token ids",
                "[1, 6] invented: ones",
                "[1, 1] invented: positions",
                "[1, 2, 5, 8] invented: normal numbers",
                "[1] invented: true",
            ],
        ),
        ([port("text", [None, 2], "object")], [], ["[1, 2] invented: words"]),
        ([port("x")], ["--shape", "x=2x0"], ["[2, 0] invented: normal numbers"]),
        (
            [onnx.helper.make_tensor_sequence_value_info("list", onnx.TensorProto.FLOAT, None)],
            [],
            ["[] invented: one item of normal numbers"],
        ),
    ],
)
def test_inputs_are_invented_by_what_they_seem_to_be(trial, inputs, flags, expected):
    rows = section(trial("verify", taking(*inputs), *flags), "Inputs")
    assert [row.split(" ", 2)[2] for row in rows] == expected


def test_invented_inputs_are_the_same_every_time(trial):
    ids = [port("ids", [64], "int64")]
    table = np.zeros(1, np.float32)
    lookup = model([node("Gather", ["table", "ids"], ["y"])], ids, [port("y")], table=table)
    assert trial("verify", lookup, status=1) == trial("bench", lookup, status=1)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_file_gives_its_sizes_to_the_invented_inputs(trial, tmp_path, command):
    np.save(tmp_path / "x.npy", X)
    assert section(trial(command, affine(), "x.npy"), "Inputs") == [
        "x float32 [4, 3] x.npy",
        "b float32 [4, 2] invented: normal numbers",
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_failed_run_says_how_to_give_real_inputs_only_if_some_were_invented(
    trial, tmp_path, command
):
    picking = parsed("""
        picking (int64 index) => (float y) <float[1] table = {1}> { y = Gather (table, index) }""")
    *_, fault, advice = trial(command, picking, status=1)
    assert "index 1 is out of range" in fault
    assert "give real ones as NAME=FILE" in advice
    np.save(tmp_path / "index.npy", 7)
    assert "index 7 is out of range" in trial(command, picking, "index.npy", status=1)[-1]


@pytest.mark.parametrize(
    ("proto", "arguments", "status", "message"),
    [
        (affine(), ["--runs", "0"], 2, "expected a whole number above 0"),
        (affine(), ["x.npy", "--size", "batch=2"], 1, "--size gives batch = 2, but its file has 4"),
        (affine(), ["x.npy", "--shape", "x=2x3"], 1, "gives [2, 3], but its file has [4, 3]"),
        (affine(), ["--shape", "x=2"], 1, 'input "x": shape [2], expected [batch, 3]'),
        (affine(), ["--size", f"batch={2**60}"], 1, "too large"),
        (identity(), [], 1, 'no shape for input "x": give one with --shape'),
    ],
)
def test_bad_flags_are_named(trial, tmp_path, proto, arguments, status, message):
    np.save(tmp_path / "x.npy", X)
    assert message in "\n".join(trial("bench", proto, *arguments, status=status))
