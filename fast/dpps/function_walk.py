"""The up-down walk on a kernel that is only a function.

Proposals do not depend on the state. So a run of them is drawn ahead, the function is asked for the one small
block that they and the current set span, and the compiled steps run inside it.
"""

from functools import partial

import numpy as np

from ...instances import KDPP, Array, InputError
from ...instances.kernels import FunctionKernel
from ..compiler import compiled
from ..scales import narrowed
from ..streams import new_key, stream
from .nystrom import UnitKernel
from .walk import KernelWalkBase, take_steps

DIAGONAL_BLOCK = 48


def unit_kernel(kernel: FunctionKernel) -> UnitKernel:
    parts = (slice(first, first + DIAGONAL_BLOCK) for first in range(0, kernel.n, DIAGONAL_BLOCK))
    diagonal = np.concatenate([kernel.block(part, part).diagonal().copy() for part in parts])
    if diagonal.min() < 0:
        raise InputError(
            f"the kernel is not positive semidefinite: it is {diagonal.min():g} at point {diagonal.argmin()} with "
            "itself"
        )
    precision = float(np.finfo(diagonal.dtype if diagonal.dtype.kind == "f" else float).eps)
    with np.errstate(divide="ignore"):
        logs = np.log(diagonal := diagonal.astype(float))
    inverse_roots = np.where(diagonal > 0, np.exp(-logs / 2), 0)
    return UnitKernel(partial(_unit_block, kernel, inverse_roots), narrowed(logs), precision)


def _unit_block(kernel: FunctionKernel, inverse_roots: Array, rows: Array | slice, columns: Array) -> Array:
    block = kernel.block(rows, columns) * inverse_roots[rows, None]
    block *= inverse_roots[columns]
    return block


@compiled
def _steps_within(
    block: Array, odds: Array, members: Array, proposals: Array, work: Array, key: Array, number: int
) -> None:
    take_steps(block, False, odds, members, proposals, work, stream(key, number))


class FunctionWalk(KernelWalkBase):
    is_compiled = False

    def __init__(self, instance: KDPP, tolerance: float, guarantee: str) -> None:
        assert isinstance(instance.kernel, FunctionKernel)
        self.step_nanoseconds = 1000 + 100 * instance.k
        self._prepare(instance, unit_kernel(instance.kernel), tolerance, guarantee)

    def fill(self, out: Array, key: Array, first: int, stop: Array) -> None:
        k = self.width
        ahead, work = max(48, 2 * k), np.empty((k + 4, k + 1))
        for row in range(len(out)):
            rng, current = np.random.default_rng([*key.tolist(), first + row]), self.start
            proposals, own_key = self.owners[rng.integers(len(self.owners), size=self.steps)], new_key(rng)
            for done in range(0, self.steps, ahead):
                elements, places = np.unique(
                    np.concatenate([current, proposals[done : done + ahead]]), return_inverse=True
                )
                block = np.ascontiguousarray(self._kernel.block(elements, elements))
                _steps_within(block, self._odds[elements], places[:k], places[k:], work, own_key, done)
                current = elements[places[:k]]
            out[row] = current
