"""Ctrl-C during a run. Each script has a process of its own."""

import textwrap

import pytest

from peers import run_python

PRELUDE = """
    import os, signal, threading, time
    import plait
    from tiny_models import ENDLESS, TO_TEN, counter, opened, run_options

    session = opened(counter())

    def interrupt(run):
        over = threading.Event()

        def press():
            delay = 0.2
            while not over.wait(delay):
                os.kill(os.getpid(), signal.SIGINT)
                delay = 5  # On a busy machine, the first may come just as the run begins.

        threading.Thread(target=press).start()
        try:
            run()
        except KeyboardInterrupt as error:
            over.set()
            print("interrupted", error.__context__)
        finally:
            over.set()
"""


def run_script(script):
    return run_python(textwrap.dedent(PRELUDE) + textwrap.dedent(script))


def test_every_way_to_wait_is_stopped_and_leaves_the_session_usable():
    script = """
        options, binding = run_options(), session.io_binding()
        binding.bind_output("count")
        for name, value in ENDLESS.items():
            binding.bind_cpu_input(name, value)
        with_operators = opened(counter(), {"Unused": abs})
        for run in [
            lambda: session.run(None, ENDLESS),
            lambda: session.run(None, ENDLESS, options),
            lambda: session.run(None, {"step": 0, "limit": 1}),
            lambda: session.run(None, {"step": 0, "limit": 1}, options),
            lambda: session.run_with_iobinding(binding),
            lambda: list(session.run_many(None, [ENDLESS] * 3)),
            lambda: with_operators.run(None, ENDLESS),
        ]:
            interrupt(run)
            assert session.run(None, TO_TEN) == session.run(None, TO_TEN, options) == [10]
    """
    assert run_script(script) == "interrupted None\n" * 7


@pytest.mark.parametrize("feed", ["ENDLESS", "{'step': 0, 'limit': 1}"])
def test_the_runs_of_other_threads_go_on_though_they_share_the_options(feed):
    script = f"""
        options, ended = run_options(), []

        def work():
            try:
                session.run(None, {feed}, options)
            except plait.CancelledError:
                ended.append(options.terminate)

        session.run_async(None, ENDLESS, lambda *_: ended.append(options.terminate), None, options)
        (other := threading.Thread(target=work)).start()
        interrupt(lambda: session.run(None, {feed}, options))
        other.join(0.2)
        options.terminate = True
        while len(ended) < 2:
            time.sleep(0.01)
        print(ended)
    """
    assert run_script(script) == "interrupted None\n[True, True]\n"


@pytest.mark.parametrize("handler", ["lambda *_: None", "signal.SIG_IGN"])
def test_a_program_that_handles_the_signal_keeps_its_run(handler):
    script = f"""
        signal.signal(signal.SIGINT, {handler})
        try:
            interrupt(lambda: session.run(None, ENDLESS, run_options(timeout=0.6)))
        except plait.DeadlineExceededError:
            print("went on")
    """
    assert run_script(script) == "went on\n"


def test_a_handler_that_is_set_between_runs_is_heeded():
    script = """
        interrupt(lambda: session.run(None, ENDLESS))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        interrupt(lambda: session.run(None, ENDLESS))
        interrupt(lambda: time.sleep(60))
    """
    assert run_script(script) == "interrupted None\n" * 3


def test_one_press_is_enough_as_a_run_begins():
    script = """
        import sys

        def press():
            begun.wait()
            os.kill(os.getpid(), signal.SIGINT)

        begun, options = threading.Event(), run_options(timeout=30)
        session.run(None, TO_TEN, options)
        threading.Thread(target=press).start()
        sys.setswitchinterval(100)  # So that thread goes on only once the run gives up the GIL.
        began = time.monotonic()
        try:
            begun.set()
            session.run(None, ENDLESS, options)
        except KeyboardInterrupt:
            print("timed out" if time.monotonic() - began >= options.timeout else "interrupted")
    """
    assert run_script(script) == "interrupted\n"
