"""Delimited text as records. Python's `csv` splits it, with quoting as in RFC 4180."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import fmean
from typing import NamedTuple

from ..errors import InputError
from .cells import is_number
from .loading import parsing, text_lines
from .options import DELIMITERS

MARKS = ("#", "%", "//", "sep=")
OPENING = 200  # records that settle the delimiter and the header
END = "\ue000"  # a line of our own after the last: a quote that is never closed swallows it
WHOLE_LINE = "\x1f"  # a delimiter that no line holds
REMARK = re.compile(r'\s#(\s[^"]*)?$')

csv.field_size_limit(2**31 - 1)  # a geometry column can be very long


class Record(NamedTuple):
    line: int
    cells: list[str]  # without padding, and without empty ones at the end
    is_marked: bool = False  # it begins as a comment does


def _without_remark(line: str, delimiter: str) -> str:
    """` # ...` is a remark after white space, and after a number. In any other cell it is part of the text."""
    rest = REMARK.sub("", line)
    if rest.count('"') % 2 or not (delimiter in (" ", WHOLE_LINE) or is_number(rest.rpartition(delimiter)[2].strip())):
        return line
    return rest


def records(text: str, delimiter: str) -> Iterator[Record]:
    """Every record, the blank and the marked ones too. A space stands for any white space."""
    first_line = 0
    is_marked = False
    taken: list[str] = []  # the lines of the present record

    def lines() -> Iterator[str]:
        nonlocal first_line, is_marked
        for number, line in enumerate(chain(text_lines(text), [END]), 1):
            if not first_line:  # else it goes on with a quoted cell
                first_line = number
                is_marked = line.lstrip().startswith(MARKS)
                is_prose = is_marked and (delimiter == " " or line.lstrip()[1:2] == " ")
                if is_prose and line.count('"') % 2:  # a stray quote must not take the following lines
                    line = line.replace('"', "")
                elif "#" in line and not is_marked:
                    line = _without_remark(line, delimiter)
            elif delimiter == " " or line is END:
                raise InputError(f"line {first_line} opens a quote that is never closed")
            taken.append(line)
            yield line.replace("\t", " ").strip() if delimiter == " " else line

    for padded in csv.reader(lines(), delimiter=delimiter, skipinitialspace=True):
        if len(taken) > 1:  # two stray quotes would hide the rows between them
            with parsing(f"quoting from line {first_line}"):
                next(csv.reader(taken, delimiter=delimiter, skipinitialspace=True, strict=True))
        taken.clear()
        cells = [cell.strip() for cell in padded]
        while cells and not cells[-1]:
            cells.pop()
        if cells != [END]:
            # A spreadsheet puts a comment in quotes if it holds the delimiter.
            yield Record(first_line, cells, is_marked or (len(cells) == 1 and cells[0].startswith(MARKS)))
        first_line = 0


def _opening(text: str, delimiter: str) -> list[list[str]]:
    rows = (record.cells for record in records(text, delimiter) if record.cells and not record.is_marked)
    opening: list[list[str]] = []
    with suppress(InputError):  # a quote that does not go with this delimiter, or that the cut has split
        opening.extend(islice(rows, OPENING))
    return opening


def _number_columns(rows: list[list[str]]) -> int:
    later = rows[len(rows) // 2 :]
    return sum(all(map(is_number, column)) for column in zip(*later, strict=False))


def _regular_rows(rows: list[list[str]]) -> int:
    return sum(len(row) == len(rows[-1]) for row in rows)


def _rivals(tables: dict[str, list[list[str]]], ending: str) -> list[str]:
    """Of delimiters that all split the rows: the right one, or two that nothing decides between."""
    # Split at the wrong mark, quoted cells keep their quotes.
    unquoted = {mark: rows for mark, rows in tables.items() if not any('"' in cell for row in rows for cell in row)}
    tables = unquoted or tables
    for mark, rows in list(tables.items())[:2]:  # as in `a b 1,5`, where every comma is a decimal mark
        with_commas = [cell for row in rows[len(rows) // 2 :] for cell in row if "," in cell]
        is_as_regular = _regular_rows(rows) >= _regular_rows(tables.get(",", rows))
        if mark != "," and is_as_regular and with_commas and all(map(is_number, with_commas)):
            return [mark]
    spaced = tables.pop(" ", None)
    if not tables:
        return [" "]
    best = max(tables, key=lambda mark: _regular_rows(tables[mark]))
    if best == ";" and "," in tables and _regular_rows(tables[","]) == _regular_rows(tables[";"]):
        most = max(_number_columns(tables[mark]) for mark in ";,")
        return [mark for mark in ";," if _number_columns(tables[mark]) == most]
    if spaced and best != "\t" and ending != "csv" and _regular_rows(spaced) == len(spaced):
        is_padding = any(cell.startswith(best) or cell.endswith(best) for cell in spaced[-1])
        is_edge_list = len(spaced[-1]) == 2 or _number_columns(spaced) > _number_columns(tables[best])
        if not is_padding and (is_edge_list or len(tables[best][0]) == 1):
            return [best, " "]
    return [best]


def find_delimiter(text: str, ending: str) -> str:
    """The one that splits most rows, past any title. A space counts only where no other does as well."""
    opening = text[: 2**22]
    tables = {mark: _opening(opening, mark) for mark in DELIMITERS.values() if mark in opening or mark == " "}
    shares = {mark: fmean(len(row) > 1 for row in rows[len(rows) // 2 :]) for mark, rows in tables.items() if rows}
    marks = _rivals({mark: tables[mark] for mark, share in shares.items() if share == max(shares.values()) > 0}, ending)
    if len(marks) > 1:
        first, second = (name for name, mark in DELIMITERS.items() if mark in marks)
        raise InputError(
            f"the cells could be separated by {first}s or by {second}s: say which with --delimiter {first} or "
            f"--delimiter {second} (delimiter=)"
        )
    return marks[0]
