"""Builds Plait's libraries from the checkout, and puts them in the wheel."""

import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_LIBRARIES = ("libplait_python.so", "libplait_core.so")
_TOOLS = {"go": "Go (https://go.dev/dl)", "cmake": "CMake (https://cmake.org/download)"}


class LibrariesHook(BuildHookInterface):  # type: ignore[misc]
    """Runs CMake in a temporary folder, so that the checkout stays clean."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Builds the libraries, before the wheel is packed."""
        if version == "editable":
            raise SystemExit("Plait's libraries live inside its wheel: install it without -e.")
        if missing := [name for tool, name in _TOOLS.items() if not shutil.which(tool)]:
            raise SystemExit(f"Building Plait needs {' and '.join(missing)} on the PATH.")

        self._scratch = tempfile.TemporaryDirectory(prefix="plait-build-")
        folder = Path(self._scratch.name)
        checkout = Path(self.root).parents[1]
        _cmake("-S", checkout, "-B", folder, "-DCMAKE_BUILD_TYPE=Release")
        _cmake("--build", folder, "--target", "plait_python")

        for name in _LIBRARIES:
            build_data["force_include"][str((folder / name).resolve())] = f"plait/{name}"
        # The libraries are tied to the platform, but to no version of Python.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{platform}"
        build_data["pure_python"] = False

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Removes the build folder, after the wheel is packed."""
        self._scratch.cleanup()


def _cmake(*arguments: str | Path) -> None:
    if subprocess.run(["cmake", *arguments], check=False).returncode:
        raise SystemExit("Plait's libraries could not be built: CMake's reason is above.")
