"""Times each job of `samples.growth` at two sizes, ten times apart, beside release 1.0.

Usage: growth.py TOOL BASELINE_TOOL FOLDER
"""

from __future__ import annotations

import resource
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from samples.growth import JOBS

ROUNDS = 5
# The baseline is stopped at these, since some jobs would take it minutes or all memory.
MOST_SECONDS = 20
MOST_BYTES = 6 << 30


@dataclass
class Cost:
    milliseconds: float
    mebibytes: float


def limit() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def remove_outputs(folder: Path) -> None:
    for path in folder.iterdir():
        if path.name == "out":
            shutil.rmtree(path)
        elif path.stem != "in":
            path.unlink()


def measure(tool: str, arguments: list[str], folder: Path) -> Cost | None:
    """None if the tool fails. The peak comes from GNU time, whose child inherits no large one."""
    remove_outputs(folder)
    command, start = ["time", "-f", "%M", tool, *arguments], time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, preexec_fn=limit)
    seconds = time.perf_counter() - start
    return None if done.returncode else Cost(1e3 * seconds, int(done.stderr.split()[-1]) / 1024)


def median(costs: list[Cost | None]) -> Cost:
    finished = [cost for cost in costs if cost]
    assert len(finished) == len(costs), "the tool failed"
    return Cost(
        statistics.median(cost.milliseconds for cost in finished),
        statistics.median(cost.mebibytes for cost in finished),
    )


def main(tool: str, baseline: str, root: str) -> None:
    print(f"\nWhole runs of the tool at n and 10n, by medians of {ROUNDS} rounds; 1.0 runs once\n")
    print("| More of | Command | 10n | ms | Factor | MiB at 10n | 1.0 at 10n: ms | MiB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for job in JOBS:
        shutil.rmtree(root, ignore_errors=True)
        sizes = job.size * job.scale, 10 * job.size * job.scale
        folders = [Path(root, str(size)) for size in sizes]
        calls = [(job.prepare(at, size), at) for at, size in zip(folders, sizes, strict=True)]
        rounds = [[measure(tool, *call) for call in calls] for _ in range(ROUNDS)]
        small, large = (median([costs[size] for costs in rounds]) for size in (0, 1))
        old = measure(baseline, *calls[1])
        no_baseline = "No such flag | " if "--keep-scene" in job.command else "Stopped | "
        cells = [
            job.subject,
            f"`{job.command}`",
            f"{sizes[1]:,}",
            f"{small.milliseconds:.0f} to {large.milliseconds:.0f}",
            f"{large.milliseconds / small.milliseconds:.1f}",
            f"{large.mebibytes:.0f}",
            f"{old.milliseconds:.0f} | {old.mebibytes:.0f}" if old else no_baseline,
        ]
        print("|", " | ".join(cells), "|", flush=True)
    shutil.rmtree(root)


if __name__ == "__main__":
    main(*sys.argv[1:])
