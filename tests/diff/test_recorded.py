"""Real programs, built and recorded: fingerprints, a diff across an edit, and instructions."""
import gzip
import json
import os
import re
import shutil
import subprocess

from versions import ROOT, TICK_CLOCK, DiffTest, line_items

PROGRAM = """\
#include <time.h>

static volatile long sink;

static inline __attribute__((always_inline)) void mix(void)
{
    for (int i = 0; i < 100000; i++) sink = sink * 31 + i; /* a secret recipe */
}

__attribute__((noinline)) static void spin(long milliseconds)
{
    for (clock_t end = clock() + milliseconds * 1000; clock() < end;)
        mix();
    sink++;
}

int main(void)
{
    spin(100);
    spin(101);
    return 0;
}
"""


class RecordedTest(DiffTest):
    def build(self, text=PROGRAM, *flags):
        self.source, self.program = self.folder / "app.c", self.folder / "app"
        self.source.write_text(text)
        subprocess.run(["gcc", "-O1", "-g", *flags, "-o", "app", "app.c", TICK_CLOCK],
                       cwd=self.folder, check=True)

    def record(self, name="profile.pb.gz"):
        self.sleepy("record", "--quiet", "-o", self.folder / name, "--", self.program)
        return self.folder / name

    def stored_items(self, profile, path):
        found = re.search(rb"#source\.1=\w+ b (\S+) " + re.escape(os.fsencode(path)),
                          gzip.decompress(profile.read_bytes()))
        items, line = {}, 1
        for target, item in re.findall(r"@(\d+):|(\.|\*.{11}|...)", found[1].decode()):
            if item not in ("", "."):
                items[line] = item
            line = int(target) if target else line + 1
        return items

    def test_hashes_are_stored_and_text_is_not(self):
        self.build()
        profile = self.record()
        rows = self.json("--by", "line", profile)["rows"]
        sampled = {row["line"] for row in rows if row["file"] == str(self.source)}
        self.assertLessEqual({7, 19, 20}, sampled)
        self.assertEqual(self.stored_items(profile, self.source), line_items(PROGRAM, sampled))
        self.assertNotIn(b"secret", gzip.decompress(profile.read_bytes()))

    def test_a_relative_path_is_found_beside_the_binary(self):
        self.build(PROGRAM, f"-ffile-prefix-map={self.folder}=.")
        self.assertIn(19, self.stored_items(self.record(), "app.c"))

    def test_a_source_that_is_a_fifo_does_not_hold_up_the_recording(self):
        self.build()
        self.source.unlink()
        os.mkfifo(self.source)
        self.assertIn("spin", self.totals(self.record()))

    def test_a_source_that_was_edited_after_the_build_is_flagged(self):
        self.build()
        self.source.write_text("\n\n" + PROGRAM)
        os.utime(self.program, (10**9, 10**9))
        shown = self.sleepy("annotate", "main", self.record())[0]
        self.assertIn("has changed", shown)
        self.assertNotRegex(shown, r"%.*int main")

    def test_the_slower_line_is_blamed_when_sources_and_binaries_are_gone(self):
        self.build()
        old = self.record("old.pb.gz")
        self.build("/* New. */\n" + PROGRAM.replace("spin(100)", "spin(900)"))
        new = self.record("new.pb.gz")
        self.source.unlink()
        self.program.unlink()
        out = self.sleepy("diff", "--metric", "cpu", "--format", "json", "--fail-above", "50",
                          old, new, status=3)[0]
        rows = [row for row in json.loads(out)["rows"] if row["function"] == "main" and row["old"]]
        self.assertEqual([(row["old_line"], row["new_line"], row["pairing"]) for row in rows],
                         [(19, 20, "edited"), (20, 21, "moved")])
        self.assertTrue(rows[0]["significant"])

    def test_an_old_binary_that_runs_beside_the_new_source(self):
        self.build()
        kept = shutil.copy(self.program, self.folder / "kept")
        os.utime(kept, (10**9, 10**9))
        self.build(PROGRAM.replace("    spin(100)", "    sink = 0;\n    spin(100)"))
        new = self.record("new.pb.gz")
        self.program = kept
        result = json.loads(self.sleepy("diff", "--format", "json", self.record(), new)[0])
        pairs = {(row["old_line"], row["new_line"]) for row in result["rows"]
                 if row["function"] == "main"}
        self.assertLessEqual({(19, 20), (20, 21)}, pairs)
        self.assertIn("newer than the program", "".join(result["warnings"]))

    def test_the_fortran_example(self):
        profiles = []
        self.program = self.folder / "solver"
        for version in ("old", "new"):
            subprocess.run(["gfortran", "-O2", "-g", "-o", self.program,
                            ROOT / f"examples/solver_{version}.f90", TICK_CLOCK], check=True)
            profiles.append(self.record(f"{version}.pb.gz"))
        self.assertRegex(self.sleepy("diff", "--metric", "cpu", *profiles)[0],
                         r"\n\* \+.*solver_new.f90:\d+->\d+ +\(edited\) work = .*2\.01")

    def test_instructions_are_the_binarys_and_calls_have_their_callees_time(self):
        for flags in ([], ["-no-pie"], ["-Wl,--build-id=none"], ["-fcf-protection"]):
            self.build(PROGRAM, *flags)
            shown = self.sleepy("annotate", "--asm", "main", self.record())[0]
            listed = subprocess.check_output(["objdump", "--disassemble=main", "--no-show-raw-insn",
                                              self.program], text=True)
            self.assertEqual(re.findall(r"^.{25} *([0-9a-f]+)  \w", shown, re.M),
                             re.findall(r"^ +([0-9a-f]+):", listed, re.M))
            self.assertRegex(shown, r"app.c:19  spin\(100\);\n.*\n.*\d%.*call.*<spin>")

    def test_an_inlined_function_is_shown_within_its_caller(self):
        self.build()
        shown = self.sleepy("annotate", "--asm", "mix", self.record())[0]
        self.assertRegex(shown, r"in spin:\n.*app.c:7 ")
        self.assertRegex(shown, r"\d% +[\d.]+%")
        self.assertNotRegex(shown, r"\bretq?\b")

    def test_a_rebuilt_binary_is_refused_and_the_recorded_one_accepted(self):
        for flags in ([], ["-Wl,--build-id=none"]):
            self.build(PROGRAM, *flags)
            profile, kept = self.record(), shutil.copy(self.program, self.folder / "kept")
            self.build(PROGRAM.replace("sink++", "sink += clock() * clock()"), *flags)
            self.assert_fails(["annotate", "--asm", "main", profile], self.program, "has changed")
            shown = self.sleepy("annotate", "--asm", "--binary", kept, "main", profile)[0]
            self.assertIn("<spin>", shown)
            self.program.unlink()
            self.assert_fails(["annotate", "--asm", "main", profile], self.program, "--binary")

    def test_vector_instructions_that_capstone_lacks_keep_the_listing_in_step(self):
        skipped = "jmp 1f; vptestmb %ymm17,%ymm17,%k2; vpcmpb $0,0x40(%rsi,%rax),%ymm17,%k1; " \
                  "kmovd %k1,%ecx; vpternlogd $1,0x12345(%rip),%ymm17,%ymm18; vzeroupper; 1:"
        self.build(PROGRAM.replace("    spin(100)", f'    asm("{skipped}");\n    spin(100)'))
        shown = self.sleepy("annotate", "--asm", "main", self.record())[0]
        self.assertRegex(shown, r"jmp.*\n(.*\n){4}.*vzeroupper\n.*spin\(100\)")
