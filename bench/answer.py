"""From a program's exit to a report by line, the size of the file, and Sleepy's own start."""
import os
import time
from functools import partial
from pathlib import Path

from compare import ROOT, Command, cost, each, installed, output, paired, show

CLOCK = "import time; print(time.monotonic())"
JSON = "import json\nfor i in range(300000): json.loads(json.dumps({'a': [1, {'b': i}]}))\n"
BUILD = (
    'for file; do cc -O2 -D_GNU_SOURCE -I"$ROOT" -c "$file" -o out.o; done; '
    '"$PYTHON" -Sc "$CLOCK"'
)
PYTHON = "/usr/bin/python3"
PERF_RECORD = "perf record -q -F 250 -e cpu-clock:u --call-graph dwarf -o perf.data --"
PERF_REPORT = "perf report --stdio -s srcline -g none"
PATIENCE_SECONDS = 10


def after_exit(
    record: Command, report: Command, file: str, program: Command, is_cached: bool = True
) -> tuple[float, float]:
    """Seconds and kilobytes. The program's last act is to print the clock."""
    env = dict(ROOT=str(ROOT), PYTHON=PYTHON, CLOCK=CLOCK, SLEEPY_CACHE=str(int(is_cached)))
    ended = float(output([*record, *program], dict(env, HOME=os.getcwd())))
    output(["sh", "-c", f'timeout {PATIENCE_SECONDS} "$@" || [ $? = 124 ]', "sh", *report])
    return time.monotonic() - ended, os.path.getsize(file) / 1024


def main(build: Path, rounds: int) -> None:
    sleepy = build / "sleepy"
    ours = partial(
        after_exit,
        [sleepy, "record", "--quiet", "-o", "out.pb.gz", "--"],
        [sleepy, "report", "out.pb.gz"],
        "out.pb.gz",
    )
    perf = partial(after_exit, PERF_RECORD.split(), PERF_REPORT.split(), "perf.data")
    programs: dict[str, tuple[Command, int]] = {
        "python3": ([PYTHON, "-c", JSON + CLOCK], 3),
        "a small build": (["sh", "-c", BUILD, "sh", *sorted(ROOT.glob("analysis/*.c"))[:12]], 1),
    }
    for name, (program, most_rounds) in programs.items():
        ours(program)
        ways = {
            "sleepy": partial(ours, program),
            "sleepy, without its cache": partial(ours, program, is_cached=False),
            "perf": partial(perf, program) if installed("perf") else None,
        }
        results = paired(min(rounds, most_rounds), ways)
        title = f"From the exit of {name} to a report by line (cut off at {PATIENCE_SECONDS} s)"
        show(title, "s", each(results, lambda it: it[0]), peer="perf", at_most=1 / 10)
        del results["sleepy, without its cache"]
        show("Its file", "KB", each(results, lambda it: it[1]), peer="perf", at_most=1 / 50)

    commands: dict[str, Command] = {
        "sleepy --version": [sleepy, "--version"],
        "sleepy report, of that build": [sleepy, "report", "out.pb.gz"],
        "/bin/true": ["/bin/true"],
    }
    costs = paired(3 * rounds, {name: partial(cost, line) for name, line in commands.items()})
    show("Starting and ending", "ms", each(costs, lambda it: 1e3 * it.seconds), peer="/bin/true")
