"""Runs the product on real processes, in a scratch folder and never as root."""
import math
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from contextlib import contextmanager, suppress
from itertools import dropwhile
from pathlib import Path

from profiles import Profile

HERE = Path(__file__).resolve().parents[1] / "e2e"
ROOT = HERE.parent.parent
PROGRAMS = HERE / "programs"
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
NOBODY = dict(user=65534, group=65534, extra_groups=[]) if os.geteuid() == 0 else {}
PERIOD = 0.004
PATIENCE = 120  # Seconds. It only ends a hang; no test depends on how long something takes.


# A shell starts background jobs with SIGINT ignored, and our children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def eventually(probe, what):
    start = time.monotonic()
    while not (found := probe()):
        waited = time.monotonic() - start
        if waited > PATIENCE:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(min(0.02 + waited / 10, 0.2))
    return found


def require_perf():
    if int(Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 2:
        raise unittest.SkipTest("perf_event_paranoid forbids the perf engine")


def find_source(name):
    return PROGRAMS / name if (PROGRAMS / name).exists() else ROOT / "examples" / name


def site(source, name):
    """The (file, line) of the program's `SITE:name` comment."""
    lines = find_source(source).read_text().splitlines()
    return source, next(n for n, line in enumerate(lines, 1) if re.search(rf"SITE:{name}\b", line))


def printed(word, output):
    """The lines `WORD NAME NUMBER` that a program printed about itself."""
    return {
        name: float(number) for name, number in re.findall(rf"^{word} (\S+) (\S+)$", output, re.M)
    }


class Scratch:
    compiled = {}  # Programs by their command, as most tests of a file build the same.

    def __init__(self):
        self.dir = Path(tempfile.mkdtemp(prefix="sleepy-test-"))
        self.dir.chmod(0o777)
        self.bin = self.dir / "bin"
        self.bin.mkdir()
        for name in ("libsleepy.so", "sleepyd", "sleepy"):
            shutil.copy(BUILD / name, self.bin)
        self.preload = dict(LD_PRELOAD=self.bin / "libsleepy.so")
        self.runs = 0

    def remove(self):
        shutil.rmtree(self.dir)

    def build(self, source, *flags, name=None, compiler=None):
        source = find_source(source)
        compiler = compiler or ("g++" if source.suffix == ".cc" else "gcc")
        program = self.dir / (name or source.stem)
        usual = ["-O2", "-g", "-pthread", "-D_GNU_SOURCE", "-fno-optimize-sibling-calls"]
        command = tuple(map(str, [compiler, *usual, f"-I{ROOT}", source, *flags]))
        if command in self.compiled:
            program.unlink(missing_ok=True)  # As a linker does.
            program.write_bytes(self.compiled[command])
            program.chmod(0o755)
            return program
        before = {program, *self.dir.iterdir()}
        subprocess.run([*command, "-o", program], check=True)
        reads_only_the_tree = source.is_relative_to(ROOT) and not any(
            tempfile.gettempdir() in str(flag) for flag in flags)
        if reads_only_the_tree and before == set(self.dir.iterdir()):
            self.compiled[command] = program.read_bytes()
        return program

    @contextmanager
    def start(self, argv, env=None, **options):
        """Kills the process's group afterwards, if it is still running."""
        env = {
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "HOME": self.dir,
            "TMPDIR": self.dir,
            "XDG_CACHE_HOME": self.bin / "cache",  # Not among the files that tests look at.
            "XDG_RUNTIME_DIR": self.dir,
            "LANG": "C.UTF-8",
            **(env or {}),
        }
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "cwd": self.dir,
            **NOBODY,
            **options,
        }
        with subprocess.Popen(
            [str(word) for word in argv],
            env={key: str(env[key]) for key in env},
            errors="replace",
            start_new_session=True,
            **options,
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)

    def run(self, argv, env=None, status=0, **options):
        with self.start(argv, env, **options) as process:
            return finish(process, status)

    def new_output(self):
        self.runs += 1
        return self.dir / f"run{self.runs}.pb.gz"

    def profile(self, argv, env=None, launcher=(), **options):
        """Runs a program under the preload; a launcher before it runs without. Returns the
        process, with its `profile` as the collector left it."""
        path = self.new_output()
        settings = {**self.preload, "SLEEPY_OUTPUT": path, **(env or {})}
        if settings.get("SLEEPY_ENGINE") == "perf" or settings.get("SLEEPY_HZ", 0) > 1000:
            require_perf()
        if launcher:
            argv = [*launcher, "env", *(f"{key}={value}" for key, value in settings.items()), *argv]
        process = self.run(argv, None if launcher else settings, **options)
        eventually(lambda: not self.collectors(), "the collector to end")
        process.profile = Profile(path)
        return process

    def collectors(self, forked=False):
        """The ids of this folder's running collectors, or of the processes that they forked."""
        parents = {}
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (entry / "exe").readlink() == self.bin / "sleepyd":
                    parents[int(entry.name)] = int((entry / "stat").read_text().split()[3])
        return [pid for pid, parent in parents.items() if (parent in parents) == forked]

    @contextmanager
    def service(self, *flags):
        socket = self.dir / "service.sock"
        with self.start(["sleepyd", "--socket", socket, "--dir", "store", *flags]) as service:
            assert "listening" in service.stderr.readline()
            service.env = {**self.preload, "SLEEPY_SOCKET": socket}
            yield service

    def stored(self, service="*"):
        return [Profile(path) for path in sorted((self.dir / "store").glob(f"{service}/*.pb.gz"))]


def finish(process, status=0):
    """Waits, and checks the exit status as a shell gives it."""
    process.out, process.err = process.communicate(timeout=PATIENCE)
    found = process.returncode if process.returncode >= 0 else 128 - process.returncode
    if status not in (None, found):
        raise AssertionError(f"{process.args} ended with {found}, not {status}: {process.err}")
    return process


class ProductTest(unittest.TestCase):
    def setUp(self):
        self.scratch = Scratch()
        self.addCleanup(self.scratch.remove)

    def assert_share(self, part, whole, truth_percent, samples, slack=0.015):
        """Within five standard errors, and some slack for the edges of what a program times."""
        share = min(max(truth_percent / 100, 0.02), 0.98)
        error = math.sqrt(share * (1 - share) / samples)
        self.assertAlmostEqual(part / whole, truth_percent / 100, delta=slack + 5 * error)

    def assert_sites(self, done, metric, source, names, slack=0.015, **labels):
        """Compares the shares of a program's sites with the `truth` lines that it printed."""
        profile, truth = done.profile, printed("truth", done.err)
        samples = sum(
            sample.values["samples"] for sample in profile.select(**labels) if sample.values[metric]
        )
        self.assertGreater(samples, 300)
        for name in names:
            with self.subTest(site=name):
                self.assert_share(
                    profile.total(metric, site=site(source, name), **labels),
                    profile.total(metric, **labels),
                    truth[name],
                    samples,
                    slack,
                )

    def assert_stacks(self, profile, leaf, callers, metric="cpu"):
        """Every sample in `leaf` reaches the root through these callers, and there are some.
        The cost of a stop that a poll caught ending is no sample, and has only its leaf."""
        samples = [sample for sample in profile.select(leaf)
                   if sample.values[metric] and sample.values["samples"]]
        self.assertGreater(sum(sample.values["samples"] for sample in samples), 5)
        for sample in samples:
            _, *above = dropwhile(lambda name: name != leaf, sample.functions)
            self.assertEqual(above[: len(callers)], callers)
            self.assertNotIn("[truncated]", above)
