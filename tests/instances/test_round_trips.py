"""What another library writes is read back as the same instance, or refused; never as another."""

import csv
from collections import Counter
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import isowalk as iw

LABELS = [
    "a", "b", "u", "v", "source", "weight", "NA", "nan", "1", "2", "01", "1e3", "-1", "1.5", "1,5", "Zoë", "東京", "#1",
    "#a", "# x", "C#", "Pier # 1", "%", "%y", "//z", "New York", "Smith, J", "x;y", "p|q", "tab\there", "two\nlines",
    'say "hi"', '"', "it's", "{}", "[1]", "(0, 1)", "=1+1", "*", "graph", "Directed",
]  # fmt: skip


def write_csv(header, **dialect):
    def write(rows, names, path):
        with open(path, "w", newline="", encoding="utf-8") as file:
            csv.writer(file, **dialect).writerows([names, *rows] if header else rows)

    return write


def write_pandas(**options):
    return lambda rows, names, path: pd.DataFrame(rows, columns=names).to_csv(path, **options)


def write_networkx(writer, **options):
    def write(rows, names, path):
        graph = nx.MultiGraph([(u, v, dict(zip(names[2:], rest, strict=True))) for u, v, *rest in rows])
        writer(graph, path, **options)

    return write


TABLE_WRITERS = {
    "header.csv": write_csv(True),
    "bare.csv": write_csv(False),
    "quoted.csv": write_csv(True, quoting=csv.QUOTE_NONNUMERIC),
    "semicolons.csv": write_csv(True, delimiter=";"),
    "tabs.tsv": write_csv(False, delimiter="\t"),
    "pandas.csv": write_pandas(),
    "pandas.tsv.gz": write_pandas(index=False, sep="\t", encoding="utf-16"),
}
GRAPH_WRITERS = TABLE_WRITERS | {
    "braces.edgelist": write_networkx(nx.write_edgelist),
    "spaces.txt": write_networkx(nx.write_weighted_edgelist),
    "g.graphml": write_networkx(nx.write_graphml),
    "g.gexf": write_networkx(nx.write_gexf),
    "g.gml": write_networkx(nx.write_gml),
    "g.net": write_networkx(nx.write_pajek),
}
# These writers quote nothing, and networkx's own readers cannot get such labels back either.
UNWRITABLE = {"braces.edgelist": ' \t\n"#', "spaces.txt": ' \t\n"#', "g.net": '\t\n"'}
RUNS = [range(40), pytest.param(range(40, 1000), marks=pytest.mark.slow)]


def edges_of(rows):
    return Counter((frozenset([str(u), str(v)]), Fraction(str(rest[0])) if rest else 1) for u, v, *rest in rows)


@pytest.mark.parametrize("seeds", RUNS)
@pytest.mark.parametrize("path", GRAPH_WRITERS)
def test_graphs(path, seeds):
    pool = [label for label in LABELS if not set(label) & set(UNWRITABLE.get(path, ""))]
    read = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        labels = rng.choice(pool, rng.integers(2, 8), replace=False).tolist()
        ends = [(v, rng.integers(v)) for v in range(1, len(labels))] + rng.integers(len(labels), size=(3, 2)).tolist()
        rows = [[labels[u], labels[v], round(rng.uniform(0.1, 9), 2)][: 2 + seed % 2] for u, v in rng.permutation(ends)]
        GRAPH_WRITERS[path](rows, ["source", "target", "weight"][: 2 + seed % 2], path)
        try:
            instance = iw.read(path)
        except iw.InputError:
            continue
        weights = instance.weight_numbers.exact
        assert edges_of([*pair, w] for pair, w in zip(instance.labelled_edges, weights, strict=True)) == edges_of(
            rows
        ), seed
        read += 1
    assert read > 0.6 * len(seeds)


@pytest.mark.parametrize("seeds", RUNS)
@pytest.mark.parametrize("path", TABLE_WRITERS)
def test_kernels(path, seeds):
    read = 0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        labels = rng.choice(LABELS, rng.integers(2, 7), replace=False).tolist()
        features = rng.integers(-9, 10, (len(labels), len(labels)))
        kernel = (features @ features.T + np.eye(len(labels))) / rng.choice([1, 4])
        rows = [[label, *row] for label, row in zip(labels, kernel.tolist(), strict=True)]
        if path == "pandas.csv":
            pd.DataFrame(kernel, labels, labels).to_csv(path)
        else:
            TABLE_WRITERS[path](rows, ["", *labels], path)
        try:
            instance = iw.read(path, k=1)
        except iw.InputError:
            continue
        assert instance == iw.KDPP(kernel, 1), seed
        read += 1
    assert read > 0.3 * len(seeds)
