"""What Sleepy costs a program, beside an empty handler, gperftools and perf."""
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Optional

from collector import collector
from compare import ROOT, Figures, added, cost, each, installed, output, paired, show

GPERFTOOLS = "/usr/lib/x86_64-linux-gnu/libprofiler.so.0"
HZ = "250"
PERF = f"perf record --quiet --output=perf.data --event=cpu-clock --freq={HZ} --call-graph=dwarf"
PIPES = ("control", "acknowledgements")

Profiler = tuple[list[str], dict[str, str]]  # A command's prefix and its environment.


def added_by(
    profilers: dict[str, Optional[Profiler]], rounds: int, measure: Callable[..., float]
) -> Figures:
    everyone = {"alone": ([], {}), **profilers}
    ways = {name: partial(measure, *how) if how else None for name, how in everyone.items()}
    return added(paired(rounds, ways), "alone")


def microseconds_per_sample(depth: int, prefix: list[str], env: dict[str, str]) -> list[float]:
    """The profiler's, and an empty handler's in the same run."""
    told = output([*prefix, "./gaps", str(depth), *(PIPES if prefix else ())], env)
    return [int(nanoseconds) / 1e3 for nanoseconds in told.split()]


def milliseconds_to_run_true(prefix: list[str], env: dict[str, str]) -> float:
    return cost([*prefix, "/bin/true"], env).seconds * 1e3


def main(build: Path, rounds: int) -> None:
    preload = dict(LD_PRELOAD=str(build / "libsleepy.so"), SLEEPY_HZ=HZ)
    private = dict(preload, SLEEPY_OUTPUT="sleepy.pb.gz")
    peer = dict(LD_PRELOAD=GPERFTOOLS, CPUPROFILE="gperftools.prof", CPUPROFILE_FREQUENCY=HZ)
    gperftools = ([], peer) if installed(GPERFTOOLS) else None
    source = ROOT / "bench/gaps.c"
    output(["cc", "-O2", "-fno-optimize-sibling-calls", f"-I{ROOT}", source, "-o", "gaps"])

    for pipe in PIPES:
        os.mkfifo(pipe)
    perf = [*PERF.split(), f"--control=fifo:{','.join(PIPES)}"]
    samplers: dict[str, Optional[Profiler]] = {
        "sleepy": ([], private),
        "sleepy, CPU time only": ([], dict(private, SLEEPY_WALL="0")),
        "sleepy, socket transport": ([], dict(private, SLEEPY_TRANSPORT="socket")),
        "perf with DWARF stacks": (perf, {}) if installed("perf") else None,
        "gperftools": gperftools,
    }
    for depth, target in ((30, 1.5), (200, None)):
        ways = {name: how and partial(microseconds_per_sample, depth, *how)
                for name, how in {**samplers, "nothing": ([], {})}.items()}
        title = f"Time taken from the thread for each sample, {depth} frames deep, {HZ} Hz"
        runs = paired(rounds, ways)
        floors = [floor for results in runs.values() for _, floor in results]
        show(title, "us", {**each(runs, lambda run: run[0]), "an empty signal handler": floors})
        show("The same beside the empty handler of its own run", "x",
             each(runs, lambda run: run[0] / max(run[1], 0.1)), at_most=target)

    with collector(build) as service:
        starters: dict[str, Optional[Profiler]] = {
            "sleepy, running collector": ([], service.env),
            "sleepy, private collector and file": ([], private),
            "gperftools": gperftools,
        }
        figures = added_by(starters, 5 * rounds, milliseconds_to_run_true)
        show("Added to a run of /bin/true", "ms", figures, peer="gperftools", at_most=0.2)
