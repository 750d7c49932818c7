"""The processes that answer one run's requests on one machine: one for each request that is under way."""

import copy
import math
import threading
import time

from .crashes import answer_despite_kills
from .isolated import Isolated
from .parcels import pack
from .subjects import Reply, Request, Subject, Unavailable


def in_own_process(subject: Subject, load_seconds: float) -> Subject:
    """A source that has not been opened, to be copied for each lane."""
    return subject if subject.runs_elsewhere else Isolated(subject.name, pack(subject, "the sampler"), load_seconds)


class Lanes:
    """Any number of threads may ask at once."""

    def __init__(self, model: Subject, is_on_cluster: bool = False) -> None:
        self._model = model
        self._is_on_cluster = is_on_cluster
        self._lock = threading.Lock()
        self._lanes: list[Subject] = []
        self._free: list[Subject] = []
        self._is_closed = False
        self._clock_offset = math.inf

    def _new_lane(self) -> Subject:
        lane = copy.deepcopy(self._model)
        with self._lock:
            if self._is_closed:
                raise Unavailable("The run has ended.")
            self._lanes.append(lane)
        lane.open()
        return lane

    def open_one(self) -> bool:
        """Returns `is_batch`."""
        lane = self._new_lane()
        self._free.append(lane)
        return lane.is_batch

    def _free_lane(self) -> Subject:
        with self._lock:
            if self._free:
                return self._free.pop()
        return self._new_lane()

    def _delay(self, sent_at: float) -> float:
        """How long ago a request was sent. The sender has another clock, so the quickest counts as instant."""
        offset = time.monotonic() - sent_at
        self._clock_offset = min(self._clock_offset, offset)
        return offset - self._clock_offset

    def answer(self, request: Request, sent_at: float) -> Reply:
        self._delay(sent_at)  # noted before a lane is opened, which takes a while
        try:
            lane = self._free_lane()
        except Unavailable as error:
            return Reply(fault="lost", message=str(error))
        try:
            return answer_despite_kills(lane, request.after(self._delay(sent_at)), self._is_on_cluster)
        finally:
            self._free.append(lane)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        # In threads of their own, so that they end together, and so that a second Ctrl-C cannot stop them half-way.
        threads = [threading.Thread(target=lane.close) for lane in self._lanes]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
