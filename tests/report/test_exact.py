"""The views of an exact profile, which counts calls."""
import csv
import json
import re

from reading import MS, Counts, SleepyTest, counted


class Exact(SleepyTest):
    def setUp(self):
        super().setUp()
        self.path = self.save(counted())

    def calls(self, *options):
        rows = self.json("--by", "function", *options, self.path)["rows"]
        return {row["function"]: row["calls"] for row in rows}

    def tree(self, *options):
        """Each node's name, calls and time per call."""
        text = self.sleepy("tree", *options, self.path)[0]
        return re.findall(r" ([\d,]+) +(<?[\d.]+ [num]?s)  [ |+`]*([a-zA-Z:]+)  ", text)

    def test_a_function_has_all_its_calls_and_its_time_once(self):
        report = self.json("--by", "function", self.path)
        self.assertEqual({row["function"]: (row["calls"], row["total"] // MS, row["per_call"])
                          for row in report["rows"]},
                         {"main": (1, 200, 200 * MS), "walk": (10, 100, 10 * MS),
                          "Log::put": (1020, 102, MS / 10), "nothing": (7, 0, 0)})
        self.assertEqual((report["calls"], report["samples"]), (1038, None))
        self.assertEqual({row["margin_percent"] for row in report["rows"]}, {None})

    def test_a_line_has_the_calls_that_it_makes_or_that_enter_there(self):
        rows = self.json("--by", "line", self.path)["rows"]
        self.assertEqual({row["line"]: row["calls"] for row in rows},
                         {1: 1, 2: 2, 3: 1000, 4: 7, 10: 10, 11: 8, 12: 20, 20: 1020, 30: 7})

    def test_a_function_on_one_line_is_not_counted_twice(self):
        path = self.save(Counts().called("main#1", 1, 1).called("f#5 main#2", 3, 1)
                         .called("g#7 f#5 main#2", 6, 1))
        rows = self.json("--by", "line", path)["rows"]
        self.assertEqual([row["calls"] for row in rows if row["line"] == 5], [3])

    def test_other_kinds_of_rows(self):
        for kind, calls in (("class", {"Log": 1020, None: 18}), ("thread", {"app": 1038}),
                            ("module", {"/src/app": 1038})):
            rows = self.json("--by", kind, self.path)["rows"]
            self.assertEqual({row[kind]: row["calls"] for row in rows}, calls)

    def test_text_has_calls_and_no_margins(self):
        text = self.text("--by", "function", self.path)
        self.assertRegex(text, r"Total: +200 ms wall, in 1,038 calls")
        self.assertRegex(text, r"102 ms +102 ms +1,020 +100 us +Log::put")
        self.assertRegex(self.text(self.path), r"1,000 +100 us +main +app.c:3")
        self.assertNotRegex(text + self.text(self.path), r"margin|\+-|sample")

    def test_csv(self):
        rows = csv.DictReader(self.text("--by", "function", "--format=csv", self.path).splitlines())
        self.assertIn(("walk", "10", 10 * MS),
                      [(row["function"], row["calls"], float(row["per_call"])) for row in rows])

    def test_sorting_by_calls(self):
        self.assertEqual(list(self.calls("--sort", "calls")),
                         ["Log::put", "walk", "nothing", "main"])
        self.assertEqual(self.json("--sort", "calls", self.path)["rows"][0]["calls"], 1020)

    def test_calls_as_the_metric(self):
        [walk] = [row for row in self.json("--by=function", "--metric=calls", self.path)["rows"]
                  if row["function"] == "walk"]
        self.assertEqual((walk["total"], walk["calls"], walk["per_call"]), (30, 10, None))

    def test_a_frame_that_is_taken_out_takes_its_calls_along(self):
        self.assertEqual(self.calls("--except", "Log::"), {"main": 1, "walk": 10, "nothing": 7})
        self.assertEqual(self.calls("--only", "walk"), {"walk": 10})
        self.assertEqual(self.calls("--ignore", "walk"),
                         {"main": 1, "Log::put": 1000, "nothing": 7})
        self.assertEqual(self.calls("--focus", "walk"), {"main": None, "walk": 10, "Log::put": 20})

    def test_the_tree_has_the_calls_of_each_path(self):
        self.assertEqual(self.tree(), [
            ("1", "200 ms", "main"),
            ("1,000", "100 us", "Log::put"), ("2", "50.0 ms", "walk"), ("8", "10.2 ms", "walk"),
            ("20", "100 us", "Log::put"), ("7", "<1 ns", "nothing")])

    def test_the_inverted_tree_has_the_calls_that_came_each_way(self):
        self.assertEqual([(calls, name) for calls, _, name in self.tree("--inverted", "--depth=2")],
                         [("1,020", "Log::put"), ("1,000", "main"), ("20", "walk"),
                          ("10", "walk"), ("8", "walk"), ("2", "main"), ("7", "nothing"),
                          ("7", "main"), ("1", "main")])

    def test_callers_and_callees(self):
        found = json.loads(self.sleepy("calls", "--format=json", "walk", self.path)[0])
        self.assertEqual({key: [(row["function"], row["line"], row["calls"]) for row in found[key]]
                          for key in ("callers", "callees")},
                         {"callers": [("main", 2, 2), ("walk", 11, 8)],
                          "callees": [("walk", 11, 8), ("Log::put", 12, 20)]})
        self.assertEqual(found["functions"][0]["calls"], 10)

    def test_outer_levels_of_a_recursion_without_lines_add_no_edge(self):
        path = self.save(Counts().called("f#1", 1, 1).called("f#1 f#2", 2, 1)
                         .called("f#1 f#2 f#0", 4, 1))
        found = json.loads(self.sleepy("calls", "--format=json", "f", path)[0])
        self.assertEqual([row["calls"] for row in found["callers"] + found["callees"]], [6, 6])
        self.assertNotIn("no line information", self.sleepy("annotate", "f", path)[0])
        text = self.sleepy("export", "--to", "callgrind", "-o", "-", path)[0]
        self.assertEqual(re.findall(r"^calls=(\d+)", text, re.M), ["1", "6"])

    def test_stacks(self):
        self.assertRegex(self.sleepy("stacks", self.path)[0], r"#1 .*1,000 calls, 100 us each")

    def test_annotate(self):
        text = self.sleepy("annotate", "main", self.path)[0]
        self.assertRegex(text, r"Counted: +1 call\n")
        self.assertRegex(text, r" 1,000 +100 us +3\n.* 7 +<1 ns +4\n")

    def test_callgrind_has_the_true_counts(self):
        text = self.sleepy("export", "--to", "callgrind", "-o", "-", self.path)[0]
        self.assertCountEqual(re.findall(r"^calls=(\d+) \d+\n(\d+) ", text, re.M), [
            ("1", "0"), ("2", "2"), ("1000", "3"), ("7", "4"), ("8", "11"), ("20", "12")])

    def test_diff(self):
        new = self.save(counted(puts=3000), "new.pb.gz")
        for kind, name in (("function", "Log::put"), ("line", "main")):
            rows = json.loads(self.sleepy("diff", "--format=json", "--by", kind, self.path, new)[0])
            row = next(row for row in rows["rows"] if row["function"] == name)
            self.assertEqual((row["new_calls"] - row["old_calls"], row["new_per_call"]),
                             (2000, MS / 10))
            self.assertEqual((row["margin"], row["significant"]), (None, False))
        self.assertRegex(self.sleepy("diff", "--by", "function", self.path, new)[0],
                         r"1,020->3,020 +100 us +Log::put")

    def test_one_more_call_is_a_significant_change(self):
        new = self.save(counted(puts=1001), "new.pb.gz")
        self.sleepy("diff", "--metric=calls", "--fail-above=0", self.path, new, status=3)
        self.sleepy("diff", "--metric=calls", "--fail-above=0", self.path, self.path)
