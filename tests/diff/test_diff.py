"""A diff's numbers, what it calls significant, its gate, and how it prints them."""
import csv
import io
import random
import re
import subprocess

from versions import MS, SLEEPY, DiffTest, Pprof, Recording, Version, message


def flat(weight=MS, **counts):
    version = Version()
    for name, count in counts.items():
        version.spend(count, (name, 7, "/src/app.c"), weight=weight)
    return version


def nested(inner, other=100):
    """A change in `pow`, which the user's `damp` calls."""
    main, library = ("main", 3, "/src/app.c"), ("pow", 40, "/usr/include/math.h")
    return (Version().spend(inner, library, ("damp", 9, "/src/app.c"), main, ("_start",))
            .spend(other, ("force", 20, "/src/app.c"), main, ("_start",)))


class NumbersTest(DiffTest):
    def values(self, old, new, *flags):
        return [(row["function"], row["old"] // MS, row["new"] // MS, row["delta"] // MS)
                for row in self.diff(old, new, *flags)["rows"]]

    def test_largest_change_first_whatever_its_sign(self):
        self.assertEqual(self.values(flat(a=100, b=500, c=30), flat(a=150, b=200, d=10)),
                         [("b", 500, 200, -300), ("a", 100, 150, 50), ("c", 30, 0, -30),
                          ("d", 0, 10, 10)])

    def test_callees_count_unless_self_is_asked_for(self):
        self.assertEqual(self.values(nested(100), nested(400))[:3],
                         [("pow", 100, 400, 300), ("main", 200, 500, 300), ("damp", 100, 400, 300)])
        self.assertEqual(self.values(nested(100), nested(400), "--self"),
                         [("pow", 100, 400, 300), ("force", 100, 100, 0)])

    def test_recursion_counts_once(self):
        deep = Version().spend(10, *[("walk", line, "/a.c") for line in (5, 6, 6, 6)])
        self.assertEqual(self.values(deep, flat(), "--by", "function"), [("walk", 10, 0, -10)])

    def test_filters_leave_the_totals_and_may_match_one_side_only(self):
        result = self.diff(flat(a=100, b=500), flat(a=150, c=70), "--only", "c")
        self.assertEqual((result["old_total"], result["new_total"], result["delta"]),
                         (600 * MS, 220 * MS, 70 * MS))
        self.assertEqual([row["function"] for row in result["rows"]], ["c"])

    def test_a_folder_gives_the_mean_of_its_runs(self):
        self.assertEqual(self.values([flat(a=100), flat(a=200, b=30), flat(a=300)], flat(a=250)),
                         [("a", 200, 250, 50), ("b", 10, 0, -10)])

    def test_runs_outside_the_span_are_left_out(self):
        runs = [flat(a=count) for count in (900, 100, 200, 300)]
        for day, run in enumerate(runs, 1):
            run.add(9, day * 86400 * 10**9)
        self.assertEqual(self.values(runs[:3], runs[3], "--since", "@100000"),
                         [("a", 150, 300, 150)])

    def test_units_of_time_are_converted(self):
        coarse = Pprof(("samples/count", "cpu/milliseconds")).sample(["a#7"], 100, 100)
        self.assertEqual(self.values(coarse, flat(a=150)), [("a", 100, 150, 50)])

    def test_a_side_without_wall_time_is_compared_by_cpu(self):
        both = Pprof(("samples/count", "cpu/nanoseconds", "wall/nanoseconds"))
        both.sample(["a#7"], 100, 100 * MS, 900 * MS)
        self.assertEqual(self.values(both, flat(a=150)), [("a", 100, 150, 50)])


class NoiseTest(DiffTest):
    def marked(self, old, new):
        return [row["function"] for row in self.diff(old, new)["rows"] if row["significant"]]

    def test_only_changes_beyond_sampling_noise_are_marked(self):
        self.assertEqual(self.marked(flat(a=1000, b=1000, c=1), flat(a=1200, b=1050, c=6)), ["a"])

    def test_more_rows_need_more_evidence(self):
        others = {f"f{number}": 100 for number in range(500)}
        self.assertEqual(self.marked(flat(a=1000), flat(a=1140)), ["a"])
        self.assertEqual(self.marked(flat(a=1000, **others), flat(a=1140, **others)), [])

    def test_heavy_samples_are_less_evidence(self):
        self.assertEqual(self.marked(flat(MS, a=1000), flat(MS, a=2000)), ["a"])
        self.assertEqual(self.marked(flat(500 * MS, a=2), flat(500 * MS, a=4)), [])
        one_heavy = flat(a=1000).spend(1, ("leaf",), ("a", 7, "/src/app.c"), weight=1000 * MS)
        self.assertEqual(self.marked(flat(a=1000), one_heavy), [])

    def test_a_coarse_side_that_saw_nothing_proves_little(self):
        self.assertEqual(self.marked(flat(100 * MS, a=10), flat(MS, a=950, b=50)), [])

    def test_equal_programs_are_rarely_marked(self):
        """At most 5% of comparisons may mark a row: of 100, 16 is five standard errors more."""
        chance = random.Random(1)
        names = [f"f{number}" for number in range(60)]

        def run(samples):
            drawn = chance.choices(names, [1 / rank for rank in range(1, 61)], k=samples)
            return flat(1000 * MS // samples, **{name: drawn.count(name) for name in set(drawn)})
        self.assertLess(sum(bool(self.marked(run(250), run(1000))) for _ in range(100)), 16)

    def test_runs_that_scatter_hide_what_steady_ones_show(self):
        def runs(*counts):
            return [flat(a=count) for count in counts]
        self.assertEqual(self.marked(runs(990, 1000, 1010), runs(1290, 1300, 1310)), ["a"])
        self.assertEqual(self.marked(runs(600, 1000, 1400), runs(900, 1300, 1700)), [])
        self.assertEqual(self.marked(runs(600, 1000, 1400), flat(a=1500)), [])
        self.assertEqual(self.marked(runs(10, 10, 10), runs(12, 12, 12)), [])

    def test_the_text_says_that_drift_is_not_covered(self):
        for old in (flat(a=100), [flat(a=100), flat(a=101)]):
            self.assertIn("drift", self.diff_text(old, flat(a=300)))


class GateTest(DiffTest):
    def gate(self, old, new, percent, status):
        return self.sleepy("diff", "--fail-above", percent, *self.pair(old, new), status=status)[1]

    def test_the_rise_is_a_share_of_the_old_total(self):
        old, new = flat(a=1000, b=9000), flat(a=2000, b=9000)
        self.assertIn("a at app.c:7 rose by 1.000 s", self.gate(old, new, "9.9", 3))
        self.assertIn("passed: no rise of more than 10%", self.gate(old, new, "10%", 0))
        self.gate(flat(a=100), flat(a=400), "250", 3)

    def test_noise_and_gains_pass(self):
        self.gate(flat(a=10), flat(a=15), "1", 0)
        self.gate(flat(a=2000), flat(a=1000), "0", 0)

    def test_a_pass_says_what_noise_could_hide(self):
        said = self.gate(flat(a=500), flat(a=550), "5", 0)
        hidden = float(re.search(r"could hide a rise of (\S+)%, which is more than", said)[1])
        self.gate(flat(a=500), flat(a=int(500 + 4 * hidden)), "5", 0)
        self.gate(flat(a=500), flat(a=int(500 + 6 * hidden)), "5", 3)

    def test_waiting_for_a_cpu_is_no_regression_and_hides_none(self):
        def run(samples, waited):
            return Recording().ran(["a#1"], samples).waited(["a#1"], 0, "runnable", waited * MS)
        self.gate(run(5000, 1), run(5000, 90000), "5", 0)
        self.gate([run(5000, 1)] * 2, [run(5000, 90000)] * 2, "5", 0)
        self.assertIn("rose by 2.000 s", self.gate(run(5000, 90000), run(5500, 1), "5", 3))
        self.assertRegex(self.diff_text(run(5000, 1), run(5000, 90000)),
                         r"Change: +\+89\.999 s.*\nCrowded: .*90\.000 s now")

    def test_a_failure_is_never_called_noise(self):
        pair = self.pair(flat(a=1000, b=2000), flat(a=2000, b=1000))
        self.assertNotIn("within noise", self.sleepy("diff", "--fail-above=5", *pair, status=3)[0])

    def test_a_rise_that_is_spread_thin_fails_as_a_whole(self):
        old, new = (flat(**{f"f{number}": count for number in range(100)}) for count in (20, 26))
        self.assertIn("the total rose", self.gate(old, new, "20", 3))

    def test_without_sample_counts_any_such_rise_fails(self):
        old, new = (Pprof(["space/bytes"]).sample(["grow#1"], size) for size in (1000, 2000))
        self.assertIn("noise is not known", self.gate(old, new, "50", 3))
        row = self.diff(old, new)["rows"][0]
        self.assertEqual((row["significant"], row["margin"]), (False, None))


class OutputTest(DiffTest):
    def table(self, *arguments):
        return [line for line in self.diff_text(*arguments).splitlines() if " s  " in line]

    def test_the_users_line_leads_and_all_shows_its_echoes(self):
        rows = self.table(nested(100), nested(400))
        self.assertRegex(rows[0], r"^\* \+0\.300 s +\S+ s +0\.100 s +0\.400 s +damp +app\.c:9$")
        self.assertEqual([" force " in row for row in rows], [False, True])
        self.assertEqual(len(self.table(nested(100), nested(400), "--all")), 4)

    def test_a_librarys_rise_is_shown_if_no_caller_stands_out(self):
        def side(count):
            version = Version()
            for line in range(1, 40):
                version.spend(count, ("pow", 40, "/usr/include/math.h"), ("main", line, "/src/a.c"))
            return version
        self.assertRegex(self.table(side(10), side(20))[0], r"^\* .* pow ")

    def test_the_call_that_holds_everything_does_not_lead(self):
        rows = self.table(nested(100), nested(400, 300))
        self.assertEqual([row.split()[-2] for row in rows], ["damp", "force"])

    def test_idle_threads_do_not_lead(self):
        def side(count):
            version = Version(types=("samples/count", "cpu/nanoseconds", "wall/nanoseconds"))
            for tid in range(1, 5):
                name, state = ("work", "running") if tid == 1 else ("park", "futex")
                labels = [message(version.string("pid"), 0, 1),
                          message(version.string("tid"), 0, tid),
                          message(version.string("state"), version.string(state))]
                values = [count, count * MS * (tid == 1), count * MS]
                version.add(2, message(version.frame(name, 7, "/src/app.c"), values, labels))
            return version
        self.assertIn(" work ", self.table(side(100), side(400))[0])
        self.assertIn(" park ", self.table(side(100), side(400), "--all")[0])

    def test_an_edited_caller_is_shown_with_its_text(self):
        def side(text, count):
            source = f"void main()\n{{\n    {text};\n}}\nvoid work()\n{{\n    spin();\n}}\n"
            (self.folder / "app.c").write_text(source)
            return Version(source, self.folder / "app.c").spend(count, 7, 3)
        rows = self.table(side("work(10)", 100), side("work(50)", 500))
        self.assertTrue(any(row.endswith("app.c:3  (edited) work(50);") for row in rows), rows)
        paths = self.pair(side("work(10)", 100), side("work(50)", 500))
        side("work(99)", 1)
        shown = self.sleepy("diff", *paths)[0]
        self.assertIn("has changed", shown)
        self.assertNotIn("work(99)", shown)

    def test_it_fits_the_terminal(self):
        long = Version().spend(500, ("very_long_name_" * 9, 7, "/src/" + "file" * 20 + ".c"))
        for width in (30, 60, 80):
            lines = subprocess.check_output([SLEEPY, "diff", *self.pair(flat(a=5), long)],
                                            text=True, env={"COLUMNS": str(width)}).splitlines()
            self.assertLessEqual(max(map(len, lines)), width)

    def test_names_stay_text(self):
        old, new = flat(a=1), Version().spend(500, ("=cmd(\x1b[2J),\"x\"", 7, "/src/app.c"))
        self.assertNotIn("\x1b", self.diff_text(old, new))
        rows = list(csv.DictReader(io.StringIO(self.diff_text(old, new, "--format", "csv"))))
        self.assertEqual([rows[0][key] for key in ("function", "old_line", "delta", "significant")],
                         ["'=cmd(\\x1b[2J),\"x\"", "", str(500 * MS), "true"])

    def test_the_page_is_written_even_if_the_gate_fails(self):
        page = self.folder / "diff.html"
        self.sleepy("diff", "--html", page, "--fail-above", "5",
                    *self.pair(nested(100), nested(400)), status=3)
        self.assertIn("<html", page.read_text())

    def test_bad_input_is_named(self):
        old, new = self.pair(flat(a=1), Pprof(["space/bytes"]).sample(["grow#1"], 5))
        self.assert_fails(["diff", old], "two profiles", status=2)
        self.assert_fails(["diff", "--fail-above", "-1", old, old], "'-1'", status=2)
        self.assert_fails(["diff", "--by", "file", old, old], "line", status=2)
        self.assert_fails(["diff", old, self.folder / "gone"], "gone")
        self.assert_fails(["diff", old, new], "cpu", "space")
        self.assert_fails(["diff", "--only", "nobody", old, old], "nobody")
