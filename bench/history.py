"""Fourteen days of one busy service: from the store's sums, and window by window."""
import gzip
import os
import random
import re
import subprocess
import time
import urllib.request
from pathlib import Path

from compare import cost, paired, show
from synthetic import FUNCTIONS, Tables, field, sample, stacks

DAYS, MINUTES = 14, 1440
TOKEN = os.urandom(16).hex()
# Stacks are drawn by Zipf's law, so that a day has many more than a window.
STACKS, SAMPLES, DIFFERENT_WINDOWS, THREADS = 100_000, 3000, 97, 8


def plant() -> list[Path]:
    tables, chance = Tables(FUNCTIONS // 10), random.Random(1)
    pool = stacks(STACKS, 30, FUNCTIONS // 10, 1)
    labels = [tables.thread_labels(thread) for thread in range(THREADS)]
    service = field(13, tables.string("service=busy")) + field(10, 60 * 10**9)
    weights = [1 / rank for rank in range(1, STACKS + 1)]
    contents = [
        tables.write(Path("window"), (
            sample(pool[drawn], labels[drawn % THREADS], 10)
            for drawn in chance.choices(range(STACKS), weights, k=SAMPLES)), service).read_bytes()
        for _ in range(DIFFERENT_WINDOWS)
    ]
    os.makedirs("store/busy")
    now, paths = int(time.time()) // 60, []
    for minute in range(now - DAYS * MINUTES, now):
        paths.append(Path(time.strftime("store/busy/%Y%m%dT%H%M%SZ-000000000.pb.gz",
                                        time.gmtime(60 * minute))))
        start = gzip.compress(field(9, 60 * minute * 10**9))
        paths[-1].write_bytes(contents[minute % DIFFERENT_WINDOWS] + start)
        os.utime(paths[-1], (60 * minute + 60,) * 2)
    return paths


def megabytes(pattern: str) -> float:
    return sum(path.stat().st_size for path in Path("store/busy").glob(pattern)) / 2**20


def await_sums() -> None:
    began, count, changed = time.monotonic(), -1, 0.0
    while count < DAYS * 24 or time.monotonic() - changed < 5:
        time.sleep(1)
        if (found := len(list(Path("store/busy").glob(".*.sum")))) != count:
            count, changed = found, time.monotonic()
        if time.monotonic() - changed > 300:
            raise RuntimeError(f"sleepyd has stopped at {count} sums")
    print(f"\n{count} sums of {megabytes('.*.sum'):.0f} MB were made in {changed - began:.0f} s,"
          f" of {megabytes('*.pb.gz'):.0f} MB of windows")


def page_seconds(address: str) -> float:
    began = time.perf_counter()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.addheaders = [("Authorization", f"Bearer {TOKEN}")]
    with direct.open(f"{address}report?service=busy&since={DAYS}d") as reply:
        reply.read()
    return time.perf_counter() - began


def main(build: Path, rounds: int) -> None:
    windows = plant()
    Path("token").write_text(TOKEN)
    Path("token").chmod(0o600)
    command = [build / "sleepyd", "--config", os.devnull, "--socket=s.sock", "--dir=store",
               "--keep-days=0", "--keep-size=0", "--listen=127.0.0.1:0", "--token-file=token"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as service:
        try:
            address = next(found[0] for line in service.stderr or ()
                           if (found := re.search(r"http://\S+/", line)))
            await_sums()
            report = [build / "sleepy", "report"]
            figures = paired(min(rounds, 3), {
                "report --since 14d": lambda: cost([*report, f"--since={DAYS}d", "store"]).seconds,
                "its page": lambda: page_seconds(address),
                "windows": lambda: DAYS * 8 * cost([*report, *windows[:MINUTES // 8]]).seconds,
            })
        finally:
            service.terminate()
    show("Reading 14 days; the windows' time is scaled up from three hours", "s", figures,
         at_most=dict.fromkeys(list(figures)[:2], 3))
