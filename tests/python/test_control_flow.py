"""If, Loop, Scan, functions that call themselves, and shapes that follow from the data."""

import numpy as np
import onnxruntime
import pytest

import plait
from tiny_models import X, assert_same, counter, opened, parsed

ROW = X[1]

IF = """
    g (bool flag, float[n, 3] x) => (float[?, ?] y) {
        doubled = Add (x, x)
        y = If (flag) <
            then_branch = yes () => (float[?, ?] a) { a = Mul (doubled, x) },
            else_branch = no () => (float[?, ?] b) { b = Transpose (doubled) }>
    }"""

LOOP = """
    g (int64 trips, bool start, float[3] x, float limit) => (float[3] last, float[?, 3] all) {
        last, all = Loop (trips, start, x) <body = trip (int64 i, bool go, float[3] v)
            => (bool on, float[3] next, float[3] seen) {
            number = Cast <to = 1> (i)
            grown = Add (v, x)
            next = Add (grown, number)
            seen = Neg (v)
            top = ReduceMax <keepdims = 0> (next)
            on = Less (top, limit)
        }>
    }"""

SWAPPING_LOOP = """
    g (int64 trips, float[3] x, float[3] y) => (float[3] p, float[3] q) {
        p, q = Loop (trips, "", x, y) <body = trip (int64 i, bool go, float[3] a, float[3] b)
            => (bool on, float[3] c, float[3] d) {
            on = Identity (go)
            c = Identity (b)
            d = Identity (a)
        }>
    }"""

GROWING_LOOP = """
    g (int64 trips, float[n] x) => (float[?] y) {
        y = Loop (trips, "", x) <body = trip (int64 i, bool go, float[?] v)
            => (bool on, float[?] next) {
            on = Identity (go)
            negative = Neg (v)
            next = Concat <axis = 0> (x, negative)
        }>
    }"""

# The inner loop takes as many trips as the outer one has taken, and reads from both scopes.
NESTED = """
    g (int64 trips, float[3] x) => (float[3] y) <int64 two = {2}> {
        y = Loop (trips, "", x) <body = outer (int64 i, bool go, float[3] v)
            => (bool on, float[3] next) {
            on = Identity (go)
            next = Loop (i, "", v) <body = inner (int64 j, bool go2, float[3] w)
                => (bool on2, float[3] next2) {
                on2 = Identity (go2)
                early = Less (j, two)
                next2 = If (early) <
                    then_branch = yes () => (float[3] a) { a = Add (w, x) },
                    else_branch = no () => (float[3] b) { b = Sub (v, w) }>
            }>
        }>
    }"""

SCAN = """
    g (float[?] start, float[?, ?] x, float scale) => (float[?] total, float[?, ?] sums) {
        total, sums = Scan (start, x) <num_scan_inputs = 1, %s
            body = trip (float[?] sum, float[?] row) => (float[?] next, float[?] seen) {
            next = Add (sum, row)
            seen = Mul (next, scale)
        }>
    }"""

NON_ZERO = """
    g (float[4, 3] x) => (int64[2, ?] where, float[?] picked) {
        where = NonZero (x)
        pairs = Transpose (where)
        picked = GatherND (x, pairs)
    }"""


def loop_feeds(trips, start=True, limit=1000):
    return {"trips": trips, "start": start, "x": ROW, "limit": np.float32(limit)}


def scan_feeds(x, axis=0):
    return {"start": np.ones(x.shape[1 - axis], np.float32), "x": x, "scale": np.float32(2)}


RUNS = {
    "If": (IF, [{"flag": flag, "x": X[:n]} for n in (4, 1, 0) for flag in (True, False, True)]),
    "Loop": (LOOP, [loop_feeds(trips) for trips in (3, 1, 40, 3)]),
    "Loop that its condition ends": (LOOP, [loop_feeds(1000, limit=n) for n in (50, 0, 500)]),
    "Loop of no trips": (LOOP, [loop_feeds(0), loop_feeds(2), loop_feeds(5, start=False)]),
    "Loop that swaps": (SWAPPING_LOOP, [{"trips": n, "x": ROW, "y": -ROW} for n in range(4)]),
    "Loop that grows": (GROWING_LOOP, [{"trips": n, "x": ROW} for n in (2, 0, 50, 1)]),
    "nested": (NESTED, [{"trips": trips, "x": ROW} for trips in (6, 0, 1, 4)]),
    "Scan": (SCAN % "", [scan_feeds(x) for x in (X, X[:1], X.T)]),
    "Scan backwards, along columns": (
        SCAN % "scan_input_axes = [1], scan_input_directions = [1], scan_output_axes = [-1],",
        [scan_feeds(x, axis=1) for x in (X, X.T)],
    ),
    "NonZero, from empty to full": (
        NON_ZERO,
        [{"x": np.where(count > X, X + 1, 0)} for count in (0, 1, 7, 12, 0, 12)],
    ),
}


@pytest.mark.parametrize("mode", plait.ExecutionMode, ids=lambda mode: mode.name)
@pytest.mark.parametrize(("text", "runs"), RUNS.values(), ids=RUNS)
def test_runs_in_turn_give_what_onnxruntime_gives(text, runs, mode):
    proto = parsed(text)
    session = opened(proto, execution_mode=mode, intra_op_num_threads=2)
    reference = onnxruntime.InferenceSession(proto.SerializeToString())
    for feeds in runs:
        arrays = {name: np.array(value, order="C") for name, value in feeds.items()}
        assert_same(session.run(None, arrays), reference.run(None, arrays))


def test_only_the_chosen_branch_runs():
    text = """
        g (bool flag, float[3] x) => (float[3] y) {
            y = If (flag) <
                then_branch = yes () => (float[3] a) { a = local.Yes (x) },
                else_branch = no () => (float[3] b) { b = local.No (x) }>
        }"""
    calls = []
    operators = {name: lambda x, name=name: calls.append(name) or x for name in ("Yes", "No")}
    session = opened(parsed(text), operators)
    for flag in (False, True, True):
        session.run(None, {"flag": flag, "x": ROW})
    assert calls == ["No", "Yes", "Yes"]


def test_a_node_that_fails_in_a_body_is_named():
    text = """
        g (int64 trips, float[3] x) => (float[?] all) {
            all = Loop (trips, "") <body = trip (int64 i, bool go) => (bool on, float seen) {
                on = Identity (go)
                [pick] seen = Gather (x, i)
            }>
        }"""
    session = opened(parsed(text))
    with pytest.raises(plait.RunFailedError, match=r'node "pick" \(Gather\)'):
        session.run(None, {"trips": 4, "x": ROW})
    assert_same(session.run(None, {"trips": 3, "x": ROW}), [ROW])


def test_a_million_trips_take_the_memory_of_ten():
    session = opened(counter())
    assert session.run(None, {"step": 1, "limit": 10}) == [10]
    peak = session.memory_usage().peak
    assert session.run(None, {"step": 1, "limit": 10**6}) == [10**6]
    assert session.memory_usage().peak == peak


def recursive(step):
    """Returns f(n), which is n below 2, and otherwise what `step` makes of a = f(n - 1)."""
    return parsed(f"""
        g (int64 n) => (int64 y) {{ y = local.F (n) }}

        <domain: "local", opset_import: ["" : 18, "local" : 1]>
        F (n) => (y) {{
            one = Constant <value = int64 {{1}}> ()
            deeper = Greater (n, one)
            y = If (deeper) <
                else_branch = base () => (int64 same) {{ same = Identity (n) }},
                then_branch = step () => (int64 result) {{
                    less = Sub (n, one)
                    a = local.F (less)
                    {step}
                }}>
        }}""")


@pytest.mark.parametrize("mode", plait.ExecutionMode, ids=lambda mode: mode.name)
def test_a_function_may_call_itself(mode):
    fibonacci = recursive("least = Sub (less, one) b = local.F (least) result = Add (a, b)")
    session = opened(fibonacci, execution_mode=mode)
    assert [session.run(None, {"n": n})[0] for n in (20, 0, 1, 10)] == [6765, 0, 1, 55]


def test_calls_nest_a_thousand_deep_and_endless_ones_are_an_error():
    session = opened(recursive("result = Add (a, n)"))
    for depth in (1010, 2**62):
        with pytest.raises(plait.RunFailedError, match=r"1,?000"):
            session.run(None, {"n": depth})
    assert session.run(None, {"n": 1000}) == [sum(range(1001))]
