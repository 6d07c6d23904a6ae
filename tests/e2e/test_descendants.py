"""Descendants that the preload does not reach are sampled from outside, or at least named."""
from harness import ProductTest, eventually
from profiles import Profile

# The shell outlives each, as a launcher does.
CHILDREN = {
    "env -i ./steps work": "LD_PRELOAD was cleared or replaced",
    "LD_PRELOAD=libm.so.6 ./steps work": "LD_PRELOAD was cleared or replaced",
    "unshare --user --map-current-user --net ./steps work": "another network namespace",
    "./static work": "statically linked",
    "./musl": "uses musl",
}


class Descendants(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("steps.c")
        self.scratch.build("steps.c", "-static", name="static")
        self.scratch.build("phases.c", name="musl", compiler="musl-gcc")

    def test_sleepy_record_samples_them(self):
        for child in CHILDREN:
            with self.subTest(child):
                path = self.scratch.new_output()
                done = self.scratch.run(["sleepy", "record", "-qo", path, "sh", "-c", f"{child};:"])
                profile = Profile(path)
                self.assertEqual((done.err, profile.warnings), ("", ""))
                self.assertGreater(profile.cpu("main", "burn"), 0.25)
                self.assertEqual(profile.select("[not profiled]"), [])

    def test_the_preload_names_them_and_their_time(self):
        for child, reason in CHILDREN.items():
            for script in (f"{child}; :", f"exec env {child}"):
                with self.subTest(script):
                    done = self.scratch.profile(["sh", "-c", script])
                    self.assertEqual(done.err, "")
                    self.assertRegex(done.profile.warnings, f"was not profiled, since .*{reason}")
                    truth = 1 if "musl" in child else 0.4
                    self.assertAlmostEqual(done.profile.cpu("[not profiled]"), truth, delta=0.1)

    def test_those_that_it_reaches_get_no_warning(self):
        profile = self.scratch.profile(["sh", "-c", "./steps work fork rest; sleep 0.2"]).profile
        self.assertEqual((profile.warnings, profile.select("[not profiled]")), ("", []))

    def test_a_command_whose_exec_comes_late_is_left_to_its_preload(self):
        self.scratch.build("steps.c")
        (self.scratch.dir / "l").symlink_to("./" * 100 + "none")  # Slow to search.
        env = dict(PATH="l:" * 30_000 + ".")
        command = [self.scratch.bin / "sleepy", "record", "-q", "-o", "out.pb.gz", "steps", "work"]
        self.scratch.run(command, env)
        profile = Profile(self.scratch.dir / "out.pb.gz")
        self.assertEqual(profile.label_values("process"), {"steps"})
        self.assertEqual(sum(line.startswith("engine=") for line in profile.comments), 1)
        self.assertAlmostEqual(profile.cpu("work"), 0.4, delta=0.06)

    def test_a_musl_program_runs_as_it_does_alone(self):
        for host in ("own_sigprof", "spawn_children", "sleep_calls", "c11_threads", "exec_chain"):
            with self.subTest(host):
                program = self.scratch.build(f"../hosts/{host}.c", "-U_GNU_SOURCE",
                                             compiler="musl-gcc")
                done = self.scratch.run([program], self.scratch.preload)
                self.assertEqual((done.out, done.err), ("ok\n", ""))

    def test_valgrind_finds_no_fault_in_a_clean_program(self):
        valgrind = ["valgrind", "--quiet", "--error-exitcode=9", "./steps", "work", "thread"]
        self.assertEqual(self.scratch.run(["sleepy", "record", "-q", *valgrind]).err, "")
        self.assertEqual(self.scratch.run(valgrind, self.scratch.preload).err, "")
        eventually(lambda: not self.scratch.collectors(), "the collector to end")
