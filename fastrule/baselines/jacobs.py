"""Table 1's mixture of experts (Jacobs, Jordan, Nowlan and Hinton 1991), with one expert a rule.

The experts y_r = A_r x are unconstrained, the gate p = softmax(Gx) reads the raw input, and the output
is Σ p_r y_r. The loss is -log Σ p_r exp(-β‖y_r - t‖²). With h the posterior over experts, its gradient
is p - h at the gate and 2β h_r (y_r - t) at expert r.

One layer holds all the weights: Ov vectors for each expert, then one vector for the gate.
"""

import numpy as np

from fastrule.baselines.layers import Batch, Layer, adam_step, add_delta, missed, net_input
from fastrule.baselines.network import Network, activations, flat, random_layer, vectors
from fastrule.inputs import InputError
from fastrule.rules import Pairs
from fastrule.simd import (
    LANES,
    Lanes,
    exp,
    flush_subnormals,
    fma,
    inlined,
    kernel,
    lane,
    lane_numbers,
    lane_sum,
    load,
    restore_subnormals,
    routine,
    select,
    splat,
    store,
)

MAX_EXPERTS = LANES
SHARPNESS = 0.5  # β


class Jacobs(Network):
    resting_output, learning_rate, init_range, tolerance = 0.0, 0.005, 0.3, 0.4

    def __init__(self, pairs: Pairs, rules: int, seed: int) -> None:
        if rules > MAX_EXPERTS:
            raise InputError(f"the mixture may have at most {MAX_EXPERTS} experts, not {rules}")
        super().__init__(pairs)
        self.experts = rules
        expert = np.arange(vectors(self.outputs) * LANES) < self.outputs
        used = np.concatenate([np.tile(expert, rules), np.ones(rules, bool)])
        self.layers = (random_layer(self.inputs, used, self.init_range, seed, 103),)

    def unpadded(self) -> tuple[np.ndarray, ...]:
        weights = self.layers[0].weights
        experts = weights[:, :-1].reshape(self.inputs, self.experts, -1)[:, :, : self.outputs]
        return flat(experts), weights[:, -1, : self.experts]

    def descend(self, batch: Batch, epochs: int, tolerance: float) -> int:
        errors = activations(self.experts, self.outputs)
        return train_jacobs(self.layers[0], batch, errors, epochs, self.learning_rate, tolerance)


@inlined
def _softmax(logits: Lanes, experts: int) -> Lanes:
    largest = lane(logits, 0)
    for r in range(1, experts):
        largest = max(largest, lane(logits, r))
    powers = select(lane_numbers() < experts, exp(logits - largest), 0.0)
    return powers / lane_sum(powers)


@routine
def _pass(layer: Layer, batch: Batch, errors: np.ndarray, tolerance: float, learning: bool) -> bool:
    """Say whether every output is in tolerance and, if learning, add up the gradient."""
    weights, gradient = layer.weights, layer.gradient
    active, targets, misses = batch
    experts, width = errors.shape[:2]  # errors holds each expert's y_r - t for one example
    gate, fits = experts * width, True
    for n in range(len(active)):
        logits = net_input(weights, active, n, gate)
        prior, distances = _softmax(logits, experts), splat(0.0)
        for r in range(experts):
            squares = splat(0.0)
            for v in range(width):
                error = net_input(weights, active, n, r * width + v) - load(targets, (n, v))
                store(errors, (r, v), error)
                squares = fma(error, error, squares)
            distances = select(lane_numbers() == r, lane_sum(squares), distances)
        posterior, count = _softmax(fma(distances, -SHARPNESS, logits), experts), splat(0.0)
        for v in range(width):
            mixed = splat(0.0)
            for r in range(experts):
                mixed = fma(load(errors, (r, v)), lane(prior, r), mixed)
            count += missed(mixed, tolerance)
        misses[n] = lane_sum(count)
        fits &= misses[n] == 0
        if learning:
            add_delta(gradient, active, n, gate, prior - posterior)
            for r in range(experts):
                share = 2 * SHARPNESS * lane(posterior, r)
                for v in range(width):
                    add_delta(gradient, active, n, r * width + v, load(errors, (r, v)) * share)
    return fits


@kernel
def train_jacobs(
    layer: Layer, batch: Batch, errors: np.ndarray, epochs: int, rate: float, tolerance: float
) -> int:
    mode, epoch = flush_subnormals(), 0
    while not _pass(layer, batch, errors, tolerance, epoch < epochs) and epoch < epochs:
        adam_step(layer, rate)
        epoch += 1
    restore_subnormals(mode)
    return epoch
