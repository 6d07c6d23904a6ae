"""Builds, lints and runs the tests side by side, and goes on after a failure."""
import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from test_jobs import Job, Lane, run

BUILD = os.environ.get("BUILD", "build")
CPUS = len(os.sched_getaffinity(0))
# Each builds the project once or twice more, but for the last, which repeats e2e/test_hosts.
ONLY_WITH_ALL = ["sanitized", "threads", "fuzz", "install", "e2e/test_hosts_otherwise"]
ALONE = {"e2e/test_accuracy"}
ONLY_COMPUTING = {"fuzz", "install"}
# Started first, so that they do not end last.
LONGEST = ["e2e/test_hosts", "e2e/test_hosts_otherwise", "e2e/test_stacks", "e2e/test_tree",
           "html/test_inputs", "service/test_restarts", "symbolize/test_toolchains",
           "web/test_push"]


def make(name: str, lane: Lane, needs: list[Job], *targets: str) -> Job:
    command = ["make", "-s", "-k", f"-j{CPUS}", f"BUILD={BUILD}", "WERROR=1", *targets]
    return Job(name, command, lane, needs, has_tests=False)


def unit_tests(part: str, folder: str, pattern: str, build: Job) -> list[Job]:
    return [Job(f"{part}/{source.parent.name}/{source.stem}",
                [f"{folder}/{source.with_suffix('')}"], Lane.SPARE, [build])
            for source in sorted(Path("tests/unit").glob(f"*/{pattern}.c"))]


def python_test(module: Path, build: Job) -> Job:
    part = module.parent.name
    name = f"{part}/{module.stem}"
    lane = Lane.ALONE if name in ALONE else Lane.SPARE if part in ONLY_COMPUTING else Lane.TEST
    return Job(name, [sys.executable, "-B", "-m", "unittest", "discover", "-s", str(module.parent),
                      "-p", module.name], lane, [] if part == "install" else [build])


def all_jobs() -> list[Job]:
    build = make("build", Lane.TEST, [], "all", "test-tools")
    unit = make("unit/build", Lane.SPARE, [build], "unit-tests")
    sanitized = make("sanitized/build", Lane.SPARE, [], "sanitized")
    threads = make("threads/build", Lane.SPARE, [], "threads")
    modules = [python_test(module, sanitized if module.parent.name == "fuzz" else build)
               for module in sorted(Path("tests").glob("*/test_*.py"))
               if module.parent.name != "systems"]  # Those have scripts/test-systems.
    modules.sort(key=lambda job: (job.lane is Lane.ALONE, job.name not in LONGEST))
    return [build, sanitized, Job("lint", ["scripts/lint"], Lane.SPARE, [build], has_tests=False),
            unit, threads,
            *unit_tests("unit", BUILD, "*_test", unit),
            *unit_tests("sanitized", f"{BUILD}/sanitized", "*_test", sanitized),
            *unit_tests("threads", f"{BUILD}/threads", "shared_*_test", threads),
            *modules]


def part_of(job: Job) -> str:
    return job.name.split("/")[0]


def is_within(job: Job, name: str) -> bool:
    name = name.removeprefix("tests/").removesuffix(".py").rstrip("/")
    return f"{job.name}/".startswith(f"{name}/")


def with_needs(job: Job) -> set[Job]:
    return {job}.union(*map(with_needs, job.needs))


def choose_jobs() -> tuple[list[Job], bool]:
    jobs = all_jobs()
    parser = argparse.ArgumentParser(
        prog="scripts/test", description=__doc__,
        epilog=f"Parts: {' '.join(dict.fromkeys(map(part_of, jobs)))}")
    parser.add_argument("parts", nargs="*", metavar="PART",
                        help="a part, or one file of it, such as e2e/test_record")
    parser.add_argument("--all", action="store_true",
                        help=f"as CI does, also run {', '.join(ONLY_WITH_ALL)} and clang-tidy")
    parser.add_argument("--times", action="store_true", help="list each part's CPU time")
    options = parser.parse_args()
    for name in options.parts:
        if not any(is_within(job, name) for job in jobs):
            parser.error(f"there is no part '{name}'. {parser.epilog}")
    named = [job for job in jobs if any(is_within(job, name) for name in options.parts)]
    usual = [job for job in jobs
             if options.all or not any(is_within(job, name) for name in ONLY_WITH_ALL)]
    if not options.all:
        next(job for job in jobs if job.name == "lint").command.append("--quick")
    wanted = set[Job]().union(*map(with_needs, named or usual))
    return [job for job in jobs if job in wanted], options.times


def print_times(jobs: list[Job]) -> None:
    for part in dict.fromkeys(map(part_of, jobs)):
        print(f"{sum(job.cpu_seconds for job in jobs if part_of(job) == part):6.1f} s  {part}")


def main() -> int:
    jobs, shows_times = choose_jobs()
    passed = failed = skipped = 0
    failures = []
    for job in run(jobs, CPUS):
        assert job.tally
        passed += job.tally.passed
        failed += job.tally.failed
        skipped += job.tally.skipped
        if job.tally.failed:
            failures.append(job.name)
            print(job.output.rstrip())
        counts = f"{job.tally.passed} passed, " * job.has_tests
        counts += f"{job.tally.skipped} skipped, " * bool(job.tally.skipped)
        print(f"{'FAILED' if job.tally.failed else 'ok':6} {job.name} ({counts}"
              f"{job.seconds:.1f} s, {job.cpu_seconds:.1f} s of CPU)", flush=True)
    print()
    if shows_times:
        print_times(jobs)
    if skipped:
        print(f"{skipped} skipped")
    if failures:
        print(f"Failed parts: {' '.join(failures)}")
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with tempfile.TemporaryDirectory(prefix="sleepy-cache-") as cache:
        os.environ.update(BUILD=os.path.abspath(BUILD), CK_VERBOSITY="normal", XDG_CACHE_HOME=cache)
        sys.exit(main())
