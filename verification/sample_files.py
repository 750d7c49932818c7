"""Draws that were saved to a file: text, CSV, JSON lines, JSON or `.npy`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import bdtr, bdtrc

from ..instances import InputError, Instance
from ..instances.errors import brief
from ..instances.files.text import (
    find_delimiter,
    is_comment,
    is_number,
    is_numbering,
    parsing,
    read_json,
    split_cells,
    text_columns,
    without_remark,
)
from ..instances.graphs import label_from_json
from ..reference import exact
from .engine.draw_text import parse_draw
from .engine.draws import Decoder

OPENING_LINES = 50


class TextDraws:
    """One draw a line. The file is read afresh for each pass, so memory does not grow with it."""

    def __init__(self, path: Path, instance: Instance, blank_lines: str | None, one_based: bool) -> None:
        self._path, self._instance = path, instance
        self._first_line, self._has_row_numbers = 0, False
        self._text_columns: set[int] = set()
        lines = [line for _, line in self._opening()]
        self._delimiter = find_delimiter(lines)
        last = [split_cells(line, self._delimiter) for line in lines[1:][-10:]]
        self._text_columns = text_columns(last) if self._delimiter != " " else set()
        self._skip_heading(self._opening(), one_based)  # read again, now without the text columns
        self._blank_is_empty = blank_lines == "empty" or (blank_lines is None and self._blanks_are_draws())

    def _opening(self) -> list[tuple[int, str]]:
        return list(islice(((number, line) for number, line in self._lines() if line.strip()), OPENING_LINES))

    def _lines(self) -> Iterator[tuple[int, str]]:
        with self._path.open(encoding="utf-8-sig") as file:
            for number, line in enumerate(file, 1):
                if number >= self._first_line and not is_comment(line):
                    if self._text_columns:
                        cells = enumerate(split_cells(line, self._delimiter))
                        line = self._delimiter.join(cell for column, cell in cells if column not in self._text_columns)
                    yield number, without_remark(line) if line.strip(' \t\n,;"') else ""

    def _skip_heading(self, opening: list[tuple[int, str]], one_based: bool) -> None:
        rows = [(number, split_cells(line, self._delimiter), parse_draw(line)) for number, line in opening]
        first = next((i for i, (_, _, draw) in enumerate(rows) if isinstance(draw, list)), None)
        if first is None:
            raise InputError(
                f"line {opening[0][0]}, {brief(opening[0][1].strip(), 60)}, is no draw"
                if opening
                else "the file holds no draws"
            )
        number, cells, draw = rows[first]
        is_numbered_header = draw == list(range(len(draw))) and len(draw) > 1
        for above, others, _ in rows[:first]:
            if (
                len(others) == len(cells) > 1
                and 2 * sum(map(is_number, others)) >= len(others)
                and not is_numbering(others[1:])
            ):
                raise InputError(f"line {above}, {brief(self._delimiter.join(others), 60)}, is a draw with a bad cell")
        if (
            len(cells) > 1
            and not cells[0]
            and is_numbering(cells[1:])
            and all(other[0] for _, other, _ in rows[first + 1 :])
        ):
            first += 1  # pandas: an unnamed column of row numbers, and numbered columns
        elif (
            is_numbered_header
            and not first
            and self._delimiter != " "
            and "[" not in opening[0][1]
            and (one_based or not self._is_possible(draw))
        ):
            raise InputError(
                f"line {number}, {brief(opening[0][1].strip(), 60)}, looks like column numbers and is no possible "
                "draw: delete it, or start it with #"
            )
        if not first:
            return
        self._first_line = rows[first - 1][0] + 1
        body = [draw for _, _, draw in rows[first:] if isinstance(draw, list)]
        counter = [draw[0] if draw else None for draw in body]
        widths, k, n = {len(draw) for draw in body}, self._instance.k, self._instance.n
        is_counting = counter in (list(range(len(body))), list(range(1, len(body) + 1)))
        self._has_row_numbers = is_counting and widths != {k} and len(body) > 2
        if (
            k is not None
            and len(widths) == 1
            and (width := widths.pop() - self._has_row_numbers) not in (k, n)
            and len(rows[first - 1][1]) >= width > k
        ):
            raise InputError(
                f"the table has the columns {brief(rows[first - 1][1])}, but a draw has {k} elements: keep only those"
            )

    def _is_possible(self, draw: list[Any]) -> bool:
        draws = Decoder(self._instance).decode([draw])
        return bool(draws.is_well_formed[0] and exact(self._instance).probability(draws.rows[0].tolist()))

    def _blanks_are_draws(self) -> bool:
        """A blank line is the empty draw only where that can occur, is not spelled out, and comes about as often."""
        if self._instance.k is not None:
            return False
        total = blanks = 0
        for _, line in self._lines():
            if line.strip() in ("[]", "{}", "()", "set()"):
                return False
            total, blanks = total + 1, blanks + (not line)
        if not blanks or not (chance := float(exact(self._instance).probability(()))):
            return False
        if min(bdtr(blanks, total, chance), bdtrc(blanks - 1, total, chance)) < 1e-3:
            raise InputError(
                f"{blanks:,} of {total:,} lines are blank, where the empty draw has probability {chance:.3g}: "
                '--blank-lines empty (blank_lines="empty") reads them as empty draws, --blank-lines skip ignores them'
            )
        return True

    def __iter__(self) -> Iterator[Any]:
        for number, line in self._lines():
            if line or self._blank_is_empty:
                if isinstance(draw := parse_draw(line), str):
                    raise InputError(
                        f"line {number}, {brief(draw, 60)}, is no draw: element numbers or a JSON list of pairs"
                    )
                yield draw[1:] if self._has_row_numbers else draw


def read_draws(path: Path, instance: Instance, blank_lines: str | None, one_based: bool) -> Any:
    """Something that gives the file's draws each time it is iterated."""
    if path.suffix.lower() == ".npy":
        with parsing("numpy data without pickled objects"):
            array = np.load(path, mmap_mode="r", allow_pickle=False)
            if not array.ndim:
                raise InputError("the array must have a row for each draw")
            return array
    if path.suffix.lower() == ".json":
        with path.open(encoding="utf-8-sig") as file:
            opening = [line.strip() for line in islice(file, 2)]
        if len(opening) < 2 or not (opening[0].endswith("]") and opening[1].startswith("[")):  # else a draw a line
            data = read_json(path)
            draws = data.get("samples") if isinstance(data, dict) else data
            if not isinstance(draws, list) or not all(isinstance(draw, list) for draw in draws):
                raise InputError('the JSON must be a list of draws, or an object with one under "samples"')
            return [list(map(label_from_json, draw)) for draw in draws]
    return TextDraws(path, instance, blank_lines, one_based)
