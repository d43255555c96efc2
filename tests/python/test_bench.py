"""The benchmark's measure of agreement, on which other tests rely too, and its cache."""

import numpy as np
import pytest

from bench import cache
from bench.workloads import difference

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
