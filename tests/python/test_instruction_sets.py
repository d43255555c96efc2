"""The kernels for AVX-512 beside those for AVX2, on a processor that runs both."""

import json

import numpy as np
import pytest

from material import shared

MODELS = ["resnet8_f32", "resnet8_int8", "blazeface_fp16", "movenet_int8", "mobilenet_v1_uint8"]


@pytest.mark.parametrize("name", MODELS)
def test_both_give_the_same_bits_from_a_file_that_either_prepared(name, cli, tmp_path, monkeypatch):
    if json.loads(cli("doctor", "--json").stdout)["cpu"]["kernels"] != "avx512":
        pytest.skip("this processor lacks AVX-512 or VNNI")
    folder = shared(f"models/trained/tfl_{name}")
    with np.load(folder / "io.npz") as io:
        np.save(tmp_path / "x.npy", io["in0"])

    def run_with(kernels, *arguments):
        monkeypatch.setenv("GODEBUG", "cpu.avx512f=off" if kernels == "avx2" else "")
        cli(*arguments)

    results = []
    for writer in "avx2", "avx512":
        run_with(writer, "convert", folder / "model.tflite", "model.plait")
        for reader in "avx2", "avx512":
            run_with(reader, "run", "model.plait", "x.npy", "-o", "y.npz")
            with np.load(tmp_path / "y.npz") as outputs:
                results.append({key: outputs[key].tobytes() for key in outputs})
    assert results[0]
    assert results == results[:1] * 4
