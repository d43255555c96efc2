"""The real models and the tools that they need, made once in a cache outside the tree."""

import functools
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

FORMATS = ("onnx", "ort")

_HERE = Path(__file__).parent

SILERO = _HERE.parents[2] / "shared" / "models" / "trained" / "onnx_silero_vad"


def model_file(model: str, suffix: str) -> Path:
    """Returns the path of a model in one of FORMATS, making the file if need be.

    The models are those of _SOURCES, and those that export.py has a recipe for.
    """
    cache = _folder()
    path = cache / f"{model}.{suffix}"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)
        print(f"making {path}", file=sys.stderr)
        # Only a finished file gets its name in the cache.
        with tempfile.TemporaryDirectory(prefix="unfinished-", dir=cache) as scratch:
            made = Path(scratch) / path.name
            if suffix == "ort":
                _convert(model_file(model, "onnx"), made.parent)
            else:
                _SOURCES.get(model, _export)(made)
            made.replace(path)
    return path


@functools.cache
def rivals_python() -> Path:
    """Returns the Python that has the further rivals, and installs them if need be."""
    return _environment("rivals", "rivals-requirements.txt", "--no-deps")


def clients_python() -> Path:
    """Returns the Python that has clients of ONNX Runtime, and installs them if need be."""
    return _environment("clients", "../models/clients-requirements.txt", "--no-deps")


def _folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plait"


def _environment(name: str, requirements: str, *flags: str) -> Path:
    environment = _folder() / name
    python = environment / "bin" / "python"
    if not (environment / "bin" / "pip").exists():
        _call(sys.executable, "-m", "venv", environment)
    # This finishes an interrupted installation, follows changed pins, and otherwise does nothing.
    _call(python, "-m", "pip", "install", "--quiet", *flags, "-r", _HERE / requirements)
    return python


def in_environment(*arguments: str | Path) -> None:
    """Runs a Python that has PyTorch, and installs that if need be."""
    # Isolated, so that no module of the tests hides one of PyTorch's imports.
    _call(_environment("environment", "export-requirements.txt"), "-I", *arguments)


def _export(target: Path) -> None:
    in_environment(_HERE / "export.py", target.stem, target)


def _fetch_minilm(target: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.move(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=target.parent),
        target,
    )


def _quantize(model: str, method: str, target: Path) -> None:
    source = shutil.copy(model_file(model, "onnx"), target.parent)
    in_environment(_HERE / "quantize.py", method, source, target)


def _convert(source: Path, folder: Path) -> None:
    converter = "onnxruntime.tools.convert_onnx_models_to_ort"
    _call(sys.executable, "-m", converter, source, "--output_dir", folder)


def _call(*command: str | Path) -> None:
    # Standard output is kept for the benchmark's table.
    subprocess.run(command, check=True, stdout=sys.stderr)


_SOURCES: dict[str, Callable[[Path], object]] = {
    "minilm": _fetch_minilm,
    "silero": functools.partial(shutil.copyfile, SILERO / "model.onnx"),
    "minilm-int8": functools.partial(_quantize, "minilm", "dynamic"),
    "resnet50-int8": functools.partial(_quantize, "resnet50", "static"),
    "distilgpt2-int4": functools.partial(_quantize, "distilgpt2", "4-bit"),
    "distilgpt2-int4-level4": functools.partial(_quantize, "distilgpt2", "4-bit-level-4"),
}
