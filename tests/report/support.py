"""Runs `sleepy` on pprof files that are put together here, with none of the product's code."""
import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SLEEPY = Path(os.environ.get("BUILD", ROOT / "build")) / "sleepy"
MS = 10**6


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


class SleepyTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def save(self, content, name="profile.pb.gz"):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.gzipped() if isinstance(content, Pprof) else content)
        return path

    def sleepy(self, *arguments, status=0, stdout=subprocess.PIPE, stdin=b""):
        done = subprocess.run([SLEEPY, *arguments], input=stdin, stdout=stdout,
                              stderr=subprocess.PIPE, timeout=300)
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
