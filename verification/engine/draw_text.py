"""One draw as a line of text."""

import json
import re
from contextlib import suppress
from typing import Any

from ...instances.graphs import label_from_json

CELL = re.compile(r"[^\s,;|\[\](){}\"]+")
DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
NESTED = re.compile(r"[\[({].*[\[({]")
OUTSIDE_BRACKETS = re.compile(r"\d\W*[\[({]|[\])}]\W*\d")  # such a number is a count or a score
BRACKETS = str.maketrans("(){}'", '[][]"')
NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")  # as numpy 2 prints one in a list
WORDS = {"true": True, "false": False}


def _number(cell: str) -> Any:
    return WORDS[cell.lower()] if cell.lower() in WORDS else int(cell) if cell.isdecimal() else float(cell)


def parse_draw(line: str) -> Any:
    """A list of numbers or of vertex pairs; the line itself if it is neither."""
    if "np." in line:
        line = NUMPY_SCALAR.sub(r"\1", line)
    if "_" in line and not NESTED.search(line):  # Python would read 1_0 as a number
        return line.strip()
    if "\t" in line or ";" in line:
        line = DECIMAL_COMMA.sub(".", line)
    with suppress(ValueError):
        return list(map(int, line.replace(",", " ").strip().removeprefix("[").removesuffix("]").split()))
    if NESTED.search(line):
        for text in (line, line.translate(BRACKETS), f"[{line.translate(BRACKETS)}]"):
            with suppress(ValueError, RecursionError):
                if isinstance(pairs := json.loads(text), list):
                    return list(map(label_from_json, pairs))
    elif not OUTSIDE_BRACKETS.search(line):
        with suppress(ValueError):
            return [] if line.strip() == "set()" else list(map(_number, CELL.findall(line)))
    return line.strip()
