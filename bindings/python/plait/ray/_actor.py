"""The process that runs one stage.

Its failures are returned, and not raised: Ray would wrap them in types of its own, and log those
that follow from them in later stages as unhandled. What Ray raises is then always a loss.
"""

import collections
import json
import tempfile
from collections.abc import Sequence
from typing import Any

import ray

from plait._errors import CancelledError, Error, FileError
from plait._options import SessionOptions
from plait._providers import Provider
from plait._run_options import RunOptions
from plait._session import InferenceSession, MemoryUsage
from plait.ray._assigned import open_as_assigned
from plait.ray._parcels import Values, unpack
from plait.ray._wiring import Ports, Step

CONTROL = "control"
"""The group of methods that answer while a run is going on."""

_REMEMBERED_STOPS = 1024  # To forget one only lets its runs finish.


class LostError(Exception):
    """A stage lost its process, its part or its inputs, so another try may succeed."""


class StageActor:
    """Starts empty, also when Ray restarts it, and is then sent its part."""

    def __init__(
        self,
        name: str,
        size: int,
        sess_options: SessionOptions | None,
        providers: Sequence[Provider] | None,
    ) -> None:
        node = ray.get_runtime_context().get_node_id()
        self._label = f"{name} (Ray node {node[:8]} at {ray.util.get_node_ip_address()})"
        self._options, self._providers = sess_options, providers
        # It has no name, so it goes with the process, however that ends.
        self._file = tempfile.TemporaryFile(prefix="plait-")  # noqa: SIM115
        self._size, self._received = size, 0
        self._session: InferenceSession | None = None
        self._running: tuple[int, RunOptions] | None = None
        self._stopped: collections.deque[int] = collections.deque(maxlen=_REMEMBERED_STOPS)

    @ray.method(concurrency_group=CONTROL)  # type: ignore[untyped-decorator]
    def received(self) -> int:
        """Returns how many bytes of its part it has."""
        return self._received

    def receive(self, offset: int, piece: bytes) -> int | Exception:
        """Takes a piece of its part, if that is the next one, and returns how many bytes it has."""
        if offset == self._received:
            try:
                self._file.seek(offset)
                self._file.write(piece)
                self._file.flush()
            except OSError as error:
                folder = tempfile.gettempdir()
                return FileError(f"{self._label}: cannot keep its part in {folder}: {error}")
            self._received += len(piece)
        return self._received

    def ports(self) -> Ports | Exception:
        """Opens its part, and describes it."""
        if isinstance(session := self._open(), Exception):
            return session
        about = session.get_modelmeta().custom_metadata_map
        whole = (json.loads(about[key]) for key in ("plait.inputs", "plait.outputs"))
        return Ports(session.get_inputs(), session.get_outputs(), *whole)

    def memory_usage(self) -> MemoryUsage | Exception:
        """Returns that of its session."""
        session = self._open()
        return session if isinstance(session, Exception) else session.memory_usage()

    def run(self, stream: int, step: Step, *inputs: Values | bytes | None) -> Any:
        """Returns the caller's values or a failure, and then each parcel for later stages."""
        outcome = self._compute(stream, step, unpack(inputs))
        returns: list[Values | Exception | None]
        if isinstance(outcome, Exception):
            returns = [outcome, *[None] * len(step.sends)]
        else:
            returns = [{n: outcome[n] for n in names} for names in (step.returns, *step.sends)]
        return returns if step.sends else returns[0]

    @ray.method(concurrency_group=CONTROL)  # type: ignore[untyped-decorator]
    def stop(self, stream: int) -> None:
        """Cancels the runs of a stream: the one in progress, and those that are yet to come."""
        # In this order, either _compute sees the stop, or this sees the run.
        self._stopped.append(stream)
        if (running := self._running) and running[0] == stream:
            running[1].terminate = True

    def _compute(self, stream: int, step: Step, feeds: Values | None) -> Values | Exception:
        if not self._running or self._running[0] != stream:
            self._running = stream, RunOptions()
        if stream in self._stopped:
            return CancelledError(f"{self._label}: the run was cancelled")
        if feeds is None:
            return CancelledError(f"{self._label}: an earlier stage failed")
        if isinstance(session := self._open(), Exception):
            return session
        try:
            results = session.run(step.outputs, feeds, self._running[1])
        except (Error, TypeError) as error:
            return type(error)(f"{self._label}: {error}")
        return dict(zip(step.outputs, results, strict=True))

    def _open(self) -> InferenceSession | Exception:
        if self._received < self._size:
            return LostError("its actor was restarted")
        if self._session is None:
            path = f"/proc/self/fd/{self._file.fileno()}"
            try:
                self._session = open_as_assigned(path, self._options, self._providers)
            except (Error, TypeError) as error:
                return type(error)(f"{self._label}: {str(error).replace(path, 'its part')}")
        return self._session
