"""A Ray cluster on this machine, for the tests and the benchmark. Import this before Ray."""

import contextlib
import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

LOOPBACK = Path(__file__).parents[1] / "ray" / "loopback"

_SETTINGS = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
}
_SYSTEM = {
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 300,  # so that a lost node is missed soon
}
_PATIENCE_SECONDS = 120


def confined_ray() -> Any:
    """Imports Ray, unless this process is outside LOOPBACK."""
    if (
        [name for _, name in socket.if_nameindex()] != ["lo"]
        or not _SETTINGS.items() <= os.environ.items()
        or not (Path.home() / "ray_bootstrap_config.yaml").exists()
    ):
        sys.exit(f"Ray would call out from here: run this through {LOOPBACK}")
    import ray.cluster_utils

    return ray


@contextlib.contextmanager
def local_cluster(head: str, *others: str, cpus: int) -> Iterator[Any]:
    """Yields a new cluster with nodes of these names. This process is a driver on its head."""
    ray = confined_ray()
    cluster = ray.cluster_utils.Cluster()
    try:
        add_node(cluster, head, cpus, no_monitor=True, _system_config=_SYSTEM)
        for name in others:
            add_node(cluster, name, cpus)
        ray.init(cluster.address, _node_ip_address="127.0.0.1", include_dashboard=False)
        yield cluster
    finally:
        ray.shutdown()
        cluster.shutdown()


def add_node(cluster: Any, name: str, cpus: int, **more: Any) -> Any:
    """Starts a node that has a resource of this name, and returns it."""
    return cluster.add_node(
        num_cpus=cpus,
        num_gpus=1,  # which Ray only counts
        object_store_memory=128 << 20,
        resources={name: 100},
        node_ip_address="127.0.0.1",
        include_dashboard=False,
        **more,
    )


def stage_actors() -> list[Any]:
    """Returns the actors of the only pipeline that is open, in order."""
    ray = confined_ray()
    names = [name for name in ray.util.list_named_actors() if name.startswith("plait-")]
    return [ray.get_actor(name) for name in sorted(names)]


def inside(actor: Any, function: Callable[[], Any]) -> Any:
    """Returns what a function gives in an actor's process."""
    return confined_ray().get(actor.__ray_call__.remote(lambda _: function()))


def eventually(condition: Callable[[], object]) -> None:
    """Waits for something that Ray does in the background."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"{condition} never held")
        time.sleep(0.05)
