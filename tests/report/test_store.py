"""Reading the folder in which sleepyd keeps its windows, and grouping by labels."""
import gzip
import json
import os
import shutil
import subprocess
import time
from urllib.parse import quote

from reading import MS, SLEEPY, Recording, SleepyTest

MINUTE = 60
START = 1_700_000_040  # 2023-11-14 22:14:00 UTC
NOBODY = 65534


def at(minute):
    return f"@{START + int(minute * MINUTE)}"


class Store(SleepyTest):
    def window(self, service, minute, content=None, function="work", count=100, user=""):
        start = START + int(minute * MINUTE)
        if content is None:
            content = Recording().ran([function], count)
            content.add(9, start * 1000 * MS)
            content.add(10, MINUTE * 1000 * MS)
            content.add(13, content.string(f"service={service}"))
        name = time.strftime("%Y%m%dT%H%M%SZ-000000000.pb.gz", time.gmtime(start))
        return self.save(content, f"{user}{quote(service, safe='')}/{name}")

    def test_ends_that_are_exchanged_or_equal(self):
        for minute in range(3):
            self.window("api", minute, function=f"f{minute}")
        self.assert_fails(["report", "--since", at(1.6), "--until", at(1.4), self.folder],
                          "--since is later than --until", status=2)
        self.assert_fails(["diff", "--old-since", at(2), "--old-until", at(1), self.folder],
                          "--old-since is later", status=2)
        for moment in (1, 1.5):
            self.assertEqual(list(self.totals("--since", at(moment), "--until", at(moment),
                                              self.folder)), ["f1"])

    def diff(self, *arguments):
        return json.loads(self.sleepy("diff", "--format=json", *arguments)[0])

    def test_windows_outside_the_span_are_not_opened(self):
        for minute in range(10):
            self.window("api", minute, None if 3 <= minute < 6 else b"\0 damaged")
        for since, until in ((3, 6), (3.5, 5.5)):
            self.assertEqual(self.json("--since", at(since), "--until", at(until), self.folder)
                             ["samples"], 300)
        self.assert_fails(["report", "--since", at(2.5), self.folder], "T221600Z")

    def test_a_window_counts_although_another_began_before_its_end(self):
        for minute in (0, 0.25, 0.5):
            os.utime(self.window("api", minute), (START + (minute + 1) * MINUTE,) * 2)
        for since, samples in ((0.75, 300), (1.1, 200)):
            self.assertEqual(self.json("--since", at(since), self.folder)["samples"], samples)

    def test_a_service_whose_folders_name_is_cut_short_can_be_chosen(self):
        name = "\u5e97" * 30
        path = self.window("api", 0)
        window = Recording().ran(["work"], 5)
        window.add(13, window.string(f"service={name}"))
        self.save(window, f"{quote(name)[:237]}~0123456789abcdef/{path.name}")
        self.assertEqual(self.json("--service", name, self.folder)["samples"], 5)

    def test_services_run_side_by_side(self):
        for service, minute in (("api", 0), ("api", 1), ("db", 1), ("db", 5)):
            self.window(service, minute)
        self.assertRegex(self.text(self.folder), "Period: +2023-11-14 22:14:00 to 22:20:00 UTC, "
                         "4 windows of 2 services.*\nDuration: +180 s")

    def test_choosing_services(self):
        for service in ("api", "api/2 b", "db"):
            path = self.window(service, 0, function=service)
        for glob, names in (("api", ["api"]), ("api/2 b", ["api/2 b"]),
                            ("api*", ["api", "api/2 b"])):
            self.assertEqual(list(self.totals("--service", glob, self.folder)), names)
        self.assertEqual(list(self.totals("--service", "db", path.parent)), ["db"])
        self.assert_fails(["report", "--service", "api", path], "no service", "'db'")
        self.assert_fails(["report", "--service", "web", self.folder], "'api', 'api/2 b', 'db'")
        self.assert_fails(["report", "--service=db", "--since=1h", self.folder], "nothing was")

    def test_what_is_not_a_window_is_passed_over(self):
        path = self.window("api", 0)
        for name in (".outbox/api/" + path.name, "api/.sleepy-1-2.tmp", f"api/{path.name}.tmp"):
            self.save(b"\0 damaged", name)
        os.mkfifo(self.folder / "api/pipe.pb.gz")
        self.assertEqual(self.json(self.folder)["samples"], 100)

    def test_a_window_may_be_deleted_during_the_read(self):
        first, second, _ = (self.window("api", minute) for minute in range(3))
        content, pipe = first.read_bytes(), self.folder / ".pipe"
        os.mkfifo(pipe)
        first.unlink()
        first.symlink_to(pipe)
        with subprocess.Popen([SLEEPY, "report", "--format=json", self.folder],
                              stdout=subprocess.PIPE) as reader:
            with open(pipe, "wb") as first_being_read:
                second.unlink()
                first_being_read.write(content)
            self.assertEqual(json.load(reader.stdout)["samples"], 200)

    def test_fingerprints_that_add_no_line_are_not_kept(self):
        sampled = "*" + 11 * "A"
        for minute, (digest, lines) in enumerate([(1, [9]), (1, [1, 2]), (1, [2]), (1, [1]),
                                                  (1, [2, 3]), (2, [2])]):
            items = "".join(f"@{line}:{sampled}" for line in lines)
            self.window("api", minute, Recording(comments=[f"#source.1={digest} b {items} /a.c"]))
        self.sleepy("export", "--to", "pprof", "-o", self.folder / ".all", self.folder)
        self.assertEqual(gzip.decompress((self.folder / ".all").read_bytes()).count(b"#source"), 4)

    def test_other_users_folders_are_left_out_and_named(self):
        self.window("api", 0, user="@1/")
        self.window("api", 0, user="@2/", count=7)
        self.folder.chmod(0o755)
        (self.folder / "@1").chmod(0)
        self.addCleanup((self.folder / "@1").chmod, 0o700)
        program = shutil.copy(SLEEPY, self.folder / ".sleepy")
        done = subprocess.run([program, "report", "--format=json", self.folder], check=True,
                              user=None if os.getuid() else NOBODY, stdout=subprocess.PIPE)
        report = json.loads(done.stdout)
        self.assertEqual(report["samples"], 7)
        self.assertIn("@1", report["warnings"][0])

    def test_two_spans_are_compared_as_if_equally_long(self):
        for minute in range(6):
            self.window("api", minute, count=1000 if minute < 4 else 1500)
            self.window("db", minute, function="query", count=1000)
        for span in (["--old-until", at(4)], ["--old-until", at(4.2)],
                     ["--old-since", at(0), "--since", at(4)]):
            diff = self.diff(*span, self.folder)
            self.assertEqual([(row["function"], row["old"], row["new"], row["significant"])
                              for row in diff["rows"]],
                             [("work", 8000 * MS, 12000 * MS, True),
                              ("query", 8000 * MS, 8000 * MS, False)])
            self.assertEqual(diff["old_scale"], 0.5)
        self.assertEqual(self.diff("--old-until", at(4), "--scale=none", "--service=db",
                                   self.folder)["old_total"], 16000 * MS)
        self.assertRegex(self.sleepy("diff", "--old-until", at(4), self.folder)[0],
                         r"Old:.*22:14:00 to 22:18:00.*\nNew:.*22:18:00 to 22:20.*\nScaled:.*0.5")
        self.assert_fails(["diff", "--old-until", at(0), self.folder], "old side", "nothing was")
        self.assert_fails(["diff", "--old-since", at(0), self.folder], "--old-until", status=2)

    def test_the_windows_of_two_services_add_up(self):
        for service, minute in (("v1", 0), ("v2", 1), ("v2", 2)):
            self.window(service, minute)
        sides = self.folder / "v1", self.folder / "v2"
        diff = self.diff(*sides)
        self.assertEqual((diff["delta"], diff["new_runs"]), (400 * MS, 1))
        self.assertIn("--scale time", diff["warnings"][0])
        self.assertEqual(self.diff("--scale=time", *sides)["delta"], 0)


class Labels(SleepyTest):
    def setUp(self):
        super().setUp()
        self.path = self.save(Recording().ran(["a"], 5, route="/cart", shard=0x10)
                              .ran(["b"], 3, route="/cart", tid=2).ran(["a"], 2, route="=\x1b[0m")
                              .ran(["c"], 1))

    def test_rows_are_the_values_of_the_label(self):
        for key, totals in (("route", {"/cart": 8, "=\x1b[0m": 2, None: 1}),
                            ("shard", {"16": 5, None: 6})):
            rows = self.json("--by", f"label:{key}", "--metric=samples", self.path)["rows"]
            self.assertEqual({row[f"label:{key}"]: row["total"] for row in rows}, totals)

    def test_values_stay_text(self):
        self.assertRegex(self.text("--by", "label:route", self.path),
                         r"label:route\n.*/cart\n.*=\\x1b\[0m\n.*\(none\)\n")
        self.assertIn("'=\\x1b[0m", self.text("--by", "label:route", "--format=csv", self.path))

    def test_a_key_that_no_sample_has(self):
        self.assert_fails(["report", "--by", "label:rout", self.path], "'rout'", "'route'")
        self.assert_fails(["report", "--by", "label:", self.path], "label:KEY", status=2)
