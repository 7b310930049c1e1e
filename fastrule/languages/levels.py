"""The prediction errors that a network is measured against (§3.1), computed from the strings in use."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fastrule.languages.language import BOUNDARY


class Levels(NamedTuple):
    trivial: float
    """The least error with no memory: predicting from the present symbol alone."""
    best: float
    """The least error with perfect memory of the string so far."""


def error_levels(strings: Sequence[str]) -> Levels:
    after_symbol: Counter[tuple[int, str]] = Counter()
    after_prefix: Counter[tuple[int, str]] = Counter()
    nodes: dict[tuple[int, str], int] = {}
    for string, count in Counter(strings).items():
        node, present = 0, BOUNDARY
        for following in string + BOUNDARY:
            after_symbol[ord(present), following] += count
            after_prefix[node, following] += count
            node, present = nodes.setdefault((node, following), len(nodes) + 1), following
    return Levels(_least_error(after_symbol), _least_error(after_prefix))


def _least_error(counts: Counter[tuple[int, str]]) -> float:
    commonest: dict[int, int] = {}
    for (context, _), count in counts.items():
        commonest[context] = max(count, commonest.get(context, 0))
    return 1 - sum(commonest.values()) / counts.total()
