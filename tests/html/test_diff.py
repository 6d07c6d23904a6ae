"""The page of a diff."""
from browsing import PageTest, Pprof, Profile

WORKER = ("worker", 11)


def version(folder, sort, gone=0):
    profile = (Profile(f"/{folder}/app.c")
               .stack("main#3 sort#10", sort)
               .stack("main#4 load#20", 2000, cpu=500)
               .stack("work#30", 1000, thread=WORKER))
    return profile.stack("main#5 legacy#40", gone) if gone else profile


class Diff(PageTest):
    def compare(self, old, new, *options):
        self.sleepy("diff", "--html", self.folder / "diff.html", *options, old, new)
        self.open_file(self.folder / "diff.html")

    def compare_versions(self):
        self.compare(self.save(version("old", 1000, gone=1000), "old.pb.gz"),
                     self.save(version("new", 4000), "new.pb.gz"))

    def weights(self, table):
        return self.rows(table, ".name", ".cell", ".cell:nth-last-child(3)",
                         ".cell:nth-last-child(2)")

    def test_changes_are_ranked_and_told_from_noise(self):
        self.compare_versions()
        self.assertEqual(self.weights("changes")[:2], [
            ("sort", "+3.00 s", "1.00 s", "4.00 s"), ("legacy", "−1.00 s", "1.00 s", "–")])
        badges = dict(self.rows("changes", ".name", ".badge"))
        self.assertEqual([badges[name] for name in ("sort", "legacy", "load", "work")],
                         ["exceeds", "exceeds", "", ""])
        self.assertEqual(self.current("source", ".cell", ".line"), ("+3.00 s", "10"))
        self.assertIn("+2.00 s (+40.0%)", self.one("#facts"))
        self.assertIn("drift", self.one("#footnote"))

    def test_functions_pair_up_across_build_folders(self):
        self.compare_versions()
        self.press("3")
        self.assertEqual(self.weights("tree")[:4], [
            ("main", "+2.00 s", "4.00 s", "6.00 s"), ("sort", "+3.00 s", "1.00 s", "4.00 s"),
            ("load", "–", "2.00 s", "2.00 s"), ("legacy", "−1.00 s", "1.00 s", "–")])

    def test_the_flame_graph_shows_rises_in_red_and_what_is_gone_in_blue(self):
        self.compare_versions()
        red, _, blue = self.colour_at(2, 0.3)
        self.assertGreater(red, blue + 50)
        self.do("click", "#flame-old")
        self.assertEqual(self.name_at(2, 0.7), "legacy")
        red, _, blue = self.colour_at(2, 0.7)
        self.assertGreater(blue, red + 50)

    def test_a_removed_line_highlights_no_other(self):
        kept = "main#4 load#20", 2000
        self.compare(self.save(Profile().stack("main#9", 1000).stack(*kept), "old.pb.gz"),
                     self.save(Profile().stack(*kept), "new.pb.gz"))
        self.do("click", "#changes .place:text('old only')")
        self.assertEqual(self.rows("source", ".line", only="[aria-selected=true]"), [])
        self.assertIn("Line 9 of the old version", self.one("#source-notice"))

    def test_metrics_and_threads(self):
        self.compare_versions()
        self.do("pick", "#metric", "cpu")
        self.assertEqual(self.each("#facts b")[:2], ["3.50 s", "5.50 s"])
        self.do("pick", "#scope", "worker")
        self.assertEqual(self.weights("changes"), [("work", "–", "1.00 s", "1.00 s")])

    def test_units_may_differ(self):
        self.compare(self.save(Pprof(["cpu/microseconds"]).sample(["sort#1"], 500_000), "old"),
                     self.save(Pprof(["cpu/seconds"]).sample(["sort#1"], 2), "new"))
        for key, table in (("1", "changes"), ("2", "functions")):
            self.press(key)
            self.assertEqual(self.weights(table), [("sort", "+1.50 s", "500 ms", "2.00 s")])

    def test_runs_are_averaged(self):
        for name, sort in (("old/1", 900), ("old/2", 1100), ("new/1", 2000), ("new/2", 3000),
                           ("new/3", 4000)):
            self.save(version("src", sort), f"{name}.pb.gz")
        self.compare(self.folder / "old", self.folder / "new", "--by", "function")
        for key, table in (("1", "changes"), ("2", "functions")):
            self.press(key)
            self.assertIn(("sort", "+2.00 s", "1.00 s", "3.00 s"), self.weights(table))
