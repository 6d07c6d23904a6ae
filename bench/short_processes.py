"""What profiling adds to a build of many short processes, the collector's CPU included."""
import os
from pathlib import Path

from collector import Collector, collector
from compare import ROOT, cost, output, paired, show

FOLDERS = ("common", "unwind", "analysis")


def compile_all(env: dict[str, str]) -> float:
    """A compiler, its driver and an assembler for each file, as many at a time as there are cores."""
    return cost(["make", "-s", "-B", f"-j{os.cpu_count()}"], env).cpu_seconds


def with_service(service: Collector) -> float:
    before = service.cpu_seconds()
    written = service.status()["figures"]["windows_written"]
    used = compile_all(service.env)
    while service.status()["figures"]["windows_written"] == written:
        output(["sleep", "0.7"])
    return used + service.cpu_seconds() - before


def main(build: Path, rounds: int) -> None:
    sources = [path for folder in FOLDERS for path in sorted((ROOT / folder).glob("*.c"))]
    rules = [
        f"all: {number}.o\n{number}.o:\n\tcc -O2 -g -D_GNU_SOURCE -I{ROOT} -c {source} -o $@\n"
        for number, source in enumerate(sources)
    ]
    Path("Makefile").write_text("".join(rules))
    record = [build / "sleepy", "record", "--quiet", "-o", "build.pb.gz", "--"]
    make = ["make", "-s", "-B", f"-j{os.cpu_count()}"]
    with collector(build) as service:
        ways = {
            "plain": lambda: compile_all({}),
            "with a running collector": lambda: with_service(service),
            "sleepy record": lambda: cost([*record, *make]).cpu_seconds,
        }
        figures = paired(min(rounds, 9), ways)
    title = f"CPU time of a build of {len(sources)} files, {3 * len(sources)} processes"
    show(title, "s", figures, peer="plain", at_most=dict.fromkeys(list(ways)[1:], 1.05))
