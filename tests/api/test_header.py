"""include/sleepy.h: labels, and pauses."""
import subprocess

from labelling import PROGRAMS, ROOT, ProductTest, finish, functions, printed, watch_sleeps

SOURCE = PROGRAMS / "steered.c"
PERIODS = 0.05  # Seconds: what may fall on the wrong side of a boundary, on a loaded machine.


class Header(ProductTest):
    def test_any_build_needs_no_link_flag_and_finds_the_library(self):
        builds = [
            ("gcc", "-no-pie", "-fno-pie"),
            ("gcc", "-flto", "-masm=intel", "-fuse-ld=gold"),
            ("clang", "-O0", "-no-pie", "-fno-pie", "-fuse-ld=lld"),
            ("g++", "-Wl,-z,now"),
        ]
        for compiler, *flags in builds:
            with self.subTest(compiler=compiler, flags=flags):
                program = self.scratch.build(SOURCE, *flags, compiler=compiler)
                self.assertEqual(self.scratch.run([program, "answers"]).out, "0 0 0 0 0 77\n")
                self.assertEqual(self.scratch.profile([program, "answers"]).out, "1 1 0 1 0 77\n")
        program = self.scratch.build(SOURCE, "-static")
        self.assertEqual(self.scratch.run([program, "answers"]).out, "0 0 0 0 0 77\n")

    def test_it_is_clean_in_old_and_strict_dialects(self):
        for compiler, language, dialect in ("gcc", "c", "c89"), ("g++", "c++", "c++98"):
            done = subprocess.run(
                [compiler, f"-std={dialect}", "-Wall", "-Wextra", "-pedantic", "-fsyntax-only",
                 "-include", ROOT / "include/sleepy.h", "-x", language, "-"],
                input="int x;", capture_output=True, text=True,
            )
            self.assertEqual((done.returncode, done.stderr), (0, ""))


class Steering(ProductTest):
    def tell(self, story, env=None, *flags):
        return self.scratch.profile([self.scratch.build(SOURCE, *flags), story], env)

    def assert_labels(self, profile):
        tenant = "a,b=<c>"
        wanted = dict(cart=("/cart", tenant), search=("/search", tenant), plain=(None, None),
                      wanted=("/search", tenant), unwanted=(None, tenant))
        for function, labels in wanted.items():
            for state in "running", "clock_nanosleep":
                with self.subTest(function=function, state=state):
                    samples = profile.select(function, state=state)
                    right = [each for each in samples
                             if (each.labels.get("route"), each.labels.get("tenant")) == labels]
                    self.assertGreater(sum(each.values["wall"] for each in right),
                                       0.9 * sum(each.values["wall"] for each in samples))

    def test_labels_are_on_cpu_and_blocked_time(self):
        watch_sleeps(self)
        for transport in "ring", "socket":
            self.assert_labels(self.tell("labels", dict(SLEEPY_TRANSPORT=transport)).profile)

    def test_labels_reach_a_service_and_replace_those_of_the_environment(self):
        program = self.scratch.build(SOURCE)
        with self.scratch.service() as service:
            self.scratch.run([program, "labels"], dict(service.env, SLEEPY_LABELS="route=none"))
            service.terminate()
            finish(service)
        (profile,) = self.scratch.stored()
        self.assertIn("/cart", profile.label_values("route", "cart"))
        self.assertEqual(profile.label_values("route", "in_thread"), {"none"})

    def test_paused_time_is_nobodys(self):
        watch_sleeps(self)
        for transport in "ring", "socket":
            done = self.tell("pauses", dict(SLEEPY_TRANSPORT=transport))
            profile, seconds = done.profile, printed("seconds", done.out)
            self.assertEqual(profile.cpu("unwanted"), 0)
            self.assertAlmostEqual(profile.cpu(), 0.2, delta=PERIODS)
            self.assertGreater(profile.wall("bystander"), seconds["wanted"] / 2)
            self.assertLess(profile.wall("bystander"), seconds["resumed"] + PERIODS)
            # A collector without a CPU cannot tell whether what it has missed was paused.
            known = profile.wall() - profile.wall("[not sampled]")
            self.assertLess(known, seconds["start"] + 2 * seconds["resumed"] + 0.4)  # Of 2 more.
            self.assertLess(profile.wall("unwanted"), PERIODS)

    def test_pauses_may_be_shorter_than_a_period(self):
        profile = self.tell("flicker").profile
        self.assertNotIn("unwanted", functions(profile))
        self.assert_share(profile.cpu("wanted"), 0.85, 50, 200, slack=0.05)

    def test_paused_calls_are_not_counted(self):
        profile = self.tell("flicker", dict(SLEEPY_CALLS=1), "-finstrument-functions").profile
        leaves = [sample for sample in profile.select("flicker") if len(sample.frames) == 3]
        calls = {sample.functions[0]: sample.values["calls"] for sample in leaves}
        self.assertEqual((calls["wanted"], calls.get("unwanted", 0)), (4000, 0))
        self.assertEqual(profile.wall("unwanted"), 0)
