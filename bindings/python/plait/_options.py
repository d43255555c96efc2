"""Session options and execution providers, as onnxruntime spells them."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from plait import _library
from plait._errors import InvalidArgumentError

Provider = str | tuple[str, Mapping[Any, Any]]

_CPU = "CPUExecutionProvider"

# The keys of onnxruntime's that mean something here, and their names in plait.h.
_CONFIG_KEYS = {"session.model_external_initializers_file_folder_path": "weights_dir"}


class SessionOptions:
    """How to open a session. Changing them has no effect on sessions that are open already."""

    # A misspelt option is an error, as in onnxruntime.
    __slots__ = ("_config", "intra_op_num_threads")

    def __init__(self) -> None:
        self.intra_op_num_threads: int = 0
        """How many threads compute, the caller's included. 0 is one for each usable processor."""
        self._config: dict[str, str] = {}

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Sets one of onnxruntime's configuration keys. Those that Plait lacks have no effect.

        "session.model_external_initializers_file_folder_path" is the folder of external weights.
        """
        self._config[key] = value


def library_options(options: SessionOptions) -> _library.Options:
    """Returns the options as the library takes them."""
    if not isinstance(options, SessionOptions):
        raise TypeError(f"sess_options is {options!r}, expected a plait.SessionOptions")
    settings = {_CONFIG_KEYS[k]: v for k, v in options._config.items() if k in _CONFIG_KEYS}
    settings["threads"] = str(options.intra_op_num_threads)
    handle = _library.Options()
    _library.options_create(handle)
    for key, value in settings.items():
        _library.options_set(handle, _library.encode(key), _library.encode(value))
    return handle


def get_available_providers() -> list[str]:
    """Returns the names of the execution providers that a session can use."""
    return [_CPU]


def check_providers(
    providers: Sequence[Provider], provider_options: Sequence[Mapping[Any, Any]] | None
) -> None:
    """Warns of providers that Plait lacks, and refuses a list that has only such."""
    if isinstance(providers, str):
        raise TypeError(f"providers is a str, expected a list such as [{providers!r}]")
    if provider_options and len(provider_options) != len(providers):
        raise InvalidArgumentError(
            f"provider_options has {len(provider_options)} items, "
            f"expected {len(providers)}: one for each of providers"
        )
    names = [provider[0] if isinstance(provider, tuple) else provider for provider in providers]
    if _CPU not in names:
        raise InvalidArgumentError(f"providers is {names}, but Plait has only {_CPU!r}")
    for name in names:
        if name != _CPU:
            warnings.warn(f"Plait has no provider {name!r}, and uses {_CPU!r}", stacklevel=3)
