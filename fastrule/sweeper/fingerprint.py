"""A hash of a user's own code, so that runs made before an edit are not taken for runs made after it."""

import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fastrule.sweeper.experiment import Experiment

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = (_PACKAGE, *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")))


def is_users(module: ModuleType | None) -> bool:
    """Whether a module is a script, a notebook or a file outside the installed libraries."""
    file = getattr(module, "__file__", None)
    if file is None:
        return module is not None and module.__name__ == "__main__"
    return "site-packages" not in Path(file).parts and not any(map(Path(file).is_relative_to, _LIBRARIES))


def fingerprint(experiment: Experiment[Any]) -> str:
    """Covers the user's functions and classes that `run` reaches, and the constants that they name."""
    return hashlib.sha256("\0".join(_pieces(experiment.run, (), set())).encode()).hexdigest()[:8]


def _pieces(thing: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    if thing is None or isinstance(thing, int | float | str | bytes):
        yield repr(thing)
    elif isinstance(thing, tuple):
        for item in thing:
            yield from _pieces(item, names, seen)
    elif isinstance(thing, frozenset):
        yield from sorted("".join(_pieces(item, names, seen)) for item in thing)
    elif id(thing) not in seen:
        seen.add(id(thing))
        yield from _object_pieces(thing, names, seen)


def _object_pieces(thing: Any, names: tuple[str, ...], seen: set[int]) -> Iterator[str]:
    parts: tuple[Any, ...] = ()
    if isinstance(thing, CodeType):
        parts = thing.co_code, thing.co_names, thing.co_consts
    elif isinstance(thing, FunctionType):
        parts = tuple(cell.cell_contents for cell in thing.__closure__ or ())
        if _is_written_by_user(thing):
            code, names = thing.__code__, tuple(_names(thing.__code__))
            constants = tuple(c for c in code.co_consts if c is None or c != thing.__doc__)
            named = tuple(thing.__globals__[name] for name in names if name in thing.__globals__)
            defaults = thing.__defaults__, tuple((thing.__kwdefaults__ or {}).values())
            parts += code.co_code, code.co_names, constants, named, defaults
    elif isinstance(thing, Experiment):
        parts = thing.numerics, thing.run
    elif isinstance(thing, partial):
        parts = thing.func, thing.args, tuple(thing.keywords.items())
    elif isinstance(thing, ModuleType):
        parts = tuple(vars(thing).get(name) for name in names) if is_users(thing) else ()
    elif isinstance(thing, type):
        if _is_written_by_user(thing):
            parts = tuple(member for name, member in vars(thing).items() if not name.endswith("__"))
            parts += vars(thing).get("__init__"), vars(thing).get("__call__")
    elif isinstance(thing, dict | list):
        return  # these may change while a program runs
    elif callable(thing) or isinstance(thing, classmethod):
        parts = (inspect.unwrap(thing), getattr(thing, "py_func", None), getattr(thing, "__func__", None))
    yield from _pieces(parts, names, seen)


def _is_written_by_user(thing: Any) -> bool:
    module = sys.modules.get(thing.__module__)
    return module is None or is_users(module)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)
