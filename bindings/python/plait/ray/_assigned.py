"""Sessions that keep to what Ray gave their actor."""

from collections.abc import Sequence

import ray

from plait._opening import Source
from plait._options import SessionOptions, snapshot
from plait._providers import CUDA_PROVIDER, Provider
from plait._session import InferenceSession


def open_as_assigned(
    model: Source, sess_options: SessionOptions | None, providers: Sequence[Provider] | None
) -> InferenceSession:
    """Opens a model. In an actor, the defaults are a thread for each of its CPUs, and its GPU.

    Ray's CPUs are only counted, and not fenced, so each session would otherwise take them all.
    """
    options = snapshot(sess_options)
    if ray.is_initialized() and (context := ray.get_runtime_context()).get_actor_id():
        assigned = context.get_assigned_resources()
        options.intra_op_num_threads = options.intra_op_num_threads or max(
            1, int(assigned.get("CPU", 0))
        )
        if assigned.get("GPU") and not providers:
            providers = [CUDA_PROVIDER]
    return InferenceSession(model, options, providers)
