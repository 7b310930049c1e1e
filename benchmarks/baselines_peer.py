"""The two baseline networks in JAX: dense matrix products, a scan over epochs, vmapped over seeds.

Unlike our kernels, the peer never has to check whether the training set fits.
"""

from functools import partial

import jax
import jax.numpy as jnp

from fastrule.baselines.jacobs import SHARPNESS
from fastrule.baselines.layers import EPSILON, MOMENTUM, SMOOTHING


def backprop_gradient(weights, x, t):
    lower, upper, bias = weights
    hidden = jax.nn.sigmoid(x @ lower) - 0.5
    errors = hidden @ upper + bias - t
    return x.T @ (errors @ upper.T * (0.25 - hidden * hidden)), hidden.T @ errors, errors.sum(0)


def jacobs_gradient(weights, x, t):
    experts, gate = weights
    logits = x @ gate
    errors = (x @ experts).reshape(len(x), gate.shape[1], -1) - t[:, None]
    posterior = jax.nn.softmax(logits - SHARPNESS * (errors * errors).sum(2))
    deltas = 2 * SHARPNESS * posterior[:, :, None] * errors
    return x.T @ deltas.reshape(len(x), -1), x.T @ (jax.nn.softmax(logits) - posterior)


@partial(jax.jit, static_argnums=(0, 1, 2))
def train(gradient_of, rate, epochs, weights, inputs, targets):
    """Each array has the seed as its first axis."""

    def one_seed(weights, x, t):
        def step(state, _):
            weights, mean, square = state
            gradient = gradient_of(weights, x, t)
            mean = jax.tree.map(lambda m, g: MOMENTUM * m + (1 - MOMENTUM) * g, mean, gradient)
            square = jax.tree.map(lambda s, g: SMOOTHING * s + (1 - SMOOTHING) * g * g, square, gradient)
            weights = jax.tree.map(
                lambda w, m, s: w - rate * m / (jnp.sqrt(s) + EPSILON), weights, mean, square
            )
            return (weights, mean, square), None

        zeros = jax.tree.map(jnp.zeros_like, weights)
        return jax.lax.scan(step, (weights, zeros, zeros), length=epochs)[0][0]

    return jax.vmap(one_seed)(weights, inputs, targets)
