"""How `verify` and `replay` end: files, output and exit code."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from . import common

if TYPE_CHECKING:
    from ..verification.report import Report

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}

Target = Annotated[str | None, typer.Argument(help="An adapter (see --list), module:function or file.py:function.")]
Program = Annotated[str | None, typer.Option("--command", help="A program that speaks the line protocol.")]
Draws = Annotated[int | None, typer.Option(help="The draw budget. Alone, it makes the run repeat exactly.")]
Seconds = Annotated[float | None, typer.Option(help="The time cap. With neither budget, 55 s and a default of draws.")]
Timeout = Annotated[float | None, typer.Option(help="Seconds after which one call is a hang (default 15).")]
Jobs = Annotated[int | None, typer.Option(help="Worker processes for the sampler.")]
Html = Annotated[Path | None, typer.Option(help="Write a self-contained page here.")]
Junit = Annotated[Path | None, typer.Option(help="Write JUnit XML here.")]


def given(context: typer.Context, *names: str) -> dict[str, Any]:
    """Those of the options that the user set."""
    return {name: value for name in names if (value := context.params[name]) is not None and value is not False}


def named_sampler(target: str | None, command: str | None) -> Any:
    from ..instances import InputError
    from ..verification.engine.command import Command

    if target is not None and command is not None:
        raise InputError("name a sampler or give --command, not both")
    return target if command is None else Command(command)


def finish(context: typer.Context, report: "Report", origin: dict[str, Any], folder: Path | None) -> None:
    """A file that cannot be written does not hide the verdict; it only keeps a pass from exiting with 0."""
    from ..counterexamples import replay_line, save_counterexamples
    from ..instances import IsowalkError
    from ..reports import write_report
    from ..reports.terminal import print_report

    paths: list[Path | None] = [None] * len(report.findings)
    problems = []
    try:
        paths = save_counterexamples(report, folder, origin) if folder else paths
    except IsowalkError as error:
        problems.append(error)
    report = replace(report, notes=[*report.notes, *(f"Replay: {replay_line(path, origin)}" for path in paths if path)])
    for option, form in (("html", "html"), ("junit", "xml")):
        try:
            if context.params[option] is not None:
                write_report(report, context.params[option], form=form)
        except IsowalkError as error:
            problems.append(error)
    if context.params["as_json"]:
        data = report.to_json()
        for finding, path in zip(data["findings"], paths, strict=True):
            finding |= {"counterexample": path and str(path), "replay": path and replay_line(path, origin)}
        common.print_json(data)
    else:
        print_report(report)
    for problem in problems:
        common.tell(f"error: {problem}")
    sys.stdout.flush()
    raise typer.Exit(EXIT_CODES[report.verdict] or common.BAD_INPUT * bool(problems))
