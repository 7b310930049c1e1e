"""Users' text, made to stay text in Markdown, LaTeX and spreadsheets."""

import re
import unicodedata

_GREEK = {
    chr(code): unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(ord("α"), ord("ω") + 1)
    if chr(code) not in "ος"
}
_LATEX = {
    **{character: f"\\{character}" for character in "_%&#${}"},
    **{letter: f"$\\{name}$" for letter, name in _GREEK.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "`": r"\textasciigrave{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    '"': r"\texttt{\char34}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "≈": r"$\approx$",
    "−": "$-$",
    "∞": r"$\infty$",
    "∧": r"$\wedge$",
    "∨": r"$\vee$",
    "ⁿ": "$^n$",
}
_KNOWN_TO_PDFLATEX = "ßæÆœŒøØłŁıİ–—‘’“”…°µ·§£€±×→←²³"
_PLAIN_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"


def markdown_text(text: str) -> str:
    """An underscore inside a word starts no emphasis, so it is left readable."""
    return re.sub(r"[\\`*|<\[\]&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    escaped = re.sub("-(?=-)", "-{}", "".join(map(_latex_character, _one_line(text))))
    return "{}" + escaped if escaped.lstrip().startswith(("[", "*")) else escaped  # not an option of \\


def spreadsheet_text(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from taking the cell for a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _one_line(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).splitlines())


def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    if character.isspace():
        return " "
    letter, *accents = list(unicodedata.normalize("NFD", character))
    is_latin = " " <= letter <= "~" and character < "\u0180" and set(accents) <= set(_PLAIN_ACCENTS)
    if is_latin or character in _KNOWN_TO_PDFLATEX:
        return character
    code = f"U+{ord(character):04X}"
    # XeLaTeX and LuaLaTeX get the character; pdfLaTeX, which would stop at it, gets its number.
    return rf"\ifdefined\Umathcode {character}\else {code}\fi{{}}" if character.isprintable() else code
