"""Flushing subnormal floats to zero inside a kernel: x86 takes about a hundred cycles over each one."""

import platform
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from fastrule.simd.vector import INT, primitive

_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_FLUSH_RESULTS_AND_OPERANDS = 0x8040


def flush_subnormals() -> Any:
    """Treat subnormals as zero on this thread. Returns the mode to give `restore_subnormals`."""


def restore_subnormals(mode: Any) -> None:
    """Undo `flush_subnormals`; call it before the kernel returns."""


def _transfer(builder: Any, instruction: str, mode: Any) -> Any:
    slot = cgutils.alloca_once_value(builder, mode)
    slot.align = 64  # so LLVM aligns the kernel's stack frame; else each spilled register straddles two lines
    if _IS_X86:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{instruction}")
        builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])
    return builder.load(slot)


def _emit_flush(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    mode = _transfer(builder, "stmxcsr", INT(0))
    _transfer(builder, "ldmxcsr", builder.or_(mode, INT(_FLUSH_RESULTS_AND_OPERANDS)))
    return mode


def _emit_restore(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    _transfer(builder, "ldmxcsr", values[0])
    return context.get_dummy_value()


primitive(flush_subnormals, lambda: types.int32, _emit_flush, ())
primitive(restore_subnormals, lambda mode: types.none, _emit_restore)
