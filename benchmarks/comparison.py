"""One line of the benchmark table, and how its two sides are timed."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Comparison(NamedTuple):
    """Our rate beside a peer's on the same work. Higher is better on both sides."""

    work: str
    unit: str
    ours: float
    peer_name: str
    peer: float
    goal: float | None = None
    """The ratio of `ours` to `peer` that we aim for."""


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few wall times, after a first call that pays for compilation."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
