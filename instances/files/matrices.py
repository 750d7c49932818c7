"""Matrices from text, Matrix Market and numpy files, read as kernels or as graphs."""

import io
import re
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import numpy as np

from ..base import Instance
from ..dpps import DPP, KDPP
from ..errors import InputError, TooLargeError
from ..graphs import adjacency_edges, entry_edges
from ..kernels import LARGEST_MATRIX, require_dense_size
from ..numbers import Numbers
from ..oracles import Bases
from .edge_lists import as_labels
from .edges import trees_from_file, trees_from_positions
from .options import MATROID_FIELDS, Options
from .text import Grid, is_number, is_numbering, parsing, read_text, text_columns

MOST_VERTICES = 20_000_000


def _require_graph(has_diagonal: bool, options: Options) -> None:
    # A kernel with a zero diagonal is all zero, so only a diagonal leaves a doubt.
    if has_diagonal and options.kind is None:
        raise InputError(
            "this square table could be a graph or a kernel: --k K (k=) reads it as the kernel of a k-DPP, "
            "--kind kernel as that of a DPP of any size, --kind adjacency as a graph's adjacency matrix, "
            "and --kind edges as a list of edges"
        )
    if options.weight is not None:
        raise InputError(f"--weight {options.weight!r} names an edge attribute, and a matrix has none")


def from_matrix(matrix: Any, options: Options, names: list[Hashable] | None = None) -> Instance:
    if options.kind in MATROID_FIELDS:
        return Bases(matrix, MATROID_FIELDS[options.kind])
    if options.kind == "features" and options.k is not None:
        return KDPP.from_features(matrix, options.k)
    if options.wants_matrix and len(set(np.shape(matrix))) > 1:
        raise InputError(
            f"a kernel must be square, not of shape {np.shape(matrix)}; --kind features reads rows of features"
        )
    if options.k is not None:
        return KDPP(matrix, options.k)
    if options.wants_matrix:
        return DPP(matrix) if options.kind == "kernel" else DPP.from_marginal_kernel(matrix)
    if len(shape := np.shape(matrix)) != 2 or shape[0] != shape[1]:
        raise InputError(f"a table of shape {shape} is no adjacency matrix: use --kind edges or --kind features")
    diagonal = matrix.diagonal()
    _require_graph(bool(Numbers(diagonal, "the diagonal").floats.any()), options)
    count, edges, weights = adjacency_edges(matrix)
    return trees_from_positions(names or range(count), edges, weights, options)


def _is_heading(row: list[str], firsts: list[str]) -> bool:
    """Whether a row above the numbers is a title or column names, and not a row of the matrix with a bad cell."""
    if sum(map(is_number, row)) <= (len(row) - 1) // 2 or len(row) < min(len(firsts), 3):
        return True
    names = row[-len(firsts) :]
    are_names = (
        names == firsts and len(set(names)) == len(names) and all(name.isdigit() and name != "0" for name in names)
    )
    return bool(re.fullmatch(r"[\w ]*", row[0])) and (are_names or is_numbering(row[1:]))


def text_matrix(grid: Grid, square: bool) -> tuple[Any, list[Hashable] | None]:
    """The numbers of a table, and the names of its rows, without title and column names."""
    if (
        len(grid.rows) > 2
        and text_columns(grid.rows[-2:]) - {0} == {(last := grid.usual_width - 1)}
        and all(len(row) <= last or not is_number(row[last]) for row in grid.rows)
    ):  # remarks after the numbers
        grid = Grid([row[:last] for row in grid.rows], grid.lines, grid.delimiter)
    width = grid.usual_width
    is_numeric = [len(row) == width and bool(row[0]) and all(map(is_number, row[1:] or row)) for row in grid.rows[:30]]
    if True not in is_numeric:
        raise grid.error(len(grid.rows) - 1, "must be a row of numbers")
    start = is_numeric.index(True)
    first, later = grid.rows[start], [row[0] for row in grid.rows[start + 1 :]]
    if not is_number(first[0]) and later and first[1:] == later:  # a corner label, then numbers as names
        start += 1
    above, body = grid.rows[start - 1] if start else [], grid.after(start)
    body.require_width(width)
    firsts = [row[0] for row in body.rows]
    column_names = above[-len(firsts) :]
    has_names = (
        2 * sum(map(is_number, firsts)) < len(firsts)
        or (column_names == firsts and len(firsts) == width - 1)
        or (len(above) == width and above[0].casefold() in ("", "id", "index", "item", "name", "label"))
    )
    for row in range(start):
        if not _is_heading(grid.rows[row], firsts):
            raise grid.error(row, f"must be a row of {width} numbers, like the others")
    if not has_names and not above and is_numbering(body.rows[0]) and len(firsts) > 1:
        if len(firsts) == width + 1 if square else body.has_numbered_header:
            body = body.after(1)
        elif not square and width > 2:
            raise body.error(0, "could be features or column numbers: start it with #, or put a line of names above it")
    if square and has_names and column_names != firsts and sorted(column_names) == sorted(firsts):
        raise InputError("the rows and the columns have the same names in different orders: sort them alike")
    cells = [row[has_names:] for row in body.rows]
    for row, values in enumerate(cells):
        if not values or not all(map(is_number, values)):
            raise body.error(row, "must be a row of numbers")
    flat = body.with_decimal_points(value for values in cells for value in values)
    names = as_labels(firsts) if has_names and len(set(firsts)) == len(firsts) else None
    return np.array(flat, dtype=object).reshape(len(cells), -1), names


def read_numpy(path: Path, options: Options) -> Instance:
    import scipy.sparse

    with parsing("numpy data without pickled objects"):
        array = np.load(path, allow_pickle=False)
        if isinstance(array, np.lib.npyio.NpzFile):
            with array as archive:
                if {"format", "shape", "data"} <= set(archive.files):
                    array = scipy.sparse.load_npz(path)
                elif len(archive.files) == 1:
                    array = archive[archive.files[0]]
                else:
                    raise InputError(f"the archive must hold one matrix, not the arrays {archive.files}")
    if options.kind == "edges":
        if array.ndim != 2 or array.shape[1] not in (2, 3) or array.dtype.kind not in "iuf" or (array[:, :2] % 1).any():
            raise InputError(
                f"an array of edges needs two columns of vertex numbers and perhaps weights, not shape {array.shape}"
            )
        return trees_from_file(array[:, :2].astype(np.int64), array[:, 2] if array.shape[1] == 3 else None, options)
    return from_matrix(array, options)


def read_matrix_market(path: Path, options: Options) -> Instance:
    import scipy.io
    import scipy.sparse

    lines = [line.strip() for line in read_text(path).split("\n") if line.strip()]
    banner = next((line for line in lines if line.lower().startswith("%%matrixmarket")), "")
    size, *entries = [line for line in lines if not line.startswith(("%", "#"))] or [""]
    with parsing("Matrix Market"):
        header = f"%%MatrixMarket{banner[14:].lower()}\n{size}\n"
        rows, columns, _, layout, field, symmetry = scipy.io.mminfo(io.StringIO(header))
        if max(rows, columns) > MOST_VERTICES or (options.wants_matrix and rows * columns > LARGEST_MATRIX**2):
            require_dense_size(rows if rows == columns and options.wants_matrix else 0)
            raise TooLargeError(f"a {rows:,}×{columns:,} matrix is past the limit for a file")
        if field == "complex" or symmetry == "skew-symmetric":
            raise InputError(f"the matrix is {field} {symmetry}: only real symmetric kernels and graphs are supported")
        cells = [entry.split() for entry in entries]
        places = 2 * (layout == "coordinate")
        if odd := next((row for row in cells if len(row) != places + (field != "pattern")), None):
            raise InputError(f"the entry {' '.join(odd)!r} does not fit the banner {banner!r}")
        declared = (
            int(size.split()[2]) if places else rows * columns if symmetry == "general" else rows * (rows + 1) // 2
        )
        if declared != len(cells):
            raise InputError(f"the size line {size!r} calls for {declared:,} entries, but the file has {len(cells):,}")
        # scipy lays out each entry's number in the file; its value then comes from the text, unrounded.
        numbered = "".join(f"{' '.join(row[:places])} {index}\n" for index, row in enumerate(cells, 1))
        found = scipy.sparse.coo_array(scipy.io.mmread(io.StringIO(header.replace(field, "integer") + numbered)))
    values = np.array(["1" if field == "pattern" else row[-1] for row in cells], dtype=object)[found.data - 1]
    keys, counts = np.unique(found.row.astype(np.int64) * columns + found.col, return_counts=True)
    if (counts > 1).any():
        row, column = divmod(int(keys[counts.argmax()]), columns)
        raise InputError(
            f"the entry ({row + 1}, {column + 1}) is given twice; a symmetric file lists one triangle only"
        )
    if options.wants_matrix:
        matrix = np.zeros((rows, columns), dtype=object)
        matrix[found.row, found.col] = values
        return from_matrix(matrix, options)
    numbers = Numbers(values, "the matrix", lambda i: f"entry ({found.row[i] + 1}, {found.col[i] + 1})")
    present = numbers.floats != 0
    _require_graph(field != "pattern" and bool((found.row == found.col)[present].any()), options)
    count, edges, weights = entry_edges((rows, columns), found.row[present], found.col[present], numbers[present])
    return trees_from_positions(range(1, count + 1), edges, weights, options)
