"""Draws that were saved to a file: text, CSV, a spreadsheet, JSON lines, JSON or `.npy`."""

import io
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..instances import InputError, Instance
from ..instances.errors import brief
from ..instances.files import sheet_as_csv
from ..instances.files.bulk import bulk
from ..instances.files.cells import PLAIN_INTEGER, is_numbering
from ..instances.files.formats import format_of
from ..instances.files.options import Options
from ..instances.files.records import WHOLE_LINE
from ..instances.files.source import decode, load, parse_json, parsing
from ..instances.files.table import Table
from ..instances.graphs import label_from_json
from .engine.draw_text import WORDS, parse_draw

EMPTY_DRAWS = (["[]"], ["{}"], ["()"], ["set()"])
SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]|#N/A")
WORD = re.compile(r"[^\W\d]")
ROW_NUMBER = re.compile(r"^\d+: *(?=[\[({])", re.MULTILINE)
FEWEST_ROW_NUMBERS = 20  # no draws count up for so long
FEWEST_BLANKS = 5  # fewer may well be strays


def _is_draw(text: str) -> bool:
    return bool(text) and isinstance(parse_draw(text), list)


def _is_list(text: str) -> bool:
    return text.startswith(("[", "(", "{", "set(")) and _is_draw(text)


def _are_steps(cells: list[str]) -> bool:
    """Whether these rise evenly, as the numbers of rows or of a thinned chain's steps do."""
    if len(cells) < FEWEST_ROW_NUMBERS or not all(map(PLAIN_INTEGER.fullmatch, cells)):
        return False
    steps = set(np.diff(list(map(int, cells))).tolist())
    return len(steps) == 1 and min(steps) > 0


class TextDraws:
    """One draw a row. Of the instance, only the size of a draw is consulted: its law decides nothing here."""

    def __init__(self, table: Table, instance: Instance, blank_lines: str | None) -> None:
        self._table = table
        table.find_header(lambda _: False, lambda _: False)
        if not table.opening:
            raise InputError("the file holds a header but no draws")
        if table.options.header is None and not table.header:
            self._settle_numbered_header()
        self.columns = self._draw_columns(instance)
        self._blank_is_empty = blank_lines == "empty"
        self._sizes_vary = instance.k is None
        if blank_lines is None and self._sizes_vary:
            self._blank_is_empty = self._blanks_are_draws()

    def _settle_numbered_header(self) -> None:
        """pandas names columns `0,1,2`, which could be a draw."""
        table = self._table
        first, last = table.opening[0], table.opening[-1]
        is_over_lists = first.cells == ["0"] and any(map(_is_list, last.cells))
        is_over_masks = last.cells[-1].lower() in WORDS
        if is_over_lists or (table.may_have_numbered_header and (is_over_masks or table.has_decimals)):
            table.take_first_row_as_header()
        repeats = (record for record in table.body() if record.cells == first.cells and record.line > first.line)
        if table.may_have_numbered_header and not any(repeats):
            problem = "could be a draw (--no-samples-header) or the names of the columns (--samples-header)"
            raise table.error(first, f"{problem}; in Python, header= says which")

    def _draw_columns(self, instance: Instance) -> list[int] | None:
        """The columns that hold the draw, or None for all that a row has."""
        table, options = self._table, self._table.options
        columns = table.columns(widest=0 if table.names else instance.n)
        if options.columns:
            return columns
        rows = [record.cells for record in table.opening]
        cells = {column: [row[column] for row in rows if column < len(row)] for column in columns}
        lists = [c for c in columns if cells[c] and all(map(_is_list, cells[c]))]
        others = [c for c in columns if cells[c] and all(WORD.match(cell) and not _is_draw(cell) for cell in cells[c])]
        if len(lists) == 1:
            others = [column for column in columns if cells[column] and column not in lists]
        elif table.delimiter == " ":
            others = []
        is_beyond_a_draw = len(rows) > 2 and table.names and len(columns) - len(others) != instance.k
        firsts = cells.get(0, [])
        is_counting = (is_beyond_a_draw and is_numbering(firsts)) or _are_steps(firsts)
        if table.width > 1 and 0 in columns and 0 not in others and (is_counting or table.names[:1] == [""]):
            others.append(0)
        table.leave_out_columns(others)
        columns = [column for column in columns if column not in others]
        if others and not columns:
            raise table.error(table.opening[0], "is no draw")
        if table.names and instance.k is not None and instance.k < len(columns) != instance.n and table.width > 1:
            raise InputError(
                f"the table has the columns {brief(table.names)}, but a draw has {instance.k} elements: choose those "
                "with --samples-columns (columns=) or --samples-drop (drop=)"
            )
        return columns if others or options.drop else None

    def _blanks_are_draws(self) -> bool:
        """They are where the empty draw is not spelled out, and they are too many and too irregular for a layout."""
        blanks, count = [], 0
        for count, record in enumerate((record for record in self._table.body() if not record.is_marked), 1):
            if record.cells in EMPTY_DRAWS:
                return False
            if not record.cells:
                blanks.append(count)
        # Blank lines that open or close the file are a layout whatever else they may be.
        inner = [place for index, place in enumerate(blanks) if index + 1 < place < count - len(blanks) + index + 1]
        gaps = {later - earlier for earlier, later in pairwise(inner)}
        is_spaced = all(gap <= 2 for gap in gaps) and len(blanks) < 0.7 * count
        if inner and (len(inner) < FEWEST_BLANKS or len(gaps) == 1 or is_spaced):
            raise InputError(
                f"{len(blanks):,} of {count:,} lines are blank, and could be empty draws or a layout: --blank-lines "
                'empty (blank_lines="empty") reads them as empty draws, --blank-lines skip ignores them'
            )
        return bool(inner) or 2 * len(blanks) > count

    def __iter__(self) -> Iterator[Any]:
        table = self._table
        comments = []
        for record in table.body():
            if record.is_marked and not SPREADSHEET_ERROR.fullmatch(record.cells[0]):
                comments.append(record.line)
            elif record.cells or self._blank_is_empty:
                cells = record.cells
                if self.columns is not None:
                    cells = [cells[column] for column in self.columns if column < len(cells)]
                while self._sizes_vary and cells[-1:] == ["NA"]:  # R pads the short rows
                    cells = cells[:-1]
                draw = parse_draw(table.delimiter.join(cells))
                if isinstance(draw, str):
                    raise table.error(record, "is no draw: element numbers or a JSON list of pairs")
                yield draw
        table.options.leave_out("the comment line", comments)


def _json_draws(data: Any) -> list[Any]:
    draws = data.get("samples") if isinstance(data, dict) else data
    if not isinstance(draws, list) or not all(isinstance(draw, list) for draw in draws):
        raise InputError('the JSON must be a list of draws, or an object with one under "samples"')
    return [list(map(label_from_json, draw)) for draw in draws]


def _table_draws(table: Table, instance: Instance, blank_lines: str | None) -> Any:
    draws = TextDraws(table, instance, blank_lines)
    if instance.k is not None and blank_lines != "empty":
        loaded = bulk(table, draws.columns or list(range(table.width)), [])
        return draws if loaded is None else loaded[0]
    return draws


def read_draws(path: Path, instance: Instance, blank_lines: str | None, options: Options) -> tuple[str, Any]:
    """The file's format, and something that gives its draws each time it is iterated."""
    data = load(path)
    name = format_of(path, data)
    if name == "numpy":
        with parsing("numpy data without pickled objects"):
            array = np.load(io.BytesIO(data), allow_pickle=False)
        if not getattr(array, "ndim", 0):
            raise InputError("the file must hold one array, with a row for each draw")
        return name, array
    if name == "xlsx":
        table = Table(
            sheet_as_csv(data, options), options, delimiter=",", is_value=_is_draw, is_ragged=instance.k is None
        )
        return name, _table_draws(table, instance, blank_lines)
    if name not in ("json", "table"):
        raise InputError(f"the file is in the format {name}, which holds no draws")
    text = ROW_NUMBER.sub("", decode(data))
    if name == "json":
        try:
            whole = parse_json(text)
        except InputError:  # it may have a draw a line
            pass
        else:
            return name, _json_draws(whole)
    opening = [line.strip() for line in text[:10_000].splitlines()[:20]]
    has_brackets = any(map(_is_list, opening)) or name == "json"
    table = Table(text, options, "csv", WHOLE_LINE if has_brackets else None, _is_draw, instance.k is None)
    return "table", _table_draws(table, instance, blank_lines)
