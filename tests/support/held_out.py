"""Six wrong samplers whose faults show only at size, written without sight of the tests."""

from functools import cache
from itertools import cycle

import numpy as np
from zoo import kruskal, wrong_at_size

import isowalk as iw


@cache
def exits(instance):
    """For each vertex: its edges, their far ends, and the cumulative chances of leaving by them."""
    rows = []
    for vertex in range(instance.k + 1):
        edges, sides = np.nonzero(instance.edges == vertex)
        sums = np.cumsum(instance.weights[edges])
        rows.append((edges.tolist(), instance.edges[edges, 1 - sides].tolist(), sums / sums[-1]))
    return rows


def step(row, uniform):
    edges, ends, chances = row
    choice = chances.searchsorted(uniform, "right")
    return edges[choice], ends[choice]


@wrong_at_size("trees", 50)
def long_walks_of_wilson_restarted(instance, rng, size):
    """A guard against endless walks starts one afresh after 100 steps, and allows the next try a little more."""
    rows = exits(instance)

    def walk(start, tree):
        vertex, left_by, steps, limit = start, {}, 0, 100
        while vertex not in tree:
            left_by[vertex] = step(rows[vertex], rng.random())
            vertex, steps = left_by[vertex][1], steps + 1
            if steps == limit:
                vertex, steps, limit = start, 0, limit + 10
        return left_by

    def draw():
        tree = {0: None}
        for vertex in range(len(rows)):
            left_by = walk(vertex, tree)
            while vertex not in tree:
                tree[vertex], vertex = left_by[vertex]
        return list(tree.values())[1:]

    return [draw() for _ in range(size)]


@wrong_at_size("trees", 50)
def cover_walk_finished_by_kruskal(instance, rng, size):
    """Aldous-Broder gives up after 20 steps a vertex, and joins what is left by the heaviest edges."""
    rows, heaviest = exits(instance), np.argsort(-instance.weights).tolist()

    def draw():
        vertex, entered_by = 0, {0: None}
        for uniform in rng.random(20 * len(rows)):
            edge, vertex = step(rows[vertex], uniform)
            entered_by.setdefault(vertex, edge)
        edges = list(entered_by.values())[1:]
        return edges if len(edges) == instance.k else kruskal(instance, edges + heaviest)

    return [draw() for _ in range(size)]


@wrong_at_size("trees", 50)
def light_edges_pruned(instance, rng, size):
    """To save time, an edge is dropped if it has under 2% of the weight at each end, unless it is needed to connect."""
    return pruned(instance).sample(size, rng=rng)


@cache
def pruned(instance):
    degrees = np.bincount(instance.edges.ravel(), np.repeat(instance.weights, 2))
    is_kept = instance.weights >= 0.02 * degrees[instance.edges].min(axis=1)
    is_kept[kruskal(instance, np.argsort(-instance.weights).tolist())] = True
    weights = instance.weights * is_kept
    return iw.Sampler(iw.SpanningTrees.from_edges(instance.edges, weights, vertices=instance.vertices))


def projection_draw(vectors, rng):
    """An exact draw from the projection DPP of these orthonormal columns."""
    norms, basis, chosen = (vectors**2).sum(axis=1), np.zeros_like(vectors), []
    for index in range(vectors.shape[1]):
        sums = np.cumsum(norms * (norms > 1e-12))
        chosen.append(e := int(sums.searchsorted(rng.random() * sums[-1], "right")))
        basis[:, index] = (vectors @ vectors[e] - basis @ basis[e]) / np.sqrt(norms[e])
        norms = norms - basis[:, index] ** 2
    return chosen


@cache
def spectrum(instance):
    values, vectors = np.linalg.eigh(instance.L)
    return values * (values > 1e-9), vectors


@wrong_at_size("dpps", 50)
def eigenvectors_chosen_once_a_batch(instance, rng, size):
    """The first phase of the spectral method is hoisted out of the loop over each 8 draws."""
    values, vectors = spectrum(instance)
    kept = rng.random((size // 8 + 1, instance.n)) < values / (1 + values)
    return [projection_draw(vectors[:, kept[index // 8]], rng) for index in range(size)]


@wrong_at_size("dpps", 65)
def uniforms_reused_after_64(instance, rng, size):
    """The sequential method reads its uniforms from a buffer of 64 that is never refilled."""

    def draw():
        factors, pivots, chosen = np.zeros((instance.n, instance.n)), np.ones(instance.n), []
        for e, uniform in zip(range(instance.n), cycle(rng.random(64))):
            factors[e:, e] = kernel[e:, e] - factors[e:, :e] @ (factors[e, :e] / pivots[:e])
            is_kept = uniform < factors[e, e]
            pivots[e] = factors[e, e] - (not is_kept)
            chosen += [e] * int(is_kept)
        return chosen

    kernel = instance.K
    return [draw() for _ in range(size)]


@wrong_at_size("kdpps", 50)
def polynomials_clipped_against_overflow(instance, rng, size):
    """The elementary symmetric polynomials are held below 1e12, where they should have been rescaled."""
    values, vectors = spectrum(instance)
    sums = np.zeros((instance.n + 1, instance.k + 1))
    sums[:, 0] = 1
    for index, value in enumerate(values):
        sums[index + 1, 1:] = np.minimum(sums[index, 1:] + value * sums[index, :-1], 1e12)

    def draw():
        kept = []
        for index in reversed(range(instance.n)):
            left = instance.k - len(kept)
            if left and rng.random() * sums[index + 1, left] < values[index] * sums[index, left - 1]:
                kept.append(index)
        return projection_draw(vectors[:, kept], rng)

    return [draw() for _ in range(size)]
