"""What a forked child does with all that it inherits. Each script has a process of its own."""

import json
import socket
import subprocess
import sys
import textwrap
import urllib.request

import numpy as np

from material import ROOT
from peers import run_python
from tiny_models import FEEDS, SUM

PRELUDE = """
    import ctypes, multiprocessing, os, signal, sys, threading, time, traceback, warnings
    import numpy as np
    import plait
    from tiny_models import *

    warnings.filterwarnings("ignore", ".*multi-threaded, use of fork")

    def in_child(body, fork=os.fork):
        if child := fork():
            assert os.waitpid(child, 0)[1] == 0
            return
        signal.alarm(100)
        try:
            body()
        except BaseException:
            traceback.print_exc()
        sys.stdout.flush()
        os._exit(0)

    def fails(kind, text, call, *arguments):
        try:
            call(*arguments)
        except kind as error:
            assert text in str(error), error
        else:
            raise AssertionError(f"no {kind.__name__}")
"""


def run_script(script, *arguments):
    return run_python(textwrap.dedent(PRELUDE) + textwrap.dedent(script), *arguments)


def test_a_pool_of_forked_workers_runs_the_parents_session(model_path):
    script = """
        session = plait.InferenceSession(sys.argv[1])
        session.run(None, FEEDS)

        def work(scale):
            return session.run(["product"], {"x": X * scale, "b": B})[0]

        with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=2) as pool:
            assert_same(pool.map(work, range(8), 1), [PRODUCT * scale for scale in range(8)])
        assert_same([work(2)], [PRODUCT * 2])
    """
    assert run_script(script, model_path) == ""


def test_each_way_to_use_a_session_may_be_the_childs_first():
    script = """
        import copy, queue

        session, custom = opened(affine()), opened(through(), {"Apply": np.negative})
        twin, options, wanted = copy.copy(session), run_options(timeout=100), [SUM, PRODUCT]
        value, binding = plait.OrtValue.ortvalue_from_numpy(X), session.io_binding()
        (target,) = session.run_with_ort_values(["sum"], {"x": X * 0, "b": B})
        binding.bind_ortvalue_input("x", value)
        binding.bind_cpu_input("b", B)
        binding.bind_ortvalue_output("sum", target)
        unstarted = session.run_many(None, [FEEDS], options)
        session.run(None, FEEDS, options)

        def asynchronously():
            results = queue.Queue()
            session.run_async(None, FEEDS, lambda got, *_: results.put(got), None, options)
            assert_same(results.get(), wanted)

        def bound():
            session.run_with_iobinding(binding, options)
            assert_same([target.numpy()], [SUM])

        def terminated():
            options.terminate = True
            fails(plait.CancelledError, "cancelled", session.run, None, FEEDS, options)

        def directly():
            for given in (options, None):
                assert_same(session.run(None, FEEDS, given), wanted)
                assert_same(twin.run(None, FEEDS, given), wanted)
            plait._library.session_run = None  # Later runs take the short way again.
            assert_same(session.run(None, FEEDS, options) + twin.run(None, FEEDS), wanted * 2)

        def described():
            assert session.get_modelmeta().producer_name == "tests"
            assert session.memory_usage().weights and not session.get_entries()

        for use in [
            directly, asynchronously, bound, terminated, described,
            lambda: assert_same(session.run(None, {"x": X.tolist(), "b": B}), wanted),
            lambda: assert_same(next(unstarted), wanted),
            lambda: assert_same(custom.run(None, {"x": X}), [-X]),
        ]:
            in_child(use)
        assert_same(session.run(None, FEEDS, options), wanted)
    """
    assert run_script(script) == ""


def test_results_keep_their_values_and_their_release_frees_none_of_the_childs():
    script = """
        session = opened(identity())
        arrays = [np.arange(size, dtype=np.float32) for size in (3, 100_000)]

        def results(scale):
            return [session.run(None, {"x": (each * scale).tolist()})[0] for each in arrays]

        def child():
            own = results(2)
            assert_same([session.run(None, {"x": each})[0] for each in inherited], arrays)
            inherited.clear()
            results(3)
            assert_same(own, [each * 2 for each in arrays])

        inherited = results(1)
        in_child(child)
        assert_same(inherited, arrays)
    """
    assert run_script(script) == ""


def test_a_state_goes_on_if_it_holds_nothing_and_otherwise_asks_for_a_reset():
    script = """
        session = opened(running_sum())
        options = run_options(state=session.create_state({"new_total": "total"}))

        def step():
            return session.run(None, {"x": np.ones(1, np.float32)}, options)[0].item()

        def from_the_start():
            assert [step(), step()] == [-1, -2]

        def after_a_reset():
            fails(plait.UnsupportedError, "call its reset()", step)
            fails(plait.UnsupportedError, "forked", setattr, run_options(), "state", options.state)
            options.state.reset()
            from_the_start()

        for _ in range(2):
            in_child(from_the_start)
            from_the_start()
            in_child(after_a_reset)
            assert step() == -3
            options.state.reset()
    """
    assert run_script(script) == ""


def test_entries_still_share_their_model_and_a_state():
    script = """
        session = plait.InferenceSession(sys.argv[1])
        add, read = session.entry("add"), session.entry("read")
        options = run_options(state=add.create_state())
        del session

        def use():
            add.run(None, {"plus": [[7]], "minus": [[1]]}, options)
            print(read.run(None, {}, options)[0], read.run(None, {})[0], flush=True)

        in_child(use)
        use()
    """
    assert run_script(script, ROOT / "tests/testdata/account.tflite") == "[[29]] [[17]]\n" * 2


def test_a_fork_may_come_while_other_threads_run_and_hold_locks():
    script = """
        session, options, holding = opened(counter()), run_options(), threading.Event()
        stream = session.run_many(None, [TO_TEN, ENDLESS, ENDLESS])
        next(stream)
        session.run_async(None, ENDLESS, lambda *_: print("called back"), None, options)

        def run():
            fails(plait.CancelledError, "cancelled", session.run, None, ENDLESS, options)

        def hold():
            with options._lock.here(), session._opened._lock.here():
                holding.set()
                forked.wait()

        def child():
            results = []
            threads = [
                threading.Thread(target=lambda: results.extend(session.run(None, TO_TEN, options)))
                for _ in range(4)
            ]
            [each.start() for each in threads], [each.join() for each in threads]
            assert results == [10] * 4
            fails(plait.UnsupportedError, "before this process was forked", next, stream)
            plait._background._stop_all()  # as at the exit

        forked = threading.Event()
        threading.Thread(target=run).start()
        threading.Thread(target=hold).start()
        holding.wait()
        in_child(child)
        forked.set()
        options.terminate = True
    """
    assert run_script(script) == "called back\n"


def test_descendants_work_whoever_forks_them():
    script = """
        session, options = opened(affine()), run_options()

        def use():
            assert_same(session.run(["sum"], FEEDS, options), [SUM])
            print("ran", flush=True)

        def on_a_thread(body):
            (thread := threading.Thread(target=body)).start()
            thread.join()

        use()
        in_child(lambda: (use(), in_child(use), use()))
        in_child(lambda: in_child(use))
        on_a_thread(lambda: in_child(use))
        in_child(use, ctypes.PyDLL(None).fork)  # as uWSGI does, which does not tell Python
    """
    assert run_script(script) == "ran\n" * 7


def test_ctrl_c_stops_a_childs_run():
    script = """
        session = opened(counter())
        fails(plait.DeadlineExceededError, "", session.run, None, ENDLESS, run_options(timeout=0.1))

        def press():
            for delay in [0.2] + [5] * 20:  # On a busy machine, the first may come too soon.
                time.sleep(delay)
                os.kill(os.getpid(), signal.SIGINT)

        def run():
            threading.Thread(target=press).start()
            session.run(None, ENDLESS)

        in_child(lambda: (session.run(None, TO_TEN), fails(KeyboardInterrupt, "", run)))
    """
    assert run_script(script) == ""


def test_a_child_never_runs_another_model_than_its_parent(tmp_path):
    script = """
        import onnx

        os.chdir(sys.argv[1])
        for change in [
            lambda: os.remove("model.onnx"),
            lambda: os.truncate("model.onnx", 10),
            lambda: (onnx.save(identity(), "other"), os.rename("other", "model.onnx")),
            lambda: ((W + 1).tofile("other"), os.rename("other", "weights")),
        ]:
            onnx.save(
                affine(), "model.onnx", save_as_external_data=True, location="weights",
                size_threshold=0,
            )
            session = plait.InferenceSession("model.onnx")
            change()
            text = "model.onnx cannot be opened again as it was"
            in_child(lambda: fails(plait.FileError, text, session.run, None, FEEDS))
            assert_same(session.run(None, FEEDS), [SUM, PRODUCT])
            os.remove("weights")
    """
    assert run_script(script, tmp_path) == ""


def test_a_child_traces_its_own_runs_unless_tracing_had_ended(tmp_path):
    script = """
        session = opened(affine(), enable_profiling=True, profile_file_prefix=sys.argv[1] + "/")
        for _ in range(2):
            in_child(lambda: print(bool(session.run(None, FEEDS) and session.end_profiling())))
            session.end_profiling()
    """
    assert run_script(script, tmp_path) == "True\nFalse\n"


APPLICATION = """
    import json, os
    import numpy as np
    import plait

    session, loader = plait.InferenceSession("model.onnx"), os.getpid()
    options = plait.RunOptions()
    feeds = dict(np.load("feeds.npz"))
    session.run(None, feeds, options)

    def application(environ, start_response):
        (result,) = session.run(["sum"], feeds, options)
        start_response("200 OK", [])
        return [json.dumps([loader, os.getpid(), result.tolist()]).encode()]
"""


def test_the_workers_of_a_preloading_gunicorn_serve_the_masters_session(model_path):
    (model_path.parent / "served.py").write_text(textwrap.dedent(APPLICATION))
    np.savez(model_path.parent / "feeds.npz", **FEEDS)
    settings = [
        "--preload",
        "--workers=2",
        "--max-requests=2",
        "--timeout=120",
        "--no-control-socket",
    ]
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address, fd = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [sys.executable, "-m", "gunicorn", f"--bind=fd://{fd}", *settings, "served"]
        server = subprocess.Popen(command, cwd=model_path.parent, pass_fds=[fd])
    try:
        replies = []
        for _ in range(6):
            with client.open(address, timeout=120) as response:
                replies.append(json.load(response))
    finally:
        server.terminate()
        assert server.wait(120) == 0
    loaders, workers, results = zip(*replies, strict=True)
    assert set(loaders) == {server.pid}
    assert len(set(workers) - {server.pid}) >= 3  # Each is replaced after two requests.
    assert list(results) == [SUM.tolist()] * 6
