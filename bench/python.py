"""What Sleepy adds to a Python program's run, beside py-spy."""
import subprocess
from functools import partial
from pathlib import Path

from compare import added, installed, paired, show

PYTHON, HZ = "/usr/bin/python3", "250"
# It prints the median of many short stretches, each a few periods long.
PROGRAM = """
import statistics, time
def work(depth):
    return work(depth - 1) + 1 if depth else sum(i * i % 7 for i in range(200000))
def timed():
    began = time.perf_counter()
    work(30)
    return time.perf_counter() - began
print("took", statistics.median(timed() for _ in range(60)))
"""


def milliseconds(prefix: list[str]) -> float:
    """py-spy may end with an error once its child has."""
    told = subprocess.run([*prefix, PYTHON, "app.py"], capture_output=True, text=True).stdout
    return 1e3 * float(told.partition("took")[2].split()[0])


def main(build: Path, rounds: int) -> None:
    Path("app.py").write_text(PROGRAM)
    spy = f"py-spy record --rate {HZ} --format raw --output spy.txt".split()
    prefixes = {"plain": [], "sleepy": [f"{build}/sleepy", "record", "-q", "-o", "p.pb.gz", "--"]}
    if installed("py-spy"):
        prefixes |= {"py-spy": [*spy, "--"], "py-spy --native": [*spy, "--native", "--"]}
    times = paired(2 * rounds, {name: partial(milliseconds, how) for name, how in prefixes.items()})
    show("A stretch of Python, 30 frames deep", "ms", times, peer="plain", at_most=1.02)
    if installed("py-spy"):
        show("What is added to it", "ms", added(times, "plain"), "py-spy --native", 0.2)
