"""Epochs a second of the Jacobs and backprop baselines, beside JAX, on Table 1's sets."""

import jax
import numpy as np

from benchmarks import baselines_peer as peer
from benchmarks.comparison import Comparison, best_seconds
from fastrule.baselines.backprop import Backprop
from fastrule.baselines.jacobs import Jacobs
from fastrule.rules import table_1_task

EPOCHS = 200
PEER_BATCHES = 1, 4, 32
NEVER_FITS = 0.0


def _peer_arguments(networks, tasks):
    """The networks' weights and data, stacked by seed."""
    batches = [network.batch(task.train) for network, task in zip(networks, tasks, strict=True)]
    inputs = [np.eye(networks[0].inputs, dtype=np.float32)[batch.active].sum(1) for batch in batches]
    targets = [batch.targets.reshape(len(batch.active), -1)[:, : networks[0].outputs] for batch in batches]
    weights = tuple(map(np.stack, zip(*(network.unpadded() for network in networks), strict=True)))
    return jax.device_put((weights, np.stack(inputs), np.stack(targets)))


def _check_agreement(model, gradient_of, task):
    network = model(task.train, len(task.base), 0)
    theirs = peer.train(gradient_of, model.learning_rate, 20, *_peer_arguments([network], [task]))
    network.descend(network.batch(task.train), 20, NEVER_FITS)
    for ours, expected in zip(network.unpadded(), theirs, strict=True):
        np.testing.assert_allclose(ours, expected[0], atol=1e-3)


def _compare(name, model, gradient_of, dataset):
    tasks = [table_1_task(dataset, seed) for seed in range(max(PEER_BATCHES))]
    rules = len(tasks[0].base)
    _check_agreement(model, gradient_of, tasks[0])

    def ours():
        for seed, task in enumerate(tasks):
            network = model(task.train, rules, seed)
            network.descend(network.batch(task.train), EPOCHS, NEVER_FITS)

    def peer_rate(seeds):
        networks = [model(tasks[seed].train, rules, seed) for seed in range(seeds)]
        arguments = gradient_of, model.learning_rate, EPOCHS, *_peer_arguments(networks, tasks[:seeds])
        return seeds * EPOCHS / best_seconds(lambda: jax.block_until_ready(peer.train(*arguments)))

    rate = len(tasks) * EPOCHS / best_seconds(ours)
    best = max(map(peer_rate, PEER_BATCHES))
    return Comparison(f"{name}, {rules} rules", "epochs/s", rate, "JAX, vmapped over seeds", best, goal=2)


def measure() -> list[Comparison]:
    models = (
        ("Jacobs baseline", Jacobs, peer.jacobs_gradient),
        ("Backprop baseline", Backprop, peer.backprop_gradient),
    )
    return [_compare(*model, dataset) for model in models for dataset in (2, 1)]
