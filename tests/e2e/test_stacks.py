"""Whole stacks, of computing and of blocked threads alike."""
from pathlib import Path

from harness import ProductTest, eventually

BUILDS = {
    "optimised": ("gcc", "-O2"),
    "unoptimised": ("gcc", "-O0"),
    "frame pointers": ("gcc", "-O2", "-fno-omit-frame-pointer"),
    "clang": ("clang", "-O2", "-fno-omit-frame-pointer"),
    "no tables": ("gcc", "-O2", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables"),
}
METRICS = {"work": "cpu", "sleep": "wall"}


class Stacks(ProductTest):
    def shape(self, *arguments, env=None):
        done = self.scratch.profile(["./shapes", *arguments], env)
        Path(f"/tmp/perf-{done.pid}.map").unlink(missing_ok=True)
        return done.profile

    def check_shape(self, shape, callers, depth=0, builds=("optimised",), env=None):
        for build in builds:
            compiler, *flags = BUILDS[build]
            self.scratch.build("shapes.c", *flags, compiler=compiler)
            for mode, metric in METRICS.items():
                with self.subTest(build=build, mode=mode):
                    self.assert_stacks(
                        self.shape(shape, mode, depth, env=env), "leaf", callers, metric
                    )

    def test_ordinary_frames(self):
        self.check_shape("deep", ["recurse"] * 20 + ["deep", "main"], 20, BUILDS)

    def test_a_thousand_frames_are_whole(self):
        self.check_shape("deep", ["recurse"] * 1010 + ["deep", "main"], 1010)

    def test_deeper_stacks_keep_both_ends(self):
        self.scratch.build("shapes.c")
        for mode in METRICS:
            samples = self.shape("deep", mode, 5000).select("leaf")
            self.assertTrue(samples)
            for sample in samples:
                self.assertEqual(sample.functions.count("[frames omitted]"), 1)
                self.assertLessEqual({"deep", "main", "_start"}, set(sample.functions))
                self.assertAlmostEqual(sample.functions.count("recurse"), 1015, delta=8)

    def test_large_frames(self):
        self.check_shape(
            "large", ["large_inner", "large", "main"], builds=("optimised", "unoptimised")
        )

    def test_alloca_over_stale_return_addresses(self):
        self.check_shape(
            "variable",
            ["sized_at_run_time", "variable", "main"],
            builds=("optimised", "unoptimised", "clang"),
        )

    def test_realigned_frames(self):
        self.check_shape(
            "realigned", ["realigned_inner", "realigned", "main"], builds=("optimised", "clang")
        )

    def test_signal_frames(self):
        self.check_shape(
            "signalled",
            ["handler", "__restore_rt", "signalled", "main"],
            builds=("optimised", "unoptimised"),
        )

    def test_signal_frames_on_an_alternate_stack(self):
        self.check_shape("signalled", ["handler", "__restore_rt", "signalled", "main"], 1)

    def test_threads(self):
        self.check_shape(
            "thread", ["thread_routine", "start_thread"], builds=("optimised", "unoptimised")
        )

    def test_callbacks_from_libc(self):
        self.check_shape("callback", ["compare"], builds=("optimised", "unoptimised"))

    def test_generated_code_with_frame_pointers_and_a_map(self):
        self.check_shape(
            "generated", ["JS:*compiled code", "generated", "main"], builds=("frame pointers",)
        )

    def test_over_the_socket(self):
        self.check_shape(
            "deep", ["recurse"] * 900 + ["deep", "main"], 900, env=dict(SLEEPY_TRANSPORT="socket")
        )

    def test_a_walk_that_fails_says_so(self):
        self.scratch.build("shapes.c", "-fno-omit-frame-pointer")
        samples = self.shape("generated", "work", 1).select("leaf")
        self.assertEqual(
            {tuple(sample.functions[-3:]) for sample in samples},
            {("leaf", "JS:*compiled code", "[truncated]")},
        )

    def test_coroutines_are_walked_to_their_start(self):
        self.scratch.build("shapes.c", "-O0")
        for mode in METRICS:
            samples = self.shape("coroutine", mode).select("leaf")
            self.assertTrue(samples)
            for sample in samples:
                self.assertEqual(
                    sample.functions[sample.functions.index("leaf") + 1], "coroutine_routine"
                )

    def test_the_vdso(self):
        self.scratch.build("shapes.c")
        profile = self.shape("clock_reads", "work")
        running = profile.select(state="running")
        inside = [sample for sample in running if sample.frames[0].module == "[vdso]"]
        self.assertTrue(inside)
        for sample in inside:
            self.assertEqual(sample.functions[-1], "_start")

    def test_plt_stubs(self):
        self.scratch.build("shapes.c", "-fno-builtin")
        profile = self.shape("library_calls", "work", env=dict(SLEEPY_HZ=4000))
        self.assert_stacks(profile, "library_calls", ["main"])
        cut = [sample.functions[0] for sample in profile.select("[truncated]", state="running")]
        self.assertEqual([name for name in cut if "strlen" in name], [])

    def test_stripped_programs_that_others_wrote(self):
        query = (
            "with recursive n(i) as (select 1 union all select i + 1 from n where i < 1500000)"
            " select count(distinct hex(i)) from n"
        )
        script = "import json\nfor i in range(100000): json.loads(json.dumps([i, {'a': 'b'}]))"
        for argv in (["sqlite3", ":memory:", query], ["python3", "-c", script]):
            profile = self.scratch.profile(argv).profile
            sampled = profile.cpu() - profile.cpu("[start-up]")
            self.assertGreater(profile.cpu("__libc_start_main") / sampled, 0.9)
            self.assertLess(profile.cpu("[truncated]") / sampled, 0.04)

    def test_a_large_programs_rules_are_kept_and_a_damaged_file_is_made_again(self):
        (self.scratch.dir / "unit.cc").write_text('#include <regex>\nstd::regex pattern("a");')
        cache = self.scratch.dir / "cache"
        self.scratch.run(["mkdir", cache])

        def compile_and_find_rules():
            profile = self.scratch.profile(["g++", "-S", "unit.cc"],
                                           dict(XDG_CACHE_HOME=cache)).profile
            self.assertGreater(profile.cpu("__libc_start_main", process="cc1plus"), 0)
            self.assertEqual(profile.total("samples", "[truncated]", process="cc1plus",
                                           state="running"), 0)
            return [path for path in cache.rglob("*.rules") if path.stat().st_size > 2**20]

        (rules,) = eventually(compile_and_find_rules, "the compiler's rules")
        whole = rules.read_bytes()
        compile_and_find_rules()
        rules.write_bytes(whole[:1000] + bytes(2**20) + whole[1000 + 2**20:])
        eventually(lambda: compile_and_find_rules() and rules.read_bytes() == whole, "new rules")
