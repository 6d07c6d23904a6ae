"""`sleepy record` on programs that no loader can put the sampler in."""
import os
import signal

from attaching import HERE, WITHOUT_PERF, AttachTest, Profile, comments, finish

RECORD = ["sleepy", "record", "-q", "-o", "out.pb.gz", "--"]


class Static(AttachTest):
    def build(self, *flags, name="static", compiler=None):
        flags = flags or ["-static"]
        self.scratch.build(HERE / "target.c", *flags, "-DSTATIC", name=name, compiler=compiler)

    def profile(self):
        return Profile(self.scratch.dir / "out.pb.gz")

    def test_each_kind(self):
        for compiler, flags, launcher in (
            ("gcc", ["-static", "-Wl,--no-eh-frame-hdr"], WITHOUT_PERF),
            ("gcc", ["-static-pie"], []),
            ("musl-gcc", ["-static"], []),
        ):
            with self.subTest(compiler=compiler, flags=flags):
                self.build(*flags, compiler=compiler)
                self.scratch.run([*launcher, *RECORD, "./static", "work", "late"])
                profile = self.profile()
                self.assert_near(profile.cpu("main", "work"), 0.2)
                self.assert_near(profile.cpu("late_thread", "work"), 0.2)
                self.assertTrue(profile.select("late_thread", "nap"))
                self.assertEqual(comments(profile, "command"), {"./static work late"})

    def test_streams_status_and_signals_pass_through(self):
        self.build()
        done = self.scratch.run([*RECORD, "./static", "clock", "now", "exit", "9"], status=9)
        self.assertRegex(done.err, r"\Aclock now \S+\n\Z")
        self.assertEqual(comments(self.profile(), "hz"), {"250"})
        with self.waiting([*RECORD, "./static", "work", "meet"]) as sleepy:
            os.kill(sleepy.pid, signal.SIGTERM)
            sleepy.wait()
            finish(sleepy, 128 + signal.SIGTERM)
        self.assert_near(self.profile().cpu("work"), 0.2)

    def test_static_and_dynamic_descendants_are_each_there_once(self):
        self.build()
        os.link(self.scratch.dir / "static", self.scratch.dir / "last")
        steps = "./static work spawn ./target work spawn ./last work"
        self.scratch.run([*RECORD, *steps.split()])
        for name in ("static", "target", "last"):
            self.assert_near(self.profile().cpu("main", "work", process=name), 0.2)
        self.assertIn("timer", comments(self.profile(), "engine"))

    def test_a_script_that_starts_one(self):
        self.build()
        self.scratch.run([*RECORD, "sh", "-c", "./static work; exec ./static work"])
        self.assert_near(self.profile().cpu("main", "work"), 0.4)
