"""The exact layer beside networkx's tree iterator and sympy's determinant."""

import networkx as nx
import sympy
from timing import best_seconds, print_table

import isowalk as iw


def enumeration():
    for name, graph in [
        ("K6", nx.complete_graph(6)),
        ("3×4 grid", nx.grid_2d_graph(3, 4)),
        ("Petersen", nx.petersen_graph()),
        ("K7", nx.complete_graph(7)),
    ]:
        count = len(iw.exact(iw.SpanningTrees(graph)).table())
        assert count == sum(1 for _ in nx.SpanningTreeIterator(graph))
        ours = best_seconds(lambda graph=graph: iw.exact(iw.SpanningTrees(graph)).table())
        theirs = best_seconds(lambda graph=graph: sum(1 for _ in nx.SpanningTreeIterator(graph)))
        yield f"{name}, {count:,} trees", f"{ours * 1e3:.1f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.0f}×"


def counts():
    for side in (6, 8, 10, 12):
        graph = nx.grid_2d_graph(side, side)
        laplacian = nx.laplacian_matrix(graph).toarray()[1:, 1:].tolist()
        assert iw.exact(iw.SpanningTrees(graph)).total == sympy.Matrix(laplacian).det()
        ours = best_seconds(lambda graph=graph: iw.exact(iw.SpanningTrees(graph)).total)
        theirs = best_seconds(lambda laplacian=laplacian: sympy.Matrix(laplacian).det())
        yield f"{side}×{side} grid", f"{ours * 1e3:.1f}", f"{theirs * 1e3:.0f}", f"{theirs / ours:.0f}×"


if __name__ == "__main__":
    print_table(["Enumeration", "isowalk, ms", "`SpanningTreeIterator`, ms", "Ratio"], enumeration())
    print_table(["Count", "isowalk, ms", "`Matrix.det`, ms", "Ratio"], counts())
