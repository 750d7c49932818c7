"""Files as people save and type them."""

import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import isowalk as iw


def read(text, name="f.csv", **options):
    Path(name).write_bytes(text.encode())
    return iw.read(name, **options)


EDGES = [("Zoë", "NA"), ("NA", "01"), ("Zoë", "01"), ("01", "1")]
GRAPH = iw.SpanningTrees.from_edges(EDGES, ["1.5", "2", "0.1", "4"])
BODY = "Zoë,NA,1.5\nNA,01,2\nZoë,01,0.1\n01,1,4\n"
CLEAN = "source,target,weight\n" + BODY
GRAPHS = {
    "clean": CLEAN,
    "no header": BODY,
    "no last newline": BODY.strip(),
    "comments": "# a, b\n% c\n" + CLEAN.replace("2\n", "2 # two\n# more\n"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "title": "Rivers, as of 2024\nby the survey\n\n" + CLEAN,
    "title over spaces": "Rivers of 2024\n" + CLEAN.replace(",", " "),
    "title without a header": "Rivers\n" + BODY,
    "letter case": "SOURCE,Target,WEIGHT\n" + BODY,
    "other names": "town,neighbour,Weight\n" + BODY,
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": BODY.replace(",", " ").replace(".", ","),
    "Gephi": "Source,Target,Type,Id,Label,timeset,Weight\n"
    + "".join(
        f"{u},{v},Undirected,{i},,,{w}\n" for i, (u, v, w) in enumerate(line.split(",") for line in BODY.split())
    ),
    "R": '"from" "to" "weight"\n'
    + "".join(f'"{i}" {line.replace(",", " ")}\n' for i, line in enumerate(BODY.split(), 1)),
    "pandas": ",weight,target,source\n"
    + "".join(f"{i},{w},{v},{u}\n" for i, (u, v, w) in enumerate(line.split(",") for line in BODY.split())),
    "networkx": "".join(
        f"{u} {v} {{'colour': 'a b', 'weight': np.float64({w})}}\n"
        for u, v, w in (line.split(",") for line in BODY.split())
    ),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graphs(name):
    assert read(GRAPHS[name]) == GRAPH


def test_networkxs_default_output_with_tuples_and_without_weights():
    nx.write_edgelist(nx.grid_2d_graph(2, 3), "g.txt")
    assert iw.exact(iw.read("g.txt")).total == 15


@pytest.mark.parametrize(
    ("text", "total"),
    [
        ("0 1\n1 2\n", 1),
        ("source,target\nC#,F#\n#go,C#\nF#,#go\n", 3),
        ("a b\n#a c\nb c # old\n", 1),
        ("0,1,2\n1,2,3.0\n", 3),
        (",0,1\n0,1,2\n1,2,3\n2,3,1\n", 3),
        ("1,2.0\n2,3.0\n3,1.0\n", 3),
        ("0 1 1\n1 2 2\n0 2 4\n", 14),
        ("0 1 2\n1 0 4\n2 4 0\n", 14),
        ("u v\nv w\nw u\n", 3),
        (",a,b\na,0,3\nb,3,0\n", 3),
    ],
)
def test_small_tables_that_could_be_mistaken(text, total):
    assert iw.exact(read(text)).total == total


MATRIX = "2.5,1,0\n1,2,0.1\n0,0.1,3\n"


def named(columns, rows):
    return columns + "\n" + "".join(f"{name},{line}\n" for name, line in zip(rows, MATRIX.split(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        "\ufeffKernel of 3 items,,\r\n\r\n" + MATRIX,
        MATRIX.replace(",", ";").replace(".", ","),
        "# k\n" + MATRIX.replace(",", "\t"),
        "a,b,c\n" + MATRIX,
        "a,b,c,Remarks\n" + MATRIX.replace("\n", ",checked\n"),
        "0,1,2\n" + MATRIX,
        named(",a,NA,é", ["a", "NA", "é"]),
        named('"a","b","c"', "abc"),
        named(",0,1,2", "012"),
        named("id,17,4,9", [17, 4, 9]),
        "Title\n" + named("item,a,b,c", "abc"),
        named(",V1,V2,V3", "123"),
        ",a,c,b\na,2.5,0,1\nb,1,0.1,2\nc,0,3,0.1\n",
    ],
)
def test_kernels(text):
    assert read(text, k=2) == iw.KDPP([line.split(",") for line in MATRIX.split()], 2)


@pytest.mark.parametrize(
    ("text", "words", "option", "total"),
    [
        ("a b\nb a\nb c\nc b\n", "both directions.*--reverse-edges", {"reverse_edges": "merge"}, 1),
        ("a b\nb a\nb c\nc b\n", "both directions.*--reverse-edges", {"reverse_edges": "keep"}, 4),
        ("source,target,km\na,b,3\n", r"\['km'\].*--weight", {"weight": "KM"}, 3),
        ("a b {'km': 3}\n", "--unweighted", {"unweighted": True}, 1),
        (MATRIX, "graph or a kernel.*--k.*--kind", {"kind": "adjacency"}, 0.1),
        ("a b\nb c\nc a\nx y\n", r"sizes \[3, 2\].*--largest-component", {"largest_component": True}, 3),
    ],
)
def test_an_ambiguous_file_names_the_option_that_settles_it(text, words, option, total):
    with pytest.raises(iw.InputError, match=words):
        read(text)
    assert float(iw.exact(read(text, **option)).total) == total


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a;b;1.250\nb;c;2\n", {}, "thousands"),
        ("a b 1\nb c\nc a 2\n", {}, "line 2"),
        ("a b\nb c 1\nc a 2\n", {}, "line 1"),
        ("source,target,weight\na,b,1,5\n", {}, "line 2.*4 cells"),
        ("a b 1\nb a 2\n", {"reverse_edges": "merge"}, "cannot be merged"),
        *((MATRIX.replace("2.5", cell), {"k": 1}, "line 1") for cell in ("n/a", "", "x", "about 2")),
        (MATRIX.replace("0.1,3", "?,3"), {"k": 1}, "line 3"),
        ("4 5\n1 2\n2 3\n3 4\n4 1\n1 3\n", {}, "counts of vertices and edges"),
        ("Source,Target,Type\na,b,Directed\n", {}, "directed"),
        ("city1,city2\na,b\nb,c\n", {}, "line 1.*header"),
        ("", {}, "no data"),
    ],
)
def test_nothing_is_misread_in_silence(text, options, words):
    with pytest.raises(iw.InputError, match=words):
        read(text, **options)


@pytest.mark.parametrize(
    "text", ["0,1\n1.5,2.0\n3.0,4.0\n", "id,a,b\n0,1.5,2\n1,3,4\n", ",0,1\n0,1.5,2\n1,3,4\n", "a,b\n1.5,2\n3,4\n"]
)
def test_features(text):
    assert read(text, kind="features", k=1) == iw.KDPP.from_features([[1.5, 2], [3, 4]], 1)


def test_a_matroid_and_an_edge_list_from_savetxt():
    assert iw.exact(read("1 0 1 1\n0 1 1 2\n", kind="ternary-matroid")).total == 6
    np.savetxt("g.txt", [[0, 1, 0.5], [1, 12, 2]])
    assert iw.read("g.txt") == iw.SpanningTrees.from_edges([(0, 1), (1, 12)], [0.5, 2])


class Trap:
    def __reduce__(self):
        return Path("ran").touch, ()


def test_reading_runs_no_code():
    np.save("k.npy", np.array([Trap()]), allow_pickle=True)
    Path("p.npy").write_bytes(pickle.dumps(Trap()))
    Path("g.txt").write_text("a b {'weight': open('ran', 'w')}\n")
    for name in ("k.npy", "p.npy", "g.txt"):
        with pytest.raises(iw.InputError):
            iw.read(name)
    assert not Path("ran").exists()


@pytest.mark.parametrize("name", ["f.json", "f.gml", "f.graphml", "f.mtx", "f.npz", "f.txt"])
@pytest.mark.parametrize("content", [b"", b"{[<", "é".encode("utf-16")])
def test_a_broken_file_gets_our_own_error(name, content):
    Path(name).write_bytes(content)
    with pytest.raises(iw.InputError, match=name):
        iw.read(name)
