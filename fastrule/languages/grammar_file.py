"""Reading a grammar from text such as `S -> '0' S '1' [3] | '0' '1'`."""

import re
import unicodedata
from contextlib import suppress

from fastrule.inputs import InputError, TextFile
from fastrule.languages.grammar import Grammar, Production, Terminal, heads_that_end

MAX_CHARACTERS = 1_000_000
DEFAULT_MAX_LENGTH = 100

_TOKEN = re.compile(
    r"""(?P<comment>\#.*) | (?P<arrow>->|→) | (?P<bar>\|) | \[(?P<weight>[^\]]*)\]
    | (?P<terminal>'[^']*' | "[^"]*" | ‘[^’]*’ | “[^”]*”)
    | (?P<name>(?:(?!->)[\w/<>^.-])+) | (?P<stray>\S)""",
    re.VERBOSE,
)


def parse_grammar(file: TextFile, max_length: int = DEFAULT_MAX_LENGTH) -> Grammar:
    if len(file.text) > MAX_CHARACTERS:
        raise InputError(f"{file.name}: a grammar may hold at most {MAX_CHARACTERS:,} characters")
    rules: list[tuple[int, Production]] = []
    for number, line in enumerate(unicodedata.normalize("NFC", file.text).split("\n"), 1):
        try:
            rules += [(number, rule) for rule in _parse_line(line, rules[-1][1].head if rules else None)]
        except ValueError as error:
            raise file.error(number, str(error)) from None
    productions = [rule for _, rule in rules]
    if not productions:
        raise InputError(f"{file.name}: no rules; write them like S -> 'a' S 'b' | 'a' 'b'")
    defined, ending = {rule.head for rule in productions}, heads_that_end(productions)
    for number, rule in rules:
        for part in rule.body:
            if isinstance(part, str) and part not in defined:
                raise file.error(number, f"{part} is not defined; if it is a terminal, write '{part}'")
    # The last one is nearest the cause: earlier symbols often fail only because they use it.
    for number, rule in reversed(rules):
        if rule.head not in ending:
            raise file.error(number, f"{rule.head} never ends: each of its rules leads to endless expansion")
    return Grammar(productions, max_length, file.name)


def _parse_line(line: str, last_head: str | None) -> list[Production]:
    tokens = []
    for match in _TOKEN.finditer(line):
        if match.lastgroup == "stray":
            raise ValueError(f"unexpected {match[0]!r}; terminals go in quotes, and weights in brackets")
        if match.lastgroup and match.lastgroup != "comment":
            tokens.append((match.lastgroup, match[match.lastgroup]))
    if not tokens:
        return []
    if [kind for kind, _ in tokens[:2]] == ["name", "arrow"]:
        head, tokens = tokens[0][1], tokens[2:]
    elif tokens[0][0] == "bar" and last_head:
        head, tokens = last_head, tokens[1:]
    else:
        raise ValueError("expected a rule such as S -> 'a' S 'b'; start a title or comment with #")
    productions = []
    body: list[str | Terminal] = []
    weight, written = None, False
    for kind, text in [*tokens, ("bar", "")]:
        if kind == "bar":
            if not written:
                raise ValueError("an alternative is empty; write '' for the empty string")
            productions.append(Production(head, tuple(body), weight or 1.0))
            body, weight, written = [], None, False
        elif kind == "arrow" or weight:
            raise ValueError(f"expected | or the end of the line before {text}")
        elif kind == "weight":
            weight = _parse_weight(text)
        else:
            body += [text] if kind == "name" else map(Terminal, text[1:-1].split())
            written = True
    return productions


def _parse_weight(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < 1e100:
            return float(text)
    raise ValueError(f"the weight [{text}] is not a positive number such as 0.25")
