"""A program that was written for gperftools, and is linked with its real library."""
from labelling import PROGRAMS, ProductTest, Profile, eventually, functions

STEPS = {"first", "second", "outside"}


class Gperftools(ProductTest):
    def setUp(self):
        super().setUp()
        self.program = self.scratch.build(PROGRAMS / "gperftools_user.c", "-lprofiler")

    def run_steps(self, steps, status=0, **env):
        done = self.scratch.run([self.program, steps], {**self.scratch.preload, **env}, status)
        eventually(lambda: not self.scratch.collectors(), "the collector to end")
        return done

    def files(self):
        return {path.name for path in self.scratch.dir.iterdir()} - {"bin", self.program.name}

    def assert_holds(self, name, *steps):
        profile = Profile(self.scratch.dir / name)
        self.assertEqual(functions(profile) & STEPS, set(steps))
        self.assertAlmostEqual(profile.cpu(), 0.1 * len(steps), delta=0.04)
        return profile

    def test_each_span_has_its_file_and_there_is_no_other(self):
        for transport in "ring", "socket":
            done = self.run_steps("oS?A1B?SoB2Sm?", SLEEPY_TRANSPORT=transport)
            self.assertEqual(done.out, "0 0  0\n1\n0\n1 1 a%p.prof 1\n1\n0\n0 0  0\n")
            self.assertEqual((done.err, self.files()), ("", {"a%p.prof", "moved.prof"}))
            self.assertEqual(self.assert_holds("a%p.prof", "first").default_type, "cpu")
            self.assert_holds("moved.prof", "second")

    def test_flush_writes_what_there_is_and_an_exit_the_rest(self):
        self.run_steps("B1Fm2")
        self.assert_holds("moved.prof", "first")
        self.assert_holds("b.prof", "first", "second")

    def test_a_killed_program_gets_its_file(self):
        self.run_steps("oB1k", status=137)
        self.assert_holds("b.prof", "first")

    def test_a_filter_chooses_samples(self):
        self.run_steps("O1o2S")
        self.assert_holds("b.prof", "first", "second")

    def test_no_filter_runs_after_the_stop(self):
        self.assertEqual(self.run_steps("D").out, "0\n")

    def test_a_path_that_cannot_be_written_fails_at_once(self):
        done = self.run_steps("X")
        self.assertEqual(done.out, "0\n")
        self.assertRegex(done.err, r"^sleepy: no profile: cannot write .*missing/x.prof.*\n$")

    def test_sleepys_own_file_is_still_written_if_it_was_named(self):
        self.run_steps("oB1S", SLEEPY_OUTPUT="all.pb.gz")
        self.assert_holds("b.prof", "first")
        self.assert_holds("all.pb.gz", "outside", "first")

    def test_cpuprofile(self):
        done = self.run_steps("1eB2", CPUPROFILE="c%p.prof", CPUPROFILE_FREQUENCY=100)
        self.assertEqual((done.out, done.err, self.files()), ("c%p.prof\n0\n", "", {"c%p.prof"}))
        profile = self.assert_holds("c%p.prof", "first", "second")
        self.assertIn("hz=100", profile.comments)
        self.assertEqual((profile.default_type, profile.wall()), ("cpu", profile.cpu()))

    def test_cpuprofile_covers_descendants_in_any_folder(self):
        env = dict(self.scratch.preload, CPUPROFILE="c.prof")
        done = self.scratch.run(["sh", "-c", f"cd /usr; {self.program} 1; true"], env)
        self.assertEqual(done.err, "")
        self.assert_holds("c.prof", "first")

    def test_record_overrides_cpuprofile(self):
        argv = ["sleepy", "record", "-q", "-o", "out.pb.gz", self.program, "1"]
        self.scratch.run(argv, dict(CPUPROFILE="c.prof"))
        self.assertEqual(self.files(), {"out.pb.gz"})
        self.assert_holds("out.pb.gz", "first")

    def test_cpuprofile_can_be_stopped(self):
        self.run_steps("1SoB2", CPUPROFILE="c.prof")
        self.assert_holds("c.prof", "first")
        self.assert_holds("b.prof", "second")

    def test_realtime(self):
        self.run_steps("1", CPUPROFILE="c.prof", CPUPROFILE_REALTIME="")
        profile = self.assert_holds("c.prof", "first")
        self.assertEqual(profile.default_type, "wall")
        self.assertGreater(profile.wall() - profile.cpu(), 0.025)  # It sleeps for 0.05 s.

    def test_a_signal_starts_and_stops(self):
        done = self.run_steps("o!1!o!2", CPUPROFILE="c.prof", CPUPROFILESIGNAL=12)
        self.assertEqual((done.err, self.files()), ("", {"c.prof.0", "c.prof.1"}))
        self.assert_holds("c.prof.0", "first")
        self.assert_holds("c.prof.1", "second")

    def test_under_a_service_the_real_library_serves(self):
        with self.scratch.service() as service:
            done = self.scratch.run([self.program, "B1S"], service.env)
        self.assertEqual(done.out, "1\n")
        self.assertIn("PROFILE: interrupts", done.err)
