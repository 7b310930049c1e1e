"""The lane type that lets a Numba kernel read like scalar equations and run on LANES values at once."""

from fastrule.simd.arithmetic import (
    fma,
    lane,
    lane_numbers,
    lane_sum,
    maximum,
    minimum,
    pinned,
    select,
    splat,
    sqrt,
    to_float,
    to_int,
)
from fastrule.simd.functions import LOGISTIC_SCALE, exp, log, logistic, scaled_logistic
from fastrule.simd.jit import has_avx512, inlined, kernel, pasted, routine
from fastrule.simd.memory import aligned_zeros, element, gather, load, store
from fastrule.simd.random import lane_uniform, random_bits, stream_keys, uniform, uniforms
from fastrule.simd.registers import each_register, first_register, rotate_registers
from fastrule.simd.subnormals import flush_subnormals, restore_subnormals
from fastrule.simd.vector import LANES, Fixed, Lanes

__all__ = [
    "LANES",
    "LOGISTIC_SCALE",
    "Fixed",
    "Lanes",
    "aligned_zeros",
    "each_register",
    "element",
    "exp",
    "first_register",
    "flush_subnormals",
    "fma",
    "gather",
    "has_avx512",
    "inlined",
    "kernel",
    "lane",
    "lane_numbers",
    "lane_sum",
    "lane_uniform",
    "load",
    "log",
    "logistic",
    "maximum",
    "minimum",
    "pasted",
    "pinned",
    "random_bits",
    "restore_subnormals",
    "rotate_registers",
    "routine",
    "scaled_logistic",
    "select",
    "splat",
    "sqrt",
    "store",
    "stream_keys",
    "to_float",
    "to_int",
    "uniform",
    "uniforms",
]
