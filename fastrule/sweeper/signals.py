"""Stopping: on Ctrl-C or SIGTERM in the parent, and in a worker whose parent has died."""

import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SET_PARENT_DEATH_SIGNAL = 1
_received: list[int] = []


class Stopped(KeyboardInterrupt):
    """Its argument is the signal's number."""


def raise_if_stopped() -> None:
    """Compilers and users' code may swallow the first KeyboardInterrupt."""
    if _received:
        raise Stopped(_received[0])


@contextmanager
def stopping_on_signals() -> Iterator[None]:
    """Make SIGTERM unwind as Ctrl-C does. Further signals wait, so that finished runs get stored."""

    def stop(number: int, frame: Any) -> None:
        _received.append(number)
        if len(_received) == 1:
            raise Stopped(number)

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
        raise_if_stopped()
    finally:
        _received.clear()
        for number, handler in previous.items():
            signal.signal(number, handler)


def follow_parent(parent: int, versions: object) -> None:
    """Start a worker. joblib keeps workers for the next call only while these arguments stay the same."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C too, and ends us
    if sys.platform == "linux":  # this acts even on a worker that holds the interpreter's lock
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
