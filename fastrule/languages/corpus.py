"""Users' strings, from a file or from Python, as a language."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from fastrule.inputs import InputError, TextFile
from fastrule.languages.language import MAX_LENGTH, Alphabet, Language


def parse_corpus(file: TextFile) -> Language:
    """One string a line; blank lines are skipped."""
    lines = file.text.split("\n")
    return corpus_of([line for line in lines if line.strip()], file.name)


def corpus_of(strings: Iterable[Any], name: str) -> Language:
    """If any string holds a space, or is a list, the symbols are words; otherwise they are characters."""
    strings = list(strings)
    in_words = any(not isinstance(string, str) or len(string.split(maxsplit=1)) > 1 for string in strings)
    separator = " " if in_words else ""
    split = [symbols_of(string, separator) for string in strings]
    if not any(split):
        raise InputError(f"{name}: the corpus is empty")
    if (longest := max(map(len, split))) > MAX_LENGTH:
        raise InputError(f"{name}: a string has {longest:,} symbols; the limit is {MAX_LENGTH:,}")
    try:
        alphabet = Alphabet(chain.from_iterable(split))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return Language(alphabet, [alphabet.encode(symbols) for symbols in split], separator)


def symbols_of(string: Any, separator: str) -> Sequence[str]:
    if isinstance(string, str):
        text = unicodedata.normalize("NFC", string)
        return text.split() if separator else text.strip()
    if not isinstance(string, Iterable):
        raise InputError(f"expected a string or a list of symbols, not {string!r}")
    return [unicodedata.normalize("NFC", str(symbol)) for symbol in string]
