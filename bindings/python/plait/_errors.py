"""One exception for each status code of plait.h."""

import itertools
import re
import traceback


class Error(Exception):
    """The base of Plait's exceptions. A session stays usable after any of them."""

    __module__ = "plait"

    def __init_subclass__(cls) -> None:
        # Tracebacks and pickles then use the public names.
        if cls.__module__ == __name__:
            cls.__module__ = "plait"


class InvalidArgumentError(Error, ValueError):
    """An option, or the name, type or shape of an input or output, is wrong."""


class FileError(Error, OSError):
    """A file is missing or cannot be read."""


class InvalidModelError(Error):
    """The file is not a model, or is a damaged or inconsistent one."""


class UnsupportedError(Error):
    """The model needs something that Plait lacks."""


class RunFailedError(Error):
    """A node cannot compute its result from these inputs."""


class OutOfMemoryError(Error, MemoryError):
    """The machine, or the session's memory_limit, cannot give the memory that is needed."""


class InternalError(Error):
    """There is a fault in Plait or in its installation."""


class CancelledError(Error):
    """The run was stopped by RunOptions.terminate."""


class DeadlineExceededError(Error, TimeoutError):
    """The run took longer than RunOptions.timeout."""


class DeviceError(Error):
    """A GPU or its driver is missing, too old, or has failed."""


RUN_FAILED = 5

_BY_CODE: dict[int, type[Error]] = {
    1: InvalidArgumentError,
    2: FileError,
    3: InvalidModelError,
    4: UnsupportedError,
    RUN_FAILED: RunFailedError,
    6: OutOfMemoryError,
    7: InternalError,
    8: CancelledError,
    9: DeadlineExceededError,
    10: DeviceError,
}

# A status holds only text, so an operator's exception waits here, under a number that ends the
# message. A run reports one failure at most, so some are never claimed, and the old ones go.
_MAX_CAUSES = 256
_causes: dict[int, BaseException] = {}
_numbers = itertools.count()


def message_for(cause: BaseException) -> str:
    """Returns the message of a status from which error_for recovers the exception."""
    number = next(_numbers)
    _causes[number] = cause
    _causes.pop(number - _MAX_CAUSES, None)
    summary = "".join(traceback.format_exception_only(cause)).strip()
    return f"{summary} <cause {number}>"


def error_for(code: int, message: str) -> Error:
    """Returns the exception for a status."""
    mark = re.search(r" <cause (\d+)>$", message)
    if not mark:
        return _BY_CODE[code](message)
    error = _BY_CODE[code](message[: mark.start()])
    error.__cause__ = _causes.pop(int(mark[1]), None)
    return error
