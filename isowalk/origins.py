"""Where a sampler came from, and the command line that finds it again in a new process."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from .verification.adapters import find_adapter
from .verification.engine.command import Command

Origin = dict[str, Any]  # one of "target", "command", "samples" or "self_check", with that way's options


def seen_from(folder: Path, path: Path) -> Path:
    """Relative where the path lies inside the folder, so that it also holds in another checkout."""
    return path.relative_to(folder) if path.is_relative_to(folder) else path


@cache
def _usual_import_path() -> set[Path]:
    """Where this interpreter finds modules with no help from pytest, the environment or the working folder."""
    code = "import json, sys; print(json.dumps(sys.path))"
    try:
        listing = subprocess.check_output([sys.executable, "-E", "-P", "-c", code], timeout=30)
        folders = json.loads(listing.splitlines()[-1])
    except (OSError, subprocess.SubprocessError):  # the replay line then only grows longer
        folders = []
    return {Path(folder).resolve() for folder in (*folders, sysconfig.get_path("scripts"))}


def _added_import_path() -> list[Path]:
    folders = (Path(entry).resolve() for entry in sys.path)
    return [folder for folder in folders if folder not in _usual_import_path() and folder.exists()]


def _package_name(module: Any) -> tuple[str, Path] | None:
    """The dotted name of a module in a package, and the folder from which that name imports it."""
    file = Path(module.__file__).absolute()
    place = file.parent if file.stem == "__init__" else file.with_name(file.name.partition(".")[0])
    parts = tuple(getattr(module.__spec__, "name", module.__name__).split("."))
    if len(parts) > 1 and place.parts[-len(parts) :] == parts:
        root = place.parents[len(parts) - 1]
        # pytest's importlib mode makes up dotted names for files that lie in no package.
        if root.resolve() in (Path(entry).resolve() for entry in sys.path):
            return ".".join(parts), root
    root = file.parent
    while (root / "__init__.py").exists() and root != root.parent:
        root = root.parent
    if root == file.parent and file.suffix == ".py":
        return None
    return ".".join(place.relative_to(root).parts), root


def _is_named(sampler: Any, module: Any, name: str) -> bool:
    found = module
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is sampler


def origin_of(sampler: Any, shell_folder: Path) -> Origin:
    """How `isowalk replay`, run in `shell_folder`, can find a sampler of this process and all that it imports."""
    if isinstance(sampler, Command):
        return {"command": sampler.name}
    if isinstance(sampler, str) and find_adapter(sampler):
        return {"target": sampler}
    origin: Origin = {}
    folders = _added_import_path()
    name = getattr(sampler, "__qualname__", "")
    module: Any = sys.modules.get(getattr(sampler, "__module__", ""))
    if isinstance(sampler, str):
        origin["target"] = sampler
    elif getattr(module, "__file__", None) and _is_named(sampler, module, name):
        package = _package_name(module)
        if package is None:
            origin["target"] = f"{seen_from(shell_folder, Path(module.__file__).absolute())}:{name}"
        else:
            origin["target"] = f"{package[0]}:{name}"
            if package[1].resolve() not in _usual_import_path():
                folders.append(package[1].resolve())
    if folders:
        origin["path"] = [str(seen_from(shell_folder.resolve(), folder)) for folder in dict.fromkeys(folders)]
    return origin


@contextmanager
def importing_from(folders: Sequence[str | Path]) -> Iterator[None]:
    """Look for modules in these folders first. Worker processes start with this process's path."""
    added = [os.path.abspath(folder) for folder in folders]
    sys.path[:0] = added
    try:
        yield
    finally:
        for folder in added:
            if folder in sys.path:
                sys.path.remove(folder)


def _quoted_for_windows(word: str) -> str:
    """cmd.exe knows no single quotes, and takes & | < > ^ as text only inside double ones."""
    if re.fullmatch(r"[\w.:/\\-]+", word):
        return word
    # Backslashes are special only before a quote. A doubled quote, unlike \", keeps cmd.exe inside the quotes.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", word).replace('"', '""')
    return f'"{escaped}"'


def _operand(word: str) -> str:
    return f"./{word}" if word.startswith("-") else word


def replay_line(path: Path, origin: Origin) -> str:
    """It names the sampler, so that it also works on a machine that has never run it."""
    words = ["isowalk", "replay", _operand(str(path))]
    if "command" in origin:
        words += ["--command", origin["command"]]
    elif "target" in origin and not find_adapter(origin["target"]):
        words.append(_operand(origin["target"]))
    elif origin.keys() <= {"path"}:
        words.append("MODULE:FUNCTION")
    for folder in origin.get("path", ()):
        words += ["--path", folder]
    quoted = _quoted_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(map(quoted, words))
