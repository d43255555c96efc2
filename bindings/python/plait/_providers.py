"""onnxruntime's execution providers, as the devices of plait.h."""

import ctypes
import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from plait import _library
from plait._buffer import CPU
from plait._errors import Error, InvalidArgumentError

Provider = str | tuple[str, Mapping[Any, Any]]

CPU_PROVIDER, CUDA_PROVIDER = "CPUExecutionProvider", "CUDAExecutionProvider"

_FLAGS = {"1": True, "true": True, "0": False, "false": False}

# The options of onnxruntime's for CUDA that have no effect.
_CUDA_TUNING = {
    *("arena_extend_strategy", "gpu_mem_limit", "do_copy_in_default_stream", "enable_cuda_graph"),
    *("gpu_external_alloc", "gpu_external_free", "gpu_external_empty_cache"),
    *("cudnn_conv_algo_search", "cudnn_conv_use_max_workspace", "cudnn_conv1d_pad_to_nc1d"),
    *("tunable_op_enable", "tunable_op_tuning_enable", "tunable_op_max_tuning_duration_ms"),
    *("enable_skip_layer_norm_strict_mode", "prefer_nhwc", "fuse_conv_bias", "sdpa_kernel"),
    *("has_user_compute_stream", "use_ep_level_unified_stream"),
}


@dataclass(frozen=True)
class Choice:
    """Where a program wants a session to run."""

    devices: str = CPU
    """As the option "device" of plait.h lists them."""
    precision: str = "tf32"
    stream: int = 0
    cuda_options: Mapping[str, str] = field(default_factory=dict)
    """As they were given."""


def get_available_providers() -> list[str]:
    """Returns the names of the execution providers that a session can use, the best first."""
    try:
        # Without a driver the core need not start, which a later fork would make it do again.
        ctypes.CDLL(os.environ.get("PLAIT_CUDA_DRIVER") or "libcuda.so.1")
        _library.device_check(b"cuda")
    except (OSError, Error):
        return [CPU_PROVIDER]
    return [CUDA_PROVIDER, CPU_PROVIDER]


def get_all_providers() -> list[str]:
    """Returns the names of the execution providers that Plait has, usable here or not."""
    return [CUDA_PROVIDER, CPU_PROVIDER]


def get_device() -> str:
    """Returns "GPU" if a session can use CUDA, and otherwise "CPU"."""
    return "GPU" if CUDA_PROVIDER in get_available_providers() else "CPU"


def choose(
    providers: Sequence[Provider] | None, provider_options: Sequence[Mapping[Any, Any]] | None
) -> Choice:
    """Reads a list of providers. It warns of those that Plait lacks, and refuses only such."""
    if not providers:
        return Choice()
    listed = _by_name(providers, provider_options)
    known = [name for name in listed if name in get_all_providers()]
    if not known:
        raise InvalidArgumentError(
            f"providers is {list(listed)}, but Plait has only {get_all_providers()}"
        )
    for name in listed:
        if name not in known:
            warnings.warn(f"Plait has no provider {name!r}, and passes it over", stacklevel=3)
    if known[0] == CPU_PROVIDER:
        return Choice()

    try:
        return _on_cuda(listed[CUDA_PROVIDER], or_cpu=CPU_PROVIDER in known)
    except InvalidArgumentError as error:
        if CPU_PROVIDER not in known:
            raise
        warnings.warn(f"{error}; the session runs on the CPU", stacklevel=3)
        return Choice()


def _on_cuda(options: Mapping[Any, Any], or_cpu: bool) -> Choice:
    given = {str(key): str(value) for key, value in options.items()}
    left = dict(given)
    device = f"cuda:{_number(left, 'device_id')}"
    stream = _number(left, "user_compute_stream")
    tf32 = _flag(left, "use_tf32", default=True)
    precision = left.pop("precision", "tf32" if tf32 else "float32")
    if precision == "tf32" and not tf32:
        raise InvalidArgumentError(f"{CUDA_PROVIDER}: precision is 'tf32', but use_tf32 is off")
    for key in sorted(left.keys() - _CUDA_TUNING):
        warnings.warn(f"{CUDA_PROVIDER} has no option {key!r}", stacklevel=4)
    return Choice(f"{device},{CPU}" if or_cpu else device, precision, stream, given)


def _by_name(
    providers: Sequence[Provider], provider_options: Sequence[Mapping[Any, Any]] | None
) -> dict[str, Mapping[Any, Any]]:
    if isinstance(providers, str):
        raise TypeError(f"providers is a str, expected a list such as [{providers!r}]")
    if provider_options and len(provider_options) != len(providers):
        raise InvalidArgumentError(
            f"provider_options has {len(provider_options)} items, "
            f"expected {len(providers)}: one for each of providers"
        )
    listed: dict[str, Mapping[Any, Any]] = {}
    for provider, more in zip(providers, provider_options or [{}] * len(providers), strict=True):
        name, options = provider if isinstance(provider, tuple) else (provider, {})
        listed.setdefault(str(name), {**(options or {}), **(more or {})})
    return listed


def _number(options: dict[str, str], key: str) -> int:
    if not (text := options.pop(key, "0")).isdecimal():
        raise InvalidArgumentError(f"{CUDA_PROVIDER}: {key} is {text!r}, expected a whole number")
    return int(text)


def _flag(options: dict[str, str], key: str, default: bool) -> bool:
    if (text := options.pop(key, str(default))).lower() not in _FLAGS:
        raise InvalidArgumentError(f"{CUDA_PROVIDER}: {key} is {text!r}, expected 1 or 0")
    return _FLAGS[text.lower()]
