"""`read`: an instance from a file."""

from os import PathLike
from pathlib import Path

import numpy as np

from ..base import Instance
from ..encoding import from_json
from ..errors import InputError
from ..numbers import Numbers, NumberText
from .edge_lists import is_networkx_edge_list, known_header, read_edge_list, read_networkx_edge_list
from .graphs import read_gml, read_graphml, read_networkx_json
from .matrices import from_matrix, read_matrix_market, read_numpy, text_matrix
from .options import MATROID_FIELDS, Options
from .text import Grid, read_json, read_text, reading


def read(
    path: str | PathLike[str],
    *,
    k: int | None = None,
    kind: str | None = None,
    weight: str | None = None,
    unweighted: bool = False,
    reverse_edges: str | None = None,
    largest_component: bool = False,
) -> Instance:
    """Read a graph or a kernel; the file's ending gives its format.

    `k` makes a matrix the kernel of a k-DPP. `kind` is "edges", "adjacency", "kernel", "marginal-kernel",
    "features", "binary-matroid", "ternary-matroid" or "rational-matroid", for a table that could be several.
    `weight` names the edge attribute or column of weights, and
    `unweighted` ignores them all. `reverse_edges` is "merge" or "keep", for edges listed in both directions.
    `largest_component` drops the rest of a disconnected graph.
    """
    options = Options(k, kind, weight, unweighted, reverse_edges, largest_component)
    file = Path(path)
    with reading(file):
        match file.suffix.lower():
            case ".npy" | ".npz":
                return read_numpy(file, options)
            case ".mtx" | ".mm":
                return read_matrix_market(file, options)
            case ".json":
                return _read_json(file, options)
            case ".graphml" | ".xml":
                return read_graphml(file, _for_graph(options))
            case ".gml":
                return read_gml(file, _for_graph(options))
            case ".gexf" | ".sif" | ".net" | ".dot" | ".gv" as ending:
                raise InputError(f"{ending} files are not read: export the graph as GraphML or as a CSV edge list")
            case ".xlsx" | ".xls" | ".ods" | ".gz" | ".zip" | ".pkl" | ".pickle" | ".gpickle" as ending:
                raise InputError(
                    f"{ending} files are not read: save the graph or kernel as CSV or another listed format"
                )
        return _read_table(read_text(file), options)


def _for_graph(options: Options) -> Options:
    if options.wants_matrix:
        raise InputError("the file holds a graph, but --k and --kind ask for a kernel matrix")
    return options


def _read_json(path: Path, options: Options) -> Instance:
    data = read_json(path, parse_float=NumberText)
    if isinstance(data, list):
        return from_matrix(np.array(data, dtype=object), options)
    if isinstance(data, dict) and "nodes" in data:
        return read_networkx_json(data, _for_graph(options))
    if isinstance(data, dict) and ("type" in data or "instance" in data):
        if any(vars(options).values()):
            raise InputError("the file is in isowalk's own form, which leaves nothing for reading options to settle")
        return from_json(data.get("instance", data))
    raise InputError("the JSON must be a networkx graph (adjacency or node-link), a matrix or an isowalk instance")


def _looks_like_matrix(grid: Grid) -> bool:
    width = grid.usual_width
    if width < 3 or len(grid.rows) > width + 20 or known_header(grid):
        return False
    try:
        matrix, _ = text_matrix(grid, square=True)
    except InputError:
        return False
    if matrix.shape[0] != matrix.shape[1]:
        return False
    # Three edges with their weights make a square too, but hardly a symmetric one.
    floats = Numbers(matrix, "the matrix").floats
    return len(matrix) > 3 or np.allclose(floats, floats.T, rtol=1e-9, atol=0)


def _read_table(text: str, options: Options) -> Instance:
    if is_networkx_edge_list(text):
        return read_networkx_edge_list(text, _for_graph(options))
    grid = Grid.from_text(text)
    if options.wants_matrix or options.kind == "adjacency" or (options.kind is None and _looks_like_matrix(grid)):
        matrix, names = text_matrix(grid, square=options.kind not in ("features", *MATROID_FIELDS))
        return from_matrix(matrix, options, names)
    return read_edge_list(grid, options)
