"""Let clean-up run when the process is told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


def _exit(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_IGN)  # a repeat must not cut the clean-up short
    raise SystemExit(128 + number)


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into SystemExit, unless the caller handles or ignores them (nohup)."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    taken = [s for s in ENDING_SIGNALS if in_main_thread and signal.getsignal(s) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, _exit)
    try:
        yield
    finally:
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
