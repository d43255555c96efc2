"""A quantized model loses no more than it does in ONNX Runtime.

The two cannot be held against each other: a last bit decides which way an activation is rounded.
"""

import numpy as np

from bench.cache import model_file
from bench.runtimes import RUNTIMES, open_session
from bench.workloads import sentences

# "The weather is lovely today, so we walk along the river to the old market and buy fresh bread."
WALK = [101, 1996, 4633, 2003, 8403, 2651, 1010, 2061, 2057, 3328, 2247, 1996, 2314, 2000, 1996]
WALK += [2214, 3006, 1998, 4965, 4840, 7852, 1012, 102]

RUNS = [sentences(len(WALK)) | {"input_ids": np.array([WALK])}, sentences(64), sentences(37, 5, 20)]


def embeddings(runtime, model):
    session = open_session(runtime, model_file(model, "onnx"), threads=0)
    return [session.run(None, feeds)[0] for feeds in RUNS]


def test_int8_minilm_is_as_close_to_float32_as_in_onnxruntime():
    exact = embeddings("onnxruntime", "minilm")
    ours, theirs = (embeddings(runtime, "minilm-int8") for runtime in RUNTIMES)
    for right, our, their in zip(exact, ours, theirs, strict=True):
        assert our.shape == right.shape
        assert np.linalg.norm(our - right) <= 1.5 * np.linalg.norm(their - right)
