"""Writing files without ever leaving half of one, and streams without losing what they hold."""

import os
import sys
import uuid
from pathlib import Path

from .instances import InputError

STDOUT = 1
STDERR = 2
MAX_LINKS = 40  # as in Linux; it ends a circle of links


def _descriptor_name(path: Path) -> Path | None:
    """The entry such as /proc/7/fd/1 that the path leads to. Resolving it would give the file behind the stream."""
    for _ in range(MAX_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if path.match("/dev/fd/*") or (path.is_relative_to("/proc") and path.match("fd/*")):
            return path
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def is_open_as(path: Path, descriptor: int) -> bool:
    """Whether the path is, by whatever name, the file or pipe that this process holds under that number."""
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def _replace(target: Path, text: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex}")
    try:
        with draft.open("w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _write(path: Path, text: str) -> None:
    name = _descriptor_name(path)
    candidates = [int(name.name)] if name and name.name.isdecimal() else [STDOUT, STDERR]
    descriptor = next((number for number in candidates if is_open_as(path, number)), None)
    if descriptor is not None:
        # Opened anew, the stream would have a position of its own, and later output would overwrite this.
        sys.stdout.flush()
        sys.stderr.flush()
        with open(descriptor, "w", encoding="utf-8", closefd=False) as stream:
            stream.write(text)
    elif name or (path.exists() and not path.is_file()):  # another process's stream, a FIFO or a device
        with path.open("a", encoding="utf-8") as stream:
            stream.write(text)
    else:
        _replace(Path(os.path.realpath(path)), text)


def write_whole(path: Path, text: str) -> None:
    """Replace a file in one step, so that a failed write leaves the earlier one as it was. A stream is added to."""
    try:
        _write(path, text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
