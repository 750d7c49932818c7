"""The generators that a sampler may use in place of its `rng`: those of `random`, `np.random` and numba.

Each request seeds them, and puts the caller's state back afterwards. The first two belong to the whole process, so
threads take turns: a state put back in the middle of another thread's request would make its draws repeat.
"""

import os
import random
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np

STUCK_SECONDS = 4.0  # a thread whose call takes this long may be waiting for the very thread that waits for it

_has_turn = ContextVar("has_turn", default=False)  # true within a sampler that itself calls `verify`


class _Turn:
    def __init__(self, last_progress: Callable[[], float]) -> None:
        self.last_progress = last_progress
        self.began = time.monotonic()
        self.had_guests = False

    @property
    def is_worth_waiting_for(self) -> bool:
        return not self.had_guests and time.monotonic() - max(self.began, self.last_progress()) < STUCK_SECONDS


class _Turns:
    """First come, first served. A thread that cannot wait goes in as a guest, and then nobody is alone."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._queue: deque[_Turn] = deque()
        self._guests: set[_Turn] = set()

    def enter(self, turn: _Turn, patience: float) -> bool:
        """Whether the thread has the generators to itself."""
        deadline = time.monotonic() + patience
        with self._changed:
            self._queue.append(turn)
            while not self._guests and self._queue[0] is not turn:
                if not self._queue[0].is_worth_waiting_for or time.monotonic() >= deadline:
                    break
                self._changed.wait(0.1)
            turn.began = time.monotonic()
            if self._queue[0] is turn:
                return not self._guests
            self._queue.remove(turn)
            self._queue[0].had_guests = True
            self._guests.add(turn)
            return False

    def leave(self, turn: _Turn) -> None:
        with self._changed:
            self._guests.discard(turn)
            if len(self._queue) > 1 and self._queue[0] is turn:
                self._queue[1].began = time.monotonic()
            if turn in self._queue:
                self._queue.remove(turn)
            self._changed.notify_all()

    @property
    def has_guests(self) -> bool:
        return bool(self._guests)


_turns = _Turns()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_turns.reset)  # the threads that held or awaited turns are not copied


@contextmanager
def own_turn(patience: float, last_progress: Callable[[], float] = time.monotonic) -> Iterator[bool]:
    """Wait at most `patience` seconds for other threads to leave the generators, and yield whether they have."""
    if _has_turn.get():
        yield not _turns.has_guests
        return
    turn = _Turn(last_progress)
    token = _has_turn.set(True)
    try:
        yield _turns.enter(turn, patience)
    finally:
        _turns.leave(turn)
        _has_turn.reset(token)


@contextmanager
def python_and_numpy_seeded(seeds: np.random.SeedSequence, is_alone: bool) -> Iterator[None]:
    """Threads that are in together share one fresh stream: their draws are sound, but a seed does not repeat them."""
    if not is_alone:
        random.seed()
        np.random.seed()
        yield
        return
    python_state = random.getstate()
    numpy_state = np.random.get_state(legacy=False)
    words = seeds.generate_state(8)
    random.seed(words[:4].tobytes())
    np.random.seed(words[4:])
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def is_numba_loaded() -> bool:
    return sys.modules.get("numba") is not None


@contextmanager
def numba_seeded(entropy: Sequence[int]) -> Iterator[None]:
    """For this thread, since numba keeps a state for each. The last of `entropy` is a place in a stream of draws."""
    if not is_numba_loaded():
        yield
        return
    from .numba_seeds import exchange_seeds

    # numba takes only 32 bits. Random seeds would now and then coincide, and look like a repeated stream.
    *stream, place = entropy
    starts = np.random.SeedSequence(stream).generate_state(2).tolist()
    callers_seeds = exchange_seeds(*((start + place) % 2**32 for start in starts))
    try:
        yield
    finally:
        exchange_seeds(*callers_seeds)
