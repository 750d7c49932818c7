"""A child process that can neither block isowalk nor outlive it."""

import io
import queue
import shlex
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import IO, Any

import psutil

from ...instances import InputError
from . import guard
from .subjects import Subject, Unavailable

POLL_SECONDS = 0.1


def _start_apart(arguments: list[str], **streams: Any) -> subprocess.Popen[bytes]:
    """In a group of its own, which can be ended as one, and which a terminal's Ctrl-C does not reach."""
    flags = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    return subprocess.Popen(
        arguments, stdin=subprocess.PIPE, bufsize=0, start_new_session=True, creationflags=flags, **streams
    )


def ending_words(status: int) -> str:
    if status >= 0:
        return f"exit status {status}"
    return f"signal {-status}, {signal.strsignal(-status)}"


class Process:
    """Threads move its bytes, so that no full pipe can block us, and hold only a few blocks."""

    def __init__(self, arguments: list[str], keeps_errors: bool) -> None:
        """If it `keeps_errors`, the last of its standard error is kept for a finding. Otherwise that is ours."""
        errors = subprocess.PIPE if keeps_errors else None
        try:
            self._child = _start_apart(arguments, stdout=subprocess.PIPE, stderr=errors)
        except OSError as error:
            raise InputError(f"cannot run {shlex.join(arguments)}: {error.strerror}") from None
        guarding = [sys.executable, "-P", guard.__file__, str(self._child.pid)]
        self._guard = _start_apart(guarding, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._blocks: queue.Queue[bytes] = queue.Queue(16)
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._last_words = b""
        self._is_over = False
        self._ending = threading.Lock()
        self._listener = threading.Thread(target=self._listen, args=[self._child.stderr], daemon=True)
        self._listener.start()
        threading.Thread(target=self._write, args=[self._child.stdin], daemon=True).start()
        threading.Thread(target=self._read, args=[self._child.stdout], daemon=True).start()

    def _write(self, stream: io.RawIOBase) -> None:
        with suppress(OSError), io.BufferedWriter(stream) as writer:
            for message in iter(self._messages.get, b""):
                writer.write(message)
                writer.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            block = None
            while block != b"" and not self._is_over:
                block = stream.read(2**16)
                while not self._is_over:
                    with suppress(queue.Full):
                        self._blocks.put(block, timeout=POLL_SECONDS)
                        break

    def _listen(self, stream: IO[bytes] | None) -> None:
        if stream is not None:
            with stream:
                for block in iter(lambda: stream.read(2**16), b""):
                    self._last_words = (self._last_words + block)[-1500:]

    def send(self, message: bytes) -> None:
        self._messages.put(message)

    def receive(self) -> bytes | None:
        """The next of its output, which is empty if none came for a moment. None once no more will come."""
        had_exited = self._child.poll() is not None
        try:
            return self._blocks.get(timeout=POLL_SECONDS) or None
        except queue.Empty:
            return None if had_exited else b""  # a child of its own may be holding the pipe open

    def _kill(self) -> None:
        # The guard does the same, but it may have been killed itself.
        descendants: set[psutil.Process] = set()
        with suppress(psutil.Error):
            if self._child.poll() is None:
                descendants = guard.with_descendants(psutil.Process(self._child.pid))
        guard.kill(self._child.pid, descendants)
        self._child.kill()
        self._guard.communicate(b"!")

    def end(self, grace: float = 0.0) -> tuple[int, str]:
        """End it and all that it started. Returns its exit status and the last of its standard error."""
        with self._ending:
            if not self._is_over:
                self._is_over = True
                self.send(b"")
                with suppress(subprocess.TimeoutExpired):
                    self._child.wait(grace)
                self._kill()
            status = self._child.wait()
        self._listener.join(1)
        return status, self._last_words.decode(errors="replace")


class ProcessSubject(Subject):
    """A source with a process, which is started again after a fault. Another thread may close it at any time."""

    runs_elsewhere = True
    closing_grace = 0.0
    _process: Process | None = None
    _is_closed = False

    def _start(self, arguments: list[str], keeps_errors: bool) -> Process:
        if not self._is_closed:
            process = Process(arguments, keeps_errors)
            self._process = process
        if self._is_closed:  # perhaps only since the line above
            self._end()
            raise Unavailable("The run has ended.")
        return process

    def _end(self, grace: float = 0.0) -> tuple[int, str]:
        process = self._process
        ending = process.end(grace) if process else (0, "")
        self._process = None
        return ending

    def close(self) -> None:
        self._is_closed = True
        self._end(self.closing_grace)
