"""Options for `assert_correct` under pytest.

It loads with every test suite, so it imports nothing heavy and asks nothing recent of pytest or pluggy.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

OPTIONS = {"rng": "isowalk_seed", "draws": "isowalk_draws", "seconds": "isowalk_seconds"}


@dataclass
class RunningTest:
    name: str
    folder: Path  # for all saved counterexamples
    shell_folder: Path  # where pytest was started, and so where a replay line will be pasted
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


@pytest.hookimpl(hookwrapper=True)  # `wrapper=True` is an error before pluggy 1.1
def pytest_runtest_call(item: pytest.Item) -> Iterator[None]:
    global running
    config = item.config
    given = {name: config.getoption(flag) for name, flag in OPTIONS.items()}
    outer = running
    running = RunningTest(
        name=item.nodeid,
        folder=config.rootpath / config.getoption("isowalk_dir"),
        shell_folder=config.invocation_params.dir,
        options={name: value for name, value in given.items() if value is not None},
        node=item,
    )
    try:
        yield
    finally:
        running = outer
