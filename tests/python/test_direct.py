"""Runs of plain arrays, which go past ctypes and must behave as all others do."""

import contextlib
import sys
from types import MappingProxyType

import numpy as np
import pytest

import plait
from bench.footprint import proc_field
from plait import _library, _outputs
from tiny_models import (
    DTYPES,
    FEEDS,
    PRODUCT,
    SUM,
    B,
    X,
    assert_same,
    identity,
    opened,
    parsed,
    run_options,
)


@pytest.fixture
def only_direct(monkeypatch):
    monkeypatch.delattr(_library, "session_run")


@pytest.mark.usefixtures("only_direct")
@pytest.mark.parametrize("dtype", [*DTYPES, np.float16, np.longlong, np.ulonglong])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3), (1,) * 8, (1,) * 9, (8192,), (8193,)])
def test_every_type_and_size_of_array_goes_directly(dtype, shape):
    x = (np.arange(np.prod(shape)) % 7).astype(dtype).reshape(shape)
    assert_same(opened(identity(dtype)).run(None, {"x": x}), [x])


@pytest.mark.usefixtures("only_direct")
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (None, [SUM, PRODUCT]),
        ([], [SUM, PRODUCT]),
        (["product"], [PRODUCT]),
        (["product", "x", "sum", "product"], [PRODUCT, X, SUM, PRODUCT]),
    ],
)
@pytest.mark.parametrize("options", [None, run_options(timeout=60)])
def test_names_pick_the_outputs(session, names, expected, options):
    assert_same(session.run(names, {"b": B, "x": X}, options), expected)


@pytest.mark.usefixtures("only_direct")
def test_a_state_keeps_its_outputs_back(session):
    options = run_options(state=session.create_state({"sum": "b"}))
    assert_same(session.run(None, FEEDS, options), [PRODUCT])
    assert_same(session.run(["sum"], {"x": X}, options), [SUM + PRODUCT])


@pytest.mark.usefixtures("only_direct")
def test_outputs_that_are_not_numbers_come_beside_those_that_are():
    text = """g (int64[2] x) => (string[2] text, int64[2] y, seq(int64[2]) both) {
        text = Cast <to = 8> (x)  y = Neg (x)  both = SequenceConstruct (x, y)
    }"""
    text, y, both = opened(parsed(text)).run(None, {"x": np.array([1, 2])})
    assert (text.tolist(), y.tolist()) == (["1", "2"], [-1, -2])
    assert [item.tolist() for item in both] == [[1, 2], [-1, -2]]


FAULTS = {
    "a missing input": (None, {"x": X}),
    "an unknown input": (None, {**FEEDS, "c": X}),
    "an unknown output": (["total"], FEEDS),
    "another type": (None, {"x": X.astype(np.int32), "b": B}),
    "a type that Plait lacks": (None, {"x": X.astype(np.complex64), "b": B}),
    "a type that has no buffer": (None, {"x": X.astype(int).astype("M8[s]"), "b": B}),
    "another shape": (None, {"x": B, "b": B}),
    "sizes that disagree": (None, {"x": X[:3], "b": B}),
    "a null in a name": (["sum\0"], FEEDS),
    "a name that is not UTF-8": (["\udcff"], FEEDS),
    "a name that is not a str": ([1], FEEDS),
    "a key that is not a str": (None, {b"x": X, "b": B}),
}


@pytest.mark.parametrize(("names", "feeds"), FAULTS.values(), ids=FAULTS)
def test_a_fault_reads_as_it_does_for_any_mapping(session, names, feeds):
    with pytest.raises((plait.Error, TypeError)) as general:
        session.run(names, MappingProxyType(feeds))
    with pytest.raises(general.type) as direct:
        session.run(names, feeds)
    assert str(direct.value) == str(general.value)


@pytest.mark.parametrize("b", [B, B[:3], B.tolist(), B.astype(">f4")])
def test_a_run_keeps_no_reference(session, b):
    x, name = X.copy(), "".join(["s", "um"])

    def run():
        with contextlib.suppress(plait.InvalidArgumentError):
            session.run([name], {"x": x, "b": b})

    run()  # Fills the cache of names.
    before = [sys.getrefcount(each) for each in (x, b, name)]
    run()
    assert [sys.getrefcount(each) for each in (x, b, name)] == before


@pytest.mark.parametrize("interrupted", [False, True])
def test_large_outputs_are_freed(session, monkeypatch, interrupted):
    def interrupt(*_):
        raise KeyboardInterrupt

    def resident_after(runs):
        for _ in range(runs):
            with contextlib.suppress(KeyboardInterrupt):
                session.run(None, feeds)
        return int(proc_field("self/status", "VmRSS").removesuffix("kB")) * 1024

    if interrupted:
        monkeypatch.setattr(_outputs.Output, "value", interrupt)
    feeds = {name: np.tile(array, (1 << 17, 1)) for name, array in FEEDS.items()}
    before = resident_after(5)
    assert resident_after(40) - before < 10 * feeds["b"].nbytes
