"""Session options and execution providers, as onnxruntime spells them."""

import enum
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from numpy.typing import DTypeLike

from plait import _library
from plait._errors import InvalidArgumentError
from plait._operators import Operator

Provider = str | tuple[str, Mapping[Any, Any]]

_CPU = "CPUExecutionProvider"

# The keys of onnxruntime's that mean something here, and their names in plait.h.
_CONFIG_KEYS = {"session.model_external_initializers_file_folder_path": "weights_dir"}


class ExecutionMode(enum.IntEnum):
    """Whether a model's independent branches run side by side. The results are the same."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1
    AUTO = 2
    """Whichever of the two proves faster."""


_EXECUTIONS = {
    ExecutionMode.ORT_SEQUENTIAL: "serial",
    ExecutionMode.ORT_PARALLEL: "parallel",
    ExecutionMode.AUTO: "auto",
}


class SessionOptions:
    """How to open a session. Changing them has no effect on sessions that are open already."""

    # A misspelt option is an error, as in onnxruntime.
    __slots__ = (
        "_config",
        "_operators",
        "enable_profiling",
        "execution_mode",
        "intra_op_num_threads",
        "memory_limit",
        "profile_file_prefix",
    )

    def __init__(self) -> None:
        self.intra_op_num_threads: int = 0
        """How many threads compute, the caller's included. 0 is one for each usable processor."""
        self.execution_mode: ExecutionMode = ExecutionMode.AUTO
        self.memory_limit: int = 0
        """The most bytes of working memory, for all runs and states together. 0 is no limit."""
        self.enable_profiling: bool = False
        """Whether runs are traced, until InferenceSession.end_profiling."""
        self.profile_file_prefix: str | os.PathLike[str] = "plait_profile"
        """How the path of the trace begins."""
        self._config: dict[str, str] = {}
        self._operators: tuple[Operator, ...] = ()

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Sets one of onnxruntime's configuration keys. Those that Plait lacks have no effect.

        "session.model_external_initializers_file_folder_path" is the folder of external weights.
        """
        self._config[key] = value

    def register_custom_op(
        self,
        domain: str,
        name: str,
        function: Callable[..., Any],
        *,
        attributes: Mapping[str, type] | None = None,
        output_types: Sequence[DTypeLike | None] = (),
    ) -> None:
        """Adds an operator that a Python function computes, on any thread and on several at once.

        The function gets a node's inputs in order, as arrays or None for an absent one, and returns
        an array, or a tuple of one for each output. It gets, by keyword, those of `attributes` that
        the node has. Their kinds are int, float, str, list[int], list[float], list[str] and
        numpy.ndarray. `output_types` lets the nodes after it be optimized; without an output's
        type, each call picks it.
        """
        self._operators += (Operator(domain, name, function, attributes or {}, output_types),)


def library_options(options: SessionOptions) -> _library.Options:
    """Returns the options as the library takes them."""
    if not isinstance(options, SessionOptions):
        raise TypeError(f"sess_options is {options!r}, expected a plait.SessionOptions")
    if not isinstance(mode := options.execution_mode, ExecutionMode):
        raise TypeError(f"execution_mode is {mode!r}, expected a plait.ExecutionMode")
    settings = {_CONFIG_KEYS[k]: v for k, v in options._config.items() if k in _CONFIG_KEYS}
    settings["threads"] = str(options.intra_op_num_threads)
    settings["execution"] = _EXECUTIONS[mode]
    settings["memory_limit"] = str(options.memory_limit)
    if options.enable_profiling:
        # To the library, an empty prefix means no trace.
        settings["trace_prefix"] = os.fsdecode(options.profile_file_prefix) or "./"
    handle = _library.Options()
    _library.options_create(handle)
    for key, value in settings.items():
        _library.options_set(handle, _library.encode(key), _library.encode(value))
    for operator in options._operators:
        _library.options_add_operator(handle, operator.describe())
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
