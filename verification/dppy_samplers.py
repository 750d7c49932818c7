"""DPPy's samplers as functions of an instance, a generator and a size. Read against DPPy 0.3.3."""

import contextlib
import io
import math
import traceback
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from ..instances import DPP, KDPP, SpanningTrees
from .engine.subjects import Declined

MAX_ATTEMPTS = 10  # at one draw, since DPPy's rejection samplers and its search for a start give up by chance
MIN_STEPS = 200
MAX_STEPS = 50_000
MAX_OVERSAMPLING = 10  # the most that DPPy's docs advise


def _is_refusal(error: ValueError) -> bool:
    """Whether a `raise` of DPPy's own turned the input down, as opposed to something breaking inside it."""
    *_, (frame, line_number) = traceback.walk_tb(error.__traceback__)
    line = traceback.FrameSummary(frame.f_code.co_filename, line_number, "").line or ""
    if not (frame.f_globals.get("__package__") == "dppy" and line.startswith("raise ")):
        return False
    # Its failed assertions are ValueErrors too, and only their words tell them apart. One is a bare number.
    return "should never happen" not in str(error) and " " in str(error)


def _unless_refused(call: Callable[[], Any], attempts: int = 1) -> Any:
    for _ in range(attempts):
        try:
            return call()
        except ValueError as error:
            if not _is_refusal(error):
                raise
            reason = " ".join(str(error).split())
    raise Declined(f"DPPy declines this instance: {reason}")


@contextlib.contextmanager
def _contained() -> Iterator[None]:
    """DPPy prints as it factorises, warns of unusual settings, and changes numpy's error handling for good."""
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"), np.errstate():
        yield


def _draws(draw: Callable[..., Any], rng: np.random.Generator, size: int) -> list[Any]:
    seeded = partial(draw, random_state=np.random.RandomState(rng.bit_generator))
    with _contained():
        return [_unless_refused(seeded, MAX_ATTEMPTS) for _ in range(size)]


def _finite_dpp(kernel_type: str, **options: Any) -> Any:
    from dppy.finite_dpps import FiniteDPP

    with _contained():
        return _unless_refused(partial(FiniteDPP, kernel_type, **options))


def _as_given(instance: KDPP | DPP) -> Any:
    if isinstance(instance, DPP) and instance.is_marginal:
        return _finite_dpp("correlation", K=instance.K.copy())
    return _finite_dpp("likelihood", L=instance.L.copy())


def _is_idempotent(matrix: Any) -> bool:
    return np.allclose(matrix @ matrix, matrix, rtol=0, atol=1e-12)


def _as_projection(instance: KDPP | DPP) -> Any:
    """DPPy's own test for a projection is laxer than its samplers, which need one to the precision of the array."""
    if isinstance(instance, KDPP):
        if not _is_idempotent(instance.L):
            raise Declined("DPPy takes a k-DPP with projection=True only if L is a projection")
        return _finite_dpp("likelihood", projection=True, L=instance.L.copy())
    basis = instance.certain_directions
    K = instance.K.copy() if _is_idempotent(instance.K) else basis @ basis.T
    return _finite_dpp("correlation", projection=True, K=K)


def _likelihood_kernel(instance: KDPP | DPP, mode: str) -> Any:
    if isinstance(instance, DPP) and instance.is_marginal and instance.certain_directions.size:
        raise Declined(f"DPPy's mode {mode} needs a kernel L, and a DPP whose K has the eigenvalue 1 has none")
    return instance.L


def _exact_draw(dpp: Any, k: int | None, **options: Any) -> Callable[..., Any]:
    return partial(dpp.sample_exact, **options) if k is None else partial(dpp.sample_exact_k_dpp, k, **options)


def dppy_tree(instance: SpanningTrees, rng: np.random.Generator, size: int, *, mode: str) -> list[Any]:
    """Draws of `UST.sample`."""
    import networkx as nx
    from dppy.exotic_dpps import UST

    graph = nx.empty_graph(instance.k + 1)  # DPPy wants the vertices 0, 1, ... in order
    graph.add_edges_from(instance.edges.tolist())
    trees = UST(graph)
    _draws(partial(trees.sample, mode=mode), rng, size)
    return trees.list_of_samples


def dppy_exact(
    instance: KDPP | DPP, rng: np.random.Generator, size: int, *, mode: str, projection: bool = False
) -> list[Any]:
    """Draws of `sample_exact` or `sample_exact_k_dpp`. With `projection`, DPPy takes routes of its own."""
    dpp = _as_projection(instance) if projection or mode == "Schur" else _as_given(instance)
    return _draws(_exact_draw(dpp, instance.k, mode=mode), rng, size)


def dppy_sketched(instance: KDPP | DPP, rng: np.random.Generator, size: int, *, mode: str) -> list[Any]:
    """Draws of the modes vfx and alpha, which take L as a function."""
    L = _likelihood_kernel(instance, mode)
    _require_sketchable(L, instance.k, mode)

    def kernel(X: Any, Y: Any = None) -> Any:
        return L[np.ix_(np.ravel(X).astype(int), np.ravel(X if Y is None else Y).astype(int))]

    dpp = _finite_dpp("likelihood", L_eval_X_data=(kernel, np.arange(instance.n, dtype=float)[:, None]))
    oversampling = _oversampling(L)
    options = {
        "rls_oversample_bless": oversampling,
        "rls_oversample_dppvfx" if mode == "vfx" else "rls_oversample_alphadpp": oversampling,
        "verbose": False,
    }
    return _draws(_exact_draw(dpp, instance.k, mode=mode, **options), rng, size)


def _require_sketchable(L: Any, k: int | None, mode: str) -> None:
    """DPPy states these two limits, but may break on the way to saying so."""
    eigenvalues = np.linalg.eigvalsh(L)
    if eigenvalues[0] < -len(L) * np.finfo(float).eps * eigenvalues[-1]:
        raise Declined(f"DPPy's mode {mode} needs an L that is positive semidefinite to double precision")
    mean_size = np.sum(eigenvalues / (1 + eigenvalues))
    if k is not None and mean_size < k + 1e-3:  # with k at the rank, rounding alone can put it above
        raise Declined(f"DPPy's mode {mode} needs k below the mean size of the DPP of L, which is {mean_size:.3g}")


def _oversampling(L: Any) -> float:
    """DPPy's default of 4, or more for a small kernel: its docs say to raise it "if the algorithm fails to terminate".

    DPPy lowers a regulariser by steps of 1.25 until it expects over 10 points. That must happen above its goal of 1.
    """
    expected_points = np.sum(L.diagonal() / (L.diagonal() + 1.25))
    if MAX_OVERSAMPLING * expected_points <= 10:
        raise Declined("DPPy's modes vfx and alpha need a kernel with more or larger eigenvalues")
    return float(np.clip(11 / expected_points, 4, MAX_OVERSAMPLING))


def _chain_length(instance: KDPP | DPP, mode: str, moved: int) -> int:
    """Enough steps that a finding is the chain's, and not that of a start not yet forgotten. A rule of thumb.

    It is the wait for one given move, times a logarithm for all the elements to have moved.
    """
    if mode == "E":
        wait = 2 * moved * (instance.n - moved)
    else:  # element i is dropped with probability at least 1 / L[i, i], once it is proposed
        wait = 2 * instance.n * max(_likelihood_kernel(instance, mode).diagonal().max(), 1)
    steps = wait * math.log(1000 * instance.n)
    if steps > MAX_STEPS:
        raise Declined(f"DPPy's chain {mode} may need over {MAX_STEPS:,} steps for each draw on this instance")
    return max(math.ceil(steps), MIN_STEPS)


def dppy_chain(
    instance: KDPP | DPP, rng: np.random.Generator, size: int, *, mode: str, steps: int | None = None
) -> list[Any]:
    """The last states of independent chains of `sample_mcmc`. By default `steps` grows with the instance."""
    is_projection = isinstance(instance, DPP) and mode == "E"
    options: dict[str, Any] = {}
    if mode == "E":
        options["size"] = instance.certain_directions.shape[1] if isinstance(instance, DPP) else instance.k
    options["nb_iter"] = steps or _chain_length(instance, mode, options.get("size", 0))
    dpp = _as_projection(instance) if is_projection else _as_given(instance)

    def draw(random_state: Any) -> Any:
        dpp.flush_samples()  # or every chain is kept whole
        return dpp.sample_mcmc(mode, random_state=random_state, **options)

    return _draws(draw, rng, size)


def dppy_zonotope(instance: DPP, rng: np.random.Generator, size: int, *, steps: int = MIN_STEPS) -> list[Any]:
    """The last states of independent chains in the mode zonotope."""
    dpp = _finite_dpp("correlation", projection=True, A_zono=instance.certain_directions.T.copy())
    return _draws(partial(dpp.sample_mcmc, "zonotope", nb_iter=steps), rng, size)
