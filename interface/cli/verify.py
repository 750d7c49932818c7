"""`isowalk verify`."""

from pathlib import Path
from typing import Annotated

import typer

from . import common

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}


def verify(
    context: typer.Context,
    instance: Annotated[Path | None, typer.Option(help="Check on this graph or kernel.")] = None,
    alpha: Annotated[float, typer.Option(help="The chance of a false alarm in the whole run.")] = 1e-6,
    k: common.K = None,
    kind: common.Kind = None,
    weight: common.Weight = None,
    unweighted: common.Unweighted = False,
    reverse_edges: common.ReverseEdges = None,
    largest_component: common.LargestComponent = False,
    seed: common.SeedOption = None,
    as_json: common.Json = False,
) -> None:
    """Check isowalk's own samplers and the paper's claims."""
    with common.clean_errors():
        from ..reports.terminal import print_report
        from ..verification.selfcheck import self_check

        with common.progress_bar() as progress:
            given = None if instance is None else common.read_instance(context, instance)
            report = self_check(given, alpha=alpha, rng=seed, progress=progress)
        if as_json:
            common.print_json(report.to_json())
        else:
            print_report(report)
    raise typer.Exit(EXIT_CODES[report.verdict])
