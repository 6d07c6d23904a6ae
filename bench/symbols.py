"""Naming 20,000 addresses of a large library, with inlined calls, beside llvm-symbolizer."""
import os
import random
import re
import shutil
from functools import partial
from pathlib import Path

from compare import ROOT, cost, installed, output, paired, show

ADDRESSES = 20000
DEBUG_PYTHON = Path("/usr/bin/python3").resolve().name.removeprefix("python") + "d"
FILES = {
    "glibc, with its debug file": "/usr/lib/x86_64-linux-gnu/libc.so.6",
    "libpython, debug build": f"/usr/lib/x86_64-linux-gnu/libpython{DEBUG_PYTHON}.so.1.0",
}


def text_section(file: str) -> range:
    found = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", output(["readelf", "-SW", file]))
    assert found
    start, size = (int(number, 16) for number in found.groups())
    return range(start, start + size)


def seconds(text: range, command: list[str | Path], env: dict[str, str]) -> float:
    """Each run draws addresses of its own, so the cache has not seen them."""
    Path("addresses").write_text("".join(f"{at:#x}\n" for at in random.choices(text, k=ADDRESSES)))
    return cost(command, env, stdin="addresses").seconds


def seconds_when_cold(text: range, command: list[str | Path], env: dict[str, str]) -> float:
    shutil.rmtree("cold", ignore_errors=True)
    return seconds(text, command, dict(env, XDG_CACHE_HOME=os.path.abspath("cold")))


def main(build: Path, rounds: int) -> None:
    lookup = build / "tests/symbolize/lookup"
    folder = os.path.relpath(build, ROOT) if build.is_relative_to(ROOT) else build
    output(["make", "-s", "-C", ROOT, f"BUILD={folder}", f"{folder}/tests/symbolize/lookup"])
    for title, file in FILES.items():
        if not installed(file):
            print(f"\n{file} is not installed: scripts/setup --bench installs it")
            continue
        text, ours, fill = text_section(file), [lookup, file], dict(FILL_CACHE="1")
        seconds(text, ours, fill)
        peer = partial(seconds, text, ["llvm-symbolizer", f"--obj={file}"], {})
        ways = {
            "sleepy, cold": partial(seconds_when_cold, text, ours, {}),
            "sleepy, cold, then filling its cache": partial(seconds_when_cold, text, ours, fill),
            "sleepy, build id seen once before": partial(seconds, text, ours, {}),
            "llvm-symbolizer": peer if installed("llvm-symbolizer") else None,
        }
        show(
            f"Symbolising {ADDRESSES:,} addresses of {title}",
            "s",
            paired(min(rounds, 9), ways),
            peer="llvm-symbolizer",
            at_most={"sleepy, cold": 1, "sleepy, build id seen once before": 0.1},
        )
