"""Which format a file is in: by what it begins with, and else by its ending. A pipe has no ending."""

import re
from pathlib import Path

from ..errors import InputError

REMARKS = r"\A(?:\s*(?:#|//)[^\n]*\n|\s*/\*.*?\*/)*+\s*"
BINARY_SIGNATURES = {
    "numpy": rb"\A\x93NUMPY|\APK\x03\x04.{26}[^\0]{1,200}\.npy",
    "xlsx": rb"\APK\x03\x04.*(\[Content_Types\]|_rels/|docProps/|xl/|opendocument\.spreadsheet)|\A\xd0\xcf\x11\xe0",
    "MATLAB 7.3 (save it with -v7)": rb"\AMATLAB 7\.3",
    "matlab": rb"\AMATLAB \d",
    "zip (unpack it)": rb"\APK\x03\x04",
    "tar (unpack it)": rb"\A.{257}ustar",
    "HDF5": rb"\A\x89HDF",
    "Parquet": rb"\APAR1",
}
TEXT_SIGNATURES = {
    "gexf": r"\A\s*<.*<(\w+:)?gexf[\s>]|\A\s*<gexf",
    "graphml": r"\A\s*<.*<(\w+:)?graphml[\s>]|\A\s*<graphml",
    "XML other than GraphML and GEXF": r"\A\s*<[?!]",
    "json": r'\A\s*(\{\s*"|\[\s*\[)',
    "matrix-market": r"(?m)^%+ *MatrixMarket +matrix +(array|coordinate[^\n]*(\s*%[^\n]*)*+\s*\d+[ \t]+\d+[ \t]+\d)",
    "konect": r"\A%\s*(sym|asym|bip)\s+\w*(weighted|positive|signed|dynamic)",
    "pajek": r"\A(\s*(%|\*network)[^\n]*\n)*+\s*\*vertices\s",
    "dimacs": r"\A(\s*c(?:[^\w\n][^\n]*)?\n)*+\s*p[ \t]+(sp|edges?|col|tw|td|ds|max|min|cep|mat)[ \t]+\d+[ \t]+\d+\s",
    "gml": REMARKS + r'(\w+\s+("[^"]*"|[\d.]+)\s+)*graph\s*\[',
    "dot": REMARKS + r'(strict\s+)?(di)?graph\s*("[^"]*"|\w+)?\s*\{(?![\'}])',
    "GDF": r"\A\s*nodedef>",
    "UCINET DL": r"\A\s*dl[\s,]+n\s*=",
    "LEDA": REMARKS + r"LEDA\.GRAPH",
    "graph6": r"\A>>(di)?(graph|sparse)6",
    "ARFF": r"(?m)^@relation\s",
}
ENDINGS = {
    "numpy": "npy npz", "xlsx": "xlsx", "json": "json", "graphml": "graphml xml", "gexf": "gexf", "gml": "gml",
    "dot": "dot gv", "pajek": "net paj", "matrix-market": "mtx mm", "metis": "metis",
    "SIF": "sif", "TGF": "tgf", "LGL": "lgl", "graph6": "g6 s6 d6", "an adjacency list": "adjlist", "hMETIS": "hgr",
    "TSPLIB": "tsp", "SteinLib": "stp", "Harwell-Boeing": "rb hb rua rsa", "a pickle": "pkl pickle gpickle pt",
    "R data": "rds rdata rda", "Arrow": "feather arrow", "a shapefile": "shp", "LIBSVM": "svm libsvm",
}  # fmt: skip
FORMATS = (
    "table", "xlsx", "numpy", "matlab", "matrix-market", "json", "graphml", "gexf", "gml", "dot", "pajek", "dimacs",
    "metis", "konect",
)  # fmt: skip


def ending(path: Path) -> str:
    """The file's ending in lower case, without that of the compression."""
    return Path(re.sub(r"\.(gz|bz2|xz|zst)$", "", path.name.lower())).suffix.lstrip(".")


def _first_match(signatures: dict[str, str] | dict[str, bytes], opening: str | bytes) -> str | None:
    flags = re.DOTALL | re.IGNORECASE
    return next((name for name, sign in signatures.items() if re.search(sign, opening, flags)), None)  # type: ignore


def format_of(path: Path, data: bytes) -> str:
    """Name the file's format, which is one of FORMATS. A format that is known and not read is refused by name."""
    # The signatures are ASCII, so it does no harm to drop all else, and with it the marks of each encoding.
    opening = data[: 2**16].replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
    by_ending = next((name for name, endings in ENDINGS.items() if ending(path) in endings.split()), None)
    name = _first_match(BINARY_SIGNATURES, data[:4096]) or _first_match(TEXT_SIGNATURES, opening) or by_ending
    name = name or "table"
    if name not in FORMATS:
        raise InputError(f"the file is {name}, which is not read; the formats are {', '.join(FORMATS)}")
    return name
