"""The default method: descent and projection propose changes, and description length decides between them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fastrule.rulenet import backgrounds
from fastrule.rulenet.bitsets import Bitsets, new_bitsets
from fastrule.rulenet.descent import Lesson, Schedule, descend
from fastrule.rulenet.description import Code, measure
from fastrule.rulenet.gates import FIRST_MATCH, LOGISTIC, SOFTMAX, Loss
from fastrule.rulenet.history import Stage, action_templates, stage
from fastrule.rulenet.network import WEIGHT, new_network
from fastrule.rulenet.problem import Problem
from fastrule.rulenet.projection import inject, project_actions, project_conditions
from fastrule.rulenet.proposals import Proposals, place_rules, start_actions, start_conditions
from fastrule.rulenet.settings import Settings
from fastrule.rulenet.symbolic import ACTION, Base, compact
from fastrule.rulenet.tidy import TOLERANCE, tidy
from fastrule.simd import LANES, stream_keys

T = dict(
    epochs=50,
    batch=128,
    contrast=32,
    tight=0.5,
    floor=0.01,
    ofloor=0.02,
    tidied=3,
    patience=2,
    asteps=15,
    restarts=1,
    handicap=0.2,
    t0=2,
    t1=-1.0,
    t2=1.5,
    t3=-2.0,
    t4=1.0,
    t5=2.0,
    t6=0,
    rate=1.0,
    verbose=0,
)


class Hypothesis(NamedTuple):
    """A kind of rule base, and how the inputs are coded under it."""

    code: Code
    bitsets: Bitsets
    background: np.ndarray
    saving: float
    """Bits that its background saves over uniform inputs."""


class Found(NamedTuple):
    bits: float
    exceptions: int
    base: Base
    history: tuple[Stage, ...]


class Search:
    def __init__(self, problem: Problem, settings: Settings, seed: int, record: bool) -> None:
        self.problem, self.settings, self.record = problem, settings, record
        self.max_rules = settings.max_rules or 64
        self.stream = stream_keys(seed, 0)
        self.key = int(self.stream[0]) >> 2
        self.epochs = 0
        self.rounds = 0
        self.exception_bits = backgrounds.output_bits(problem.inputs, problem.outputs, problem.sizes)

    def next_key(self) -> int:
        self.key += 1
        return self.key

    def run(self) -> Found:
        inputs, (n, m, K, _, _) = self.problem.inputs, self.problem.sizes
        by_frequency, by_context = backgrounds.input_savings(inputs, K)
        listed = self.hypothesis(inputs, inputs[:0], by_context)
        uniform = np.arange(K, dtype=np.int32).repeat(n).reshape(K, n)
        samples = max(backgrounds.ENUMERATED, 2 * len(inputs))
        if K**n <= backgrounds.ENUMERATED:
            contrast = backgrounds.all_strings(n, K)
        else:
            contrast = backgrounds.sampled_strings(uniform, samples, self.stream)
        best = self.climb(self.hypothesis(uniform, contrast, 0.0), listed)
        self.kind = "uniform"
        if best.bits < self.relisted(listed, best):
            return best
        saving = by_frequency - T["handicap"] * len(inputs)
        if saving > 0:
            contrast = backgrounds.sampled_strings(inputs, samples, self.stream)
            found = self.climb(self.hypothesis(inputs, contrast, saving), listed)
            if found.bits < best.bits:
                best, self.kind = found, "skewed"
        found = self.climb(listed, listed)
        if found.bits < best.bits:
            best, self.kind = found, "ordered"
        return best

    def hypothesis(self, background: np.ndarray, contrast: np.ndarray, saving: float) -> Hypothesis:
        inputs, outputs, sizes = self.problem.inputs, self.problem.outputs, self.problem.sizes
        n, _, _, Q, _ = sizes
        table = backgrounds.log_factorials(
            max(len(inputs) + self.max_rules, len(contrast), Q, n * (2 * self.max_rules + n + 1)) + 2
        )
        written = int(np.count_nonzero(np.bincount(outputs.ravel())))
        code = Code(
            not len(contrast),
            len(inputs),
            len(contrast),
            n,
            table[written] - table[written - 1],
            self.exception_bits,
            table,
        )
        return Hypothesis(
            code, new_bitsets(inputs, outputs, contrast, sizes, self.max_rules), background, saving
        )

    def relisted(self, listed: Hypothesis, found: Found) -> float:
        return self.tidied(listed, Base(found.base.rules.copy(), found.base.members.copy())).bits

    def tidied(self, hypothesis: Hypothesis, base: Base) -> Found:
        bits, exceptions = tidy(hypothesis.code, hypothesis.bitsets, base)
        return Found(bits - hypothesis.saving, exceptions, base, ())

    def climb(self, hypothesis: Hypothesis, listed: Hypothesis) -> Found:
        _, m, K, _, _ = self.problem.sizes
        best = None
        for _ in range(T["restarts"]):
            current = Found(
                np.inf,
                len(self.problem.inputs),
                Base(np.zeros((0, ACTION + m), np.int32), np.zeros((0, K), bool)),
                (),
            )
            failures = 0
            while failures < T["patience"] * (1 + len(current.base.rules) // 12):
                found = self.round(hypothesis, current, failures)
                if T["verbose"]:
                    print(
                        self.rounds,
                        hypothesis.code.ordered,
                        round(found.bits, 1),
                        found.exceptions,
                        len(found.base.rules),
                        failures,
                    )
                if found.bits < current.bits - TOLERANCE:
                    stalled = found.exceptions >= current.exceptions
                    current, failures = found, 0
                    if (
                        stalled
                        and not hypothesis.code.ordered
                        and self.relisted(listed, found)
                        < found.bits - T.get("giveup", 0.0) * len(self.problem.inputs)
                    ):
                        return current
                else:
                    failures += 1
            if best is None or current.bits < best.bits:
                best = current
        return best

    def round(self, hypothesis: Hypothesis, current: Found, failures: int) -> Found:
        problem, settings, base = self.problem, self.settings, current.base
        inputs, outputs, sizes = problem.inputs, problem.outputs, problem.sizes
        (n, m, K, Q, D), N, R, C = sizes, len(inputs), len(base.rules), len(base.members) + sizes[0]
        code, bitsets, background, _ = hypothesis
        rate = float(settings.learning_rate) * T["rate"]
        self.rounds += 1
        proposals = Proposals(
            np.zeros((LANES, R + 1, ACTION + m), np.int32),
            np.zeros((LANES, C, K), bool),
            np.empty(LANES, np.int64),
            np.empty(N, np.int32),
        )
        marks = np.zeros((bitsets.gives.shape[1] * LANES, R + 2, LANES), np.int32)
        regrowing = 0 if R == 0 else LANES if current.exceptions == 0 else 10 if failures else 4

        acting = new_network(sizes, 1, 0, True)
        start_actions(
            base,
            proposals,
            inputs,
            outputs,
            code.ordered,
            regrowing,
            self.rounds * regrowing,
            acting.layers.action,
            marks,
            rate,
            self.next_key(),
        )
        rows = np.arange(N) if regrowing else np.arange(N)
        lesson = Lesson(inputs, outputs, problem.features, background, rows, marks)
        descend(
            acting,
            lesson,
            Loss(LOGISTIC, 0.05, 0.0, 0.0, 0.0),
            Schedule(T["asteps"], min(N, 256), 0, False),
            0,
        )
        sources = np.empty((LANES, 1, m), np.int32)
        project_actions(acting.layers.action, sizes, 0, sources)

        place_rules(base, proposals, sources, inputs, bitsets.gives, code.ordered, marks, self.next_key())
        network = new_network(sizes, R + 1, C, False)
        layers = network.layers
        if D:
            layers.hidden[WEIGHT] = problem.detectors[..., None]
        inject(layers.category, layers.condition, n, proposals.rules, proposals.members)
        start_conditions(
            layers.category,
            layers.condition,
            proposals,
            inputs,
            rate,
            self.next_key(),
            np.array([T[f"t{i}"] for i in range(7)], float),
        )
        gate = FIRST_MATCH if code.ordered else SOFTMAX if settings.gate == "softmax" else LOGISTIC
        loss = Loss(
            gate, T["ofloor" if code.ordered else "floor"], 1.0, T["tight"], float(settings.soft_constraints)
        )
        batch = min(N, max(T["batch"], 4 * K))
        schedule = Schedule(
            settings.epochs or T["epochs"], batch, 0 if code.ordered else max(T["contrast"], K), False
        )
        descend(network, lesson, loss, schedule, self.next_key())
        self.epochs += schedule.steps + T["asteps"]
        project_conditions(
            layers.condition, network.activations.category, n, proposals.rules, proposals.members
        )

        bits = measure(code, bitsets, proposals.rules, proposals.members)[0].tolist()
        lanes = {round(bits[lane], 4): lane for lane in range(LANES)}
        lanes.pop(round(current.bits + hypothesis.saving, 4), None)
        best = current
        for key in sorted(lanes)[: T["tidied"]]:
            lane = lanes[key]
            found = self.tidied(hypothesis, Base(proposals.rules[lane], proposals.members[lane]))
            if found.bits < best.bits:
                found = found._replace(base=compact(*found.base))
                if len(found.base.rules) <= self.max_rules:
                    best = found
        return best
