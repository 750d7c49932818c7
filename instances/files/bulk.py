"""The body of a large, plain table through `numpy.loadtxt`, which is ten times as quick as a row at a time."""

import re
import warnings
from functools import partial
from typing import Any

import numpy as np

from ..base import Array
from ..numbers import Numbers
from .cells import PLAIN_INTEGER
from .loading import text_lines
from .records import MARKS
from .table import Table

MIN_CHARACTERS = 2**18
ODD_INTEGER = r"(?:0\d|\+|-0(?!\.))"


def _load(text: str, delimiter: str, first_line: int, dtype: Any, columns: list[int] | None = None) -> Array:
    options = {"skiprows": first_line - 1, "usecols": columns, "comments": None, "quotechar": '"'}
    with warnings.catch_warnings(action="error", category=DeprecationWarning):  # for 1.5 read as the integer 1
        return np.loadtxt(text_lines(text), dtype, delimiter=delimiter.strip(" ") or None, **options)  # type: ignore


def _spells_integers_oddly(text: str, delimiter: str) -> bool:
    """As numbers, `01` and `+1` would be the same label as `1`."""
    starts = [re.escape(start) for start in {"\n", "\r", "\t", " ", '"', delimiter} if start in text]
    return bool(re.match(ODD_INTEGER, text)) or any(re.search(start + ODD_INTEGER, text) for start in starts)


def bulk(table: Table, labels: list[int], numbers: list[int]) -> tuple[Array, Numbers] | None:
    """These columns of labels and of numbers. None if any line needs a closer look, as a comment or a fault does.

    The labels are integers if they are plainly that, and else text that may still be padded.
    """
    text = table.text
    if len(text) < MIN_CHARACTERS or table.delimiter == ";" or not table.opening:
        return None
    opening = [cell for record in table.opening for column in labels for cell in record.cells[column : column + 1]]
    are_integers = all(map(PLAIN_INTEGER.fullmatch, opening))
    are_integers = are_integers and not (labels and _spells_integers_oddly(text, table.delimiter))
    kinds = dict.fromkeys(labels, "i8" if are_integers else "O") | dict.fromkeys(numbers, "f8")
    # A comment or a second header stops `loadtxt` only where it stands in a column of numbers.
    if not (are_integers or numbers) or (kinds.get(0, "O") == "O" and any(mark in text for mark in MARKS)):
        return None
    source = text, table.delimiter, table.opening[0].line
    try:
        rows = _load(*source, [(str(c), kinds.get(c, "U1")) for c in range(len(table.names) or table.width)])
    except (ValueError, DeprecationWarning):
        return None
    if '"' in text and len(rows) != text.rstrip().count("\n") + 2 - source[2]:  # a stray quote takes rows with it
        return None
    ends, floats = (np.stack([rows[str(c)] for c in group], 1) if group else np.zeros(0) for group in (labels, numbers))
    has_underflow = not floats.all() and re.search(r"[eE]-\d{3}|0{300}", text)
    is_too_long = are_integers and max(ends.max(initial=0), -ends.min(initial=0)) >= 10**18
    if has_underflow or is_too_long or not np.isfinite(floats).all():
        return None
    return ends, Numbers.spelled_later(floats, partial(_texts, source, numbers))


def _texts(source: tuple[str, str, int], columns: list[int]) -> Array:
    return _load(*source, object, columns).reshape(-1, len(columns))
