"""A running sleepyd for the benchmarks, and what all of its processes use."""
import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from compare import output


class Collector:
    def __init__(self, build: Path, pid: int) -> None:
        self.build, self.pid = build, pid
        self.env = dict(LD_PRELOAD=str(build / "libsleepy.so"), SLEEPY_SOCKET="s.sock")

    def processes(self) -> list[Path]:
        """The front, then its worker, then the symbolizer."""
        found = [Path(f"/proc/{self.pid}")]
        for process in found:
            with suppress(OSError):
                children = (process / f"task/{process.name}/children").read_text().split()
                found += [Path(f"/proc/{child}") for child in children]
        return found

    def cpu_seconds(self) -> float:
        total = 0.0
        for process in self.processes():
            with suppress(OSError):
                reaped = (process / "stat").read_text().rpartition(")")[2].split()[13:15]
                total += sum(map(int, reaped)) / os.sysconf("SC_CLK_TCK")
                total += int((process / "schedstat").read_text().split()[0]) / 1e9
        return total

    def megabytes(self) -> float:
        """Resident in the front and the worker; the symbolizer holds the debug information."""
        pages = sum(int((one / "statm").read_text().split()[1]) for one in self.processes()[:2])
        return pages * os.sysconf("SC_PAGE_SIZE") / 2**20

    def descriptors(self) -> int:
        return sum(len(os.listdir(process / "fd")) for process in self.processes()[:2])

    def status(self) -> dict[str, Any]:
        command = [self.build / "sleepy", "status", "--socket", "s.sock", "--format", "json"]
        return json.loads(output(command))

    def windows(self) -> int:
        return int(self.status()["figures"]["windows_written"])

    def await_window(self, windows_before: int) -> None:
        """Until the services that have just ended are written."""
        time.sleep(0.7)
        while self.windows() == windows_before:
            time.sleep(0.2)


@contextmanager
def collector(build: Path, *flags: str) -> Iterator[Collector]:
    command = [build / "sleepyd", "--config", os.devnull, "--socket", "s.sock", "--dir", "store"]
    with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr
            process.stderr.readline()
            yield Collector(build, process.pid)
        finally:
            process.terminate()
            process.communicate()
