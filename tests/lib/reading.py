"""Runs `sleepy` on pprof files that are put together here, with none of the product's code."""
import gzip
import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SLEEPY = Path(os.environ.get("BUILD", ROOT / "build")) / "sleepy"
TICK_CLOCK = ROOT / "tests/report/tick_clock.c"  # For programs that spin to be sampled.
os.environ["SLEEPY_CACHE"] = "0"  # Nothing is written to the user's home.
MS = 10**6
START = ["__libc_start_call_main", "__libc_start_main", "_start"]


def varint(number):
    number %= 2**64
    groups = [number >> shift & 0x7F for shift in range(0, max(number.bit_length(), 1), 7)]
    return bytes([group | 0x80 for group in groups[:-1]] + groups[-1:])


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(*values):
    """Numbers the fields from 1. A list repeats its field."""
    return b"".join(field(number, item) for number, value in enumerate(values, 1)
                    for item in (value if isinstance(value, list) else [value]))


class Pprof:
    """Its ids are sparse and its lists unpacked, as other producers' may be."""

    def __init__(self, types=("samples/count", "cpu/nanoseconds"), comments=()):
        self.strings = {"": 0}
        self.last_id = 0
        self.body = b""
        for kind in types:
            self.add(1, message(*map(self.string, kind.split("/"))))
        for comment in comments:
            self.add(13, self.string(comment))

    def add(self, number, value):
        self.body += field(number, value)

    def add_entry(self, number, *values):
        self.last_id += 7
        self.add(number, message(self.last_id, *values))
        return self.last_id

    def string(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def mapping(self, path, start, limit, offset):
        return self.add_entry(3, start, limit, offset, self.string(path))

    def line(self, frame):
        name, _, line = frame.partition("#")
        file = "/src/app.c" if line else ""
        function = self.add_entry(5, self.string(name), 0, self.string(file))
        return message(function, int(line or 0))

    def location(self, *frames, mapping=0, address=0):
        """Each frame is `name` or `name#line`, the innermost inlined call first."""
        return self.add_entry(4, mapping, address, [self.line(frame) for frame in frames])

    def sample(self, stack, *values):
        """The stack is leaf first, and holds frames or the ids of locations."""
        ids = [entry if isinstance(entry, int) else self.location(entry) for entry in stack]
        self.add(2, message(ids, list(values)))
        return self

    def plain(self):
        return self.body + b"".join(field(6, text.encode(errors="surrogateescape"))
                                    for text in self.strings)

    def gzipped(self):
        return gzip.compress(self.plain())


class Recording(Pprof):
    """As Sleepy writes them. A frame is `name[#line][*address][@module][ file]`."""

    def __init__(self, types=("samples/count", "cpu/nanoseconds", "wall/nanoseconds"),
                 comments=("engine=timer",)):
        super().__init__(types, comments)
        self.frames, self.modules = {}, {}

    def frame(self, text):
        if text not in self.frames:
            name, line, address, module, file = re.fullmatch(
                r"(.*?)(?:#(\d+))?(?:\*(0x\w+))?(?:@(\S+))?(?: (/.*))?", text, re.S).groups()
            module = module or "/src/app"
            if module not in self.modules:
                self.modules[module] = self.mapping(module, 0, 2**20, 0)
            file = file or ("/src/app.c" if line else "")
            function = self.add_entry(5, self.string(name), 0, self.string(file))
            self.frames[text] = self.add_entry(4, self.modules[module], int(address or "0", 16),
                                               message(function, int(line or 0)))
        return self.frames[text]

    def waited(self, stack, count, state, time=None, **labels):
        time = time or count * 4 * MS
        labels = dict(process="app", thread="app", pid=1, tid=1, state=state) | labels
        fields = [message(self.string(key), *((0, value) if isinstance(value, int)
                                              else (self.string(value),)))
                  for key, value in labels.items()]
        values = [count, time if state == "running" else 0, time]
        self.add(2, message([self.frame(frame) for frame in stack], values, fields))
        return self

    def ran(self, stack, count, **more):
        return self.waited(stack, count, "running", **more)


class Counts(Recording):
    """An exact profile."""

    def __init__(self):
        super().__init__(["calls/count", "wall/nanoseconds"], ["mode=calls"])

    def called(self, stack, calls, self_ms):
        labels = [message(self.string("thread"), self.string("app"))]
        frames = [self.frame(frame) for frame in stack.split()]
        self.add(2, message(frames, [calls, round(self_ms * MS)], labels))
        return self


def counted(puts=1000):
    """`walk` recurs, and `nothing` takes no time."""
    return (Counts().called("main#1", 1, 0)
            .called("walk#10 main#2", 2, 18)
            .called("walk#10 walk#11 main#2", 8, 80)
            .called("Log::put#20 walk#12 walk#11 main#2", 20, 2)
            .called("Log::put#20 main#3", puts, puts / 10)
            .called("nothing#30 main#4", 7, 0))


class SleepyTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, content, name="profile.pb.gz"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.gzipped() if isinstance(content, Pprof) else content)
        return path

    def sleepy(self, *arguments, status=0, stdout=subprocess.PIPE, stdin=b"", env=None):
        done = subprocess.run([SLEEPY, *arguments], input=stdin, stdout=stdout,
                              stderr=subprocess.PIPE, timeout=300, env=env or {})
        self.assertEqual(done.returncode, status, done.stderr)
        return (done.stdout or b"").decode(), done.stderr.decode()

    def text(self, *arguments):
        return self.sleepy("report", *arguments)[0]

    def json(self, *arguments):
        return json.loads(self.text("--format", "json", *arguments))

    def totals(self, *arguments):
        rows = self.json("--by", "function", *arguments)["rows"]
        return {row["function"]: (row["total"], row["self"]) for row in rows}

    def assert_fails(self, arguments, *words, status=1):
        out, err = self.sleepy(*arguments, status=status)
        self.assertEqual((out, len(err.splitlines())), ("", 1), err)
        for word in words:
            self.assertIn(str(word), err)
