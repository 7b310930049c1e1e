from hypothesis import strategies as st

from fastrule.rules import Member, Rule, RuleBase

AWKWARD = ["NA", "null", "None", "nan", "007", "7", "1e3", "True", "é", '"']
SYNTAX = [
    "if",
    "OR",
    "->",
    "→",
    "$1",
    "#",
    ":",
    ",",
    "=",
    "[",
    "",
    " ",
    "a b",
    "1",
    "e\u0301",
    "\u0301",
    "\n",
    "\\",
]
WORDS = st.sampled_from(AWKWARD + SYNTAX) | st.text(max_size=3)


@st.composite
def rule_bases(draw, words=WORDS):
    def distinct(least, most):
        return tuple(draw(st.lists(words, min_size=least, max_size=most, unique=True)))

    alphabet, inputs, outputs = distinct(2, 5), distinct(1, 3), distinct(1, 3)
    symbols, slots = st.sampled_from(alphabet), st.integers(0, len(inputs) - 1)
    categories = {name: draw(st.frozensets(symbols)) for name in distinct(1, 3)}
    rules = []
    for _ in range(draw(st.integers(0, 4))):
        tests = draw(st.lists(st.builds(Member, slots, st.sampled_from(list(categories))), max_size=3))
        action = tuple(draw(slots | words) for _ in outputs)
        rules.append(Rule(tuple(tests), action, len(tests) > 1 and draw(st.booleans())))
    names = (draw(st.sampled_from([None, side])) for side in (inputs, outputs))
    return RuleBase(tuple(rules), categories, len(inputs), len(outputs), alphabet, *names)
