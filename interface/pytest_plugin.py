"""Options for `assert_correct` under pytest. It loads with every test suite, so it imports nothing heavy."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest


@dataclass
class RunningTest:
    name: str
    folder: Path  # for all saved counterexamples
    options: dict[str, Any]  # those given on the command line, as `verify` names them
    node: Any
    calls: int = 0


running: RunningTest | None = None


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("isowalk", "isowalk.assert_correct (these override the call's own arguments)")
    group.addoption("--isowalk-seed", type=int, metavar="SEED", help="the seed, to repeat a run")
    group.addoption("--isowalk-draws", type=int, metavar="N", help="the draw budget of each call")
    group.addoption("--isowalk-seconds", type=float, metavar="S", help="the time cap of each call")
    group.addoption("--isowalk-dir", default=".isowalk", metavar="DIR", help="where counterexamples are saved")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    global running
    given = {
        name: item.config.getoption(f"isowalk_{flag}")
        for name, flag in (("rng", "seed"), ("draws", "draws"), ("seconds", "seconds"))
    }
    options = {name: value for name, value in given.items() if value is not None}
    outer, running = (
        running,
        RunningTest(item.nodeid, item.config.rootpath / item.config.getoption("isowalk_dir"), options, item),
    )
    try:
        return (yield)
    finally:
        running = outer
