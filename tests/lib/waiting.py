"""Real programs whose threads wait for each other, and what Sleepy says of them."""
import json
import math
import re

from harness import ROOT, ProductTest, printed, site

WAITING_PROGRAMS = ROOT / "tests/waits/programs"


class WaitingTest(ProductTest):
    def record(self, source, *arguments):
        self.source = WAITING_PROGRAMS / source
        if not (self.scratch.dir / self.source.stem).exists():
            self.scratch.build(self.source, *["-fopenmp"] * (source == "uneven.c"))
        done = self.scratch.profile([f"./{self.source.stem}", *arguments])
        self.path = f"run{self.scratch.runs}.pb.gz"
        return done

    def ask(self, *arguments):
        return json.loads(self.scratch.run(["sleepy", *arguments, "--format=json", self.path]).out)

    def text(self, *arguments):
        return self.scratch.run(["sleepy", *arguments, self.path]).out

    def total_at(self, rows, name):
        return sum(row["total"] for row in rows if row["file"] == str(self.source)
                   and row["line"] == site(self.source, name)[1])

    def waits_at(self, name):
        rows = [row for row in self.ask("waits")["rows"] if self.total_at([row], name)]
        self.assertTrue(rows, name)
        return rows

    def assert_most(self, part, whole):
        """Of at least four fifths, the count of samples allowing."""
        self.assertGreater(part / whole, 0.8 - 5 * math.sqrt(0.16 * 4e6 / whole))

    def assert_caused(self, rows, name):
        self.assert_most(sum(self.total_at(row["causes"], name) for row in rows),
                         sum(row["total"] for row in rows))

    def assert_on_path(self, done, name):
        """What waits for a CPU may have taken from the line, or added, is allowed for."""
        report = self.ask("report", "--by=line", "--metric=elapsed")
        self.assertAlmostEqual(report["total"] / 1e9, done.profile.wall(tid=done.pid), delta=0.05)
        self.assert_share(self.total_at(report["rows"], name), report["total"],
                          printed("truth", done.err)[name], report["samples"],
                          slack=0.03 + self.crowding())

    def crowding(self):
        """All threads' waits for a CPU, as a share of the run."""
        rows = self.ask("report", "--by=state")["rows"]
        waited = sum(row["total"] for row in rows if row["state"] == "runnable")
        return waited / self.ask("report", "--metric=elapsed", "--top=1")["total"]

    def first_line(self):
        return int(re.search(rf"\d%.* {self.source.name}:(\d+)", self.text("report"))[1])
