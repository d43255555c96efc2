"""ONNX's own cases, through plait.backend, and the shared ones."""

import functools
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx.backend.test.loader import load_model_tests

import plait.backend
from material import data_sets, shared, shared_folders
from tiny_models import assert_same

CASES = {
    f"{kind}/{case.name.removeprefix('test_')}": case
    for kind in ("node", "simple", "pytorch-converted", "pytorch-operator")
    for case in sorted(load_model_tests(kind=kind), key=lambda case: case.name)
}

REASONS = {
    "it expects the very draws of NumPy's generator": [
        "node/bernoulli",
        "node/bernoulli_expanded",
        "node/bernoulli_double",
        "node/bernoulli_double_expanded",
        "node/bernoulli_seed",
        "node/bernoulli_seed_expanded",
        "node/training_dropout",
        "node/training_dropout_default",
        "node/training_dropout_default_mask",
        "node/training_dropout_mask",
    ],
    "it expects NumPy's rounding error, 2e-7 where the result is 0, and allows 1e-7": [
        "node/dft_inverse",
        "node/dft_inverse_opset19",
    ],
    "Plait does not train": [
        "node/adagrad",
        "node/adagrad_multiple",
        "node/adam",
        "node/adam_multiple",
        "node/momentum",
        "node/momentum_multiple",
        "node/nesterov_momentum",
        "simple/gradient_of_add",
        "simple/gradient_of_add_and_mul",
    ],
    "Plait does not decode images": [
        "node/image_decoder_decode_bmp_rgb",
        "node/image_decoder_decode_jpeg2k_rgb",
        "node/image_decoder_decode_jpeg_bgr",
        "node/image_decoder_decode_jpeg_grayscale",
        "node/image_decoder_decode_jpeg_rgb",
        "node/image_decoder_decode_png_rgb",
        "node/image_decoder_decode_pnm_rgb",
        "node/image_decoder_decode_tiff_rgb",
        "node/image_decoder_decode_webp_rgb",
    ],
}
EXCEPTIONS = {name: reason for reason, names in REASONS.items() for name in names}


def failure_of(name):
    """Returns why a case fails, or None."""
    case = CASES[name]
    folder = Path(case.model_dir)
    model = onnx.load(folder / "model.onnx")
    try:
        prepared = plait.backend.prepare(model)
        for inputs, expected in data_sets(folder, model.graph):
            assert_same(prepared.run(inputs), expected, case.rtol, case.atol)
    except (plait.Error, AssertionError) as error:
        return f"{type(error).__name__}: {error}"
    return None


first_failure_of = functools.cache(failure_of)


@pytest.mark.parametrize("name", [name for name in CASES if name not in EXCEPTIONS])
def test_case_passes(name):
    if failure := first_failure_of(name):
        pytest.fail(failure, pytrace=False)


@pytest.mark.parametrize("name", EXCEPTIONS)
def test_listed_case_is_refused_or_draws_other_numbers(name):
    # Ten draws without a seed are now and then right by chance.
    failure = next(filter(None, map(failure_of, [name] * 10)), None)
    assert failure, f'it passes, though it is listed because "{EXCEPTIONS[name]}"'
    assert failure.startswith(("UnsupportedError", "AssertionError"))


def test_98_percent_of_the_node_cases_pass():
    passed = [not first_failure_of(name) for name in CASES if name.startswith("node/")]
    assert len(passed) >= 1765
    assert np.mean(passed) >= 0.98


@pytest.mark.parametrize("name", shared_folders("cases/*/model.onnx"))
def test_shared_case(name):
    folder = shared(name)
    model = onnx.load(folder / "model.onnx")
    prepared = plait.backend.prepare(model)
    for inputs, expected in data_sets(folder, model.graph):
        for order in "CF":
            ordered = [np.asarray(array, order=order) for array in inputs]
            assert_same(prepared.run(ordered), expected, rtol=1e-3, atol=1e-7)
