"""A language as a network meets it: a list of strings, drawn from uniformly, and what may follow a prefix.

Strings are *coded*: symbol i of the alphabet is the character chr(i + 1), and chr(0) is the boundary, the
paper's X, which ends one string and starts the next.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from fastrule.inputs import InputError

BOUNDARY = "\0"
MAX_SYMBOLS = 10_000
MAX_LENGTH = 10_000


def codes_of(coded: str) -> np.ndarray:
    return np.frombuffer(coded.encode("utf-16-le"), np.uint16)


def coded_from(codes: np.ndarray) -> str:
    return codes.astype("<u2").tobytes().decode("utf-16-le")


class Alphabet:
    def __init__(self, symbols: Iterable[str]) -> None:
        self.symbols = tuple(sorted(set(symbols)))
        if len(self.symbols) > MAX_SYMBOLS:
            raise InputError(f"{len(self.symbols):,} distinct symbols; the limit is {MAX_SYMBOLS:,}")
        self._codes = {symbol: chr(code) for code, symbol in enumerate(self.symbols, 1)}

    def __len__(self) -> int:
        """The number of input units: the symbols and the boundary."""
        return len(self.symbols) + 1

    def encode(self, symbols: Iterable[str]) -> str:
        try:
            return "".join(map(self._codes.__getitem__, symbols))
        except KeyError as error:
            raise InputError(
                f"unknown symbol {error.args[0]!r}: it is not in the training alphabet"
            ) from None

    def decode(self, coded: str) -> list[str]:
        return [self.symbols[ord(code) - 1] for code in coded]


class Language:
    """A corpus: its strings are the whole language. A string that is listed twice is twice as frequent."""

    def __init__(self, alphabet: Alphabet, strings: Sequence[str], separator: str = "") -> None:
        self.alphabet = alphabet
        self.strings = list(strings)
        self.separator = separator
        """What stands between symbols when a string is written out."""

    def legal_next(self, string: str) -> list[str]:
        """The symbols that may follow each prefix, from the empty one to the whole string."""
        return [self._following(string[:end]) for end in range(len(string) + 1)]

    def accepted_predictions(self, string: str) -> list[str]:
        """What a network may predict after each prefix and still count as getting the string right."""
        return self.legal_next(string)

    def is_grammatical(self, string: str) -> bool:
        return BOUNDARY in self.legal_next(string)[-1]

    @cached_property
    def frequencies(self) -> Counter[str]:
        return Counter(self.strings)

    @cached_property
    def steps_per_string(self) -> float:
        return 1 + sum(map(len, self.strings)) / len(self.strings)

    @cached_property
    def longest_steps(self) -> int:
        return 1 + max(map(len, self.strings))

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(string + BOUNDARY for string in self.frequencies)

    def _following(self, prefix: str) -> str:
        found, index = "", bisect_left(self._sorted, prefix)
        while index < len(self._sorted) and self._sorted[index].startswith(prefix):
            found += self._sorted[index][len(prefix)]
            index = bisect_left(self._sorted, prefix + chr(ord(found[-1]) + 1), index)
        return found
