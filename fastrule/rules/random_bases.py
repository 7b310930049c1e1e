"""Random rule bases like those of the RuleNet paper's §5, which were never published."""

from math import comb
from string import ascii_lowercase

import numpy as np

from fastrule.inputs import InputError
from fastrule.rules.base import Member, Rule, RuleBase, category_name
from fastrule.rules.examples import (
    Task,
    all_examples,
    can_enumerate,
    random_stream,
    sample_examples,
    split_by_rule,
)
from fastrule.rules.pairs import Pairs

EXAMPLES_A_RULE = 15  # Table 1 trains on this many, the fewest that the paper reports
_SAMPLE = 20_000
_ATTEMPTS = 2_000


def random_base(
    seed: int, rules: int, categories: int, symbols: int, slots: int = 4, largest_category: int | None = None
) -> RuleBase:
    """A base with distinct actions, in which every rule, test and category member decides some examples.

    Categories have 1 to `largest_category` members. By default that is 5/12 of the alphabet, as in
    Figure 2, and less for more than five rules, or nearly every input would meet several conditions.
    """
    stream = random_stream(seed, "base")
    largest = largest_category or max(1, min(5 * symbols // 12, round(2 * symbols / rules)))
    alphabet = tuple(ascii_lowercase[:symbols] if symbols <= 26 else (f"s{i}" for i in range(symbols)))
    possible = categories <= min(2 * rules, sum(comb(symbols, size + 1) for size in range(largest)))
    for _ in range(_ATTEMPTS if possible else 0):
        sets: dict[frozenset[str], None] = {}
        while len(sets) < categories:
            codes = stream.permutation(symbols)[: 1 + stream.randint(largest)]
            sets[frozenset(alphabet[code] for code in codes)] = None
        members = {category_name(index): chosen for index, chosen in enumerate(sets)}
        drawn = _draw_rules(stream, rules, list(members), alphabet, slots)
        base = RuleBase(drawn, members, slots, slots, alphabet, spaced=symbols > 26)
        if _is_minimal(base):
            return base
    raise InputError(f"found no base of {rules} rules that uses {categories} categories of {symbols} symbols")


def random_task(seed: int) -> Task:
    """A base and a training set in the paper's ranges.

    That is 2-8 rules, 4-8 categories, 8-12 symbols, and 3-15% of the examples. Every training set that
    the paper describes divides evenly among its rules, so these do too, with at least 15 a rule.
    """
    stream = random_stream(seed, "task")
    rules = stream.randint(2, 9)
    base = random_base(seed, rules, stream.randint(4, min(8, 2 * rules) + 1), stream.randint(8, 13))
    examples = all_examples(base)
    per_rule = round(stream.uniform(0.03, 0.15) * len(examples) / rules)
    return split_by_rule(base, examples, max(per_rule, EXAMPLES_A_RULE), seed)


def _draw_rules(
    stream: np.random.RandomState, count: int, categories: list[str], alphabet: tuple[str, ...], slots: int
) -> tuple[Rule, ...]:
    kinds = stream.randint(3, size=count)  # simple, AND, OR
    while count + np.count_nonzero(kinds) < min(len(categories), 2 * count):
        kinds[stream.randint(count)] = 1 + stream.randint(2)
    tests = count + np.count_nonzero(kinds)
    spares = stream.randint(len(categories), size=tests)
    picks = iter(stream.permutation([*range(len(categories)), *spares][:tests]))
    rules = []
    for kind in kinds:
        tested = sorted(stream.permutation(slots)[: 2 if kind else 1].tolist())
        action: list[int | str] = stream.permutation(slots).tolist()
        if stream.uniform() < 0.4:  # two of Figure 2's five rules write a constant
            action[stream.randint(slots)] = alphabet[stream.randint(len(alphabet))]
        condition = tuple(Member(slot, categories[next(picks)]) for slot in tested)
        rules.append(Rule(condition, tuple(action), bool(kind == 2)))
    return tuple(rules)


def _is_minimal(base: RuleBase) -> bool:
    used = {category for rule in base for _, category in rule.condition}
    if len({rule.action for rule in base}) < len(base) or len(used) < len(base.categories):
        return False
    examples = all_examples(base) if can_enumerate(base) else sample_examples(base, _SAMPLE, 0)
    fired = base.match(examples.inputs, examples.symbols)
    if np.bincount(fired, minlength=len(base)).min() < 2 * EXAMPLES_A_RULE:
        return False
    return all(_shows_every_member(base, rule, examples[fired == index]) for index, rule in enumerate(base))


def _shows_every_member(base: RuleBase, rule: Rule, examples: Pairs) -> bool:
    """Whether each member of each tested category is, in some example, the reason that the rule fires."""
    belongs = [np.isin(examples.symbols, list(base.categories[name])) for _, name in rule.condition]
    columns = [examples.inputs[:, slot] for slot, _ in rule.condition]
    met = np.array([table[column] for table, column in zip(belongs, columns, strict=True)])
    deciding = met & (met.sum(axis=0) == 1) if rule.disjunctive else met
    return all(
        len(np.unique(column[rows])) == table.sum()
        for table, column, rows in zip(belongs, columns, deciding, strict=True)
    )
