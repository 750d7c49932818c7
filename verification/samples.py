"""`verify_samples`: the same trial, on draws that were made already."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..instances import InputError, Instance, Seed
from ..instances.base import require_instance
from ..instances.errors import brief, number_between, one_of
from ..instances.files.loading import reading
from ..instances.files.options import Columns, Options
from .engine.campaign import largest_batch, seed_from
from .engine.draws import Decoder, snapshot
from .engine.findings import with_rate
from .engine.probe import Probe
from .engine.verdict import judge
from .report import Report
from .sample_files import read_draws
from .statistics.null import null_for

FIRST_BATCH = 1024


def _batches(draws: Any, most: int) -> Iterator[Any]:
    stream, taken = map(snapshot, draws), 0
    while True:
        size = min(max(FIRST_BATCH, taken), most)
        batch = np.asarray(draws[taken : taken + size]) if isinstance(draws, np.ndarray) else list(islice(stream, size))
        if not len(batch):
            return
        yield batch
        taken += size


def _shifted(draws: Any, n: int) -> Iterator[Any]:
    """From elements numbered from 1. A mask numbers none."""
    for draw in map(snapshot, draws):
        if isinstance(draw, list) and not (len(draw) == n > 1 and all(item in (0, 1) for item in draw)):
            yield [item - 1 if type(item) in (int, float) else item for item in draw]
        else:
            yield draw


def _examined(instance: Instance, alpha: float, tolerance: float, seed: int, draws: Any) -> Probe:
    probe, decoder = Probe(instance, null_for, tolerance, alpha, entropy=(seed,)), Decoder(instance)
    for batch in _batches(draws, largest_batch(instance)):
        probe.add(decoder.decode(batch))
        if probe.finding:
            break
    return probe


def _is_numbered_from_one(instance: Instance, draws: Any, examine: Callable[[Any], Probe]) -> bool:
    """For draws that failed as they stand: 0 never occurs, and either n does or they fit when shifted."""
    highest = 0
    for draw in map(snapshot, draws):
        if not isinstance(draw, list) or not all(
            type(item) in (int, float) and 1 <= item <= instance.n for item in draw
        ):
            return False
        highest = max([highest, *draw])
    return highest == instance.n or (highest > 0 and not examine(_shifted(draws, instance.n)).finding)


def verify_samples(
    instance: Instance,
    samples: Iterable[Any] | str | PathLike[str],
    *,
    alpha: float = 1e-6,
    tolerance: float = 0.0,
    one_based: bool = False,
    blank_lines: str | None = None,
    columns: Columns = None,
    drop: Columns = None,
    header: bool | None = None,
    part: str | None = None,
    rng: Seed = None,
) -> Report:
    """Judge draws, given in the order that they were made, or the file that holds them.

    Parameters
    ----------
    instance : Instance
        The law that the draws should follow.
    samples : iterable, str or path-like
        The draws; or a file, a pipe, or "-" for standard input.
    alpha : float
        The most that the chance of a false alarm may be.
    tolerance : float
        The total variation allowed to an approximate sampler.
    one_based : bool
        The elements are numbered from 1.
    blank_lines : {"empty", "skip"}, optional
        Whether a blank line is the empty draw.
    columns, drop, header, part : optional
        As for `read`, where the file is a table.
    rng : int or numpy.random.Generator, optional
        Matters only beyond a table of outcomes, where the draws are paired with our own.

    Returns
    -------
    Report
    """
    began, instance = time.monotonic(), require_instance(instance)
    alpha, tolerance = (
        number_between("alpha", alpha, 0, 1),
        number_between("tolerance", tolerance, 0, 1, low_allowed=True),
    )
    one_of("blank_lines", blank_lines, (None, "empty", "skip"))
    path = Path(samples) if isinstance(samples, str | PathLike) else None
    if path is None and not isinstance(samples, Iterable):
        raise InputError(f"samples={brief(samples)} must be a collection of draws or the path of a file")
    options = Options(part=part, columns=columns, drop=drop, header=header)
    with reading(path) if path else nullcontext():
        form, draws = read_draws(path, instance, one_based, blank_lines, options) if path else ("", samples)
        draws = np.asarray(draws) if hasattr(draws, "__array__") else draws
        examine = partial(_examined, instance, alpha, tolerance, seed := seed_from(rng))
        probe = examine(_shifted(draws, instance.n) if one_based else draws)
        can_reread = not one_based and not isinstance(draws, Iterator)
        if probe.finding and can_reread and _is_numbered_from_one(instance, draws, examine):
            raise InputError(
                f"the elements seem to be numbered from 1, and isowalk numbers them from 0 to {instance.n - 1}: "
                "--one-based (one_based=True) reads them so"
            )
    if path:
        options.account[:] = dict.fromkeys(options.account)  # each pass over the file adds to it
        options.tell(path, f"{form}, {probe.draws:,} draws" + (" up to the finding" if probe.finding else ""))
    verdict, coverage, notes = ("fail", [], []) if probe.finding else judge([probe], 1, alpha, tolerance)
    notes += [f"Note: {note}." for note in probe.trial.null.notes] if probe.trial else []
    findings = [probe.finding] if probe.finding else []
    if probe.finding and probe.finding.is_hard:
        findings = [with_rate(probe.finding, probe.faults)]
    subject = str(path or "the draws")
    return Report(
        verdict, findings, probe.draws, seed, alpha, tolerance, subject, time.monotonic() - began, coverage, [], notes
    )
