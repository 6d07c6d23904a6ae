"""What the timeline adds to the file and to the collector, and how quickly a large one is read."""
import gzip
import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from compare import ROOT, cost, each, output, paired, show

TIMELINE_FIELD = 1016
PAGE_THREADS, PAGE_SAMPLES = 1000, 1_000_000
# Every number in ms, by the page's own clock, up to the frame after the last change.
PAGE_STEP = """new Promise((done) => { const began = performance.now(); %s;
    requestAnimationFrame(() => setTimeout(() => done(performance.now() - began))); })"""
KEY = "document.getElementById('timeline').dispatchEvent(new KeyboardEvent('keydown', {key: '%s'}))"


class Recorded(NamedTuple):
    kilobytes: float
    timeline_bytes: float
    samples: int
    megabytes: float  # The collector's peak.


def without_timeline(plain: bytes) -> bytes:
    def varint(at: int) -> tuple[int, int]:
        value = shift = 0
        while True:
            value, shift, at = value | (plain[at] & 127) << shift, shift + 7, at + 1
            if plain[at - 1] < 128:
                return value, at

    kept, start = [], 0
    while start < len(plain):
        tag, end = varint(start)
        value, end = varint(end)
        end += value if tag % 8 == 2 else 0
        kept += [plain[start:end]] * (tag // 8 != TIMELINE_FIELD)
        start = end
    return b"".join(kept)


def collector_peak(recorder: subprocess.Popen) -> float:
    peak, children = 0.0, Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children")
    while recorder.poll() is None:
        with suppress(OSError, IndexError):
            for child in children.read_text().split():
                status = Path(f"/proc/{child}/status").read_text()
                if status.split()[1] == "sleepyd":
                    peak = max(peak, int(status.split("VmHWM:")[1].split()[0]) / 1024)
        time.sleep(0.1)
    return peak


def record(build: Path, *command: object, hz: int = 250) -> Recorded:
    argv = [build / "sleepy", "record", "-q", "-o", "t.pb.gz", f"--hz={hz}", *map(str, command)]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL) as recorder:
        megabytes = collector_peak(recorder)
    file = Path("t.pb.gz").read_bytes()
    plain = gzip.decompress(file)
    sizes = [len(gzip.compress(content, 3)) for content in (plain, without_timeline(plain))]
    report = json.loads(output([build / "sleepy", "report", "--format=json", "t.pb.gz"]))
    return Recorded(len(file) / 1024, sizes[0] - sizes[1], report["samples"], megabytes)


def bytes_a_sample(build: Path, rounds: int) -> None:
    jobs = {
        "one busy thread, 32 stacks": partial(record, build, "./wanderer", 1, 30, 32, 5),
        "the same with 1,000 stacks": partial(record, build, "./wanderer", 1, 30, 1000, 5),
        "eight that wait for the CPUs": partial(record, build, "./wanderer", 8, 30, 32, 8),
        "a sleeper": partial(record, build, "sleep", 5),
    }
    figures = each(paired(rounds, jobs), lambda it: it.timeline_bytes / it.samples)
    show("What it adds to the file", "B a sample", figures, at_most=dict.fromkeys(jobs, 3))


def growth(build: Path) -> None:
    """At 40 times the usual rate, the budget of ten minutes lasts for seconds."""
    print(f"\nA private collector\n  {'':44}{'samples':>10}{'memory':>10}{'file':>10}")
    for name, threads, seconds, hz in (
        ("2 threads, 4 s of CPU", 2, 4, 250),
        ("ten times the length", 2, 40, 250),
        ("ten times the threads, and the CPU time", 20, 40, 250),
        ("2 threads at 10,000 Hz, past the budget", 2, 36, 10000),
        ("ten times the length", 2, 360, 10000),
    ):
        done = record(build, "./wanderer", threads, 30, 32, seconds, hz=hz)
        print(f"  {name:44}{done.samples:10,}{done.megabytes:7.1f} MB{done.kilobytes:7.1f} KB")


def make_large(build: Path) -> None:
    chance = random.Random(1)
    with open("perf.txt", "w") as text:
        for number in range(PAGE_SAMPLES):
            tid, path = 100 + number % PAGE_THREADS, chance.randrange(20)
            seconds = 1 + number // PAGE_THREADS / 250
            text.write(f"pool 100/{tid} {seconds:.6f}: 4000000 cpu-clock:\n")
            text.writelines(f"\t{level} f{level}_{path >> level} (/app)\n" for level in range(6))
    output([build / "sleepy", "export", "--to=pprof", "-o", "large.pb.gz", "perf.txt"])


def reading(build: Path, rounds: int) -> None:
    def seconds(*command: str) -> Callable[[], float]:
        return lambda: cost([build / "sleepy", *command, "large.pb.gz"]).seconds

    ways = {
        "report --format json": seconds("report", "--format=json"),
        "report, which looks for stalls": seconds("report"),
        "report --between": seconds("report", "--between=1,2"),
        "timeline": seconds("timeline"),
        "export --to html": seconds("export", "--to=html", "-o", "large.html"),
    }
    title = f"{PAGE_SAMPLES:,} samples in {PAGE_THREADS:,} threads"
    show(title, "s", paired(rounds, ways), peer="report --format json")


def page(rounds: int) -> None:
    if not (shutil.which("chromium") and (ROOT / "tests/viewers/node_modules").exists()):
        print("\nThe page is left out: scripts/setup --tests installs its browser", file=sys.stderr)
        return
    steps = {
        "choosing a stretch": KEY % "ArrowRight",
        "scrolling the lanes": "document.getElementById('timeline-lanes').scrollTop += 500",
        "zooming": KEY % "+" + ";" + KEY % "-",
    }
    actions = [["open", str(Path("large.html").resolve()), "light"]]
    actions += [["evaluate", "performance.now()"]]
    actions += [["evaluate", PAGE_STEP % step] for step in steps.values() for _ in range(rounds)]
    done = subprocess.run(["node", ROOT / "tests/html/browser.mjs"], capture_output=True, text=True,
                          input="\n".join(map(json.dumps, actions)), check=True)
    opening, *rest = [json.loads(line)["result"] for line in done.stdout.splitlines()[1:]]
    print(f"\nIts page in Chromium\n  {'opening':36}{opening:9.0f} ms")
    for index, name in enumerate(steps):
        print(f"  {name:36}{statistics.median(rest[index * rounds:][:rounds]):9.0f} ms")


def main(build: Path, rounds: int) -> None:
    source = ROOT / "bench/wanderer.c"
    output(["cc", "-O2", "-g", "-pthread", f"-I{ROOT}", source, "-o", "wanderer"])
    bytes_a_sample(build, min(rounds, 3))
    growth(build)
    make_large(build)
    reading(build, min(rounds, 3))
    page(max(rounds, 5))
