"""Commands that run side by side, each once what it needs is done, and their counts of tests."""
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from typing import IO


class Lane(Enum):
    TEST = "sleeps for much of its time, so there are more of these than CPUs"
    SPARE = "only computes, so it runs at a low priority, in the time that tests leave"
    ALONE = "measures shares of time, which other work would skew"


@dataclass
class Tally:
    passed: int = 0
    failed: int = 0
    skipped: int = 0


@dataclass(eq=False)
class Job:
    name: str
    command: list[str]
    lane: Lane
    needs: list["Job"] = field(default_factory=list)
    has_tests: bool = True
    tally: Tally | None = None  # Once it has ended; likewise the rest.
    output: str = ""
    seconds: float = 0
    cpu_seconds: float = 0


def count_tests(output: str) -> Tally:
    """From the summary of Check or of unittest."""
    def last(pattern: str) -> int:
        return int(["0", *re.findall(pattern, output, re.M)][-1])

    ran = last(r"^\d+%: Checks: (\d+)") + last(r"^Ran (\d+) tests? in ")
    failed = (last(r"^\d+%: .* Failures: (\d+)") + last(r"^\d+%: .* Errors: (\d+)")
              + last(r"^FAILED \(failures=(\d+)") + last(r"^FAILED \(.*errors=(\d+)"))
    skipped = (last(r"^(?:OK|FAILED) \(.*skipped=(\d+)")
               + last(r"^(?:OK|FAILED) \(.*expected failures=(\d+)"))
    return Tally(max(0, ran - failed - skipped), failed, skipped)


def judge(job: Job, status: int) -> Tally:
    """A job that fails without naming a test, or finds no tests, counts as one failure."""
    tally = count_tests(job.output) if job.has_tests else Tally()
    if status or (job.has_tests and tally == Tally()):
        tally.failed = max(tally.failed, 1)
    return tally


@dataclass
class Running:
    job: Job
    process: subprocess.Popen[bytes]
    log: IO[bytes]
    start: float


def start(job: Job, gives_way: bool) -> Running:
    log = tempfile.TemporaryFile()
    prefix = ["nice", "-n", "10"] if gives_way else ["env"]
    process = subprocess.Popen([*prefix, *job.command], stdin=subprocess.DEVNULL, stdout=log,
                               stderr=log, preexec_fn=os.setpgrp)
    return Running(job, process, log, time.monotonic())


def wait_for_one(running: dict[int, Running]) -> Job:
    pid, status, usage = os.wait4(-1, 0)
    if pid not in running:  # An orphan, where this is a container's first process.
        return wait_for_one(running)
    ended = running.pop(pid)
    ended.process.returncode = status
    job = ended.job
    with ended.log:
        ended.log.seek(0)
        job.output = ended.log.read().decode(errors="replace")
    job.seconds = time.monotonic() - ended.start
    job.cpu_seconds = usage.ru_utime + usage.ru_stime
    job.tally = judge(job, status)
    return job


def may_start(job: Job, busy: list[Lane], cpus: int) -> bool:
    if Lane.ALONE in busy or any(need.tally is None for need in job.needs):
        return False
    if job.lane is Lane.ALONE:
        return not busy
    return busy.count(job.lane) < (2 * cpus + 1 if job.lane is Lane.TEST else cpus)


def run(jobs: list[Job], cpus: int) -> Iterator[Job]:
    """Starts the jobs in their order as far as may be, and yields each as it ends."""
    waiting, running = list(jobs), dict[int, Running]()
    has_sleepers = any(job.lane is Lane.TEST and job.has_tests for job in jobs)
    try:
        while waiting or running:
            for job in list(waiting):
                if may_start(job, [each.job.lane for each in running.values()], cpus):
                    waiting.remove(job)
                    started = start(job, gives_way=job.lane is Lane.SPARE and has_sleepers)
                    running[started.process.pid] = started
            yield wait_for_one(running)
    finally:
        for group in running:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGINT)
        for each in running.values():
            each.process.wait()
