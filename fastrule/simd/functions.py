"""exp, log and the logistic on lanes, from exact operations alone: libm's results differ between systems."""

from fastrule.simd.arithmetic import bits_of, fma, from_bits, ldexp, maximum, minimum, nearest, to_float
from fastrule.simd.jit import inlined
from fastrule.simd.vector import Lanes

_LOG2_E = 1.4426950408889634
LOGISTIC_SCALE = -_LOG2_E
_LN_2 = 0.6931471805599453
_LIMIT = 80.0  # e^±80 is well inside float32's normal range
_A, _B = 8.677846, 25.039127  # 2^f ≈ (f² + Af + B) / (f² − Af + B), within 4.4e-7 for |f| ≤ ½
_SQRT_HALF_BITS = 0x3F3504F3


@inlined
def _power_of_2(whole: Lanes, f: Lanes) -> tuple[Lanes, Lanes]:
    """2^(whole + f) as a numerator and a denominator, since the logistic divides anyway."""
    return ldexp(fma(f + _A, f, _B), whole), fma(f - _A, f, _B)


@inlined
def exp(x: Lanes) -> Lanes:
    """e^x with x clamped to ±80; the relative error is under 2e-6."""
    x = minimum(_LIMIT, maximum(-_LIMIT, x))
    whole = nearest(x * _LOG2_E)
    above, below = _power_of_2(whole, fma(x, _LOG2_E, -whole))
    return above / below


@inlined
def logistic(x: Lanes) -> Lanes:
    """1 / (1 + e^-x); the absolute error is under 2e-7. It is NaN if x overflows, past ±2e38."""
    return scaled_logistic(x * LOGISTIC_SCALE)


@inlined
def scaled_logistic(y: Lanes) -> Lanes:
    """The logistic of x, given y = x · LOGISTIC_SCALE."""
    whole = nearest(y)
    above, below = _power_of_2(whole, y - whole)
    return below / (below + above)


@inlined
def log(x: Lanes) -> Lanes:
    """The natural logarithm of positive, normal x, from ln m = 2 artanh((m - 1) / (m + 1))."""
    exponent = (bits_of(x) - _SQRT_HALF_BITS) >> 23
    mantissa = from_bits(bits_of(x) - (exponent << 23))
    s = (mantissa - 1.0) / (mantissa + 1.0)
    z = s * s
    series = fma(fma(fma(fma(z, 2 / 9, 2 / 7), z, 2 / 5), z, 2 / 3), z, 2.0)
    return fma(to_float(exponent), _LN_2, s * series)
