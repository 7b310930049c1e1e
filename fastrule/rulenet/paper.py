"""Iterative projection as §5 has it: descend on all weights, project, add a rule, and repeat.

Each lane is one run of that procedure from its own initial weights. The first to cover the training
set is returned or, if none does, the one that came closest.
"""

import numpy as np

from fastrule.rulenet import backgrounds
from fastrule.rulenet.bitsets import new_bitsets
from fastrule.rulenet.descent import Lesson, Schedule, descend
from fastrule.rulenet.description import Code, measure
from fastrule.rulenet.gates import LOGISTIC, SOFTMAX, Loss
from fastrule.rulenet.history import Stage, action_templates, stage
from fastrule.rulenet.network import RATE, WEIGHT, new_network
from fastrule.rulenet.problem import Problem
from fastrule.rulenet.projection import inject, project_actions, project_conditions
from fastrule.rulenet.settings import Settings
from fastrule.rulenet.symbolic import ACTION, CATEGORY, FREE, SLOT, Base, compact
from fastrule.simd import LANES, stream_keys, uniforms

P = dict(
    epochs=500,
    contrast=16,
    tight=0.5,
    floor=0.01,
    cat=1.0,
    cond=1.0,
    act=0.1,
    hid=0.03,
    spare=4,
    w0=1.0,
    w1=0.0,
    b0=-2.0,
    c0=-2.0,
    c1=2.0,
    a0=0.5,
    excl=1.0,
    rules=12,
    old=1.0,
    con=1.0,
    verbose=0,
    single=0,
)


def iterate_projection(
    problem: Problem, settings: Settings, seed: int, record: bool
) -> tuple[Base, int, tuple[Stage, ...]]:
    inputs, outputs, sizes = problem.inputs, problem.outputs, problem.sizes
    (n, m, K, Q, _), N = sizes, len(inputs)
    most, epochs, rate = (
        settings.max_rules or P["rules"],
        settings.epochs or P["epochs"],
        float(settings.learning_rate),
    )
    bitsets = new_bitsets(inputs, outputs, inputs[:0], sizes, most)
    code = Code(True, N, 0, n, 0.0, 0.0, backgrounds.log_factorials(max(N, n * (2 * most + n + 1), K)))
    uniform = np.arange(K, dtype=np.int32).repeat(n).reshape(K, n)
    lesson = Lesson(
        inputs,
        outputs,
        problem.features,
        uniform,
        np.arange(N),
        np.full((N // 32 + 1, 1, LANES), -1, np.int32),
    )
    loss = Loss(
        SOFTMAX if settings.gate == "softmax" else LOGISTIC,
        P["floor"],
        P["excl"],
        P["tight"],
        P["con"] * float(settings.soft_constraints),
    )
    keys = stream_keys(seed, 1)
    rules, members = np.zeros((LANES, 0, ACTION + m), np.int32), np.zeros((LANES, 0, K), bool)
    network, best, stages = None, (N + 1, 0.0, 0, 0), []
    for R in range(1, most + 1):
        bases = [compact(*lane) for lane in zip(rules, members, strict=True)]
        C = max(len(base.members) for base in bases) + n if settings.projection else n + 2 * R
        previous, network = network, new_network(sizes, R, C, True)
        layers = network.layers
        draws = iter(range(R << 40, R + 1 << 40, 1 << 32))

        def noise(like):
            return uniforms(keys, like.size, next(draws)).reshape(like.shape)

        hidden, category, condition, action = (layer[WEIGHT] for layer in layers)
        rules, members = np.zeros((LANES, R, ACTION + m), np.int32), np.zeros((LANES, C, K), bool)
        rules[:, -1, SLOT] = FREE
        hidden[:] = problem.detectors[..., None] if previous is None else previous.layers.hidden[WEIGHT]
        fresh = P["c0"] + P["c1"] * noise(category[:, :K])
        if settings.projection:
            used = np.zeros((C, 1, LANES), bool)
            for lane, base in enumerate(bases):
                rules[lane, :-1], members[lane, : len(base.members)], used[: len(base.members), :, lane] = (
                    *base,
                    True,
                )
            inject(layers.category, layers.condition, n, rules, members)
            np.copyto(category[:, :K], fresh, where=~used)
            action[:-m] = np.moveaxis(action_templates(rules[:, :-1], n + Q), 0, -1).reshape(-1, n + Q, LANES)
        else:
            category[:, :K] = fresh
            if previous is not None:
                _, old_category, old_condition, old_action = (layer[WEIGHT] for layer in previous.layers)
                category[:-2], action[:-m], condition[:-1, -1] = (
                    old_category,
                    old_action,
                    old_condition[:, -1],
                )
                condition[:-1, :-1].reshape(R - 1, n, C, LANES)[:, :, :-2] = old_condition[:, :-1].reshape(
                    R - 1, n, C - 2, LANES
                )
        condition[-1] = P["w1"] * noise(condition[-1])
        for j in range(n):
            condition[-1, j * C + C - n + j] += P["w0"]
        condition[-1, -1] = P["b0"]
        action[-m:, :n] = P["a0"] * noise(action[-m:, :n])
        for layer, name in zip(layers, ("hid", "cat", "cond", "act")):
            layer[RATE] = rate * P[name]
        layers.category[RATE, :, -1] = rate * P["hid"]
        layers.condition[RATE, :-1] *= P["old"]
        descend(
            network, lesson, loss, Schedule(epochs, N, P["contrast"], True), int(keys[0] >> np.uint64(2)) + R
        )

        rules[:, :, SLOT] = FREE
        project_conditions(layers.condition, network.activations.category, n, rules, members)
        sources = np.empty((LANES, R, m), np.int32)
        project_actions(layers.action, sizes, LANES, sources)
        rules[:, :, ACTION:] = sources
        stages.append((network, rules, members))
        bits, wrong = measure(code, bitsets, rules, members)
        if P["verbose"]:
            print(R, C, wrong.astype(int))
        best = min(best, *zip(wrong.tolist(), bits.tolist(), [R] * LANES, range(LANES)))
        if best[0] == 0:
            break
    _, _, R, lane = best
    history = []
    for index, (network, rules, members) in enumerate(stages[:R] if record else ()):
        base = Base(rules[lane], members[lane])
        actions = network.layers.action[WEIGHT, :, :, lane].reshape(-1, m, n + Q)
        history.append(stage(problem, (index + 1) * epochs, network, lane, actions, base, base))
    return compact(stages[R - 1][1][lane], stages[R - 1][2][lane]), len(stages) * epochs, tuple(history)
