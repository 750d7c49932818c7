"""Text files split into rows of cells, however they were saved or typed."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, IsowalkError, brief

NUMBER = re.compile(
    r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?|[+-]?\d+/\d+|[+-]?(nan|inf|infinity)",
    re.IGNORECASE | re.ASCII,
)
THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
TAG = re.compile(r'"?#\w')
TAG_CELL = re.compile(r'^(?:[^#%\s][^\s,;]*|"?#\w[^\s,;]*)[\t ,;]+"?#\w[^\s,;]*(?:[\t ,;]+[\d.]+)?$', re.MULTILINE)
WORD = re.compile(r"(?!true$|false$)[^\W\d]", re.IGNORECASE)
QUOTED = re.compile(r'"[^"]*"')
SEPARATING_COMMA = re.compile(r"(?<!\d),|,(?!\d)")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that names it."""
    try:
        yield
    except IsowalkError as error:
        raise type(error)(f"{path}: {error}") from None
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.object[error.start]:#x}): save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None


@contextmanager
def parsing(form: str) -> Iterator[None]:
    """Other libraries' parsers raise errors of many types on a bad file."""
    try:
        yield
    except (IsowalkError, UnicodeDecodeError, FileNotFoundError):
        raise
    except Exception as error:
        raise InputError(f"not valid {form}: {type(error).__name__}: {str(error)[:200]}") from None


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def read_json(path: Path, **hooks: Any) -> Any:
    with parsing("JSON"):
        return json.loads(read_text(path), **hooks)


def is_number(cell: Any) -> bool:
    return NUMBER.fullmatch(cell) is not None if isinstance(cell, str) else type(cell) in (int, float)


def is_numbering(cells: list[str]) -> bool:
    """Whether these count up from 0 or from 1."""
    return cells[:1] in (["0"], ["1"]) and all(cell == str(i) for i, cell in enumerate(cells, int(cells[0])))


def is_comment(line: str) -> bool:
    return line.lstrip().lstrip('"').startswith(("#", "%", "//"))


def _has_decimal_commas(line: str) -> bool:
    """As in `a b 1,5`, where spaces separate the cells."""
    cells = line.split()
    return (
        len(cells) > 1 and not SEPARATING_COMMA.search(line) and all(is_number(cell) for cell in cells if "," in cell)
    )


def find_delimiter(lines: list[str]) -> str:
    """The separator that most of these lines hold; a space stands for any white space."""
    bare = [QUOTED.sub("x", line).strip(" ") for line in lines]
    for mark in "\t;,|":
        if 2 * sum(mark in line for line in bare) > len(bare):
            if mark == "," and all(map(_has_decimal_commas, (line for line in bare[-5:] if mark in line))):
                break
            return mark
    return " "


def split_cells(line: str, delimiter: str) -> list[str]:
    """The cells of a line, without quotes, padding and empty cells at the end."""
    if delimiter == " ":
        line = line.replace("\t", " ").strip()
    if '"' in line:
        with parsing("delimited text"):
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(None if delimiter == " " else delimiter)
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def text_columns(rows: list[list[str]]) -> set[int]:
    """The columns that hold a word in every row, where others hold numbers: remarks beside the data."""
    columns = list(zip(*rows, strict=False))
    if not any(all(map(is_number, column)) for column in columns):
        return set()
    return {
        index
        for index, column in enumerate(columns)
        if all(WORD.match(cell) and not is_number(cell) for cell in column)
    }


def without_remark(line: str) -> str:
    return line if "#" not in line or '"' in line else re.split(r"\s#(?:\s|$)", line)[0]


@dataclass
class Grid:
    """The rows of a text table, with the line that each came from."""

    rows: list[list[str]]
    lines: list[int]
    delimiter: str

    @classmethod
    def from_text(cls, text: str) -> "Grid":
        # Where a later cell is a label such as #tag, one at the start of a line is no comment either.
        has_tags = "#" in text and TAG_CELL.search(text) is not None
        numbered = [
            (number, without_remark(line))
            for number, line in enumerate(text.split("\n"), 1)
            if line.strip() and not line.startswith("sep=") and (not is_comment(line) or (has_tags and TAG.match(line)))
        ]
        delimiter = find_delimiter([line for _, line in numbered[-50:]])
        rows, lines = [], []
        for number, line in numbered:
            cells = split_cells(line, delimiter)
            if delimiter == "\t" and len(cells) == 1 and all(map(is_number, line.split())):
                cells = line.split()  # typed by hand, with tabs on some lines and spaces on others
            if cells:
                rows.append(cells)
                lines.append(number)
        if not rows:
            raise InputError("the file holds no data")
        if not any(row[0] for row in rows) and min(map(len, rows)) > 1:  # a spreadsheet's empty first column
            rows = [row[1:] for row in rows]
        return cls(rows, lines, delimiter)

    def after(self, count: int) -> "Grid":
        return Grid(self.rows[count:], self.lines[count:], self.delimiter)

    @property
    def usual_width(self) -> int:
        return Counter(map(len, reversed(self.rows))).most_common(1)[0][0]

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"line {self.lines[row]}, {brief(self.delimiter.join(self.rows[row]), 60)}, {problem}")

    @property
    def has_numbered_header(self) -> bool:
        """As pandas writes unnamed columns: `0,1,2` over a column of floats, or after an empty corner."""
        first, rest = self.rows[0], self.rows[1:]
        if len(first) < 2 or not rest or self.delimiter == " ":
            return False
        over_floats = is_numbering(first) and first[0] == "0" and all("." in row[-1] for row in rest)
        return over_floats or (not first[0] and is_numbering(first[1:]))

    def require_width(self, width: int) -> None:
        for row, cells in enumerate(self.rows):
            if len(cells) != width:
                raise self.error(row, f"has {len(cells)} cells where most lines have {width}")

    def with_decimal_points(self, cells: Iterable[str]) -> list[str]:
        """The numbers with decimal commas made points, unless a mark could as well separate thousands."""
        cells = list(cells)
        commas = [cell for cell in cells if "," in cell]
        points = [cell for cell in cells if "." in cell] if commas or self.delimiter == ";" else []
        if commas and points:
            raise InputError(
                f"the numbers {commas[0]!r} and {points[0]!r} mix commas and points: use one decimal mark and no "
                "thousands separators"
            )
        # Semicolons go with decimal commas, so there it is the point that is in doubt.
        doubtful = points if self.delimiter == ";" else commas
        if doubtful and all(THOUSANDS.fullmatch(cell) for cell in doubtful):
            raise InputError(
                f"{doubtful[0]!r} could hold a decimal mark or a thousands separator: save the file with commas "
                "between cells, decimal points and no thousands separators"
            )
        return [cell.replace(",", ".") for cell in cells] if commas else cells
