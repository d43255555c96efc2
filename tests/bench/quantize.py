"""Quantizes a model with ONNX Runtime's tools: `quantize.py METHOD SOURCE.onnx TARGET.onnx`.

It runs in the environment of export-requirements.txt, and writes files beside its source.
"""

import sys
from collections.abc import Callable

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer


class _Images:
    """Calibrates on noise, as the benchmark runs on it."""

    def __init__(self) -> None:
        random = np.random.default_rng(0)
        self._images = iter(random.standard_normal((8, 1, 3, 224, 224), dtype=np.float32))

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(({"image": image} for image in self._images), None)


def _static(source: str, target: str) -> None:
    # With unsigned activations, ONNX Runtime has integer kernels for every convolution on x86.
    quantization.quantize_static(
        source,
        target,
        _Images(),
        quant_format=quantization.QuantFormat.QDQ,
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
    )


def _four_bits(source: str, target: str, accuracy_level: int | None = None) -> None:
    model = onnx.load(source)
    # The quantizer passes over a Gemm, and GPT-2's are each a plain product and a bias.
    nodes = []
    for node in model.graph.node:
        if node.op_type == "Gemm":
            product = f"{node.name}/product"
            nodes.append(helper.make_node("MatMul", node.input[:2], [product], node.name))
            nodes.append(helper.make_node("Add", [product, node.input[2]], node.output))
        else:
            nodes.append(node)
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    quantizer = MatMulNBitsQuantizer(
        model, block_size=32, is_symmetric=True, accuracy_level=accuracy_level
    )
    quantizer.process()
    quantizer.model.save_model_to_file(target)


_METHODS: dict[str, Callable[[str, str], None]] = {
    "dynamic": quantization.quantize_dynamic,
    "static": _static,
    "4-bit": _four_bits,
    # This level lets a runtime round the activations to int8.
    "4-bit-level-4": lambda source, target: _four_bits(source, target, accuracy_level=4),
}

if __name__ == "__main__":
    _METHODS[sys.argv[1]](*sys.argv[2:])
