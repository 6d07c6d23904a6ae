"""`sleepy export`, with each format opened in its real reader."""
import json
import re

from converting import HERE, FormatTest, Pprof, message, pprof_top, run

ODD = '(anonymous namespace)::f<"a b", \\>'
TOTALS = {"main": (37, 0), "sort": (30, 10), "compare": (20, 20), ODD: (7, 7), "serve": (5, 5)}


def threads(*rows):
    """A row is a process and its id, a thread and its id, a stack (leaf first) and a value."""
    profile = Pprof(["samples/count", "steps/count"])
    for process, pid, thread, tid, stack, value in rows:
        labels = [message(profile.string("process"), profile.string(process)),
                  message(profile.string("thread"), profile.string(thread)),
                  message(profile.string("pid"), 0, pid), message(profile.string("tid"), 0, tid)]
        profile.add(2, message([profile.location(frame) for frame in stack], [1, value], labels))
    return profile


class Export(FormatTest):
    def setUp(self):
        super().setUp()
        self.profile = self.save(threads(
            ("app", 10, "app", 10, ["compare#3", "sort#8", "sort#9", "main#20"], 20),
            ("app", 10, "app", 10, ["sort#7", "main#20"], 6),
            ("app", 10, "before its name", 10, ["sort#6", "main#21"], 4),
            ("app", 10, "app", 10, [ODD + "#1", "main#22"], 7),
            ("app", 10, "io", 11, ["serve#30"], 2),
            ("helper", 12, "io", 12, ["serve#30"], 3)))

    def export(self, target, name, *options, source=None):
        self.sleepy("export", "--to", target, "-o", self.folder / name, *options,
                    source or self.profile)
        return self.folder / name

    def speedscope(self, path):
        frames = json.loads(run("node", HERE.parent / "viewers/speedscope_frames.mjs", path))
        return {frame["name"]: (int(frame["total"].split()[0]), int(frame["self"].split()[0]))
                for frame in frames}

    def callgrind_annotate(self, path):
        def column(*options):
            table = run("callgrind_annotate", "--threshold=100", "--auto=no", *options, path)
            rows = re.findall(r"^ *(\d+|\.)(?: \( *\S+%\))? +\S+?:(.+?)(?: \[\S+\])?$", table,
                              re.M)
            return {name: int(value.replace(".", "0")) for value, name in rows}
        own, totals = column(), column("--inclusive=yes")
        return {name: (total, own.get(name, 0)) for name, total in totals.items()}

    def test_pprof(self):
        path = self.export("pprof", "out")
        self.assertEqual(pprof_top(path), TOTALS)
        self.assertEqual(pprof_top(path, "-tagfocus=process=helper"), {"serve": (3, 3)})
        path = self.export("pprof", "out", "--metric", "samples")
        self.assertEqual(pprof_top(path)["main"], (4, 0))

    def test_speedscope_opens_on_the_busiest_thread(self):
        path = self.export("speedscope", "out.json")
        self.assertEqual(self.speedscope(path), {k: v for k, v in TOTALS.items() if k != "serve"})
        profiles = json.loads(path.read_text())["profiles"]
        self.assertEqual([(each["name"], sum(each["weights"])) for each in profiles],
                         [("app 10", 37), ("io 12", 3), ("io 11", 2)])

    def test_folded(self):
        path = self.export("folded", "out.txt")
        self.assertEqual(self.speedscope(path), TOTALS)
        self.assertEqual(path.read_text(), f"main;{ODD} 7\nmain;sort 10\n"
                                           "main;sort;sort;compare 20\nserve 5\n")

    def test_callgrind(self):
        self.assertEqual(self.callgrind_annotate(self.export("callgrind", "out")), TOTALS)

    def test_callgrind_counts_recursion_through_the_root_once(self):
        source = self.input("a;b;a;c 4\nb;a 2\na 1\n")
        shown = self.callgrind_annotate(self.export("callgrind", "out", source=source))
        self.assertEqual(shown, {"[all]": (7, 0), "a": (7, 3), "b": (6, 0), "c": (4, 4)})

    def test_html(self):
        self.assertIn("<html", self.export("html", "out").read_text())

    def test_filters_and_merging_apply(self):
        self.assertEqual(self.stacks("--focus", "sort", "--except", "compare", self.profile,
                                     self.profile), {"main;sort": 20, "main;sort;sort": 40})

    def test_names_cannot_break_out_of_a_format(self):
        name = "a;b 9\nfn=c\r\x1b"
        source = self.save(threads(("p", 1, name, 1, [name], 1), ("p", 1, "t", 2, [], 2)), "odd")
        self.assertEqual(self.stacks(source), {"a:b 9\\x0afn=c\\x0d\\x1b": 1, "[unknown]": 2})
        self.assertEqual(self.callgrind_annotate(self.export("callgrind", "out", source=source)),
                         {"a;b 9\\x0afn=c\\x0d\\x1b": (1, 1), "[unknown]": (2, 2)})
        page = json.loads(self.export("speedscope", "out", source=source).read_text())
        [[frame]] = page["profiles"][1]["samples"]
        self.assertEqual(page["shared"]["frames"][frame]["name"], name)

    def test_a_profile_without_samples(self):
        source = self.save(Pprof(), "none")
        self.assertEqual(self.export("folded", "out", source=source).read_text(), "")
        page = json.loads(self.export("speedscope", "out", source=source).read_text())
        self.assertEqual(page["profiles"][0]["weights"], [])
        self.assertIn("summary: 0", self.export("callgrind", "out", source=source).read_text())

    def test_negative_values_fit_only_pprof(self):
        source = self.save(Pprof().sample(["f"], 1, -4), "delta")
        self.assertEqual(self.json(self.export("pprof", "out", source=source))["total"], -4)
        self.assert_fails(["export", "--to", "speedscope", "-o", "-", source], source, "negative")

    def split(self, kind, output, *options, source=None):
        out, _ = self.sleepy("export", "--to", "pprof", "--split", kind, "-o",
                             f"{self.folder}/{output}", *options, source or self.profile)
        return {path.removeprefix(f"{self.folder}/"): self.json(path)["total"]
                for path in out.splitlines()}

    def test_split(self):
        self.assertEqual(self.split("thread", "out.pb.gz"),
                         {"out.app-10.pb.gz": 37, "out.io-11.pb.gz": 2, "out.io-12.pb.gz": 3})
        self.assertEqual(self.split("process", "parts/"),
                         {"parts/app-10.pb.gz": 39, "parts/helper-12.pb.gz": 3})
        self.assertEqual(self.split("thread", "parts", "--focus", "compare"),
                         {"parts/app-10.pb.gz": 20})

    def test_split_makes_safe_and_distinct_names(self):
        source = self.save(threads(("p", 0, "../up", 0, ["f"], 5), ("p", 0, "$(/UP", 0, ["f"], 4),
                                   ("p", 0, "-rf\n", 0, ["f"], 3), ("p", 0, "é" * 999, 7, ["f"], 2),
                                   ("p", 0, "", 0, ["f"], 1)), "odd")
        self.assertEqual(self.split("thread", "parts/", source=source),
                         {"parts/___up.pb.gz": 5, "parts/___UP-2.pb.gz": 4, "parts/_rf_.pb.gz": 3,
                          f"parts/{'_' * 78}-7.pb.gz": 2, "parts/all.pb.gz": 1})

    def test_bad_usage_and_failures(self):
        for options, word in ((["-o", "-"], "--to"), (["--to", "pprof"], "-o"),
                              (["--to", "svg", "-o", "-"], "svg"),
                              (["--to", "folded", "-o", "-", "--split", "thread"], "--split")):
            self.assert_fails(["export", *options, self.profile], word, status=2)
        out = self.folder / "gone/out"
        self.assert_fails(["export", "--to", "folded", "-o", out, self.profile], out, "No such")
