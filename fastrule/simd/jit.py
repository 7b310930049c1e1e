"""The one place that sets JIT options, and the compile cache.

There is no fastmath: every sum has a fixed order and every fused multiply-add is explicit, so a
result is the same to the bit on every CPU.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from filelock import FileLock
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {"fastmath": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and cache it on disk.

    It may call compiled code from its own package and from `simd`: the cache watches those two.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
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
    return cast(F, register_jitable(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """A part of a hot loop: inlined, with no reference counts, so it cannot allocate or return arrays."""
    return cast(F, register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function))


class _CacheEntry(FunctionCache):
    """One signature of one kernel on one CPU, in files of its own.

    Numba's cache watches only the kernel's own source file, and numbers its entries through a shared
    index, so two processes that compile for different CPUs at once can be handed each other's code.
    """

    def __init__(self, function: Callable[..., Any], signature: Any, target: Any) -> None:
        super().__init__(function)
        sources = _digest(Path(inspect.getfile(function)).parent), _digest(Path(__file__).parent)
        key = repr((sources, signature, target.codegen().magic_tuple(), numba.__version__))
        name = f"{self._impl.filename_base}.{hashlib.sha256(key.encode()).hexdigest()[:24]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, key)
        self.lock = FileLock(Path(self.cache_path, f"{name}.lock"))
        self._index = Path(self.cache_path, f"{name}.nbi")

    def is_stored(self) -> bool:
        return self._index.exists()

    def load_overload(self, signature: Any, target: Any) -> Any:
        loaded = super().load_overload(signature, target)
        if loaded is None:
            print(f"fastrule: compiling {self._py_func.__name__} (once)", file=sys.stderr, flush=True)
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run a compilation, nothing more
            super().save_overload(signature, compiled)


@cache
def _digest(package: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(package.glob("*.py")))).hexdigest()
