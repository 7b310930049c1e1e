from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrule import InputError, load_language
from fastrule.inputs import TextFile
from fastrule.languages.grammar_file import parse_grammar
from fastrule.languages.levels import error_levels

NESTED = "S -> 'é' S 'β' [1] | 'é' 'β' [3]\n"


def grammar(text, max_length=100):
    return parse_grammar(TextFile("g.txt", text), max_length)


def accepts(language, text):
    return language.is_grammatical(language.alphabet.encode(text))


def test_levels_of_the_papers_language():
    assert error_levels(load_language().strings) == pytest.approx((2 / 16, 11 / 12 / 16))


def test_counting_and_its_grammar_agree_on_what_may_follow():
    counting, written = load_language(), grammar("S -> '0' S '1' | '0' '1'")
    for symbols in (symbols for length in range(8) for symbols in product("\1\2", repeat=length)):
        assert counting.legal_next("".join(symbols)) == written.legal_next("".join(symbols))


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("anbncn", "aabbcc", "aabbc"),
        ("brackets", "([]())", "([)]"),
        ("palindromes", "abcba", "abcab"),
        ("reber", "BTSXXVPSE", "BTSE"),
    ],
)
def test_built_in_languages(name, good, bad):
    language = load_language(name)
    assert accepts(language, good)
    assert not accepts(language, bad)
    assert all(map(language.is_grammatical, language.strings[:100]))


def test_weights_set_frequencies():
    strings = grammar(NESTED).strings
    assert strings.count(min(strings, key=len)) / len(strings) == pytest.approx(0.75, abs=0.02)


def test_left_recursion_and_empty_rules():
    language = grammar("S -> S A 'x' | ''\nA -> '' | A 'a'")
    assert [accepts(language, text) for text in ("", "xaax", "xa")] == [True, True, False]


def test_a_corpus_allows_what_it_holds():
    language = load_language(words="ab abb ac")
    following = language.legal_next(language.alphabet.encode("abb"))
    assert following == ["\1", "\2\3", "\0\2", "\0"]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + NESTED.replace("\n", "\r\n"),
        "# title\n\nS → “é” S ‘β’\t[1]  # nested\n  | 'e\u0301 β' [ 3 ]",
        "S->'é'S'β'\nS->'é''β'[3]",
    ],
)
def test_grammars_as_people_save_them(text, tmp_path):
    (tmp_path / "g.txt").write_bytes(text.encode())
    assert load_language(grammar=tmp_path / "g.txt").strings == grammar(NESTED).strings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a'\nS -> NP 'b'", "line 2: NP is not defined"),
        ("S -> 'a' | L\nL -> 'b' L", "line 2: L never ends"),
        ("My grammar\nS -> 'a'", "line 1: expected a rule"),
        ("S -> 'a' [0,5]", r"line 1: the weight \[0,5\]"),
        ("S -> 'a' |", "line 1: an alternative is empty"),
        ("S -> S S [1e6] | 'a'", "S seldom ends"),
        ("", "no rules"),
    ],
)
def test_bad_grammars_are_named(text, message):
    with pytest.raises(InputError, match=f"g.txt.*{message}"):
        grammar(text)


@given(
    st.lists(
        st.sampled_from(["S", "T", " -> ", "|", "'a'", "''", "'", "[2]", "[", "\n", "\nS -> ", " ", "#"])
    )
    | st.text()
)
def test_any_text_parses_or_gets_our_error(parts):
    try:
        language = grammar("S -> " + "".join(parts), max_length=5)
    except InputError as error:
        assert str(error).startswith("g.txt")
    else:
        assert language.is_grammatical(language.strings[0])


def test_corpora_as_people_save_them(tmp_path):
    (tmp_path / "c.txt").write_bytes("\ufeffthe  cafe\u0301 \r\n\r\n犬\tNA\r\n".encode())
    language = load_language(corpus=tmp_path / "c.txt")
    assert [language.alphabet.decode(string) for string in language.strings] == [
        ["the", "café"],
        ["犬", "NA"],
    ]


def test_bad_choices_are_named(tmp_path):
    (tmp_path / "empty.txt").write_text("\n \n")
    with pytest.raises(InputError, match=r"empty\.txt: the corpus is empty"):
        load_language(corpus=tmp_path / "empty.txt")
    with pytest.raises(InputError, match="language and words"):
        load_language("reber", words="ab")


@pytest.mark.parametrize(
    ("choice", "name"),
    [
        ({"language": "brackets", "longest": 5}, "longest"),
        ({"words": "01", "shortest": 1}, "shortest"),
        ({"max_length": 10}, "max_length"),
    ],
)
def test_a_limit_that_the_language_would_ignore_is_refused(choice, name):
    with pytest.raises(InputError, match=f"{name} has no effect"):
        load_language(**choice)


def test_a_built_in_grammar_obeys_max_length():
    assert max(map(len, load_language("brackets", max_length=6).strings)) == 6
