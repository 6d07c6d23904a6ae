"""An attached process's profile agrees with its own clocks."""
import resource

from attaching import (
    IDLE_GAP,
    AttachTest,
    comments,
    finish,
    for_each_engine,
    go_on,
    printed,
    require_perf,
    status_of,
)


class Numbers(AttachTest):
    @for_each_engine
    def test_old_and_late_threads_add_up_to_their_clocks(self, launcher):
        profile, output = self.watch("work late", before="work", launcher=launcher)
        self.assert_cpu_adds_up(profile, output)
        self.assert_near(profile.cpu("main", "work"), 0.2)
        self.assert_near(profile.cpu("late_thread", "work", thread="late"), 0.2)
        self.assert_nap(profile, output, "late_thread")
        self.assertAlmostEqual(profile.wall(thread="target"), profile.duration, delta=0.3)
        self.assert_stacks(profile, "spin", ["work"])
        self.assertIn("ptrace" if launcher else "perf", comments(profile, "engine"))
        self.assertFalse(launcher and "perf" in comments(profile, "engine"))
        self.assertEqual(profile.warnings, "")

    @for_each_engine
    def test_system_calls_get_their_time(self, launcher):
        profile, output = self.watch("alternate", launcher=launcher)
        self.assert_cpu_adds_up(profile, output)
        found = profile.cpu("read_zeros", kernel="system call") + profile.cpu("[kernel]")
        self.assert_near(found, printed("took", output)["read_zeros"])
        self.assertLess(profile.cpu("[kernel]"), 0.1)

    def test_perf_alone_stops_nothing_and_says_what_it_cannot_place(self):
        require_perf()
        with self.waiting(["./target", "meet", "alternate", "meet"]) as program:
            with self.attached(program.pid, "--engine", "perf") as sleepy:
                go_on(program)
            self.assertLess(int(status_of(program.pid, "voluntary_ctxt_switches")), 30)
            truth = printed("took", finish(program).err)["read_zeros"]
        self.assert_near(sleepy.profile.cpu("[kernel]") + sleepy.profile.cpu("read_zeros"), truth)
        self.assertEqual(comments(sleepy.profile, "engine"), {"perf"})

    @for_each_engine
    def test_threads_too_brief_to_see_add_up_together(self, launcher):
        profile, output = self.watch("brief", "--hz", 1000, launcher=launcher)
        self.assert_cpu_adds_up(profile, output)
        self.assertTrue(profile.select("brief_thread"))
        self.assertLess(profile.cpu("main"), profile.cpu() / 2)

    def test_one_of_many_idle_threads_wakes(self):
        with self.waiting(["./target", "many", "meet"]) as program:
            with self.attached(program.pid) as sleepy:
                go_on(program)
            output = finish(program).err
        self.assert_near(sleepy.profile.cpu("waking_thread", "work"), 0.2)
        self.assert_nap(sleepy.profile, output, "waking_thread", gap=IDLE_GAP)
        self.assertEqual(len(sleepy.profile.label_values("tid", "idle_thread")), 201)

    def test_more_busy_threads_than_locked_memory_allows(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0))

        profile, output = self.watch("crowd", "--hz", 1000, preexec_fn=limit)
        self.assert_cpu_adds_up(profile, output)
        self.assertGreater(len(profile.label_values("tid", "crowd_thread")), 24)

    def test_a_deep_stack_is_whole_and_a_deeper_one_says_that_it_is_not(self):
        profile, _ = self.watch("descend 100")
        self.assertGreater(profile.cpu("main", "descend"), 0.25)
        profile, _ = self.watch("descend 400")
        self.assert_near(profile.cpu("[truncated]", "descend"), 0.4)

    @for_each_engine
    def test_rate_and_cpu_only(self, launcher):
        profile, _ = self.watch("work nap", "--hz", 1000, "--cpu-only", launcher=launcher)
        self.assertEqual((comments(profile, "hz"), profile.default_type), ({"1000"}, "cpu"))
        self.assertEqual(profile.wall(), profile.cpu())
        self.assert_near(profile.cpu("work"), 0.2)
