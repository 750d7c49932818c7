"""A report as terminal text, JSON, JUnit XML or an HTML page."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from ..instances.errors import one_of
from ..storage import write_whole


def write_report(report: Any, path: str | PathLike[str], *, form: str | None = None) -> None:
    """Write a report or a study to a file, which is replaced in one step, or to a stream such as /dev/stdout.

    Parameters
    ----------
    report : Report, Study or Findings
        What to write. A study is written with its default sections, and `Study.report` chooses others.
    path : str or path-like
        Where to write it. Missing folders are made.
    form : {"json", "html", "xml"}, optional
        By default the path's ending. "xml" is JUnit, which a study does not have.

    Examples
    --------
    >>> import isowalk as iw
    >>> import json, pathlib
    >>> iw.write_report(iw.study("K4").report("rayleigh"), "study.json")
    >>> json.loads(pathlib.Path("study.json").read_text())["strongly_rayleigh"]["verdict"]
    'certified'
    """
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
