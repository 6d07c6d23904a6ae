"""What knowing the other side of each wait costs the program, and the reader."""
import os
from functools import partial
from pathlib import Path
from typing import Optional

from compare import ROOT, added, cost, output, paired, show


def nanoseconds(kind: str, env: Optional[dict[str, str]], cpus: str) -> float:
    return float(output(["taskset", "--cpu-list", cpus, "./contenders", kind], env))


def reading(build: Path, rounds: int, settings: dict[str, str]) -> None:
    output(["./contenders", "server"], dict(settings, SLEEPY_HZ="1000"))

    def seconds(*command: str) -> float:
        return cost([build / "sleepy", *command, "p.pb.gz"]).seconds

    ways = {
        "report --metric wall": partial(seconds, "report", "--metric=wall"),
        "report": partial(seconds, "report"),
        "waits": partial(seconds, "waits"),
    }
    show("Reading the server's profile", "s", paired(rounds, ways), peer="report --metric wall")


def main(build: Path, rounds: int) -> None:
    output(["cc", "-O2", "-g", "-pthread", f"-I{ROOT}", ROOT / "bench/contenders.c", "-o",
            "contenders"])
    settings = dict(LD_PRELOAD=str(build / "libsleepy.so"), SLEEPY_OUTPUT="p.pb.gz")
    cpus = sorted(os.sched_getaffinity(0))
    for kind in "mutex", "rwlock", "semaphore", "condition":
        figures = paired(rounds, {name: partial(nanoseconds, kind, env, str(cpus[0]))
                                  for name, env in (("plain", None), ("sleepy", settings))})
        show(f"Added to an uncontended use of a {kind}", "ns", added(figures, "plain"), at_most=5)
    ways = {"plain": None, "sleepy": settings,
            "sleepy, CPU time only": dict(settings, SLEEPY_WALL="0")}
    for title, allowed in ("with a CPU left for the collector", cpus[1:] or cpus), ("on all", cpus):
        listed = ",".join(map(str, allowed))
        figures = paired(3 * rounds, {name: partial(nanoseconds, "server", env, listed)
                                      for name, env in ways.items()})
        show(f"A request to a contended server, {title}", "ns", figures, peer="plain", at_most=1.01)
    reading(build, rounds, settings)
