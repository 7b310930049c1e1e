"""`python -m benchmarks [PART ...]`: time us beside each peer on one pinned core, and write runs/bench.md."""

import os
import sys
from importlib import import_module
from pathlib import Path

PARTS = ["srn", "rulenet", "baselines", "overhead", "features"]


def main(parts: list[str]) -> None:
    # Before any library counts the cores to size its thread pool.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    import pandas as pd

    from fastrule import render

    report = Path("runs/bench.md")
    report.parent.mkdir(exist_ok=True)
    with report.open("w", encoding="utf-8") as file:
        for part in parts:
            module = import_module(f"benchmarks.{part}")
            if part == "features":
                table = pd.DataFrame(
                    {"work": work, "seconds": f"{time:.3g}"} for work, time in module.timings().items()
                )
            else:
                table = pd.DataFrame(row.cells() for row in module.measure())
            for target in file, sys.stdout:
                print(f"## {part}\n\n{render(table, 'markdown')}", file=target, flush=True)


if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(PARTS):
        sys.exit(f"The parts are {', '.join(PARTS)}")
    main(sys.argv[1:] or PARTS)
