"""RuleNet written densely in JAX: full-batch Adam on every weight, vmapped over seeds."""

import jax
import jax.numpy as jnp


def _loss(weights, features, x, target, contrast, progress):
    hidden, category, condition, action = weights
    (_, n, K), R = x.shape, len(condition)
    q = jax.nn.sigmoid(jax.nn.sigmoid(features @ hidden.T) @ category[:, :K].T + category[:, K])
    links, action = condition[:, :-1].reshape(R, n, -1), action.reshape(R, target.shape[1], -1)
    table = jnp.einsum("kc,rjc->jkr", q, links).reshape(n * K, R)
    net, contrast_net = (strings.reshape(-1, n * K) @ table + condition[:, -1] for strings in (x, contrast))
    s = jax.nn.sigmoid(net)
    written = jnp.einsum("roj,xjk->xrok", action[..., :n], x) + action[..., n:]
    joint = s / s.sum(1, keepdims=True) * jnp.exp(-2 * ((target[:, None] - written) ** 2).sum((2, 3)))
    mixture = joint.sum(1, keepdims=True) + 0.01
    shares = jax.lax.stop_gradient(joint / mixture)
    alone = jnp.exp(contrast_net - jax.nn.softplus(contrast_net).sum(1, keepdims=True))
    largest = jax.lax.stop_gradient(links).max(2, keepdims=True)
    decay = 0.05 + 0.3 * (links < largest) + progress * (largest < jnp.sort(largest, 1)[:, -2:-1])
    return (
        (jax.nn.softplus(net) - shares * net).sum()
        - jnp.log(mixture).sum()
        + 0.5 * (1 - 0.8 * progress) * shares.sum(0) @ jnp.log(alone.sum(0))
        + (decay * links).sum()
        + (0.2 * q + 0.2 * progress * q * (1 - q)).sum()
    )


def _train(weights, features, x, target, contrasts, rate):
    def epoch(state, given):
        (weights, means, squares), (step, contrast) = state, given
        gradients = jax.grad(_loss)(weights, features, x, target, contrast, step / len(contrasts))
        means = jax.tree.map(lambda mean, g: 0.8 * mean + 0.2 * g, means, gradients)
        squares = jax.tree.map(lambda square, g: 0.95 * square + 0.05 * g * g, squares, gradients)
        weights = [
            w - rate * mean / (1 - 0.8 ** (step + 1)) / (jnp.sqrt(square / (1 - 0.95 ** (step + 1))) + 0.001)
            for w, mean, square in zip(weights, means, squares, strict=True)
        ]
        weights[2] = weights[2].at[:, :-1].max(0)
        return (weights, means, squares), None

    zeros = jax.tree.map(jnp.zeros_like, weights)
    steps = jnp.arange(len(contrasts), dtype=jnp.float32)
    return jax.lax.scan(epoch, (weights, zeros, zeros), (steps, contrasts))[0][0]


train = jax.jit(jax.vmap(_train, in_axes=(0, None, None, None, None, None)))
