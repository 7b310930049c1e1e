"""A sweep's cost beyond its runs: a million tiny ones, beside Hydra's multirun, timed as whole commands."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchmarks.comparison import Comparison

HERE = Path(__file__).parent
FASTRULE = (sys.executable, "-m", "fastrule.cli")
SPEC = """
experiment = "overhead_task:tiny"
seeds = {seeds}
grid.slope = {{start = 1, stop = {settings}, count = {settings}}}
"""


class Cost(NamedTuple):
    seconds: float
    gibibytes: float


def cost(folder: str, *command: str) -> Cost:
    started = time.perf_counter()
    environment = os.environ | {"PYTHONPATH": str(HERE.absolute())}
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if (code := process.wait() or os.waitstatus_to_exitcode(status)) != 0:
        raise subprocess.CalledProcessError(code, command)
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 2**20)


def sweep_costs(settings: int, seeds: int, *table_options: str) -> tuple[Cost, Cost, Cost]:
    """Running, resuming and tabulating."""
    with TemporaryDirectory() as folder:
        Path(folder, "spec.toml").write_text(SPEC.format(settings=settings, seeds=seeds))
        run = (*FASTRULE, "run", "spec.toml", "--out", "store", "--jobs", "1")
        costs = (
            cost(folder, *run),
            cost(folder, *run),
            cost(folder, *FASTRULE, "table", "store", *table_options),
        )
        status = subprocess.check_output([*FASTRULE, "status", "store"], cwd=folder, text=True)
        assert f"{settings * seeds:,} done" in status
        return costs


def hydra_seconds(runs: int) -> float:
    with TemporaryDirectory() as folder:
        peer = (sys.executable, str(HERE.absolute() / "overhead_peer.py"), "--multirun")
        return cost(folder, *peer, f"seed=range({runs})").seconds


def measure() -> list[Comparison]:
    hydra = 200 / (hydra_seconds(201) - hydra_seconds(1))  # its start-up is left out, and ours is not
    rows = []
    for shape, settings, seeds, options in (
        ("1,000 settings × 1,000 seeds", 1000, 1000, ()),
        ("1,000,000 settings × 1 seed", 1_000_000, 1, ("--by", "seed")),
    ):
        tenth = sweep_costs(settings // 10, seeds, *options)[0]
        run, resume, tabulate = costs = sweep_costs(settings, seeds, *options)
        rate, peak = 1e6 / run.seconds, max(each.gibibytes for each in costs)
        rows += [
            Comparison(f"Tiny runs, {shape}", "runs/s", rate, "Hydra multirun", hydra, 1000),
            Comparison(f"Linearity, {shape}", "runs/s", rate, "our 100,000 runs", 1e5 / tenth.seconds, 0.9),
            Comparison(f"Resuming, {shape}", "runs/s", 1e6 / resume.seconds, "running them", rate),
            Comparison(f"Tabulating, {shape}", "runs/s", 1e6 / tabulate.seconds, "running them", rate),
            Comparison(f"Peak memory, {shape}", "runs/GiB", 1e6 / peak, "a limit of 1 GiB", 1e6, 1),
        ]
    return rows


if __name__ == "__main__":
    for row in measure():
        print(f"{row.work}: {row.ours:,.0f} {row.unit}, {row.ours / row.peer:,.2f} × {row.peer_name}")
