"""--between, --since and --until, on timelines that are known exactly."""
import json
import re

from reading import MS, Recording, SleepyTest, counted
from timing import COARSE, START, Timed, event_loop

STALL = "1.2,1.36"


def moment(seconds):
    return f"2023-11-14T22:13:{20 + seconds:06.3f}Z"


class Stretches(SleepyTest):
    def setUp(self):
        super().setUp()
        self.file = self.save(event_loop())

    def total(self, *arguments):
        return self.json(*arguments)["total"] / MS

    def test_a_stretch_has_only_its_own(self):
        self.assertEqual(self.totals("--between", STALL, self.file), {
            "main": (160 * MS, 0), "rebuild": (160 * MS, 0), "compute": (160 * MS, 160 * MS)})
        self.assertEqual(self.totals("--between", "2.6,2.65", self.file)["save"][0], 50 * MS)

    def test_stretches_add_up_to_the_whole_row_by_row(self):
        for metric in "wall", "cpu", "samples":
            whole, sums = self.totals("--metric", metric, self.file), {}
            for stretch in ",0.0007", "0.0007,1.2345", "1.2345,2.6001", "2.6001,":
                part = self.totals("--metric", metric, "--between", stretch, self.file)
                for name, (total, _) in part.items():
                    sums[name] = sums.get(name, 0) + total
            self.assertEqual(sums, {name: total for name, (total, _) in whole.items()})

    def test_every_way_to_type_one(self):
        for text in (" 1.2 , 1.36 ", "1.20,136e-2", f"{moment(1.2)},{moment(1.36)}",
                     f"@{START + 1.2},1.36"):
            self.assertAlmostEqual(self.total("--between", text, self.file), 160, 2)

    def test_every_view_and_export_takes_it(self):
        for view in (["tree"], ["stacks"], ["calls", "main"], ["timeline"], ["report"]):
            text, _ = self.sleepy(*view, "--between", STALL, self.file)
            self.assertRegex(text, r"Duration: 160 ms, --between 1.2,1.36\nTotal: +160 ms wall")
        text, _ = self.sleepy("annotate", "main", "--between", STALL, self.file)
        self.assertIn("160 ms of 160 ms wall", text)
        text, _ = self.sleepy("export", "--to=folded", "-o-", "--between", STALL, self.file)
        self.assertEqual(text, f"main;rebuild;compute {160 * MS}\n")

    def test_bad_ones_are_named(self):
        for text, words in (("2,1", "must end after"), ("1,1", "must end after"),
                            ("1.1s,1.2s", "without is seconds from the start"),
                            ("1", "one comma"), ("1,5,2,5", "one comma"), ("-1,2", "not '-1'"),
                            ("nan,2", "not 'nan'"), ("1,200ms", "not '200ms'")):
            self.assert_fails(["report", "--between", text, self.file], words, status=2)
        self.assert_fails(["report", "--between", "4,5", self.file], "outside", "to 3.960 s")
        self.assert_fails(["report", "--between", f"{moment(9)},", self.file], "22:13:23.960")
        self.assert_fails(["report", "--between", f"3,{moment(1)}", self.file], "must end after")

    def test_a_profile_without_a_timeline_says_so(self):
        plain = self.save(Recording().ran(["main#1"], 5), "plain.pb.gz")
        exact = self.save(counted(), "exact.pb.gz")
        for command in (["report", "--between", "0,1"], ["timeline"],
                        ["export", "--to=firefox", "-o-"], ["export", "--to=perfetto", "-o-"]):
            self.assert_fails([*command, plain], "plain.pb.gz: it has no timeline")
            self.assert_fails([*command, self.file, plain], "plain.pb.gz: it has no timeline")
            self.assert_fails([*command, exact], "exact counts have none")
        self.assertEqual(self.total(self.file, plain), 3960 + 20)

    def test_a_timeline_that_cannot_be_used_leaves_the_sums(self):
        changed = event_loop()
        changed.ran(["other"], 0, time=1)
        for content, cause in (
                (event_loop().gzipped(spoil=lambda it: it[:40] + b"?" + it[41:]), "it is damaged"),
                (event_loop().gzipped(spoil=lambda it: it[:2]), "it is damaged"),
                (event_loop().gzipped(version=2), "a later version"),
                (changed.gzipped(), "another tool has changed the samples")):
            path = self.save(content)
            report = self.json(path)
            self.assertEqual(report["total"] // MS, 3960)
            self.assertIn(cause, report["warnings"][0])
            self.assert_fails(["report", "--between", STALL, path], cause, "sums still open")
            self.assert_fails(["timeline", path], cause)

    def test_merging_and_exporting_keep_it(self):
        later = self.save(event_loop(start=START + 10), "later.pb.gz")
        merged, part = self.folder / "merged.pb.gz", self.folder / "part.pb.gz"
        self.sleepy("export", "--to=pprof", "-o", merged, later, self.file)
        for files in [merged], [self.file, later]:
            self.assertEqual(self.totals("--between", "11.2,11.36", *files),
                             self.totals("--between", STALL, self.file))
            self.assertEqual(self.total("--between", "3,11", *files), 960 + 1000)
        self.sleepy("export", "--to=pprof", "-o", part, "--between", "1,2", "--except", "compute",
                    self.file)
        self.assertEqual(self.totals("--between", "0.2,0.36", part)["rebuild"], (160 * MS,) * 2)

    def test_since_and_until_cut_inside_the_windows_that_can_be_cut(self):
        for seconds in 0, 4:
            name = f"store/app/20231114T2213{20 + seconds}Z-000000000.pb.gz"
            self.save(event_loop(start=START + seconds, comments=["service=app"]), name)
        store = self.folder / "store"
        self.assertAlmostEqual(self.total("--since", moment(3), "--until", moment(5), store),
                               960 + 1000, 2)
        self.assertEqual(self.total("--since", moment(5), "--until", moment(5), store), 3960)
        self.assertAlmostEqual(self.total("--between", "3,5", store), 960 + 1000, 2)
        text, _ = self.sleepy("timeline", "--since", moment(4), store)
        between = re.search(r"stall: .*\n +--between (\S+)", text)[1]
        self.assertEqual(between, "2023-11-14T22:13:25.200,2023-11-14T22:13:25.360")
        self.assertAlmostEqual(self.total("--between", between, store), 160, 2)

    def test_diff_compares_two_stretches_of_one_run(self):
        def changes(*arguments):
            rows = json.loads(self.sleepy("diff", "--by=function", "--format=json", *arguments)[0])
            return {row["function"]: (row["old"] / MS, row["new"] / MS) for row in rows["rows"]}

        found = changes("--old-between", "0,0.96", "--between", "1.08,1.56", self.file)
        self.assertEqual((found["rebuild"], found["poll"]), ((0, 160), (320, 216)))
        self.assertEqual(changes("--between", STALL, self.file, self.file)["main"], (160, 160))
        self.assert_fails(["diff", "--old-between", "0,1", self.file], "--between", status=2)
        for run in range(3):
            self.save(event_loop(start=START + 100 * run), f"runs/{run}.pb.gz")
        self.assertEqual(changes("--between", STALL, self.folder / "runs", self.file)["rebuild"],
                         (160, 160))

    def test_a_coarse_timeline_says_so_and_has_wider_margins(self):
        def margin(step):
            steps = [(f"main#{line}", 64, "running", COARSE if step else 0) for line in (1, 2)]
            path = self.save(Timed(step=step).rounds(200, *steps))
            self.assertEqual("coarsened to steps of 64.0 ms" in self.text(path), bool(step))
            return self.json("--by=line", "--between", "0,12.8", path)["rows"][0]["margin_percent"]

        self.assertAlmostEqual(margin(64) / margin(0), (64 / 4) ** 0.5, delta=0.1)

    def test_perf_script_keeps_its_times(self):
        text = "".join(f"app 7/7 {100 + n / 100:.6f}: 10000000 cpu-clock:\n"
                       f"\t1000 {'late' if n >= 60 else 'early'} (/bin/app)\n\n"
                       for n in range(100))
        path = self.save(text.encode(), "perf.txt")
        self.assertEqual(self.totals("--between", "0.5,0.7", path),
                         {"early": (100 * MS,) * 2, "late": (100 * MS,) * 2})
        self.assert_fails(["report", "--between", "2h,1h", path], "nothing was recorded")


class Labels(SleepyTest):
    def setUp(self):
        super().setUp()
        flags = " ".join(f"-I/usr/include/library{n}" for n in range(9))
        profile = Timed()
        for pid, (name, time) in enumerate((("lexer.c", 40), ("parser.c", 120)), 1):
            about = dict(pid=pid, tid=pid, process="cc1",
                         cmdline=f"/usr/lib/gcc/cc1 {flags} src/{name} -o /tmp/cc{pid}.s")
            profile.do("main#1", time, **about, job="build").do("main#2", 8, "read", **about)
        self.file = self.save(profile.do("main#3", 4, "runnable", pid=3, tid=3, process="make")
                              .do("main#3", 200, "wait4", pid=3, tid=3, process="make", job="all"))

    def total(self, *arguments):
        return self.json(*arguments, self.file)["total"] / MS

    def test_states(self):
        for globs, time in ((["read"], 16), (["run*"], 164), (["blocked"], 216),
                            (["read", "runnable"], 20)):
            self.assertEqual(self.total(*(f"--state={glob}" for glob in globs)), time)
        self.assert_fails(["report", "--state=raed", self.file], "did you mean 'read'")

    def test_labels(self):
        for wanted, time in ((["job=b*"], 160), (["job=*"], 360), (["job="], 20), (["pid=2"], 128),
                             (["job=all", "job=build"], 360), (["job=build", "pid=1"], 40),
                             (["cmdline=*/lexer.c *"], 48)):
            self.assertEqual(self.total(*(f"--label={it}" for it in wanted)), time)
        self.assert_fails(["report", "--label=job=bild", self.file], "did you mean 'build'")
        self.assert_fails(["report", "--label=jb=x", self.file], "no sample has the label 'jb'")
        self.assert_fails(["report", "--label=job", self.file], "KEY=GLOB", status=2)

    def test_by_program_and_by_command(self):
        rows = self.json("--by=program", self.file)["rows"]
        self.assertEqual([(row["program"], row["total"] / MS) for row in rows],
                         [("make", 204), ("cc1", 176)])
        rows = self.json("--by=command", self.file)["rows"]
        self.assertEqual([row["command"].split()[-1] for row in rows],
                         ["make", "/tmp/cc2.s", "/tmp/cc1.s"])
        narrow, _ = self.sleepy("report", "--by=command", self.file, env={"COLUMNS": "80"})
        self.assertRegex(narrow, r" cc1 .*parser\.c.*\n.* cc1 .*lexer\.c")
        self.assertLessEqual(max(map(len, narrow.splitlines())), 80)
