"""The table of speed on the shared .tflite models, beside LiteRT with XNNPACK."""

import functools
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any

from ai_edge_litert.interpreter import Interpreter

import plait
from bench import timing
from bench.cache import SILERO
from bench.recording import Recording
from bench.runtimes import open_session
from bench.table import figure, print_head, print_row

_CAPTION = (
    "Speed is LiteRT's time over Plait's, in bold where it is short of the target. A run of LiteRT "
    "sets the inputs, invokes, and gets the outputs. A model with variables runs with a state."
)
_FLOAT_TARGET, _INTEGER_TARGET = 1.0, 0.9


def print_table(threads: Sequence[int], rounds: int) -> bool:
    """Prints a row for each file and count of threads, and returns whether Plait's were right."""
    print_head(_CAPTION, ["Model"], ["Threads", "Target", "Speed", "Plait ms", "LiteRT ms"])
    recordings = [Recording(path.parent) for path in sorted(SILERO.parent.glob("*/model.tflite"))]
    right = [_measure(recording, count, rounds) for recording in recordings for count in threads]
    return all(right)


def _measure(recording: Recording, threads: int, rounds: int) -> bool:
    name = recording.folder.name.removeprefix("tfl_")
    target = _INTEGER_TARGET if name.endswith("int8") else _FLOAT_TARGET
    label = (name, str(threads), f"{target:g}")
    ours = _plait(recording, threads)
    if not all(map(recording.accepts, recording.results, ours())):
        print_row(*label, "wrong", "", "")
        return False
    try:
        theirs = _litert(recording, threads)
    except (RuntimeError, ValueError):
        print_row(*label, "LiteRT cannot open it", "", "")
        return True
    seconds = timing.race([ours, theirs], rounds)
    speed = median(timing.speeds(*seconds))
    shown = f"{speed:.2f}" if speed >= target else f"**{speed:.2f}**"
    print_row(*label, shown, *(figure(median(each) * 1e3) for each in seconds))
    return True


def _plait(recording: Recording, threads: int) -> Callable[[], list[Any]]:
    session = open_session("plait", recording.model, threads)
    run = functools.partial(session.run, list(recording.results), recording.feeds)
    options = plait.RunOptions()
    try:
        options.state = session.create_state()
    except plait.InvalidArgumentError:  # The model has no variables.
        return run
    return functools.partial(run, options)


def _litert(recording: Recording, threads: int) -> Callable[[], object]:
    interpreter = Interpreter(model_path=str(recording.model), num_threads=threads)
    inputs = [
        (port["index"], recording.feeds[port["name"]]) for port in interpreter.get_input_details()
    ]
    for index, feed in inputs:
        interpreter.resize_tensor_input(index, feed.shape)
    interpreter.allocate_tensors()
    outputs = [port["index"] for port in interpreter.get_output_details()]

    def run() -> object:
        for index, feed in inputs:
            interpreter.set_tensor(index, feed)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in outputs]

    return run
