"""A report on the terminal. Nothing in it is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..verification.report import Check, Report

COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow"}


def check_cells(check: Check) -> list[str]:
    margin = "exact" if check.margin is None else f"{check.margin:.2g}"
    result = "FAIL" if check.failed else "ok" if check.instances else "skipped"
    return [
        check.name,
        check.claim,
        f"{check.instances:,}",
        f"{check.draws:,}" if check.draws else "",
        margin if check.instances else "",
        result,
    ]


CHECK_COLUMNS = ["check", "claim", "instances", "draws", "tightest", "result"]
CHECK_LEGEND = "tightest: the largest share of its limit that any instance used; skipped: too large, or of another kind"


def print_report(report: Report) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    console.width = console.width if console.is_terminal else 120
    if report.checks:
        table = Table(*CHECK_COLUMNS, box=box.SIMPLE_HEAD, caption=CHECK_LEGEND, caption_justify="left", pad_edge=False)
        for index, column in enumerate(table.columns):
            column.no_wrap, column.justify = index != 1, "right" if index in (2, 3, 4) else "left"
        for check in report.checks:
            table.add_row(*check_cells(check), style="red" if check.failed else None)
        console.print(table)
    text = Text(str(report))
    text.stylize(f"bold {COLOURS[report.verdict]}", 0, len(report.verdict))
    console.print(text, soft_wrap=True)
