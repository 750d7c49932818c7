"""Determinantal point processes, of one size or of any."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np

from .base import Array, Instance, read_only
from .errors import InputError, whole_number
from .kernels import FeatureKernel, FunctionKernel, Kernel, MatrixKernel

SHOWN_IN_FULL = 12


def _matrix_json(name: str, kernel: MatrixKernel | FeatureKernel) -> dict[str, Any]:
    # The precision decides what counts as rounding, so it must survive a round trip.
    narrow = {2.0**-23: "float32", 2.0**-10: "float16"}.get(kernel.numbers.precision)
    return {name: kernel.numbers.to_json(), **({"dtype": narrow} if narrow else {})}


class KDPP(Instance):
    """k-subsets S with probability proportional to det L[S, S], for a positive semidefinite L."""

    type_name = "kdpp"
    k: int
    kernel: Kernel

    def __init__(self, L: Any, k: int) -> None:
        self._build(MatrixKernel(L, "L"), k)

    @classmethod
    def from_features(cls, X: Any, k: int) -> "KDPP":
        """L = X Xᵀ: row i of X belongs to element i."""
        return object.__new__(cls)._build(FeatureKernel(X), k)

    @classmethod
    def from_function(cls, kernel: Callable[[Array, Array], Any], points: Any, k: int) -> "KDPP":
        """L[i, j] is the kernel of points i and j; `kernel(A, B)` returns the block for two arrays of points."""
        return object.__new__(cls)._build(FunctionKernel(kernel, points), k)

    def _build(self, kernel: Kernel, k: int) -> "KDPP":
        k = whole_number("k", k)
        if k > kernel.n:
            raise InputError(f"k={k} is more than the {kernel.n} elements")
        if isinstance(kernel, FunctionKernel):
            # Only the sampler's pass over all points can tell the rank of a large one.
            rank = kernel.formed.rank if 0 < kernel.n <= 64 else k
            if kernel.n > 64:
                kernel.checked_block(slice(64))
        else:
            rank = kernel.rank if isinstance(kernel, MatrixKernel) else kernel.rank_up_to(k)
        if rank < k:
            raise rank_error(rank, k)
        self._set(kernel=kernel, n=kernel.n, k=k)
        return self

    @property
    def L(self) -> Array:
        return self.kernel.matrix

    def _identity(self) -> Iterable[bytes]:
        yield str(self.k).encode()
        yield from self.kernel.identity()

    def to_json(self) -> dict[str, Any]:
        kernel = self.kernel.formed if isinstance(self.kernel, FunctionKernel) else self.kernel
        name = "features" if isinstance(kernel, FeatureKernel) else "L"
        return {"type": self.type_name, **_matrix_json(name, kernel), "k": self.k}

    def __repr__(self) -> str:
        if isinstance(self.kernel, FunctionKernel) or self.kernel.numbers.floats.size > SHOWN_IN_FULL**2:
            return f"<KDPP: {self.n:,} elements, k={self.k}>"
        maker = "KDPP.from_features" if isinstance(self.kernel, FeatureKernel) else "KDPP"
        return f"{maker}({self.kernel.numbers.literal()}, {self.k})"


def rank_error(rank: int, k: int) -> InputError:
    return InputError(f"the kernel has rank {rank} (up to rounding), below k={k}: every {k}-subset has determinant 0")


class DPP(Instance):
    """Subsets S of any size with probability proportional to det L[S, S]."""

    type_name = "dpp"
    k: None
    kernel: MatrixKernel  # K if `is_marginal`, else L
    is_marginal: bool

    def __init__(self, L: Any) -> None:
        kernel = MatrixKernel(L, "L")
        self._set(kernel=kernel, is_marginal=False, n=kernel.n, k=None)

    @classmethod
    def from_marginal_kernel(cls, K: Any) -> "DPP":
        """The DPP that contains S with probability det K[S, S]; K has eigenvalues from 0 to 1."""
        kernel = MatrixKernel(K, "K")
        largest = np.linalg.eigvalsh(kernel.matrix).max(initial=0)
        if largest > 1 + 16 * kernel.noise:
            raise InputError(f"K has the eigenvalue {largest:.15g}, but a marginal kernel has none above 1")
        instance = object.__new__(cls)
        instance._set(kernel=kernel, is_marginal=True, n=kernel.n, k=None)
        return instance

    @cached_property
    def L(self) -> Array:
        if not self.is_marginal:
            return self.kernel.matrix
        values, vectors = np.linalg.eigh(self.kernel.matrix)
        if values.max(initial=0) > 1 - 16 * self.kernel.noise:
            raise InputError("this DPP has no L, since its marginal kernel has the eigenvalue 1: use K")
        return _from_spectrum(values / (1 - values), vectors)

    @cached_property
    def K(self) -> Array:
        if self.is_marginal:
            return self.kernel.matrix
        values, vectors = np.linalg.eigh(self.kernel.matrix)
        values[: self.n - self.kernel.rank] = 0
        return _from_spectrum(values / (1 + abs(values)), vectors)

    @cached_property
    def certain_directions(self) -> Array:
        """The eigenvectors of K whose eigenvalue is 1, up to rounding."""
        values, vectors = np.linalg.eigh(self.K)
        return read_only(vectors[:, values > 1 - 16 * self.kernel.noise])

    def _identity(self) -> Iterable[bytes]:
        yield str(self.is_marginal).encode()
        yield from self.kernel.identity()

    def to_json(self) -> dict[str, Any]:
        return {"type": self.type_name, **_matrix_json("K" if self.is_marginal else "L", self.kernel)}

    def __repr__(self) -> str:
        if self.n > SHOWN_IN_FULL:
            return f"<DPP: {self.n:,} elements>"
        return f"{'DPP.from_marginal_kernel' if self.is_marginal else 'DPP'}({self.kernel.numbers.literal()})"


def _from_spectrum(values: Array, vectors: Array) -> Array:
    factor = vectors * np.sqrt(np.maximum(values, 0))
    return read_only(factor @ factor.T)
