"""Time inside the signal handler on cc1plus: a large program, deep stacks and cold caches."""
import shutil
import statistics
from pathlib import Path
from typing import NamedTuple

from collector import collector
from compare import ROOT, each, output, show

SOURCE = """
#include <future>
#include <iostream>
#include <map>
#include <regex>
int main(int, char **argv) {
    std::map<std::string, std::future<bool>> found;
    found[argv[1]] = std::async([=] { return std::regex_search(argv[1], std::regex(argv[2])); });
    std::cout << found.begin()->second.get();
}
"""
WARMING_RUNS = 2


class Run(NamedTuple):
    mean_us: float
    calling: float  # Per cent of the samples that made a system call.
    calling_late: float  # The same in the run's second half.


def build_timed_sampler(build: Path) -> Path:
    wraps = "-Wl,--wrap=route_signal,--wrap=raw_system_call"
    wraps += f",-Bsymbolic-functions,-z,now,-z,defs,--version-script={ROOT}/sampler/versions.map"
    objects = [path for path in (build / "preload").rglob("*.o") if is_current(build, path)]
    clock = ROOT / "bench/handler_clock.c"
    output(
        ["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}", wraps, clock, *objects, "-o", "libsleepy.so"]
    )
    shutil.copy(build / "sleepyd", ".")
    return Path("libsleepy.so").resolve()


def is_current(build: Path, path: Path) -> bool:
    source = ROOT / path.relative_to(build / "preload")
    return source.with_suffix(".c").exists() or source.with_suffix(".S").exists()


def compile_once(env: dict[str, str]) -> Run:
    log = Path("handler.log")
    log.write_text("")
    settings = dict(env, HANDLER_LOG=str(log), SLEEPY_PROGRAMS="cc1plus")
    output(["g++", "-O1", "-S", "unit.cc"], settings)
    signals = [tuple(map(int, line.split())) for line in log.read_text().splitlines()]
    calling = [100 * (calls > 0) for _, calls in signals]
    return Run(
        statistics.mean(ns for ns, _ in signals) / 1e3,
        statistics.mean(calling),
        statistics.mean(calling[len(calling) // 2:]),
    )


def main(build: Path, rounds: int) -> None:
    Path("unit.cc").write_text(SOURCE)
    preload = dict(LD_PRELOAD=str(build_timed_sampler(build)))
    rounds = min(rounds, 5)
    private = dict(preload, SLEEPY_OUTPUT="p.pb.gz")
    caches = [dict(private, XDG_CACHE_HOME=f"{Path.cwd()}/cache{n}") for n in range(rounds)]
    results = {name: [compile_once(env) for env in caches]
               for name in ("first run", "second run, with a private collector")}
    with collector(build) as service:
        runs = [compile_once({**service.env, **preload}) for _ in range(WARMING_RUNS + rounds)]
        results[f"after {WARMING_RUNS} runs, with a service"] = runs[WARMING_RUNS:]
    means = each(results, lambda run: run.mean_us)
    show("Time inside the handler on cc1plus", "us", means, at_most=dict.fromkeys(means, 15))
    shares = each(results, lambda run: run.calling)
    show("Samples in which the handler made a system call", "%", shares,
         at_most=dict(zip(shares, (20, 2, 2))))
    show("The same in a run's second half", "%", each(results, lambda run: run.calling_late))
