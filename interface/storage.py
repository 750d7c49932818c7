"""Writing files without ever leaving half of one."""

import os
import uuid
from pathlib import Path

from .instances import InputError


def write_whole(path: Path, text: str) -> None:
    """Replace the file in one step, so that a failed or interrupted write leaves an earlier one as it was."""
    target = path.resolve()
    draft = target.with_name(f".{target.name[:100]}.{uuid.uuid4().hex}")
    try:
        if target.exists() and not target.is_file():  # such as /dev/stdout, which must not be replaced
            target.write_text(text, encoding="utf-8")
            return
        target.parent.mkdir(parents=True, exist_ok=True)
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
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from None
