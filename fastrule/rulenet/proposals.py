"""Setting up a round of the search: each lane removes some rules and starts one new rule from an example."""

from typing import NamedTuple

import numpy as np

from fastrule.rulenet.bitsets import fitting
from fastrule.rulenet.descent import draw
from fastrule.rulenet.network import RATE, WEIGHT, Sizes
from fastrule.rulenet.symbolic import (
    ACTION,
    CATEGORY,
    EITHER,
    FREE,
    NO_TEST,
    SLOT,
    Base,
    copy_rows,
    erase,
    is_default,
    move_rule,
    set_condition,
)
from fastrule.simd import LANES, inlined, kernel, lane, uniform

ACTION_RATE = 1 / 6
"""Relative to the learning rate."""
BIAS_RATE = 1 / 30
"""Of the categories' biases and the hidden layer."""
_NOBODY = -1


class Proposals(NamedTuple):
    """A base for each lane. It has one more row than the current base, and n more categories."""

    rules: np.ndarray
    members: np.ndarray
    seeds: np.ndarray
    """The example that each lane's new rule starts from."""
    owners: np.ndarray
    """For each example, the rule of the current base that gets it right, or -1."""


@inlined
def _holds(base: Base, r: int, inputs: np.ndarray, i: int) -> bool:
    rules, members = base
    passed = tests = 0
    for test in range(2):
        if rules[r, CATEGORY + test] != NO_TEST:
            passed += members[rules[r, CATEGORY + test], inputs[i, rules[r, SLOT + test]]]
            tests += 1
    return passed > 0 if rules[r, EITHER] else passed == tests


@inlined
def _fits(rules: np.ndarray, r: int, inputs: np.ndarray, outputs: np.ndarray, i: int) -> bool:
    n, fits = inputs.shape[1], True
    for o in range(outputs.shape[1]):
        source = rules[r, ACTION + o]
        fits &= outputs[i, o] == (inputs[i, source] if source < n else source - n)
    return fits


@inlined
def _example_of(owners: np.ndarray, owner: int, key: int, counter: int) -> int:
    """A random example of the owner's, or of anyone's if it has none."""
    total = 0
    for i in range(len(owners)):
        total += owners[i] == owner
    skip = draw(key, counter, total or len(owners))
    for i in range(len(owners)):
        skip -= owners[i] == owner or total == 0
        if skip < 0:
            return i
    return 0


@kernel
def start_actions(
    base: Base,
    proposals: Proposals,
    inputs: np.ndarray,
    outputs: np.ndarray,
    ordered: bool,
    regrowing: int,
    first_regrown: int,
    layer: np.ndarray,
    marks: np.ndarray,
    rate: float,
    key: int,
) -> None:
    """The first `regrowing` lanes each remove a rule and start from one of its examples; the others start
    from an exception. The new action leans towards its example, and learns from all that are left open."""
    rules, members, seeds, owners = proposals
    R, (N, n) = len(base.rules), inputs.shape
    for i in range(N):
        first, met = _NOBODY, 0
        for r in range(R - 1, -1, -1):
            if _holds(base, r, inputs, i):
                first, met = r, met + 1
        right = met > 0 and (ordered or met == 1) and _fits(base.rules, first, inputs, outputs, i)
        owners[i] = first if right else _NOBODY

    for at in range(LANES):
        own, dice = rules[at], at * 1000
        copy_rows(base.rules, own)
        copy_rows(base.members, members[at])
        erase(own, R)
        regrown = (first_regrown + at) % R if at < regrowing else _NOBODY
        seeds[at] = seed = _example_of(owners, regrown, key, dice)
        clears = draw(key, dice + 1, 2) == 0
        for r in range(R):
            if r == regrown or (clears and _fits(own, r, inputs, outputs, seed) and not is_default(own, r)):
                erase(own, r)
        for i in range(N):
            if owners[i] == _NOBODY or (own[owners[i], EITHER] and own[owners[i], CATEGORY] == NO_TEST):
                marks[i >> 5, 0, at] |= np.int32(1 << (i & 31))
        for o in range(outputs.shape[1]):
            total = layer[WEIGHT, o, n + outputs[seed, o], at] = 0.5 + uniform(np.uint64(key), dice + 2 + o)
            for j in range(n):
                layer[WEIGHT, o, j, at] = 2.0 * (inputs[seed, j] == outputs[seed, o])
                total += layer[WEIGHT, o, j, at]
            for source in range(layer.shape[2]):
                layer[WEIGHT, o, source, at] /= total
                layer[RATE, o, source, at] = rate * ACTION_RATE


@kernel
def place_rules(
    base: Base,
    proposals: Proposals,
    sources: np.ndarray,
    inputs: np.ndarray,
    gives: np.ndarray,
    ordered: bool,
    marks: np.ndarray,
    key: int,
) -> None:
    """Put each lane's new action in a rule whose condition is free, and mark which actions fit which examples."""
    rules, _, seeds, owners = proposals
    R = len(base.rules)
    for at in range(LANES):
        own = rules[at]
        for o in range(sources.shape[2]):
            own[R, ACTION + o] = sources[at, 0, o]
        if ordered and not (R and is_default(own, R - 1)):
            set_condition(own, R, False, 0, NO_TEST)
        else:
            set_condition(own, R, False, FREE, NO_TEST)
        if ordered and own[R, SLOT] == FREE:
            if draw(key, 3 * at, 5) == 0:  # the new action becomes the default, and the old default a rule
                for column in range(ACTION, own.shape[1]):
                    own[R, column], own[R - 1, column] = own[R - 1, column], own[R, column]
                seeds[at] = _example_of(owners, R - 1, key, 3 * at + 1)
            lowest = 0  # the new rule must come before any that takes its example
            while (
                own[lowest, EITHER]
                and own[lowest, CATEGORY] == NO_TEST
                or not _holds(base, lowest, inputs, seeds[at])
            ):
                lowest += 1
            move_rule(own, R, min(lowest, draw(key, 3 * at + 2, 2 * lowest + 1)))
        for block in range(gives.shape[1]):
            for r in range(R + 1):
                fits = fitting(gives, own, r, block)
                erased = own[r, EITHER] and own[r, CATEGORY] == NO_TEST
                for word in range(LANES):
                    marks[block * LANES + word, 0, at] = -1
                    marks[block * LANES + word, 1 + r, at] = 0 if erased else lane(fits, word)


@kernel
def start_conditions(
    category: np.ndarray,
    condition: np.ndarray,
    proposals: Proposals,
    inputs: np.ndarray,
    rate: float,
    key: int,
    tune: np.ndarray,
) -> None:
    """Link each free condition to the old categories, and to a spare one for each slot.

    A spare category leans towards the example's symbol but starts empty: only descent can fill it.
    """
    rules, members, seeds, _ = proposals
    (_, C, K), n = members.shape, inputs.shape[1]
    for at in range(LANES):
        for c in range(C):
            j = c - (C - n)
            own_rate = rate if j >= 0 or at % tune[0] else 0.0
            for k in range(K):
                category[RATE, c, k, at] = own_rate
                if j >= 0:
                    noise = uniform(np.uint64(key), (at * C + c) * K + k)
                    category[WEIGHT, c, k, at] = (
                        -0.1 if k == inputs[seeds[at], j] else tune[1] - tune[2] * noise
                    )
            category[RATE, c, K, at] = own_rate * BIAS_RATE
        for r in range(rules.shape[1]):
            if rules[at, r, SLOT] == FREE:
                condition[WEIGHT, r, n * C, at], condition[RATE, r, n * C, at] = tune[3], rate
                for j in range(n):
                    for c in range(C - n):
                        condition[RATE, r, j * C + c, at] = rate if at & 4 or not tune[6] else 0.0
                    spare = j * C + C - n + j
                    noise = uniform(np.uint64(key), LANES * C * K + at * n + j)
                    condition[WEIGHT, r, spare, at], condition[RATE, r, spare, at] = (
                        tune[4] + tune[5] * noise,
                        rate,
                    )
