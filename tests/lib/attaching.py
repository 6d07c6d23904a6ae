"""What the tests of attaching share, beside the harness of tests/e2e."""
import signal
import unittest
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import (  # noqa: F401
    NOBODY,
    ProductTest,
    Scratch,
    eventually,
    finish,
    printed,
    require_perf,
)
from profiles import Profile
from watched_sleep import watch_sleeps

HERE = Path(__file__).resolve().parents[1] / "attach"
WITHOUT_PERF = ["./refuse", "perf_event_open"]
SOURCES = {"refuse": "refuse.c", "target": HERE / "target.c", "touchy": HERE / "touchy.c"}
built = {}
IDLE_GAP = 0.1  # Between two polls of a process whose threads have all slept for long.


def status_of(pid, key):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(line.split()[1] for line in lines if line.startswith(f"{key}:"))


def go_on(program):
    """Lets a program that is at a `meet` run to the next one."""
    program.stdin.write("\n")
    program.stdin.flush()
    assert program.stdout.readline() == "\n", finish(program, None).err


def comments(profile, key):
    return {line.split("=", 1)[1] for line in profile.comments if line.startswith(f"{key}=")}


class AttachTest(ProductTest):
    def setUp(self):
        super().setUp()
        watch_sleeps(self)
        for name, source in SOURCES.items():
            if name not in built:
                built[name] = self.scratch.build(source).read_bytes()
            (self.scratch.dir / name).write_bytes(built[name])
            (self.scratch.dir / name).chmod(0o755)

    @contextmanager
    def waiting(self, argv, **options):
        """Starts a program, and lets it run to its first `meet`."""
        with self.scratch.start(argv, stdin=-1, **options) as program:
            self.assertEqual(program.stdout.readline(), "\n")
            yield program

    def is_collecting(self, others=()):
        with suppress(OSError):
            ours = set(self.scratch.collectors()) - set(others)
            maps = [Path(f"/proc/{pid}/maps").read_text() for pid in ours]
            return any("memfd:sleepy" in text for text in maps)

    @contextmanager
    def attached(self, pid, *flags, launcher=(), **options):
        """Afterwards it ends `sleepy` with Ctrl-C, and gives it its `profile`."""
        path = self.scratch.new_output()
        argv = [*launcher, "sleepy", "record", "--pid", pid, "-o", path, *flags]
        with self.scratch.start(argv, **options) as sleepy:
            sleepy.path = path
            eventually(lambda: self.is_collecting() or sleepy.poll() is not None, "the attach")
            yield sleepy
            sleepy.send_signal(signal.SIGINT)
            finish(sleepy)
        eventually(lambda: not self.scratch.collectors(), "the collector to end")
        sleepy.profile = Profile(path)

    def watch(self, steps, *flags, before="", **options):
        """The profile of ./target while it takes these steps, and what it printed."""
        argv = ["./target", *f"{before} clock start meet {steps} clock end meet".split()]
        with self.waiting(argv) as program:
            with self.attached(program.pid, *flags, **options) as sleepy:
                go_on(program)
            return sleepy.profile, finish(program).err

    def assert_near(self, found, truth, samples_per_second=250, gap=0.03):
        """For seconds within a thread: five standard errors, and the edges of a few periods."""
        self.assertAlmostEqual(found, truth, delta=gap + 2.5 * (truth / samples_per_second) ** 0.5)

    def assert_nap(self, profile, output, caller, **options):
        self.assert_near(profile.wall(caller, "nap"), printed("took", output)["nap"], **options)

    def assert_cpu_adds_up(self, profile, output):
        clock = printed("clock", output)
        self.assertAlmostEqual(profile.cpu(), clock["end"] - clock["start"], delta=0.03)


def for_each_engine(test):
    """Runs it with perf, and where a seccomp filter forbids that."""

    def run(self: unittest.TestCase):
        for launcher in (WITHOUT_PERF, ()):
            with self.subTest(launcher=launcher):
                if not launcher:
                    require_perf()
                test(self, launcher)

    return run
