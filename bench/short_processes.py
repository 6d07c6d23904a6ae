"""What profiling adds to a build of many short processes, the collector's CPU included."""
import os
import resource
import subprocess
from contextlib import suppress
from ctypes import CDLL
from pathlib import Path
from typing import NamedTuple

from collector import Collector, collector
from compare import ROOT, cost, each, paired, show

MAKE = ["make", "-s", "-B", f"-j{os.cpu_count()}"]
FOLDERS = ("common", "unwind", "analysis", "symbolize", "attach", "cover")
SET_CHILD_SUBREAPER = 36


class Use(NamedTuple):
    """CPU seconds."""

    build: float
    collector: float = 0


def with_service(service: Collector) -> Use:
    windows, before = service.windows(), service.cpu_seconds()
    used = cost(MAKE, service.env).cpu_seconds
    service.await_window(windows)
    return Use(used, service.cpu_seconds() - before)


def childrens_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def with_record(build: Path) -> Use:
    """Its collector outlives it, and so becomes ours to wait for."""
    before = childrens_cpu_seconds()
    command = [build / "sleepy", "record", "--quiet", "-o", "build.pb.gz", "--", *MAKE]
    subprocess.run(command, check=True)
    ended = childrens_cpu_seconds()
    for child in Path(f"/proc/self/task/{os.getpid()}/children").read_text().split():
        with suppress(OSError):
            if b"--socket" not in Path(f"/proc/{child}/cmdline").read_bytes():
                os.waitpid(int(child), 0)
    return Use(ended - before, childrens_cpu_seconds() - ended)


def main(build: Path, rounds: int) -> None:
    sources = [path for folder in FOLDERS for path in sorted((ROOT / folder).rglob("*.c"))]
    rules = [
        f"all: {number}.o\n{number}.o:\n\tcc -O2 -g -D_GNU_SOURCE -I{ROOT} -c {source} -o $@\n"
        for number, source in enumerate(sources)
    ]
    Path("Makefile").write_text("".join(rules))
    CDLL(None).prctl(SET_CHILD_SUBREAPER, 1)
    with collector(build) as service:
        ways = {
            "plain": lambda: Use(cost(MAKE).cpu_seconds),
            "with a running collector": lambda: with_service(service),
            "sleepy record": lambda: with_record(build),
        }
        uses = paired(rounds, ways)
    CDLL(None).prctl(SET_CHILD_SUBREAPER, 0)
    title = f"CPU time of a build of {len(sources)} files, {3 * len(sources)} processes"
    targets = dict.fromkeys(list(ways)[1:], 1.03)
    show(title, "s", each(uses, sum), peer="plain", at_most=targets)
    del uses["plain"]
    shares = each(uses, lambda use: 100 * use.collector / use.build)
    show("The collector's part, which the machine's drift affects less", "% of the build", shares)
