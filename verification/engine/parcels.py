"""Pickles for another process, which cannot import every module that this one has."""

import inspect
import io
import os
import sys
import threading
from functools import lru_cache
from types import ModuleType
from typing import Any

import cloudpickle

from ...instances import InputError

_registry = threading.Lock()  # cloudpickle has one list of the modules that go by value


def _is_found_again(name: str) -> bool:
    """Whether an import of this name, with the packages above it, would find what is loaded under it."""
    parent = name.rpartition(".")[0]
    if parent and not _is_found_again(parent):
        return False
    module = sys.modules.get(name)
    path = getattr(sys.modules.get(parent), "__path__", None)
    file = getattr(module, "__file__", None)
    if parent and (path is None or file is None):  # made by its parent as that is imported
        return True
    specs = (finder.find_spec(name, path) for finder in sys.meta_path if hasattr(finder, "find_spec"))
    spec = next((spec for spec in specs if spec is not None), None)
    if spec is None:
        return False
    return file is None or not spec.has_location or os.path.realpath(spec.origin or "") == os.path.realpath(file)


@lru_cache(maxsize=1024)
def _is_importable(module: ModuleType, search_path: tuple[str, ...]) -> bool:
    return _is_found_again(module.__name__)


class _Pickler(cloudpickle.Pickler):
    """Sends by value what is defined in a module that was loaded by its path, as pytest's importlib mode does."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self._search_path = (os.getcwd(), *sys.path)
        self.registered: list[ModuleType] = []

    def _send_by_value_if_need_be(self, name: str) -> None:
        module = sys.modules.get(name)
        if not isinstance(module, ModuleType) or module.__name__ != name or name == "__main__":
            return
        if not _is_importable(module, self._search_path) and name not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            self.registered.append(module)

    def reducer_override(self, item: Any) -> Any:
        if inspect.ismodule(item):
            self._send_by_value_if_need_be(item.__name__)
        elif inspect.isfunction(item) or inspect.isclass(item):
            self._send_by_value_if_need_be(item.__module__)
        elif _is_cached_function(item):
            self._send_by_value_if_need_be(item.__module__)
            if item.__module__ in {"__main__", *cloudpickle.list_registry_pickle_by_value()}:
                return _cached, (item.__wrapped__, item.cache_parameters())  # it would go by name
        return super().reducer_override(item)


def _is_cached_function(item: Any) -> bool:
    return type(item) is type(_is_importable)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def pack(item: Any, what: str) -> bytes:
    """`what` names the item, if it cannot be pickled."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    with _registry:
        try:
            pickler.dump(item)
        except Exception as error:
            raise InputError(f"{what} cannot be sent to workers ({error}): run with jobs=1, not isolated") from error
        finally:
            for module in pickler.registered:
                cloudpickle.unregister_pickle_by_value(module)
    return file.getvalue()
