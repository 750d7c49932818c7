"""Kernels as people round them, and the laws and samplers of a textbook. No code is shared with isowalk."""

from itertools import combinations

import numpy as np


def rbf(rng, n):
    points = rng.normal(size=(n, rng.integers(1, 4)))
    return np.exp(-((points[:, None] - points) ** 2).sum(-1) / rng.choice([0.5, 2, 8]))


def cosine(rng, n):
    rows = rng.normal(size=(n, rng.integers(2, min(n, 12))))
    rows /= np.linalg.norm(rows, axis=1)[:, None]
    return rows @ rows.T


def low_rank(rng, n):
    rows = rng.normal(size=(n, rng.integers(1, min(n, 12))))
    return rows @ rows.T


def jittered(rng, n):
    return rbf(rng, n) + rng.choice([1e-12, 1e-8, 2e-6]) * np.eye(n)


def with_qualities(rng, n):
    qualities = np.exp(rng.normal(size=n))
    return rbf(rng, n) * np.outer(qualities, qualities)


def with_twins(rng, n):
    rows = rng.integers(n, size=n)
    return rbf(rng, n)[np.ix_(rows, rows)]


def conditioned(rng, n):
    """A Schur complement, whose first two rows are nothing but rounding."""
    kernel = rbf(rng, n) + 1e-3 * np.eye(n)
    return kernel - kernel[:, :2] @ np.linalg.inv(kernel[:2, :2]) @ kernel[:2]


def printed(form):
    return lambda kernel: np.array([[form % entry for entry in row] for row in kernel], object)


SHAPES = [rbf, cosine, low_rank, jittered, with_qualities, with_twins, conditioned]
ROUNDINGS = {
    "float64": lambda kernel: kernel,
    "float32": lambda kernel: kernel.astype(np.float32),
    "float16": lambda kernel: kernel.astype(np.float16),
    "float32 held as float64": lambda kernel: kernel.astype(np.float32).astype(float),
    "float32 as text": lambda kernel: kernel.astype(np.float32).astype(str),
    "six decimals": lambda kernel: kernel.round(6),
    "four decimals as text": printed("%.4f"),
    "six digits as text": printed("%g"),
    "twelve digits as text": printed("%.12g"),
}


def clipped(kernel):
    values, vectors = np.linalg.eigh(kernel)
    return vectors * np.maximum(values, 0) @ vectors.T


def subsets(n, k):
    return [S for size in (range(n + 1) if k is None else [k]) for S in combinations(range(n), size)]


def law_by_minors(kernel, k):
    """The probabilities of `subsets`, with a negative minor counted as 0."""
    weights = np.array([max(np.linalg.det(kernel[np.ix_(S, S)]), 0) for S in subsets(len(kernel), k)])
    return weights / weights.sum()


def from_table(sets, chances):
    return lambda _, rng, size: [sets[place] for place in rng.choice(len(sets), size, p=chances)]


def _chosen_eigenvectors(values, k, rng, size):
    if k is None:
        return rng.random((size, len(values))) < values / (1 + values)
    values = values / values[-k]
    sums = np.zeros((len(values) + 1, k + 1))
    sums[:, 0] = 1
    for j, value in enumerate(values):
        sums[j + 1, 1:] = sums[j, 1:] + value * sums[j, :-1]
    chosen, needed = np.zeros((size, len(values)), bool), np.full(size, k)
    for j in reversed(range(len(values))):
        chosen[:, j] = (needed > 0) & (rng.random(size) * sums[j + 1, needed] < values[j] * sums[j, needed - 1])
        needed -= chosen[:, j]
    return chosen


def spectral_sampler(kernel, k):
    """Kulesza and Taskar's: choose eigenvectors, then draw from their projection by the chain rule."""
    values, vectors = np.linalg.eigh(np.asarray(kernel, float))

    def sampler(_, rng, size):
        chosen = _chosen_eigenvectors(np.maximum(values, 0), k, rng, size)
        counts, draws = chosen.sum(axis=1), np.arange(size)
        masks, columns = np.zeros(chosen.shape, bool), []
        residuals = chosen @ vectors.T**2
        for step in range(counts.max()):
            totals = np.cumsum(np.where(masks, 0, np.maximum(residuals, 0)), axis=1)
            picks = (totals < rng.random((size, 1)) * totals[:, -1:]).sum(axis=1)
            is_open = step < counts
            masks[draws[is_open], picks[is_open]] = True
            column = (vectors[picks] * chosen) @ vectors.T - sum(old * old[draws, picks][:, None] for old in columns)
            columns.append(column / np.sqrt(np.where(is_open, column[draws, picks], np.inf))[:, None])
            residuals -= columns[-1] ** 2
        return masks

    return sampler
