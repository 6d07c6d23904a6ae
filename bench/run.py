"""run.py BUILD [ROUNDS]: what Sleepy costs a program, beside gperftools and perf.

Each round runs the program alone and under each profiler, in a shuffled order. A figure is the
median of what a profiler added within a round, with its quartiles.
"""
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GPERFTOOLS = Path("/usr/lib/x86_64-linux-gnu/libprofiler.so.0")
HZ = "250"


def compare(title, unit, rounds, ways, measure):
    """`ways` maps a profiler's name to its (command prefix, environment)."""
    ways = {"alone": ([], {}), **ways}
    added = {name: [] for name in ways}
    for _ in range(rounds):
        results = {name: measure(*ways[name]) for name in random.sample(list(ways), len(ways))}
        for name in ways:
            added[name].append(results[name] - results["alone"])
    print(f"\n{title}")
    peer = statistics.median(added["gperftools"])
    for name in list(ways)[1:]:
        low, median, high = statistics.quantiles(added[name], n=4)
        print(
            f"  {name:36}{median:8.2f} {unit}  ({low:.2f} to {high:.2f})"
            f"  {median / peer:6.2f} x gperftools"
        )


def run(argv, env):
    return subprocess.run(
        argv, env={**os.environ, **env}, check=True, capture_output=True, text=True
    ).stdout


def microseconds_per_sample(depth):
    return lambda prefix, env: int(run([*prefix, "./gaps", str(depth)], env)) / 1e3


def milliseconds_to_run_true(prefix, env):
    began = time.perf_counter()
    run([*prefix, "/bin/true"], env)
    return (time.perf_counter() - began) * 1e3


def main(build, rounds):
    preload = dict(LD_PRELOAD=str(build / "libsleepy.so"), SLEEPY_HZ=HZ)
    private = dict(preload, SLEEPY_OUTPUT="sleepy.pb.gz")
    gperftools = (
        [],
        dict(LD_PRELOAD=str(GPERFTOOLS), CPUPROFILE="gperftools.prof", CPUPROFILE_FREQUENCY=HZ),
    )
    perf = (
        [
            "perf",
            "record",
            "--quiet",
            "--output=perf.data",
            "--event=cpu-clock:u",
            f"--freq={HZ}",
            "--call-graph=dwarf",
            "--",
        ],
        {},
    )
    subprocess.run(
        [
            "cc",
            "-O2",
            "-fno-optimize-sibling-calls",
            f"-I{ROOT}",
            ROOT / "bench/gaps.c",
            "-o",
            "gaps",
        ],
        check=True,
    )

    samplers = {
        "sleepy": ([], private),
        "sleepy, CPU time only": ([], dict(private, SLEEPY_WALL="0")),
        "sleepy, socket transport": ([], dict(private, SLEEPY_TRANSPORT="socket")),
        "perf with DWARF stacks": perf,
        "gperftools": gperftools,
    }
    for depth in (30, 200):
        compare(
            f"Time taken from the thread for each sample, {depth} frames deep, {HZ} Hz",
            "us",
            rounds,
            samplers,
            microseconds_per_sample(depth),
        )

    with subprocess.Popen(
        [build / "sleepyd", "--socket", "s.sock", "--dir", "store"], stderr=subprocess.PIPE
    ) as service:
        try:
            service.stderr.readline()
            starters = {
                "sleepy, running collector": ([], dict(preload, SLEEPY_SOCKET="s.sock")),
                "sleepy, private collector and file": ([], private),
                "gperftools": gperftools,
            }
            compare(
                "Added to a run of /bin/true", "ms", 5 * rounds, starters, milliseconds_to_run_true
            )
        finally:
            service.terminate()


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not GPERFTOOLS.exists():
        sys.exit("the peers are missing: run scripts/setup --bench")
    build_folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main(build_folder, int(sys.argv[2]) if len(sys.argv) > 2 else 15)
