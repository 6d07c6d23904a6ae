"""Where the system forbids a part, the rest works, and the profile says what is missing."""
from pathlib import Path

from harness import ProductTest, eventually, finish, printed

NAMESPACES = ["unshare", "--user", "--map-root-user", "--mount"]
SERVICE_FILTER = "kill,perf_event_open,sched_setaffinity,ptrace,process_vm_readv"


class Restrictions(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("steps.c")
        self.scratch.build("refuse.c")

    def assert_complete(self, done):
        self.assertAlmostEqual(done.profile.cpu("work", "main"), 0.4, delta=0.06)
        rest = printed("seconds", done.err)["rest"]
        self.assertAlmostEqual(done.profile.wall("rest", "main"), rest, delta=0.15 * rest)

    def assert_blind(self, done, reason, delta=0.06):
        self.assertAlmostEqual(done.profile.cpu("work", "main"), 0.4, delta=delta)
        self.assertGreater(done.profile.wall("[blocked, stack unavailable]"), 0.3)
        self.assertLess(done.profile.wall("rest"), 0.05)
        self.assertRegex(done.profile.warnings, f"blocked time has no stacks, because .*{reason}")

    def refusing(self, calls, **env):
        return self.scratch.profile(["./steps", "work", "rest"], env, launcher=["./refuse", calls])

    def test_engines_stand_in_for_each_other(self):
        for calls, wanted, hz, engine in (
            ("perf_event_open", "perf", 5000, "timer"),
            ("timer_create", "timer", 100, "itimer"),
            ("setitimer", "itimer", 100, "timer"),
        ):
            with self.subTest(calls=calls):
                done = self.refusing(calls, SLEEPY_ENGINE=wanted, SLEEPY_HZ=hz)
                self.assert_complete(done)
                self.assertIn(f"engine={engine}", done.profile.comments)
                self.assertNotIn("hz=5000", done.profile.comments)
                self.assertIn(f"refuses {calls}", done.profile.warnings)

    def test_under_an_unseen_filter_perf_is_tried_only_by_name(self):
        done = self.refusing(SERVICE_FILTER, SLEEPY_HZ=1000)
        self.assert_complete(done)
        self.assertIn("engine=timer", done.profile.comments)
        self.assertIn("set SLEEPY_ENGINE=perf", done.profile.warnings)
        done = self.refusing("timer_create,setitimer", SLEEPY_ENGINE="perf")
        self.assertIn("engine=perf", done.profile.comments)

    def test_a_services_rate_does_not_kill_a_filtered_program(self):
        (self.scratch.dir / "fast.conf").write_text("[service *]\nhz = 5000\n")
        with self.scratch.service("--config", "fast.conf") as service:
            settings = [f"{key}={value}" for key, value in service.env.items()]
            self.scratch.run(["./refuse", SERVICE_FILTER, "env", *settings, "./steps", "work"])
            service.terminate()
            finish(service)
        (profile,) = self.scratch.stored("steps")
        self.assertAlmostEqual(profile.cpu("work", "main"), 0.4, delta=0.06)
        self.assertNotIn("engine=perf", profile.comments)

    def test_an_old_kernel_or_a_strict_container(self):
        self.assert_complete(
            self.refusing("memfd_create,pidfd_open,close_range,process_vm_readv,ptrace,getrandom")
        )

    def test_without_close_range_a_go_between_that_stays_holds_no_file(self):
        script = 'for _ in {1..200}; do exec {fd}>file; done; exec ./refuse close_range env "$@"'
        settings = [f"LD_PRELOAD={self.scratch.preload['LD_PRELOAD']}", "SLEEPY_OUTPUT=out.pb.gz"]
        argv = [*NAMESPACES, "--pid", "--fork", "bash", "-c", script, "bash", *settings, "cat"]
        with self.scratch.start(argv, stdin=-1) as cat:
            (collector,) = eventually(self.scratch.collectors, "the collector")
            go_between = Path(f"/proc/{collector}/stat").read_text().split()[3]
            eventually(lambda: not any(Path(f"/proc/{go_between}/fd").iterdir()), "it to let go")
            finish(cat)

    def test_when_nothing_works_one_line_says_why(self):
        for calls, env, reason in (
            ("timer_create,setitimer,perf_event_open", [], "timer_create"),
            ("socket", [], "socket"),
            ("memfd_create", ["SLEEPY_TRANSPORT=ring"], "memfd"),
        ):
            done = self.scratch.run(
                [
                    "./refuse",
                    calls,
                    "env",
                    f"LD_PRELOAD={self.scratch.preload['LD_PRELOAD']}",
                    *env,
                    "./steps",
                    "work",
                    "thread",
                ]
            )
            self.assertRegex(done.err, rf"\Asleepy: not profiling steps: .*{reason}.*\n\Z")

    def test_a_thread_without_a_timer(self):
        profile = self.scratch.profile("./steps no-timers thread later".split()).profile
        self.assertAlmostEqual(profile.cpu("[not sampled]"), 0.4, delta=0.06)
        self.assertAlmostEqual(profile.cpu("later_work"), 0.4, delta=0.06)
        self.assertIn("RLIMIT_SIGPENDING", profile.warnings)

    def test_a_process_that_is_not_dumpable(self):
        for steps in ("hide work rest", "hide fork work rest"):
            self.assert_blind(self.scratch.profile(["./steps", *steps.split()]), "not dumpable")

    def test_no_proc(self):
        launcher = [*NAMESPACES, "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh"]
        done = self.scratch.profile(["./steps", "work", "rest"], launcher=launcher)
        # This may be a bare count of about 100 ticks, so it gets five standard errors.
        self.assert_blind(done, "no /proc", delta=0.2)

    def test_pid_1_of_its_own_namespace(self):
        for proc in (["--mount-proc"], []):
            with self.subTest(proc=proc):
                done = self.scratch.profile(
                    "./steps pid childless work thread rest childless".split(),
                    launcher=[*NAMESPACES, "--pid", "--fork", *proc],
                )
                self.assertEqual(done.out, "1\n")
                self.assert_complete(done)
                self.assertGreater(done.profile.wall("main", state="futex"), 0.3)

    def test_a_namespace_inside_the_tree(self):
        done = self.scratch.profile(
            [*NAMESPACES, "--pid", "--fork", "--mount-proc", "./steps", "work", "rest"]
        )
        self.assert_complete(done)
