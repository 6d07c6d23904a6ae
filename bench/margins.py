"""How often a printed margin holds the truth, on a quiet machine and on an overloaded one."""
import json
import os
import statistics
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from compare import ROOT, output

SHAPES = {  # The arguments of known_shares.c.
    "steps of 2 ms": (1, 1, 400, 2000, 2000),
    "steps of 0.2 ms": (1, 1, 3000, 200, 200),
    "8 threads that mostly sleep": (8, 1, 120, 1000, 10000),
    "threads that live for 2 ms": (1, 350, 2, 1000, 1000),
    "a crowd of 400": (400, 1, 24, 20, 60000),
}
RUNS_PER_ROUND = 4
AT_ONCE, HOGS = 2 * (os.cpu_count() or 1), os.cpu_count() or 1


class Interval(NamedTuple):
    """In points."""

    function: str
    error: float
    margin: float


def intervals(build: Path, shape: tuple[int, ...], seed: int) -> list[Interval]:
    path = f"{seed}.pb.gz"
    told = output([build / "sleepy", "record", "-q", "-o", path, "./known_shares",
                   *map(str, (seed, *shape))])
    command = [build / "sleepy", "report", "--format=json", "--by=function", path]
    report = json.loads(output(command))
    rows = {row["function"]: row for row in report["rows"]}
    return [
        Interval(name, rows[name]["total_percent"] - 1e11 * float(seconds) / report["total"],
                 rows[name]["margin_percent"])
        for name, seconds in map(str.split, told.splitlines()) if name in rows
    ]


def describe(name: str, found: list[Interval]) -> None:
    held = statistics.mean(abs(one.error) <= one.margin for one in found)
    errors = {function: statistics.mean(one.error for one in found if one.function == function)
              for function in {one.function for one in found}}
    worst = max(errors, key=lambda function: abs(errors[function]))
    print(f"  {name:30}{held:6.1%} of {len(found):5} hold; the median margin is"
          f" {statistics.median(one.margin for one in found):.1f} points, the largest mean error"
          f" {errors[worst]:+.1f}, in {worst}", flush=True)


def cover(build: Path, runs: int, at_once: int) -> None:
    every: list[Interval] = []
    for name, shape in SHAPES.items():
        with ThreadPoolExecutor(at_once) as pool:
            found = sum(pool.map(partial(intervals, build, shape), range(runs)), [])
        describe(name, found)
        every += found
    describe("all", every)


def main(build: Path, rounds: int) -> None:
    output(["cc", "-O2", "-g", "-pthread", "-fno-optimize-sibling-calls", f"-I{ROOT}",
            ROOT / "bench/known_shares.c", "-lm", "-o", "known_shares"])
    runs = RUNS_PER_ROUND * rounds
    print(f"\nMargins on a quiet machine, over {runs} seeds of each program")
    cover(build, runs, 1)
    print(f"\nThe same, {AT_ONCE} at once beside {HOGS} programs that only compute")
    with ExitStack() as hogs:
        for _ in range(HOGS):
            hog = hogs.enter_context(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            hogs.callback(hog.kill)
        cover(build, runs, AT_ONCE)
