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
    """Returns the path of "resnet50" or "minilm" in one of FORMATS, making the file if need be."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "plait"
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
                _SOURCES[model](made)
            made.replace(path)
    return path


def _export_resnet50(target: Path) -> None:
    # The environment takes gigabytes and serves once, so it goes with the scratch folder.
    environment = target.parent / "environment"
    python = environment / "bin" / "python"
    _call(sys.executable, "-m", "venv", environment)
    _call(python, "-m", "pip", "install", "--quiet", "-r", _HERE / "export-requirements.txt")
    # Isolated, so that no module of the tests hides one of PyTorch's imports.
    _call(python, "-I", _HERE / "export_resnet50.py", target)


def _fetch_minilm(target: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.move(
        hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx", local_dir=target.parent),
        target,
    )


def _convert(source: Path, folder: Path) -> None:
    converter = "onnxruntime.tools.convert_onnx_models_to_ort"
    _call(sys.executable, "-m", converter, source, "--output_dir", folder)


def _call(*command: str | Path) -> None:
    # Standard output is kept for the benchmark's table.
    subprocess.run(command, check=True, stdout=sys.stderr)


_SOURCES: dict[str, Callable[[Path], None]] = {
    "resnet50": _export_resnet50,
    "minilm": _fetch_minilm,
}
