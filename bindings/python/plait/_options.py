"""Session options, as onnxruntime spells them."""

import copy
import enum
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import DTypeLike

from plait import _library
from plait._operators import Operator

# The one configuration key of onnxruntime's that means something here.
_WEIGHTS_FOLDER = "session.model_external_initializers_file_folder_path"

# The methods of onnxruntime's that programs call and Plait lacks, and what to do instead.
_ABSENT = {
    "add_initializer": "save the weights in the model, or make them inputs and feed them",
    "add_external_initializers": f"name the folder of the weights in {_WEIGHTS_FOLDER!r}",
    "register_custom_ops_library": "give each operator to register_custom_op",
}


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


class GraphOptimizationLevel(enum.IntEnum):
    """onnxruntime's levels. Plait optimizes fully at each of them."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionOrder(enum.IntEnum):
    """onnxruntime's orders of nodes. Plait picks its own for each of them."""

    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


class SessionOptions:
    """How to open a session. Changing them has no effect on sessions that are open already."""

    # A misspelt option is an error, as in onnxruntime.
    __slots__ = (
        "_config",
        "_operators",
        "_sizes",
        "enable_cpu_mem_arena",
        "enable_mem_pattern",
        "enable_mem_reuse",
        "enable_profiling",
        "execution_mode",
        "execution_order",
        "graph_optimization_level",
        "inter_op_num_threads",
        "intra_op_num_threads",
        "log_severity_level",
        "log_verbosity_level",
        "logid",
        "memory_limit",
        "optimized_model_filepath",
        "profile_file_prefix",
        "use_deterministic_compute",
        "use_per_session_threads",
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
        self._sizes: dict[str, int] = {}

        # These are onnxruntime's, and have no effect.
        self.enable_cpu_mem_arena: bool = True
        self.enable_mem_pattern: bool = True
        self.enable_mem_reuse: bool = True
        self.execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
        self.graph_optimization_level: GraphOptimizationLevel = (
            GraphOptimizationLevel.ORT_ENABLE_ALL
        )
        self.inter_op_num_threads: int = 0
        self.log_severity_level: int = -1
        self.log_verbosity_level: int = 0
        self.logid: str = ""
        self.optimized_model_filepath: str = ""
        self.use_deterministic_compute: bool = False
        self.use_per_session_threads: bool = True

    if not TYPE_CHECKING:  # A checker would take any name for one that is there.

        def __getattr__(self, name: str) -> Any:
            if name in _ABSENT:
                raise AttributeError(f"Plait has no SessionOptions.{name}: {_ABSENT[name]}")
            return object.__getattribute__(self, name)

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Sets one of onnxruntime's configuration keys. Those that Plait lacks have no effect.

        "session.model_external_initializers_file_folder_path" is the folder of external weights.
        """
        self._config[key] = value

    def get_session_config_entry(self, key: str) -> str:
        """Returns what a key was set to."""
        if key not in self._config:
            raise RuntimeError(f"the session options have no configuration key {key!r}")
        return self._config[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """Makes `get_inputs` and `get_outputs` give a size for a name. Runs may still vary it."""
        self._sizes[name] = operator.index(size)

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        """Has no effect, since Plait plans for the sizes that each run brings."""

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


def snapshot(options: SessionOptions | None) -> SessionOptions:
    """Returns a copy that means the same after the options, or the current folder, change."""
    if options is None:
        return SessionOptions()
    if not isinstance(options, SessionOptions):
        raise TypeError(f"sess_options is {options!r}, expected a plait.SessionOptions")
    kept = copy.copy(options)
    kept._config, kept._sizes = dict(options._config), dict(options._sizes)
    if folder := kept._config.get(_WEIGHTS_FOLDER):
        kept._config[_WEIGHTS_FOLDER] = str(Path(folder).absolute())
    return kept


def library_options(options: SessionOptions, **settings: str) -> _library.Options:
    """Returns the options, and further ones of plait.h, as the library takes them."""
    if not isinstance(mode := options.execution_mode, ExecutionMode):
        raise TypeError(f"execution_mode is {mode!r}, expected a plait.ExecutionMode")
    if _WEIGHTS_FOLDER in options._config:
        settings["weights_dir"] = options._config[_WEIGHTS_FOLDER]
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
    for each in options._operators:
        _library.options_add_operator(handle, each.describe())
    return handle
