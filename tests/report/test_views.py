"""The kinds of row, the other views, and how all of them fit a terminal."""
import csv
import fcntl
import io
import json
import os
import re
import struct
import subprocess
import termios
import unicodedata
from contextlib import suppress

from reading import MS, SLEEPY, START, Recording, SleepyTest

VIEWS = (["report"], ["report", "--by", "address"], ["tree"], ["tree", "--inverted"], ["stacks"],
         ["tree", "--by", "line"], ["calls", "main"])


class ViewTest(SleepyTest):
    def setUp(self):
        super().setUp()
        source = self.folder / "app.c"
        source.write_text("".join(f"\tstatement_{line}();\n" for line in range(1, 10)))
        self.profile = Recording()
        for frames, count in ((["Set::cmp#1", "Set::sort#2", "main#7"], 50),
                              (["Set::sort#3", "main#7"], 10),
                              (["Set::cmp#1", "find#4", "find#5", "find#5", "main#8"], 25)):
            self.profile.ran([f"{frame} {source}" for frame in frames] + START, count)
        self.profile.waited(["write*0x40@/lib/libc.so.6", f"main#9 {source}", *START], 15, "write",
                            thread="saver", tid=2)
        self.path = self.save(self.profile)

    def view(self, *arguments):
        """What follows the header."""
        return self.sleepy(*arguments, self.path)[0].split("\n\n", 1)[1]


class Kinds(ViewTest):
    def test_each_kind_is_a_key(self):
        for kind, expected in (("class", {"Set": 85, None: 15}), ("process", {"app": 100}),
                               ("thread", {"app": 85, "saver": 15}),
                               ("state", {"running": 85, "write": 15}),
                               ("module", {"/src/app": 100, "/lib/libc.so.6": 15})):
            rows = self.json("--by", kind, self.path)["rows"]
            self.assertEqual({row[kind]: row["total_percent"] for row in rows}, expected)
            self.assertIn(f" {kind}", self.view("report", "--by", kind).splitlines()[0])

    def test_files_and_addresses(self):
        files = self.json("--by", "file", "--sort", "self", self.path)["rows"]
        self.assertEqual((files[0]["file"], files[0]["self_percent"]),
                         (str(self.folder / "app.c"), 85))
        rows = self.json("--by", "address", self.path)["rows"]
        self.assertEqual([row["address"] for row in rows if row["function"] == "write"], ["0x40"])

    def test_a_row_has_wall_and_cpu_time_and_its_source(self):
        self.assertRegex(self.view("report"),
                         r"15\.0% +\+-7\.0 -- +60\.0 ms +- +15\.0% +main +app\.c:9 +statement_9")

    def test_a_source_that_moved(self):
        (self.folder / "elsewhere").mkdir()
        (self.folder / "app.c").rename(self.folder / "elsewhere/app.c")
        self.assertIn("app.c was not found; --source-dir", self.view("report"))
        for options in (["--source-dir", self.folder / "elsewhere"],
                        ["--source-map", f"{self.folder}={self.folder}/elsewhere"]):
            self.assertIn("statement_1();", self.view("report", *options))


class Tree(ViewTest):
    def nodes(self, *options):
        lines = self.view("tree", *options).splitlines()[1:]
        return [f"{line[:6].strip()} {line[49:].split('  app')[0].split('  libc')[0]}"
                for line in lines if "%" in line]

    def test_callees_below_callers(self):
        self.assertEqual(self.nodes(), [
            "100.0% main", "60.0% + Set::sort", "50.0% |` Set::cmp", "25.0% + find",
            "25.0% |` find", "25.0% | ` find", "25.0% |  ` Set::cmp", "15.0% ` write"])

    def test_inverted(self):
        self.assertEqual(self.nodes("--inverted", "--depth", "2", "--min-percent", "12"), [
            "75.0% Set::cmp", "50.0% + Set::sort", "25.0% ` find", "15.0% write", "15.0% ` main"])

    def test_the_deepest_stack(self):
        profile = Recording().ran(["again#1"] * 65536, 1)
        out, _ = self.sleepy("tree", self.save(profile))
        self.assertIn("[65535]", out.splitlines()[-1])


class Calls(ViewTest):
    def test_callers_and_callees_by_line(self):
        calls = json.loads(self.sleepy("calls", "--format", "json", "find", self.path)[0])
        self.assertEqual(calls["total"], 400 * MS)
        for side, rows in (("callers", [("find", 5, 25), ("main", 8, 25)]),
                           ("callees", [("Set::cmp", 4, 25), ("find", 5, 25)])):
            self.assertEqual([(row["function"], row["line"], row["total_percent"])
                              for row in calls[side]], rows)

    def test_text_and_csv(self):
        self.assertRegex(self.view("calls", "cmp"), r"(?s)Callers.*50\.0%.*statement_2.*25\.0%"
                                                    r".*statement_4.*Callees.*none was sampled")
        out, _ = self.sleepy("calls", "--format", "csv", "sort", self.path)
        self.assertEqual([(row["list"], row["line"]) for row in csv.DictReader(io.StringIO(out))],
                         [("callers", "7"), ("callees", "2")])

    def test_an_unknown_function(self):
        self.assert_fails(["calls", "fnid", self.path], "'fnid'", "'find'")
        self.assert_fails(["calls", self.path], "name a function", status=2)


class Stacks(ViewTest):
    def test_the_heaviest(self):
        self.assertEqual(self.view("stacks", "-n", "2").splitlines(), [
            "#1  50.0% +-9.6, 200 ms wall, 200 ms cpu, thread app",
            "  Set::cmp   app.c:1  statement_1();",
            "  Set::sort  app.c:2  statement_2();",
            "  main       app.c:7  statement_7();",
            "",
            "#2  25.0% +-8.4, 100 ms wall, 100 ms cpu, thread app",
            "  Set::cmp  app.c:1  statement_1();",
            "  find      app.c:4  statement_4();",
            "  find      app.c:5  statement_5();",
            "  (that frame 2 times)",
            "  main      app.c:8  statement_8();",
            "(2 more; -n 0 shows all)"])

    def test_random_ones_come_by_weight(self):
        draws = self.view("stacks", "--random", "-n", "2000")
        self.assertAlmostEqual(draws.count("app.c:2"), 1000, delta=5 * (2000 / 4) ** 0.5)
        self.assertEqual(*(self.view("stacks", "--seed", "7", "-n", "30") for _ in range(2)))


class Terminals(ViewTest):
    def on_terminal(self, arguments, columns, **settings):
        ours, theirs = os.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        chunks = []
        with subprocess.Popen([SLEEPY, *arguments, self.path], stdout=theirs,
                              env={"LANG": "C.UTF-8", **settings}) as process:
            os.close(theirs)
            with suppress(OSError):
                while chunk := os.read(ours, 65536):
                    chunks.append(chunk)
        os.close(ours)
        self.assertEqual(process.returncode, 0)
        return b"".join(chunks).decode()

    def test_every_view_fits_the_width(self):
        long_name = "ns::Table<" + "\u8868\x1b" * 90 + ">::" + "find_" * 30
        self.profile.ran([f"{long_name}#1 /src/{'long' * 40}.c"] * 70 + ["main#8"], 200)
        self.save(self.profile)
        for view in VIEWS:
            for columns in (20, 47, 80, 133):
                for line in self.on_terminal(view, columns, NO_COLOR="1").splitlines():
                    self.assertTrue(line.isprintable(), line)
                    wide = sum(unicodedata.east_asian_width(each) == "W" for each in line)
                    self.assertLessEqual(len(line) + wide, columns, (view, line))

    def test_colour_is_for_terminals_that_want_it(self):
        for view in VIEWS:
            plain = self.on_terminal(view, 100, NO_COLOR="1")
            coloured = self.on_terminal(view, 100)
            self.assertNotEqual(coloured, plain)
            self.assertEqual(re.sub("\x1b\\[\\d+m", "", coloured), plain)
            self.assertEqual(self.on_terminal(view, 100, TERM="dumb"), plain)
            self.assertNotIn("\x1b", self.view(*view))

    def test_the_top_row_stays_on_the_screen(self):
        for number in range(40):
            self.profile.ran([f"work{number}#1 {self.folder}/app.c"], 5)
        self.save(self.profile)
        shown = self.on_terminal(["report"], 80)
        self.assertLess(len(shown[shown.index("margin"):].splitlines()), 24)

    def test_a_locale_without_unicode_gets_ascii(self):
        for view in VIEWS:
            self.assertTrue(self.on_terminal(view, 50, LANG="C").isascii())
