"""The reading commands, in bytes."""
import json

from harness import ProductTest
from holding import MIB, build_holder


class Views(ProductTest):
    def sleepy(self, *arguments, status=0):
        done = self.scratch.run(["sleepy", *arguments], status=status)
        return done.err if status else done.out

    def record(self, path, steps):
        self.sleepy("record", "--heap-period=4 KiB", "-qo", path, build_holder(self.scratch),
                    *steps.split())

    def test_the_report_leads_with_what_is_kept_and_names_the_churn(self):
        self.record("a", "large grows churns")
        text = self.sleepy("report", "a")
        self.assertRegex(text, r"Heap: +112 MiB in use at the end, 113 MiB at the peak")
        self.assertRegex(text, r"source\n(.* main .*\n)? 71\.\d% .* 80.0 MiB .* leak<")
        self.assertRegex(text, r"Churn: .* GiB in churns at holder.cc")
        self.assertRegex(self.sleepy("report", "--metric=wall", "a"), r"Total: .* wall")

    def test_a_program_that_frees_all_is_shown_at_its_peak(self):
        self.record("a", "frees_by_name")
        self.assertEqual(json.loads(self.sleepy("report", "--format=json", "a"))["metric"],
                         "peak_space")

    def test_diff_shows_what_grew(self):
        self.record("a", "large")
        self.record("b", "large grows")
        rows = json.loads(self.sleepy("diff", "--format=json", "--by=function", "a", "b"))["rows"]
        self.assertEqual({row["function"]: round(row["delta"] / MIB) for row in rows
                          if row["significant"]}, {"main": 32, "grows": 32})

    def test_the_timeline_has_the_size_and_a_stretch_has_only_time(self):
        self.record("a", "touches")
        self.assertRegex(self.sleepy("timeline", "a"), r"\nheap .*█ +200 MiB\nresident .* MiB\n")
        levels = json.loads(self.sleepy("timeline", "--format=json", "a"))["memory"]
        self.assertEqual(max(level["heap"] for level in levels) // MIB, 200)
        self.assertRegex(self.sleepy("report", "--between=0,0.01", "a"), r"Total: .* wall")
        self.assertIn("touches", self.sleepy("export", "--to=perfetto", "-o", "-", "a"))
        self.assertIn("cannot cut inuse_space", self.sleepy(
            "report", "--between=0,0.01", "--metric=inuse_space", "a", status=1))
