"""The two networks in plain float64 NumPy, an example at a time."""

import numpy as np


def one_hot(codes, symbols):
    return np.eye(symbols)[codes].reshape(len(codes), -1)


def data(pairs):
    inputs, targets = (one_hot(side, len(pairs.symbols)) for side in (pairs.inputs, pairs.outputs))
    return list(zip(np.column_stack([inputs, np.ones(len(pairs))]), targets, strict=True))


def backprop(weights, x, t):
    """The output, the loss and its gradient."""
    lower, upper, bias = weights
    h = 1 / (1 + np.exp(-x @ lower))
    y = (h - 0.5) @ upper + bias
    gradient = [np.outer(x, upper @ (y - t) * h * (1 - h)), np.outer(h - 0.5, y - t), y - t]
    return y, ((y - t) ** 2).sum() / 2, gradient


def jacobs(weights, x, t):
    experts, gate = weights
    p = np.exp(x @ gate) / np.exp(x @ gate).sum()
    y = (x @ experts).reshape(len(p), -1)
    joint = p * np.exp(-((y - t) ** 2).sum(axis=1) / 2)
    h = joint / joint.sum()
    return p @ y, -np.log(joint.sum()), [np.outer(x, h[:, None] * (y - t)), np.outer(x, p - h)]


def gradient(model, weights, examples):
    return [sum(parts) for parts in zip(*(model(weights, x, t)[2] for x, t in examples), strict=True)]


def train(model, weights, examples, rate, decay, epochs):
    weights = [w.astype(float) for w in weights]
    means, squares = [0] * len(weights), [0] * len(weights)
    for _ in range(epochs):
        for i, g in enumerate(gradient(model, weights, examples)):
            g = g + decay * weights[i]
            means[i], squares[i] = 0.9 * means[i] + 0.1 * g, 0.99 * squares[i] + 0.01 * g * g
            weights[i] -= rate * means[i] / (np.sqrt(squares[i]) + 1e-6)
    return weights
