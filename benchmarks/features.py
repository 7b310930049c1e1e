"""Wall times of whole commands and calls, small and large, which have no peer. Their unit is seconds."""

import cProfile
import os
import pstats
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.comparison import best_seconds
from fastrule import SRN, RuleNet, load_language, sweep
from fastrule.rulenet import learn
from fastrule.rules import figure_2_task, random_base, sample_examples, table_1_task

_RULE_KERNELS = (
    "_descend",
    "_try_edits",
    "_fill",
    "_hash_rows",
    "measure",
    "inject",
    "place_",
    "start_",
    "project_",
)


def timings() -> dict[str, float]:
    with TemporaryDirectory() as folder, chdir(folder):
        return dict([*_start_up(), *_sweeps(), *_estimators(), *_rule_fits()])


def _command(line: str, **environment: str) -> None:
    command = [sys.executable, "-m", "fastrule.cli", *line.split()]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def _once(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def _start_up() -> Iterator[tuple[str, float]]:
    yield "fastrule --help", best_seconds(partial(_command, "--help"))
    Path("tiny.toml").write_text('experiment = "srn"\nseeds = 16\n[params]\nstrings = 10\n')
    Path("pairs.csv").write_text("input,output\n" + "".join(f"{a}{b},{b}{a}\n" for a in "abc" for b in "abc"))
    for state in "cold", "warm":
        lines = {
            "fastrule run, 16 tiny runs": f"run tiny.toml --out {state} --jobs 1",
            "fastrule induce, 9 pairs": "induce pairs.csv --save swap.rules",
        }
        for work, line in lines.items():
            yield f"{work}, {state} cache", _once(partial(_command, line, NUMBA_CACHE_DIR="cache"))
    Path("inputs.txt").write_text("ab\nca\n" * 500_000)
    yield (
        "fastrule apply, 1,000,000 inputs",
        best_seconds(partial(_command, "apply swap.rules inputs.txt"), 1),
    )


def _sweeps() -> Iterator[tuple[str, float]]:
    generator = np.random.default_rng(0)
    lines = (" ".join(f"w{word}" for word in generator.zipf(1.3, 8) % 1000) for _ in range(20_000))
    Path("corpus.txt").write_text("\n".join(lines))
    specs: dict[str, dict[str, Any]] = {
        "1 seed at the paper's settings": {"seeds": 1},
        "17 seeds": {"seeds": 17},
        "64 runs of 3,000 to 200,000 strings": {
            "seeds": 1,
            "grid": {"strings": list(range(3000, 200_000, 3100))},
        },
        "100,000 runs of one string": {"seeds": 100_000, "params": {"strings": 1}},
        "16 seeds, a checkpoint every 10 strings": {"seeds": 16, "params": {"check_every": 10}},
        "16 seeds, 12 steps through time": {"seeds": 16, "params": {"bptt_steps": 12}},
        "16 seeds, 10,000 strings of a 1,000-word corpus": {
            "seeds": 16,
            "params": {"corpus": "corpus.txt", "strings": 10_000},
        },
        "64 derived languages of 1,000 strings": {
            "experiment": "derived_language",
            "seeds": 64,
            "params": {"strings": 1},
        },
    }
    for work, spec in specs.items():
        yield (
            f"sweep, {work}",
            best_seconds(partial(sweep, {"experiment": "srn"} | spec, jobs=1, progress=False), 1),
        )


def _estimators() -> Iterator[tuple[str, float]]:
    network = SRN(strings=1000, random_state=0).fit(load_language())
    yield "SRN.predict, 1,000,000 strings", best_seconds(partial(network.predict, ["0011"] * 10**6), 1)
    yield "SRN.sample, 100,000 strings", best_seconds(partial(network.sample, 10**5), 1)
    inputs = [a + b for a in "abc" for b in "abc"]
    rules = RuleNet(random_state=0).fit(inputs, [string[::-1] for string in inputs])
    yield "RuleNet.predict, 1,000,000 inputs", best_seconds(partial(rules.predict, ["ab", "ca"] * 500_000), 1)


def _rule_fits() -> Iterator[tuple[str, float]]:
    for task in table_1_task(2, 0), table_1_task(4, 0), table_1_task(1, 0), figure_2_task(0):
        fit = partial(learn, task.train)
        seconds = best_seconds(fit)
        yield (
            f"RuleNet fit, {len(task.train)} rows ({1 - _kernel_seconds(fit) / seconds:.0%} in Python)",
            seconds,
        )
    for symbols in 26, 1000:
        examples = sample_examples(random_base(0, 5, 5, symbols), 100_000, 0)
        for rows in 10_000, 100_000:
            yield f"RuleNet fit, {rows:,} rows, {symbols} symbols", _once(partial(learn, examples[:rows]))


def _kernel_seconds(work: Callable[[], object]) -> float:
    def profiled() -> float:
        profile = cProfile.Profile()
        profile.runcall(work)
        rows = pstats.Stats(profile).stats.items()
        return sum(row[2] for (_, _, name), row in rows if name.startswith(_RULE_KERNELS))

    return min(profiled() for _ in range(3))
