"""A report as terminal text, JSON, JUnit XML or an HTML page."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from ..instances.errors import one_of
from ..storage import write_whole


def write_report(report: Any, path: str | PathLike[str], *, form: str | None = None) -> None:
    """Write a report or a study as "json" or "html", or a report as JUnit "xml"; by default as the ending says."""
    form = form or Path(path).suffix.lower().lstrip(".")
    one_of("the report's form", form, ("json", "html", "xml") if hasattr(report, "findings") else ("json", "html"))
    if form == "html":
        from .html import page

        text = page(report)
    elif form == "xml":
        from .junit import junit

        text = junit(report)
    else:
        text = json.dumps(report.to_json(), allow_nan=False) + "\n"
    write_whole(Path(path), text)
