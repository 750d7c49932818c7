"""Draws in whatever form is natural, turned into rows of element numbers."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from ...instances import Array, Instance, SpanningTrees
from ...instances.errors import brief


@dataclass(frozen=True)
class Draws:
    """Sorted rows, padded with n. A malformed draw's row is all padding."""

    rows: Array
    is_well_formed: Array
    complaint: str = ""  # about the first malformed draw
    is_merged: bool = False  # given as vertex pairs on a graph with parallel edges
    as_masks: "Draws | None" = None  # on one or two elements, zeros and ones can be read either way


class Malformed(Exception):
    pass


def snapshot(draw: Any) -> Any:
    """A copy as a plain list, since a sampler may go on to reuse what it returned."""
    if hasattr(draw, "tolist"):
        return draw.tolist()
    if type(draw) in (list, tuple, set, frozenset):
        return list(draw)
    if hasattr(draw, "edges"):
        return list(draw.edges() if callable(draw.edges) else draw.edges)
    return list(draw) if hasattr(draw, "__iter__") and not isinstance(draw, str | bytes | dict) else draw


@lru_cache(maxsize=256)
def merged_edges(instance: SpanningTrees) -> SpanningTrees:
    """The law that vertex pairs can show: the first edge of each bundle has the weight of all."""
    weights: list[Any] = [0] * instance.n
    for first, weight in zip(instance.bundles, instance.weight_numbers.exact, strict=True):
        weights[first] += weight
    return SpanningTrees.from_edges(instance.labelled_edges, weights, vertices=instance.vertex_order)


def _edge_numbers(instance: SpanningTrees, pairs: Sequence[Any]) -> dict[Any, int]:
    return {key: first for (u, v), first in zip(pairs, instance.bundles, strict=True) for key in ((u, v), (v, u))}


class Decoder:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._saw_pairs = False
        self._lookups: list[dict[Any, int]] = []

    def _from_pairs(self, draw: list[Any]) -> list[int]:
        instance = self._instance
        if not isinstance(instance, SpanningTrees):
            raise Malformed("is not a flat collection of element numbers")
        if not self._lookups:
            self._lookups = [
                _edge_numbers(instance, instance.labelled_edges),
                _edge_numbers(instance, instance.edges.tolist()),
            ]
        try:
            # A third item is a key or attributes. A tree touches every vertex, so it cannot be read both ways.
            pairs = [
                pair if type(pair) is tuple and len(pair) == 2 else tuple(pair)[: 2 if len(pair) == 3 else None]
                for pair in draw
            ]
            labels, positions = self._lookups
            self._saw_pairs = True
            if None not in (elements := list(map(labels.get, pairs))) or None not in (
                elements := list(map(positions.get, pairs))
            ):
                return elements  # type: ignore[return-value]
        except TypeError:
            raise Malformed("holds something that is neither an element number nor a pair of vertices") from None
        raise Malformed(
            f"holds {brief(next(pair for pair in pairs if pair not in labels))}, which is no edge of the graph"
        )

    def _is_mask(self, length: int) -> bool:
        """Whether that many zeros and ones are a mask; as element numbers they would repeat or be too many."""
        return length == self._instance.n and (length > 2 or self._instance.k not in (None, length))

    def _elements(self, draw: Any) -> list[int]:
        n, k = self._instance.n, self._instance.k
        if not isinstance(draw, list):
            if k == 1 and isinstance(draw, Real):
                return self._elements([draw])
            raise Malformed("is no collection of elements")
        if draw and not isinstance(draw[0], Real | np.bool_):
            elements = self._from_pairs(draw)
        elif not all(isinstance(item, Real | np.bool_) for item in draw):
            raise Malformed("holds something that is no element number")
        elif draw and (isinstance(draw[0], bool | np.bool_) or (self._is_mask(len(draw)) and set(draw) <= {0, 1})):
            if len(draw) != n:
                raise Malformed(f"is a mask of length {len(draw)}, but there are {n} elements")
            elements = [e for e, present in enumerate(draw) if present]
        elif (odd := next((item for item in draw if not (0 <= item < n and item == int(item))), None)) is not None:
            raise Malformed(f"holds {brief(odd)}, but the elements are the integers from 0 to {n - 1}")
        else:
            elements = list(map(int, draw))
        if len(set(elements)) < len(elements):
            raise Malformed("repeats an element")
        if k is not None and len(elements) != k:
            raise Malformed(f"has {len(elements)} elements, where {k} is right")
        return elements

    def _padded(self, flat: Array, lengths: Array) -> Array:
        rows = np.full((len(lengths), max(int(lengths.max(initial=0)), self._instance.k or 0)), self._instance.n)
        rows[np.arange(rows.shape[1]) < lengths[:, None]] = flat
        return rows

    def _plain_rows(self, draws: Any) -> Array | None:
        """The rows, if these are all well-formed element numbers or masks. This is the quick way."""
        n, k = self._instance.n, self._instance.k
        try:
            if isinstance(draws, np.ndarray) and draws.ndim == 2:
                flat, lengths = draws.ravel(), np.full(len(draws), draws.shape[1])
            else:
                lengths = np.fromiter(map(len, draws), np.int64, len(draws))
                first = next((draw for draw in draws if len(draw)), [0])
                if not isinstance(first[0], Real | np.bool_):
                    return None
                is_arrays = isinstance(first, np.ndarray)
                flat = np.concatenate(draws) if is_arrays else np.array(list(chain.from_iterable(draws)))
        except (TypeError, ValueError, LookupError, OverflowError):
            return None
        if flat.ndim != 1 or flat.dtype.kind not in "biuf" or not ((flat >= 0) & (flat < max(n, 2))).all():
            return None
        if flat.dtype.kind == "f" and (flat % 1).any():
            return None
        if flat.dtype.kind == "b" or (self._is_mask(int(lengths[0])) and flat.max(initial=0) <= 1):
            if (lengths != n).any():
                return None
            mask = flat.reshape(len(lengths), n).astype(bool)
            flat, lengths = np.nonzero(mask)[1], mask.sum(axis=1)
        if (k is not None and (lengths != k).any()) or flat.max(initial=-1 if flat.dtype.kind != "u" else 0) >= n:
            return None
        rows = np.sort(
            self._padded(flat, lengths) if k is None else flat.reshape(len(lengths), k).astype(np.int64, copy=False),
            axis=1,
        )
        return None if ((rows[:, 1:] == rows[:, :-1]) & (rows[:, 1:] < n)).any() else rows

    def decode(self, draws: Any) -> Draws:
        """`draws` is a non-empty array or list of them."""
        decoded, n = self._decode(draws), self._instance.n
        if 0 < n <= 2 and not self._is_mask(n):
            with suppress(TypeError, ValueError):
                array = np.asarray(draws) if all(len(draw) == n for draw in draws[:50]) else np.zeros(0)
                if array.shape == (len(draws), n) and array.dtype.kind in "iuf" and np.isin(array, (0, 1)).all():
                    return replace(decoded, as_masks=self._decode(array.astype(bool)))
        return decoded

    def _decode(self, draws: Any) -> Draws:
        is_well_formed = np.ones(len(draws), bool)
        if (rows := self._plain_rows(draws)) is not None:
            return Draws(rows, is_well_formed)
        decoded, complaint, self._saw_pairs = [], "", False
        for index, draw in enumerate(map(snapshot, draws)):
            try:
                decoded.append(self._elements(draw))
            except Malformed as problem:
                decoded.append([])
                is_well_formed[index] = False
                complaint = complaint or f"the draw {brief(draw)} {problem}"
        rows = self._padded(np.array(list(chain.from_iterable(decoded))), np.array(list(map(len, decoded))))
        is_merged = self._saw_pairs and isinstance(self._instance, SpanningTrees) and self._instance.has_parallel_edges
        return Draws(np.sort(rows, axis=1), is_well_formed, complaint, is_merged)
