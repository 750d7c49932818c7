"""Whether draws are possible, where there are too many outcomes to look them up."""

import numpy as np

from ...instances import DPP, KDPP, Array, Instance, SpanningTrees
from ...instances.graphs import components
from ...instances.kernels import FeatureKernel, FunctionKernel, unit_rows
from ...instances.precision import double_noise
from ...instances.reading import unit_diagonal
from ...reference import ExactLaw

NEARLY_SINGULAR = 1e-10


def _are_trees(instance: SpanningTrees, rows: Array) -> Array:
    size = instance.k + 1
    offsets = np.arange(len(rows))[:, None] * size
    roots = components(len(rows) * size, (instance.edges[rows] + offsets[:, :, None]).reshape(-1, 2))
    return (roots.reshape(-1, size) == offsets).all(axis=1) & (instance.weights[rows] > 0).all(axis=1)


def unit_blocks(instance: KDPP | DPP, rows: Array) -> Array:
    """Each draw's submatrix of the kernel, with a unit diagonal; padding adds rows of the identity."""
    kernel, present = instance.kernel, rows < instance.n
    rows = np.minimum(rows, instance.n - 1)
    if isinstance(kernel, FeatureKernel):
        vectors = unit_rows(kernel.features[rows.ravel()])[0].reshape(*rows.shape, kernel.features.shape[1])
        return vectors @ vectors.transpose(0, 2, 1)
    if isinstance(kernel, FunctionKernel):
        return np.array([unit_diagonal(kernel.block(row, row)) for row in rows]).reshape(*rows.shape, rows.shape[1])
    roots = np.sqrt(kernel.matrix.diagonal())[rows]
    roots[roots == 0] = 1
    blocks = kernel.matrix[rows[:, :, None], rows[:, None, :]] / roots[:, :, None] / roots[:, None, :]
    return np.where(present[:, :, None] & present[:, None, :], blocks, np.eye(rows.shape[1]))


def _smallest_eigenvalues(blocks: Array) -> Array:
    return np.linalg.eigvalsh(blocks).min(axis=1, initial=1)


def possible_rows(instance: Instance, law: ExactLaw | None, rows: Array) -> Array:
    """For well-formed draws. Floats only raise a doubt; it takes the exact law to call a draw impossible.

    Where rounding leaves the law uncertain, a set is called so if doubles find it singular. All such sets together
    have no more probability than that uncertainty, which the tests allow them.
    """
    if isinstance(instance, SpanningTrees):
        return _are_trees(instance, rows)
    assert isinstance(instance, KDPP | DPP)
    if law is None and not instance.uncertainty:
        return np.ones(len(rows), bool)
    smallest = _smallest_eigenvalues(unit_blocks(instance, rows))
    if isinstance(instance, DPP) and instance.certain_directions.size:
        # The eigenvectors of eigenvalue 1 are in every draw, so the draw's rows must span them.
        vectors = instance.certain_directions
        chosen = np.vstack([vectors, np.zeros(vectors.shape[1])])[rows]
        smallest = np.minimum(smallest, _smallest_eigenvalues(chosen.transpose(0, 2, 1) @ chosen))
    if law is None or instance.uncertainty:
        return smallest > double_noise(rows.shape[1]) / 2
    possible = np.ones(len(rows), bool)
    for index in np.flatnonzero(smallest < NEARLY_SINGULAR):
        possible[index] = law.probability(rows[index][rows[index] < instance.n].tolist()) != 0
    return possible
