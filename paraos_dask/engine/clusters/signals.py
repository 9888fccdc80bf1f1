"""Let clean-up run when the process is told to end."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

REPEAT_SECONDS = 0.05


class _Ending(SystemExit):
    def __init__(self, number: int) -> None:
        super().__init__(128 + number)
        self.number = number


def _exit(number: int, frame: FrameType | None) -> None:
    signal.signal(number, lambda *_: None)  # a repeat must not cut the clean-up short
    raise _Ending(number)


def _repeat(number: int) -> None:
    main = threading.main_thread().ident
    assert main is not None
    threading.Timer(REPEAT_SECONDS, signal.pthread_kill, (main, number)).start()


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, unless the caller handles or ignores them (nohup).

    Python drops an exception that lands in a finaliser or a C callback, which are common while Numba
    compiles. The signal is then sent again, and so is Ctrl-C.
    """
    if threading.current_thread() is not threading.main_thread() or os.name != "posix":
        yield
        return
    taken = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    usual_hook = sys.unraisablehook

    def on_dropped(dropped: Any) -> None:
        if isinstance(dropped.exc_value, _Ending):
            signal.signal(dropped.exc_value.number, _exit)
            _repeat(dropped.exc_value.number)
        elif isinstance(dropped.exc_value, KeyboardInterrupt):
            _repeat(signal.SIGINT)
        else:
            usual_hook(dropped)

    sys.unraisablehook = on_dropped
    for number in taken:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        sys.unraisablehook = usual_hook
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def keeping_ctrl_c() -> Iterator[None]:
    """Put back the handler of SIGINT that the block replaced."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if handler is not None and signal.getsignal(signal.SIGINT) is not handler:
            signal.signal(signal.SIGINT, handler)
