"""The driver's hold on the stages: their places, their actors and their parts."""

import math
import os
import threading
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import ray
from ray.exceptions import ActorUnavailableError, GetTimeoutError, RayError
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from plait._errors import Error, InvalidArgumentError
from plait._options import SessionOptions, snapshot
from plait._providers import Provider
from plait.ray._actor import CONTROL, LostError, StageActor

_T = TypeVar("_T")

_PIECE_BYTES = 16 << 20
_POLL_SECONDS = 0.1


class StageUnavailableError(Error):
    """Ray found no place for a stage in time, or a run lost a stage at each of its tries."""

    __module__ = "plait.ray"


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What Ray reserves for one stage, and how its session is opened."""

    num_cpus: float = 1
    num_gpus: float = 0
    resources: Mapping[str, float] = field(default_factory=dict)
    """Any others of Ray's, such as "memory" in bytes, or one that only some nodes have."""
    sess_options: SessionOptions | None = None
    """In place of the pipeline's. Unless they set threads, there is one for each CPU."""
    providers: Sequence[Provider] | None = None
    """As for a session. The default is CUDA if the stage has a GPU."""

    def __post_init__(self) -> None:
        if self.resources.keys() & {"CPU", "GPU"}:
            raise InvalidArgumentError("resources has CPU or GPU: give num_cpus or num_gpus")
        bundle = _bundle(self)
        if not bundle or not all(0 < amount < math.inf for amount in bundle.values()):
            raise InvalidArgumentError(f"a stage asks for {bundle}, expected amounts above 0")


def _bundle(stage: Stage) -> dict[str, float]:
    amounts = {"CPU": stage.num_cpus, "GPU": stage.num_gpus, **stage.resources}
    return {name: amount for name, amount in amounts.items() if amount}


def connection() -> tuple[str, str] | None:
    """Returns what tells one `ray.init` from another. Without one, any call would start Ray."""
    if not ray.is_initialized():
        return None
    context = ray.get_runtime_context()
    return context.get_node_id(), context.get_job_id()


class Stages:
    """The actors of one pipeline, which Ray places and restarts.

    Ray is told to retry no call. One that it retried would wait for ever for a node that never
    comes back, whereas these fail at once, and `persist` retries with a deadline.
    """

    def __init__(self, start_timeout: float, retries: int) -> None:
        self._timeout, self._retries = start_timeout, retries
        self._connection = connection()
        self._parts: list[_Part] = []
        self._group: Any = None
        self._closed = False
        self.actors: list[Any] = []

    def start(
        self, paths: Sequence[Path], stages: Sequence[Stage], usual: SessionOptions | None
    ) -> None:
        """Asks for an actor for each file. The files may then be deleted."""
        for path in paths:
            self._parts.append(_Part(path))
        # Together, so that no stage takes the only place that would have served another.
        self._group = ray.util.placement_group(list(map(_bundle, stages)), strategy="SPREAD")
        actor_class = ray.remote(concurrency_groups={CONTROL: 1})(StageActor)
        prefix = f"plait-{uuid.uuid4().hex[:12]}"
        for index, (part, stage) in enumerate(zip(self._parts, stages, strict=True)):
            placed = actor_class.options(
                name=f"{prefix}/{part.name}",
                num_cpus=stage.num_cpus,
                num_gpus=stage.num_gpus,
                scheduling_strategy=PlacementGroupSchedulingStrategy(self._group, index),
                max_restarts=-1,
                max_task_retries=0,
                enable_task_events=False,  # They would report every run to the head node.
                allow_out_of_order_execution=True,
            )
            options = snapshot(stage.sess_options or usual)
            self.actors.append(placed.remote(part.name, part.size, options, stage.providers))

    def supply(self) -> None:
        """Waits until every actor runs, and sends each what it lacks of its part."""
        deadline = time.monotonic() + self._timeout
        received = [self._await_actor(index, deadline) for index in range(len(self.actors))]
        for index, part in enumerate(self._parts):
            if received[index] < part.size:
                self._send(index)

    def persist(self, attempt: Callable[[bool], _T]) -> _T:
        """Calls attempt(False), and after each loss restores the stages and calls attempt(True)."""
        losses = 0
        while True:
            self.check_open()
            try:
                if losses:
                    self.supply()
                return attempt(losses > 0)
            except LostError as loss:
                self.check_open()
                if (losses := losses + 1) > self._retries:
                    raise StageUnavailableError(
                        f"gave up, with retries={self._retries}: {loss}"
                    ) from loss.__cause__

    def get(self, index: int, reference: Any) -> Any:
        """Returns a stage's answer, or raises its failure."""
        try:
            answer = ray.get(reference)
        except RayError as error:
            raise self._lost(index, error) from error
        if isinstance(answer, LostError):
            raise self._lost(index, answer)
        if isinstance(answer, Exception):
            raise answer
        return answer

    def ask_all(self, method: str) -> list[Any]:
        """Returns each actor's answer to a method that has no arguments."""
        asked = [getattr(actor, method).remote() for actor in self.actors]
        return [self.get(index, reference) for index, reference in enumerate(asked)]

    def stop(self, stream: int) -> None:
        """Cancels the runs of a stream, without waiting."""
        if not self._closed and self._is_connected():
            for actor in self.actors:
                actor.stop.remote(stream)

    def check_open(self) -> None:
        """Raises if the actors are gone for good."""
        if self._closed:
            raise InvalidArgumentError("the pipeline is closed")
        if not self._is_connected():
            raise InvalidArgumentError("Ray was shut down, and the pipeline with it")

    def close(self) -> None:
        """Frees the actors, their places and the files."""
        self._closed = True
        try:
            if self._group and self._is_connected():
                for actor in self.actors:
                    ray.kill(actor)
                ray.util.remove_placement_group(self._group)
        finally:
            for part in self._parts:
                part.close()

    def _is_connected(self) -> bool:
        return connection() == self._connection

    def _await_actor(self, index: int, deadline: float) -> int:
        actor = self.actors[index]
        asked = actor.received.remote()
        while True:
            try:
                return int(ray.get(asked, timeout=_POLL_SECONDS))
            except GetTimeoutError:  # It has yet to start for the first time.
                pass
            except ActorUnavailableError:  # It has yet to start again.
                time.sleep(_POLL_SECONDS)
                asked = actor.received.remote()
            except RayError as error:
                raise self._lost(index, error) from error
            self.check_open()
            if time.monotonic() > deadline:
                raise StageUnavailableError(self._unplaced(index))

    def _send(self, index: int) -> None:
        part, actor = self._parts[index], self.actors[index]
        with part.lock:
            self.check_open()
            received = self.get(index, actor.received.remote())  # Another thread may have sent it.
            while received < part.size:
                received = self.get(index, actor.receive.remote(received, part.piece(received)))

    def _lost(self, index: int, reason: Exception) -> LostError:
        return LostError(f"{self._parts[index].name} was lost: {reason}")

    def _unplaced(self, index: int) -> str:
        bundles = zip(self._parts, self._group.bundle_specs, strict=True)
        asked = ", ".join(f"{part.name} for {bundle}" for part, bundle in bundles)
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        kinds = sorted({kind for bundle in self._group.bundle_specs for kind in bundle})
        most = {kind: max((node.get(kind, 0) for node in nodes), default=0) for kind in kinds}
        free = ray.available_resources()
        return (
            f"{self._parts[index].name} did not start within start_timeout={self._timeout:g} s. "
            f"The stages ask together: {asked}. The most that one node has is {most}, and the "
            f"cluster has { {kind: free.get(kind, 0) for kind in kinds} } free"
        )


class _Part:
    """A file that is kept open for restarts, so that it needs no name, and no memory."""

    def __init__(self, path: Path) -> None:
        self.name, self.size = path.stem, path.stat().st_size
        self._file = path.open("rb", buffering=0)
        self.lock = threading.RLock()  # A signal handler may close the pipeline inside it.

    def piece(self, offset: int) -> bytes:
        return os.pread(self._file.fileno(), _PIECE_BYTES, offset)

    def close(self) -> None:
        with self.lock:
            self._file.close()
