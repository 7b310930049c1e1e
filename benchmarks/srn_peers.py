"""Equations 1–9 as each peer's own user would write them.

Each takes `hidden` (runs, 1 + A + H, H), `output` (runs, 1 + H, A) and `stream` (runs, steps + 1), where
row 0 of a matrix holds the biases, and returns a function that trains and gives the final two matrices.
"""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numba
import numpy as np

RATE = 0.1
Trainer = Callable[[], tuple[Any, Any]]


def with_jax(hidden: np.ndarray, output: np.ndarray, stream: np.ndarray) -> Trainer:
    import jax
    import jax.numpy as jnp

    symbols, units = output.shape[2], hidden.shape[2]

    def step(state: Any, pair: Any) -> Any:
        w, b, v, c, context = state
        x = jnp.concatenate([jax.nn.one_hot(pair[0], symbols), context])
        h = jax.nn.sigmoid(x @ w + b)
        o = jax.nn.sigmoid(h @ v + c)
        delta_o = RATE * o * (1 - o) * (jax.nn.one_hot(pair[1], symbols) - o)
        delta_h = h * (1 - h) * (v @ delta_o)
        return (w + jnp.outer(x, delta_h), b + delta_h, v + jnp.outer(h, delta_o), c + delta_o, h), None

    def run(w: Any, v: Any, codes: Any) -> Any:
        start = w[1:], w[0], v[1:], v[0], jnp.zeros(units)
        (w, b, v, c, _), _ = jax.lax.scan(step, start, (codes[:-1], codes[1:]))
        return jnp.vstack([b, w]), jnp.vstack([c, v])

    compiled, arguments = jax.jit(jax.vmap(run)), jax.device_put((hidden, output, stream))
    return lambda: jax.block_until_ready(compiled(*arguments))


def with_scalar_numba(hidden: np.ndarray, output: np.ndarray, stream: np.ndarray) -> Trainer:
    def train() -> tuple[Any, Any]:
        w, v = hidden.copy(), output.copy()
        for run in range(len(stream)):
            _scalar_loop(w[run], v[run], stream[run])
        return w, v

    return train


@numba.njit(fastmath=True, error_model="numpy")
def _scalar_loop(w: np.ndarray, v: np.ndarray, codes: np.ndarray) -> None:
    units, symbols, one, rate = w.shape[1], v.shape[1], np.float32(1), np.float32(RATE)
    context, h, delta_h = (
        np.zeros(units, np.float32),
        np.zeros(units, np.float32),
        np.zeros(units, np.float32),
    )
    delta_o = np.zeros(symbols, np.float32)
    for t in range(len(codes) - 1):
        row = 1 + codes[t]
        for j in range(units):
            h[j] = w[0, j] + w[row, j]
        for i in range(units):
            source = context[i]
            for j in range(units):
                h[j] += source * w[1 + symbols + i, j]
        for j in range(units):
            h[j] = one / (one + np.exp(-h[j]))
        for k in range(symbols):
            total = v[0, k]
            for j in range(units):
                total += h[j] * v[1 + j, k]
            o = one / (one + np.exp(-total))
            delta_o[k] = rate * o * (one - o) * (np.float32(k == codes[t + 1]) - o)
            v[0, k] += delta_o[k]
        for j in range(units):
            total, source = np.float32(0), h[j]
            for k in range(symbols):
                total += v[1 + j, k] * delta_o[k]
                v[1 + j, k] += source * delta_o[k]
            delta_h[j] = total * source * (one - source)
            w[0, j] += delta_h[j]
            w[row, j] += delta_h[j]
        for i in range(units):
            source, context[i] = context[i], h[i]
            for j in range(units):
                w[1 + symbols + i, j] += source * delta_h[j]


def with_torch(hidden: np.ndarray, output: np.ndarray, stream: np.ndarray) -> Trainer:
    """Eager, with autograd, one network at a time."""
    import torch

    torch.set_num_threads(1)
    one_hot, one = torch.eye(output.shape[2]), torch.ones(1)

    def train() -> tuple[Any, Any]:
        trained = []
        for w_start, v_start, codes in zip(hidden, output, stream.tolist(), strict=True):
            w, v = (torch.tensor(start, requires_grad=True) for start in (w_start, v_start))
            optimiser, context = torch.optim.SGD([w, v], lr=RATE), torch.zeros(hidden.shape[2])
            for symbol, target in pairwise(codes):
                h = torch.sigmoid(torch.cat([one, one_hot[symbol], context]) @ w)
                o = torch.sigmoid(torch.cat([one, h]) @ v)
                optimiser.zero_grad()
                (0.5 * (o - one_hot[target]).square().sum()).backward()
                optimiser.step()
                context = h.detach()
            trained.append((w.detach().numpy(), v.detach().numpy()))
        return tuple(map(np.stack, zip(*trained, strict=True)))

    return train
