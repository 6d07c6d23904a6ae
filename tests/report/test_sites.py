"""The default view: what it folds, hides and sets aside."""
from reading import MS, START, Recording, SleepyTest

LIBC = "@/lib/x86_64-linux-gnu/libc.so.6"


class SiteTest(SleepyTest):
    def sites(self, profile, *options):
        rows = self.json(*options, self.save(profile))["rows"]
        return [(row["function"], row["line"], row["total"] // (4 * MS)) for row in rows]


class Folding(SiteTest):
    def test_a_chain_is_one_row_and_a_fork_splits_it(self):
        layers = [f"layer{number}#{number + 1}" for number in range(18)]
        profile = Recording()
        for line, count in ((21, 600), (18, 100)):
            profile.ran(["read#26" + LIBC, *layers, f"init#{line}", "load#7", "main#3", *START],
                        count)
        profile.ran(["index#40", "main#4", *START], 300)
        self.assertEqual(self.sites(profile), [
            ("layer0", 1, 700), ("load", 7, 700), ("init", 21, 600), ("index", 40, 300),
            ("init", 18, 100)])
        self.assertIn("(in read; via layer17 and 16 more)", self.text(self.save(profile)))

    def test_a_stray_sample_does_not_split_a_chain(self):
        profile = Recording().ran(["sort#5", "main#3"], 99).ran(["sort#6", "main#3"], 1)
        self.assertEqual(self.sites(profile), [("sort", 5, 99), ("sort", 6, 1)])

    def test_even_a_small_second_caller_keeps_the_first_in_sight(self):
        profile = Recording().ran(["query#2", "orders#5"], 97).ran(["query#2", "login#8"], 3)
        self.assertEqual(self.sites(profile)[:2], [("query", 2, 100), ("orders", 5, 97)])

    def test_a_line_with_time_of_its_own_stays(self):
        profile = Recording().ran(["sort#5", "main#3"], 96).ran(["main#3"], 4)
        self.assertEqual(self.sites(profile), [("main", 3, 100), ("sort", 5, 96)])

    def test_small_losses_that_add_up_start_a_new_chain(self):
        profile = Recording()
        chain = [f"step{number}#{number + 1}" for number in range(10)]
        for number in range(1, 10):
            profile.ran([f"side{number}#50", *chain[number:]], 3)
        rows = self.sites(profile.ran(chain, 73))
        self.assertEqual([total for name, _, total in rows if "step" in name], [91, 82, 73])

    def test_recursion_counts_once(self):
        profile = Recording().ran(["walk#2", "walk#4", "walk#4", "main#9"], 50)
        profile.ran(["walk#3", "walk#4", "main#9"], 30).ran(["main#8"], 20)
        self.assertEqual(self.sites(profile)[0], ("walk", 4, 80))

    def test_a_named_frame_is_more_telling_than_an_address(self):
        profile = Recording().ran(["app+0x10", "parse", "app+0x90"], 5).ran(["other"], 1)
        self.assertEqual(self.sites(profile)[0], ("parse", None, 5))


class Libraries(SiteTest):
    def test_they_give_way_to_the_line_that_called_them(self):
        profile = Recording().ran(["strcmp#9" + LIBC, "sort#5"], 60)
        profile.ran(["deflate@/usr/lib/libz.so.1", "pack#7"], 30)
        profile.ran(["std::sort#3 /usr/include/c++/12/bits/stl_algo.h", "order#8"], 10)
        rows = self.json(self.save(profile))["rows"]
        self.assertEqual([(row["function"], row["self_percent"]) for row in rows],
                         [("sort", 60), ("pack", 30), ("order", 10)])
        self.assertIn("(in deflate)", self.text(self.save(profile)))

    def test_a_callback_is_the_users_again(self):
        profile = Recording().ran(["compare#2", "qsort#1" + LIBC, "main#9"], 60)
        profile.ran(["qsort#1" + LIBC, "main#9"], 40)
        self.assertEqual(self.sites(profile), [("main", 9, 100), ("compare", 2, 60)])

    def test_an_installed_program_shows_its_libraries_but_not_libc(self):
        profile = Recording()
        for function, count in (("step", 70), ("prepare", 30)):
            profile.ran(["malloc#1" + LIBC, function + "@/usr/lib/libdb.so", "main@/usr/bin/db"],
                        count)
        self.assertEqual([row[0] for row in self.sites(profile)], ["main", "step", "prepare"])
        self.assertIn("libdb.so has no debug information", self.text(self.save(profile)))

    def test_a_static_programs_libc(self):
        profile = Recording().ran(["memcpy", "main#9", "__libc_start_main"], 10)
        self.assertEqual(self.sites(profile.ran(["malloc", "main#9"], 10)), [("main", 9, 20)])

    def test_without_lines_a_site_is_a_function_and_an_offset(self):
        profile = Recording().ran(["work*0x1234"], 70).ran(["work*0x1250"], 50)
        text = self.text(self.save(profile))
        self.assertRegex(text, r"58\.3%.* work +app\+0x1234\n.*41\.7%.* work +app\+0x1250\n")
        self.assertIn("app has no debug information, so no lines; build it with -g", text)


class IdleThreads(SiteTest):
    def pool(self):
        profile = Recording().ran(["work#5"], 250, thread="worker", tid=2)
        profile.waited(["join#9"], 250, "futex")
        for tid in range(3, 11):
            profile.waited(["park#7"], 250, "epoll_wait", thread="pool", tid=tid)
        return profile

    def test_they_are_summed_up_in_a_line(self):
        text = self.text(self.save(self.pool()))
        self.assertRegex(text, r"Idle: +9 idle threads .*9\.00 s")
        self.assertRegex(text, r"100\.0%.* work ")
        self.assertNotIn("park", text)
        for command in ("tree", "stacks"):
            self.assertNotIn("park", self.sleepy(command, self.save(self.pool()))[0])

    def test_calls_agrees_with_the_report_but_loses_no_call(self):
        path = self.save(self.pool())
        self.assertRegex(self.sleepy("calls", "work", path)[0], r"100\.0%.* work ")
        self.assertRegex(self.sleepy("calls", "park", path)[0], r"80\.0%.* park ")

    def test_json_keeps_the_whole_total(self):
        report = self.json(self.save(self.pool()))
        self.assertEqual((report["total"], report["idle_threads"], report["idle_total"]),
                         (10_000 * MS, 9, 9000 * MS))
        self.assertEqual([row["total_percent"] for row in report["rows"]], [10])

    def test_they_show_when_asked_for(self):
        for options in (["--thread", "pool"], ["--thread", "*"], ["--focus", "park"],
                        ["--by", "line"]):
            self.assertEqual(self.sites(self.pool(), *options)[0], ("park", 7, 2000))

    def test_waiting_for_a_lock_or_a_disk_is_not_idling(self):
        profile = self.pool().waited(["pthread_mutex_lock" + LIBC, "take#2"], 240, "futex", tid=20)
        profile.waited(["save#3"], 230, "fsync", tid=21)
        self.assertEqual([row[0] for row in self.sites(profile)], ["work", "take", "save"])

    def test_a_blocked_main_thread_stays_in_every_run_but_its_helper_goes(self):
        profile = Recording()
        for pid in (1, 100):
            profile.waited(["fetch#4"], 100, "read", pid=pid, tid=pid)
            profile.waited(["serve#8"], 100, "nanosleep", pid=pid + 1, tid=pid + 1)
        self.assertEqual(self.sites(profile), [("fetch", 4, 200)])

    def test_a_busy_machine_does_not_make_them_work(self):
        profile = self.pool().waited(["park#7"], 0, "runnable", time=900 * MS, thread="pool", tid=3)
        self.assertEqual(self.sites(profile), [("work", 5, 250)])

    def test_if_nobody_ran_the_waits_are_the_answer(self):
        profile = Recording().waited(["join#9"], 100, "futex")
        self.assertEqual(self.sites(profile), [("join", 9, 100)])
        profile.waited(["fetch#4"], 100, "recvfrom", tid=2)
        self.assertEqual(self.sites(profile), [("fetch", 4, 100)])


class Numbers(SiteTest):
    def test_the_gain_counts_shared_samples_once(self):
        profile = Recording().ran(["copy#1", "load#2", "main#9"], 40).ran(["load#2", "main#9"], 20)
        profile.ran(["draw#3", "main#9"], 15)
        for number in range(5):
            profile.ran([f"small{number}#4", "main#9"], 5)
        self.assertIn("removing app.c:2 would save at most 240 ms (60.0%, 2.5x as fast); "
                      "with the next two, 300 ms (75.0%, 4.0x as fast)",
                      self.text(self.save(profile)))

    def margin(self, profile):
        return self.json("--by", "line", self.save(profile))["rows"][0]["margin_percent"]

    def test_a_few_heavy_samples_widen_the_margin(self):
        even = Recording().ran(["a#1"], 500).ran(["b#2"], 500)
        uneven = Recording().ran(["a#1"], 990, time=2000 * MS).ran(["b#2"], 10, time=2000 * MS)
        self.assertAlmostEqual(self.margin(even), 3.09, places=2)
        self.assertGreater(self.margin(uneven), 13)

    def test_waiting_for_a_cpu_adds_no_certainty(self):
        profile = Recording().ran(["a#1"], 500).ran(["b#2"], 500)
        for frame in ("a#1", "b#2"):
            profile.waited([frame], 0, "runnable", time=6000 * MS)
        self.assertAlmostEqual(self.margin(profile), 3.09, places=2)
