"""Ctrl-C, for which native/interrupt.c stops the run that the main thread waits for."""

import os
import signal
import threading

from plait import _library


def _will_raise() -> bool:
    # A program's own handler may want the run to finish, as a server that shuts down does.
    return signal.getsignal(signal.SIGINT) is signal.default_int_handler


def _note_main_thread() -> None:
    global main_thread
    main_thread = threading.get_ident()


main_thread = threading.main_thread().ident
"""The one whose runs Ctrl-C stops."""

_WILL_RAISE = _library.Question(_will_raise)
_library.watch(main_thread, _WILL_RAISE)
os.register_at_fork(after_in_child=_note_main_thread)
