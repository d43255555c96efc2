"""A runtime with a workload, in a process of its own.

Two versions of a package cannot share a process. So every rival has one, and all but the one that
is being timed are stopped, which keeps their spinning threads off the processors.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import IO, Any

from bench import timing
from bench.cache import rivals_python
from bench.runtimes import open_session
from bench.workloads import WORKLOADS, Results


@dataclass(frozen=True)
class Rival:
    """A runtime, and where it is installed."""

    runtime: str
    label: str
    apart: bool = False  # in the environment of rivals-requirements.txt

    def python(self) -> Path:
        return rivals_python() if self.apart else Path(sys.executable)

    def version(self) -> str:
        script = f"import importlib.metadata as m; print(m.version({self.runtime!r}))"
        return subprocess.check_output([self.python(), "-c", script], text=True).strip()


PLAIT, ORT = Rival("plait", "Plait"), Rival("onnxruntime", "ORT")
FURTHER = {
    "twin": Rival("plait", "Plait's twin"),
    "newest-ort": Rival("onnxruntime", "Newest ORT", apart=True),
    "openvino": Rival("openvino", "OpenVINO", apart=True),
}


class FailedError(Exception):
    """A runtime could not open or run a model."""


class Contestant:
    """Calls the methods of a _Player in its process."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin
        assert process.stdout
        self._process, self._requests, self._replies = process, process.stdin, process.stdout

    def ask(self, method: str, *arguments: object) -> Any:
        self.begin(method, *arguments)
        return self.finish()

    def begin(self, method: str, *arguments: object) -> None:
        self._process.send_signal(signal.SIGCONT)
        _send(self._requests, (method, arguments))

    def finish(self) -> Any:
        try:
            reply = pickle.load(self._replies)
        except EOFError:
            raise FailedError(f"its process ended with status {self._process.wait()}") from None
        self._process.send_signal(signal.SIGSTOP)
        if isinstance(reply, str):
            raise FailedError(reply)
        return reply


@contextlib.contextmanager
def entered(rival: Rival, workload: str, path: Path, threads: int) -> Iterator[Contestant]:
    """Starts to open a model. The contestant's `finish` then gives the results of a first run."""
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths), "ORT_DISABLE_TELEMETRY": "1"}
    with subprocess.Popen(
        [rival.python(), "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment,
        process_group=0,  # Linux then ends a stopped process that has lost its parent.
    ) as process:
        try:
            contestant = Contestant(process)
            contestant.begin("open", rival.runtime, workload, path, threads)
            yield contestant
        finally:
            process.kill()


class _Player:
    def open(self, runtime: str, workload: str, path: Path, threads: int) -> Results:
        self._run = WORKLOADS[workload].runner(open_session(runtime, path, threads))
        return self._run()

    def seconds(self, untimed: int, timed: int) -> float:
        """Returns the median time of a run."""
        for _ in range(untimed):
            self._run()
        return median(timing.once(self._run) for _ in range(timed))

    def crowded_seconds(self, callers: int, runs_each: int) -> float:
        """Returns the time for each run, while so many threads call at once."""

        def call(_: int) -> None:
            for _ in range(runs_each):
                self._run()

        with ThreadPoolExecutor(callers) as pool:
            return timing.once(lambda: list(pool.map(call, range(callers)))) / callers / runs_each

    def idle_share(self, pause: float, seconds: float) -> float:
        """Returns the share of a processor that is in use, from a pause after a run."""
        self._run()
        time.sleep(pause)
        start = time.process_time()
        time.sleep(seconds)
        return (time.process_time() - start) / seconds


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # for what a runtime prints
    player = _Player()
    with contextlib.suppress(EOFError):
        while True:
            method, arguments = pickle.load(sys.stdin.buffer)
            try:
                reply = getattr(player, method)(*arguments)
            except Exception as error:
                reply = f"{type(error).__name__}: {error}"
            _send(replies, reply)


if __name__ == "__main__":
    _serve()
