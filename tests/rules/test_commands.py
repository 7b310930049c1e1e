import pytest
from click.testing import CliRunner

from fastrule.cli import main
from fastrule.rules import FIGURE_2, RuleBase, same_up_to_renaming
from tests.rules.strategies import AWKWARD

CITIES = """input names: city size
output names: label size2
symbols: spaced
alphabet: "New York" Oslo big small
category Far: "New York"
if $city in Far -> "far, away" $size
"""


@pytest.fixture
def fastrule(tmp_path, monkeypatch):
    """Runs a command in an empty folder, after writing the files given as keywords."""
    monkeypatch.chdir(tmp_path)
    FIGURE_2.save("figure2")

    def run(line, **files):
        for name, text in files.items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, line.split(), catch_exceptions=False)

    return run


def test_generated_pairs_give_back_their_rules(fastrule):
    assert fastrule("generate figure2 --count 600 --out train.csv --test test.tsv").exit_code == 0
    printed = fastrule("induce train.csv --test test.tsv --save found").stdout
    assert "# test accuracy: 100.00% (3999 of 3999 pairs right, 0 uncovered)" in printed
    assert same_up_to_renaming(RuleBase.load("found"), FIGURE_2)
    assert RuleBase.parse(printed).rules == RuleBase.load("found").rules


def test_awkward_symbols_survive_induce_and_apply(fastrule):
    pairs = [(f"{a} {b}", f"{b} {a}") for a in AWKWARD for b in AWKWARD]
    fastrule("induce pairs --save found", pairs="input\toutput\n" + "".join(f"{x}\t{y}\n" for x, y in pairs))
    result = fastrule("apply found inputs", inputs="\n".join(x for x, _ in pairs))
    assert result.stdout.splitlines() == [y for _, y in pairs]


def test_apply_keeps_one_line_for_each_line(fastrule):
    result = fastrule("apply figure2 inputs --explain", inputs="hedk\n\nabef\n h?d! \n")
    assert result.stdout == "kheh\trule 1\n\n<uncovered>\n!h?h\trule 1\n"
    assert result.stderr == "No rule covers 1 of 3 inputs; the first is on line 3.\n"


@pytest.mark.parametrize(
    ("rules", "inputs", "outputs"),
    [
        ("figure2", "h e d k\n", "k h e h\n"),
        ("figure2", "My inputs\nid,Input\n1,hedk\n", "\noutput\nkheh\n"),
        ("figure2 --input stem", "Words;\nid;Stem\n1;hedk\n", "\noutput\nkheh\n"),
        ("cities --input b,a", "a,b\nbig,New York\n", 'label,size2\n"far, away",big\n'),
        ("cities", "New York\tbig\nOslo\tbig\n", "far, away\tbig\n<uncovered>\n"),
        ("cities", "Size,id,City\nbig,1,New York\n", 'label,size2\n"far, away",big\n'),
    ],
)
def test_apply_answers_in_the_form_of_its_inputs(fastrule, rules, inputs, outputs):
    assert fastrule(f"apply {rules} inputs", inputs=inputs, cities=CITIES).stdout == outputs


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        ("apply figure2 file", "hedk\nhed\n", "file, line 2: the input 'hed' has 3 symbols, but 4"),
        ("apply figure2 file", "id;stem\n1;hedk\n", "name its column with --input"),
        ("apply figure2 file --input stem", "hedk\n", "found no header with the columns stem"),
        ("apply figure2 file --input a,b", "a,b\nhe,dk\n", "one column of strings, or 4"),
        ("apply figure2 file", "", "file, line 1: the file is empty"),
        ("apply file figure2", "\nif then", "file, line 2:"),
        ("induce missing", "", "missing: No such file"),
        ("induce file --save file", "ab,ba\n", "would overwrite data"),
        ("generate figure2 --count 5000", "", "found 4,599 examples"),
        ("generate file", "[_ → 1]", "no alphabet"),
        ("generate figure2 --out figure2", "", "must be different files"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(fastrule, line, text, message):
    result = fastrule(line, file=text)
    assert result.exit_code != 0 and message in result.stderr and not result.stdout
