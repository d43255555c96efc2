"""Plait under the name of onnxruntime, for libraries that import that."""

import importlib.util
import sys
from collections.abc import Mapping
from importlib.machinery import ModuleSpec

from plait import _errors

_NAME = "onnxruntime"
_ORIGIN = "plait"

# The release whose interface Plait follows. Libraries compare it with the least that they need.
_VERSION = "1.26.0"


class _NeverRaisedError(_errors.Error):
    """Stands for the failures of onnxruntime's that Plait does not have."""


_EXCEPTIONS = {
    "Fail": _errors.Error,  # onnxruntime raises it for failures of every kind.
    "InvalidArgument": _errors.InvalidArgumentError,
    "InvalidGraph": _errors.InvalidModelError,
    "InvalidProtobuf": _errors.InvalidModelError,
    "NoSuchFile": _errors.FileError,
    "NotImplemented": _errors.UnsupportedError,
    "RuntimeException": _errors.RunFailedError,
    **dict.fromkeys(("EPFail", "EngineError", "NoModel", "NotFound"), _NeverRaisedError),
    **dict.fromkeys(
        ("ModelLoaded", "ModelLoadCanceled", "ModelRequiresCompilation"), _NeverRaisedError
    ),
}


def install_as_onnxruntime() -> None:
    """Makes `import onnxruntime` give Plait, in this process, whether or not that is installed.

    Call it before anything imports onnxruntime. A second call does nothing.
    """
    if present := sys.modules.get(_NAME):
        if getattr(present.__spec__, "origin", None) == _ORIGIN:
            return
        raise _errors.UnsupportedError(
            "onnxruntime is imported already, and whatever imported it would go on using it: "
            "call plait.install_as_onnxruntime() before the imports that need it"
        )
    plait = sys.modules["plait"]
    public = {name: getattr(plait, name) for name in plait.__all__}
    _add(_NAME, {**public, "__version__": _VERSION})
    _add(f"{_NAME}.capi", {})
    _add(f"{_NAME}.capi.onnxruntime_inference_collection", public)
    _add(f"{_NAME}.capi.onnxruntime_pybind11_state", public | _EXCEPTIONS)
    _add(f"{_NAME}.capi._pybind_state", public | _EXCEPTIONS)


def _add(name: str, contents: Mapping[str, object]) -> None:
    # As a package with no folder, it lets no part of an installed onnxruntime be found.
    spec = ModuleSpec(name, None, origin=_ORIGIN, is_package=True)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    vars(module).update(contents)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)
