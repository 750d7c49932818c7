"""A report as one self-contained page. The template escapes every value, and the page runs no script."""

import base64
import io
import warnings
from typing import Any

import jinja2

from ..instances.errors import as_plain_text
from ..verification.report import Report
from .replays import Replays
from .terminal import CHECK_COLUMNS, CHECK_LEGEND, check_cells


def _embedded(figure: Any) -> str:
    import matplotlib

    buffer = io.BytesIO()
    # The browser sets the text, so it matters little that matplotlib's font lacks a glyph.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings(action="ignore"):
        figure.savefig(buffer, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _plain(value: Any) -> Any:
    return as_plain_text(value) if type(value) is str else value


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(loader=jinja2.PackageLoader(__package__, ""), autoescape=True, finalize=_plain)
    environment.filters |= {"embedded": _embedded, "repr": repr, "check_cells": check_cells}
    return environment.get_template(template).render(**values)


def page(report: Any) -> str:
    from . import figures  # here, so that a notebook's tables do not wait for matplotlib

    if not isinstance(report, Report | Replays):
        return render("study.html", findings=report if hasattr(report, "sheets") else report.report(), figures=figures)
    template = "verification.html" if isinstance(report, Report) else "replays.html"
    return render(template, report=report, figures=figures, columns=CHECK_COLUMNS, legend=CHECK_LEGEND)
