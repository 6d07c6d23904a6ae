"""The bytes of each function are what it asked for, and the program is unharmed."""
import os
import signal

from attaching import go_on
from harness import ProductTest, eventually, finish
from holding import EXACT, HEAP, HERE, MIB, build_holder, mebibytes
from profiles import Profile

SPACES = "alloc_space", "inuse_space"


class Recording(ProductTest):
    def record(self, steps, env=EXACT, flags=(), **options):
        program = build_holder(self.scratch, *flags)
        return self.scratch.profile([program, *steps.split()], env, **options).profile

    def assert_holds(self, profile, function, allocated, in_use):
        self.assertEqual([mebibytes(profile, metric, function) for metric in SPACES],
                         [allocated, in_use], function)

    def test_each_function_of_each_allocator_counts_once(self):
        for flags in ([], ["-no-pie", "-fno-pie"], ["-Wl,-z,now", "-fno-plt"], ["-ljemalloc"],
                      ["-ltcmalloc_minimal"], ["-lmimalloc"]):
            with self.subTest(flags=flags):
                profile = self.record("keeps_each frees_each frees_by_name opens_a_library",
                                      flags=flags)
                # The first two also make the text that they copy, which goes at the exit.
                self.assert_holds(profile, "keeps_each", 16, 15)
                self.assert_holds(profile, "frees_each", 16, 0)
                self.assert_holds(profile, "frees_by_name", 8, 0)
                self.assert_holds(profile, "opens_a_library", 10, 2)
                self.assert_holds(profile, "borrow", 2, 2)
                self.assertEqual(profile.warnings, "")

    def test_a_preloaded_allocator_on_either_side(self):
        ours = self.scratch.preload["LD_PRELOAD"]
        for order in f"{ours}:libjemalloc.so.2", f"libjemalloc.so.2:{ours}":
            self.assert_holds(self.record("keeps_each", dict(EXACT, LD_PRELOAD=order)),
                              "keeps_each", 16, 15)

    def test_every_size_is_unbiased_within_its_margin(self):
        profile = self.record("warms_up tiny middling large churns", HEAP)
        for function, size, count in (("tiny", 24, MIB), ("middling", 20480, 2048),
                                      ("large", 8 * MIB, 10), ("churns", MIB, 200000)):
            samples = profile.select(function)
            error = sum(one.values["alloc_space"] * one.labels.get("heap_grain", 0)
                        for one in samples) ** 0.5
            self.assertAlmostEqual(profile.total("alloc_space", function), size * count,
                                   delta=5 * error + MIB / 2, msg=function)
            self.assertAlmostEqual(profile.total("alloc_objects", function), count,
                                   delta=5 * error / size + 1, msg=function)
            self.assertLess(error, size * count / 5)
        self.assertEqual(profile.total("inuse_space", "churns"), 0)

    def test_churn_of_large_blocks_neither_hides_a_leak_nor_makes_a_peak(self):
        profile = self.record("warms_up leaks_amid_churn", HEAP)
        self.assertEqual(mebibytes(profile, "inuse_space", "leaks_amid_churn"), 80)
        self.assertEqual(mebibytes(profile, "peak_space", "leaks_amid_churn"), 88)

    def test_what_moves_fails_or_is_freed_elsewhere(self):
        profile = self.record("warms_up hands_over", HEAP)
        self.assertGreater(profile.total("alloc_space", "hands_over"), 50 * MIB)
        self.assertLess(profile.total("inuse_space", "hands_over"), 2 * MIB)
        profile = self.record("grows maps fails")
        self.assert_holds(profile, "grows", 63, 32)
        self.assert_holds(profile, "maps", 16 + 1 + 64, 11 + 64)
        self.assert_holds(profile, "fails", 1, 1)

    def test_the_peak_has_what_was_held_together(self):
        profile = self.record("frees_by_name large frees_each grows")
        self.assertEqual([mebibytes(profile, "peak_space", name)
                          for name in ("frees_by_name", "large", "frees_each", "grows")],
                         [0, 80, 1, 32])

    def test_a_child_has_only_its_own_blocks(self):
        profile = self.record("forks")
        self.assert_holds(profile, "in_child", 4, 4)
        self.assert_holds(profile, "forks", 12, 12)

    def test_a_killed_program_leaves_what_it_held(self):
        self.assert_holds(self.record("large dies", status=128 + signal.SIGKILL), "large", 80, 80)

    def test_a_stopped_collector_makes_no_leak_of_lost_frees(self):
        program, path = build_holder(self.scratch), self.scratch.new_output()
        env = dict(self.scratch.preload, **HEAP, SLEEPY_HEAP_PERIOD=1, SLEEPY_OUTPUT=path)
        steps = "hoards meets lets_go churns meets".split()
        with self.scratch.start([program, *steps], env, stdin=-1) as holder:
            holder.stdout.readline()
            (collector,) = self.scratch.collectors()
            os.kill(collector, signal.SIGSTOP)
            try:
                go_on(holder)
            finally:
                os.kill(collector, signal.SIGCONT)
            finish(holder)
        eventually(lambda: not self.scratch.collectors(), "the collector to end")
        profile = Profile(path)
        self.assertGreater(profile.total("alloc_space", "hoards"), 0)
        self.assertEqual(profile.total("inuse_space", "hoards"), 0)
        self.assertEqual(profile.total("inuse_space", "churns"), 0)
        self.assertIn("missing from what is in use", profile.warnings)

    def test_the_socket_transport(self):
        profile = self.record("keeps_each frees_each", dict(EXACT, SLEEPY_TRANSPORT="socket"))
        self.assert_holds(profile, "frees_each", 16, 0)

    def test_blocks_errno_and_floating_point_flags_are_as_they_would_be(self):
        argv = [build_holder(self.scratch), "shows_blocks"]
        self.assertEqual(self.scratch.profile(argv, dict(HEAP, SLEEPY_HEAP_PERIOD=1)).out,
                         self.scratch.profile(argv).out)

    def test_without_it_there_is_only_the_resident_size(self):
        profile = self.record("touches", {})
        self.assertEqual(profile.types, ["samples", "cpu", "wall"])
        (peak,) = [int(text[14:]) for text in profile.comments if text[:14] == "peak_resident="]
        self.assertAlmostEqual(peak / MIB, 205, delta=6)

    def test_an_allocator_inside_is_said_so(self):
        profile = self.record("large", flags=["-l:libjemalloc_pic.a"])
        self.assertIn("holder: it has its own malloc inside", profile.warnings)

    def test_pythons_lines(self):
        (self.scratch.dir / "app.py").write_text(
            "import ctypes, time\ntime.sleep(1)\nkept = [bytes(1 << 20) for _ in range(30)]\n"
            "ctypes.CDLL(None)._exit(0)\n")
        profile = self.scratch.profile(["/usr/bin/python3", "app.py"], EXACT).profile
        self.assertEqual(mebibytes(profile, "inuse_space", site=("app.py", 3)), 30)

    def test_heapprofile(self):
        env = dict(self.scratch.preload, HEAPPROFILE="old")
        self.scratch.run([build_holder(self.scratch), "large"], env)
        self.assert_holds(Profile(self.scratch.dir / "old.0001.heap"), "large", 80, 80)
        self.scratch.run(["sleepy", "record", "-qo", "r.pb.gz", "./holder"], dict(HEAPPROFILE="b"))
        self.assertNotIn("inuse_space", Profile(self.scratch.dir / "r.pb.gz").types)
        self.scratch.run([build_holder(self.scratch, "-ltcmalloc"), "large"], env)
        self.assertEqual((self.scratch.dir / "old.0001.heap").read_bytes()[:12], b"heap profile")

    def test_what_cannot_be_is_refused(self):
        self.scratch.build(HERE.parent / "e2e/programs/steps.c", "-static")
        for flags, status, cause in (("--heap-period=0 true", 2, "bytes from 1 to 1G"),
                                     ("--heap-period=2G true", 2, "bytes from 1 to 1G"),
                                     ("--heap --calls true", 2, "--heap goes with samples"),
                                     (f"--heap -p {2**22 + 1}", 2, "takes a command"),
                                     ("--heap ./steps", 1, "statically linked")):
            self.assertIn(cause,
                          self.scratch.run(["sleepy", "record", *flags.split()], status=status).err)
        done = self.scratch.run(["echo", "ran"], dict(self.scratch.preload, SLEEPY_HEAP="yes"))
        self.assertEqual(done.out, "ran\n")
        self.assertIn("SLEEPY_HEAP=yes is not one of", done.err)
