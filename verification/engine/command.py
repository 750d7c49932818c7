"""A sampler in any language, through the line protocol of docs/protocol.md."""

import io
import json
import os
import queue
import shlex
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

import numpy as np

from ...instances import DPP, KDPP, Bases, InputError, Instance, SpanningTrees, Table
from ...instances.errors import brief
from .draw_text import parse_draw
from .draws import Decoder
from .sources import Reply, Request, Source

PROTOCOL = 1


def described(instance: Instance) -> dict[str, Any]:
    """The instance in plain floats and positions, which any language can read."""
    data: dict[str, Any] = {"type": instance.type_name, "n": instance.n, "k": instance.k}
    if isinstance(instance, SpanningTrees):
        return data | {
            "vertices": instance.k + 1,
            "edges": instance.edges.tolist(),
            "weights": instance.weights.tolist(),
        }
    if isinstance(instance, KDPP):
        return data | {"L": instance.L.tolist()}
    if isinstance(instance, DPP):
        has_l = not instance.is_marginal or not instance.certain_directions.size
        return data | {"L": instance.L.tolist() if has_l else None, "K": instance.K.tolist()}
    if isinstance(instance, Table):
        total = sum(weights := instance.weight_numbers.exact)
        return data | {"sets": instance.sets, "weights": [float(weight / total) for weight in weights]}
    if isinstance(instance, Bases):
        return data | instance.to_json()
    raise InputError("a Density is a Python function, which cannot be sent to another program")


class _Process:
    """A running program. Threads move its bytes, so that no full pipe can block us, and hold only a few blocks."""

    def __init__(self, arguments: list[str]) -> None:
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                arguments, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, start_new_session=True
            )
        except OSError as error:
            raise InputError(f"cannot run {shlex.join(arguments)}: {error.strerror}") from None
        self.blocks: queue.Queue[bytes] = queue.Queue(16)
        self.requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._last_words, self._is_over = b"", False
        jobs = (self._write, self._child.stdin), (self._read, self._child.stdout), (self._listen, self._child.stderr)
        self._threads = [threading.Thread(target=job, args=[stream], daemon=True) for job, stream in jobs]
        for thread in self._threads:
            thread.start()

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), io.BufferedWriter(stream) as writer:
            while line := self.requests.get():
                writer.write(line)
                writer.flush()

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            block = None
            while block != b"" and not self._is_over:
                block = stream.read(2**16)
                while not self._is_over:
                    with suppress(queue.Full):
                        self.blocks.put(block, timeout=0.05)
                        break

    def _listen(self, stream: IO[bytes]) -> None:
        with stream:
            while block := stream.read(2**16):
                self._last_words = (self._last_words + block)[-1500:]

    @property
    def has_exited(self) -> bool:
        return self._child.poll() is not None

    def end(self, grace: float = 0.0) -> tuple[int, str]:
        """End it and all that it started. Returns its exit status and the last of its standard error."""
        self._is_over = True
        self.requests.put(b"")
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(grace)
        with suppress(OSError):
            os.killpg(self._child.pid, signal.SIGKILL) if hasattr(os, "killpg") else self._child.kill()
        status = self._child.wait()
        self._threads[2].join(1)
        return status, self._last_words.decode(errors="replace")


class Command(Source):
    """A program as a sampler for `verify`. Text is split as a shell would split it, but no shell runs."""

    is_batch = runs_elsewhere = True

    def __init__(self, command: str | Sequence[str]) -> None:
        try:
            self.arguments = shlex.split(command) if isinstance(command, str) else list(map(str, command))
        except ValueError as error:
            raise InputError(f"the command {brief(command)} cannot be split: {error}") from None
        if not self.arguments:
            raise InputError("the command is empty")
        self.name = shlex.join(self.arguments)
        self._process: _Process | None = None

    def _failed(self, kind: str, message: str, grace: float = 0.0) -> Reply:
        process, self._process = self._process, None
        status, words = process.end(grace) if process else (0, "")
        ending = f"signal {-status}" if status < 0 else f"exit status {status}"
        return Reply(fault=kind, message=message.replace("{ending}", ending), detail=words, calls=1)

    def _lines(self, process: _Process, request: Request) -> list[bytes] | Reply:
        deadline = time.monotonic() + self.allowance(request)[0]
        most_bytes = request.size * (40 * request.instance.n + 200) + 2**16
        received, count = bytearray(), 0
        while count < request.size:
            had_exited = process.has_exited
            try:
                block: bytes | None = process.blocks.get(timeout=0.2)
            except queue.Empty:
                block = b"" if had_exited else None  # a child of the program may be holding the pipe open
            if block == b"":
                return self._failed(
                    "crash", f"the program ended ({{ending}}) after {count:,} of {request.size:,} draws", 1.0
                )
            received += block or b""
            count += (block or b"").count(b"\n")
            if len(received) > most_bytes:
                return self._failed(
                    "malformed", f"the program wrote {len(received):,} bytes, far more than its draws need"
                )
            if count < request.size and time.monotonic() > deadline:
                late = self.overdue(request)
                return self._failed(
                    late.fault, f"{late.message} ({count:,} of {request.size:,} lines came; is its output flushed?)"
                )
        *lines, rest = bytes(received).split(b"\n")
        if count > request.size or rest.strip():
            return self._failed(
                "malformed",
                f"asked for {request.size:,} draws, the program wrote more lines, beginning {brief(lines[0])}",
            )
        return lines

    def answer(self, request: Request) -> Reply:
        began = time.monotonic()
        process = self._process = self._process or _Process(self.arguments)
        seed = int(np.random.SeedSequence(request.entropy).generate_state(1, np.uint64)[0]) >> 11  # exact in a double
        message = {"protocol": PROTOCOL, "instance": described(request.instance), "size": request.size, "seed": seed}
        process.requests.put(json.dumps(message).encode() + b"\n")
        if isinstance(lines := self._lines(process, request), Reply):
            return lines
        draws = [parse_draw(line.decode(errors="replace")) for line in lines]
        return Reply(Decoder(request.instance).decode(draws), seconds=time.monotonic() - began)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.end(0.2)
