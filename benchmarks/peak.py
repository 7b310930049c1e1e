"""The most float32 multiply-adds that one core can do in a second."""

import numpy as np

from benchmarks.comparison import best_seconds
from fastrule.simd import LANES, Fixed, aligned_zeros, fma, kernel, load, store


@kernel
def _spin(values: np.ndarray, chains: Fixed, steps: int) -> None:
    x = load(values, 0, chains)
    for _ in range(steps):
        x = fma(x, 0.999, 1.0)
    store(values, 0, x)


def peak_multiply_adds() -> float:
    """Independent chains hide the latency; too many would spill out of the registers."""
    steps, values = 20_000_000, aligned_zeros((16, LANES))
    return max(
        steps * chains * LANES / best_seconds(lambda chains=chains: _spin(values, Fixed(chains), steps))
        for chains in (6, 16)
    )
