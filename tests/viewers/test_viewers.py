"""A recorded profile shows whole in the real pprof and the real speedscope."""
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("BUILD", HERE.parents[1] / "build"))
INLINED_SECONDS, LIBRARY_SECONDS = 0.6, 0.3


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, text=True,
                          capture_output=True, timeout=600)
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def build_app(folder):
    """Returns the name that the stripped library's hidden function should get."""
    gcc = ["gcc", "-O2", "-g", "-fno-optimize-sibling-calls"]
    run(*gcc, "-shared", "-fPIC", "-o", "libplain.so", HERE / "programs/library.c", cwd=folder)
    address = re.search(r"(\w+) t hidden_work", run("nm", folder / "libplain.so"))[1]
    run("strip", folder / "libplain.so")
    run(*gcc, "-o", "app", HERE / "programs/app.c", "-L.", "-lplain", "-Wl,-rpath,$ORIGIN",
        cwd=folder)
    return f"libplain.so+{int(address, 16):#x}"


def speedscope_weight(text):
    """Reads a cell such as `1.25s (40%)`. Returns nanoseconds, and those of its last digit."""
    clock = re.match(r"(\d+):(\d+) ", text)
    if clock:
        return (60 * int(clock[1]) + int(clock[2])) * 1e9, 1e9
    number, unit = re.match(r"([\d.]+)(\w+) ", text).groups()
    scale = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}[unit]
    return float(number) * scale, scale / 100


class Viewers(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.unnamed = build_app(folder)
        cls.profile = folder / "app.pb.gz"
        run(folder / "app", str(INLINED_SECONDS), str(LIBRARY_SECONDS),
            LD_PRELOAD=str(BUILD / "libsleepy.so"), SLEEPY_OUTPUT=str(cls.profile))
        # A profile needs no binary afterwards.
        (folder / "app").unlink()
        (folder / "libplain.so").unlink()
        cls.functions = ["main", "inlined_spin", "library_entry", cls.unnamed]

    def report(self, *options):
        rows = json.loads(run(BUILD / "sleepy", "report", "--by", "function", "--format", "json",
                              *options, self.profile))["rows"]
        return {row["function"]: row for row in rows}

    def pprof(self, *options):
        """Returns each function's total and self nanoseconds."""
        table = run("go", "tool", "pprof", "-top", "-unit=ns", "-nodefraction=0", *options,
                    self.profile, CGO_ENABLED="0")
        rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.+)$", table, re.M)
        return {name: (int(total), int(own)) for own, total, name in rows}

    def test_pprof_shows_the_cpu_time_that_the_program_used(self):
        shown = self.pprof("-sample_index=cpu")
        for name, seconds in (("inlined_spin", INLINED_SECONDS), (self.unnamed, LIBRARY_SECONDS)):
            self.assertAlmostEqual(shown[name][0] / 1e9, seconds, delta=0.12, msg=name)

    def test_pprof_agrees_with_the_report(self):
        shown, rows = self.pprof(), self.report()
        for name in self.functions:
            self.assertEqual(shown[name], (rows[name]["total"], rows[name]["self"]), name)

    def test_speedscope_agrees_with_the_report(self):
        frames = json.loads(run("node", HERE / "speedscope_frames.mjs", self.profile))
        rows = self.report()
        for name in self.functions:
            [frame] = [frame for frame in frames if frame["name"] == name]
            for column in ("total", "self"):
                weight, last_digit = speedscope_weight(frame[column])
                self.assertAlmostEqual(weight, rows[name][column], delta=last_digit, msg=name)
