import ast
import importlib.util
import tomllib

import pytest
from helpers import ROOT

import isowalk as iw

MAY_IMPORT = {
    "instances": set(),
    "reference": {"instances"},
    "fast": {"instances"},
    "verification": {"instances", "reference", "fast"},
    "isowalk": {"instances", "reference", "fast", "verification"},
}


def package_of(folder):
    return ".".join(["isowalk", *(part for part in folder.relative_to(ROOT).parts if part != "isowalk")])


def layers_imported(text, package):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            base = (
                importlib.util.resolve_name("." * node.level + (node.module or ""), package) + "."
                if isinstance(node, ast.ImportFrom)
                else ""
            )
            for top, second, *_ in (f"{base}{alias.name}.".split(".") for alias in node.names):
                if top == "isowalk":
                    yield second if second in MAY_IMPORT else "isowalk"


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_each_folder_imports_only_from_those_below_it(layer):
    for source in (ROOT / layer).rglob("*.py"):
        assert set(layers_imported(source.read_text(encoding="utf-8"), package_of(source.parent))) <= MAY_IMPORT[
            layer
        ] | {layer}, source


def test_the_rule_sees_every_way_to_import():
    text = "from .. import reference\nfrom ..verification.report import Report\nimport isowalk"
    assert list(layers_imported(text, "isowalk.fast")) == ["reference", "verification", "isowalk"]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    assert set(listed) == {
        package_of(file.parent) for layer in MAY_IMPORT for file in (ROOT / layer).rglob("__init__.py")
    }


def test_every_public_name_loads():
    assert all(getattr(iw, name) is not None for name in iw.__all__)
