"""The memory that the sampler adds, and how the cost of recording grows with the job."""
import shutil
import statistics
from functools import partial
from pathlib import Path
from typing import NamedTuple

from collector import collector
from compare import ROOT, added, output, paired, show

MANY_THREADS = 200


class Job(NamedTuple):
    threads: int = 2
    depth: int = 30
    stacks: int = 32
    seconds: float = 1


def resident_kilobytes(job: Job, env: dict[str, str]) -> float:
    return int(output(["./wanderer", *map(str, job)], env))


def memory(build: Path, rounds: int) -> None:
    preload = dict(LD_PRELOAD=str(build / "libsleepy.so"), SLEEPY_OUTPUT="p.pb.gz")

    def added_for(job: Job) -> list[float]:
        ways = {
            "alone": partial(resident_kilobytes, job, {}),
            "sleepy": partial(resident_kilobytes, job, preload),
        }
        return added(paired(rounds, ways), "alone")["sleepy"]

    one, many = added_for(Job(threads=1)), added_for(Job(threads=1 + MANY_THREADS, seconds=2))
    show("Resident memory added to a program", "MB", {"sleepy": [k / 1024 for k in one]}, at_most=2)
    each = [(more - few) / MANY_THREADS for few, more in zip(one, many)]
    show("And for each further thread that is sampled", "KB", {"sleepy": each}, at_most=32)


def record(build: Path, job: Job) -> tuple[float, float, float]:
    """The collector's CPU milliseconds and megabytes, and the kilobytes that it stores."""
    shutil.rmtree("store", ignore_errors=True)
    with collector(build) as service:
        resident_kilobytes(job, service.env)
        megabytes = service.megabytes()
        service.await_window(0)
        stored = service.status()["figures"]["stored_bytes"]
        return 1e3 * service.cpu_seconds(), megabytes, stored / 1024


def growth(build: Path, rounds: int) -> None:
    usual = Job()
    jobs = {
        f"ten times the {name}": usual._replace(**{name: 10 * value})
        for name, value in usual._asdict().items()
    }
    results = paired(
        rounds,
        {name: partial(record, build, job) for name, job in {"usual": usual, **jobs}.items()},
    )
    print(f"\nThe collector for {usual}\n  {'':28}{'CPU':>10}{'memory':>10}{'file':>10}")
    medians = [statistics.median(column) for column in zip(*results["usual"])]
    print(f"  {'usual':28}{medians[0]:7.0f} ms{medians[1]:7.1f} MB{medians[2]:7.1f} KB")
    for name in jobs:
        ratios = [
            [ours / base for ours, base in zip(*pair)]
            for pair in zip(results[name], results["usual"])
        ]
        print(
            f"  {name:28}"
            + "".join(f"{statistics.median(column):8.1f} x" for column in zip(*ratios))
        )


def main(build: Path, rounds: int) -> None:
    source = ROOT / "bench/wanderer.c"
    output(["cc", "-O2", "-g", "-pthread", f"-I{ROOT}", source, "-o", "wanderer"])
    memory(build, min(rounds, 3))
    growth(build, min(rounds, 3))
