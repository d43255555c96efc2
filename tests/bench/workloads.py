"""Inputs for the real models, and the measure of how far two runtimes' results lie apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feeds = dict[str, NDArray[Any]]

TOLERANCE = 1e-4
"""The largest `difference` between results that count as the same."""


def noise(*shape: int) -> NDArray[np.float32]:
    """Returns the same normal noise for the same shape."""
    return np.random.default_rng(shape[0]).standard_normal(shape, dtype=np.float32)


def images(batch: int, height: int = 224, width: int = 224) -> Feeds:
    """Returns a vision model's input: noise with the mean and spread of normalized photos."""
    return {"image": noise(batch, 3, height, width)}


def sentences(*lengths: int) -> Feeds:
    """Returns MiniLM's inputs for sentences of so many tokens, padded to the longest."""
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    words = np.random.default_rng(lengths).integers(1000, 30000, mask.shape, dtype=np.int64)
    return {
        "input_ids": words * mask,
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(mask),
    }


@dataclass(frozen=True)
class Workload:
    """A model of the cache, and what to run it on."""

    model: str
    feeds: Callable[[], Feeds]


WORKLOADS = {
    "resnet50": Workload("resnet50", lambda: images(1)),
    "minilm-16": Workload("minilm", lambda: sentences(16)),
    "minilm-128": Workload("minilm", lambda: sentences(128)),
}


def difference(actual: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]]) -> float:
    """Returns the largest error of any output, as a share of that output's largest value.

    It is infinite if the outputs differ in number, type or shape, or if one holds a NaN.
    """
    if [(a.dtype, a.shape) for a in actual] != [(e.dtype, e.shape) for e in expected]:
        return np.inf
    shares = [np.abs(a - e).max() / np.abs(e).max() for a, e in zip(actual, expected, strict=True)]
    return np.inf if np.isnan(shares).any() else float(max(shares))
