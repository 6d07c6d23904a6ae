"""What follows from who waited for whom, in timelines that are written by hand."""
import json

from reading import MS, Recording, SleepyTest
from timing import Timed, relay, whole_run

PROCESS = 1 << 23


class WaitsTest(SleepyTest):
    def lines(self, profile, *options, metric="elapsed"):
        """Each line's self time, in ms."""
        rows = self.json("--by=line", "--metric", metric, *options, self.save(profile))["rows"]
        return {row["line"]: round(row["self"] / MS) for row in rows if row["self"]}

    def waits(self, profile, *options):
        return json.loads(self.sleepy("waits", "--format=json", *options, self.save(profile))[0])

    def first_row(self, profile):
        return next(it for it in self.text(self.save(profile)).splitlines() if "% " in it
                    and "app.c" in it)


class CriticalPath(WaitsTest):
    def test_it_is_the_runs_own_time_on_what_the_run_waited_for(self):
        self.assertEqual(self.lines(relay()), {10: 100, 20: 400, 21: 200, 12: 300})

    def test_stretches_add_up_and_threads_can_be_chosen(self):
        self.assertEqual(self.lines(relay(), "--between=0,0.3"), {10: 100, 20: 200})
        self.assertEqual(self.lines(relay(), "--between=0.3,1"), {20: 200, 21: 200, 12: 300})
        self.assertEqual(self.lines(relay(), "--thread=worker"), {20: 400, 21: 200})

    def test_a_stage_that_keeps_up_gets_only_its_last_item(self):
        profile = whole_run()
        for _ in range(10):
            profile.wait("sink#1", 60, "read", waker=2).do("sink#2", 40)
            profile.do("slow#5", 100, tid=2)
        self.assertEqual(self.lines(profile), {5: 960, 2: 40})

    def test_a_lock_is_charged_to_its_holder_who_is_owed_no_more(self):
        profile = whole_run()
        for _ in range(5):
            profile.do("main#1", 100).wait("main#2", 100, waker=2, wait_kind="mutex")
            profile.wait("flush#5", 100, "nanosleep", tid=2).do("flush#6", 100, tid=2)
        self.assertEqual(self.lines(profile), {1: 500, 6: 500})

    def test_brief_waits_go_to_the_samples_that_held_the_lock(self):
        profile = whole_run()
        for _ in range(100):
            profile.do("main#1", 4).do("main#2", 4, "futex", waker=2, wait_kind="mutex",
                                       wait_object="guard")
            profile.do("other#6", 4, tid=2, holding="guard").do("other#5", 4, tid=2)
        self.assertEqual(self.lines(profile), {1: 400, 6: 400})

    def test_children_are_followed_by_their_ends(self):
        profile = whole_run().lived(1, "make", 0, 1000)
        profile.wait("make#1", 300, "wait4").wait("make#1", 700, "wait4")
        for pid, start, end in (2, 0, 300), (3, 300, 1000), (4, 0, 150):
            profile.lived(pid, "cc", start, end, parent=1).do(None, start, tid=pid)
            profile.do(f"job#{pid}0", end - start, tid=pid, pid=pid)
        self.assertEqual(self.lines(profile), {20: 300, 30: 700})

    def test_a_wait_with_no_known_waker_is_the_threads_own(self):
        profile = whole_run().wait("main#2", 400, wait_kind="condition").do("index#30", 400, tid=2)
        self.assertEqual(self.lines(profile), {2: 400})
        (row,) = self.waits(profile)["rows"]
        self.assertEqual((row["causes"], row["unknown"]), ([], 400 * MS))

    def test_every_view_has_it(self):
        path = self.save(relay())
        for command in ["tree"], ["stacks"], ["calls", "work"], ["annotate", "work"], ["timeline"]:
            out = self.sleepy(*command, "--metric=elapsed", path)[0]
            self.assertIn("1.00 s elapsed", out)
            self.assertNotIn("index", out)
        folded = self.sleepy("export", "--to=folded", "-o-", "--metric=elapsed", path)[0]
        self.assertEqual(sum(int(it.split()[-1]) for it in folded.splitlines()), 1000 * MS)
        copy = self.save(b"", "copy.pb.gz")
        self.sleepy("export", "--to=pprof", "-o", copy, "--metric=elapsed", path)
        for options in [], ["--metric=elapsed"]:
            self.assertEqual(self.json(*options, copy)["total"], 1000 * MS)
        self.assertEqual(self.json("--metric=elapsed", path, copy)["total"], 2000 * MS)

    def test_diff_leaves_out_what_nobody_waited_for(self):
        new = relay().do("main#3 finish#12", 500).do("index#30", 500, tid=3, thread="indexer")
        rows = json.loads(self.sleepy("diff", "--metric=elapsed", "--format=json", "--by=function",
                                      self.save(relay(), "old.pb.gz"), self.save(new))[0])["rows"]
        self.assertEqual({row["function"]: row["delta"] // MS for row in rows if row["delta"]},
                         {"main": 500, "finish": 500})

    def test_what_it_lacks_is_named(self):
        path = self.save(Recording().ran(["main#1"], 10).waited(["main#2"], 10, "futex"))
        self.assert_fails(["report", "--metric=elapsed", path], path, "timeline")
        self.assertIn("elapsed, work", self.sleepy("report", "--metric=elapse", self.save(relay()),
                                                   status=1)[1])


def server():
    """Of three threads, one holds a lock, one waits for it, and one waits for a client."""
    profile = Timed().wait("main#1", 1000, "pause")
    for tid in 2, 3, 4:
        profile.wait("serve#10", 1000 if tid == 4 else 400, "accept", tid=tid)
    profile.wait("serve#12", 600, "nanosleep", tid=2, holding="log")
    profile.wait("serve#11", 600, tid=3, waker=2, wait_kind="mutex", wait_object="log")
    return profile.wait("tidy#40", 1000, "nanosleep", tid=5)


class Work(WaitsTest):
    def test_each_wait_is_judged_by_itself(self):
        self.assertEqual(self.lines(server(), metric="work"), {12: 1200})
        self.assertEqual(self.lines(server(), "--thread=3", metric="work"), {12: 600})

    def test_idle_workers_do_not_multiply_their_producer(self):
        profile = Timed().do("produce#1", 1000)
        for tid in range(2, 12):
            profile.wait("take#5", 1000, tid=tid, waker=1, wait_kind="condition")
        self.assertEqual(self.lines(profile, metric="work"), {1: 1000})

    def test_a_lock_around_the_wait_for_a_client_holds_nothing_up(self):
        profile = Timed().wait("serve#10", 900, "accept").do("serve#12", 100)
        profile.wait("serve#9", 900, tid=2, waker=1, wait_kind="mutex")
        self.assertEqual(self.lines(profile, metric="work"), {12: 100})

    def test_a_thread_that_is_waited_for_is_never_hidden(self):
        profile = Timed().wait("main#1", 1000, waker=2, wait_kind="join")
        profile.wait("fetch#5", 1000, "nanosleep", tid=2, awaited="yes")
        profile.do("index#30", 200, tid=3)
        self.assertEqual(self.lines(profile, metric="work"), {5: 1000, 30: 200})
        self.assertIn("fetch", [row["function"] for row in self.json(self.save(profile))["rows"]])


class FirstScreen(WaitsTest):
    def test_a_whole_run_leads_with_its_path(self):
        text = self.text(self.save(relay()))
        self.assertRegex(text, r"Total: +1\.00 s elapsed.*\nShares: +of the run's own time.*\n"
                         r"Path: +600 ms in worker, 400 ms in app")
        self.assertRegex(text, r"40\.0%.* app\.c:20\n +waited for 100\.0% by app at app\.c:11 "
                         r"\(condition done\)")
        self.assertRegex(text, r"CPU: +1\.80 s in all threads: 1\.00 s in index at app\.c:30")
        self.assertIn("removing app.c:20 would save at most 400 ms (40.0%, 1.7x as fast)", text)

    def test_a_server_leads_with_its_work_and_is_promised_no_gain(self):
        self.assertRegex(self.first_row(server()), r"100\.0%.* app\.c:12")
        self.assertNotIn("Gain", self.text(self.save(server())))

    def test_a_run_that_a_timer_ends_is_read_as_a_server(self):
        profile = whole_run().wait("main#1", 1000, "nanosleep").do("spin#5", 1000, tid=2)
        self.assertRegex(self.first_row(profile), r"app\.c:1$")
        text = self.text(self.save(profile.do("spin#5", 1000, tid=3)))
        self.assertIn("a timer set the run's length", text)
        self.assertNotIn("app.c:1\n", text)

    def test_data_and_chosen_threads_stay_in_wall_time(self):
        self.assertEqual(self.json(self.save(relay()))["metric"], "wall")
        self.assertIn("1.00 s wall", self.text("--thread=indexer", self.save(relay())))

    def test_no_gain_is_offered_of_summed_threads_a_wait_or_a_library(self):
        for metric in "wall", "cpu", "work", "samples":
            self.assertNotIn("Gain", self.text("--metric", metric, self.save(relay())))
        for stack, state in ("main#1", "futex"), ("pack#1@/usr/lib/libz.so", "running"):
            self.assertNotIn("Gain", self.text(self.save(whole_run().do(stack, 400, state))))

    def test_the_gain_allows_for_the_cpus_that_it_would_free(self):
        profile = whole_run().do("main#1", 500).do("main#2", 200).do("main#2", 300, "runnable")
        text = self.text(self.save(profile.do("main#1", 1000, tid=2)))
        self.assertIn("removing app.c:1 would save at most 800 ms", text)


class Table(WaitsTest):
    def test_rows_have_their_objects_and_causes(self):
        rows = self.waits(relay())["rows"]
        self.assertEqual([(it["kind"], it["object"], it["line"], it["total"] // MS, it["for_work"],
                           [(cause["line"], cause["total"] // MS) for cause in it["causes"]])
                          for it in rows],
                         [("condition", "done", 11, 600, False, [(20, 400), (21, 200)]),
                          ("file", "/data/log", 21, 200, False, []),
                          ("condition", None, 22, 300, True, [])])

    def test_as_text_and_csv(self):
        path = self.save(relay())
        self.assertRegex(self.sleepy("waits", path)[0],
                         r"600 ms .* condition done at collect \(app\.c:11\)\n +mostly from main\n"
                         r" +66\.7% for work \(app\.c:20\)")
        lines = self.sleepy("waits", "--format=csv", "--top=1", path)[0].splitlines()
        self.assertEqual(dict(zip(*(it.split(",") for it in lines)))["cause_line"], "20")

    def test_filters_keep_the_two_sides_apart(self):
        (row,) = self.waits(relay(), "--only=main", "--only=work", "--thread=app")["rows"]
        self.assertEqual((row["line"], row["causes"][0]["line"]), (2, 20))

    def test_a_thread_that_the_timeline_only_suggests_is_marked(self):
        profile = Timed().wait("main#1", 400, "read", waker=PROCESS | 5, wait_kind="pipe")
        profile.do("peer#5", 400, tid=5, pid=5)
        self.assertEqual(self.waits(profile)["rows"][0]["inferred"], 0)
        profile.wait("helper#6", 400, tid=6, pid=5)
        row = self.waits(profile)["rows"][0]
        self.assertEqual((row["inferred"], row["causes"][0]["line"]), (400 * MS, 5))
        self.assertIn("inferred", self.sleepy("waits", self.save(profile))[0])

    def test_an_objects_name_stays_text(self):
        profile = Timed().wait("main#1", 400, "read", wait_kind="file", wait_object="=\x1b[2J")
        for options in [], ["--format=csv"]:
            self.assertIn("=\\x1b[2J", self.sleepy("waits", *options, self.save(profile))[0])

    def test_a_profile_without_a_timeline_has_waits_without_causes(self):
        profile = Recording().waited(["main#2"], 10, "wait4").waited(["main#3"], 5, "msync")
        self.assertEqual([it["kind"] for it in self.waits(profile)["rows"]], ["child", "msync"])

    def test_only_a_cycle_that_lasts_is_a_deadlock(self):
        profile = Timed().wait("a#1", 400, waker=2, wait_kind="mutex", wait_object="x")
        profile.wait("b#2", 400, tid=2, waker=1, wait_kind="mutex", wait_object="y")
        self.assertEqual(self.waits(profile)["deadlocks"], [
            "thread 1 (app) waits at app.c:1 for thread 2 (mutex x); "
            "thread 2 (app) waits at app.c:2 for thread 1 (mutex y)"])
        self.assertIn("Deadlock:", self.text(self.save(profile)))
        self.assertEqual(self.waits(profile.do("a#3", 200))["deadlocks"], [])
