"""The part of a session that opens its model, and describes it."""

import ctypes
import functools
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from plait import _library
from plait._buffer import CPU
from plait._metadata import ModelMetadata, read_metadata
from plait._opening import Model, Recipe, Source
from plait._options import SessionOptions, snapshot
from plait._ports import NodeArg, read_ports
from plait._providers import CPU_PROVIDER, CUDA_PROVIDER, Provider, choose
from plait._request import Signature
from plait._types import parse

_Self = TypeVar("_Self")

# The further keywords of onnxruntime's sessions, which have no effect.
_TUNING = {"disabled_optimizers", "enable_fallback", "read_config_from_model"}


class OpenModel:
    """The base of InferenceSession."""

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
        **kwargs: Any,
    ) -> None:
        """Opens a model of any format that Plait reads, from a path or from the bytes of its file.

        `providers` lists names, or tuples of a name and options, of which the first that can be
        used is taken: "CUDAExecutionProvider", or "CPUExecutionProvider", which is the default.
        """
        choice, options = choose(providers, provider_options), snapshot(sess_options)
        for name in sorted(kwargs.keys() - _TUNING):
            warnings.warn(f"InferenceSession has no argument {name!r}", stacklevel=2)
        if options.optimized_model_filepath:
            warnings.warn(
                "Plait writes no optimized_model_filepath: see plait.convert", stacklevel=2
            )
        model = path_or_bytes if isinstance(path_or_bytes, bytes) else os.fsdecode(path_or_bytes)
        self._open(Recipe(model, options, choice))

    def _open(self, recipe: Recipe) -> None:
        model = Model(recipe)
        if model.fallback:
            warnings.warn(
                f"{CUDA_PROVIDER}: {model.fallback}; the session runs on the CPU", stacklevel=3
            )
        self._own(model, recipe.anchored())

    def _own(self, model: Model, recipe: Recipe) -> None:
        opened = model.session(recipe.entry)
        handle, sizes, device = opened._here(), recipe.options._sizes, model.device
        self._inputs = read_ports(
            handle, _library.session_input_count, _library.session_input, sizes
        )
        self._outputs = read_ports(
            handle, _library.session_output_count, _library.session_output, sizes
        )
        types = {port.name: parse(port.type) for port in self._inputs}
        streams = {} if device == CPU else {device: recipe.choice.stream}
        self._signature = Signature(types, self._outputs, streams)
        # Neither _direct nor the library would put an array in an optional.
        direct = not handle.operators and not any(each.items for each in types.values())
        self._direct_handle = handle.value if direct else None
        self._opened_model, self._opened, self._recipe = model, opened, recipe

    @property
    def _handle(self) -> _library.Session:
        handle = self._opened._here()
        if self._direct_handle:
            self._direct_handle = handle.value  # In a forked child, it is a new one.
        return handle

    def __getstate__(self) -> dict[str, Any]:
        made = ("_direct_handle", "_inputs", "_opened", "_opened_model", "_outputs", "_signature")
        return {name: value for name, value in vars(self).items() if name not in made}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open(self._recipe)

    def __copy__(self: _Self) -> _Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def get_inputs(self) -> list[NodeArg]:
        """Returns the inputs that a run must be given."""
        return list(self._inputs)

    def get_outputs(self) -> list[NodeArg]:
        """Returns the outputs that a run can give."""
        return list(self._outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        """Returns the inputs that have defaults in the model, which a run may be given too."""
        sizes = self._recipe.options._sizes
        return read_ports(self._handle, _library.overridable_count, _library.overridable, sizes)

    @functools.cached_property
    def _model_path(self) -> str | None:
        # It is private in onnxruntime too, but Optimum and kokoro-onnx read it.
        return self._recipe.model if isinstance(self._recipe.model, str) else None

    def get_modelmeta(self) -> ModelMetadata:
        """Returns what the file says about the model."""
        return read_metadata(self._handle)

    def get_session_options(self) -> SessionOptions:
        """Returns a copy of the options that the session was opened with."""
        return snapshot(self._recipe.options)

    def get_entries(self) -> list[str]:
        """Returns the names of the model's entries, which LiteRT calls signatures."""
        names, count = ctypes.POINTER(ctypes.c_char_p)(), ctypes.c_size_t()
        _library.session_entry_names(self._handle, names, count)
        return [_library.decode(names[index]) for index in range(count.value)]

    def get_providers(self) -> list[str]:
        """Returns the names of the execution providers in use, the main one first."""
        return list(self.get_provider_options())

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        """Returns the options of each provider that the session uses."""
        choice = self._recipe.choice
        cuda = {"device_id": "0", **choice.cuda_options, "precision": choice.precision}
        return ({CUDA_PROVIDER: cuda} if self._signature.streams else {}) | {CPU_PROVIDER: {}}

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[Any, Any]] | None = None,
    ) -> None:
        """Opens the model again, with other providers. Call it while no run is in progress."""
        self._open(replace(self._recipe, choice=choose(providers, provider_options)))

    def disable_fallback(self) -> None:
        """Has no effect: a run that fails is never tried again with another provider."""

    def enable_fallback(self) -> None:
        """Has no effect: a run that fails is never tried again with another provider."""
