"""Where draws come from: a request goes in, and draws or a fault come out."""

import copy
import inspect
import random
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ...instances import InputError, Instance
from ...instances.errors import brief
from .draws import Decoder, Draws, snapshot
from .watchdog import Overdue, Watchdog


class NotSupported(InputError):
    """A built-in adapter was given what its library does not claim to handle: bad usage, and no finding."""


class Declined(NotSupported):
    """A library refuses this one instance on purpose. In a family the run goes on without it."""


@dataclass(frozen=True)
class Request:
    instance: Instance
    size: int
    entropy: tuple[int, ...]
    timeout: float  # for one call, after which it counts as a hang
    seconds_left: float  # of the whole run
    seconds_a_draw: float = 0.0  # as seen so far on this instance


@dataclass(frozen=True)
class Reply:
    """`fault` is a finding's kind, or "late" if the run's time ran out first."""

    draws: Draws | None = None
    fault: str = ""
    message: str = ""
    detail: str = ""
    calls: int = 0  # draws taken, where they are not returned
    seconds: float = 0.0


class Source:
    """Picklable until first used, so that workers can each have their own."""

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

    def allowance(self, request: Request) -> tuple[float, bool]:
        """How long one call may take, and whether a longer one is a hang rather than the end of the run."""
        patience = request.timeout * max(1, request.instance.n / 50)
        if self.is_batch:
            patience += 20 * request.size * request.seconds_a_draw
        most = request.seconds_left + request.timeout + 1
        return min(patience, most), patience <= most

    def overdue(self, request: Request, detail: str = "") -> Reply:
        seconds, is_hang = self.allowance(request)
        message = f"the sampler gave no answer within {seconds:.3g} s; if it is only slow, raise the timeout"
        return Reply(fault="hang" if is_hang else "late", message=message, detail=detail)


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


@contextmanager
def _global_generators_seeded(seeds: np.random.SeedSequence) -> Iterator[None]:
    """For samplers that use `random` or `np.random`: fresh, repeatable streams, and the caller's left alone."""
    saved = random.getstate(), np.random.get_state()
    words = seeds.generate_state(8)
    random.seed(words[:4].tobytes())
    np.random.seed(words[4:])
    try:
        yield
    finally:
        random.setstate(saved[0])
        np.random.set_state(saved[1])


def _own_frames(error: BaseException) -> str:
    frames = [
        frame for frame in traceback.extract_tb(error.__traceback__)[1:] if not frame.filename.endswith("watchdog.py")
    ]
    shown = [frame for frame in frames if frame.filename != __file__ and not frame.filename.startswith("<class")]
    return "\n".join(f"{frame.filename}:{frame.lineno}: {frame.line}" for frame in shown[-3:])[-3000:]


def exception_words(error: BaseException) -> str:
    return "the sampler raised " + "".join(traceback.format_exception_only(error)).strip().split("\n")[0][:500]


def function_name(function: Any) -> str:
    return str(getattr(function, "__qualname__", None) or brief(function, 60))


class FunctionSource(Source):
    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        if not callable(function):
            raise InputError(f"sampler={brief(function)} must be a function f(instance, rng) or f(instance, rng, size)")
        self.function, self.name = function, name or function_name(function)
        self._size_form = takes_size(function)
        self.is_batch = bool(self._size_form)
        # The sampler gets its own copy of each instance, and the same one every time, so it may cache by identity.
        self._copies: dict[Instance, tuple[Instance, Decoder]] = {}

    def _batch(self, instance: Instance, rng: Any, size: int) -> Any:
        batch = (
            self.function(instance, rng, size=size)
            if self._size_form == "keyword"
            else self.function(instance, rng, size)
        )
        if isinstance(batch, Iterator):
            return list(map(snapshot, islice(batch, size + 1)))
        return np.asarray(batch) if hasattr(batch, "__array__") else batch

    def call_once(self, instance: Instance, rng: Any) -> Any:
        (draw,) = self._batch(instance, rng, 1) if self.is_batch else [self.function(instance, rng)]
        return snapshot(draw)

    def _call(
        self,
        instance: Instance,
        rng: np.random.Generator,
        request: Request,
        watchdog: Watchdog,
        taken: list[Any],
    ) -> Any:
        function, clock = self.function, time.monotonic
        if self.is_batch:
            return self._batch(instance, rng, request.size)
        deadline = clock() + request.seconds_left
        for _ in range(request.size):
            watchdog.started = now = clock()
            if now > deadline:
                break
            taken.append(snapshot(function(instance, rng)))
        return taken

    def answer(self, request: Request) -> Reply:
        if request.instance not in self._copies:
            self._copies[request.instance] = own_copy(request.instance), Decoder(request.instance)
        instance, decoder = self._copies[request.instance]
        own, shared = np.random.SeedSequence(request.entropy).spawn(2)
        taken: list[Any] = []
        began = time.monotonic()
        try:
            with _global_generators_seeded(shared), Watchdog(self.allowance(request)[0]) as watchdog:
                draws = self._call(instance, np.random.default_rng(own), request, watchdog, taken)
        except Overdue as overdue:
            return self.overdue(request, _own_frames(overdue))
        except NotSupported:
            raise
        except (Exception, SystemExit) as error:
            return Reply(
                fault="exception", message=exception_words(error), detail=_own_frames(error), calls=len(taken) + 1
            )
        if draws is taken and len(taken) < request.size:
            return Reply(fault="late", calls=len(taken))
        count = (
            len(draws) if isinstance(draws, list | tuple) or (isinstance(draws, np.ndarray) and draws.ndim) else None
        )
        if count != request.size:
            got = brief(draws) if count is None else f"{count:,}"
            return Reply(
                fault="malformed",
                message=f"asked for a batch of {request.size:,} draws, the sampler returned {got}",
                calls=1,
            )
        return Reply(decoder.decode(draws), seconds=time.monotonic() - began)


def own_copy(instance: Instance) -> Instance:
    """Deep, but for a user's function, which may hold anything."""
    function = getattr(instance, "_function", None) or getattr(getattr(instance, "kernel", None), "function", None)
    return copy.deepcopy(instance, {id(function): function})
