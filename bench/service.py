"""What the collector uses under load, and over a long churn of short processes."""
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from collector import collector
from compare import ROOT, each, output, paired, show

SETTLING_SECONDS, MEASURED_SECONDS = 3, 4
CHURN_STEPS, PROCESSES_PER_STEP = 5, 4000


def under_load(build: Path, processes: int, threads: int, busy: int) -> tuple[float, float]:
    """Per cent of a core, and megabytes."""
    with collector(build) as service, subprocess.Popen(
        ["./idlers", str(processes), str(threads), str(busy)],
        env={**os.environ, **service.env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as program:
        assert program.stdout
        program.stdout.readline()
        time.sleep(SETTLING_SECONDS)
        before = service.cpu_seconds()
        time.sleep(MEASURED_SECONDS)
        share = 100 * (service.cpu_seconds() - before) / MEASURED_SECONDS
        (seen,) = service.status()["services"]
        if seen["threads"] != processes * (threads + busy) + 1:
            raise RuntimeError(f"the collector has lost sight of some threads: {seen}")
        return share, service.megabytes()


def churn(build: Path) -> None:
    print("\nThe collector over a churn of short processes: memory, descriptors and CPU")
    script = f"i=0; while [ $((i += 1)) -le {PROCESSES_PER_STEP} ]; do /bin/true; done"
    with collector(build, "--window", "1") as service:
        for step in range(1, CHURN_STEPS + 1):
            before = service.cpu_seconds()
            output(["sh", "-c", script], service.env)
            time.sleep(1)
            print(
                f"  after {step * PROCESSES_PER_STEP:6,}: {service.megabytes():5.1f} MB,"
                f" {service.descriptors():3} descriptors,"
                f" {(service.cpu_seconds() - before) / PROCESSES_PER_STEP * 1e6:4.0f} us each,"
                f" {service.status()['figures']['connections']:,} connections",
                flush=True,
            )


def main(build: Path, rounds: int) -> None:
    output(["cc", "-O2", "-pthread", ROOT / "bench/idlers.c", "-o", "idlers"])
    usual = "2 busy and 1,000 idle threads"
    loads = {
        usual: (1, 1000, 2),
        "2 busy and 10,000 idle threads": (1, 10000, 2),
        "1,000 processes of 10 idle threads": (1000, 10, 0),
    }
    ways = {name: partial(under_load, build, *load) for name, load in loads.items()}
    results = paired(min(rounds, 3), ways)
    show("The collector's CPU", "% of a core", each(results, lambda used: used[0]), at_most=3)
    show("The collector's memory", "MB", each(results, lambda used: used[1]), at_most=50)
    churn(build)
