"""Plait as a guest in a process: threads, forks, interrupts, and what it leaves behind."""

import contextlib
import ctypes
import gc
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import plait
from peers import run_python
from plait import _direct, _library
from tiny_models import FEEDS, W, affine, assert_same, lookup, opened


def test_threads_share_a_session_with_their_own_shapes_and_errors(session):
    def work(seed):
        random = np.random.default_rng(seed)
        for rows in random.integers(0, 50, 200):
            x, b = (random.integers(-9, 9, (rows, n)).astype(np.float32) for n in (3, 2))
            assert_same(session.run(None, {"x": x, "b": b}), [x @ W + b, x @ W])
            with pytest.raises(plait.InvalidArgumentError, match=f"stray{seed}"):
                session.run([f"stray{seed}"], {"x": x, "b": b})

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


def test_other_threads_go_on_during_a_run(session):
    feeds = {name: np.tile(array, (10_000, 1)) for name, array in FEEDS.items()}
    gate = threading.Event()
    passed = []
    waiter = threading.Thread(target=lambda: passed.append(gate.wait()))
    interval = sys.getswitchinterval()
    # The waiter then gets the GIL only if this thread lets go of it.
    sys.setswitchinterval(1000)
    try:
        waiter.start()
        gate.set()
        assert any(session.run(None, feeds) and passed for _ in range(10_000))
    finally:
        sys.setswitchinterval(interval)
        waiter.join()


@pytest.mark.parametrize("name", ["session_open", "session_open_bytes"])
def test_opening_releases_the_gil(name):
    assert not getattr(_library, name)._flags_ & ctypes._FUNCFLAG_PYTHONAPI


def test_a_process_can_import_then_fork_then_open(model_path, monkeypatch):
    monkeypatch.setenv("PLAIT_CUDA_DRIVER", "absent.so")  # With one, listing providers starts CUDA.
    script = """
        import os, sys
        import plait

        plait.SessionOptions().register_custom_op("local", "Abs", abs)
        plait.RunOptions().timeout = 1
        plait.get_available_providers(), plait.__version__
        with open("/proc/self/maps") as maps:
            assert "libplait_core" not in maps.read()
        child = os.fork()
        if child:
            assert os.waitpid(child, 0)[1] == 0
        session = plait.InferenceSession(sys.argv[1])
        print(session.run(["sum"], {"x": [[0, 0, 1]], "b": [[1, 1]]})[0], flush=True)
    """
    assert run_python(script, model_path) == "[[3. 4.]]\n" * 2


def test_the_interpreter_exits_quietly_while_a_daemon_thread_runs(model_path):
    script = """
        import sys, threading
        import plait

        session, feeds = plait.InferenceSession(sys.argv[1]), {"x": [[0, 0, 1]], "b": [[1, 1]]}
        plait.kept = session, session.run(None, feeds)
        running = threading.Event()

        def serve():
            while True:
                session.run(None, feeds)
                running.set()

        threading.Thread(target=serve, daemon=True).start()
        running.wait()
    """
    assert run_python(script, model_path) == ""


LEFT_AT_EXIT = {
    "an endless asynchronous run": (
        "counting.run_async(None, ENDLESS, lambda got, _, error: print(got, bool(error)), None)",
        "[] True\n",
    ),
    "callbacks that start further runs": (
        """
        def again(*_):
            custom.run_async(None, {"x": X}, again, None)
        for _ in range(8):
            again()
        """,
        "",
    ),
    "a stream that is half read": (
        """
        plait.kept = custom.run_many(None, itertools.repeat({"x": X}))
        next(plait.kept)
        """,
        "",
    ),
    "an endless run in a stream": (
        """
        plait.kept = counting.run_many(None, [TO_TEN, ENDLESS])
        next(plait.kept)
        """,
        "",
    ),
    "a daemon thread in a custom operator": (
        """
        running = threading.Event()
        def serve():
            while True:
                custom.run(None, {"x": X})
                running.set()
        threading.Thread(target=serve, daemon=True).start()
        running.wait()
        """,
        "",
    ),
}


@pytest.mark.parametrize(("work", "printed"), LEFT_AT_EXIT.values(), ids=LEFT_AT_EXIT)
def test_the_interpreter_exits_quietly_with_work_in_flight(work, printed):
    setting = """
        import itertools, threading, time
        import plait
        from tiny_models import ENDLESS, TO_TEN, X, counter, opened, through

        counting = opened(counter())
        custom = opened(through(), {"Apply": lambda x: time.sleep(0.01) or x})
    """
    assert run_python(textwrap.dedent(setting) + textwrap.dedent(work)) == printed


def test_ctrl_c_just_before_a_custom_operator_is_an_ordinary_interrupt():
    script = """
        import os, signal
        from tiny_models import X, opened, parsed

        text = "g (float[4, 3] x) => (float[4, 3] z) { y = local.Press (x) z = local.Keep (y) }"
        press = [lambda: os.kill(os.getpid(), signal.SIGINT)]
        operators = {"Press": lambda x: (press and press.pop()(), x)[1], "Keep": lambda x: x}
        session = opened(parsed(text), operators)
        try:
            session.run(None, {"x": X})
        except KeyboardInterrupt:
            print((session.run(None, {"x": X})[0] == X).all())
    """
    assert run_python(script) == "True\n"


def test_a_stream_may_be_collected_inside_one_of_its_own_runs():
    script = """
        import gc, threading
        from tiny_models import opened, through

        gc.disable()
        dropped, collected = threading.Event(), threading.Event()

        def collect(x):
            if x:
                dropped.wait()
                gc.collect()
                collected.set()
            return x

        def feeds():
            yield {"x": 0}
            yield {"x": 1}

        cycle = [opened(through(), {"Apply": collect}).run_many(None, feeds())]
        cycle.append(cycle)
        next(cycle[0])
        del cycle
        dropped.set()
        print(collected.wait(60))
    """
    assert run_python(script) == "True\n"


@pytest.fixture
def handles(monkeypatch):
    """Sends runs through ctypes, and returns a function that counts their values still alive."""
    seen = []
    session_run = _library.session_run

    def spy(*arguments):
        try:
            session_run(*arguments)
        finally:
            seen.extend(filter(None, [*arguments[3], *arguments[6]]))

    def alive():
        assert seen
        count = 0
        for handle in seen:
            with contextlib.suppress(plait.InvalidArgumentError):
                _library.value_tensor(handle, _library.Tensor(ctypes.sizeof(_library.Tensor)))
                count += 1
        return count

    monkeypatch.setattr(_library, "session_run", spy)
    monkeypatch.setattr(_direct, "run", lambda *_: None)
    return alive


def test_a_value_goes_with_its_last_array(session, handles):
    view = session.run(None, FEEDS)[0][1:]
    assert handles() == 1
    del view
    assert handles() == 0


def test_a_failed_run_leaves_no_value(handles):
    with pytest.raises(plait.RunFailedError):
        opened(lookup()).run(None, {"index": [7]})
    assert handles() == 0


def test_an_interrupted_run_leaves_no_value(session, handles, monkeypatch):
    session_run = _library.session_run

    def interrupted(*arguments):
        session_run(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(_library, "session_run", interrupted)
    with contextlib.suppress(KeyboardInterrupt):
        session.run(None, FEEDS)
    gc.collect()
    assert handles() == 0


def test_a_session_is_released_with_its_last_reference():
    session = opened(affine())
    handle = session._handle.value
    _library.session_input_count(handle, ctypes.c_size_t())
    del session
    with pytest.raises(plait.InvalidArgumentError):
        _library.session_input_count(handle, ctypes.c_size_t())
