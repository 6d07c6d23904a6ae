"""gperftools' CPU and heap profiles: made by hand, and by the real library."""
import gzip
import struct

from converting import HERE, FormatTest, run
from reading import TICK_CLOCK

MAPS = b"""\
00010000-00020000 r-xp 00002000 08:01 12    /lib/libc.so.6
00400000-00401000 r--p 00000000 08:01 11    /opt/my app
00401000-00402000 r-xp 00001000 08:01 11    /opt/my app
"""


def cpu_profile(*records, words="<Q", maps=MAPS):
    """A record is a count and then addresses, leaf first. The period is 10 ms."""
    numbers = [0, 3, 0, 10000, 0]
    for count, *stack in (*records, (0, 0)):
        numbers += [count, len(stack), *stack]
    return b"".join(struct.pack(words, number) for number in numbers) + maps


class Cpu(FormatTest):
    def test_each_word_size_and_byte_order(self):
        for words in ("<Q", ">Q", "<I", ">I"):
            content = cpu_profile((2, 0x10008, 0x401011), (1, 0x999), (3, 0x10008, 0x401011),
                                  words=words)
            for saved in (content, gzip.compress(content)):
                self.assertEqual(self.stacks(self.input(saved)),
                                 {"my app+0x1010;libc.so.6+0x2008": 5 * 10**7, "0x999": 10**7})

    def test_the_signal_handlers_frames_are_left_out(self):
        content = cpu_profile((1, 0x401100, 0x10020, 0x401100, 0x401011), (1, 0x401200, 0x10020))
        self.assertEqual(list(self.stacks(self.input(content))),
                         ["my app+0x1010;my app+0x1100", "my app+0x1200"])

    def test_a_real_caller_that_all_stacks_share_stays(self):
        content = cpu_profile((1, 0x401100, 0x401020), (1, 0x401200, 0x401020))
        self.assertEqual(self.totals(self.input(content))["my app+0x101f"], (2 * 10**7, 0))

    def test_cut_and_damaged_files(self):
        whole = cpu_profile((2, 0x10008, 0x401011))
        for size in (20, 40, 60, 72, 90, len(whole) - 4):
            self.assert_refused(whole[:size], "cut short")
        self.assert_refused(whole[:48] + b"\xff" * 99, "limit of 65536 frames")
        self.assert_refused(whole[:24] + bytes(99), "damaged")
        self.assert_refused(cpu_profile((2**62, 1)), "64 bits")


class Heap(FormatTest):
    RECORD = "  2: 2048 [ 4: 4096] @ 0x401011 0x401021\n\nMAPPED_LIBRARIES:\n" + MAPS.decode()

    def test_space_in_use_and_allocated(self):
        path = self.input("heap profile: 2: 2048 [ 4: 4096] @ heapprofile\n" + self.RECORD)
        self.assertEqual(self.stacks(path), {"my app+0x1020;my app+0x1010": 2048})
        self.assertEqual(self.json("--metric", "alloc_objects", path)["total"], 4)

    def test_a_sampled_heap_is_scaled_up(self):
        path = self.input("heap profile: 2: 2048 [ 4: 4096] @ heap_v2/1024\n" + self.RECORD)
        self.assertEqual(self.json(path)["total"], 3239)  # 2048 / (1 - 1/e)

    def test_a_damaged_record(self):
        self.assert_refused("heap profile: 1: 1 [1: 1] @ heapprofile\n1: 1 [1", "line 2", "cut")


class RealLibrary(FormatTest):
    def setUp(self):
        super().setUp()
        self.app = self.compile("spin", "-O1", "-g", HERE / "programs/spin.c", TICK_CLOCK)

    def test_a_cpu_profile(self):
        run(self.app, LD_PRELOAD="libprofiler.so.0", CPUPROFILE=str(self.folder / "cpu"))
        stacks = self.stacks("--binary", self.app, self.folder / "cpu")
        self.assertRegex(max(stacks, key=stacks.get), r"main;spin;inlined_loop$")

    def test_a_heap_profile(self):
        run(self.app, LD_PRELOAD="libtcmalloc.so.4", HEAPPROFILE=str(self.folder / "h"))
        totals = self.totals("--binary", self.app, self.folder / "h.0001.heap")
        self.assertEqual(totals["allocate"], (3000000, 3000000))
