"""Where draws come from: a request goes in, and draws or a fault come out."""

import copy
import inspect
import math
import sys
import threading
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ...instances import InputError, Instance, TooLargeError
from ...instances.errors import brief
from ..kinds import as_kind
from .batches import draw_count, listed_draws
from .draws import Decoder, Draws, snapshot
from .global_generators import is_numba_loaded, numba_seeded, own_turn, python_and_numpy_seeded
from .watchdog import Overdue, Watchdog

WAITING_SHARE = 0.1  # of the time left, for other threads to be done with the global generators


class NotSupported(InputError):
    """A built-in adapter was given what its library does not claim to handle: bad usage, and no finding."""


class Declined(NotSupported):
    """A library refuses this one instance on purpose. In a family the run goes on without it."""


class Unavailable(Exception):
    """The sampler could not be got ready, though nothing shows that it is at fault. The run is inconclusive."""


@dataclass(frozen=True)
class Request:
    """Times are in seconds from now, since a worker's clock may differ from ours."""

    instance: Instance
    size: int
    entropy: tuple[int, ...]
    timeout: float  # for one call, after which it counts as a hang
    seconds_left: float  # in which calls may begin
    cutoff: float = math.inf  # when the run must end, even in the middle of a call

    def after(self, seconds: float) -> "Request":
        """The same request, having waited this long."""
        return replace(self, seconds_left=self.seconds_left - seconds, cutoff=self.cutoff - seconds)


@dataclass(frozen=True)
class Reply:
    """`fault` is a finding's kind, or one of these, which are not the sampler's fault.

    "late": no call could begin in time. "unanswered": the run had to end during a call.
    "lost": the workers went away. "declined": see `Declined`.
    """

    draws: Draws | None = None  # fewer than asked for, if time ran out between two calls
    fault: str = ""
    message: str = ""
    detail: str = ""
    calls: int = 0  # draws taken, where they are not returned
    seconds: float = 0.0
    longest_call: float = 0.0
    exit_status: int | None = None  # of a process that died; below 0 for a signal
    is_past_limit: bool = False  # what was raised says that the instance is too large, and not that anything broke
    restarts: int = 0  # of a process that was killed while it had this request


class Subject:
    """The sampler under test. It is picklable until first used, so that workers can each have their own."""

    name: str
    is_batch: bool
    runs_elsewhere = False  # in a process of its own, so that threads are enough to run several

    def answer(self, request: Request) -> Reply:
        raise NotImplementedError

    def open(self) -> bool:
        """Get ready to answer, in the process that will. Returns `is_batch`."""
        return self.is_batch

    def close(self) -> None:
        pass


def hang_words(seconds: float) -> str:
    return f"the sampler gave no answer within {seconds:.3g} s; if it is only slow, raise the timeout"


def overdue_reply(request: Request, waited: float, detail: str = "") -> Reply:
    """For a call that was given up after `waited` seconds."""
    if waited < request.timeout:
        return Reply(fault="unanswered", detail=detail)
    return Reply(fault="hang", message=hang_words(request.timeout), detail=detail)


def loaded_within(seconds: float, name: str, load: Callable[[], Any]) -> Any:
    """Run the user's imports. One that blocks is no finding, since there is no instance to show it on."""
    watchdog = Watchdog(seconds)

    def watched() -> Any:
        with watchdog:
            return load()

    try:
        return watchdog.supervise(watched)
    except Overdue:
        raise still_loading(name, seconds) from None


def still_loading(name: str, seconds: float) -> Unavailable:
    return Unavailable(
        f"{name} was still being imported after {seconds:.3g} s. If it is only slow, raise the timeout or the seconds."
    )


def takes_size(function: Callable[..., Any]) -> bool | str:
    """Whether the function draws in batches; "keyword" if it wants the size by name."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return False
    size = signature.parameters.get("size")
    for arguments, form in (((0, 0), False), ((0, 0, 0), True)):
        try:
            signature.bind_partial(*arguments) if size else signature.bind(*arguments)
        except TypeError:
            continue
        return ("keyword" if size.kind != size.POSITIONAL_ONLY else True) if size else form
    raise InputError(f"the sampler must be f(instance, rng) or f(instance, rng, size), not f{signature}")


def _is_plumbing(filename: str) -> bool:
    """Whether a frame is the harness's, a thread's or generated, and so of no use in a finding."""
    is_ours = Path(filename).parent == Path(__file__).parent
    return is_ours or filename == threading.__file__ or filename.startswith("<class")


def frames_of(error: BaseException | None) -> traceback.StackSummary:
    """Where it was raised; for a call that is overdue in another thread, where that is."""
    elsewhere = error.stack if isinstance(error, Overdue) else None
    return elsewhere or traceback.extract_tb(error.__traceback__ if error else None)


def frame_lines(frames: Sequence[traceback.FrameSummary]) -> str:
    return "\n".join(f"{frame.filename}:{frame.lineno}: {frame.line}" for frame in frames[-3:])[-3000:]


def _own_frames(error: BaseException) -> str:
    return frame_lines([frame for frame in frames_of(error) if not _is_plumbing(frame.filename)])


def ends_the_run(error: BaseException) -> bool:
    """Whether this is a word to whoever runs isowalk, and not a fault. Any other exception is, of whatever class."""
    pytest = sys.modules.get("pytest")
    is_skip = pytest is not None and isinstance(error, pytest.skip.Exception)
    return is_skip or isinstance(error, KeyboardInterrupt | NotSupported | Overdue)


def exception_words(error: BaseException) -> str:
    return "the sampler raised " + "".join(traceback.format_exception_only(error)).strip().split("\n")[0][:500]


def wrong_size_words(size: int, got: str) -> str:
    return f"asked for a batch of {size:,} draws, the sampler returned {got}"


def function_name(function: Any) -> str:
    return str(getattr(function, "__qualname__", None) or brief(function, 60))


class _Calls:
    """The calls that answer one request, and how far they have come."""

    def __init__(self, request: Request) -> None:
        now = time.monotonic()
        self.request = request
        self.watchdog = Watchdog(request.timeout, now + request.cutoff)
        self.deadline = now + request.seconds_left
        self.taken: list[Any] = []
        self.longest = 0.0

    def one_at_a_time(self, function: Callable[..., Any], instance: Instance, rng: np.random.Generator) -> list[Any]:
        # Local names, since this loop is most of the harness's cost for each draw.
        clock = time.monotonic
        watchdog = self.watchdog
        deadline = self.deadline
        taken = self.taken
        longest = 0.0
        started = clock()
        for _ in range(self.request.size):
            watchdog.started = started
            taken.append(snapshot(function(instance, rng)))
            now = clock()
            if now - started > longest:
                longest = now - started
            if now > deadline:
                break
            started = now
        self.longest = longest
        return taken

    def failed(self, error: BaseException) -> Reply:
        if self.watchdog.waited is not None:  # whatever the sampler made of being interrupted
            return overdue_reply(self.request, self.watchdog.waited, _own_frames(error))
        if isinstance(error, Declined):
            return Reply(fault="declined", message=str(error))
        if ends_the_run(error):
            raise error
        calls = len(self.taken) + 1
        return Reply(
            fault="exception",
            message=exception_words(error),
            detail=_own_frames(error),
            calls=calls,
            is_past_limit=isinstance(error, MemoryError | RecursionError | TooLargeError | NotImplementedError),
        )


class FunctionSubject(Subject):
    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        if not callable(function):
            raise InputError(f"sampler={brief(function)} must be a function f(instance, rng) or f(instance, rng, size)")
        self.function = function
        self.name = name or function_name(function)
        self._size_form = takes_size(function)
        self.is_batch = bool(self._size_form)
        # The sampler gets its own copy of each instance, and the same one every time, so it may cache by identity.
        self._copies: dict[Instance, tuple[Instance, Decoder]] = {}

    def batch(self, instance: Instance, rng: Any, size: int) -> Any:
        if self._size_form == "keyword":
            return listed_draws(self.function(instance, rng, size=size), size)
        return listed_draws(self.function(instance, rng, size), size)

    def call_once(self, instance: Instance, rng: Any) -> Any:
        (draw,) = self.batch(instance, rng, 1) if self.is_batch else [self.function(instance, rng)]
        return snapshot(draw)

    def _call(self, calls: _Calls, seeds: np.random.SeedSequence) -> Reply:
        request = calls.request
        instance, decoder = self._copies[request.instance]
        rng = np.random.default_rng(seeds)
        with numba_seeded(request.entropy):
            began = time.monotonic()
            try:
                with calls.watchdog:
                    if self.is_batch:
                        draws = self.batch(instance, rng, request.size)
                        calls.longest = time.monotonic() - began
                    else:
                        draws = calls.one_at_a_time(self.function, instance, rng)
            except BaseException as error:
                return calls.failed(error)
        if calls.watchdog.waited is not None:  # the sampler swallowed the interruption, which may have spoilt a draw
            return overdue_reply(request, calls.watchdog.waited)
        count = draw_count(draws)
        if self.is_batch and count != request.size:
            got = brief(draws) if count is None else f"{count:,}"
            return Reply(fault="malformed", message=wrong_size_words(request.size, got), calls=1)
        return Reply(decoder.decode(draws), seconds=time.monotonic() - began, longest_call=calls.longest)

    def _seeded_answer(self, request: Request) -> Reply:
        own_seeds, global_seeds = np.random.SeedSequence(request.entropy).spawn(2)
        calls = _Calls(request)
        with (
            own_turn(WAITING_SHARE * request.seconds_left, lambda: calls.watchdog.started) as is_alone,
            python_and_numpy_seeded(global_seeds, is_alone),
        ):
            if time.monotonic() > calls.deadline:
                return Reply(fault="late")
            try:
                return calls.watchdog.supervise(lambda: self._call(calls, own_seeds))
            except Overdue as overdue:
                return calls.failed(overdue)

    def answer(self, request: Request) -> Reply:
        began = time.monotonic()
        if request.instance not in self._copies:
            self._copies[request.instance] = own_copy(request.instance), Decoder(request.instance)
        had_numba = is_numba_loaded()
        reply = self._seeded_answer(request)
        if reply.draws and is_numba_loaded() and not had_numba:
            # The sampler loaded numba itself, too late for its generators to be seeded.
            again = self._seeded_answer(request.after(time.monotonic() - began))
            return replace(again, longest_call=max(again.longest_call, reply.longest_call))
        return reply


def own_copy(instance: Instance) -> Instance:
    """Deep, but for a user's function, which may hold anything."""
    function = as_kind(instance).user_function
    return copy.deepcopy(instance, {id(function): function})
