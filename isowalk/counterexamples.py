"""Findings saved as JSON, and tried again. docs/reports.md describes the format."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from .instances import Density, InputError, from_json
from .instances.errors import brief, number_between, whole_number
from .instances.files.loading import decode, load, parse_json, reading
from .origins import Origin, importing_from, replay_line
from .storage import write_whole
from .verification.adapters import find_adapter
from .verification.engine.command import Command
from .verification.report import Finding, Report

FORMAT, VERSION = "isowalk-counterexample", 1


@dataclass(frozen=True)
class Counterexample:
    finding: Finding
    origin: Origin
    alpha: float
    tolerance: float
    seed: int | None


def _mark_of(origin: Origin) -> Path:
    """A file whose presence says that this user has run this very sampler before."""
    # The folders decide which module a name stands for, so they are part of what was trusted.
    sampler = [origin.get("target"), origin.get("command"), *origin.get("path", ())]
    digest = hashlib.sha256(json.dumps(sampler).encode()).hexdigest()
    return user_cache_path("isowalk") / "samplers" / digest


def save_counterexamples(
    report: Report, folder: str | PathLike[str], origin: Origin | None = None
) -> list[Path | None]:
    """Write a file for each finding, and return the paths; None for a `Density`, which cannot be stored."""
    paths: list[Path | None] = []
    for finding in report.findings:
        if isinstance(finding.instance, Density):
            paths.append(None)
            continue
        settings = {"sampler": origin or {}, "alpha": report.alpha, "tolerance": report.tolerance, "seed": report.seed}
        data = {"format": FORMAT, "version": VERSION, **finding.to_json(), **settings}
        name = hashlib.sha256(json.dumps([finding.instance.fingerprint, origin, report.subject]).encode()).hexdigest()[
            :10
        ]
        paths.append(path := Path(folder) / f"{finding.kind}-{name}.json")
        write_whole(
            path,
            "{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(value)}" for key, value in data.items()) + "\n}\n",
        )
    if origin and paths:
        with suppress(InputError):
            write_whole(_mark_of(origin), "")
    return paths


def _event(data: Any) -> dict[str, Any] | None:
    is_sound = (
        isinstance(data, dict)
        and data.get("form") in ("holds", "outcomes", "size", "impossible")
        and isinstance(data.get("items"), list)
        and all(type(item) is int and item >= 0 for item in data["items"])
    )
    if data is not None and not is_sound:
        raise InputError(f"its event {brief(data)} is not one that isowalk writes")
    return data


def _frequency(data: Any) -> float | None:
    """What was observed, if it is a share of the draws; for some findings it is a mean."""
    return data if type(data) in (int, float) and 0 <= data <= 1 else None


def _rate(data: Any) -> tuple[float, float] | None:
    if data is None:
        return None
    is_pair = isinstance(data, list) and len(data) == 2 and all(type(end) in (int, float) for end in data)
    if not is_pair or not 0 <= data[0] <= data[1] <= 1:
        raise InputError(f"its rate {brief(data)} is not one that isowalk writes")
    return data[0], data[1]


def _is_origin(data: Any) -> bool:
    if not isinstance(data, dict) or not isinstance(data.get("path", []), list):
        return False
    texts = [data.get(key, "") for key in ("target", "command", "samples")] + data.get("path", [])
    return all(isinstance(text, str) for text in texts)


def load_counterexample(path: Path) -> Counterexample:
    with reading(path):
        data = parse_json(decode(load(path)))
        if not isinstance(data, dict) or data.get("format") != FORMAT:
            raise InputError("it is not an isowalk counterexample")
        if data.get("version") != VERSION:
            raise InputError(
                f"its format version is {brief(data.get('version'))}, and this isowalk reads {VERSION}: upgrade isowalk"
            )
        origin, seed = data.get("sampler", {}), data.get("seed")
        if not _is_origin(origin):
            raise InputError(f"its sampler {brief(origin)} is not one that isowalk writes")
        finding = Finding(
            str(data.get("kind")),
            from_json(data.get("instance")),
            str(data.get("message")),
            _event(data.get("event")),
            observed=_frequency(data.get("observed")),
            draws=whole_number("draws", data.get("draws", 0)),
            rate=_rate(data.get("rate")),
        )
        alpha = number_between("alpha", data.get("alpha", 1e-6), 0, 1, low_allowed=True)
        tolerance = number_between("tolerance", data.get("tolerance", 0), 0, 1, low_allowed=True)
        return Counterexample(finding, origin, alpha, tolerance, None if seed is None else whole_number("seed", seed))


def _stored_sampler(path: Path, origin: Origin) -> Any:
    if "target" in origin and find_adapter(origin["target"]):
        return origin["target"]
    if not {"target", "command"} & origin.keys():
        raise InputError(f"{path} does not name its sampler: {replay_line(path, {})}")
    if not _mark_of(origin).exists():  # a file from elsewhere must not choose what runs here
        raise InputError(
            f"{path} names a sampler that has not been run here. If you trust it, run: {replay_line(path, origin)}"
        )
    return Command(origin["command"]) if "command" in origin else origin["target"]


def replay(path: str | PathLike[str], sampler: Any = None, **options: Any) -> Report:
    """Test a sampler on a saved counterexample again, looking at the stored event first.

    Parameters
    ----------
    path : str or path-like
        A file that `save_counterexamples` or the command wrote.
    sampler : optional
        As for `verify`. By default the one that the file names, if this user has run it on this machine.
    **options
        Those of `verify`. The stored α, tolerance and seed are the defaults.

    Returns
    -------
    Report
    """
    from .verification.harness import verify
    from .verification.samples import verify_samples
    from .verification.selfcheck import self_check

    stored = load_counterexample(path := Path(path))
    origin, instance = stored.origin, stored.finding.instance
    # A traced finding has no α, and may be far too small for draws to show.
    traced = {} if stored.alpha else {"method": "trace", "source": origin.get("source")}
    options = {"alpha": stored.alpha or 1e-6, "tolerance": stored.tolerance, "rng": stored.seed} | traced | options
    if sampler is None and origin.get("self_check"):
        return self_check(instance, alpha=options["alpha"], rng=options["rng"])
    if sampler is None and "samples" in origin:
        reading_options: dict[str, Any] = {
            "rng": options["rng"],
            "one_based": origin.get("one_based") is True,
            **{name: origin.get(name) for name in ("blank_lines", "columns", "drop", "header", "part")},
        }
        return verify_samples(
            instance, origin["samples"], alpha=options["alpha"], tolerance=options["tolerance"], **reading_options
        )
    folders = []
    if sampler is None:
        sampler = _stored_sampler(path, origin)
        # Anyone can name an adapter, so such a file's folders could put other code in its library's place.
        if not find_adapter(origin.get("target", "")):
            folders = origin.get("path", [])
    with importing_from(folders):
        return verify(sampler, instance, earlier=[stored.finding], **options)
