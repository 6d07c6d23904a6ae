"""Runs the benchmarks: each bench/NAME.py that has `main(build, rounds)`, in a scratch folder."""
import argparse
import contextlib
import importlib
import os
import platform
import re
import sys
import tempfile
import traceback
from pathlib import Path

HERE = Path(__file__).resolve().parent


def benchmarks() -> list[str]:
    return sorted(
        path.stem
        for path in HERE.glob("*.py")
        if re.search(r"^def main\(\s*build\b", path.read_text(), re.MULTILINE)
    )


def hardware() -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", cpu, re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores"
        f"{' (virtual)' if ' hypervisor' in cpu else ''}, {memory:.0f} GB; "
        f"Linux {platform.release()}, {' '.join(platform.libc_ver())}; "
        f"load {os.getloadavg()[0]:.1f}"
    )


def run(name: str, build: Path, rounds: int) -> bool:
    print(f"\n== {name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ["XDG_CACHE_HOME"] = f"{scratch}/cache"
        try:
            importlib.import_module(name).main(build, rounds)
        except Exception:
            traceback.print_exc()
            return False
    return True


def run_chosen() -> int:
    known = benchmarks()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that holds sleepy")
    parser.add_argument("names", nargs="*", help=f"of {', '.join(known)}; all by default")
    parser.add_argument("--rounds", type=int, default=15, help="slow measurements take fewer")
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"no benchmark is named {unknown[0]}; there are {', '.join(known)}")
    if options.rounds < 1 or not (options.build / "sleepy").exists():
        parser.error("it needs at least one round, and a folder in which sleepy is built")

    print(hardware())
    print("Figures are medians, with the quartiles in brackets. Ratios are taken within a round.")
    build = options.build.resolve()
    failed = [name for name in options.names or known if not run(name, build, options.rounds)]
    if failed:
        print(f"\nCould not finish: {', '.join(failed)}")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(run_chosen())
