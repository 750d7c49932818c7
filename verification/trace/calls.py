"""One call to the sampler, with any rng and under a time limit, and the draws that it gave."""

import math
import random
import time
import traceback
from types import TracebackType
from typing import Any, NamedTuple

import numpy as np

from ...instances import Instance, Subset
from ..engine.draws import Decoder, snapshot
from ..engine.sources import FunctionSource, NotSupported, exception_words, own_copy
from ..engine.watchdog import Overdue, Watchdog
from .branches import CannotTraceError, blame, is_samplers_file
from .lazy import Lazy

FIRST_CALL_SECONDS = 10.0  # on top of the timeout, for imports and compilation
Fault = tuple[str, str]  # a finding's kind, and its words


class Draw(NamedTuple):
    """What the sampler gave, with the other ways to read it."""

    outcome: Subset | Fault
    as_mask: Subset | Fault | None = None  # zeros and ones, on one or two elements
    is_merged: bool = False  # vertex pairs, on a graph with parallel edges
    by_keys: tuple[tuple[str, Subset | Fault], ...] = ()  # triples (u, v, key), under each meaning of a key


Batch = tuple[Draw, ...]


def is_fault(outcome: Subset | Fault) -> bool:
    return bool(outcome) and isinstance(outcome[0], str)


class OutOfTime(Exception):
    """The time of the whole run ended during a call, which says nothing of the sampler."""


class Hang(Exception):
    """A call outlasted its timeout."""

    def __init__(self, seconds: float, stack: TracebackType | None) -> None:
        super().__init__(f"the sampler gave no answer within {seconds:.3g} s; if it is only slow, raise the timeout")
        self.frames = [frame for frame in traceback.extract_tb(stack) if is_samplers_file(frame.filename)]


def real_rng(source: str, seed: int) -> Any:
    return random.Random(seed) if source == "random" else np.random.default_rng(seed)


def _settled(item: Any) -> Any:
    """With each lazy integer made to take a value."""
    if type(item) is Lazy:
        return item.__index__()
    return tuple(map(_settled, item)) if isinstance(item, list | tuple) else item


class Caller:
    """Calls one sampler on one instance. `error` is what the latest call raised, if anything."""

    def __init__(self, source: FunctionSource, instance: Instance, timeout: float) -> None:
        self.instance = instance
        self.is_batch = source.is_batch
        self.timeout = timeout
        self.deadline = math.inf
        self.error: BaseException | None = None
        self._source = source
        self._own_instance = own_copy(instance)
        self._decoder = Decoder(instance)
        self._decoded: dict[str, Draw] = {}
        self._as_given: dict[Draw, Any] = {}

    def refusal(self, reason: str) -> CannotTraceError:
        """For a reason that no one line is to blame for."""
        code = getattr(self._source.function, "__code__", None)
        return blame([traceback.FrameSummary(code.co_filename, code.co_firstlineno, "")] if code else [], reason)

    def warm_up(self, source: str, seed: int) -> Batch:
        """The first call, which may import and compile, and take entropy for that which no draw depends on."""
        return self.call(real_rng(source, seed), 1, FIRST_CALL_SECONDS)

    def call(self, rng: Any, size: int, extra_seconds: float = 0.0) -> Batch:
        """`size` draws. A fault of the whole call takes the place of each."""
        patience = self.timeout + extra_seconds
        began = time.monotonic()
        seconds = min(patience, self.deadline - began)
        if seconds <= 0:
            raise OutOfTime
        self.error = None
        try:
            with Watchdog(seconds):
                draws = self._plain_draws(rng, size)
        except Overdue as overdue:
            raise (Hang(seconds, overdue.__traceback__) if seconds == patience else OutOfTime()) from None
        except NotSupported:
            raise
        except (Exception, SystemExit) as error:
            self.error = error
            draws = None
        if time.monotonic() - began > seconds:  # the sampler may have caught the watchdog's exception, and gone on
            raise Hang(seconds, None) if seconds == patience else OutOfTime()
        if self.error is not None:
            return self._failed(("exception", exception_words(self.error)), size)
        if draws is None or len(draws) != size:
            got = "no collection" if draws is None else f"{len(draws):,}"
            return self._failed(("malformed", f"asked for a batch of {size:,} draws, the sampler returned {got}"), size)
        return tuple(map(self._decode, draws))

    @staticmethod
    def _failed(fault: Fault, size: int) -> Batch:
        return (Draw(fault, fault),) * size

    def _plain_draws(self, rng: Any, size: int) -> list[Any] | None:
        if not self.is_batch:
            return [self._plain(self._source.call_once(self._own_instance, rng))]
        batch = self._source._batch(self._own_instance, rng, size)
        if isinstance(batch, list | tuple) or (isinstance(batch, np.ndarray) and batch.ndim):
            return [self._plain(snapshot(draw)) for draw in batch]
        return None

    def _plain(self, draw: Any) -> Any:
        if isinstance(draw, list):
            return [_settled(item) for item in draw]
        return [_settled(draw)] if self.instance.k == 1 else repr(draw)

    def _decode(self, draw: Any) -> Draw:
        key = repr(draw)
        if key not in self._decoded:
            draws = self._decoder.decode([draw])
            as_mask = self._outcome(draws.as_masks) if draws.as_masks else None
            by_keys = tuple((meaning, self._outcome(keyed)) for meaning, keyed in draws.by_keys.items())
            self._decoded[key] = Draw(self._outcome(draws), as_mask, draws.is_merged, by_keys)
            self._as_given.setdefault(self._decoded[key], draw)
        return self._decoded[key]

    def key_meaning(self, draws: list[Draw]) -> str | None:
        """The one that these draws together show their keys to have, if they tell parallel edges apart."""
        given = [self._as_given[draw] for draw in draws if not is_fault(draw.outcome)]
        return self._decoder.decode(given).key_meaning if given else None

    def _outcome(self, draws: Any) -> Subset | Fault:
        if not draws.is_well_formed[0]:
            return ("malformed", draws.complaint)
        return tuple(element for element in draws.rows[0].tolist() if element < self.instance.n)
