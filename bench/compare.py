"""What the benchmarks share: measuring several ways in turn, and printing them beside a peer.

    figures = paired(rounds, {"sleepy": measure_sleepy, "perf": measure_perf})
    show("From exit to a report", "s", figures, peer="perf", at_most=0.1)

A way is a function that returns one number, or None in place of the function if its program is not
installed. Every round runs each way once, in a new order, and ratios are taken within a round, so
that a machine whose speed drifts misleads less.
"""
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Optional, TypeVar

ROOT = Path(__file__).resolve().parent.parent

Result = TypeVar("Result")
Command = Sequence[str | Path]
Figures = dict[str, list[float]]  # For each way, a number a round; none if it is not installed.


class Cost(NamedTuple):
    """Of one command, with the descendants that it waited for."""

    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def installed(program: str | Path) -> bool:
    """Takes a command's name or a file's path."""
    return os.path.exists(program) if "/" in str(program) else bool(shutil.which(program))


def output(command: Command, env: Optional[Mapping[str, str]] = None) -> str:
    """Runs a command that must succeed. `env` is added to the environment."""
    done = subprocess.run(
        command, env={**os.environ, **(env or {})}, capture_output=True, text=True, errors="replace"
    )
    if done.returncode:
        raise RuntimeError(f"{command[0]} ended with {done.returncode}: {done.stderr[-500:]}")
    return done.stdout


def cost(
    command: Command, env: Optional[Mapping[str, str]] = None, stdin: str | Path = os.devnull
) -> Cost:
    """Runs a command that must succeed, and drops its output. The peak is at least this
    interpreter's own memory, which the child has until its exec."""
    with open(stdin) as source, tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        child = subprocess.Popen(
            command,
            env={**os.environ, **(env or {})},
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command[0]} ended with {child.returncode}: {errors.read()!r}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def paired(
    rounds: int, ways: Mapping[str, Optional[Callable[[], Result]]]
) -> dict[str, list[Result]]:
    """Each way's results, by round."""
    results: dict[str, list[Result]] = {name: [] for name in ways}
    present = [(name, way) for name, way in ways.items() if way]
    for _ in range(rounds):
        for name, way in random.sample(present, len(present)):
            results[name].append(way())
    return results


def each(results: Mapping[str, list[Result]], pick: Callable[[Result], float]) -> Figures:
    """One number from each result, for ways that measure several things at once."""
    return {name: [pick(result) for result in rounds] for name, rounds in results.items()}


def added(figures: Figures, base: str) -> Figures:
    """What each of the other ways adds to `base` within a round."""
    return {
        name: [value - plain for value, plain in zip(values, figures[base])]
        for name, values in figures.items()
        if name != base
    }


def quartiles(values: Sequence[float]) -> Sequence[float]:
    if len(values) == 1:
        return [values[0]] * 3
    return statistics.quantiles(values, n=4, method="inclusive")


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def spread(values: Sequence[float], unit: str) -> str:
    low, median, high = map(rounded, quartiles(values))
    return f"{median:>9} {unit} ({low} to {high})"


def show(
    title: str,
    unit: str,
    figures: Figures,
    peer: Optional[str] = None,
    at_most: float | Mapping[str, float] | None = None,
) -> None:
    """Prints each way's median and quartiles, and those of its ratio to `peer`.

    `at_most` is the target: a ratio to the peer, or a figure in `unit` if there is no peer. A
    number applies to the first way that is not the peer; a mapping names the ways.
    """
    if not isinstance(at_most, Mapping):
        first = next(name for name in figures if name != peer)
        at_most = {} if at_most is None else {first: at_most}
    print(f"\n{title}")
    for name, values in figures.items():
        if not values:
            print(f"  {name:36} not installed: scripts/setup --bench installs the peers")
            continue
        line, judged = f"  {name:36}{spread(values, unit):38}", values
        if peer and name != peer:
            judged = [ours / theirs for ours, theirs in zip(values, figures[peer]) if theirs > 0]
            line += spread(judged, f"x {peer}") if judged else f"no figure of {peer} to compare"
        if name in at_most and judged:
            verdict = "met" if statistics.median(judged) <= at_most[name] else "MISSED"
            line += f"  target {rounded(at_most[name])} {'x' if peer else unit}: {verdict}"
        print(line.rstrip(), flush=True)
