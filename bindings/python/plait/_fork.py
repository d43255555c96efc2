"""What a forked child needs to go on with its parent's objects.

The child has a core of its own, which knows none of the parent's handles. So each object makes its
handle again when it finds that it is inherited, and a child pays only for what it uses.
"""

import abc
import os
import threading
from typing import Generic, TypeVar

from plait import _library

_Handle = TypeVar("_Handle")

_process = object()  # Unlike a process's number, it is never that of an ancestor.


def _note_fork() -> None:
    global _process
    _process = object()


os.register_at_fork(after_in_child=_note_fork)


class Lock:
    """A reentrant lock that is free in a child, whichever of the parent's threads held it."""

    __slots__ = ("_by_process",)

    def __init__(self) -> None:
        self._by_process = {_process: threading.RLock()}

    def here(self) -> threading.RLock:
        """Returns this process's, for a `with` statement."""
        locks = self._by_process
        return locks.get(_process) or locks.setdefault(_process, threading.RLock())


class Renewed(abc.ABC, Generic[_Handle]):
    """The owner of a handle that each process makes for itself."""

    __slots__ = ("_handle", "_lock")

    def __init__(self, handle: _Handle) -> None:
        self._handle, self._lock = handle, Lock()

    def _here(self) -> _Handle:
        """Returns this process's."""
        if _library.is_inherited(self._handle):
            with self._lock.here():
                if _library.is_inherited(self._handle):
                    self._handle = self._renew()
        return self._handle

    @abc.abstractmethod
    def _renew(self) -> _Handle:
        """Returns a handle that does in this process what the parent's did in that one."""
