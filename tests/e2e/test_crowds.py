"""Crowds of threads that keep waking: the budget costs precision, and nothing else."""
import json
import re

from harness import ProductTest, eventually, finish, printed, site
from profiles import Profile

SOURCE = "connections.c"


class Crowds(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build(SOURCE)

    def record(self, *arguments, flags=()):
        self.path = self.scratch.new_output()
        done = self.scratch.run(
            ["sleepy", "record", "-q", "-o", self.path, *flags, "./connections", *arguments])
        done.profile = Profile(self.path)
        return done

    def read(self, *arguments):
        return self.scratch.run(["sleepy", *arguments, self.path]).out

    def is_thinned(self, profile):
        return any(comment.startswith("poll_ms=") for comment in profile.comments)

    def assert_true_and_whole(self, done):
        profile = done.profile
        self.assertTrue(self.is_thinned(profile))
        self.assert_sites(done, "wall", SOURCE, ["reading", "resting"], thread="connection")
        self.assertAlmostEqual(profile.wall() / printed("seconds", done.err)["crowd"], 1, delta=0.2)
        self.assertLess(profile.wall("[not sampled]"), 0.05 * profile.wall())

    def test_a_crowd_and_the_lone_thread_beside_it(self):
        done = self.record(1, 1000, 5)
        self.assert_true_and_whole(done)
        lone = done.profile.total("samples", thread="keeper")
        self.assertGreater(lone, 5 * done.profile.total("samples") / 1000)
        self.assert_share(done.profile.wall(site=site(SOURCE, "flushing")),
                          done.profile.wall(thread="keeper"),
                          printed("truth", done.err)["flushing"], lone)
        text = self.read("report")
        self.assertRegex(text, r"Polls: +about .* apart.*--poll-budget")
        self.assertNotRegex(text, r"(?m)^Stall.* in connection,")
        episodes = json.loads(self.read("timeline", "--format=json"))["episodes"]
        self.assertEqual([one for one in episodes
                          if one["thread"] == "connection" and one["kind"] != "starved"], [])

    def test_a_crowd_of_processes(self):
        self.assert_true_and_whole(self.record(60, 10, 5))

    def test_the_line_that_a_crowd_waits_for_comes_first(self):
        done = self.record(1, 300, 4, "locked", flags=["--poll-budget=1"])
        self.assertTrue(self.is_thinned(done.profile))
        first = re.search(rf"\d%.* {SOURCE}:(\d+)", self.read("report"))
        self.assertEqual(int(first[1]), site(SOURCE, "flushing")[1])

    def test_a_smaller_budget_widens_the_margins(self):
        margins = []
        for budget in "0.5", "0":
            profile = self.record(1, 200, 3, flags=["--poll-budget", budget]).profile
            self.assertEqual(self.is_thinned(profile), budget != "0")
            rows = json.loads(self.read("report", "--by=line", "--format=json"))["rows"]
            margins += [row["margin_percent"] for row in rows if row["function"] == "connection"
                        and row["line"] == site(SOURCE, "reading")[1]]
        self.assertGreater(margins[0], margins[1])

    def test_a_service_has_its_own_budget(self):
        for name, budget in ("small", "0.5%"), ("none", "0"):
            with self.scratch.service("--poll-budget", budget) as service:
                env = dict(service.env, SLEEPY_SERVICE=name)
                self.scratch.run(["./connections", 1, 200, 1], env)
                service.terminate()
                finish(service)
            (window,) = eventually(lambda: self.scratch.stored(name), "the window")
            self.assertEqual(self.is_thinned(window), budget != "0")

    def test_a_budget_that_is_no_percentage(self):
        for value in "much", "-1", "101", "1,5", "0.001":
            flag = f"--poll-budget={value}"
            for command in ["sleepy", "record", flag, "true"], ["sleepyd", flag]:
                self.assertRegex(self.scratch.run(command, status=2).err,
                                 f"poll-budget takes per cent of a CPU.*'{value}'")
        done = self.scratch.run(["echo", "ran"], dict(self.scratch.preload, SLEEPY_POLL_BUDGET="x"))
        self.assertEqual(done.out, "ran\n")
        self.assertIn("SLEEPY_POLL_BUDGET=x is not per cent", done.err)
