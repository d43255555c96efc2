"""Runs that go on while their caller does something else.

They call into Python from the library's threads, which is fatal once the interpreter is being torn
down. So all are stopped, and waited for, before that.
"""

import atexit
import collections
import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable, Generator, Iterator
from typing import Any

from plait import _fork, _library
from plait._errors import Error
from plait._operators import is_computing
from plait._request import Request, Results
from plait._run_options import RunOptions

_active: "set[AsyncRun | _Queue]" = set()
_exiting = False


class AsyncRun:
    """A run that reports to a function, with its results and its error's message."""

    def __init__(
        self,
        session: _library.Session,
        request: Request,
        options: RunOptions,
        report: Callable[[Results, str], object],
    ) -> None:
        self._session, self._request, self._options = session, request, options
        self._report = report
        self._over = threading.Event()

    def start(self) -> None:
        """Starts the run. `report` is called once, unless the library refuses it here."""
        started = False
        try:
            _admit(self)
            arguments = self._request.begin()
            started = True  # Ctrl-C is raised after the call, when the run is under way.
            _library.session_run_async(self._session, *arguments, _FINISH, self)
        except BaseException as error:
            if not started or isinstance(error, Error):
                self._request.end()
                self._leave()
            raise
        if _exiting:
            self.stop()

    def stop(self) -> None:
        """Cancels the run, and waits for its report."""
        self._options.terminate = True
        self._over.wait()

    def finish(self, status: int | None, outputs: Any, count: int) -> None:
        """Reports the end of the run."""
        try:
            self._request.outputs[:] = outputs[:count]
            results, message = self._request.read(self._request.end()), ""
            try:
                _library.raise_status(status)
            except Error as error:
                message = str(error)
            with contextlib.suppress(SystemExit):  # As any thread does.
                self._report(results, message)
        finally:
            self._leave()

    def _leave(self) -> None:
        _active.discard(self)
        self._over.set()


_FINISH = _library.Callback(AsyncRun.finish)


class _Queue:
    """A plait_queue, and the requests that are in it."""

    def __init__(self, session: _library.Session) -> None:
        self._session = session
        self.requests: collections.deque[Request] = collections.deque()
        self._handle = ctypes.c_void_p()
        self._releasing = _fork.Lock()  # Only the first release waits for the runs.

    def open(self, capacity: int) -> None:
        _library.queue_create(self._session, min(capacity, sys.maxsize), self._handle)
        _admit(self)

    def push(self, request: Request) -> None:
        self.requests.append(request)
        _library.queue_push(self._handle, *request.begin())

    def pop(self) -> Results:
        outputs = self.requests[0].outputs
        _library.queue_pop(self._handle, outputs, len(outputs), ctypes.c_bool())
        request = self.requests.popleft()
        return request.read(request.end())

    def drain(self) -> Iterator[Results]:
        while self.requests:
            yield self.pop()

    def stop(self) -> None:
        with self._releasing.here():
            _library.queue_release(self._handle)

    def close(self) -> None:
        self.stop()
        _active.discard(self)
        while self.requests:
            self.requests.popleft().end()


def stream(
    session: _fork.Renewed[_library.Session], requests: Iterator[Request], capacity: int
) -> Generator[Results, None, None]:
    """Yields the results of the requests in order, with up to `capacity` of them in flight."""
    queue = _Queue(session._here())
    try:
        queue.open(capacity)
        while True:
            try:
                request = next(requests, None)
            except Exception:
                # The source's failure takes its turn, after the results of its earlier feeds.
                yield from queue.drain()
                raise
            if request is None:
                break
            queue.push(request)
            if len(queue.requests) == capacity:
                yield queue.pop()
        yield from queue.drain()
    except Error:
        _end_daemon_at_exit()
        raise
    finally:
        if queue.requests and is_computing():
            # The collector may drop a stream inside one of its own runs, which closing waits for.
            threading.Thread(target=queue.close).start()
        else:
            queue.close()


def _admit(work: AsyncRun | _Queue) -> None:
    # In this order, either _stop_all sees the work, or the work sees that it has begun.
    _active.add(work)
    _end_daemon_at_exit()


def _end_daemon_at_exit() -> None:
    if _exiting and threading.current_thread() is not threading.main_thread():
        raise SystemExit  # It ends a thread quietly.


@atexit.register
def _stop_all() -> None:
    global _exiting
    _exiting = True
    for work in list(_active):
        work.stop()


# A forked child has none of the threads that would end these.
os.register_at_fork(after_in_child=_active.clear)
