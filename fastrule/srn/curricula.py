"""Which strings a network meets when (§3.4), and the kernel that draws them."""

from functools import cached_property, lru_cache

import numpy as np

from fastrule.languages.language import Language
from fastrule.languages.levels import Levels, error_levels
from fastrule.simd import LANES, kernel, random_bits
from fastrule.srn.reading import Lessons
from fastrule.srn.text import FIRST, steps_of


class Curriculum:
    """The language's strings in the order in which they join. `stages` is (first length, strings a stage)."""

    def __init__(self, language: Language, stages: tuple[int, int] | None) -> None:
        self._stage_of_length = dict.fromkeys(map(len, language.strings), 0)
        self.stage_strings = 1
        if stages:
            start_length, self.stage_strings = stages
            lengths = sorted(self._stage_of_length, key=lambda length: (abs(length - start_length), length))
            self._stage_of_length = {length: stage for stage, length in enumerate(lengths)}
        self._strings = sorted(language.strings, key=self.joins_at)
        self._in_play = np.cumsum(np.bincount([self.joins_at(string) for string in self._strings]))
        self.text = np.insert(steps_of(self._strings), 0, 0)  # idle lanes rest on the first step
        self._starts = np.append(np.flatnonzero(self.text & FIRST), len(self.text)).astype(np.int32)

    def joins_at(self, string: str) -> int:
        return self._stage_of_length[len(string)]

    def stage_after(self, strings: np.ndarray) -> np.ndarray:
        """The stage of the last string, after that many have been read."""
        return np.minimum((strings - 1) // self.stage_strings, len(self._in_play) - 1)

    @cached_property
    def levels(self) -> list[Levels]:
        """For each stage, the levels of the strings then in play."""
        return [error_levels(self._strings[:count]) for count in self._in_play]

    def draw(self, keys: np.ndarray, first: np.ndarray, counts: np.ndarray) -> tuple[Lessons, np.ndarray]:
        """Strings `first[s]` onwards, `counts[s, lane]` of them; and the symbols in each (stretch, lane)."""
        queue = np.zeros((len(first), counts.max() + 1, LANES), np.int32)
        symbols = np.zeros((len(first), LANES), np.int64)
        draw_strings(keys, first, counts, self._starts, self._in_play, self.stage_strings, queue, symbols)
        return Lessons(queue, symbols.max(axis=1) // 2 * 2 + 2, first), symbols


curriculum_of = lru_cache(maxsize=16)(Curriculum)


@kernel
def draw_strings(
    keys: np.ndarray,
    first: np.ndarray,
    counts: np.ndarray,
    starts: np.ndarray,
    in_play: np.ndarray,
    stage_strings: int,
    queue: np.ndarray,
    symbols: np.ndarray,
) -> None:
    half = np.uint64(32)
    for stretch in range(len(first)):
        for i in range(counts[stretch].max()):
            number = first[stretch] + i
            choices = np.uint64(in_play[min(number // stage_strings, len(in_play) - 1)])
            for run in range(LANES):
                if i < counts[stretch, run]:
                    chosen = (random_bits(keys[run], number) >> half) * choices >> half
                    queue[stretch, i, run] = starts[chosen]
                    symbols[stretch, run] += starts[chosen + np.uint64(1)] - starts[chosen]
