"""What sampling the heap costs, and whether it agrees with heaptrack."""
import json
import os
import re
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from operator import call
from pathlib import Path

from collector import collector
from compare import ROOT, Command, Figures, added, cost, installed, output, paired, show
from servers import SERVERS, running

PYTHON = """
import json
rows = [{"id": n, "name": f"row {n}" * 80, "tags": list(range(n % 200))} for n in range(20000)]
for _ in range(3):
    copy = json.loads(json.dumps(rows))
"""
CXX = "#include <regex>\nbool f(const char *s) { return std::regex_match(s, std::regex(s)); }\n"
HEAPTRACK = ["heaptrack", "--raw", "--output", "tracked"]  # Naming is left for later.
TOP_FUNCTIONS = 10


def prefixes(build: Path) -> dict[str, list[str]]:
    record = [f"{build}/sleepy", "record", "-q", "-o"]
    ways = {"plain": [], "sleepy --heap": [*record, "heap.pb.gz", "--heap"],
            "sleepy": [*record, "time.pb.gz"]}
    return ways | ({"heaptrack": HEAPTRACK} if installed("heaptrack") else {})


def added_to_pair_ns(prefix: list[str]) -> float:
    return float(re.findall(r"added (\S+)", output([*prefix, "./allocations", "pairs"]))[0])


def tracked_bytes() -> Counter[str]:
    """At the peak, by function with its callees. The empty name has the total."""
    output(["heaptrack_print", *Path().glob("compared.*"), "--flamegraph-cost-type", "peak",
            "--print-flamegraph", "folded"])
    found = Counter[str]()
    for line in Path("folded").read_text().splitlines():
        stack, _, size = line.rpartition(" ")
        for function in {"", *(re.sub(r" ?\(.*", "", frame) for frame in stack.split(";"))}:
            found[function] += int(size)
    return found


def compare_with_heaptrack(build: Path, command: Command) -> None:
    """heaptrack sees no mmap, so Python is told to use malloc."""
    for prefix in prefixes(build)["sleepy --heap"], ["heaptrack", "--output", "compared"]:
        output([*prefix, *command], dict(PYTHONMALLOC="malloc"))
    theirs = tracked_bytes()
    report = json.loads(output([build / "sleepy", "report", "--format=json", "--by=function",
                                "--metric=peak_space", "heap.pb.gz"]))
    print(f"\nThe peak: {report['total'] / 1e6:.1f} MB; by heaptrack {theirs[''] / 1e6:.1f} MB")
    rows = [row for row in report["rows"] if theirs[row["function"]] and row["total_percent"] < 90]
    for row in rows[:TOP_FUNCTIONS]:
        share = 100 * theirs[row["function"]] / theirs[""]
        is_within = abs(share - row["total_percent"]) <= row["margin_percent"]
        print(f"  {row['function'][:35]:36}{row['total_percent']:5.1f}% +-"
              f"{row['margin_percent']:.1f}; {share:5.1f}%{'' if is_within else '  OUTSIDE'}")


def measure_program(build: Path, rounds: int, name: str, command: Command) -> None:
    """The ways share one CPU at one time, so that the machine's drift hits them alike."""
    pinned = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]
    times: Figures = defaultdict(list)
    with collector(build) as service, ThreadPoolExecutor(3) as pool:
        ways = {"plain": partial(cost, [*pinned, *command]), "sleepy --heap": partial(
            cost, [*pinned, *command], dict(service.env, SLEEPY_HEAP="1"))}
        if installed("heaptrack"):
            ways["heaptrack"] = partial(cost, [*pinned, *HEAPTRACK, *command])
        for _ in range(rounds):
            before, windows = service.cpu_seconds(), service.windows()
            for way, found in zip(ways, pool.map(call, ways.values())):
                times[way].append(found.cpu_seconds)
            service.await_window(windows)
            times["with the collector's"].append(
                times["sleepy --heap"][-1] + service.cpu_seconds() - before)
    show(f"{name}: CPU time", "s", times, peer="plain", at_most=1.03)
    if installed("heaptrack"):
        show("What is added to it", "s", added(times, "plain"), "heaptrack", 0.1)


def measure_redis(build: Path, rounds: int) -> None:
    server = SERVERS["redis"]
    os.chmod(".", 0o755)
    Path("libsleepy.so").write_bytes((build / "libsleepy.so").read_bytes())
    with collector(build), ExitStack() as servers:
        env = dict(LD_PRELOAD=os.path.abspath("libsleepy.so"), SLEEPY_HEAP="1",
                   SLEEPY_SOCKET=os.path.abspath("s.sock"))
        rates = paired(2 * rounds, {
            way: partial(server.load, servers.enter_context(running(server, [], settings)))
            for way, settings in (("plain", {}), ("sleepy --heap", env))})
    show("redis: the time for each request", "us",
         {way: [1e6 / rate for rate in found] for way, found in rates.items()}, "plain", 1.03)


def collector_megabytes(build: Path, calls: int, blocks: int) -> float:
    with collector(build) as service, subprocess.Popen(
        ["./allocations", "hold", str(calls), str(blocks)], stdin=-1, stdout=-1,
        env=dict(service.env, SLEEPY_HEAP="1"),
    ) as program:
        assert program.stdout
        program.stdout.readline()
        time.sleep(0.2)
        return service.megabytes()


def main(build: Path, rounds: int) -> None:
    output(["cc", "-O2", "-D_GNU_SOURCE", f"-I{ROOT}", ROOT / "bench/allocations.c", "-ldl", "-o",
            "allocations"])
    pairs = paired(rounds, {way: partial(added_to_pair_ns, prefix)
                            for way, prefix in prefixes(build).items()})
    show("Added to a malloc and its free", "ns", pairs, at_most={"sleepy --heap": 10})
    Path("app.py").write_text(PYTHON)
    Path("app.cc").write_text(CXX)
    measure_program(build, rounds, "python3", ["/usr/bin/python3", "app.py"])
    # heaptrack follows no children, so this is the compiler itself.
    output(["g++", "-E", "app.cc", "-o", "app.ii"])
    compiler = output(["g++", "-print-prog-name=cc1plus"]).strip()
    measure_program(build, rounds, "g++", [compiler, "-quiet", "-O1", "app.ii"])
    if installed("heaptrack"):
        compare_with_heaptrack(build, ["/usr/bin/python3", "app.py"])
    if all(map(installed, SERVERS["redis"].programs)):
        measure_redis(build, rounds)
    sizes = {"usual": (10**7, 10**5), "ten times the calls": (10**8, 10**5),
             "ten times the live blocks": (10**7, 10**6)}
    show("The collector's memory", "MB", paired(min(rounds, 3), {
        name: partial(collector_megabytes, build, *size) for name, size in sizes.items()}), "usual")
