"""isowalk tells whether a sampler of random spanning trees or determinantal point processes is right."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .fast import Sampler as Sampler
    from .instances import *  # noqa: F403
    from .reference import *  # noqa: F403
    from .verification import families as families

__version__ = "0.1.0"

# Loaded on first use, so that `isowalk --help` and test suites that do not use isowalk pay for nothing.
_NAMES = {
    "instances": (
        "Bases DPP Density InputError Instance IsowalkError KDPP MixingWarning SpanningTrees Table TooLargeError "
        "from_json read"
    ),
    "reference": "UpDownWalk exact isotropic",
    "fast": "Sampler methods_for",
    "verification.selfcheck": "self_check",
}
_HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
_MODULES = {"families": "verification.families"}
__all__ = sorted([*_HOMES, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        value = import_module(f".{_MODULES[name]}", __name__)
    elif name in _HOMES:
        value = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    else:
        raise AttributeError(f"module 'isowalk' has no attribute {name!r}")
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return list(__all__)
