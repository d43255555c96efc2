"""The real models, fetched or exported once into a cache outside the tree."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

FORMATS = ("onnx", "ort")

_HERE = Path(__file__).parent


def model_file(model: str, suffix: str) -> Path:
    """Returns the path of a model in one of FORMATS, making the file if need be.

    The models are "minilm", "minilm-int8", and those that export.py has a recipe for.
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


def _folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plait"


def _in_environment(*arguments: str | Path) -> None:
    environment = _folder() / "environment"
    python = environment / "bin" / "python"
    if not (environment / "bin" / "pip").exists():
        _call(sys.executable, "-m", "venv", environment)
    # This finishes an interrupted installation, follows changed pins, and otherwise does nothing.
    _call(python, "-m", "pip", "install", "--quiet", "-r", _HERE / "export-requirements.txt")
    # Isolated, so that no module of the tests hides one of PyTorch's imports.
    _call(python, "-I", *arguments)


def _export(target: Path) -> None:
    _in_environment(_HERE / "export.py", target.stem, target)


def _fetch_minilm(target: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.move(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=target.parent),
        target,
    )


def _quantize_minilm(target: Path) -> None:
    script = "import sys, onnxruntime.quantization as q; q.quantize_dynamic(*sys.argv[1:])"
    # The quantizer writes files beside its input.
    source = shutil.copy(model_file("minilm", "onnx"), target.parent)
    _in_environment("-c", script, source, target)


def _convert(source: Path, folder: Path) -> None:
    converter = "onnxruntime.tools.convert_onnx_models_to_ort"
    _call(sys.executable, "-m", converter, source, "--output_dir", folder)


def _call(*command: str | Path) -> None:
    # Standard output is kept for the benchmark's table.
    subprocess.run(command, check=True, stdout=sys.stderr)


_SOURCES: dict[str, Callable[[Path], None]] = {
    "minilm": _fetch_minilm,
    "minilm-int8": _quantize_minilm,
}
