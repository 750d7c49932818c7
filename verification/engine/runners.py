"""Who answers requests: this process, worker processes, or a Dask cluster. Replies always come in order."""

import copy
import queue
import tempfile
import uuid
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ...instances import InputError
from . import worker
from .sources import Reply, Request, Source


class Runner:
    """In this process."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def open(self) -> None:
        self.source.open()

    def replies(self, requests: Iterator[Request]) -> Generator[Reply, None, None]:
        return (self.source.answer(request) for request in requests)

    def close(self) -> None:
        self.source.close()


class _AheadRunner(Runner):
    """Keeps a bounded number of requests under way. Those that turn out not to be needed are dropped."""

    window: int

    def _submit(self, request: Request) -> Any:
        raise NotImplementedError

    def _result(self, future: Any) -> Reply:
        return future.result()

    def replies(self, requests: Iterator[Request]) -> Generator[Reply, None, None]:
        pending = deque(map(self._submit, islice(requests, self.window)))
        try:
            while pending:
                reply = self._result(pending.popleft())
                pending.extend(map(self._submit, islice(requests, 1)))
                yield reply
        finally:
            for future in pending:
                future.cancel()


def _parcel(source: Source) -> worker.Parcel:
    import cloudpickle

    try:
        return uuid.uuid4().hex, cloudpickle.dumps(source)
    except Exception as error:
        raise InputError(f"the sampler cannot be sent to workers ({error}): run it with jobs=1") from error


class Isolated(Source):
    """A source in a process of its own, so that a crash or a hang in native code is a reply like any other."""

    def __init__(self, source: Source) -> None:
        self._source, self._parcel, self._is_closed = source, _parcel(source), False
        self._folder = tempfile.TemporaryDirectory(prefix="isowalk-", ignore_cleanup_errors=True)
        self._last_words = Path(self._folder.name) / "stack"
        self._pool: Any = None

    def _call(self, *arguments: Any) -> Any:
        import loky

        if self._pool is None and not self._is_closed:
            self._pool = loky.ProcessPoolExecutor(1, initializer=worker.start, initargs=(str(self._last_words),))
        try:
            return self._pool.submit(*arguments).result()
        except BrokenExecutor:
            self._pool = None
            raise

    def open(self) -> bool:
        try:
            self._source.is_batch = self._call(worker.open_source, self._parcel)
        except BrokenExecutor:
            raise InputError(f"the process died while loading {self._source.name}") from None
        return self._source.is_batch

    def answer(self, request: Request) -> Reply:
        try:
            return self._call(worker.answer, self._parcel, request)
        except BrokenExecutor as error:
            first, *rest = self._last_words.read_text(errors="replace").strip().splitlines() or [""]
            stack = "\n".join(line for line in rest if "File" in line and "/loky/" not in line)[:1500]
            if first.startswith("Timeout"):
                return self._source.overdue(request, stack)
            codes = str(error).partition("exit codes of the workers are ")[2].split("\n")[0].strip("{}")
            cause = first.removeprefix("Fatal Python error: ") or codes or "no reason given"
            return Reply(fault="crash", message=f"the sampler's process died ({cause})", detail=stack, calls=1)

    def close(self) -> None:
        self._is_closed = True
        if self._pool is not None:
            self._pool.shutdown(kill_workers=True)
        self._folder.cleanup()


class LocalRunner(_AheadRunner):
    """One process for each job, each waited on by a thread."""

    def __init__(self, source: Source, jobs: int) -> None:
        super().__init__(source)
        self.window = 2 * jobs
        self._lanes = [copy.deepcopy(source) if source.runs_elsewhere else Isolated(source) for _ in range(jobs)]
        self._free: queue.SimpleQueue[Source] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(jobs)

    def open(self) -> None:
        self.source.is_batch = all(list(self._threads.map(lambda lane: lane.open(), self._lanes)))
        for lane in self._lanes:
            self._free.put(lane)

    def _answer(self, request: Request) -> Reply:
        lane = self._free.get()
        try:
            return lane.answer(request)
        finally:
            self._free.put(lane)

    def _submit(self, request: Request) -> Any:
        return self._threads.submit(self._answer, request)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for lane in self._lanes:
            lane.close()


class DaskRunner(_AheadRunner):
    """A request is a pure function of its seed, so the scheduler can run it again when a worker is lost."""

    def __init__(self, source: Source, client: Any) -> None:
        super().__init__(source)
        self._client, self._parcel = client, _parcel(source)
        self.window = 3 * max(len(client.nthreads()), 1)

    def open(self) -> None:
        self.source.is_batch = self._client.submit(worker.open_source, self._parcel, pure=False).result()

    def _submit(self, request: Request) -> Any:
        # As a partial, the request is opaque to Dask, which would otherwise take dataclasses apart.
        return self._client.submit(partial(worker.answer, self._parcel, request), key=f"isowalk-{uuid.uuid4().hex}")

    def _result(self, future: Any) -> Reply:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return Reply(fault="crash", message="every worker that ran the sampler on this instance died", calls=1)

    def close(self) -> None:
        with suppress(OSError):  # the cluster may be gone
            self._client.run(worker.forget, self._parcel[0], on_error="ignore")
