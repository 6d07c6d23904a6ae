"""Profiles with a timeline, put together by formats/pprof/pprof.proto with none of the product's
code."""
import gzip
import struct
import zlib

from reading import MS, Recording, field, varint

ONE_WAIT, CONTINUES, COARSE, HAS_WAKER = 1, 2, 4, 8
START = 1_700_000_000  # 2023-11-14T22:13:20Z
PERIOD = 4


def scramble(value):
    for _ in range(2):
        value = (value ^ value >> 31) * 0x9E3779B97F4A7C15 % 2**64
    return value ^ value >> 29


def packed(number, values, is_signed=False):
    zigzag = [2 * abs(value) - (value < 0) if is_signed else value for value in values]
    return field(number, b"".join(map(varint, zigzag)))


class Timed(Recording):
    """Each thread goes on from where it was. Times are in ms, and a stack is text, root first."""

    def __init__(self, start=START, step=0, comments=("engine=timer", "command=./app")):
        super().__init__(comments=comments)
        self.start, self.step = round(start * 10**9), step
        self.numbers, self.slices, self.clocks, self.lifetimes = {}, [], {}, []

    def do(self, stack, time, state="running", flags=0, tid=1, waker=0, **labels):
        """A stack of None lets the time pass."""
        start = self.clocks.get(tid, 0)
        self.clocks[tid] = start + time
        if stack:
            key = (stack, state, (("tid", tid), *labels.items()))
            self.slices.append((tid, start, time, self.numbers.setdefault(key, len(self.numbers)),
                                flags | HAS_WAKER * bool(waker), waker))
        return self

    def wait(self, stack, time, state="futex", **labels):
        return self.do(stack, time, state, ONE_WAIT, **labels)

    def rounds(self, count, *steps, **labels):
        for _ in range(count):
            for step in steps:
                self.do(*step, **labels)
        return self

    def lived(self, pid, command, start, end, parent=0):
        self.lifetimes.append(b"".join(
            field(number, value) for number, value in enumerate(
                (pid, command.split()[0].encode(), command.encode(), start * 1000,
                 (end - start) * 1000, parent), 1)))
        return self

    def add_samples(self):
        """Returns their digest."""
        times, digest = [0] * len(self.numbers), 0
        for _, _, time, number, _, _ in self.slices:
            times[number] += time
        for (stack, state, labels), time in zip(self.numbers, times):
            count = 0 if state == "runnable" else max(time // PERIOD, 1)
            self.waited(stack.split()[::-1], count, state, time * MS, **dict(labels))
            for value in (count, time * MS * (state == "running"), time * MS):
                digest = scramble((scramble(digest) + value + 1) % 2**64) % 2**32
        return digest

    def message(self, digest, version):
        used, samples, gaps, end, last = {}, [], [], 0, 0
        slices = sorted(self.slices)
        for _, start, time, number, _, _ in slices:
            step = used.get(number, 0) - last
            samples.append(2 + 2 * abs(step) - (step < 0) if number in used else 0)
            last = used.setdefault(number, len(used) + 1)
            gaps.append(start - end)
            end = start + time
        order, wakers = [0, *used], [0, *(it[5] for it in slices if it[5])]
        facts = (self.start, max(self.clocks.values()) * MS, PERIOD * MS, self.step * MS, MS)
        return b"".join([
            field(1, version), field(2, len(used)), b"\x1d", struct.pack("<I", digest),
            *(field(number, value) for number, value in enumerate(facts, 4)),
            packed(10, [b - a for a, b in zip(order, order[1:])], True), packed(11, samples),
            packed(12, gaps, True), packed(13, [it[2] for it in slices]),
            packed(14, [it[4] for it in slices]), *(field(17, it) for it in self.lifetimes),
            packed(18, [b - a for a, b in zip(wakers, wakers[1:])], True)])

    def gzipped(self, version=1, spoil=lambda timeline: timeline):
        before = self.body, dict(self.frames), dict(self.modules)
        timeline = self.message(self.add_samples(), version)
        self.add(9, self.start)
        self.add(10, max(self.clocks.values()) * MS)
        content = self.plain()
        self.body, self.frames, self.modules = before
        timeline = spoil(timeline + struct.pack("<I", zlib.crc32(timeline)))
        chunks = [timeline[at:at + 2**20] for at in range(0, len(timeline), 2**20)]
        return gzip.compress(content + b"".join(field(1016, chunk) for chunk in chunks), 1)


IDLE, ANSWER = ("main#1 poll#10", 8, "poll"), ("main#2 compute#20", 4)


def event_loop(**options):
    """Stalls from 1.2 to 1.36 s, waits from 2.56 to 2.76 s, and ends at 3.96 s."""
    profile = Timed(**options).rounds(100, IDLE, ANSWER)
    profile.rounds(20, ("main#3 rebuild#30 compute#20", 4), ("main#3 rebuild#30 compute#21", 4))
    profile.rounds(100, IDLE, ANSWER).wait("main#2 save#40", 200, "fsync")
    return profile.rounds(100, IDLE, ANSWER)


def whole_run():
    """One that began and ended within its recording."""
    return Timed(comments=("engine=timer", "command=./app", "run=whole"))


def relay():
    """The first thread starts a worker, waits 600 ms for it, and ends at 1 s. A third thread
    computes throughout."""
    profile = whole_run().do("main#1 prepare#10", 100)
    profile.wait("main#2 collect#11", 600, waker=2, wait_kind="condition", wait_object="done")
    profile.do("main#3 finish#12", 300)
    profile.do(None, 100, tid=2).do("work#20", 400, tid=2, thread="worker")
    profile.wait("work#21", 200, "fsync", tid=2, thread="worker", wait_kind="file",
                 wait_object="/data/log")
    profile.wait("work#22", 300, tid=2, thread="worker", wait_kind="condition")
    return profile.do("index#30", 1000, tid=3, thread="indexer")
