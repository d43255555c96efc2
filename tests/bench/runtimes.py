"""The rivals, which have one interface."""

import importlib
from pathlib import Path
from typing import Any

RUNTIMES = ("plait", "onnxruntime")


def open_session(runtime: str, path: Path, threads: int) -> Any:
    """Opens a model with the runtime's defaults, which for ONNX Runtime are all optimizations."""
    module = importlib.import_module(runtime)
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    return module.InferenceSession(path, options, providers=["CPUExecutionProvider"])
