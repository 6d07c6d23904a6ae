"""What the collector uses for a crowd of threads that each wake ten times a second."""
import json
import re
import subprocess
import time
from functools import partial
from os import environ
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

from collector import collector
from compare import ROOT, each, output, paired, show

SOURCE = ROOT / "tests/e2e/programs/connections.c"
SECONDS = 8
TARGETS = {200: 5, 2000: 10, 10000: 10}  # Per cent of a core.


class Run(NamedTuple):
    """All in per cent."""

    load: float
    unseen: float
    error: float
    margin: float


def run(build: Path, threads: int, *flags: str) -> Run:
    rmtree("store", ignore_errors=True)
    with collector(build, *flags) as service:
        began = time.monotonic()
        told = subprocess.run(
            ["./connections", "1", str(threads), str(SECONDS)],
            env={**environ, **service.env}, capture_output=True, text=True, check=True,
        ).stderr
        load = 100 * service.cpu_seconds() / (time.monotonic() - began)
        service.await_window(0)
    command = [build / "sleepy", "report", "--format=json", "--by=line", "--thread=connection"]
    rows = json.loads(output([*command, "store"]))["rows"]
    line = SOURCE.read_text().partition("SITE:reading")[0].count("\n") + 1
    (reading,) = [row for row in rows if (row["file"], row["line"]) == (str(SOURCE), line)]
    truth = float(re.findall(r"truth reading (\S+)", told)[0])
    unseen = sum(row["self_percent"] for row in rows if row["function"].startswith("["))
    return Run(load, unseen, abs(reading["total_percent"] - truth), reading["margin_percent"])


def main(build: Path, rounds: int) -> None:
    output(["cc", "-O2", "-g", "-pthread", f"-I{ROOT}", SOURCE, "-o", "connections"])
    targets = {f"{threads:,} threads": target for threads, target in TARGETS.items()}
    ways = {f"{threads:,} threads": partial(run, build, threads) for threads in TARGETS}
    ways["2,000 threads, with no budget"] = partial(run, build, 2000, "--poll-budget=0")
    runs = paired(min(rounds, 5), ways)
    show("The collector's CPU", "% of a core", each(runs, lambda one: one.load), at_most=targets)
    show("Time without a stack", "%", each(runs, lambda one: one.unseen),
         at_most=dict.fromkeys(targets, 5))
    show("The error of a line's share", "points", each(runs, lambda one: one.error))
    show("Its margin", "points", each(runs, lambda one: one.margin))
