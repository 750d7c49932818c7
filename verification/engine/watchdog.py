"""A time limit on calls into a sampler."""

import ctypes
import faulthandler
import signal
import threading
import time
from typing import IO, Any, ClassVar, Self

TICK = 0.1
NATIVE_GRACE = 2.0


class Overdue(BaseException):
    """Not an Exception, so that a sampler's own `except Exception` does not swallow it."""


class Watchdog:
    """Raises `Overdue` in this thread once `seconds` have passed since `started`, and again at every tick.

    Compiled code never returns to the interpreter to be told. A worker process therefore sets `last_words`:
    if the ticks stop, faulthandler writes the stack there and ends the process.
    """

    last_words: ClassVar[IO[str] | None] = None

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._by_signal = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()

    def _is_overdue(self) -> bool:
        return self._is_armed and time.monotonic() - self.started > self._seconds

    def _arm_last_words(self) -> None:
        if self.last_words:
            # Counted from now: a call that holds the interpreter may begin at any moment before the next tick.
            faulthandler.dump_traceback_later(min(self._seconds + NATIVE_GRACE, 1e6), exit=True, file=self.last_words)

    def _on_alarm(self, *_: Any) -> None:
        if self._is_overdue():
            raise Overdue
        if self._is_armed:
            self._arm_last_words()

    def _watch(self, thread: int) -> None:
        while not self._done.wait(TICK):
            if self._is_overdue():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(Overdue))

    def __enter__(self) -> Self:
        self.started = self._entered = time.monotonic()
        self._is_armed = True
        if self._by_signal:  # unlike an exception sent from a thread, a signal also ends a sleep
            self._handler = signal.signal(signal.SIGALRM, self._on_alarm)
            self._timer = signal.setitimer(signal.ITIMER_REAL, TICK, TICK)
            self._arm_last_words()
        else:
            self._done = threading.Event()
            threading.Thread(target=self._watch, args=[threading.get_ident()], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_armed = False
        if not self._by_signal:
            self._done.set()
            return
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, self._handler or signal.SIG_DFL)
        if delay := self._timer[0]:  # someone else's timer, such as pytest-timeout's
            signal.setitimer(signal.ITIMER_REAL, max(delay - (time.monotonic() - self._entered), 1e-3), self._timer[1])
        if self.last_words:
            faulthandler.cancel_dump_traceback_later()
