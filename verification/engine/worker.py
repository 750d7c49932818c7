"""What runs inside a worker, local or on Dask."""

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time

from .sources import Reply, Request, Source
from .watchdog import Watchdog

Parcel = tuple[str, bytes]  # a token, and the source as the caller's own process pickled it

_sources: dict[str, Source] = {}
_one_at_a_time = threading.Lock()  # the global generators are seeded for each request


def _exit_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def start(last_words: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and then ends this process
    os.dup2(2, 1)  # what the sampler prints must not get into a JSON report
    sys.stdout = sys.stderr
    Watchdog.last_words = open(last_words, "w")  # noqa: SIM115
    faulthandler.enable(Watchdog.last_words, all_threads=False)
    threading.Thread(target=_exit_with_parent, args=[os.getppid()], daemon=True).start()


def _source(parcel: Parcel) -> Source:
    token, pickled = parcel
    if token not in _sources:
        source = pickle.loads(pickled)
        source.open()
        _sources[token] = source
    return _sources[token]


def open_source(parcel: Parcel) -> bool:
    with _one_at_a_time:
        return _source(parcel).is_batch


def answer(parcel: Parcel, request: Request) -> Reply:
    with _one_at_a_time:
        return _source(parcel).answer(request)


def forget(token: str) -> None:
    if source := _sources.pop(token, None):
        source.close()
