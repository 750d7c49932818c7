"""The public names are documented, their examples run, and the API reference says what the docstrings say."""

import dataclasses
import doctest
import inspect
import runpy
from types import SimpleNamespace

import pytest
from helpers import ROOT

api = SimpleNamespace(**runpy.run_path(str(ROOT / "docs" / "make_api.py")))
NAMES = api.public_names() | api.result_classes()


def parameters_of(value):
    """A function's parameters, a dataclass's fields, or the parameters with which users make a class."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value)]
    elif inspect.isclass(value) and (
        value not in api.public_names().values() or not inspect.isfunction(value.__init__)
    ):
        names = getattr(value, "_fields", ())
    else:
        names = inspect.signature(value).parameters
    return {name for name in names if not name.startswith("_")}


def gaps_in(value):
    doc = api.parsed(value)
    gaps = sorted(parameters_of(value) - api.documented(value))
    if not " ".join(doc["Summary"]).endswith("."):
        gaps.append("a summary")
    if not inspect.isclass(value) and inspect.signature(value).return_annotation is not None and not doc["Returns"]:
        gaps.append("Returns")
    is_error = inspect.isclass(value) and issubclass(value, Exception)
    if not is_error and not any(line.startswith(">>> ") for line in doc["Examples"]):
        gaps.append("an example")
    return gaps


def test_the_reference_is_up_to_date():
    assert api.PAGE.read_text(encoding="utf-8") == api.page(), "run python docs/make_api.py"


def test_results_are_found_through_functions_fields_and_properties():
    assert {"ExactLaw", "Isotropic", "Coverage", "Check", "Trace", "Distance", "Falsification", "Link"} <= NAMES.keys()


@pytest.mark.parametrize("name", sorted(NAMES))
def test_the_docstring_is_complete(name):
    assert gaps_in(NAMES[name]) == []


def test_gaps_are_noticed():
    def half_done(first, *, second) -> int:
        """A summary.

        Parameters
        ----------
        first : int
        """

    assert gaps_in(half_done) == ["second", "Returns", "an example"]


@pytest.mark.parametrize("name", sorted(NAMES))
def test_the_examples_run(name):
    """Those of a class's methods as well. Each starts from an empty namespace, so it can be pasted as it is."""
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    for example in doctest.DocTestFinder().find(NAMES[name], name, globs={}):
        runner.run(example)
    assert runner.failures == 0
