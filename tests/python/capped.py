"""Opens and runs a model in a child process, which dies if it takes much memory or time."""

import contextlib
import os
import pickle
import resource
import subprocess
import sys
from pathlib import Path

import plait


def outcome(path, feeds=None, memory=1 << 30, seconds=10):
    """Returns Plait's exception, or else the results. Without feeds, the model is only opened."""
    request = pickle.dumps((str(path), feeds, memory, seconds))
    command, environment = [sys.executable, __file__], {**os.environ, "GOMAXPROCS": "2"}
    child = subprocess.run(
        command, input=request, env=environment, capture_output=True, check=False, timeout=300
    )
    assert child.returncode == 0, child.stderr.decode()[:2000]
    return pickle.loads(child.stdout)


def _try(path, feeds, memory, seconds):
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    # The cap is on top of what the core and its threads' stacks take to start.
    with contextlib.suppress(plait.InvalidModelError):
        plait.InferenceSession(b"")
    start = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (start + memory, start + memory))
    try:
        session = plait.InferenceSession(path)
        return None if feeds is None else session.run(None, feeds)
    except plait.Error as error:
        return error


if __name__ == "__main__":
    pickle.dump(_try(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
