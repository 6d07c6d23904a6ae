"""How the cost of each reading command grows at ten times the threads, depth, stacks and files."""
import shutil
import statistics
from functools import partial
from pathlib import Path

import synthetic
from compare import cost, paired

STACKS, DEPTH, THREADS, FILES, FUNCTIONS = 4000, 30, 100, 10, 500
FUNCTION = "Class1::"
COMMANDS = [
    "report",
    "report --by line --format json",
    "report --by thread",
    f"report --except {FUNCTION}",
    "tree",
    "tree --inverted",
    f"calls {FUNCTION}",
    "stacks",
    f"annotate {FUNCTION}",
    "diff",
    *(f"export -o out --to {to}" for to in ("pprof", "speedscope", "folded", "callgrind", "html")),
]
# A sort adds a logarithm, and what no longer fits in the CPU's caches takes longer.
SLACK = 1.5


def inputs() -> dict[str, tuple[Path, int]]:
    """Each with how many times larger the job is than the first."""
    make = partial(
        synthetic.profile, distinct=STACKS, depth=DEPTH, threads=THREADS, functions=FUNCTIONS
    )
    usual = make(Path("usual.pb.gz"))
    return {
        "usual": (usual, 1),
        "threads": (make(Path("threads.pb.gz"), threads=10 * THREADS), 1),
        "depth": (make(Path("depth.pb.gz"), depth=10 * DEPTH), 10),
        "stacks": (make(Path("stacks.pb.gz"), distinct=10 * STACKS, functions=10 * FUNCTIONS), 10),
        "files": (folder_of_runs(), 10),
    }


def folder_of_runs() -> Path:
    shutil.rmtree("runs", ignore_errors=True)
    for seed in range(FILES):
        synthetic.profile(Path(f"runs/{seed}.pb.gz"), STACKS, DEPTH, THREADS, FUNCTIONS, seed=seed)
    return Path("runs")


def cpu_seconds(sleepy: Path, command: str, path: Path) -> float:
    return cost([sleepy, *command.split(), *[path] * (2 if command == "diff" else 1)]).cpu_seconds


def main(build: Path, rounds: int) -> None:
    jobs = inputs()
    print(
        f"\nCPU time for {STACKS:,} stacks of {DEPTH} frames in {THREADS} threads, and how many"
        f" times that at ten times the\n  {'':40}{'ms':>6}"
        + "".join(f"{name:>9}" for name in list(jobs)[1:])
    )
    for command in COMMANDS:
        ways = {
            name: partial(cpu_seconds, build / "sleepy", command, path)
            for name, (path, _) in jobs.items()
        }
        figures = paired(min(rounds, 3), ways)
        line = f"  {command:40}{1e3 * statistics.median(figures['usual']):6.0f} "
        for name, (_, larger) in list(jobs.items())[1:]:
            ratio = statistics.median(a / b for a, b in zip(figures[name], figures["usual"]))
            line += f"{ratio:8.1f}{'!' if ratio > SLACK * larger else ' '}"
        print(line.rstrip(), flush=True)
    print("  ! marks growth of over 15 times, or 1.5 for threads, which share the same stacks.")
