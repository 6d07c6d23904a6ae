"""The figures equal what the programs measure themselves."""
import math
import os
from contextlib import ExitStack

from harness import PERIOD, ProductTest, printed

ENGINES = {"timer": dict(SLEEPY_ENGINE="timer"), "perf": dict(SLEEPY_ENGINE="perf", SLEEPY_HZ=1000)}


class Accuracy(ProductTest):
    def test_every_engine_gets_the_shares_right_system_time_included(self):
        self.scratch.build("threads.c")
        for engine, env in {**ENGINES, "itimer": dict(SLEEPY_ENGINE="itimer")}.items():
            with self.subTest(engine=engine):
                done = self.scratch.profile(["./threads"], env)
                self.assertIn(f"engine={engine}", done.profile.comments)
                self.assert_sites(done, "cpu", "threads.c", ["heavy", "light", "syscalls"])
                self.assertGreater(done.profile.cpu(thread="syscalls", kernel="system call"), 0.4)

    def check_lives(self, env):
        done = self.scratch.profile(["./lives"], env)
        for thread, lifetime in printed("wall", done.err).items():
            with self.subTest(thread=thread, env=env):
                cpu = printed("cpu", done.err)[thread]
                # A thread goes on for a moment after it has read its clocks.
                self.assertAlmostEqual(
                    done.profile.wall(thread=thread), lifetime, delta=0.03 * lifetime
                )
                self.assertAlmostEqual(
                    done.profile.cpu(thread=thread), cpu, delta=0.03 * cpu + 0.0005
                )
        return done.profile

    def test_threads_add_up_to_their_clocks(self):
        self.scratch.build("lives.c")
        for env in ENGINES.values():
            profile = self.check_lives(env)
            for thread, state in (("polls", "poll"), ("locks", "futex"), ("reads", "read")):
                self.assertGreater(profile.wall(thread, "live", state=state), 1)
            self.assertGreater(
                profile.cpu("faults", kernel="page fault"), profile.cpu("faults") / 5
            )

    def test_threads_add_up_on_a_loaded_machine(self):
        self.scratch.build("lives.c")
        one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
        with ExitStack() as hogs:
            for _ in range(min(8, 2 * os.cpu_count())):
                hogs.enter_context(
                    self.scratch.start([*one_cpu, "sh", "-c", "while :; do :; done"])
                )
            for env in ENGINES.values():
                self.check_lives(env)

    def test_waiting_for_a_cpu_goes_to_the_line_that_computes(self):
        self.scratch.build("threads.c")
        one_cpu = ["taskset", "--cpu-list", min(os.sched_getaffinity(0))]
        profile = self.scratch.profile([*one_cpu, "./threads"]).profile
        self.assertGreater(profile.wall("compute", thread="heavy", state="runnable"), 0.6)

    def test_a_start_up_that_is_nearly_all_waiting(self):
        for level in ("-O2", "-O0"):
            for number in range(4):
                self.scratch.build("plugin.c", level, "-shared", "-fPIC", name=f"plugin{number}.so")
            done = self.scratch.profile([self.scratch.build("plugin_host.c", level), "unload"])
            self.assertIn("interruptions 0", done.err)
            self.assert_sites(
                done, "wall", "plugin.c", ["translate_keys", "translate_labels"], pid=done.pid
            )
            self.assert_sites(done, "wall", "plugin_host.c", ["wait_for_device"], pid=done.pid)

    def test_short_naps(self):
        self.assert_sites(
            self.scratch.profile([self.scratch.build("naps.c")]), "wall", "naps.c", ["work", "nap"]
        )

    def test_brief_threads_beside_a_lasting_one(self):
        done = self.scratch.profile([self.scratch.build("brief_threads.c")])
        self.assert_sites(done, "cpu", "brief_threads.c", ["brief", "lasting"])

    def test_lives_shorter_than_a_period_add_up_together(self):
        self.scratch.build("brief.c")
        for kind in ("threads", "processes"):
            for engine, env in ENGINES.items():
                done = self.scratch.profile(["./brief", kind], {**env, "SLEEPY_HZ": 250})
                truth = printed("seconds", done.err)
                # Which part of a life a wait for the CPU fell in is estimated from other lives.
                variances = dict(computes=0, sleeps=printed("variance", done.err)["delays"])
                # On a busy machine lives begin just after a tick, and most end before the next.
                is_busy = printed("mean", done.err)["wait_for_a_turn"] > PERIOD / 8
                for name, seen in (("computes", done.profile.cpu), ("sleeps", done.profile.wall)):
                    with self.subTest(kind=kind, engine=engine, name=name):
                        error = math.sqrt(truth[name] * PERIOD + variances[name])
                        unknown = seen("[not sampled]") if is_busy else 0
                        self.assertLess(seen(name), truth[name] + 5 * error)
                        self.assertGreater(seen(name) + unknown, truth[name] - 5 * error)

    def test_many_idle_threads(self):
        done = self.scratch.profile([self.scratch.build("crowd.c"), 500])
        for name, seconds in printed("seconds", done.err).items():
            self.assertAlmostEqual(done.profile.wall(name), seconds, delta=0.15 * seconds)

    def test_a_thread_that_runs_only_between_the_kernels_ticks(self):
        self.scratch.build("phases.c")
        self.scratch.build("refuse.c")
        # In one session, since the scheduler may group by that.
        crowded = ["taskset", "--cpu-list", min(os.sched_getaffinity(0)), "sh", "-c", """
            for hog in 1 2 3; do (while :; do :; done) & hogs="$hogs $!"; done
            "$@"; kill $hogs""", "sh"]
        for launcher in (crowded, [*crowded, "./refuse", "perf_event_open"]):
            profile = self.scratch.profile(["./phases"], launcher=launcher).profile
            samples = sum(each.values["samples"] for each in profile.samples if each.values["cpu"])
            self.assertGreater(samples, 0.5 / PERIOD)
            for phase in ("first", "second"):
                self.assert_share(profile.cpu(phase), 1, 50, samples)

    def test_a_thread_that_is_renamed_for_each_job(self):
        profile = self.scratch.profile([self.scratch.build("jobs.c")]).profile
        for job in ("parse", "render", "store"):
            self.assertGreater(profile.cpu(job, thread=job), 0.85 * profile.cpu(job))
            self.assertGreater(profile.wall(job, thread=job), 0.85 * profile.wall(job))
            self.assertGreater(profile.cpu(job), 0.2)

    def test_a_program_in_a_time_namespace(self):
        self.scratch.build("steps.c")
        for offset in (-20, 5000):
            command = f"unshare --user --map-current-user --time --monotonic {offset} --fork"
            done = self.scratch.profile([*command.split(), "./steps", "work", "rest"])
            profile, rest = done.profile, printed("seconds", done.err)["rest"]
            self.assertAlmostEqual(profile.wall("rest"), rest, delta=0.15 * rest)
            self.assertLessEqual(profile.wall(process="steps"), 1.05 * profile.duration)
