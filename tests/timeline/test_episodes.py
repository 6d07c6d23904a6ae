"""What `sleepy timeline` finds and draws, on timelines that are known exactly."""
import csv
import json
import random

from reading import SleepyTest
from timing import ANSWER, COARSE, IDLE, Timed, event_loop


class Episodes(SleepyTest):
    def found(self, profile):
        text, _ = self.sleepy("timeline", "--format=json", self.save(profile))
        return [(it["kind"], it["start"], it["end"], it["function"], it["line"])
                for it in json.loads(text)["episodes"]]

    def test_each_has_the_outermost_line_that_sets_it_apart(self):
        self.assertEqual(self.found(event_loop()), [("wait", 2.56, 2.76, "save", 40),
                                                    ("stall", 1.2, 1.36, "main", 3)])

    def test_one_long_call_among_short_ones_at_the_same_line(self):
        for step, kind in (ANSWER, "stall"), (IDLE, "wait"):
            profile = Timed().rounds(300, IDLE, ANSWER).do("main#3", 4)
            (profile.wait if kind == "wait" else profile.do)(step[0], 200, *step[2:])
            profile.do("main#3", 4).rounds(300, IDLE, ANSWER)
            [found] = self.found(profile)
            self.assertEqual(found[0], kind)
            self.assertAlmostEqual(found[1], 3.604, delta=0.01)
            self.assertAlmostEqual(found[2], 3.804, delta=0.015)

    def test_stalls_that_come_by_the_clock_are_stalls(self):
        profile = Timed()
        for _ in range(10):
            profile.rounds(100, IDLE, ANSWER).do("main#3 flush#30", 100)
        self.assertEqual({it[::3] for it in self.found(profile.rounds(100, IDLE, ANSWER))},
                         {("stall", "main")})
        self.assertEqual(len(self.found(profile)), 10)

    def test_phases_and_a_stall_within_one(self):
        profile = Timed().rounds(100, ("main#1 parse#10", 4), ("main#1 parse#11", 4))
        serve = ("main#2 serve#20", 4), ("main#2 serve#21", 4, "read")
        profile.rounds(200, *serve).do("main#2 serve#22", 100).rounds(200, *serve)
        self.assertEqual(self.found(profile.do("main#3 save#30", 400)), [
            ("phase", 0.8, 4.1, "main", 2), ("phase", 0, 0.8, "main", 1),
            ("phase", 4.1, 4.5, "main", 3), ("stall", 2.4, 2.5, "serve", 22)])

    def test_the_usual_work_around_a_bad_stretch_is_no_stall(self):
        usual = ("main#1", 76, "poll"), ("main#2", 4)
        for before in 20, 200:
            profile = Timed().rounds(before, *usual).do("main#3", 3000).rounds(250, *usual)
            self.assertEqual([it[::4] for it in self.found(profile)], [("stall", 3)])

    def test_a_long_wait_for_a_cpu(self):
        profile = Timed().rounds(200, ("main#1", 4), ("main#1", 4, "runnable"))
        profile.do("main#1", 4).do("main#1", 300, "runnable").rounds(200, ("main#1", 8))
        self.assertEqual(self.found(profile), [("starved", 1.604, 1.904, "main", 1)])

    def test_steady_programs_have_none(self):
        def by_chance(seed, mean):
            chance, profile = random.Random(seed), Timed()
            for _ in range(3000):
                line = chance.choices(range(1, 7), [32, 16, 8, 4, 2, 1])[0]
                profile.do(f"main#{line}", 4 * (1 + int(chance.expovariate(1) * mean)))
            return profile

        turns = Timed()
        for turn in range(24):
            for tid in range(1, 9):
                turns.do("work#1", 4, tid=tid)
                turns.wait("work#2" if turn % 8 + 1 == tid else "work#3", 52, tid=tid)
        ticker = Timed()
        for _ in range(3):
            ticker.wait("main#1", 1000, "clock_nanosleep")
        steady = dict(
            frames=Timed().rounds(20, ("main#1", 100), ("main#2", 100)),
            uneven_frames=Timed().rounds(8, ("main#1", 900), ("main#2", 100)),
            sleeper=Timed().wait("main#1", 5000), ticker=ticker, turns=turns,
            coarse=Timed(step=256).rounds(50, *[("main#1", 256, "running", COARSE)] * 7)
            .do("main#2", 256, "running", COARSE).do("main#1", 2560, "running", COARSE),
            **{f"chance {seed}": by_chance(seed, 0.5 * (seed % 2)) for seed in range(12)})
        for name, profile in steady.items():
            with self.subTest(name):
                self.assertEqual(self.found(profile), [])

    def test_the_report_mentions_a_stall_in_one_line(self):
        self.assertIn("\nStall:    200 ms in save, app.c:40, and 1 more; see 'sleepy timeline'\n",
                      self.text(self.save(event_loop())))
        quiet = Timed().rounds(200, IDLE, ANSWER).wait(IDLE[0], 900, "poll")
        for profile in quiet.rounds(200, IDLE, ANSWER), Timed().do("a#1", 500).do("b#2", 500):
            self.assertTrue(self.found(profile))
            self.assertNotIn("Stall", self.text(self.save(profile)))

    def test_csv(self):
        text, _ = self.sleepy("timeline", "--format=csv", self.save(event_loop()))
        rows = csv.DictReader(text.splitlines())
        self.assertEqual([(row["between"], row["state"]) for row in rows],
                         [("2.560,2.760", "fsync"), ("1.200,1.360", "")])


class Strips(SleepyTest):
    def lines(self, profile, *options, columns=60):
        text, _ = self.sleepy("timeline", *options, self.save(profile),
                              env={"COLUMNS": str(columns)})
        self.assertLessEqual(max(map(len, text.splitlines())), columns)
        return text

    def test_the_three_activities_and_alike_threads_together(self):
        profile = Timed().wait("main#1", 900)
        for tid in range(2, 6):
            about = dict(tid=tid, thread=f"pool-{tid}")
            profile.do("work#5", 300, **about).do("work#5", 300, "runnable", **about)
            profile.wait("work#6", 200, **about)
        text = self.lines(profile)
        self.assertRegex(text, r"\n4x pool-N +#{16}={16}\.{10}\n")
        self.assertRegex(text, r"\napp 1 +\.{47}\n")
        self.assertRegex(text, r"futex in 4 threads: .*\n +--between 0.600,0.800 --thread 2\n")

    def test_a_tree_shows_each_command_from_start_to_end(self):
        profile = Timed().wait("main#1", 1000, "wait4").lived(1, "make all", 0, 1000)
        for pid, start in (2, 0), (3, 500):
            profile.do(None, start, tid=pid).do("compile#9", 500, tid=pid, pid=pid, process="cc")
            profile.lived(pid, "make all", start, start + 1)
            profile.lived(pid, f"cc \x1b[{pid}.c", start + 1, start + 500)
        text = self.lines(profile)
        self.assertRegex(text, r"\nmake all +\.{38} +1\.00 s\n"
                               r"cc \\x1b\[2\.c +#{19} {19} +499 ms\ncc \\x1b\[3\.c {21}#{19} ")
        data = json.loads(self.lines(profile, "--format=json", columns=1000))
        self.assertEqual([(it["pid"], it["start"], it["end"]) for it in data["processes"]],
                         [(1, 0, 1), (2, 0.001, 0.5), (3, 0.501, 1)])
        self.assertEqual([(it["tid"], it["running"], it["blocked"]) for it in data["threads"]],
                         [(1, 0, 1), (2, 0.5, 0), (3, 0.5, 0)])
