"""The lines and functions are right, however the program was built."""
import json
import re

from covering import PROGRAMS, CoverTest, marked

BUILDS = [
    ("gcc", "-O0 -gdwarf-4 -no-pie"),
    ("gcc", "-O2 -gdwarf-5 -gz"),
    ("gcc", "-O2 -flto"),
    ("gcc", "-O0 -static-pie"),
    ("gcc", "-O1 -gsplit-dwarf"),
    ("gcc", "-O0 -gdwarf64 -gz=zlib-gnu"),
    ("clang", "-O0 -gdwarf-5"),
    ("clang", "-O2 -gdwarf-4"),
]


class Toolchains(CoverTest):
    def test_c(self):
        for compiler, flags in BUILDS:
            with self.subTest(compiler=compiler, flags=flags):
                found = self.cover(
                    self.build("branches.c", *flags.split(), compiler=compiler)
                ).found
                self.assert_marks(found, "branches.c")
                expected = dict(before_main=1, inlined=1, never_called=0, main=1)
                self.assertLessEqual(expected.items(), found.functions["branches.c"].items())

    def test_cpp(self):
        for compiler in ("g++", "clang++"):
            with self.subTest(compiler=compiler):
                done = self.cover(self.build("shapes.cc", compiler=compiler))
                self.assert_marks(done.found, "shapes.cc")
                self.assertEqual(list(done.found.lines), ["shapes.cc"])
                never = re.findall(r"never called +(.*)  line", done.err)
                self.assertEqual(len(never), 3, never)
                self.assertEqual(never[0], "geometry::Shape::area(int, int) const")
                self.assertIn("twice<double>", never[1])
        found = self.cover("./app", flags=["--system-headers"]).found
        self.assertIn("stl_vector.h", found.lines)

    def test_fortran_and_rust(self):
        for source, name in (("solver.f90", "solver"), ("words.rs", "words")):
            done = self.cover(self.build(source))
            self.assert_marks(done.found, source)
            self.assertEqual(list(done.found.lines), [source])
            self.assertRegex(done.err, f"never called +{name}::never_called")

    def test_a_separate_debug_file(self):
        app = self.build("branches.c")
        self.tool("objcopy", "--only-keep-debug", app, "app.debug")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", app)
        self.assert_marks(self.cover(app).found, "branches.c")

    def test_discarded_code_has_no_lines(self):
        done = self.cover(self.build("discarded.c", "-ffunction-sections", "-Wl,--gc-sections"))
        self.assertEqual(done.out, "123456789\n")
        self.assert_marks(done.found, "discarded.c")
        self.assertEqual(done.found.functions, {"discarded.c": {"main": 1}})
        self.assertEqual(set(done.found.lines["discarded.c"].values()), {1})

    def gcov(self, source):
        self.tool(self.build(source, "--coverage", name="gcov"))
        report = json.loads(self.tool("gcov", "-jt", f"gcov-{source.split('.')[0]}.gcda"))
        (file,) = (file for file in report["files"] if file["file"].endswith(source))
        lines = {}
        for line in file["lines"]:
            lines[line["line_number"]] = lines.get(line["line_number"]) or int(line["count"] > 0)
        return lines, {each["name"]: int(each["execution_count"] > 0) for each in file["functions"]}

    def test_a_closing_brace_after_a_return_is_no_line(self):
        lines, _ = self.gcov("padded.cc")
        self.assertEqual(self.cover(self.build("padded.cc")).found.lines["padded.cc"], lines)

    def test_gcov_agrees(self):
        for source in ("branches.c", "shapes.cc"):
            lines, functions = self.gcov(source)
            found = self.cover(self.build(source)).found
            text = ["", *(PROGRAMS / source).read_text().splitlines()]
            for number, _ in lines.items() ^ found.lines[source].items():
                self.assertRegex(text[number], r"^\s*([{}];?|case .*:|default:)$", number)
            found.functions[source].pop("inlined", None)  # gcov loses it to always_inline.
            if source == "shapes.cc":  # A lambda is written demangled.
                lambda_name = "main::{lambda(int)#1}::operator()(int) const"
                functions[lambda_name] = functions.pop("_ZZ4mainENKUliE_clEi")
            variants = {name for name in functions if "D0Ev" in name}
            self.assertEqual(
                found.functions[source],
                {name: functions[name] for name in functions.keys() - variants},
            )


class Choice(CoverTest):
    def test_a_plugin_that_is_unloaded_and_loaded_again(self):
        self.build("plugin.c", "-DPLUGIN", "-shared", "-fPIC", name="libstep.so")
        app = self.build("plugin.c")
        done = self.cover(app)
        self.assertEqual(done.found.functions["plugin.c"], {"main": 1})
        self.assertIn("--only module:libstep.so", done.err)
        done = self.cover(app, flags=["--only", "module:libstep*"])
        self.assertEqual(done.out, "loaded\nfirst\nloaded\nsecond\n")
        self.assert_marks(done.found, "plugin.c")
        self.assertEqual(done.found.functions["plugin.c"], {"on_load": 1, "step": 1})
        done = self.cover(app, flags=["--only", "module:libstep", "--only", "module:app"])
        self.assertEqual(len(done.found.functions["plugin.c"]), 3)

    def test_patterns(self):
        app = self.build("shapes.cc")
        for flags, count in (
            ("--only Shape::", 3),
            ("--only Shape:: --except area", 1),
            ("--only /twi.e/ --only main", 3),
            ("--only file:shapes.* --except geometry::", 5),
        ):
            with self.subTest(flags=flags):
                found = self.cover(app, flags=flags.split()).found
                self.assertEqual(len(found.functions["shapes.cc"]), count)
        self.assertNotIn(min(marked("shapes.cc", "RAN")), found.lines["shapes.cc"])

    def test_programs_under_make(self):
        self.build("branches.c")
        self.build("discarded.c", name="other")
        (self.scratch.dir / "Makefile").write_text("test:\n\t./app\n\tenv -i ./other | cat\n")
        found = self.cover("make", "test").found
        self.assertEqual(sorted(found.lines), ["branches.c", "discarded.c"])
        self.assert_marks(found, "branches.c")
        self.assert_marks(found, "discarded.c")

    def test_no_debug_information(self):
        done = self.cover(self.build("branches.c", "-g0"), status=1)
        self.assertEqual((done.out, done.found), ("end\n", None))
        self.assertIn("app has no debug information; build it with -g", done.err)

    def test_a_missing_command(self):
        self.assertIn("cannot run ./absent", self.cover("./absent", status=127).err)
