"""The search for the ν that a channel contracts least: the infimum of KL(ν‖μ) / KL(νW‖μW).

The optimum is a tilt ν ∝ μ·exp(Wθ) or a limit of tilts. For c the present ratio, θ = c·ln(νW/μW) never makes
it worse, so many starts are improved together and the best are then polished. Every ν gives an upper end;
nothing here gives a lower one.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from ...instances import Array

SMALLEST_DIVERGENCE = 1e-7  # below it, rounding rules the ratio
LARGEST_TILT = 3000.0
POLISH = {"ftol": 1e-14, "gtol": 1e-10, "maxiter": 200}


@dataclass(frozen=True)
class Candidate:
    ratio: float
    log_ratios: Array  # ln(ν/μ) for each set; for the limit ν → μ, its direction
    is_limit: bool = False


class Contraction:
    def __init__(self, logs: Array, channel: Array) -> None:
        """`logs` are ln μ, and each row of `channel` sums to 1."""
        self._logs = logs
        self._channel = channel[:, channel.any(axis=0)]
        with np.errstate(divide="ignore"):
            self._image_logs = logsumexp(logs[:, None] + np.log(self._channel), axis=0)

    @cached_property
    def variance_limit(self) -> Candidate:
        """The ratio as ν → μ: one over the channel's second singular value, squared."""
        roots = np.exp(np.minimum((self._logs[:, None] - self._image_logs) / 2, 700))
        _, values, directions = np.linalg.svd(roots * (self._channel - np.exp(self._image_logs)), full_matrices=False)
        tilt = directions[0] * np.exp(np.minimum(-self._image_logs / 2, 300))
        direction = self._channel @ (tilt / abs(tilt).max())
        return Candidate(1 / values[0] ** 2 if values[0] > 1e-100 else math.inf, direction, is_limit=True)

    def _evaluate(self, log_ratios: Array) -> tuple[Array, Array, Array, Array, Array]:
        """For rows of ln(ν/μ) up to a constant: the ratios, ν, ln(ν/μ), ln(νW/μW), and the lower divergence."""
        shifted = log_ratios + self._logs
        top = shifted.max(axis=1, keepdims=True)
        nu = np.exp(shifted - top)
        total = nu.sum(axis=1, keepdims=True)
        nu /= total
        log_ratios = log_ratios - top - np.log(total)
        image = nu @ self._channel
        image_ratios = np.log(np.maximum(image, 1e-300)) - self._image_logs
        above = (nu * log_ratios).sum(axis=1)
        below = (image * image_ratios).sum(axis=1)
        ratios = np.where(below > SMALLEST_DIVERGENCE, above / np.maximum(below, SMALLEST_DIVERGENCE), np.inf)
        return ratios, nu, log_ratios, np.where(image > 1e-300, image_ratios, -LARGEST_TILT), below

    def _ratio_and_slope(self, tilt: Array) -> tuple[float, Array]:
        (ratio,), (nu,), (log_ratios,), (image_ratios,), (below,) = self._evaluate((self._channel @ tilt)[None])
        if not np.isfinite(ratio):
            return 1e6, np.zeros(len(tilt))
        pull = log_ratios - ratio * (self._channel @ image_ratios)
        return ratio, (nu * (pull - nu @ pull)) @ self._channel / below

    def starts(self, count: int) -> Array:
        """Rows of ln(ν/μ): conditionings, the likeliest point masses, both ways from μ, and random tilts."""
        rng = np.random.default_rng(0)
        channel = self._channel
        holds = (channel > 0).T[rng.permutation(channel.shape[1])[:count]].astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            masses = -self._logs / np.nansum(channel * (np.log(channel) - self._image_logs), axis=1)
        points = np.arange(len(channel)) == np.argsort(masses)[: count // 4 + 1, None]
        direction = self.variance_limit.log_ratios / (np.ptp(self.variance_limit.log_ratios) or 1)
        scales = rng.choice([1, 3, 10], (count, 1)) / channel.max()
        noise = scales * rng.normal(size=(count, channel.shape[1]))
        tilts = (noise - self._image_logs * rng.random((count, 1)) ** 4 / channel.max()) @ channel.T
        reach = LARGEST_TILT - 2 * self._logs.min()
        both_ways = np.outer([-4, -1, -0.1, 0.1, 1, 4], direction)
        return np.vstack([reach * holds, -reach * holds, 4 * holds, reach * points, both_ways, tilts])

    def search(self, effort: int, extra: Array | None = None) -> Candidate:
        """`effort` is the number of random starts; `extra` are more, as rows of ln(ν/μ)."""
        effort = max(min(effort, 400_000 // len(self._logs)), 4)
        current = self.starts(effort) if extra is None else np.vstack([self.starts(effort), extra])
        best = self.variance_limit
        leaders = np.zeros((0, self._channel.shape[1]))
        for step in range(60 if effort > 16 else 24):
            ratios, _, log_ratios, image_ratios, _ = self._evaluate(current)
            order = np.argsort(ratios)[: np.isfinite(ratios).sum()]
            if not len(order):
                break
            if ratios[order[0]] < best.ratio:
                best = Candidate(float(ratios[order[0]]), log_ratios[order[0]])
            if step % 8 == 7:  # starts that have met are one start
                order = order[np.unique(ratios[order].round(7), return_index=True)[1]][: max(len(order) * 2 // 3, 6)]
            leaders = np.clip(ratios[order, None] * image_ratios[order], -LARGEST_TILT / self._channel.max(), None)
            current = leaders @ self._channel.T
        for tilt in leaders[: 4 if effort > 16 else 1]:
            found = minimize(self._ratio_and_slope, tilt, jac=True, method="L-BFGS-B", options=POLISH)
            (ratio,), _, (log_ratios,), _, _ = self._evaluate((self._channel @ found.x)[None])
            if ratio < best.ratio:
                best = Candidate(float(ratio), log_ratios)
        return best
