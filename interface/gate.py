"""`assert_correct`: `verify` as a test."""

import hashlib
import re
import sys
import warnings
from pathlib import Path
from typing import Any

from .counterexamples import Origin, load_counterexample, replay_line, save_counterexamples
from .instances import InputError
from .instances.errors import as_plain_text
from .verification.engine.command import Command
from .verification.families.recipe import recipe_of
from .verification.harness import given_instances, verify
from .verification.report import Finding, Report, VerificationError


def origin_of(sampler: Any) -> Origin:
    """How `isowalk replay` can find the sampler again, if it can."""
    if isinstance(sampler, Command):
        return {"command": sampler.name}
    if isinstance(sampler, str):
        return {"target": sampler}
    name, module = getattr(sampler, "__qualname__", "<"), sys.modules.get(getattr(sampler, "__module__", ""))
    file = getattr(module, "__file__", None)
    if file is None or getattr(module, name, None) is not sampler:
        return {}
    path = Path(file)
    if (path.parent / "__init__.py").exists():
        return {"target": f"{sampler.__module__}:{name}"}
    return {"target": f"{path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path}:{name}"}


def _folder_for(test: Any, target: Any) -> Path:
    """One for each call of each test, so that parallel workers never share a file."""
    test.calls += 1
    # Nothing can tell whether an instance is still in a user's own strategy, so a changed one starts afresh.
    is_foreign = given_instances(target) is None and recipe_of(target) is None
    key = f"{test.name} {test.calls} {re.sub('0x[0-9a-f]+', '', repr(target)) if is_foreign else ''}"
    readable = re.sub(r"\W+", "_", test.name.rpartition("::")[2], flags=re.ASCII)[:40]
    return Path(test.folder, f"{readable}-{hashlib.sha256(key.encode()).hexdigest()[:8]}")


def _saved(folder: Path) -> list[Finding]:
    findings = []
    for path in sorted(folder.glob("*.json")):
        try:
            findings.append(load_counterexample(path).finding)
        except InputError as error:
            warnings.warn(f"a saved counterexample was passed over: {error}", stacklevel=3)
    return findings


def assert_correct(sampler: Any, target: Any, **options: Any) -> Report:
    """Run `verify`, and raise an AssertionError unless the verdict is "pass".

    Under pytest, counterexamples are saved, and tried first on the next run.
    """
    __tracebackhide__ = True
    test = getattr(sys.modules.get("isowalk.pytest_plugin"), "running", None)
    if test is not None:
        folder = _folder_for(test, target)
        if {"draws", "seconds"} & test.options.keys():
            options |= {"draws": None, "seconds": None}
        options |= {"earlier": [*options.get("earlier", ()), *_saved(folder)], **test.options}
    report = verify(sampler, target, **options)
    if report.interrupted:
        print(report, file=sys.stderr)
        raise KeyboardInterrupt
    if report.verdict == "pass":
        if test is not None:
            test.node.add_report_section("call", "isowalk", str(report))
        return report
    advice = []
    if test is not None:
        advice.append(f"repeat with: --isowalk-seed={report.seed}")
        try:
            origin = origin_of(sampler)
            advice += [
                f"saved: {replay_line(path, origin)}" for path in save_counterexamples(report, folder, origin) if path
            ]
        except InputError as error:
            advice.append(f"not saved: {error}")
    raise VerificationError(report, as_plain_text("".join(f"\n{line}" for line in advice)))
