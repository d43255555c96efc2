"""The benchmark's checks and counts, and its cache. Nothing here depends on a time."""

from types import SimpleNamespace

import numpy as np
import pytest

from bench import cache, field, limits, timing
from bench.contestant import ORT, PLAIT
from bench.workloads import WORKLOADS, difference
from tiny_models import model, node, parsed, port

EXPECTED = np.array([1, -4], np.float32)


@pytest.mark.parametrize(
    ("actual", "share"),
    [
        ([EXPECTED, EXPECTED], 0),
        ([EXPECTED, np.array([2, -4], np.float32)], 0.25),
        ([EXPECTED, np.array([np.nan, -4], np.float32)], np.inf),
        ([EXPECTED, EXPECTED[None]], np.inf),
        ([EXPECTED, EXPECTED.astype(np.float64)], np.inf),
        ([EXPECTED], np.inf),
    ],
)
def test_difference_is_a_share_of_the_largest_expected_value(actual, share):
    assert difference(actual, [EXPECTED, EXPECTED]) == share


def test_an_interrupted_download_leaves_nothing_in_the_cache(tmp_path, monkeypatch):
    def interrupted(target):
        target.write_bytes(b"half")
        raise KeyboardInterrupt

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(cache._SOURCES, "minilm", interrupted)
    with pytest.raises(KeyboardInterrupt):
        cache.model_file("minilm", "ort")
    assert list((tmp_path / "plait").iterdir()) == []


def test_rivals_take_turns_to_go_first():
    clock = iter(range(6))
    assert timing.in_turns([lambda: next(clock)] * 2, rounds=3) == [[0, 3, 4], [1, 2, 5]]


@pytest.mark.parametrize(
    ("operator", "x", "w", "attributes", "products"),
    [
        ("MatMul", (2, 3, 5), (5, 7), {}, 2 * 3 * 5 * 7),
        ("Gemm", (5, 3), (7, 5), {"transA": 1, "transB": 1}, 3 * 5 * 7),
        ("Conv", (1, 4, 9, 9), (6, 2, 3, 3), {"group": 2, "strides": [2, 2]}, 6 * 4 * 4 * 2 * 9),
        ("ConvTranspose", (1, 4, 5), (4, 3, 2), {"strides": [2]}, 4 * 5 * 3 * 2),
        ("Add", (3,), (3,), {}, 0),
    ],
)
def test_work_is_that_of_the_last_run_by_the_operators_definition(
    operator, x, w, attributes, products
):
    nodes, weights = [node(operator, ["x", "w"], ["y"], **attributes)], np.ones(w, np.float32)
    proto = model(nodes, [port("x", x)], [port("y")], w=weights)

    def runner(session):
        return lambda: [session.run(None, {"x": np.ones(x, np.float32)}) for _ in range(2)]

    assert limits.count(proto.SerializeToString(), runner) == limits.Work(
        2 * products, weights.nbytes
    )


def test_a_generator_grows_its_cache_and_then_starts_again():
    lengths = []

    def run(_names, feeds):
        lengths.append(feeds["past.0.key"].shape[2] + feeds["input_ids"].shape[1])
        assert feeds["attention_mask"].shape == (1, lengths[-1])
        return [None, *[np.empty((1, 12, lengths[-1], 0))] * 12]

    step = WORKLOADS["distilgpt2"].runner(SimpleNamespace(run=run))
    for _ in range(98):
        step()
    assert lengths == [*range(32, 129), 33, 34]


@pytest.mark.parametrize(
    ("body", "barred"),
    [
        ("y = Relu (input)", {}),
        ("y = RandomNormalLike (input)", {PLAIT: "wrong"}),
        ("y = com.microsoft.Inverse (square)", {PLAIT: "fails"}),
    ],
)
def test_only_a_rival_with_right_results_is_timed(tmp_path, monkeypatch, body, barred):
    proto = parsed(f"""g (float[1, 32] input) => (float[rows, columns] y) {{
        square = Gemm <transB = 1> (input, input)  {body}
    }}""")
    proto.opset_import.add(domain="com.microsoft", version=1)
    (tmp_path / "plait").mkdir()
    (tmp_path / "plait" / "mlp.onnx").write_bytes(proto.SerializeToString())
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    with field.gathered("mlp", "onnx", threads=1) as gathered:
        assert gathered.barred == barred
        assert set(gathered.ready) == {ORT, PLAIT} - set(barred)
