"""What the tests of the formats share, on top of the report tests' hand-made pprof files."""
import os
import re
import subprocess
from pathlib import Path

from reading import SLEEPY, Pprof, SleepyTest, message

HERE = Path(__file__).resolve().parents[1] / "formats"

__all__ = ["HERE", "SLEEPY", "FormatTest", "Pprof", "message", "pprof_top", "run"]


def run(*command, cwd=None, **variables):
    done = subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, text=True,
                          capture_output=True, timeout=600)
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}: {done.stderr}")
    return done.stdout


def pprof_top(path, *options):
    """Each function's total and self value, as the real pprof shows them."""
    table = run("go", "tool", "pprof", "-top", "-nodefraction=0", *options, path, CGO_ENABLED="0")
    rows = re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+% +(.+)$", table, re.M)
    return {name: (int(total), int(own)) for own, total, name in rows}


class FormatTest(SleepyTest):
    def input(self, content):
        """Its name says nothing of its format."""
        return self.save(content.encode() if isinstance(content, str) else content, "input")

    def stacks(self, *arguments):
        lines = self.sleepy("export", "--to", "folded", "-o", "-", *arguments)[0].splitlines()
        return {stack: int(count) for stack, _, count in (line.rpartition(" ") for line in lines)}

    def assert_refused(self, content, *causes):
        path = self.input(content)
        self.assert_fails(["report", path], path, *causes)

    def compile(self, name, *arguments):
        run("gcc", "-o", name, *arguments, cwd=self.folder)
        return self.folder / name
