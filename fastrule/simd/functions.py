"""exp, log and the logistic on lanes, from exact operations alone: libm's results differ between systems."""

from fastrule.simd.arithmetic import bits_of, fma, from_bits, maximum, minimum, to_float
from fastrule.simd.jit import inlined
from fastrule.simd.vector import Lanes

_LOG2_E = 1.4426950408889634
_LN_2 = 0.6931471805599453
_LIMIT = 80.0  # e^±80 is well inside float32's normal range
_ROUNDER = 1.5 * 2**23 + 127  # adding it leaves round(x) + the exponent's bias in the low bits
_SQRT_HALF_BITS = 0x3F3504F3


@inlined
def _exp_factors(x: Lanes, to_base_2: float) -> tuple[Lanes, Lanes]:
    """2^(x·to_base_2) as 2^fraction and 2^whole."""
    x = minimum(_LIMIT, maximum(-_LIMIT, x))
    rounded = fma(x, to_base_2, _ROUNDER)
    f = fma(x, to_base_2, _ROUNDER - rounded)
    p = fma(fma(fma(f, 1.3264727e-3, 9.6715130e-3), f, 5.5507336e-2), f, 0.24022242)
    return fma(fma(p, f, 0.69314700), f, 1.0), from_bits(bits_of(rounded) << 23)


@inlined
def exp(x: Lanes) -> Lanes:
    """e^x with x clamped to ±80; the relative error is under 2e-6."""
    fraction, whole = _exp_factors(x, _LOG2_E)
    return fraction * whole


@inlined
def logistic(x: Lanes) -> Lanes:
    """1 / (1 + e^-x); the absolute error is under 2e-7."""
    fraction, whole = _exp_factors(x, -_LOG2_E)
    return 1.0 / fma(fraction, whole, 1.0)


@inlined
def log(x: Lanes) -> Lanes:
    """The natural logarithm of positive, normal x, from ln m = 2 artanh((m - 1) / (m + 1))."""
    exponent = (bits_of(x) - _SQRT_HALF_BITS) >> 23
    mantissa = from_bits(bits_of(x) - (exponent << 23))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    series = fma(fma(fma(fma(z, 2 / 9, 2 / 7), z, 2 / 5), z, 2 / 3), z, 2.0)
    return fma(to_float(exponent), _LN_2, s * series)
