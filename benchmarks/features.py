"""Wall times of whole commands and calls, small and large, which have no peer. Their unit is seconds."""

import os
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


def timings() -> dict[str, float]:
    with TemporaryDirectory() as folder, chdir(folder):
        return dict([*_start_up(), *_sweeps(), *_estimators()])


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
