"""Plait on a Ray cluster: a model in stages, or replicas of a whole one."""

try:
    import ray.actor as _  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"plait.ray needs Ray ({error}): install Plait with its extra, as by "
        "pip install './bindings/python[ray]' in a checkout",
        name=error.name,
    ) from error

from plait.ray._pipeline import Pipeline
from plait.ray._predictor import Predictor
from plait.ray._stages import Stage, StageUnavailableError

__all__ = ["Pipeline", "Predictor", "Stage", "StageUnavailableError"]
