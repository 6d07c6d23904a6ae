"""A function's source with its time, and what becomes of it when the source moves or changes."""
import os
import re

from versions import DiffTest, Version

SOURCE = """\
void sort(char **names)
{
\tfor (int i = 1; i < count; i++) {
\t\tcompare(names, i);
\t\tshift(names, i);
\t}
}
"""


class AnnotateTest(DiffTest):
    def setUp(self):
        super().setUp()
        self.source = self.folder / "src/app.c"
        self.source.parent.mkdir()

    def record(self, text=SOURCE, path=None, lines=(4, 5), **options):
        self.source.write_text(text)
        version = Version(text, path or self.source, **options).spend(20, ("idle",))
        version.add(9, 10**18)
        self.profile = self.save(version.spend(60, ("strcmp",), lines[0]).spend(20, lines[1]))

    def annotate(self, *flags):
        return self.sleepy("annotate", *flags, "sort", self.profile)[0]

    def timed(self, *flags):
        """Each line that has time, as (total, self, line, text)."""
        return re.findall(r"^ *(\S+%) +(\S+%|) +\S+ ms +(\d+) *(.*)$", self.annotate(*flags), re.M)

    RIGHT = [("60.0%", "", "4", "compare(names, i);"), ("20.0%", "20.0%", "5", "shift(names, i);")]

    def test_each_line_has_its_time(self):
        self.record()
        self.assertEqual(self.timed(), self.RIGHT)
        self.assertIn("3      for (int", self.annotate())
        self.assertNotIn("Warning", self.annotate())

    def test_a_changed_source_is_flagged_and_moved_lines_keep_their_time(self):
        self.record()
        self.source.write_text("// One.\n" + SOURCE.replace("shift", "rotate"))
        self.assertIn("has changed since the recording", self.annotate())
        self.assertEqual(self.timed(), [self.RIGHT[0], ("20.0%", "20.0%", "5", "(changed)")])

    def test_a_source_that_was_only_touched_is_not_flagged(self):
        self.record()
        os.utime(self.source, (2 * 10**9, 2 * 10**9))
        self.assertNotIn("Warning", self.annotate())

    def test_without_fingerprints_time_and_function_names_tell(self):
        self.record(fingerprints=False)
        self.assertIn("may have changed", self.annotate())
        self.assertEqual(self.timed(), self.RIGHT)
        self.source.write_text("// One.\n" + SOURCE)
        self.assertIn("has changed", self.annotate())
        self.assertEqual([row[3] for row in self.timed()], ["(changed)"] * 2)

    def test_sources_are_found_elsewhere(self):
        self.record(path="/build/machine/src/app.c")
        self.assertIn("--source-dir", self.annotate())
        self.assertEqual([row[2:] for row in self.timed()], [("4", ""), ("5", "")])
        for flags in (["--source-dir", self.folder], ["--source-dir", self.source.parent],
                      ["--source-map", f"/build/machine/={self.folder}"]):
            self.assertEqual(self.timed(*flags), self.RIGHT)
        self.assertIn("not found", self.annotate("--source-map", f"/build/mach={self.folder}"))

    def test_the_recorded_version_is_preferred(self):
        self.record()
        kept = self.save(SOURCE.encode(), "kept/app.c").parent
        other = self.save(b"int other;\n", "other/app.c").parent
        self.source.write_text("int newer;\n")
        self.assertEqual(self.timed("--source-dir", other, "--source-dir", kept), self.RIGHT)

    def test_a_fifo_is_not_waited_for(self):
        self.record()
        self.source.unlink()
        os.mkfifo(self.source)
        self.assertIn("not found", self.annotate())

    def test_a_long_function_shows_only_what_is_near_its_time(self):
        steps = "".join(f"step({number});\n" for number in range(2, 300))
        self.record("void sort()\n" + steps, lines=(50, 200))

        def shown(*flags):
            return [int(number) for number in re.findall(r"step\((\d+)", self.annotate(*flags))]
        self.assertEqual(shown(), [2, 3, 4, *range(47, 54), *range(197, 204)])
        self.assertEqual(shown("--context", "0"), [50, 200])
        self.assertEqual(shown("--context", "1000"), list(range(2, 300)))

    def test_source_stays_text(self):
        self.record(SOURCE.replace("compare", "\x1b[2Jcompare"))
        self.assertIn("\\x1b[2Jcompare", self.annotate())

    def test_what_cannot_be_shown_is_explained(self):
        self.record()
        self.assert_fails(["annotate", "srot", self.profile], "'sort'")
        self.assert_fails(["annotate", "--asm", "sort", self.profile], "where in a binary")
        self.assert_fails(["annotate", self.profile], "function", status=2)
        self.assertIn("no line information", self.sleepy("annotate", "idle", self.profile)[0])
