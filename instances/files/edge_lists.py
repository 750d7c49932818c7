"""Edge lists: text, CSV, and what networkx and Gephi write."""

import ast
import re
from collections.abc import Hashable
from itertools import chain
from typing import Any

import numpy as np

from ..errors import InputError, brief
from ..trees import DisconnectedError, SpanningTrees
from .edges import trees_from_file
from .graphs import attribute_weights
from .options import Options
from .text import Grid, is_comment, is_number, is_numbering, parsing

END_NAMES = [
    ("source", "target"), ("from", "to"), ("src", "dst"), ("src", "dest"), ("source", "destination"),
    ("origin", "destination"), ("u", "v"), ("i", "j"), ("node1", "node2"), ("nodea", "nodeb"),
    ("vertex1", "vertex2"), ("v1", "v2"), ("tail", "head"), ("start", "end"), ("fromnodeid", "tonodeid"),
]  # fmt: skip
PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
WHOLE_FLOAT = re.compile(r"(0|[1-9][0-9]{0,14})(\.0)?|[0-9]\.[0-9]{18}e\+0[0-9]")  # as pandas and savetxt write one
NETWORKX_LINE = re.compile(r"\s*(\(.*?\)|[^\s,;]+)[\s,;]+(\(.*?\)|[^\s,;]+)[\s,;]+(\{.*\})\s*")


def as_labels(cells: list[str]) -> list[Hashable]:
    """Integers if all are plainly that, perhaps written as floats; otherwise text, so `01` and `NA` stay as they
    are.
    """
    distinct = set(cells)
    if all(map(PLAIN_INTEGER.fullmatch, distinct)):
        return list(map(int, cells))
    if all(WHOLE_FLOAT.fullmatch(cell) and float(cell) % 1 == 0 for cell in distinct):
        return [int(float(cell)) for cell in cells]
    return list(cells)


def _pairs(ends: list[str]) -> Any:
    labels = as_labels(ends)
    if labels and type(labels[0]) is int:
        return np.array(labels, np.int64).reshape(-1, 2)
    return list(zip(labels[::2], labels[1::2], strict=True))


def _attribute(node: ast.expr, source: str) -> Any:
    """A number as the text that spells it. The file is parsed and never evaluated."""
    if (
        isinstance(node, ast.Call)
        and len(node.args) == 1
        and re.fullmatch(r"np\.(float|u?int)\d+", ast.unparse(node.func))
    ):
        node = node.args[0]
    return (
        node.value
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        else ast.get_source_segment(source, node)
    )


def is_networkx_edge_list(text: str) -> bool:
    return re.search(r"^[^#%\n]*[\s,;]\{('.*)?\}\s*$", text[:100_000], re.MULTILINE) is not None


def read_networkx_edge_list(text: str, options: Options) -> SpanningTrees:
    """Lines such as `a b {'weight': 2}`."""
    ends, attributes = [], []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not is_comment(line):
            if not (match := NETWORKX_LINE.fullmatch(line)):
                raise InputError(
                    f"line {number}, {brief(line, 60)}, must be two vertices and their attributes in braces"
                )
            with parsing(f"attributes on line {number}"):
                mapping: Any = ast.parse(match[3], mode="eval").body
                items = zip(mapping.keys, mapping.values, strict=True)
                attributes.append({key.value: _attribute(value, match[3]) for key, value in items})
            ends += [match[1], match[2]]
    return trees_from_file(
        _pairs(ends), attribute_weights(list(zip(ends[::2], ends[1::2], strict=True)), attributes, options), options
    )


def known_header(grid: Grid) -> tuple[int, int, int] | None:
    """The row that names the columns, and the two columns that hold the ends."""
    for index, row in enumerate(grid.rows[:20]):
        names = [re.sub(r"[\s_.]", "", cell.casefold()) for cell in row]
        for ends in END_NAMES:
            if set(ends) <= set(names):
                first, second = map(names.index, ends)
                # A vertex may be called u or i, but then it is met again, or its weight gives it away.
                others = (cell for other in grid.rows if other is not row for cell in other)
                if not any(map(is_number, row)) and {row[first], row[second]}.isdisjoint(others):
                    return index, first, second
    return None


def _unknown_header(grid: Grid) -> tuple[int, int, int] | None:
    """As `known_header`, for other names: they show by standing over a column of numbers."""
    last = grid.rows[-1]
    numeric = [column for column, cell in enumerate(last) if is_number(cell)]
    for index, row in enumerate(grid.rows[: min(20, len(grid.rows) - 1)]):
        if len(row) == len(last) and numeric and not any(map(is_number, row)):
            below = grid.rows[index + 1 :]
            over_numbers = any(all(c < len(other) and is_number(other[c]) for other in below) for c in numeric)
            if over_numbers and {*row[:2]}.isdisjoint(cell for other in below for cell in other[:2]):
                return (index, 1, 2) if not row[0] and len(row) > 2 else (index, 0, 1)
    return None


def _is_title(row: list[str], grid: Grid) -> bool:
    """Whether a first row is plainly not an edge."""
    if len(row) == 1:
        return True
    known = {cell for other in grid.rows[1:] for cell in other[:2]}
    return len(row) != grid.usual_width and known.isdisjoint(row[:2]) and not any(map(is_number, row[:2]))


def _is_size_line(grid: Grid) -> bool:
    first, rest = grid.rows[0], grid.rows[1:]
    return first[1:] == [str(len(rest))] and first[0] == str(len({cell for row in rest for cell in row[:2]}))


def _layout(grid: Grid, options: Options) -> tuple[Grid, int, int, int | None]:
    """The rows of edges, and the columns of their two ends and their weight."""
    if header := known_header(grid) or _unknown_header(grid):
        index, first, second = header
        names, body = grid.rows[index], grid.after(index + 1)
        if len(body.rows) > 1 and body.usual_width == len(names) + 1 and is_numbering([row[0] for row in body.rows]):
            names, first, second = ["", *names], first + 1, second + 1  # R leaves its row numbers unnamed
        for above in range(index):
            if len(grid.rows[above]) > 1 and all(map(is_number, grid.rows[above])):
                raise grid.error(above, f"looks like an edge but stands above the header on line {grid.lines[index]}")
        for row, cells in enumerate(body.rows):
            if len(cells) > len(names):
                raise body.error(row, f"has {len(cells)} cells but the header names {len(names)}")
        others = [column for column in range(len(names)) if column not in (first, second)]
        numeric = [c for c in others if any(c < len(row) and is_number(row[c]) for row in body.rows)]
        chosen = options.weight_column([names[c] for c in others], [names[c] for c in numeric])
        return body, first, second, None if chosen is None else names.index(chosen)
    if grid.has_numbered_header:
        grid = (
            grid.after(1)
            if grid.rows[0][0]
            else Grid([row[1:] for row in grid.rows], grid.lines, grid.delimiter).after(1)
        )
    if _is_size_line(grid):
        raise grid.error(0, "could be an edge or the counts of vertices and edges: start it with #, or move it down")
    while len(grid.rows) > 1 and not is_number(grid.rows[0][0]) and _is_title(grid.rows[0], grid):
        grid = grid.after(1)
    width = grid.usual_width
    if not options.unweighted:
        grid.require_width(width)
    if options.weight is not None:
        raise InputError(f"--weight {options.weight!r} needs a header line that names the columns")
    if width > 3 and not options.unweighted:
        raise InputError(
            f"the table has {width} columns and no header. As an edge list it needs one, such as "
            "`source target weight ...`, or --unweighted; as a matrix, --k K or --kind"
        )
    return grid, 0, 1, 2 if width == 3 and not options.unweighted else None


def read_edge_list(grid: Grid, options: Options) -> SpanningTrees:
    body, first, second, weight = _layout(grid, options)
    if not body.rows:
        raise InputError("the file holds a header but no edges")
    for row, cells in enumerate(body.rows):
        if len(cells) <= max(first, second) or not cells[first] or not cells[second]:
            raise body.error(row, "must name two vertices")
        if weight is not None and (len(cells) <= weight or not is_number(cells[weight])):
            raise body.error(row, f"must have a number as its weight, in column {weight + 1}")
    pairs = _pairs([cells[column] for cells in body.rows for column in (first, second)])
    weights = None if weight is None else body.with_decimal_points(cells[weight] for cells in body.rows)
    is_directed = any("Directed" in row for row in body.rows[:100])  # Gephi's Type column
    try:
        return trees_from_file(pairs, weights, options, directed=is_directed)
    except DisconnectedError:
        if (
            body is grid
            and len(body.rows) > 2
            and not is_number(body.rows[0][0])
            and {*body.rows[0][:2]}.isdisjoint(chain(*body.rows[1:]))
        ):
            problem = (
                "leaves the graph not connected. If it is a header, call its columns source and target; else "
                "--largest-component drops it"
            )
            raise body.error(0, problem) from None
        raise
