"""The rivals, which have one interface."""

import importlib
from pathlib import Path
from typing import Any

RUNTIMES = ("plait", "onnxruntime")
"""Those that are installed beside the tests."""


def open_session(runtime: str, model: Path | bytes, threads: int, mode: str | None = None) -> Any:
    """Opens a model with the runtime's defaults, which for ONNX Runtime are all optimizations.

    `mode` names a member of ExecutionMode, to take in place of the default.
    """
    module = importlib.import_module(runtime)
    if runtime == "openvino":
        return _OpenVino(module, model, threads)
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    if mode:
        options.execution_mode = getattr(module.ExecutionMode, mode)
    return module.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class _OpenVino:
    """Left alone, it would compute in bfloat16 or int8 where that is faster."""

    def __init__(self, openvino: Any, model: Path | bytes, threads: int) -> None:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": threads,
            "INFERENCE_PRECISION_HINT": "f32",
            "KV_CACHE_PRECISION": "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 0,
        }
        self._request = openvino.Core().compile_model(model, "CPU", settings).create_infer_request()

    def run(self, _names: None, feeds: dict[str, Any]) -> list[Any]:
        return list(self._request.infer(feeds, share_inputs=True).values())
