"""RuleNet as a function from pairs to rules."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fastrule.rulenet.history import Stage
from fastrule.rulenet.paper import iterate_projection
from fastrule.rulenet.problem import pose
from fastrule.rulenet.search import Search
from fastrule.rulenet.settings import Settings
from fastrule.rules import Pairs, RuleBase


class Fit(NamedTuple):
    rules: RuleBase
    epochs: int
    converged: bool
    history: tuple[Stage, ...]


def learn(pairs, settings=Settings(), seed=0, features=None, record=False) -> Fit:
    problem = pose(pairs, features, settings.method == "paper")
    if settings.method == "paper":
        base, epochs, history = iterate_projection(problem, settings, seed, record)
        rules = problem.rule_base(base)
        return Fit(rules, epochs, rules.accuracy(pairs) == 1, history)
    search = Search(problem, settings, seed, record)
    found = search.run()
    learn.search, learn.found = search, found
    rules = problem.rule_base(found.base)
    return Fit(rules, search.epochs, rules.accuracy(pairs) == 1, found.history)
