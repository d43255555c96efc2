"""`plait plan`, as a table and as a drawing."""

import re

import onnx
import pytest

from bench import graphs
from tiny_models import counter, identity, model, node, opened, parsed, port

pytestmark = pytest.mark.usefixtures("model_path")


@pytest.fixture
def plan(cli, tmp_path):
    """Plans a model, and returns the lines that are printed, with single spaces."""

    def run(proto, *arguments):
        onnx.save(proto, tmp_path / "planned.onnx")
        text = cli("plan", "planned.onnx", *arguments).stdout
        return [" ".join(line.split()) for line in text.splitlines() if line]

    return run


def matching(lines, pattern):
    return [match for line in lines if (match := re.fullmatch(pattern, line))]


def branches():
    return onnx.load_from_string(graphs.two_branches(20).model)


def test_a_chain_is_one_segment(plan):
    lines = plan(onnx.load_from_string(graphs.chain(500).model), "--threads", "4")
    assert len(matching(lines, r"Segment .*")) == len(matching(lines, "Lane 0: on the host")) == 1
    launches = matching(lines, r"launch \S+ v\d+ static \w+ \[4\]((?: \[4\])+) -> \[4\]")
    assert sum(launch[1].count("[4]") for launch in launches) == 500, "an operand for each node"


@pytest.mark.parametrize(("threads", "lanes"), [("1", 1), ("2", 2)])
def test_branches_have_a_lane_each_if_there_are_threads_for_them(plan, threads, lanes):
    assert len(matching(plan(branches(), "--threads", threads), r"Lane \d: .*")) == lanes


def test_the_table_and_the_drawing_agree_on_what_waits_for_what(plan):
    table, drawing = (plan(branches(), "--threads", "2", *flags) for flags in ([], ["--dot"]))
    header = r"Segment (\d): lane \d, rank \S+s(?:, waits for \[(.*?)\])?(?:, triggers \[(.*)\])?"
    segments = [match.groups("") for match in matching(table, header)]
    waits = {(first, then) for then, firsts, _ in segments for first in re.findall(r"\d", firsts)}
    triggers = {(first, then) for first, _, thens in segments for then in re.findall(r"\d", thens)}
    arrows = {match.groups() for match in matching(drawing, r"f0s(\d) -> f0s(\d)")}
    assert waits == triggers == arrows != set()


def test_a_body_is_a_function_of_its_own(plan):
    lines = plan(counter())
    assert len(matching(lines, r"Function \d: .*")) == 2
    assert matching(lines, r"loop \S*Loop count from result .* -> \?, by functions \[1\]")
    assert matching(plan(counter(), "--dot"), r"f0s0 -> f1s0 \[style=dashed.*")


def test_the_peak_is_what_a_run_takes(plan):
    proto = parsed("g (float[n] x) => (float[n] y) { a = Neg (x) b = Exp (a) y = Sub (a, b) }")
    session = opened(proto, intra_op_num_threads=1)
    session.run(None, {"x": [0] * 2**16})
    lines = plan(proto, "--size", f"n={2**16}", "--threads", "1")
    assert lines[-2:] == ["Peak memory", f"the host {session.memory_usage().peak} bytes"]


SIZED = model(
    [node("Neg", [name], [name.upper()]) for name in ("x", "y=z")],
    [port("x", ["batch", None, 3]), port("y=z", ["batch", "a=b"])],
    [port("X"), port("Y=Z")],
)


@pytest.mark.parametrize(
    ("arguments", "x", "y"),
    [
        ("", [1, 1, 3], [1, 1]),
        ("--size batch=8 --size a=b=0", [8, 1, 3], [8, 0]),
        ("--shape x=4x5x3", [4, 5, 3], [4, 1]),
        ("--shape y=z=2x7 --size batch=2", [2, 1, 3], [2, 7]),
    ],
)
def test_flags_give_the_free_sizes(plan, arguments, x, y):
    lines = plan(SIZED, *arguments.split())
    assert lines[:3] == ["Inputs", f"x float32 {x}", f"y=z float32 {y}"]
    assert matching(lines, rf"launch \S*Neg X from shapes \w+ {re.escape(f'{x} -> {x}')}")


@pytest.mark.parametrize(("text", "shape"), [("2x3", [2, 3]), ("", [])])
def test_an_input_without_a_rank_needs_a_shape(plan, cli, text, shape):
    assert plan(identity(), "--shape", f"x={text}")[1] == f"x float32 {shape}"
    assert '"x": give one with --shape' in cli("plan", "planned.onnx", status=1).stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("--size length=2", 1, 'no input has a free size named "length": the names are ["batch"]'),
        ("--shape y=2", 1, 'no input "y"'),
        ("--shape x=2x4", 1, "[batch, 3]"),
        ("--shape x=2", 1, "[batch, 3]"),
        ("--shape x=2x3 --size batch=5", 1, "[5, 2]"),
        (f"--size batch={2**62}", 1, "too large"),
        ("--size batch", 2, "batch=8"),
        ("--size batch=-1", 2, "batch=8"),
        ("--size batch=1 --size batch=2", 2, '"batch" is given twice'),
        ("--shape x=2,3", 2, "1x3x224x224"),
        ("--shape 2x3", 2, "1x3x224x224"),
    ],
)
def test_a_wrong_size_is_explained(cli, arguments, status, message):
    result = cli("plan", "model.onnx", *arguments.split(), status=status)
    assert message in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("name", "shown", "drawn"),
    [
        ('a"];x\\', 'a"];x\\', r"a\"];x\\"),
        ("&lt;\\N", "&lt;\\N", r"&amp;lt;\\N"),
        ("\x1b[2J\t\n", r'"\x1b[2J\t\n"', r"\"\\x1b[2J\\t\\n\""),
    ],
)
def test_a_name_cannot_drive_the_terminal_or_graphviz(plan, name, shown, drawn):
    proto = model([node("Neg", ["x"], ["y"], name=name)], [port("x", [1])], [port("y")])
    assert f"Neg {shown} static" in " ".join(plan(proto))
    assert rf'Neg {drawn}\l"' in " ".join(plan(proto, "--dot"))
