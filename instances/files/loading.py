"""A file's bytes and text, and errors that name the file."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

from ..errors import InputError, IsowalkError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except IsowalkError as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


@contextmanager
def parsing(form: str) -> Iterator[None]:
    """Other libraries' parsers raise errors of many types on a bad file."""
    try:
        yield
    except (IsowalkError, MemoryError, FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except Exception as error:
        raise InputError(f"not valid {form}: {type(error).__name__}: {str(error)[:200]}") from None


def load(path: Path) -> bytes:
    """All the bytes, decompressed. They are read once, as a pipe requires; `-` is standard input."""
    from xopen import xopen

    with parsing("compressed data"), xopen(str(path), "rb", threads=0) as file:
        return bytes(file.read())


def decode(data: bytes) -> str:
    """Decode a file by its byte-order mark, or as UTF-8, or as Windows-1252."""
    from bs4 import UnicodeDammit

    if not data:
        raise InputError("the file holds no data")
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    if text.contains_replacement_characters or "\0" in (text.unicode_markup or ""):
        raise InputError("the file is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark")
    return text.unicode_markup or ""


def _pieces(text: str) -> Iterator[io.StringIO]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + 2**16) + 1 or len(text)
        yield io.StringIO(text[start:end], newline=None)
        start = end


def text_lines(text: str) -> Iterator[str]:
    """The lines, with any line ending. They are split as they are asked for, since the first few often suffice."""
    return chain.from_iterable(_pieces(text))


def parse_json(text: str, **hooks: Any) -> Any:
    with parsing("JSON"):
        return json.loads(text, **hooks)
