"""Hand-made profiles of made-up sources. Their fingerprints follow docs/reference/diff.md, with
none of the product's code, so a change to the stored form cannot go unnoticed."""
import json
import re
import string
import zlib

from reading import (  # noqa: F401
    MS, ROOT, SLEEPY, TICK_CLOCK, Pprof, Recording, SleepyTest, message)

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"
GOLDEN = 0x9E3779B97F4A7C15


def digits(value, count):
    return "".join(DIGITS[value >> 6 * place & 63] for place in reversed(range(count)))


def sketch(text):
    def rank(word, slot):
        mixed = (slot << 32 | zlib.crc32(word.encode())) * GOLDEN % 2**64
        return (mixed ^ mixed >> 32) * GOLDEN % 2**64 >> 32
    words = re.findall(r"\w+", text)
    return sum(min((rank(word, slot) for word in words), default=7) % 8 << 3 * (15 - slot)
               for slot in range(16))


def line_items(text, sampled):
    """The stored item of each sampled line and its neighbours, by line."""
    filled = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    items = {}
    for at, (number, line) in enumerate(filled):
        if any(near in sampled for near, _ in filled[max(at - 3, 0):at + 4]):
            item = digits(zlib.crc32("".join(line.split()).encode()), 3)
            items[number] = f"*{item}{digits(sketch(line), 8)}" if number in sampled else item
    return items


def fingerprint(path, text, sampled):
    items = "".join(f"@{number}:{item}" for number, item in line_items(text, sampled).items())
    return f"#source.1={len(text.encode()) << 32 | zlib.crc32(text.encode()):x} b {items} {path}"


class Version(Pprof):
    """A profile of one source, in which each function starts with `void NAME`."""

    def __init__(self, text="", path="/src/app.c", fingerprints=True, **options):
        super().__init__(**options)
        self.text, self.path, self.fingerprints = text, str(path), fingerprints
        self.sampled = set()

    def frame(self, name, line=0, path=None, start=0):
        function = self.add_entry(5, self.string(name), 0, self.string(path or ""), start)
        return self.add_entry(4, 0, 0, message(function, line))

    def at(self, line):
        """A frame at the line with this number, or the first that holds this text."""
        lines = self.text.split("\n")
        if isinstance(line, str):
            line = next(number for number, text in enumerate(lines, 1) if line in text)
        start = max(number for number in range(1, line + 1) if lines[number - 1].startswith("void"))
        self.sampled.add(line)
        return self.frame(re.match(r"void (\w+)", lines[start - 1])[1], line, self.path, start)

    def spend(self, count, *stack, weight=MS):
        """The stack is leaf first, and holds what at() takes, or tuples that frame() takes."""
        frames = [self.frame(*one) if isinstance(one, tuple) else self.at(one) for one in stack]
        return self.sample(frames, count, count * weight)

    def plain(self):
        if self.fingerprints and self.sampled:
            self.add(13, self.string(fingerprint(self.path, self.text, self.sampled)))
        return super().plain()


class DiffTest(SleepyTest):
    def pair(self, old, new):
        """Saves both sides; a list of profiles becomes a folder of runs."""
        paths = []
        for name, side in (("old", old), ("new", new)):
            if isinstance(side, list):
                for number, run in enumerate(side):
                    self.save(run, f"{name}{len(side)}/{number}.pb.gz")
                paths.append(self.folder / f"{name}{len(side)}")
            else:
                paths.append(self.save(side, f"{name}.pb.gz"))
        return paths

    def diff(self, old, new, *flags):
        return json.loads(self.sleepy("diff", "--format", "json", *flags, *self.pair(old, new))[0])

    def diff_text(self, old, new, *flags):
        return self.sleepy("diff", *flags, *self.pair(old, new))[0]
