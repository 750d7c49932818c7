"""A time limit on calls into a sampler. Nothing reaches a call that is within its limit."""

import contextvars
import ctypes
import faulthandler
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import partial
from types import FrameType
from typing import IO, Any, ClassVar, Self

from .threads import DaemonPool

TICK = 0.1
NATIVE_GRACE = 2.0
LONGEST_TIMER = 1e6

_of_this_thread = threading.local()


class Overdue(BaseException):
    """Not an Exception, so that a sampler's own `except Exception` does not swallow it."""

    stack: traceback.StackSummary | None = None  # where the call was, if that is in another thread


def _takes_signals() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


class _Nudge(BaseException):
    pass


def _set_exception(thread: int, exception: type[BaseException] | None) -> None:
    """Have a thread raise at its next line of Python. None takes that back."""
    set_exception = ctypes.pythonapi.PyThreadState_SetAsyncExc
    this_thread = ctypes.c_ulong(threading.get_ident())
    # Before Python 3.13, this raises a flag for the whole interpreter, which stays up until some thread takes such an
    # exception. Meanwhile a thread under a debugger or a profiler stands still. So this thread takes one at once; the
    # other raises the flag again when it wakes.
    with suppress(_Nudge):
        set_exception(ctypes.c_ulong(thread), None if exception is None else ctypes.py_object(exception))
        set_exception(this_thread, ctypes.py_object(_Nudge))
        while True:
            pass


class _Ticker:
    """One thread for all watchdogs, since tracing enters one for each call. It ends when there are none."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.watchdogs: set[Watchdog] = set()
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None

    def add(self, watchdog: "Watchdog") -> None:
        with self._lock:
            self.watchdogs.add(watchdog)
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def _run(self) -> None:
        never = threading.Event()  # in place of time.sleep, which a user's tests may have replaced
        while not never.wait(TICK):
            with self._lock:
                watchdogs = self.watchdogs.copy()
                if not watchdogs:
                    self._thread = None
                    return
            for watchdog in watchdogs:
                watchdog.tick()


_ticker = _Ticker()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_ticker.reset)  # its thread is not copied


def _on_alarm(_: int, frame: FrameType | None) -> None:
    is_tidying_up = frame is not None and frame.f_code is Watchdog.__exit__.__code__
    # There are several if a sampler itself calls `verify`.
    if not is_tidying_up and any(watchdog.by_signal and watchdog.check() for watchdog in _ticker.watchdogs.copy()):
        raise Overdue


class Watchdog:
    """Raises `Overdue` in the thread that enters it, once `seconds` have passed since `started`, or at `deadline`.

    A second thread reads the clock, so that the caller can move `started` before each call at no cost. That thread
    cannot run while a call holds the interpreter, so at each tick it also puts off two timers that need no Python.
    One is a signal. The other is for compiled code, which heeds none: in a worker process, which sets `last_words`,
    faulthandler writes the stack there and ends the process.
    """

    last_words: ClassVar[IO[str] | None] = None

    def __init__(self, seconds: float, deadline: float = math.inf) -> None:
        self._seconds = seconds
        self._deadline = deadline
        self._is_armed = False
        self._lock = threading.Lock()
        self._was_overdue = False
        self.started = time.monotonic()
        self.waited: float | None = None  # how long the call had run when it was found overdue

    def check(self) -> bool:
        """Whether the present call is overdue."""
        now = time.monotonic()
        waited = now - self.started
        is_overdue = self._is_armed and (waited > self._seconds or now > self._deadline)
        if is_overdue and self.waited is None:
            self.waited = waited
        return is_overdue

    def _put_off_timers(self) -> None:
        # Counted from now: a call that holds the interpreter may begin at any moment before the next tick.
        delay = max(min(self._seconds, self._deadline - time.monotonic(), LONGEST_TIMER), 0)
        if self.by_signal:
            signal.setitimer(signal.ITIMER_REAL, delay + NATIVE_GRACE / 2, NATIVE_GRACE)
        if self.last_words:
            faulthandler.dump_traceback_later(delay + NATIVE_GRACE, exit=True, file=self.last_words)

    def _interrupt(self) -> None:
        if self.by_signal:  # unlike an exception sent from a thread, a signal also ends a sleep
            signal.pthread_kill(self._thread, signal.SIGALRM)
        else:
            _set_exception(self._thread, Overdue)

    def tick(self) -> None:
        with self._lock:
            is_overdue = self.check()
            if is_overdue and not self._was_overdue and self.last_words:
                faulthandler.dump_traceback_later(NATIVE_GRACE, exit=True, file=self.last_words)
            if is_overdue:
                self._interrupt()
            elif self._is_armed:
                self._put_off_timers()
            self._was_overdue = is_overdue

    def __enter__(self) -> Self:
        self._thread = threading.get_ident()
        self.by_signal = _takes_signals()
        self._entered = time.monotonic()
        if self.by_signal:
            self._other_timer = signal.setitimer(signal.ITIMER_REAL, 0)  # such as pytest-timeout's
            self._other_handler = signal.signal(signal.SIGALRM, _on_alarm)
        self._put_off_timers()
        _ticker.add(self)
        self.started = time.monotonic()
        self._is_armed = True
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._is_armed = False
        _ticker.watchdogs.discard(self)
        if self.by_signal:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, self._other_handler or signal.SIG_DFL)
            delay, interval = self._other_timer
            if delay:
                signal.setitimer(signal.ITIMER_REAL, max(delay - (time.monotonic() - self._entered), 1e-3), interval)
        elif self.waited is not None:
            _set_exception(self._thread, None)
        if self.last_words:
            faulthandler.cancel_dump_traceback_later()

    def supervise(self, job: Callable[[], Any]) -> Any:
        """Run a job that enters this watchdog, so that even a call that sleeps comes to an end.

        Only a signal wakes a sleeper, and only the main thread takes signals. Any other thread therefore hands its
        jobs to a deputy, which it leaves behind if need be. The deputy stays the same, for a sampler's thread-locals.
        """
        if _takes_signals():
            return job()
        if getattr(_of_this_thread, "deputy", None) is None:
            _of_this_thread.deputy = DaemonPool(1)
        future = _of_this_thread.deputy.submit(partial(contextvars.copy_context().run, job))
        try:
            while not future.done() and self.waited is None:
                wait([future], TICK)
            wait([future], 3 * TICK)
        finally:
            stack = self._stand_down()
            if self.waited is not None or not future.done():
                _of_this_thread.deputy = None
        if not future.done():
            overdue = Overdue()
            overdue.stack = stack
            raise overdue
        return future.result()

    def _stand_down(self) -> traceback.StackSummary | None:
        """Stop watching the deputy. If it is still in a call, it will raise if that ever returns: say where it is."""
        with self._lock:
            frame = sys._current_frames().get(self._thread) if self._is_armed else None
            self._is_armed = False
            _ticker.watchdogs.discard(self)
            if frame is None:
                return None
            stack = traceback.extract_stack(frame)
            self._interrupt()
        if self.last_words:
            faulthandler.cancel_dump_traceback_later()
        return stack
