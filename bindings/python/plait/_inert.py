"""onnxruntime's settings for the process, which have nothing to set here."""


def set_default_logger_severity(severity: int, /) -> None:
    """Has no effect. Plait keeps no log: it raises exceptions, and warns through `warnings`."""


def set_default_logger_verbosity(verbosity: int, /) -> None:
    """Has no effect, since Plait keeps no log."""


def disable_telemetry_events() -> None:
    """Has no effect, since Plait sends nothing anywhere."""


def enable_telemetry_events() -> None:
    """Has no effect, since Plait sends nothing anywhere."""


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None
) -> None:
    """Has no effect, since Plait needs no library of CUDA's but the driver."""
