"""What the exact modes add to each call, beside uftrace and ltrace."""
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Optional

from compare import ROOT, added, installed, output, paired, show

MANY = 5_000_000
FEW = 20_000  # ltrace stops the program twice for each.


def way(prefix: list[str], *command: str | int) -> Optional[Callable[[], float]]:
    def nanoseconds_per_call() -> float:
        nanoseconds = float(output([*prefix, *map(str, command)]))
        shutil.rmtree("uftrace.data", ignore_errors=True)
        return nanoseconds

    return nanoseconds_per_call if not prefix or installed(prefix[0]) else None


def main(build: Path, rounds: int) -> None:
    for name, flags in dict(hooked=["-finstrument-functions"], plain=[]).items():
        source = ROOT / "bench/calls.c"
        subprocess.run(["cc", "-O2", "-g", "-fno-builtin", *flags, source, "-o", name], check=True)

    def sleepy(*flags: str) -> list[str]:
        return [str(build / "sleepy"), "record", "--quiet", "-o", "calls.pb.gz", *flags, "--"]

    own = {
        "alone": way([], "./hooked", "own", MANY),
        "sleepy --calls": way(sleepy("--calls"), "./hooked", "own", MANY),
        "sleepy --calls, excluded": way(
            sleepy("--calls", "--except", "leaf"), "./hooked", "own", 20 * MANY
        ),
        "uftrace": way(["uftrace", "record", "--no-libcall"], "./hooked", "own", MANY),
    }
    show("Added to a call", "ns", added(paired(rounds, own), "alone"), "uftrace", at_most=0.5)
    library = {
        "alone": way([], "./plain", "library", MANY),
        "sleepy --imports": way(sleepy("--imports", "plain"), "./plain", "library", MANY),
        "ltrace": way(["ltrace", "-c", "-o", "ltrace.txt"], "./plain", "library", FEW),
    }
    figures = added(paired(rounds, library), "alone")
    show("Added to a library call", "ns", figures, "ltrace", at_most=0.05)
