"""The page adds up its own numbers. On random profiles, each view has the command line's."""
import json
import random
import re

from browsing import PageTest, Profile

FUNCTIONS = ["alpha", "beta", "gamma", "delta"]
CHOICES = [("All threads", ["--thread", "*"]), ("worker (11)", ["--thread", "11"])]


def random_profile(seed):
    """With recursion. Shares are whole percents, so that rounding plays no part."""
    chance, profile = random.Random(seed), Profile()
    for thread in (("app", 10), ("worker", 11)):
        cuts = [0, *sorted(chance.sample(range(20, 1000, 20), 4)), 1000]
        for start, end in zip(cuts, cuts[1:]):
            called = chance.choices(range(len(FUNCTIONS)), k=chance.randint(1, 3))
            frames = [f"{FUNCTIONS[n]}#{10 * n + chance.randint(11, 12)}" for n in called]
            profile.stack([f"main#{chance.randint(1, 2)}", *frames], end - start, thread=thread)
    return profile


def share(row, key="total_percent"):
    return f"{row[key]:.1f}%" if row[key] else "–"


def paths(nodes):
    """From (depth, name, share) in the order of a walk, to each path's share."""
    found, path = {}, ()
    for depth, name, percent in nodes:
        path = (*path[:depth], name)
        found[path] = percent
    return found


class Agreement(PageTest):
    def each_choice(self):
        self.do("resize", 1600, 2400)  # Only the rows in sight exist.
        self.addCleanup(self.do, "resize", 1400, 900)
        self.open(random_profile(seed=self.id().split(".")[-1]))
        for label, flags in CHOICES:
            self.do("pick", "#scope", label)
            yield [*flags, self.profile]

    def test_functions(self):
        for chosen in self.each_choice():
            self.press("2")
            self.assertCountEqual(self.rows("functions", ".name", ".share", ".quiet"), [
                (row["function"], share(row), share(row, "self_percent"))
                for row in self.json("--by", "function", *chosen)["rows"]])

    def test_callers_and_callees(self):
        for chosen in self.each_choice():
            for row in self.json("--by", "function", *chosen)["rows"]:
                self.press("2")
                self.do("click", f"#functions .name :text-is('{row['function']}')")
                self.press("5")
                text, _ = self.sleepy("calls", "--format=json", row["function"], *chosen)
                calls = json.loads(text)
                self.assertCountEqual(self.rows("callers", ".name", ".share", ".place"), [
                    (each["function"], share(each), f"app.c:{each['line']}")
                    for each in calls["callers"]])
                self.assertCountEqual(self.rows("callees", ".name", ".share", ".place"), [
                    (each["function"], share(each), f"from app.c:{each['line']}")
                    for each in calls["callees"]])

    def test_lines(self):
        for chosen in self.each_choice():
            lines = self.json("--by", "line", *chosen)["rows"]
            for name in {row["function"] for row in lines}:
                self.press("2")
                self.do("click", f"#functions .name :text-is('{name}')")
                self.press("4")
                self.assertLessEqual(
                    {(str(row["line"]), share(row)) for row in lines if row["function"] == name},
                    set(self.rows("source", ".line", ".share")))

    def page_tree(self):
        self.press("3")
        while self.each("#tree .row[aria-expanded=false]"):
            self.do("click", "#tree .row[aria-expanded=false] >> nth=0")
            self.press("3", "ArrowRight")
        levels = self.each("#tree .rows .row", "Number(it.ariaLevel)")
        rows = self.rows("tree", ".name", ".share")
        return paths((level - 1, *row) for level, row in zip(levels, rows))

    def text_tree(self, *arguments):
        text, _ = self.sleepy("tree", "--min-percent=0", *arguments)
        found = list(re.finditer(rf"^ *(\S+%).*?(main|{'|'.join(FUNCTIONS)})", text, re.M))
        columns = sorted({each.start(2) - each.start() for each in found})
        return paths((columns.index(each.start(2) - each.start()), each[2], each[1])
                     for each in found)

    def test_trees(self):
        for chosen in self.each_choice():
            for flags in ([], ["--inverted"]):
                self.assertEqual(self.page_tree(), self.text_tree(*flags, *chosen))
                self.do("click", "#tree-inverted")
