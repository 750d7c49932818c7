"""Graph formats that networkx parses: its JSON, GraphML and GML. Numbers are kept as the text that spells them."""

import re
from pathlib import Path
from typing import Any

from ..errors import InputError, brief
from ..graphs import label_from_json
from ..trees import SpanningTrees
from .edges import trees_from_file
from .options import Options
from .text import is_number, parsing, read_text

GML_TOKEN = re.compile(r'"[^"]*"|#.*|(?<![\w.])([+-]?(?:(?:\d*\.\d+|\d+\.\d*)(?:[Ee][+-]?\d+)?|\d+[Ee][+-]?\d+))')


def attribute_weights(pairs: list[Any], attributes: list[dict[Any, Any]], options: Options) -> list[Any] | None:
    names = list(dict.fromkeys(name for data in attributes for name in data))
    numeric = [name for name in names if any(is_number(data.get(name)) for data in attributes)]
    chosen = options.weight_column(names, numeric) if pairs else None
    if chosen is None:
        return None
    for pair, data in zip(pairs, attributes, strict=True):
        if not is_number(data.get(chosen)):
            found = f"the {chosen} {brief(data[chosen])}" if chosen in data else f"no {chosen}"
            raise InputError(f"the edge {brief(pair)} has {found}: give every edge a number, or use --unweighted")
    return [data[chosen] for data in attributes]


def _from_graph(graph: Any, options: Options) -> SpanningTrees:
    defaults = graph.graph.get("edge_default", {})
    pairs = list(graph.edges())
    weights = attribute_weights(pairs, [defaults | data for _, _, data in graph.edges(data=True)], options)
    return trees_from_file(pairs, weights, options, list(graph), graph.is_directed())


def read_networkx_json(data: dict[str, Any], options: Options) -> SpanningTrees:
    import networkx

    with parsing("networkx JSON"):
        data = data | {"graph": {}}
        if "adjacency" in data:
            for entry in (*data["nodes"], *(entry for row in data["adjacency"] for entry in row)):
                entry["id"] = label_from_json(entry["id"])
            graph = networkx.adjacency_graph(data, multigraph=False)
        else:
            # As a multigraph, a repeated edge is kept and not silently overwritten.
            links = "links" if "links" in data else "edges"
            for entry in (*data["nodes"], *data[links]):
                entry |= {
                    field: label_from_json(entry[field]) for field in ("id", "source", "target") if field in entry
                }
            graph = networkx.node_link_graph(data | {"multigraph": True}, edges=links)
    return _from_graph(graph, options)


def read_graphml(path: Path, options: Options) -> SpanningTrees:
    from networkx.readwrite.graphml import GraphMLReader

    reader = GraphMLReader(force_multigraph=True)
    reader.python_type.update({"float": str.strip, "double": str.strip})
    with parsing("GraphML"):
        graphs = list(reader(path=path))
    if len(graphs) != 1:
        raise InputError(f"the file must hold one graph in the GraphML namespace, not {len(graphs)}")
    return _from_graph(graphs[0], options)


def read_gml(path: Path, options: Options) -> SpanningTrees:
    import networkx

    text = GML_TOKEN.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], read_text(path))
    with parsing("GML"):
        graph = networkx.parse_gml(text, label=None)
        labels = dict(graph.nodes(data="label"))
        if None not in labels.values() and len(set(labels.values())) == len(labels):
            graph = networkx.relabel_nodes(graph, labels)
    return _from_graph(graph, options)
