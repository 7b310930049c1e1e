"""Counter-based random numbers (SplitMix64). Draw `counter` of a stream is a pure function of its key.

So each lane has a stream of its own, and no run's draws depend on its neighbours or on NumPy's version.
The same code runs on scalars in kernels and on uint64 arrays in Python.
"""

from typing import Any

import numpy as np

from fastrule.simd.arithmetic import to_float
from fastrule.simd.jit import inlined
from fastrule.simd.vector import Lanes

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@inlined
def random_bits(key: Any, counter: Any) -> Any:
    """64 random bits."""
    z = key + _GOLDEN * (np.uint64(counter) + np.uint64(1))
    z = (z ^ (z >> np.uint64(30))) * _MIX_1
    z = (z ^ (z >> np.uint64(27))) * _MIX_2
    return z ^ (z >> np.uint64(31))


@inlined
def uniform(key: Any, counter: Any) -> Any:
    """A float32 in [0, 1)."""
    return np.float32(np.int32(random_bits(key, counter) >> np.uint64(40))) * np.float32(2.0**-24)


@inlined
def lane_uniform(counters: Lanes) -> Lanes:
    """A float in [0, 1) for each int32 counter: a cheaper hash (lowbias32), for a draw at every step."""
    z = (counters ^ ((counters >> 16) & 0xFFFF)) * 0x7FEB352D
    z = (z ^ ((z >> 15) & 0x1FFFF)) * -0x7B935975
    return to_float((z >> 8) & 0xFFFFFF) * 2.0**-24


def stream_keys(seeds: Any, purpose: int) -> np.ndarray:
    """One key a seed. Streams for different purposes are unrelated."""
    keys = np.atleast_1d(np.asarray(seeds, np.uint64))
    return random_bits(random_bits(keys, np.zeros_like(keys)), np.full_like(keys, purpose))


def uniforms(keys: np.ndarray, count: int, start: int = 0) -> np.ndarray:
    """Draws `start` onwards of each stream, as (streams, count)."""
    return uniform(keys[:, None], np.arange(start, start + count, dtype=np.uint64))
