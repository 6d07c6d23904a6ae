"""The options that choose samples and frames."""
import time

from reading import MS, Recording, SleepyTest


def frame_program():
    profile = Recording()
    profile.ran(["Checksum#1 /src/sum.c", "ui::CMainFrame::Sort#2", "main#9"], 40)
    profile.ran(["ui::CMainFrame::Sort#3", "main#9"], 10)
    profile.ran(["CMainFrameLayout::Arrange#4", "main#9"], 20, thread="layout", tid=2)
    profile.ran(["deflate@/usr/lib/libz.so.1", "Checksum#1 /src/sum.c", "main#9"], 30,
                process="helper", pid=3, tid=3)
    return profile


class Filters(SleepyTest):
    def setUp(self):
        super().setUp()
        self.path = self.save(frame_program())

    def shares(self, *options):
        rows = self.json("--by", "function", *options, self.path)["rows"]
        return {row["function"]: (row["total_percent"], row["self_percent"]) for row in rows}

    def test_only_one_class(self):
        self.assertEqual(self.shares("--only", "CMainFrame::"), {"ui::CMainFrame::Sort": (50, 50)})

    def test_except_gives_the_time_to_the_caller(self):
        shares = self.shares("--except", "CMainFrame::")
        self.assertNotIn("ui::CMainFrame::Sort", shares)
        self.assertEqual((shares["main"], shares["Checksum"]), ((100, 10), (70, 40)))

    def test_focus_and_ignore_take_whole_samples(self):
        self.assertEqual(self.shares("--focus", "Sort")["main"], (50, 0))
        self.assertEqual(self.shares("--ignore", "Sort", "--ignore", "Arrange")["main"], (30, 0))
        self.assertEqual(self.shares("--focus", "Sort", "--only", "Checksum"),
                         {"Checksum": (40, 40)})

    def test_kinds_of_pattern(self):
        for pattern, names in (("CMainFrame*::", ["Sort", "Arrange"]), ("ui::", ["Sort"]),
                               ("CMainFrame::Sort", ["Sort"]), ("*sum", ["Checksum"]),
                               ("/^(de|ma)/", ["main", "deflate"]), ("file:sum.c", ["Checksum"]),
                               ("file:src/s*", ["Checksum"]), ("module:libz", ["deflate"])):
            found = [name.split("::")[-1] for name in self.shares("--only", pattern)]
            self.assertEqual(found, names, pattern)

    def test_threads_and_processes_change_the_base(self):
        for options in (["--thread", "lay*"], ["--thread", "2"]):
            self.assertEqual(self.shares(*options)["CMainFrameLayout::Arrange"], (100, 100))
        self.assertEqual(self.shares("--process", "helper", "--only", "deflate"),
                         {"deflate": (100, 100)})

    def test_every_view_is_filtered(self):
        for command in (["report"], ["tree"], ["stacks"], ["calls", "main"]):
            out, _ = self.sleepy(*command, "--except", "CMainFrame::", self.path)
            self.assertNotIn("Sort", out)
            self.assertIn("Checksum", out)

    def test_a_miss_offers_near_names(self):
        for option, typed, near in (("--only", "CMainFram::", "'ui::CMainFrame::'"),
                                    ("--focus", "checksum", "'Checksum'"),
                                    ("--only", "/Chek/", "'Checksum'"),
                                    ("--only", "file:sun.c", "'file:sum.c'"),
                                    ("--thread", "layot", "'layout'"),
                                    ("--process", "x", "'helper'")):
            self.assert_fails(["report", option, typed, self.path], typed, "matches nothing", near)

    def test_a_miss_that_leaves_something_to_show_only_warns(self):
        for options in (["--except", "Sotr"], ["--only", "Sotr", "--only", "main"]):
            out, err = self.sleepy("report", *options, self.path)
            self.assertIn("main", out)
            self.assertRegex(err, "'Sotr' matches nothing.*Sort")

    def test_bad_values(self):
        for option, value in (("--only", "/(/"), ("--focus", ""), ("--only", "file:"),
                              ("--since", "soon"), ("--until", "2025-02-29"),
                              ("--since", "2025-04-31T10:00Z"), ("--source-map", "old")):
            self.assert_fails(["report", option, value, self.path], f"'{value}'", status=2)


class Times(SleepyTest):
    def test_files_are_chosen_by_when_they_were_recorded(self):
        starts = {"old": 1_700_000_000, "new": int(time.time()) - 3600}
        for name, start in starts.items():
            profile = Recording().ran([name], 1)
            profile.add(9, start * 1000 * MS)
            profile.add(10, 60_000 * MS)
            self.save(profile, f"{name}.pb.gz")
        for options, names in ((["--since", "1h30m"], ["new"]), (["--until", "2d"], ["old"]),
                               (["--since", "2023-11-14T22:14Z"], ["new", "old"]),
                               (["--since", "2023-11-14T23:15:00+01:00"], ["new"]),
                               (["--since", "2023-11-01", "--until", "@1700000001"], ["old"])):
            self.assertEqual(list(self.totals(*options, self.folder)), names, options)
        self.assert_fails(["report", "--since", "5m", self.folder], "nothing was recorded")
