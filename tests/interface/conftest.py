import warnings

import pytest
from typer.testing import CliRunner

from isowalk.cli import app


@pytest.fixture
def invoke():
    """Runs a command without the cost of a new process."""
    with warnings.catch_warnings():  # a command changes how they are shown
        yield lambda *arguments: CliRunner().invoke(app, list(map(str, arguments)))
