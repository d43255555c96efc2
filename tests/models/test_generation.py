"""Greedy decoding picks ONNX Runtime's tokens."""

import numpy as np
import pytest

import plait
from bench.cache import model_file
from bench.runtimes import RUNTIMES, open_session
from bench.workloads import noise

# "The history of the printing press begins"
STORY = [464, 2106, 286, 262, 13570, 1803, 6140]
# "translate English to German: The house is wonderful."
ENGLISH = [13959, 1566, 12, 2968, 10, 37, 629, 19, 1627, 5, 1]
# "Das Haus ist wunderbar."
GERMAN = [644, 4598, 229, 19250, 5, 1]
# Whisper's order to transcribe English without timestamps, and then "The weather today"
TRANSCRIPT = [50258, 50259, 50359, 50363, 440, 5503, 965]

PASTS = {
    f"present.{layer}.{part}": f"past.{layer}.{part}"
    for layer in range(6)
    for part in ("key", "value")
}


def opened(runtime, model):
    return open_session(runtime, model_file(model, "onnx"), threads=0)


def greedy(logits_after, prompt, count):
    tokens = list(prompt)
    for _ in range(count):
        tokens.append(int(logits_after(np.array([tokens]))[0, -1].argmax()))
    return tokens[len(prompt) :]


def unseen(tokens):
    """Returns distilgpt2's feeds for the tokens that its cache lacks."""
    ids = tokens if tokens.size == len(STORY) else tokens[:, -1:]
    return {"input_ids": ids, "attention_mask": np.ones_like(tokens)}


def story_by_hand(runtime):
    session = opened(runtime, "distilgpt2")
    cache = dict.fromkeys(PASTS.values(), np.zeros((1, 12, 0, 64), np.float32))

    def step(tokens):
        logits, *present = session.run(["logits", *PASTS], unseen(tokens) | cache)
        cache.update(zip(PASTS.values(), present, strict=True))
        return logits

    return greedy(step, STORY, 32)


@pytest.fixture(scope="module")
def story():
    return story_by_hand("onnxruntime")


def test_distilgpt2_with_the_cache_fed_by_hand(story):
    assert story_by_hand("plait") == story


def test_distilgpt2_with_the_cache_in_a_state(story):
    session, options = opened("plait", "distilgpt2"), plait.RunOptions()
    options.state = session.create_state(PASTS)
    for _ in range(2):
        assert greedy(lambda ids: session.run(None, unseen(ids), options)[0], STORY, 32) == story
        options.state.reset()


def decode(runtime, model, source, context, prompt, count):
    (encoded,) = opened(runtime, f"{model}-encoder").run(None, source)
    decoder, feeds = opened(runtime, f"{model}-decoder"), {"encoded": encoded, **context}
    return greedy(lambda ids: decoder.run(None, {"input_ids": ids, **feeds})[0], prompt, count)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_t5_translates(runtime):
    mask = {"attention_mask": np.ones((1, len(ENGLISH)), np.int64)}
    source = {"input_ids": np.array([ENGLISH]), **mask}
    assert decode(runtime, "t5", source, mask, [0], len(GERMAN)) == GERMAN


def test_whisper_goes_on_with_a_transcript():
    sound = {"features": noise(1, 80, 3000) / 4}
    ours, theirs = (decode(runtime, "whisper", sound, {}, TRANSCRIPT, 6) for runtime in RUNTIMES)
    assert ours == theirs
