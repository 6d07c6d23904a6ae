"""Code without the usual tables: whole stacks where that can be, and never false ones."""
import random
import subprocess
from pathlib import Path

from attaching import AttachTest, go_on

PROGRAMS = Path(__file__).parent / "programs"
DOUBTS = {"[truncated]", "[frames may be missing]"}


class Assembly(AttachTest):
    def record(self, *flags):
        self.scratch.build(PROGRAMS / "kernels.s", "-shared", name="libkernels.so")
        self.scratch.build(PROGRAMS / "tableless.c", self.scratch.dir / "libkernels.so", *flags)
        return self.scratch.profile(["./tableless"]).profile

    def assert_whole(self, profile, *leaves):
        for leaf in leaves:
            with self.subTest(leaf):
                self.assertGreater(profile.cpu(leaf), 0.05)
                for sample in profile.select(leaf):
                    names = sample.functions
                    outer = names[names.index("caller"):] if "caller" in names else names
                    self.assertEqual(outer[:3] + outer[-1:], ["caller", "middle", "main", "_start"])
                    self.assertFalse(DOUBTS & set(names))

    def test_with_and_without_frame_pointers(self):
        for flag in "-fomit-frame-pointer", "-fno-omit-frame-pointer":
            profile = self.record(flag)
            self.assert_whole(profile, "frameless", "pushes", "realigns", "calls_on")
            for sample in profile.select("obscure"):
                self.assertTrue("caller" in sample.functions or DOUBTS & set(sample.functions))

    def test_a_guess_is_not_counted_as_whole(self):
        profile = self.record("-fno-omit-frame-pointer")
        self.assertGreater(profile.cpu("obscure", "[frames may be missing]", "main"), 0.05)
        self.assertRegex(self.scratch.run(["sleepy", "report", "run1.pb.gz"]).out,
                         r"Stacks: +[4-8]\d\.\d% whole")

    def test_tables_in_debug_frame_alone(self):
        for flags in [], ["-gz"], ["-Wa,--gdwarf-cie-version=4"]:
            self.assert_whole(self.record("-fno-asynchronous-unwind-tables", *flags), "described")

    def test_a_codec_that_others_wrote(self):
        picture = b"P6 2000 2000 255\n" + random.Random(1).randbytes(12 * 10**6)
        (self.scratch.dir / "in.ppm").write_bytes(picture)
        script = "for i in 1 2 3 4; do cjpeg in.ppm >out.jpg; djpeg out.jpg >/dev/null; done"
        profile = self.scratch.profile(["sh", "-c", script], stdout=subprocess.DEVNULL).profile
        in_codec = [sample for sample in profile.samples if sample.values["samples"]
                    and sample.frames[0].module.startswith("libjpeg")]
        self.assertTrue(in_codec)
        self.assertLess(sum(bool(DOUBTS & set(sample.functions)) for sample in in_codec),
                        2 + len(in_codec) / 20)

    def test_attached_to_code_that_has_been_moved(self):
        with self.waiting([self.scratch.build(PROGRAMS / "moved_text.c")]) as program:
            with self.attached(program.pid) as sleepy:
                go_on(program)
        self.assertGreater(sleepy.profile.cpu("burn", "main"), 0.25)
