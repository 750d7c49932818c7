"""`read` against `numpy.loadtxt`, and the libraries that could split a table, on CSV files of 3 million edges."""

import csv
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import isowalk as iw

VERTICES, EDGES = 1_000_000, 3_000_000


def best_seconds(job) -> float:
    times = []
    for _ in range(3):
        began = time.perf_counter()
        job()
        times.append(time.perf_counter() - began)
    return min(times)


def edge_table(decimals: int, prefix: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    tree = np.column_stack([np.arange(1, VERTICES), rng.integers(np.arange(1, VERTICES))])
    ends = np.vstack([tree, rng.integers(VERTICES, size=(EDGES - len(tree), 2))])
    table = pd.DataFrame(ends, columns=["source", "target"])
    if prefix:
        table = prefix + table.astype(str)
    return table.assign(weight=rng.uniform(0.1, 10, EDGES).round(decimals))


def compare(name: str, path: Path, dtype: str) -> None:
    def split_by_csv() -> None:
        with path.open(newline="") as file:
            for _ in csv.reader(file):
                pass

    ours = best_seconds(lambda: iw.read(path))
    numpy = best_seconds(lambda: np.loadtxt(path, dtype, delimiter=",", skiprows=1))
    others = best_seconds(split_by_csv), best_seconds(lambda: pd.read_csv(path, dtype=object))
    print(f"| {name} | {ours:.2f} | {numpy:.2f} | {ours / numpy:.1f}× | {others[0]:.2f} | {others[1]:.2f} |")


if __name__ == "__main__":
    print("| File | `iw.read`, s | `np.loadtxt`, s | Ratio | `csv`, s | pandas as text, s |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "edges.csv")
        for name, decimals, prefix in (("3 decimals", 3, ""), ("17 digits", 17, ""), ("text labels", 3, "v")):
            edge_table(decimals, prefix).to_csv(file, index=False)
            compare(name, file, "O,O,f8" if prefix else "f8")
