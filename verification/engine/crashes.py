"""Whose doing it was that the sampler's process died.

A fault signal, such as a segfault, or an exit is the sampler's own. SIGKILL and the like may as well come from a
user, a job scheduler or a machine short of memory, so they count only if they come every time.
"""

import signal
import sys
import time
from dataclasses import replace

from .subjects import Reply, Request, Subject, Unavailable

ATTEMPTS = 5
KILL_SIGNALS = {
    int(getattr(signal, name)) for name in ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT") if hasattr(signal, name)
}
WINDOWS_FAULTS = 0xC0000000  # the exit statuses from here up, such as an access violation


def was_killed(status: int) -> bool:
    """A shell or a runtime in between reports a signal as 128 more than its number."""
    return -status in KILL_SIGNALS or status - 128 in KILL_SIGNALS


def _is_plainly_own(status: int, is_on_cluster: bool) -> bool:
    if was_killed(status):
        return False
    is_fault = status < 0 or status >= WINDOWS_FAULTS
    # A cluster or Windows may end a process in a way that looks like an exit.
    return is_fault or not (is_on_cluster or sys.platform == "win32")


def answer_despite_kills(subject: Subject, request: Request, is_on_cluster: bool = False) -> Reply:
    """The source's reply, asked for again with the same seed while its process may have been killed from outside."""
    began = time.monotonic()
    lost = Reply(fault="lost", message="The sampler's process was killed, and nothing shows that it was at fault.")
    for restarts in range(ATTEMPTS):
        try:
            reply = subject.answer(request.after(time.monotonic() - began))
        except Unavailable as error:
            return replace(lost, message=str(error))
        if reply.fault == "late" and restarts:
            return lost
        if reply.exit_status is None or _is_plainly_own(reply.exit_status, is_on_cluster):
            return replace(reply, restarts=restarts) if restarts and not is_on_cluster else reply
        status = reply.exit_status
    if is_on_cluster and was_killed(status):  # clusters do that again and again, to make room or to keep a limit
        return lost
    return replace(reply, message=f"{reply.message}, in each of {ATTEMPTS} tries")
