"""The claims about the compiled samplers."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...fast import Sampler, methods_for
from ...fast.dpps import nystrom
from ...fast.dpps.geometry import Geometry
from ...fast.trees import sketch
from ...fast.trees.graph import Graph
from ...instances import KDPP, InputError, Instance, SpanningTrees
from ..engine.campaign import Campaign, Settings
from ..engine.probe import Probe
from ..engine.runners import Runner
from ..engine.subjects import FunctionSubject
from ..statistics.null import ListedNull, NullLaw, as_floats
from .case import TOLERANCE, Case, Claim, Violation, applies, require

MARGINAL_ERROR = 1e-9
TRIALS_A_CASE = 8  # no more statistical tests than this share a case's α


def float_marginals(case: Case) -> float:
    applies(case.instance.k)
    sampler, right = case.sampler, as_floats(case.law.marginal_ratios())
    limit = max(MARGINAL_ERROR, sampler.rounding, case.instance.float_error)
    errors = right - sampler.overestimates
    applies(sampler.has_marginals)
    require(
        abs(errors).max() <= limit,
        f"the float marginals {sampler.overestimates} differ from the exact {right}",
    )
    # A share a rounding above an integer cannot be told from that integer in floats.
    shares = right * case.instance.n / (case.instance.k or 1)
    is_borderline = abs(shares - shares.round()) < 10 * limit * case.instance.n
    exact_copies = np.array(case.transformations[0].copies)
    agree = (sampler.copies == exact_copies) | (is_borderline & (sampler.copies == np.maximum(shares.round(), 1)))
    require(
        agree.all() or limit > MARGINAL_ERROR,
        f"the sampler's copies {sampler.copies.tolist()} differ from the exact {exact_copies.tolist()}",
    )
    return float(abs(errors).max() / limit)


def overestimates(case: Case) -> float:
    """The sampler's own, and those of the route for large instances, which is forced on the small ones."""
    instance = case.instance
    applies(instance.k)
    right, bounds = as_floats(case.law.marginal_ratios()), case.sampler.overestimates
    if case.sampler.has_marginals and isinstance(instance, SpanningTrees):
        graph = Graph(instance)
        bounds[graph.elements] = sketch.sketched_overestimates(graph.size, graph.ends, graph.weights)
    elif case.sampler.has_marginals and isinstance(instance, KDPP):
        geometry = Geometry.of(instance.kernel)
        bounds = nystrom.nystrom_overestimates(nystrom.UnitKernel(geometry.block, geometry.log_quality), instance.k)[0]
    else:
        applies(not case.sampler.has_marginals)
    slack = max(MARGINAL_ERROR, case.sampler.rounding, case.instance.float_error)
    shares = np.where(bounds < 1, right / (bounds + slack), 0)
    worst = int(shares.argmax())
    require(
        shares[worst] <= 1,
        f"element {worst} has marginal {right[worst]:.6g}, above its overestimate {bounds[worst]:.6g}",
    )
    return float(shares[worst])


def step_count(case: Case) -> float:
    applies(case.sampler.guarantee != "none")
    steps = case.sampler.steps or 0
    distances = case.distances(steps)
    start = case.walk.states[int(distances.argmax())]
    require(
        distances.max() <= TOLERANCE,
        f"after the default {steps} steps from {start}, the exact distance is {distances.max():.2e}, above the "
        f"tolerance {TOLERANCE:g}",
    )
    return float(distances.max() / TOLERANCE)


def _judge(case: Case, words: str, draw: Callable[..., Any], null: NullLaw, nanoseconds: float) -> Probe:
    """Run the harness's trial on these draws, with no tolerance: a bias of 1e-6 is far below what they can show."""
    size = int(min(max(case.nanoseconds / nanoseconds, 1000), case.max_draws))
    settings = Settings(case.alpha, 0, size, math.inf, math.inf, case.next_seed())
    campaign = Campaign(Runner(FunctionSubject(draw)), settings, nulls=lambda _: null, first_batch=size)
    probe = campaign.probe(case.instance, case.alpha / TRIALS_A_CASE)
    campaign.pull([(probe, size)])
    case.draws += campaign.draws
    if probe.finding:
        raise Violation(f"{words}: {probe.finding.message}")
    return probe


def _way_to_rejection(probe: Probe) -> float:
    return max(float(probe.log_evalue / probe.threshold), 0.0)


def convergence(case: Case) -> float:
    """The draws are compared with the exact law at step t, so plug-in bias has nowhere to enter."""
    sampler, states, (matrix, _) = case.sampler, case.walk.states, case.transitions
    applies(len(states) > 1)
    shares = []
    later, is_tree = (sampler.steps or 0) // 12 + 1, isinstance(case.instance, SpanningTrees)
    for steps, structure in (
        ((2, "pointers"), (later, "pointers"), (later, "link-cut")) if is_tree else ((2, None), (later, None))
    ):
        distances = case.distances(steps)
        for index in np.argsort(-distances, kind="stable").tolist():
            try:
                sampler.walk(0, steps=steps, start=states[index])
            except InputError:  # so unlikely that floats take it for singular
                continue
            law = np.linalg.matrix_power(matrix, steps)[index]
            null = ListedNull(case.instance, dict(zip(states, law, strict=True)))
            null.uncertainty = case.instance.float_error
            draw = partial(_walk_from, partial(sampler.walk, steps=steps, start=states[index], structure=structure))
            words = f"after {steps} steps from {case.instance.set_name(states[index])}" + (
                f" ({structure})" if structure else ""
            )
            nanoseconds = 2000 + 300 * (steps + case.instance.n)
            shares.append(_way_to_rejection(_judge(case, words, draw, null, nanoseconds)))
            break
    return max(shares)


def _walk_from(walk: Callable[..., Any], _: Instance, rng: np.random.Generator, size: int) -> Any:
    return walk(size, rng=rng)


def _fit(case: Case, sampler: Sampler) -> float:
    def draw(_: Instance, rng: np.random.Generator, size: int) -> Any:
        return sampler.sample(size, rng=rng, workers=2 if case.is_alone else 1)

    applies(sampler.guarantee != "none")
    probe = _judge(case, f"method {sampler.method!r}", draw, case.null, sampler.nanoseconds + 100 * case.instance.n)
    case.fits += [probe.trial] if probe.trial else []
    return _way_to_rejection(probe)


def target_fit(case: Case) -> float:
    return _fit(case, case.sampler)


def other_methods(case: Case) -> float:
    applies(case.null.law is not None)  # or they would be compared with themselves
    samplers = [automatic := Sampler(case.instance)]
    is_stalled = isinstance(case.instance, SpanningTrees) and automatic.method != "wilson"
    skipped = ("up-down", automatic.method, "wilson" if is_stalled else "")
    samplers += [Sampler(case.instance, name) for name in methods_for(case.instance) if name not in skipped]
    return max(_fit(case, sampler) for sampler in samplers)


CLAIMS = [
    Claim("float-marginals", "float marginals and copies match", float_marginals),
    Claim("overestimates", "sketched bounds lie above the marginals", overestimates),
    Claim("step-count", "exact worst-start TV ≤ tolerance", step_count),
    Claim("convergence", "draws follow the exact law at step t", convergence),
    Claim("target-fit", "up-down draws fit the target", target_fit),
    Claim("other-methods", "auto and the exact methods fit it", other_methods),
]
