"""Names that need more than a demangler's defaults, and code that has none."""
import json
import shutil
import subprocess

from harness import ProductTest, eventually
from profiles import Profile

LONG_NAME = """#include "tests/e2e/programs/common.h"
#include <utility>
template <int N> struct condition {};
template <class... T> struct Solver { KEEP static void advance() { burn(0.1); } };
template <int... N> void run(std::integer_sequence<int, N...>)
{ Solver<condition<N>...>::advance(); }
int main() { run(std::make_integer_sequence<int, 200>()); }
"""
PASCAL = """program app; {$mode objfpc}
type TGrid = class procedure Step; end;
var total: qword;
procedure TGrid.Step; var i: longint;
begin for i := 1 to 200000000 do total := total xor (total shl 3) + i; end;
begin TGrid.Create.Step; end.
"""
ADA = """procedure App is
   package Grid is procedure Step; end Grid;
   package body Grid is
      procedure Step is
         Total : Natural := 0 with Volatile;
      begin for I in 1 .. 200_000_000 loop Total := I; end loop; end Step;
   end Grid;
begin Grid.Step; end App;
"""
CALLER = """#include "tests/e2e/programs/common.h"
int tiny(int);
int main(void) { while (cpu_seconds() < 1) for (int i = 0; i < 100000; i++) tiny(i); }
"""


class Names(ProductTest):
    def write(self, name, text):
        (self.scratch.dir / name).write_text(text)
        return self.scratch.dir / name

    def functions(self, *argv):
        self.scratch.run(["sleepy", "record", "-q", "-o", "p", *argv])
        profile = Profile(self.scratch.dir / "p")
        return {name for sample in profile.samples for name in sample.functions}

    def compile_with(self, compiler, *arguments):
        if not shutil.which(compiler):
            self.skipTest(f"there is no {compiler}")
        subprocess.run([compiler, *arguments], cwd=self.scratch.dir, check=True,
                       stdout=subprocess.DEVNULL)

    def test_a_very_long_symbol(self):
        names = self.functions(self.scratch.build(self.write("long.cc", LONG_NAME)))
        (name,) = [name for name in names if "advance" in name]
        self.assertRegex(name, r"^Solver<condition<0>, .*condition<199> ?>::advance$")

    def test_pascal(self):
        self.compile_with("fpc", "-g", self.write("app.pas", PASCAL))
        self.assertRegex(" ".join(self.functions("./app")), r"(?i)(^| )(tgrid::)?step( |$)")

    def test_ada(self):
        self.compile_with("gnatmake", "-q", "-g", self.write("app.adb", ADA))
        self.assertIn("app.grid.step", self.functions("./app"))

    def test_molds_stubs(self):
        library = self.scratch.build(self.write("tiny.c", "int tiny(int x) { return x; }"),
                                     "-shared", "-fPIC", name="libtiny.so")
        self.scratch.build(self.write("app.c", CALLER), library, "-fuse-ld=mold")
        stubs = eventually(lambda: {name for name in self.functions("./app")
                                    if name.startswith("tiny") and "plt" in name}, "a sample")
        self.assertEqual(stubs, {"tiny@plt"})

    def test_unnamed_code_is_no_ladder(self):
        self.scratch.build("steps.c", "-s")
        self.scratch.profile(["./steps", "work", "rest"])
        command = "sleepy report --format=json run1.pb.gz".split()
        rows = [row for row in json.loads(self.scratch.run(command).out)["rows"]
                if row["function"].startswith("steps+")]
        self.assertGreater(len(rows), 1)
        self.assertEqual(len({row["function"] for row in rows}), len(rows))
        self.assertTrue(all(row["self"] == row["total"] for row in rows))
