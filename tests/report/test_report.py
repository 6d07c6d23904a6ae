"""What `sleepy report` prints."""
import csv
import io

from reading import MS, START, Pprof, Recording, SleepyTest


def recursive_program():
    profile = Pprof(comments=["command=./app --fast", "engine=timer"])
    profile.add(10, 4100 * MS)
    profile.sample(["walk#12", "walk#14", "walk#14", "main#30", *START], 600, 2400 * MS)
    profile.sample(["print#20", "main#31", *START], 300, 1200 * MS)
    return profile.sample(["main#31", *START], 100, 400 * MS)


class Rows(SleepyTest):
    def setUp(self):
        super().setUp()
        self.path = self.save(recursive_program())

    def test_the_text_view(self):
        self.assertEqual(self.text(self.path).splitlines(), [
            "Command:  ./app --fast",
            "Duration: 4.10 s",
            "Total:    4.00 s cpu, from 1,000 samples",
            "Stacks:   100.0% whole, 100.0% of frames named, none lost",
            "",
            " total margin                cpu   self  function  source",
            " 60.0%  +-3.0 ######      2.40 s  60.0%  walk      app.c:12  (via main and 1 more)",
            " 40.0%  +-3.0 ####        1.60 s  10.0%  main      app.c:31",
            " 30.0%  +-2.8 ###         1.20 s  30.0%  print     app.c:20",
            "",
            "Gain:     removing app.c:12 would save at most 2.40 s (60.0%, 2.5x as fast); "
            "with the next two, 4.00 s (100.0%)",
            "Hint:     /src/app.c was not found; --source-dir DIR says where to look",
        ])

    def test_by_line_folds_nothing(self):
        self.assertEqual(self.text("--by", "line", self.path).count("app.c:"), 5)

    def test_functions_count_recursion_once_and_json_hides_nothing(self):
        self.assertEqual(self.totals("--metric", "samples", self.path), {
            "main": (1000, 100), "walk": (600, 600), "print": (300, 300),
            **{name: (1000, 0) for name in START}})

    def test_json_keys(self):
        report = self.json("--sort", "self", "--top", "1", self.path)
        self.assertAlmostEqual(report["rows"][0].pop("margin_percent"), 3.03, places=2)
        self.assertEqual(report, {
            "metric": "cpu", "unit": "nanoseconds", "total": 4000 * MS, "samples": 1000,
            "idle_threads": 0, "idle_total": 0, "warnings": [],
            "rows": [{"function": "walk", "file": "/src/app.c", "line": 12, "total": 2400 * MS,
                      "self": 2400 * MS, "total_percent": 60, "self_percent": 60,
                      "module": None, "address": None}]})

    def test_csv_holds_what_json_does(self):
        table = csv.DictReader(io.StringIO(self.text("--format", "csv", self.path)))
        for cells, row in zip(table, self.json(self.path)["rows"], strict=True):
            self.assertEqual(list(cells), list(row))
            for key, value in row.items():
                self.assertEqual(type(value)(cells[key]) if cells[key] else None, value)

    def test_only_text_is_cut_by_default(self):
        profile = Pprof()
        for number in range(30):
            profile.sample([f"work#{number + 1}"], 10, MS)
        path = self.save(profile)
        self.assertEqual(self.text(path).count(" work "), 20)
        self.assertIn("(10 more;", self.text(path))
        self.assertEqual(self.text("--top", "0", path).count(" work "), 30)
        self.assertEqual(len(self.json(path)["rows"]), 30)


class Header(SleepyTest):
    def test_waiting_for_a_cpu_has_its_own_mark_and_line(self):
        path = self.save(Recording().ran(["spin#1"], 200).waited(["spin#1"], 300, "read")
                         .waited(["spin#1"], 0, "runnable", 2000 * MS))
        self.assertRegex(self.text(path), r"Crowded: +2\.00 s \(50\.0%\)[^$]* ##=====--- ")
        self.assertEqual(self.json(path)["rows"][0]["runnable"], 2000 * MS)
        self.assertNotIn("Crowded", self.text("--metric", "cpu", path))

    def test_waits_that_follow_sleeps_widen_the_margins(self):
        def margin(waits_in):
            profile = Recording().ran(["spin#1"], 9000).waited(["nap#2"], 9000, "nanosleep")
            path = self.save(profile.waited([waits_in], 0, "runnable", 36000 * MS))
            return self.json(path)["rows"][0]["margin_percent"]
        self.assertLess(margin("spin#1"), 1)
        self.assertAlmostEqual(margin("nap#2"), 100 / 6, delta=0.1)

    def test_the_stacks_line_describes_the_rows_that_are_shown(self):
        profile = Recording().ran(["work#1", "[truncated]"], 750).ran(["work#1", "main#2"], 250)
        for tid in range(2, 22):
            profile.waited(["wait#3", "pool#4"], 1000, "futex", thread="pool", tid=tid)
        self.assertRegex(self.text(self.save(profile)), r"Stacks: +25\.0% whole.*\nIdle:")

    def test_a_late_collector_is_not_cured_by_a_longer_run(self):
        self.assertIn("longer run", self.text(self.save(Recording().ran(["f"], 5))))
        profile = Recording(comments=["warning=the collector fell behind in looking"]).ran(["f"], 5)
        self.assertNotIn("longer run", self.text(self.save(profile)))

    def test_it_says_what_is_missing(self):
        profile = Pprof(comments=["engine=timer", "warning=libz.so changed", "warning=no ptrace"])
        profile.sample(["work#1", "main#2"], 30, 600 * MS)
        profile.sample(["libz.so+0x10", "[truncated]"], 10, 200 * MS)
        profile.sample(["[lost]"], 0, 200 * MS)
        text = self.text(self.save(profile))
        for line in ("75.0% whole, 85.7% of frames named", "200 ms (20.0%) lost, in samples",
                     "Warning:  libz.so changed\nWarning:  no ptrace\n", "few samples"):
            self.assertIn(line, text)

    def test_a_profile_without_samples(self):
        path = self.save(Pprof())
        self.assertIn("no stacks", self.text(path))
        self.assertEqual(self.json(path)["rows"], [])

    def test_no_margin_without_a_count_of_samples(self):
        path = self.save(Pprof(["space/bytes"]).sample(["grow"], 2048))
        self.assertIsNone(self.json(path)["rows"][0]["margin_percent"])
        self.assertIn("2.00 KiB space\n", self.text(path))


class UsersText(SleepyTest):
    NAME = '=cmd|"x",\x1b[2J\n\x9b\u202e\u00e9'

    def setUp(self):
        super().setUp()
        profile = Pprof(["\x1b/\x1b"], [f"command={self.NAME}", f"warning={self.NAME}"])
        self.path = self.save(profile.sample([self.NAME], 1))

    def test_no_output_holds_a_control_character(self):
        outputs = [self.text("--format", form, self.path) for form in ("text", "json", "csv")]
        outputs.append(self.sleepy("report", "--metric", self.NAME, self.path, status=1)[1])
        for output in outputs:
            self.assertTrue(output.replace("\n", "").isprintable(), output)

    def test_json_keeps_the_name(self):
        self.assertEqual(list(self.totals(self.path)), [self.NAME])

    def test_csv_holds_no_formula(self):
        [row] = csv.DictReader(io.StringIO(self.text("--format", "csv", self.path)))
        self.assertEqual(row["function"], "'=cmd|\"x\",\\x1b[2J\\x0a\\u009b\\u202e\u00e9")


class Usage(SleepyTest):
    def test_help_and_version(self):
        self.assertRegex(self.sleepy("--version")[0], r"^sleepy \d+\.\d+\.\d+\n$")
        self.assertIn("report", self.sleepy("--help")[0])
        self.assertIn("--metric", self.text("--help"))
        self.assertEqual(self.sleepy("help", "report")[0], self.text("--help"))
        self.assertIn("Usage", self.sleepy(status=2)[1])

    def test_bad_usage(self):
        self.assert_fails(["repot"], "'repot'", status=2)
        for arguments, word in (([], "name a profile"), (["--by", "colour", "x"], "line|function"),
                                (["--top", "-1", "x"], "'-1'"), (["--top", "3x", "x"], "'3x'"),
                                (["x", "--sort"], "--sort needs"), (["--fast", "x"], "'--fast'")):
            self.assert_fails(["report", *arguments], word, status=2)

    def test_an_unknown_metric_gets_the_choices(self):
        path = self.save(Pprof())
        self.assert_fails(["report", "--metric", "wall", path], path, "'wall'", "samples, cpu")

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "wb") as full:
            _, err = self.sleepy("report", self.save(Pprof()), stdout=full, status=1)
        self.assertIn("No space left", err)
