"""The page's timeline, and that a stretch of it has the command line's numbers."""
import random

import pytest
from browsing import PageTest
from timing import ANSWER, COARSE, IDLE, START, Timed, event_loop, relay

LIBRARY = "@/usr/lib/libz.so"


def random_profile(seed, step=0):
    """With chains, recursion, a library, code without lines, and waits of both kinds."""
    chance, profile = random.Random(seed), Timed(step=step)
    stacks = [("main#1 relay#5 pass#6 work#10", "running"),
              ("main#1 relay#5 pass#6 work#11", "running"),
              ("main#2 work#12 work#12 work#10", "running"), ("main#2 work#10", "runnable"),
              (f"main#3 deflate*0x10{LIBRARY} inner*0x20{LIBRARY}", "running"),
              ("main#4 bare*0x30", "running"), ("main#4 bare*0x38", "running"),
              ("main#7 nap#40", "poll"), ("main#7 nap#40", "runnable"), ("[lost]", "running")]
    for tid in 1, 2:
        for _ in range(300):
            stack, state = chance.choice(stacks)
            profile.do(stack, step or chance.choice((4, 8, 12)), state, COARSE * bool(step), tid,
                       thread=f"t{tid}")
    return profile


class Timeline(PageTest):
    def x_of(self, seconds, whole=3.96):
        return 170 + round(seconds / whole * (self.one("#timeline-canvas", "it.clientWidth") - 170))

    def status(self):
        return self.one("#timeline-status")

    def show(self, address):
        self.do("evaluate", f"location.hash = '{address}'")

    def test_a_stretch_has_the_sites_of_the_command_line(self):
        self.do("resize", 1600, 2400)
        self.addCleanup(self.do, "resize", 1400, 900)
        for seed, step, options in ((1, 0, []), (2, 16, []), (3, 0, ["--focus", "work"]),
                                    (4, 0, ["--metric", "cpu"])):
            self.open(random_profile(seed, step), *options)
            for scope, thread in ("All threads", "*"), ("t2 (2)", "2"):
                metric = "cpu" if "cpu" in options else "wall"
                self.show(f"between=0.5,1.777&scope={scope}&metric={metric}")
                report = self.json("--between=0.5,1.777", "--thread", thread, *options,
                                   self.profile)
                found = self.rows("sites", ".name", ".share", ".margin")
                self.assertEqual([row[:2] for row in found],
                                 [(row["function"], f"{row['total_percent']:.1f}%")
                                  for row in report["rows"]])
                for row, theirs in zip(found, report["rows"]) if seed != 3 else ():
                    self.assertAlmostEqual(float(row[2][1:]), theirs["margin_percent"], delta=0.06)

    def test_dragging_chooses_a_stretch_that_every_pane_follows_and_the_address_keeps(self):
        self.open(event_loop())
        self.do("drag", "#timeline-canvas", self.x_of(1.22), self.x_of(1.34))
        self.assertRegex(self.status(), r"^1\d\d ms, from 1\.2\d\d s to 1\.3\d\d s")
        self.do("waitForAddress", "between=1.2")
        for _ in range(2):
            self.assertEqual(self.rows("sites", ".name", ".share")[0], ("rebuild", "100.0%"))
            self.assertEqual(self.name_at(2, 0.9), "rebuild")
            self.do("reload")
        self.press("2")
        self.assertCountEqual(self.names("functions"), ["main", "rebuild", "compute"])
        self.do("back")
        self.assertIn("Drag", self.status())
        self.show("between=8,9")
        self.assertIn("The stretch 8,9 is not in this profile", self.one("#notes"))

    def test_the_other_panes_open_at_their_start(self):
        self.open(random_profile(1))
        self.assertEqual(self.one("#sites", "it.scrollTop"), 0)

    def test_keys(self):
        self.open(event_loop())
        for keys, status in ((["n"], "200 ms, from 2.560 s to 2.760 s"),
                             (["n"], "160 ms, from 1.200 s to 1.360 s"),
                             (["0", "ArrowRight"], "160 ms, from 1.360 s to 1.520 s"),
                             (["Shift+ArrowRight"], "358 ms, from 1.360 s to 1.718 s"),
                             (["Escape"], "Drag to choose a stretch"),
                             (["ArrowLeft"], "198 ms, from 3.762 s to 3.960 s")):
            self.press(*keys)
            self.assertEqual(self.status(), status)

    def test_the_pointer_shows_the_stack_also_after_a_zoom(self):
        self.open(event_loop())
        for keys, seconds in ([], 2.66), (["n", "0", "Enter"], 1):
            self.press(*keys)
            self.do("hover", "#timeline-canvas", {"x": self.x_of(seconds), "y": 20})
            self.assertEqual(self.each("#timeline-tip > div"), [
                "app (1) at 2.560 s: 200 ms blocked in fsync", "saveapp.c:40", "mainapp.c:2"])

    def test_a_service_goes_by_the_clock(self):
        self.open(event_loop(start=START, comments=["service=app"]))
        self.press("n")
        self.assertEqual(self.status(), "200 ms, from 22:13:22.560 to 22:13:22.760")
        self.do("waitForAddress", "between=2023-11-14T22%3A13%3A22.560Z")
        self.do("reload")
        self.assertEqual(self.names("sites"), ["save"])

    @pytest.mark.large
    def test_any_of_a_thousand_threads_can_be_chosen(self):
        profile = Timed()
        for tid in range(2, 1001):
            profile.rounds(50, IDLE, ANSWER, tid=tid, thread="pool")
        self.open(profile.do("main#9 last#50", 20, tid=1000, thread="pool"))
        self.do("evaluate", "document.getElementById('timeline-lanes').scrollTop = 1e6")
        height = self.one("#timeline-canvas", "it.clientHeight")
        self.do("click", "#timeline-canvas", {"x": 20, "y": height - 5})
        self.assertEqual(self.one("#scope", "it.value"), "pool (1000)")
        self.assertIn(("last", "3.2%"), self.rows("sites", ".name", ".share"))


class Waits(PageTest):
    def sites(self):
        return self.rows("sites", ".name", ".share")

    def test_the_page_leads_with_the_path_and_a_stretch_has_the_command_lines(self):
        self.open(relay())
        self.assertEqual(self.one("#metric", "it.value"), "elapsed")
        self.assertEqual(self.sites()[0], ("work", "40.0%"))
        self.assertRegex(self.one("#footnote"), "^Waited for 100.0% by app .* at most 400 ms")
        self.do("evaluate", "location.hash = 'between=0.3,0.9'")
        rows = self.json("--metric=elapsed", "--between=0.3,0.9", self.profile)["rows"]
        self.assertEqual(self.rows("sites", ".name", ".share", ".margin"),
                         [(row["function"], f"{row['total_percent']:.1f}%",
                           f"±{row['margin_percent']:.1f}") for row in rows])

    def test_the_path_is_drawn_in_the_lanes_that_it_runs_through(self):
        self.open(relay())
        is_dark = """[0, 1, 2].map((lane) => it.getContext('2d').getImageData(
            it.width * 0.6, lane * 18 + 15, 1, 1).data[0] < 60)"""
        self.assertEqual(sum(self.one("#timeline-canvas", is_dark)), 1)

    def test_a_click_on_a_wait_leads_to_its_other_side(self):
        self.open(relay())
        x = self.one("#timeline-canvas", "it.clientWidth") // 2
        for lane in range(3):
            self.do("hover", "#timeline-canvas", dict(x=x, y=18 * lane + 8))
            if "for worker (2)" in self.one("#timeline-tip"):
                self.assertIn("condition done", self.one("#timeline-tip"))
                self.do("click", "#timeline-canvas", dict(x=x, y=18 * lane + 8))
        self.assertEqual(self.one("#scope", "it.value"), "worker (2)")
        self.assertEqual(self.sites(), [("work", "66.7%"), ("work", "33.3%")])
