"""One exception for each status code of plait.h."""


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
    """The machine cannot give the memory that is needed."""


class InternalError(Error):
    """There is a fault in Plait or in its installation."""


BY_CODE: dict[int, type[Error]] = {
    1: InvalidArgumentError,
    2: FileError,
    3: InvalidModelError,
    4: UnsupportedError,
    5: RunFailedError,
    6: OutOfMemoryError,
    7: InternalError,
}
