"""Builds programs, covers them as an ordinary user, and reads tracefiles."""
import re
import subprocess
import unittest
from pathlib import Path

from harness import Scratch

HERE = Path(__file__).resolve().parents[1] / "cover"
PROGRAMS = HERE / "programs"
COMPILERS = {".c": "gcc", ".cc": "g++", ".f90": "gfortran", ".rs": "rustc"}


class Tracefile:
    """`lines` and `functions` hold hits, by a file's base name."""

    def __init__(self, path):
        self.lines, self.functions = {}, {}
        for record in path.read_text().splitlines():
            kind, _, fields = record.partition(":")
            first, _, second = fields.partition(",")
            if kind == "SF":
                lines = self.lines.setdefault(Path(fields).name, {})
                functions = self.functions.setdefault(Path(fields).name, {})
            elif kind == "DA":
                lines[int(first)] = int(second)
            elif kind == "FNDA":
                functions[second] = int(first)


def marked(source, word):
    """The lines of a program that end in a comment of this word."""
    lines = (PROGRAMS / source).read_text().splitlines()
    return {n for n, line in enumerate(lines, 1) if re.search(rf"(//|!) {word}$", line)}


class CoverTest(unittest.TestCase):
    launcher = ()

    def setUp(self):
        self.scratch = Scratch()
        self.addCleanup(self.scratch.remove)
        self.output = self.scratch.dir / "out.info"

    def tool(self, *command):
        return subprocess.check_output(command, cwd=self.scratch.dir, text=True)

    def build(self, source, *flags, name="app", compiler=None):
        compiler = compiler or COMPILERS[Path(source).suffix]
        self.tool(compiler, "-g", PROGRAMS / source, "-o", name, *flags)
        return self.scratch.dir / name

    def command(self, *command, flags=()):
        return [*self.launcher, "sleepy", "cover", "-o", self.output, *flags, "--", *command]

    def cover(self, *command, flags=(), **options):
        done = self.scratch.run(self.command(*command, flags=flags), **options)
        done.found = Tracefile(self.output) if self.output.exists() else None
        return done

    def assert_marks(self, found, source):
        """Lines marked RAN did. Those marked NEVER did not."""
        lines = found.lines[source]
        expected = {n: 1 for n in marked(source, "RAN")} | {n: 0 for n in marked(source, "NEVER")}
        self.assertTrue(expected)
        self.assertEqual({n: lines.get(n) for n in expected}, expected)
