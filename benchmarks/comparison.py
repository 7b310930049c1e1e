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

    def cells(self) -> dict[str, str]:
        ratio = self.ours / self.peer
        goal = (
            "" if self.goal is None else f"{_short(self.goal)}×, {'met' if ratio >= self.goal else 'missed'}"
        )
        rates = {
            "unit": self.unit,
            "ours": _short(self.ours),
            "peer": self.peer_name,
            "peer's": _short(self.peer),
        }
        return {"work": self.work, **rates, "ratio": f"{_short(ratio)}×", "goal": goal}


def _short(number: float) -> str:
    for size, prefix in (1e9, " G"), (1e6, " M"), (1e3, " k"):
        if number >= 10 * size or (size > 1e3 and number >= size):
            return f"{number / size:.3g}{prefix}"
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The shortest of a few wall times, after a first call that pays for compilation."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)
