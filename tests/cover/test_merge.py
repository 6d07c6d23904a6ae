"""Tracefiles: merging them, refusing damaged ones, and genhtml."""
from contextlib import ExitStack

from covering import PROGRAMS, CoverTest, Tracefile

from harness import finish


class Merge(CoverTest):
    def setUp(self):
        super().setUp()
        self.app = self.build("branches.c")

    def calls(self, path=None):
        functions = Tracefile(path or self.output).functions["branches.c"]
        return functions["main"], functions["never_called"]

    def test_hits_count_runs(self):
        self.cover(self.app, "word")
        self.cover(self.app, flags=["--append"])
        self.assertEqual(self.calls(), (2, 1))
        self.cover(self.app, flags=["--merge", "out.info"])
        self.assertEqual(self.calls(), (3, 1))
        self.output.rename(self.scratch.dir / "old.info")
        self.cover(self.app, "word", flags=["--merge", "old.info"])
        self.assertEqual(self.calls(), (4, 2))
        done = self.scratch.run("sleepy cover --merge old.info out.info -o sum.info".split())
        self.assertEqual(self.calls(self.scratch.dir / "sum.info"), (7, 3))
        self.assertRegex(done.out, r"classify  never ran: \d+")
        self.cover(self.app)
        self.assertEqual(self.calls(), (1, 0))

    def test_parallel_runs_lose_nothing(self):
        with ExitStack() as stack:
            command = self.command(self.app, flags=["--append"])
            for run in [stack.enter_context(self.scratch.start(command)) for _ in range(8)]:
                finish(run)
        self.assertEqual(self.calls(), (8, 0))

    def test_damage_is_refused_before_the_command_runs(self):
        damaged = "SF:a.c\nDA:1,1\nDA:two,1\nend_of_record\n"
        self.output.write_text(damaged)
        self.output.chmod(0o666)
        done = self.scratch.run(self.command(self.app, flags=["--append"]), status=1)
        self.assertIn("out.info:3: expected DA:LINE,HITS", done.err)
        self.assertEqual((done.out, self.output.read_text()), ("", damaged))

    def test_damage_during_the_run_loses_neither_file(self):
        script = self.command("sh", "-c", "./app; echo junk >out.info", flags=["--append"])
        self.assertIn("this run is kept in", self.scratch.run(script, status=1).err)
        (kept,) = self.scratch.dir.glob("out.info.*")
        self.assertEqual((self.calls(kept), self.output.read_text()), ((1, 0), "junk\n"))

    def test_an_edited_source_gets_a_warning(self):
        self.cover(self.app)
        self.output.write_text(self.output.read_text().replace("FN:", "FN:1"))
        self.assertIn("was edited between", self.cover(self.app, flags=["--append"]).err)

    def assert_genhtml_agrees(self, *flags):
        done = self.scratch.run(["genhtml", *flags, "-o", "html", self.output])
        found = Tracefile(self.output)
        for kind, files in ("lines", found.lines), ("functions", found.functions):
            counts = [hits for file in files.values() for hits in file.values()]
            self.assertIn(f"({sum(map(bool, counts))} of {len(counts)} {kind})", done.out)
        self.assertNotIn("ERROR", done.err)

    def test_genhtml_accepts_the_file(self):
        self.cover(self.app)
        self.cover(self.build("shapes.cc"), flags=["--append"])
        self.assert_genhtml_agrees("--demangle-cpp")
        # lcov 2.0 takes no other record, and no comment.
        kinds = {record.partition(":")[0] for record in self.output.read_text().splitlines()}
        self.assertEqual(kinds, {*"TN SF FN FNDA FNF FNH DA LF LH end_of_record".split()})

    def test_genhtml_accepts_uncalled_functions_inside_others(self):
        for compiler, level in ("g++", "-O0"), ("g++", "-O2"), ("clang++", "-O0"):
            with self.subTest(compiler=compiler, level=level):
                self.cover(self.build("nested.cc", level, compiler=compiler))
                self.assert_genhtml_agrees()
                self.assert_genhtml_agrees("--demangle-cpp")
                done = self.scratch.run(["sleepy", "cover", "--merge", self.output])
                self.assertRegex(done.out, r"never called .*\(int, int\) const  line 8\n")
                if level == "-O0":
                    self.assertRegex(done.out, r"never called .*negate\(int\)  line 13\n")

    def test_lcovs_own_file_is_merged(self):
        self.tool("gcc", "--coverage", PROGRAMS / "branches.c", "-o", "gcov-app")
        self.tool("./gcov-app")
        self.tool("lcov", "--quiet", "--capture", "--directory", ".", "--output-file", "lcov.info")
        self.cover(self.app, "word", flags=["--merge", "lcov.info"])
        self.assertEqual(self.calls(), (2, 1))
