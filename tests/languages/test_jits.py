"""Code that is compiled as the program runs."""
import json
import shutil
import subprocess
from pathlib import Path

from harness import PROGRAMS, ProductTest
from profiles import Profile

JIT = Path(__file__).parent / "programs/jit.c"
SCRIPT = """function spin() { let sum = 0; for (let i = 0; i < 1e6; i++) sum = (sum * 31 + i) | 0; }
for (const start = process.cpuUsage(); process.cpuUsage(start).user < 5e5; ) spin();
console.log(process.pid, process.execArgv.length);
"""


class Jits(ProductTest):
    def test_an_address_that_is_used_again(self):
        self.scratch.build(JIT)
        for kind in "map", "dump":
            profile = self.scratch.profile(["./jit", kind]).profile
            self.assert_share(profile.cpu("first", "main"), profile.cpu("execute"), 75, 300)
            self.assert_share(profile.cpu("second", "main"), profile.cpu("execute"), 25, 300)
        self.assertEqual(profile.cpu("second", site=("a.script", 20)), profile.cpu("second"))

    def test_node_gets_its_flags_and_a_function_is_one_row(self):
        (self.scratch.dir / "app.js").write_text(SCRIPT)
        done = self.scratch.run(["sleepy", "record", "-o", "p", shutil.which("node"), "app.js"])
        pid, flags = done.out.split()
        self.assertEqual(flags, "0")
        self.assertFalse(Path(f"/tmp/perf-{pid}.map").exists())
        self.assertEqual({path.name for path in self.scratch.dir.iterdir()}, {"bin", "app.js", "p"})
        if "has not named" in done.err:
            self.skipTest("with its flags, this release of node would leave a log behind")
        rows = json.loads(self.scratch.run("sleepy report --format=json p".split()).out)["rows"]
        (row,) = [row for row in rows if "spin" in row["function"]]
        self.assertEqual((row["function"], Path(row["file"]).name), ("spin", "app.js"))
        self.assertGreater(row["cpu"], 2.5e8)

    def test_java_gets_its_flags(self):
        subprocess.run(["javac", "-d", self.scratch.dir, PROGRAMS / "Spin.java"], check=True)
        self.scratch.run(["sleepy", "record", "-q", "-o", "p", shutil.which("java"), "Spin"])
        names = {name for sample in Profile(self.scratch.dir / "p").samples
                 for name in sample.functions}
        self.assertTrue([name for name in names if " Spin." in name], names)

    def test_without_a_map_the_report_and_the_doctor_give_the_flags(self):
        (self.scratch.dir / "app.js").write_text(SCRIPT)
        self.scratch.profile([shutil.which("node"), "app.js"])
        report = self.scratch.run(["sleepy", "report", "run1.pb.gz"]).out
        self.assertNotIn("debug package", report)
        doctor = self.scratch.run(["sleepy", "doctor", shutil.which("node")], status=None).out
        for text in report, doctor:
            self.assertIn("NODE_OPTIONS='--perf-basic-prof-only-functions", text)
