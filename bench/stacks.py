"""Stacks against gdb's, at random stops of real programs; and how many are whole."""
import json
import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

from compare import installed, output

PROGRAMS = {
    "xz": "xz -c /dev/urandom",
    "zstd": "zstd -q --single-thread -dc big.zst" + " big.zst" * 3000,
    "gzip": "gzip -c /dev/urandom",
    "sha256sum": "sha256sum /dev/zero",
    "openssl": "openssl speed -seconds 600 rsa2048",
    "cjpeg": "cjpeg < <(printf 'P6 60000 60000 255 '; while cat big; do :; done)",
    "sqlite3": "sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n)"
               " select count(distinct hex(i % 99999)) from n'",
    "perl": "perl -e 'while (1) { %h = map { $_ => hex } 1..999; @k = sort keys %h }'",
    "awk": "awk 'BEGIN { for (;;) { s = sprintf(\"%d x\", i++); gsub(/[0-4]/, \"y\", s) } }'",
    "bash": "bash -c 'f() { local x=${1//1/2}; }; while :; do f $((i++)); done'",
    "git": "git hash-object --stdin-paths <paths",
    "redis-server": "redis-server --port 0 --unixsocket r.sock --save '' --hz 500",
}
DOUBTS = {"[truncated]", "[frames may be missing]"}
LIST_FRAMES = """
frame = gdb.newest_frame()
while frame:
    if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
        print("frame", frame.pc())
    frame = frame.older()
"""
Place = tuple[str, int]  # A module's name, and an offset in its file.


def prepare() -> None:
    Path("frames.py").write_text(LIST_FRAMES)
    text = b"".join(path.read_bytes() for path in sorted(Path("/usr/include").glob("*.h")))
    Path("big").write_bytes(text * 10)
    Path("paths").write_text("big\n" * 5000)
    if installed("zstd"):
        output(["zstd", "-q", "big"])


def places_by_gdb(pid: int) -> list[Place | None]:
    """Leaf first. None is outside every module, where gdb has lost its way."""
    told = subprocess.run(["gdb", "-nx", "-batch", "-iex", "set debug-file-directory /nowhere",
                           "-p", str(pid), "-ex", "thread 1", "-ex", "set backtrace past-main on",
                           "-x", "frames.py"], capture_output=True, text=True).stdout
    maps = re.findall(r"(?m)^(\w+)-(\w+) ..x. (\w+) \S+ \d+ +(\S+)",
                      Path(f"/proc/{pid}/maps").read_text())
    return [next(((name, pc - int(start, 16) + int(offset, 16)) for start, end, offset, name in maps
                  if int(start, 16) <= pc < int(end, 16)), None)
            for pc in map(int, re.findall(r"(?m)^frame (\d+)", told))]


def report(build: Path, pid: int, seconds: float, *flags: str) -> list[dict]:
    output([build / "sleepy", "record", "-q", "-o", "p", f"--pid={pid}", f"--duration={seconds}"])
    command = [build / "sleepy", "report", "--format=json", f"--thread={pid}", *flags, "p"]
    return json.loads(output(command))["rows"]


def compare_stop(build: Path, pid: int) -> str:
    os.kill(pid, signal.SIGSTOP)
    theirs, rows = places_by_gdb(pid), report(build, pid, 0.06, "--by=address")
    os.kill(pid, signal.SIGCONT)
    if DOUBTS & {row["function"] for row in rows}:
        return "not whole"
    if None in theirs:
        return "whole, where gdb fails"
    ours = {int(row["address"], 0) if isinstance(row["address"], str) else row["address"]
            for row in rows if not row["function"].startswith("[")}
    offsets = {place[1] for place in theirs if place}
    # Sleepy gives a caller's address within its call.
    is_same = all({at, at - 1} & ours for at in offsets) and all(
        {at, at + 1} & offsets for at in ours)
    return "the same" if is_same else "different"


def main(build: Path, rounds: int) -> None:
    prepare()
    print("\nA stopped thread shows only its SP and PC, so a stop is the harder case.")
    for name, command in PROGRAMS.items():
        if not installed(name):
            print(f"  {name:14} not installed")
            continue
        with subprocess.Popen(["bash", "-c", f"exec {command}"], stdout=subprocess.DEVNULL,
                              stderr=subprocess.DEVNULL, start_new_session=True) as program:
            try:
                time.sleep(0.2)
                rows = report(build, program.pid, 2, "--by=function")
                cut = sum(row["total_percent"] for row in rows if row["function"] in DOUBTS)
                verdicts: Counter[str] = Counter()
                for _ in range(rounds):
                    time.sleep(random.uniform(0.01, 0.03))
                    verdicts[compare_stop(build, program.pid)] += 1
            finally:
                os.killpg(program.pid, signal.SIGKILL)
        stops = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())
        print(f"  {name:14}{100 - cut:6.1f}% whole as it runs; stops: {stops}", flush=True)
