"""The kernels that read strings: `learn` trains on them, and `examine` scores frozen weights."""

from typing import NamedTuple

import numpy as np

from fastrule.simd import (
    LANES,
    Lanes,
    flush_subnormals,
    fma,
    gather,
    inlined,
    kernel,
    lane,
    lane_numbers,
    lane_uniform,
    load,
    restore_subnormals,
    select,
    splat,
    store,
    to_float,
)
from fastrule.srn.network import Net
from fastrule.srn.step import backward, forward, judge, present, unit
from fastrule.srn.text import LAST, LIVE, SYMBOL, TARGET_SHIFT

# What is summed over a string: wrong predictions, squared error, unacceptable predictions, and squared error
# where only one prediction is acceptable. For DRIFT, see `_drift`.
MARKS = MISTAKES, SQUARED, FAULTS, FORCED_SQUARED, DRIFT = range(5)


class Learners(NamedTuple):
    """Each lane's settings, as (1, LANES) tiles."""

    rate: np.ndarray
    forget: np.ndarray  # the flags of the steps at which the context is cleared
    disturbance: np.ndarray  # the chance of clearing it at any other step, at the first string
    fade: np.ndarray  # the change in that chance with each string
    noise: np.ndarray  # the counter of the lane's random draws
    loss: int
    disturbed: bool


class Lessons(NamedTuple):
    """Stretches of training. Lanes wait for each other at the end of each."""

    queue: np.ndarray  # (stretch, string, lane): where in the text each string starts, then a 0
    steps: np.ndarray  # (stretch,): enough for the longest lane, and for the last update to land
    strings_before: np.ndarray  # (stretch,)


@inlined
def copy_tiles(source: np.ndarray, target: np.ndarray) -> None:
    for tile in range(len(source)):
        store(target, tile, load(source, tile))


@kernel
def learn(
    net: Net,
    text: np.ndarray,
    lessons: Lessons,
    learners: Learners,
    totals: np.ndarray,
    snapshots: np.ndarray,
) -> None:
    """Train on each stretch; leave its MISTAKES and SQUARED in `totals`, and its weights in `snapshots`."""
    mode = flush_subnormals()
    forget, noise = load(learners.forget, 0), load(learners.noise, 0)
    for stretch in range(len(lessons.steps)):
        queue = lessons.queue[stretch]
        position, strings = load(queue, 0), splat(0)
        word, symbol, mistakes, squared, now = gather(text, position), splat(0), splat(0.0), splat(0.0), 0
        for _ in range(lessons.steps[stretch]):
            live, remember = word >= LIVE, (word & forget) == 0
            if learners.disturbed:
                seen = to_float(strings + lessons.strings_before[stretch])
                chance = fma(seen, load(learners.fade, 0), load(learners.disturbance, 0))
                noise = select(live, noise + 1, noise)
                remember &= lane_uniform(noise) >= chance
            previous, symbol, target = symbol, word & SYMBOL, (word >> TARGET_SHIFT) & SYMBOL

            ended = (word & LAST) != 0
            strings = select(ended, strings + 1, strings)
            next_string = gather(queue, strings * LANES + lane_numbers())
            position = select(ended, next_string, select(live, position + 1, 0))
            word = gather(text, position)

            forward(net, now, present(net, now, symbol, previous), remember, live, True)
            backward(net, now, target, splat(1.0), load(learners.rate, 0), live, learners.loss)
            predicted, error = judge(net, now, target)
            mistakes = select(live & (predicted != target), mistakes + 1.0, mistakes)
            squared = select(live, squared + error, squared)
            now = net.frame - now
        store(totals, (stretch, MISTAKES), mistakes)
        store(totals, (stretch, SQUARED), squared)
        copy_tiles(net.weights, snapshots[stretch])
    store(learners.noise, 0, noise)
    restore_subnormals(mode)


class Exam(NamedTuple):
    """Strings that every lane reads in turn. The first is a warm-up for a context that is carried over."""

    text: np.ndarray
    rules: np.ndarray  # (step,): the row of `accepted` that applies
    accepted: np.ndarray  # (rule, symbol): 1 for an acceptable prediction, 2 for the only acceptable one


@inlined
def _drift(net: Net, now: int) -> Lanes:
    """How far this string's last hidden state is from the previous string's, from 0 to 1.

    The yardstick is the state's last step. A frozen net has no use for its deltas, so they keep the old state.
    """
    drift, stride, at, per_tile = splat(0.0), splat(0.0), net.hidden.at, net.units_per_tile
    for i in range(net.hidden.units):
        h = unit(net.frames, per_tile, now + at, i)
        gap, step = h - unit(net.deltas, per_tile, at, i), h - unit(net.frames, per_tile, net.frame - now + at, i)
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
        for tile in range(2 * net.frame):
            store(net.frames, tile, zero)
        mistakes, squared, faults, forced_squared, string, now = zero, zero, zero, zero, 0, 0
        for step in range(len(exam.text)):
            word = exam.text[step]
            symbol, target = splat(word & SYMBOL), (word >> TARGET_SHIFT) & SYMBOL
            remember = (load(forget, 0) & word) == 0
            forward(net, now, present(net, now, symbol, symbol), remember, zero == zero, False)
            predicted, error = judge(net, now, splat(target))
            rule = exam.rules[step]
            mistakes += select(predicted != target, zero + 1.0, zero)
            squared += error
            faults += select(gather(exam.accepted[rule], predicted) == 0, zero + 1.0, zero)
            if exam.accepted[rule, target] == 2:
                forced_squared += error
            for i in range(record.shape[1]):
                record[step, i] = lane(unit(net.frames, net.units_per_tile, now + at, i), 0)
            if word & LAST:
                store(marks, (snapshot, string, MISTAKES), mistakes)
                store(marks, (snapshot, string, SQUARED), squared)
                store(marks, (snapshot, string, FAULTS), faults)
                store(marks, (snapshot, string, DRIFT), _drift(net, now))
                store(marks, (snapshot, string, FORCED_SQUARED), forced_squared)
                mistakes, squared, faults, forced_squared, string = zero, zero, zero, zero, string + 1
            now = net.frame - now
    restore_subnormals(mode)
