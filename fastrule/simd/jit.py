"""The one place that sets JIT options, and the compile cache.

There is no fastmath: every sum has a fixed order and every fused multiply-add is explicit, so a
result is the same to the bit on every CPU.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_SOURCES: dict[Callable[..., Any], str] = {}
"""For each compiled function, a digest of its package as it was on import."""


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and cache it on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(_watched(function))
    compile_signature = dispatcher.compile

    def compile_once(signature: Any) -> Any:
        with ExitStack() as held:
            # With no folder to write to, Numba raises RuntimeError, and the kernel goes uncached.
            with suppress(RuntimeError, OSError):
                dispatcher._cache = entry = _CacheEntry(function, signature, dispatcher.targetctx)
                if not entry.is_stored():
                    held.enter_context(entry.lock)  # other workers wait, then load what this one stores
            return compile_signature(signature)

    dispatcher.compile = compile_once
    return cast(F, dispatcher)


def routine(function: F) -> F:
    """A part of a kernel, compiled as a function of its own. It may allocate arrays."""
    return cast(F, register_jitable(**_OPTIONS)(_watched(function)))


def inlined(function: F) -> F:
    """A part of a hot loop: inlined, with no reference counts, so it cannot allocate or return arrays."""
    return cast(F, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(_watched(function)))


def pasted(function: F) -> F:
    """As `inlined`, but copied into its caller before typing. LLVM then optimises a large body only once."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(_watched(function)))


class _CacheEntry(FunctionCache):
    """One signature of one kernel on one CPU, in files of its own.

    Numba's cache watches only the kernel's own source file, and numbers its entries through a shared
    index, so two processes that compile for different CPUs at once can be handed each other's code.
    """

    def __init__(self, function: Callable[..., Any], signature: Any, target: Any) -> None:
        super().__init__(function)
        sources = _digest(Path(__file__).parent), *_ingredients(function, set())
        key = repr((sources, signature, target.codegen().magic_tuple(), numba.__version__))
        name = f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:24]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, key)
        self.lock = FileLock(Path(self.cache_path, f"{name}.lock"))
        self._index = Path(self.cache_path, f"{name}.nbi")

    def is_stored(self) -> bool:
        return self._index.exists()

    def load_overload(self, signature: Any, target: Any) -> Any:
        # Stored code needs only Numba's runtime. The base class also imports the whole compiler, slowly.
        rtsys.initialize(target)
        try:
            if (loaded := self._load_overload(signature, target)) is not None:
                return loaded
        except (OSError, EOFError, UnpicklingError):  # cut short, as by a crash
            with suppress(OSError):
                self._index.unlink()
        print(f"fastrule: compiling {self._py_func.__name__} (once)", file=sys.stderr, flush=True)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run a compilation, nothing more
            super().save_overload(signature, compiled)


def _watched(function: F) -> F:
    _SOURCES[function] = _digest(Path(inspect.getfile(function)).parent)
    return function


def _ingredients(function: Any, seen: set[Any]) -> Iterator[str]:
    """What compiled code is made from: the sources of all that it calls, and the constants it names."""
    seen.add(function)
    yield _SOURCES[function]
    names = function.__code__.co_names
    named = [function.__globals__.get(name) for name in names]
    named += [vars(module).get(name) for module in named if inspect.ismodule(module) for name in names]
    for value in named:
        callee = value.py_func if isinstance(value, Dispatcher) else value
        if inspect.isfunction(callee) and callee in _SOURCES and callee not in seen:
            yield from _ingredients(callee, seen)
        elif isinstance(value, int | float | np.number | np.ndarray):
            yield repr(np.asarray(value).tolist())


@cache
def _digest(package: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.glob("*.py")))).hexdigest()


@cache
def has_avx512() -> bool:
    """Whether kernels are compiled for 32 registers of LANES floats. Only speed may depend on it."""
    return "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]
