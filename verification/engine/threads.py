"""Threads that may be given up on."""

import queue
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


def _run(future: Future[Any], job: Callable[[], Any]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)


def _serve(jobs: queue.SimpleQueue[Any]) -> None:
    for future, job in iter(jobs.get, None):
        _run(future, job)
        del future, job  # or the last job would keep its pool alive
    jobs.put(None)  # for the pool's other threads


class DaemonPool:
    """Unlike a ThreadPoolExecutor, it lets Python exit while a job is stuck. Its threads end when it is dropped."""

    def __init__(self, threads: int) -> None:
        self._jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for _ in range(threads):
            threading.Thread(target=_serve, args=[self._jobs], daemon=True).start()
        weakref.finalize(self, self._jobs.put, None)

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        future: Future[Any] = Future()
        self._jobs.put((future, job))
        return future
