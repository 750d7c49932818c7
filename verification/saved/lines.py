"""Draws as programs print them: in brackets, with other text around."""

import re
from collections.abc import Iterable

from ..engine.draw_text import parse_draw

BRACKET = re.compile(r"[\[\](){}]")
PLAIN = re.compile(r"\[.*\]|[^\[\](){}]*")
SPAN = re.compile(r"([^\[({]*)([\[({].*[\])}])([^\[\](){}]*)")
CONSTRUCTOR = re.compile(r"\b(?:array|tensor|frozenset|set|Set(?:\{\w+\})?|c)\((.*?)(?:, *dtype=[\w.]+)?\)(?=[^()]*$)")
BETWEEN_PAIRS = re.compile(r"\)\s+\(")
MORE_INTEGERS = re.compile(r"([\s,;]+\d+)+")
R_VECTOR = re.compile(r"^ *\[1\] +(?=\w)|^ *\[\d+,\] +|^( *\[,\d+\])+ *$", re.MULTILINE)
R_EMPTY = re.compile(r"^(integer|numeric)\(0\)", re.MULTILINE)


def _unwrapped(call: re.Match[str]) -> str:
    return call[1] if call[1].startswith(("[", "{")) else f"[{call[1]}]"


def printed_draw(line: str) -> list[object] | None:
    """The draw in a line such as `sample 3: array([0, 2]) -4.7`, or None if it holds no one draw."""
    if PLAIN.fullmatch(line):  # the usual case, and the quick one
        draw = parse_draw(line)
        return draw if line and isinstance(draw, list) else None
    if not (match := SPAN.fullmatch(CONSTRUCTOR.sub(_unwrapped, line))):
        return None
    before, span, after = match.groups()
    is_call = span.startswith("(") and before[-1:].isalpha()
    is_aside = bool(before) and span.startswith("(") and "," not in span  # as in a title, `Samples (400)`
    draw = parse_draw(BETWEEN_PAIRS.sub("), (", span))
    if is_call or is_aside or not isinstance(draw, list):
        return None
    # Whole numbers that follow could be more elements, or a count of how often the draw came.
    if MORE_INTEGERS.fullmatch(after) and after.strip(" \t,;") != str(len(draw)):
        return None
    return draw


def is_printed_list(text: str) -> bool:
    return BRACKET.search(text) is not None and printed_draw(text) is not None


def without_r_prefixes(text: str, opening: Iterable[str]) -> str:
    """R prints `[1] 4 2` for a vector, and `[3,] 4 2` for a row."""
    bracketed = [line for line in opening if "[" in line]
    if not bracketed or not all(map(R_VECTOR.match, bracketed)):
        return text
    return R_EMPTY.sub("[]", R_VECTOR.sub("", text))
