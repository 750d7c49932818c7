"""Random numbers inside compiled code: a xoshiro256++ stream for each draw (Blackman and Vigna).

A draw's stream depends only on the call's key and the draw's number, so neither batching nor threads change
the output. The state is a tuple, which stays in registers.
"""

from typing import Any

import numpy as np

from ..instances import Array
from .compiler import compiled_step

State = tuple[Any, Any, Any, Any]
U64 = np.uint64
ALIAS = np.dtype([("keep", np.float64), ("other", np.uint32), ("label", np.uint32)])  # the label is the caller's


def new_key(rng: np.random.Generator) -> Array:
    return rng.integers(2**64, size=4, dtype=np.uint64)


def derived_key(key: Array) -> Array:
    """A key for streams that must be independent of this key's."""
    return np.random.SeedSequence(key.tolist()).generate_state(4, np.uint64)


@compiled_step
def _scramble(x: Any) -> Any:
    x = (x ^ (x >> U64(30))) * U64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> U64(27))) * U64(0x94D049BB133111EB)
    return x ^ (x >> U64(31))


@compiled_step
def stream(key: Array, draw: int) -> State:
    step = U64(draw) * U64(0x9E3779B97F4A7C15)
    return (_scramble(key[0] + step), _scramble(key[1] + step), _scramble(key[2] + step), _scramble(key[3] + step))


@compiled_step
def bits(state: State) -> tuple[Any, State]:
    a, b, c, d = state
    total = a + d
    result = ((total << U64(23)) | (total >> U64(41))) + a
    c ^= a
    d ^= b
    return result, (a ^ d, b ^ c, c ^ (b << U64(17)), (d << U64(45)) | (d >> U64(19)))


@compiled_step
def uniform(state: State) -> tuple[float, State]:
    value, state = bits(state)
    return np.int64(value >> U64(11)) * 2.0**-53, state


@compiled_step
def below(count: int, state: State) -> tuple[Any, State]:
    """⌊count · bits / 2^64⌋ for a count under 2^32, so each value's probability is right to 2^-64."""
    value, state = bits(state)
    low = ((value & U64(0xFFFFFFFF)) * U64(count)) >> U64(32)
    return ((value >> U64(32)) * U64(count) + low) >> U64(32), state


@compiled_step
def choose(weights: Array, count: int, state: State) -> tuple[int, State]:
    """One of the first `count` places, in proportion to its weight; never one of weight zero."""
    total = 0.0
    for place in range(count):
        total += weights[place]
    fraction, state = uniform(state)
    rest = fraction * total
    chosen = 0
    for place in range(count):
        if weights[place] > 0:
            chosen = place
            rest -= weights[place]
            if rest < 0:
                break
    return chosen, state


@compiled_step
def make_alias(table: Array, first: int, count: int, work: Array) -> float:
    """Turn the weights in `keep` of these cells into Walker's table, and return their sum. `work` is scratch.

    A cell then stands for itself with probability `keep`, and else for the one `other` cells from the first.
    """
    cells = table[first : first + count]
    total = 0.0
    top = 0.0
    heaviest = 0
    for i in range(count):
        total += cells[i].keep
        if cells[i].keep > top:
            top = cells[i].keep
            heaviest = i
    small = 0
    large = count
    scale = count / total
    for i in range(count):
        keep = cells[i].keep * scale
        cells[i].keep = keep
        cells[i].other = heaviest
        # Both ends are written and one is kept, since a branch here could not be predicted.
        work[U64(small)] = work[U64(large - 1)] = i
        small += keep < 1
        large -= keep >= 1
    for place in range(large, count):
        tall = work[place]
        spare = cells[tall].keep
        while small > 0 and spare >= 1:
            small -= 1
            short = cells[U64(work[U64(small)])]
            short.other = tall
            spare -= 1 - short.keep
        cells[tall].keep = spare
        work[U64(small)] = tall
        small += spare < 1
    return total


@compiled_step
def from_alias(table: Array, first: Any, count: int, state: State) -> tuple[Any, State]:
    """Draw a cell from Walker's table, and return its place counted from the first."""
    offset, state = below(count, state)
    fraction, state = uniform(state)
    cell = table[U64(first) + offset]
    is_other = U64(0) - U64(fraction >= cell.keep)  # a mask, since a branch could not be predicted
    return offset ^ ((offset ^ U64(cell.other)) & is_other), state


def alias_table(weights: Array) -> Array:
    table = np.empty(len(weights), ALIAS)
    table["keep"] = weights
    make_alias(table, 0, len(table), np.empty(len(table), np.int32))
    return table
