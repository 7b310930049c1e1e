"""The kernels that read strings: `learn` trains on them, and `examine` scores frozen weights."""

from typing import NamedTuple

import numpy as np

from fastrule.simd import (
    Lanes,
    flush_subnormals,
    fma,
    gather,
    inlined,
    kernel,
    lane,
    lane_uniform,
    load,
    restore_subnormals,
    select,
    splat,
    store,
    to_float,
)
from fastrule.srn.network import Net
from fastrule.srn.step import backward, earlier, forward, hold, judge, later, present, unit

# What is summed over a string: wrong predictions, squared error, unacceptable predictions, and squared error
# where only one prediction is acceptable. For DRIFT, see `_drift`.
MARKS = MISTAKES, SQUARED, FAULTS, FORCED_SQUARED, DRIFT = range(5)


class Learners(NamedTuple):
    """Each lane's settings, as (1, LANES) tiles."""

    rate: np.ndarray
    forget: np.ndarray  # the context is cleared before any symbol with a code below this
    disturbance: np.ndarray  # the chance of clearing it before any other, at the first string
    fade: np.ndarray  # the change in that chance with each string
    noise: np.ndarray  # the counter of the lane's random draws
    loss: int
    disturbed: bool


class Lessons(NamedTuple):
    """Stretches of training, each of whole strings. Lanes wait for each other at the end of a stretch."""

    tape: np.ndarray  # (stretch, word, run): the symbols to predict, `bits` each, lowest bits first
    bits: int
    symbols: np.ndarray  # (stretch, run)
    fewest: np.ndarray  # (stretch,): the symbols of the shortest run that has any
    steps: np.ndarray  # (stretch,): enough for the longest run, and for its last update to land
    strings_before: np.ndarray  # (stretch,)


@inlined
def copy_tiles(source: np.ndarray, target: np.ndarray) -> None:
    for tile in range(len(source)):
        store(target, tile, load(source, tile))


@inlined
def _undisturbed(learners: Learners, strings: Lanes, live: Lanes) -> Lanes:
    noise = load(learners.noise, 0)
    store(learners.noise, 0, select(live, noise + 1, noise))
    return lane_uniform(noise) >= fma(
        to_float(strings), load(learners.fade, 0), load(learners.disturbance, 0)
    )


@kernel
def learn(net: Net, lessons: Lessons, learners: Learners, totals: np.ndarray, snapshots: np.ndarray) -> None:
    """Train on each stretch; leave its MISTAKES and SQUARED in `totals`, and its weights in `snapshots`."""
    mode = flush_subnormals()
    per_word, zero = 32 // lessons.bits, splat(0)
    for stretch in range(len(lessons.steps)):
        tape, symbols = lessons.tape[stretch], unit(lessons.symbols, net.units_per_tile, stretch, 0)
        fewest, strings = lessons.fewest[stretch], splat(lessons.strings_before[stretch])
        previous, symbol, word, words_read, left, now = zero, zero, zero, 0, 0, 0
        mistakes, squared = splat(0.0), splat(0.0)
        for step in range(lessons.steps[stretch]):
            if not left:
                word, words_read, left = (
                    unit(tape, net.units_per_tile, words_read, 0),
                    words_read + 1,
                    per_word,
                )
            target, word, left = word & ((1 << lessons.bits) - 1), word >> lessons.bits, left - 1
            live, remember = symbols > step, symbol >= load(learners.forget, 0)
            if learners.disturbed:
                remember &= _undisturbed(learners, strings, live)
                strings = select(target == 0, strings + 1, strings)

            forward(net, now, present(net, now, symbol, previous), remember, True)
            backward(net, now, target, splat(1.0), select(live, load(learners.rate, 0), 0.0), learners.loss)
            predicted, error = judge(net, now, target)
            mistakes = select(live & (predicted != target), mistakes + 1.0, mistakes)
            squared = select(live, squared + error, squared)
            if step >= fewest:
                hold(net, now, live)
            previous, symbol, now = symbol, target, later(net, now)
        store(totals, (stretch, MISTAKES), mistakes)
        store(totals, (stretch, SQUARED), squared)
        copy_tiles(net.weights, snapshots[stretch])
    restore_subnormals(mode)


class Exam(NamedTuple):
    """Strings that every lane reads in turn. The first is a warm-up for a context that is carried over."""

    codes: np.ndarray  # (1 + step,): the strings, with a boundary before and after each
    rules: np.ndarray  # (step,): the row of `accepted` that applies
    accepted: np.ndarray  # (rule, symbol): 1 for an acceptable prediction, 2 for the only acceptable one


@inlined
def _drift(net: Net, now: int) -> Lanes:
    """How far this string's last hidden state is from the previous string's, from 0 to 1.

    The yardstick is the state's last step. A frozen net has no use for its deltas, so they keep the old
    state.
    """
    drift, stride, at, per_tile = splat(0.0), splat(0.0), net.hidden.at, net.units_per_tile
    for i in range(net.hidden.units):
        h = unit(net.frames, per_tile, now + at, i)
        gap, step = (
            h - unit(net.deltas, per_tile, at, i),
            h - unit(net.frames, per_tile, earlier(net, now) + at, i),
        )
        drift, stride = fma(gap, gap, drift), fma(step, step, stride)
    for tile in range(at, net.second.at):
        store(net.deltas, tile, load(net.frames, now + tile))
    return select(stride > 0, drift / (drift + stride), 1.0)


@kernel
def examine(
    net: Net,
    snapshots: np.ndarray,
    exam: Exam,
    forget: np.ndarray,
    marks: np.ndarray,
    record: np.ndarray,
    at: int,
) -> None:
    """Fill `marks` (snapshot, string, measure, lane), and `record` (step, unit) with the layer at `at`."""
    mode = flush_subnormals()
    zero = splat(0.0)
    for snapshot in range(len(snapshots)):
        copy_tiles(snapshots[snapshot], net.weights)
        mistakes, squared, faults, forced_squared, string, now = zero, zero, zero, zero, 0, 0
        for step in range(len(exam.codes) - 1):
            symbol, target = splat(exam.codes[step]), exam.codes[step + 1]
            remember = (symbol >= load(forget, 0)) & (splat(step) > 0)
            forward(net, now, present(net, now, symbol, symbol), remember, False)
            predicted, error = judge(net, now, splat(target))
            rule = exam.rules[step]
            mistakes += select(predicted != target, zero + 1.0, zero)
            squared += error
            faults += select(gather(exam.accepted[rule], predicted) == 0, zero + 1.0, zero)
            if exam.accepted[rule, target] == 2:
                forced_squared += error
            for i in range(record.shape[1]):
                record[step, i] = lane(unit(net.frames, net.units_per_tile, now + at, i), 0)
            if target == 0 and string < marks.shape[1]:
                store(marks, (snapshot, string, MISTAKES), mistakes)
                store(marks, (snapshot, string, SQUARED), squared)
                store(marks, (snapshot, string, FAULTS), faults)
                store(marks, (snapshot, string, DRIFT), _drift(net, now))
                store(marks, (snapshot, string, FORCED_SQUARED), forced_squared)
                mistakes, squared, faults, forced_squared, string = zero, zero, zero, zero, string + 1
            now = later(net, now)
    restore_subnormals(mode)
