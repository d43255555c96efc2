"""The rivals, which have one interface."""

import importlib
from pathlib import Path
from typing import Any

RUNTIMES = ("plait", "onnxruntime")


def open_session(runtime: str, model: Path | bytes, threads: int, mode: str | None = None) -> Any:
    """Opens a model with the runtime's defaults, which for ONNX Runtime are all optimizations.

    `mode` names a member of ExecutionMode, to take in place of the default.
    """
    module = importlib.import_module(runtime)
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    if mode:
        options.execution_mode = getattr(module.ExecutionMode, mode)
    return module.InferenceSession(model, options, providers=["CPUExecutionProvider"])
