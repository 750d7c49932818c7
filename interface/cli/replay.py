"""`isowalk replay`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from . import common, outcome


def replay(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A counterexample that verify saved.")],
    target: outcome.Target = None,
    command: outcome.Program = None,
    draws: outcome.Draws = None,
    seconds: outcome.Seconds = None,
    timeout: outcome.Timeout = None,
    jobs: outcome.Jobs = None,
    html: outcome.Html = None,
    junit: outcome.Junit = None,
    seed: common.SeedOption = None,
    as_json: common.Json = False,
) -> None:
    """Test a sampler on a saved counterexample again."""
    with common.clean_errors():
        from .. import counterexamples

        options = outcome.given(context, "draws", "seconds", "timeout", "jobs") | (
            {} if seed is None else {"rng": seed}
        )
        with common.progress_bar() as progress, redirect_stdout(sys.stderr):
            sampler = outcome.named_sampler(target, command)
            report = counterexamples.replay(file, sampler, isolate=True, progress=progress, **options)
        outcome.finish(context, report, {}, None)
