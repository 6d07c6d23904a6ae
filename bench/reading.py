"""Reading a million samples in 100,000 distinct stacks, beside `go tool pprof -top`."""
from functools import partial
from pathlib import Path

import synthetic
from compare import Command, cost, each, installed, output, paired, show

PEER = "go tool pprof -top"


def seconds_and_megabytes(command: Command) -> tuple[float, float]:
    """GNU time stands between, as a child of this interpreter would start with its memory."""
    seconds = cost(["/usr/bin/time", "--format=%M", "--output=peak", *command]).seconds
    return seconds, int(Path("peak").read_text()) / 1024


def main(build: Path, rounds: int) -> None:
    sleepy = build / "sleepy"
    pprof = output(["go", "tool", "-n", "pprof"]).strip() if installed("go") else None
    for title, is_summed in (("summed by stack and thread", True), ("each on its own", False)):
        path = synthetic.profile(Path("million.pb.gz"), 100_000, is_summed=is_summed)
        commands: dict[str, Command] = {
            "sleepy report --by function": [sleepy, "report", "--by", "function", path],
            "sleepy report": [sleepy, "report", path],
            PEER: [pprof, "-top", path] if pprof else [],
        }
        ways = {
            name: partial(seconds_and_megabytes, command) if command else None
            for name, command in commands.items()
        }
        results = paired(min(rounds, 3 if is_summed else 2), ways)
        ours = list(commands)[:2]
        title = f"A million samples in 100,000 stacks of 30 frames, {title}"
        show(title, "s", each(results, lambda it: it[0]), PEER, dict.fromkeys(ours, 1 / 5))
        show("Its memory", "MB", each(results, lambda it: it[1]), PEER, dict.fromkeys(ours, 1 / 3))
