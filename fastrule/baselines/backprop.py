"""Table 1's three-layer network: h = logistic(W₁x), y = logistic(W₂h), with a cross-entropy loss.

The hidden unit after the last real one is always 1, and so carries the outputs' biases.
"""

from typing import NamedTuple

import numpy as np

from fastrule.baselines.layers import (
    ROWS_AT_ONCE,
    Batch,
    Layer,
    adam_step,
    add_delta,
    missed,
    multiply,
    net_input,
)
from fastrule.baselines.network import Network, activations, flat, random_layer, vectors
from fastrule.rules import Pairs
from fastrule.simd import (
    LANES,
    flush_subnormals,
    kernel,
    lane_numbers,
    lane_sum,
    load,
    logistic,
    restore_subnormals,
    routine,
    select,
    splat,
    store,
)

HIDDEN_UNITS_A_RULE = 15


class _Work(NamedTuple):
    """N is padded to a multiple of ROWS_AT_ONCE with rows that stay zero."""

    hidden: np.ndarray  # (N, Hv, LANES)
    errors: np.ndarray  # (N, Ov, LANES)
    blame: np.ndarray  # (N, Hv, LANES)
    transposed: np.ndarray  # (O, Hv, LANES)


class Backprop(Network):
    resting_output, learning_rate, init_range, tolerance = 0.5, 0.03, 1.0, 0.1

    def __init__(self, pairs: Pairs, rules: int, seed: int) -> None:
        super().__init__(pairs)
        self.hidden = HIDDEN_UNITS_A_RULE * rules
        lower = random_layer(
            self.inputs, np.arange(self.hidden + 1) < self.hidden, self.init_range, seed, 101
        )
        upper = random_layer(lower.weights[0].size, np.ones(self.outputs, bool), self.init_range, seed, 102)
        self.layers = lower, upper

    def unpadded(self) -> tuple[np.ndarray, ...]:
        lower, upper = (flat(layer.weights) for layer in self.layers)
        return (
            lower[:, : self.hidden],
            upper[: self.hidden, : self.outputs],
            upper[self.hidden, : self.outputs],
        )

    def descend(self, batch: Batch, epochs: int, tolerance: float) -> int:
        rows = -(-len(batch.active) // ROWS_AT_ONCE) * ROWS_AT_ONCE
        hidden, outputs = self.hidden + 1, vectors(self.outputs) * LANES
        shapes = (rows, hidden), (rows, outputs), (rows, hidden), (outputs, hidden)
        work = _Work(*(activations(*shape) for shape in shapes))
        lower, upper = self.layers
        return train_backprop(lower, upper, self.hidden, batch, work, epochs, self.learning_rate, tolerance)


@routine
def _forward(lower: Layer, upper: Layer, units: int, batch: Batch, work: _Work, tolerance: float) -> bool:
    """Leave y - t in `work.errors`, and say whether every output is in tolerance."""
    active, targets, misses = batch
    weights, hidden, errors = lower.weights, work.hidden, work.errors
    for v in range(hidden.shape[1]):
        unit = lane_numbers() + v * LANES
        real, constant = unit < units, select(unit == units, 1.0, 0.0)
        for n in range(len(active)):
            store(hidden, (n, v), select(real, logistic(net_input(weights, active, n, v)), constant))
    multiply(hidden, hidden.shape[1] * LANES, 1, upper.weights, errors)
    fits = True
    for n in range(len(active)):
        count = splat(0.0)
        for v in range(errors.shape[1]):
            error = logistic(load(errors, (n, v))) - load(targets, (n, v))
            store(errors, (n, v), error)
            count += missed(error, tolerance)
        misses[n] = lane_sum(count)
        fits &= misses[n] == 0
    return fits


@routine
def _backward(lower: Layer, upper: Layer, active: np.ndarray, work: _Work) -> None:
    hidden, errors, blame, transposed = work
    weights, gradient = upper.weights, lower.gradient
    multiply(hidden, 1, hidden.shape[1] * LANES, errors, upper.gradient)
    for ov in range(errors.shape[1]):
        for hv in range(hidden.shape[1]):
            for o in range(LANES):
                for h in range(LANES):
                    transposed[ov * LANES + o, hv, h] = weights[hv * LANES + h, ov, o]
    multiply(errors, errors.shape[1] * LANES, 1, transposed, blame)
    for v in range(hidden.shape[1]):
        for n in range(len(active)):
            output = load(hidden, (n, v))
            add_delta(gradient, active, n, v, load(blame, (n, v)) * (output - output * output))


@kernel
def train_backprop(
    lower: Layer,
    upper: Layer,
    units: int,
    batch: Batch,
    work: _Work,
    epochs: int,
    rate: float,
    tolerance: float,
) -> int:
    mode, epoch = flush_subnormals(), 0
    while not _forward(lower, upper, units, batch, work, tolerance) and epoch < epochs:
        _backward(lower, upper, batch.active, work)
        adam_step(lower, rate)
        adam_step(upper, rate)
        epoch += 1
    restore_subnormals(mode)
    return epoch
