"""Which strings a network meets when (§3.4), and the kernel that draws them."""

from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from fastrule.languages.language import BOUNDARY, Language, codes_of
from fastrule.languages.levels import Levels, error_levels
from fastrule.simd import LANES, kernel, random_bits
from fastrule.srn.reading import Lessons


class Stages(NamedTuple):
    start_length: int
    strings_each: int | None
    strings_in_all: int = 0
    """To share among the stages, if `strings_each` is not given."""


class Curriculum:
    """The language's strings in the order in which they join."""

    def __init__(self, language: Language, stages: Stages | None) -> None:
        self._stage_of_length = dict.fromkeys(map(len, language.strings), 0)
        self.stage_strings = 1
        if stages:
            self.stage_strings = stages.strings_each or max(
                1, stages.strings_in_all // len(self._stage_of_length)
            )
            lengths = sorted(
                self._stage_of_length, key=lambda length: (abs(length - stages.start_length), length)
            )
            self._stage_of_length = {length: stage for stage, length in enumerate(lengths)}
        self._strings = sorted(language.strings, key=self.joins_at)
        self._in_play = np.cumsum(np.bincount([self.joins_at(string) for string in self._strings]))
        self._book = _book_of(self._strings, max(1, len(language.alphabet) - 1).bit_length())

    def joins_at(self, string: str) -> int:
        return self._stage_of_length[len(string)]

    def stage_after(self, strings: np.ndarray) -> np.ndarray:
        """The stage of the last string, after that many have been read."""
        return np.minimum((strings - 1) // self.stage_strings, len(self._in_play) - 1)

    @cached_property
    def levels(self) -> list[Levels]:
        """For each stage, the levels of the strings then in play."""
        return [error_levels(self._strings[:count]) for count in self._in_play]

    def draw(self, keys: np.ndarray, first: np.ndarray, counts: np.ndarray, frames: int) -> Lessons:
        """Each run's strings number `first[stretch]` onwards, `counts[stretch, run]` of them."""
        chosen = np.empty((*counts.shape, counts.max()), np.int32)
        symbols = np.zeros((len(first), LANES), np.int32)
        choose(self._book, keys, first, counts, self._in_play, self.stage_strings, chosen, symbols)
        steps = (symbols.max(axis=1).astype(np.int64) // frames + 1) * frames
        tape = np.zeros((len(first), steps.max() // (32 // self._book.bits) + 1, LANES), np.int32)
        write_tape(self._book, counts, chosen, tape)
        fewest = np.where(symbols > 0, symbols, steps[:, None]).min(axis=1)
        return Lessons(tape, self._book.bits, symbols, fewest, steps, first)


curriculum_of = lru_cache(maxsize=16)(Curriculum)


class Book(NamedTuple):
    """Strings, each with its closing boundary, cut into pieces that fit a 32-bit word."""

    bits: int  # of one symbol
    lengths: np.ndarray  # (string,)
    first_piece: np.ndarray  # (string + 1,)
    pieces: np.ndarray
    piece_bits: np.ndarray


def _book_of(strings: list[str], bits: int) -> Book:
    per_word, lengths = 32 // bits, np.array([len(string) + 1 for string in strings])
    codes = codes_of(BOUNDARY.join(strings) + BOUNDARY).astype(np.uint64)
    # Whole pairs of pieces, so that most strings have equally many and the loop over them is predicted.
    first_piece = np.append(0, np.cumsum(-(-lengths // (2 * per_word)) * 2))
    shifts = first_piece[:-1] * per_word - (np.cumsum(lengths) - lengths)
    piece, place = np.divmod(np.arange(len(codes)) + np.repeat(shifts, lengths), per_word)
    pieces = np.zeros(first_piece[-1], np.uint64)
    np.add.at(pieces, piece, codes << (place * bits).astype(np.uint64))
    piece_bits = np.bincount(piece, minlength=len(pieces)).astype(np.uint64) * bits
    return Book(bits, lengths, first_piece, pieces, piece_bits)


@kernel
def choose(
    book: Book,
    keys: np.ndarray,
    first: np.ndarray,
    counts: np.ndarray,
    in_play: np.ndarray,
    stage_strings: int,
    chosen: np.ndarray,
    symbols: np.ndarray,
) -> None:
    """Draw uniformly from the strings in play into `chosen` (stretch, run, i), and count their symbols."""
    half = np.uint64(32)
    for stretch, run in np.ndindex(counts.shape):
        start, end, total = first[stretch], first[stretch] + counts[stretch, run], 0
        while start < end:
            stage = min(start // stage_strings, len(in_play) - 1)
            stop = end if stage == len(in_play) - 1 else min(end, (stage + 1) * stage_strings)
            key, choices, into = (
                keys[run],
                np.uint64(in_play[stage]),
                chosen[stretch, run, start - first[stretch] :],
            )
            for i in range(stop - start):
                into[i] = string = (random_bits(key, start + i) >> half) * choices >> half
                total += book.lengths[string]
            start = stop
        symbols[stretch, run] = total


@kernel
def write_tape(book: Book, counts: np.ndarray, chosen: np.ndarray, tape: np.ndarray) -> None:
    zero, one, word_bits = np.uint64(0), np.uint64(1), np.uint64(32 // book.bits * book.bits)
    for stretch, run in np.ndindex(counts.shape):
        words, waiting, filled, word = tape[stretch, :, run], zero, zero, zero
        for i in range(counts[stretch, run]):
            string = np.uint64(chosen[stretch, run, i])
            for piece in range(
                np.uint64(book.first_piece[string]), np.uint64(book.first_piece[string + one])
            ):
                waiting |= book.pieces[piece] << filled
                filled += book.piece_bits[piece]
                words[word] = waiting
                full = np.uint64(filled >= word_bits)  # no branch: it would be mispredicted
                waiting, filled, word = waiting >> full * word_bits, filled - full * word_bits, word + full
        words[word] = waiting
