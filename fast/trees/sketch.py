"""Overestimates of a large graph's marginals in near-linear time and memory.

Vertices are eliminated with each clique replaced by a random tree of the same expected Laplacian (after Kyng
and Sachdeva). The inverse is convex, so the result's resistances are on average at least the true ones.
Gaussian free fields on it estimate those, and a margin covers both kinds of noise. That the margin suffices
is measured, not proved.
"""

import numpy as np

from ...instances import Array
from ...instances.graphs import components
from ..algebra import subtract
from ..compiler import compiled, compiled_sum
from ..streams import U64, new_key, stream, uniform

ELIMINATIONS = 3
PASSES = 2
FIELDS = 32
MARGIN = 2.5
BAND = 2.0**24
IGNORED = 2.0**-24
CONTRACTED = 2.0**40
BLOCK = 16  # edges that lie together in a vertex's list
ENTRY = np.dtype([("other", np.uint32), ("weight", np.float64)])


@compiled
def _grown(array: Array, needed: int) -> Array:
    larger = np.empty(max(needed, len(array) * 3 // 2), array.dtype)
    larger[: len(array)] = array
    return larger


@compiled_sum
def _link(entries: Array, following: Array, tails: Array, free: int, a: int, b: int, weight: float) -> int:
    """Put an edge in the list of its earlier end, and return the first free block."""
    vertex = min(a, b)
    place = tails[vertex]
    if place % BLOCK == 0:
        block = free
        free = following[block]
        following[block] = place // BLOCK - 1
        place = block * BLOCK
    entries[place].other = max(a, b)
    entries[place].weight = weight
    tails[vertex] = place + 1
    return free


@compiled
def _eliminate(size: int, ends: Array, weights: Array, key: Array) -> tuple[Array, Array, Array]:
    """Eliminate 0, 1, ... in turn. Returns each vertex's range of (later neighbour, share), and its degree."""
    blocks = len(ends) // BLOCK + size + 2  # elimination never adds to the number of edges
    entries = np.empty(blocks * BLOCK, ENTRY)
    following = np.arange(1, blocks + 1)
    tails = np.zeros(size, np.int64)
    free = 0
    state = stream(key, 0)
    for edge in range(len(ends)):
        free = _link(entries, following, tails, free, np.int64(ends[edge, 0]), np.int64(ends[edge, 1]), weights[edge])
    shares = np.empty(3 * len(ends) + size, ENTRY)
    starts = np.zeros(size + 1, np.int64)
    degrees = np.zeros(size)
    merged = np.zeros(size)
    others = np.empty(size, np.int64)
    after = np.empty(size + 1)
    exponents = merged.view(np.int64)
    places = np.zeros(2049, np.int64)
    for vertex in range(size):
        count = 0
        end = tails[vertex]
        while end > 0:
            block = (end - 1) // BLOCK
            for place in range(block * BLOCK, end):
                other = entries[place].other
                others[count] = other
                count += merged[other] == 0
                merged[other] += entries[place].weight
            end = (following[block] + 1) * BLOCK
            following[block] = free
            free = block
        begin = starts[vertex]
        starts[vertex + 1] = begin + count
        if begin + count > len(shares):
            shares = _grown(shares, begin + count)
        # Lightest first, to within a factor of two: a counting sort on the floats' exponents.
        low = 2047
        high = 0
        for i in range(count):
            exponent = exponents[others[i]] >> 52
            places[exponent + 1] += 1
            low = min(low, exponent)
            high = max(high, exponent)
        for exponent in range(low, high):
            places[exponent + 1] += places[exponent]
        star = shares[begin : begin + count]
        for i in range(count):
            exponent = exponents[others[i]] >> 52
            star[places[exponent]].other = others[i]
            star[places[exponent]].weight = merged[others[i]]
            places[exponent] += 1
            merged[others[i]] = 0
        places[low : high + 2] = 0
        after[count] = 0
        for i in range(count - 1, -1, -1):
            after[i] = after[i + 1] + star[i].weight
        degrees[vertex] = after[0]
        for i in range(count):
            star[i].weight /= after[0]
            if i + 1 < count:  # each neighbour is joined to one heavier, so the graph stays connected
                fraction, state = uniform(state)
                j = i + 1
                span = count - i - 1
                target = fraction * after[i + 1]
                while span > 1:
                    half = span >> 1
                    j += half * (after[U64(j + half)] > target)  # a product, since a branch could not be predicted
                    span -= half
                weight = star[i].weight * after[i + 1]
                free = _link(entries, following, tails, free, np.int64(star[i].other), np.int64(star[j].other), weight)
    return starts, shares, degrees


@compiled_sum
def _add_squared_drops(starts: Array, shares: Array, degrees: Array, fields: Array, ends: Array, sums: Array) -> None:
    """`fields` comes in as standard normals and leaves as potentials whose covariance is the inverse Laplacian."""
    for vertex in range(len(degrees) - 1, -1, -1):
        own = fields[vertex]
        deviation = 1 / np.sqrt(degrees[vertex]) if degrees[vertex] else 0.0
        for i in range(FIELDS):
            own[i] *= deviation
        for place in range(starts[vertex], starts[vertex + 1]):
            subtract(own, -shares[place].weight, fields[shares[place].other], fields.shape[1])
    for edge in range(len(ends)):
        first = fields[ends[edge, 0]]
        second = fields[ends[edge, 1]]
        total = 0.0
        for i in range(FIELDS):
            total += (first[i] - second[i]) ** 2
        sums[edge] += total


def _resistances(ends: Array, weights: Array, rng: np.random.Generator) -> Array:
    """Estimate each edge's resistance. The graph need not be connected, and its vertices may have any numbers."""
    if ends.max() < 4 * len(ends):
        counts = np.bincount(ends.ravel())
    else:
        _, renumbered, counts = np.unique(ends, return_inverse=True, return_counts=True)
        ends = renumbered.reshape(-1, 2)
    size = len(counts)
    sums = np.zeros(len(ends))
    for _ in range(ELIMINATIONS):
        rank = np.empty(size, np.uint32)
        rank[np.argsort(counts * (1 + rng.random(size)))] = np.arange(size)  # roughly by degree, so little fills in
        ranked = rank[ends]
        factor = _eliminate(size, ranked, np.array(weights), new_key(rng))
        for _ in range(PASSES):
            _add_squared_drops(*factor, rng.standard_normal((size, FIELDS)), ranked, sums)
        del factor  # or two would be held at once
    return sums / (ELIMINATIONS * PASSES * FIELDS)


def sketched_overestimates(size: int, ends: Array, weights: Array) -> Array:
    """Potentials cancel if weights differ too much, so the edges are taken a band of weights at a time.

    For each band, far lighter edges are deleted, which only raises resistances, and far heavier ones are
    contracted, which lowers a marginal by less than |V|/2^40.
    """
    rng = np.random.default_rng(0)  # the walk must be the same for every seed
    top = weights.max()
    if top < weights.min() * BAND / IGNORED:
        return np.minimum(MARGIN * weights * _resistances(ends, weights, rng), 1)
    order = np.argsort(-weights)
    descending = weights[order]
    estimates = np.zeros(len(ends))
    root = np.arange(size)
    contracted = 0
    done = 0
    while done < len(ends):
        top = descending[done]
        with np.errstate(over="ignore"):
            heavy, last, light = np.searchsorted(-descending, -top * np.array([CONTRACTED, 1 / BAND, IGNORED / BAND]))
        root = components(size, root[ends[order[contracted:heavy]]])[root]
        edges = order[heavy:light]
        apart = edges[root[ends[edges, 0]] != root[ends[edges, 1]]]
        if len(apart):
            marginals = weights[apart] / top * _resistances(root[ends[apart]], weights[apart] / top, rng)
            in_band = (weights[apart] <= top) & (weights[apart] >= descending[last - 1])
            estimates[apart[in_band]] = marginals[in_band]
        contracted = heavy
        done = last
    return np.minimum(MARGIN * estimates + size / CONTRACTED, 1)
