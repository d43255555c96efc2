"""A shared model, with inputs and the results that its own runtime gave for them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Recording:
    """What a folder of shared/models holds."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (self.model,) = folder.glob("model.*")
        about = json.loads((folder / "about.json").read_text())
        self.tolerance: float = about["tolerance"]
        with np.load(folder / "io.npz") as io:
            self.feeds = {name: io[f"in{i}"] for i, name in enumerate(about["inputs"])}
            self.results = {name: io[f"out{i}"] for i, name in enumerate(about["outputs"])}
        # A quantized LiteRT model may also differ by as much as LiteRT's two sets of kernels do.
        self.spreads: dict[str, NDArray[np.float64]] = {}
        if (folder / "ref_kernels.npz").exists():
            with np.load(folder / "ref_kernels.npz") as other:
                for i, (name, wanted) in enumerate(self.results.items()):
                    self.spreads[name] = np.abs(other[f"out{i}"].astype(float) - wanted)

    def accepts(self, name: str, got: NDArray[Any]) -> bool:
        """Returns whether an output of numbers is within the model's tolerance."""
        wanted = self.results[name]
        if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
            return False
        wanted = wanted.astype(float)
        allowed = self.tolerance * np.abs(wanted).max(initial=0) + self.spreads.get(name, 0)
        return bool((np.abs(got - wanted) <= allowed).all())
