"""What is sampled at which rate, and the states that a thread's time is filed under."""
import signal
from pathlib import Path

from harness import ProductTest, eventually, finish
from profiles import Profile

FASTEST_TICK_HZ = 1000


class States(ProductTest):
    def test_auto_takes_perf_only_for_rates_above_the_tick(self):
        self.scratch.build("steps.c")
        for hz, engine, steps in ((100, "timer", 8), (5000, "perf", 1)):
            argv, due = ["./steps", *["work"] * steps], 0.4 * steps * hz
            profile = self.scratch.profile(argv, dict(SLEEPY_HZ=hz)).profile
            self.assertLessEqual({f"engine={engine}", f"hz={hz}"}, set(profile.comments))
            # perf drops the ticks that fall in the kernel, as in delivering the one before.
            least = due - 5 * due**0.5 if engine == "timer" else 2 * 0.4 * FASTEST_TICK_HZ
            self.assertTrue(least < profile.total("samples", "work") < due + 5 * due**0.5)

    def test_cpu_only_leaves_blocked_time_out(self):
        self.scratch.build("steps.c")
        profile = self.scratch.profile(["./steps", "work", "rest"], dict(SLEEPY_WALL=0)).profile
        self.assertEqual(
            (profile.default_type, profile.label_values("state")), ("cpu", {"running"})
        )
        self.assertEqual(profile.wall(), profile.cpu())
        self.assertAlmostEqual(profile.cpu("work"), 0.4, delta=0.04)

    def test_other_ways_to_wait(self):
        profile = self.scratch.profile(
            [self.scratch.build("steps.c"), "fault", "vfork", "clone"]
        ).profile
        self.assertEqual(
            (profile.types, profile.default_type), (["samples", "cpu", "wall"], "wall")
        )
        self.assertGreater(profile.wall("fault", "main", state="page fault"), 0.2)
        self.assertGreater(profile.wall("wait_for_vfork", "main", state="vfork"), 0.2)
        self.assertGreater(profile.wall("sleep_unannounced", state="nanosleep"), 0.3)

    def test_a_stopped_process(self):
        path = self.scratch.new_output()
        self.scratch.build("steps.c")
        with self.scratch.start(
            ["./steps", "spin"], dict(self.scratch.preload, SLEEPY_OUTPUT=path), stdin=-1
        ) as process:
            eventually(
                lambda: int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) > 1e8,
                "work",
            )
            process.send_signal(signal.SIGSTOP)
            self.scratch.run(["sleep", "0.5"])
            process.send_signal(signal.SIGCONT)
            finish(process)
        profile = Profile(path)
        self.assertGreater(profile.wall("spin_until_input", state="stopped"), 0.25)
