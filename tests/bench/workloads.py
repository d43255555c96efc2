"""The real models' inputs and targets, and the measure of how far results lie apart."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.cache import SILERO

Feeds = dict[str, NDArray[Any]]
Results = list[NDArray[Any]]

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


_PROMPT_TOKENS, _MOST_TOKENS = 32, 128
_PAST = [f"past.{layer}.{part}" for layer in range(6) for part in ("key", "value")]


def _prompt() -> Feeds:
    feeds = sentences(_PROMPT_TOKENS)
    del feeds["token_type_ids"]
    return feeds | dict.fromkeys(_PAST, np.zeros((1, 12, 0, 64), np.float32))


def _speech() -> Feeds:
    with np.load(SILERO / "io.npz") as saved:
        return {name: saved[f"in{i}"] for i, name in enumerate(("input", "state", "sr"))}


def _noisy(name: str, *shape: int) -> Callable[[], Feeds]:
    return lambda: {name: noise(*shape)}


@dataclass(frozen=True)
class Workload:
    """A model of the cache, and what to run it on."""

    model: str
    feeds: Callable[[], Feeds]
    target: float  # the least speed, beside ONNX Runtime's
    exact: str | None = None  # the model that this one was quantized from
    generates: bool = False

    def runner(self, session: Any) -> Callable[[], Results]:
        """Returns a function that does one run, which for a generator is the next token's."""
        run = functools.partial(session.run, None)
        if not self.generates:
            return functools.partial(run, self.feeds())

        # Each step has a new shape, as in real use. The tokens are given, so all rivals' are alike.
        _, *first = run(self.feeds())
        past, steps = first, itertools.cycle(range(_PROMPT_TOKENS, _MOST_TOKENS))

        def step() -> Results:
            nonlocal past
            if (seen := next(steps)) == _PROMPT_TOKENS:
                past = first
            feeds = dict(zip(_PAST, past, strict=True))
            feeds["input_ids"] = np.array([[1000 + seen]])
            feeds["attention_mask"] = np.ones((1, feeds[_PAST[0]].shape[2] + 1), np.int64)
            results: Results = run(feeds)
            past = results[1:]
            return results

        return step


_photo, _input = _noisy("image", 1, 3, 224, 224), _noisy("input", 1, 3, 224, 224)

# Some have seeded weights, and not trained ones: export.py says which.
WORKLOADS = {
    "resnet18": Workload("resnet18", _photo, 1.8),
    "resnet50": Workload("resnet50", _photo, 1.3),
    "mobilenetv2": Workload("mobilenetv2", _input, 1.25),
    "minilm-16": Workload("minilm", lambda: sentences(16), 1.5),
    "minilm-128": Workload("minilm", lambda: sentences(128), 1.15),
    "minilm-8x64": Workload("minilm", lambda: sentences(*[64] * 8), 1.1),
    "vit": Workload("vit", _photo, 1.1),
    "whisper-encoder": Workload("whisper-encoder", _noisy("features", 1, 80, 3000), 1.1),
    "distilgpt2": Workload("distilgpt2", _prompt, 1.2, generates=True),
    "silero": Workload("silero", _speech, 1.5),
    "mlp": Workload("mlp", _noisy("input", 1, 32), 2),
    "minilm-int8": Workload("minilm-int8", lambda: sentences(128), 1, "minilm"),
    "resnet50-int8": Workload("resnet50-int8", _photo, 1, "resnet50"),
    **{
        name: Workload(name, _prompt, 1, "distilgpt2", generates=True)
        for name in ("distilgpt2-int4", "distilgpt2-int4-level4")
    },
    **{
        name: Workload(name, _input, 1)
        for name in (
            *("efficientnet-b0", "regnety-800mf", "resnext50", "convnext-tiny", "densenet121"),
            *("shufflenetv2", "squeezenet", "googlenet", "swin-tiny", "lraspp"),
        )
    },
    "mask-head": Workload("mask-head", _noisy("input", 1, 256, 14, 14), 1),
    "wav2vec2-features": Workload("wav2vec2-features", _noisy("audio", 1, 16000), 1),
}


def difference(actual: Sequence[NDArray[Any]], expected: Sequence[NDArray[Any]]) -> float:
    """Returns the largest error of any output, as a share of that output's largest value.

    It is infinite if the outputs differ in number, type or shape, or if one holds a NaN.
    """
    if [(a.dtype, a.shape) for a in actual] != [(e.dtype, e.shape) for e in expected]:
        return np.inf
    shares = [np.abs(a - e).max() / np.abs(e).max() for a, e in zip(actual, expected, strict=True)]
    return np.inf if np.isnan(shares).any() else float(max(shares))
