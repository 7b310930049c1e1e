"""What the two networks' kernels share. Lanes run across units, so a run owes nothing to any other.

Dimensions: N examples, I input units, H hidden units, O output units, R experts. A name with a `v`
counts vectors of LANES units. An input is given as its active units: one a slot, and the bias unit.
"""

from typing import NamedTuple

import numpy as np

from fastrule.simd import Lanes, element, fma, inlined, load, routine, select, splat, sqrt, store

ROWS_AT_ONCE = 8
MOMENTUM, SMOOTHING, EPSILON = 0.9, 0.99, 1e-6


class Batch(NamedTuple):
    active: np.ndarray  # (N, slots + 1) int32
    targets: np.ndarray  # (N, Ov, LANES); padding units have the output that zero weights give
    misses: np.ndarray  # (N,) how many outputs were out of tolerance in the last forward pass


class Layer(NamedTuple):
    """Each is (units below, vectors above, LANES)."""

    weights: np.ndarray
    gradient: np.ndarray
    mean: np.ndarray
    square: np.ndarray


@inlined
def net_input(weights: np.ndarray, active: np.ndarray, n: int, v: int) -> Lanes:
    total = splat(0.0)
    for slot in range(active.shape[1]):
        total += load(weights, (active[n, slot], v))
    return total


@inlined
def add_delta(gradient: np.ndarray, active: np.ndarray, n: int, v: int, delta: Lanes) -> None:
    for slot in range(active.shape[1]):
        row = active[n, slot], v
        store(gradient, row, load(gradient, row) + delta)


@inlined
def missed(error: Lanes, tolerance: float) -> Lanes:
    """1 where an output is out of tolerance, or is not a number."""
    return select(error * error < tolerance * tolerance, 0.0, 1.0)


@routine
def multiply(a: np.ndarray, down: int, across: int, b: np.ndarray, out: np.ndarray) -> None:
    """out[i] = Σ_k a[i·down + k·across] · b[k], with ROWS_AT_ONCE sums held in registers."""
    for i in range(0, out.shape[0], ROWS_AT_ONCE):
        for v in range(out.shape[1]):
            s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = splat(0.0)
            for k in range(b.shape[0]):
                row, at = load(b, (k, v)), i * down + k * across
                s0 = fma(element(a, at), row, s0)
                s1 = fma(element(a, at + down), row, s1)
                s2 = fma(element(a, at + 2 * down), row, s2)
                s3 = fma(element(a, at + 3 * down), row, s3)
                s4 = fma(element(a, at + 4 * down), row, s4)
                s5 = fma(element(a, at + 5 * down), row, s5)
                s6 = fma(element(a, at + 6 * down), row, s6)
                s7 = fma(element(a, at + 7 * down), row, s7)
            store(out, (i, v), s0)
            store(out, (i + 1, v), s1)
            store(out, (i + 2, v), s2)
            store(out, (i + 3, v), s3)
            store(out, (i + 4, v), s4)
            store(out, (i + 5, v), s5)
            store(out, (i + 6, v), s6)
            store(out, (i + 7, v), s7)


@routine
def adam_step(layer: Layer, rate: float) -> None:
    """One step of Adam (Kingma and Ba 2015) without its bias correction. It clears the gradient."""
    weights, gradient, mean, square = layer
    for i in range(weights.shape[0]):
        for v in range(weights.shape[1]):
            g = load(gradient, (i, v))
            m = fma(load(mean, (i, v)), MOMENTUM, g * (1 - MOMENTUM))
            s = fma(load(square, (i, v)), SMOOTHING, g * g * (1 - SMOOTHING))
            store(mean, (i, v), m)
            store(square, (i, v), s)
            store(weights, (i, v), fma(m / (sqrt(s) + EPSILON), -rate, load(weights, (i, v))))
            store(gradient, (i, v), splat(0.0))
