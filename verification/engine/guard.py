"""Ends a process and all that it started, however isowalk itself comes to an end.

Run as a program with a process id, it waits for a byte on its standard input, or for the end of that input, which the
system brings about even if isowalk is killed. Meanwhile it notes the process's descendants, since those that leave
its process group cannot be traced once it has died. It imports nothing of isowalk, so that it starts at once.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress

import psutil

LOOK_SECONDS = 0.5


def with_descendants(root: psutil.Process) -> set[psutil.Process]:
    try:
        return {root, *root.children(recursive=True)}
    except psutil.Error:
        return set()


def kill(leader: int, processes: Iterable[psutil.Process]) -> None:
    """Kill the leader's process group, where there are groups, and these processes."""
    if hasattr(os, "killpg"):
        with suppress(OSError):
            os.killpg(leader, signal.SIGKILL)
    for process in processes:
        with suppress(psutil.Error):
            process.kill()  # psutil checks that the id has not passed to another process


def main(leader: int) -> None:
    waiting = threading.Thread(target=os.read, args=[0, 1])
    waiting.start()
    known: set[psutil.Process] = set()
    try:
        root = psutil.Process(leader)
    except psutil.Error:
        waiting.join()
    else:
        while waiting.is_alive():
            known = {process for process in known if process.is_running()} | with_descendants(root)
            waiting.join(LOOK_SECONDS)
        known |= with_descendants(root)
    kill(leader, known)


if __name__ == "__main__":
    main(int(sys.argv[1]))
