"""Runtimes with signals and stacks of their own, and debuggers."""
import os
import shutil
import subprocess
from pathlib import Path

from harness import PROGRAMS, ProductTest

PYTHON = """
import signal, subprocess, threading, time
signal.signal(signal.SIGPROF, lambda *_: None)
signal.setitimer(signal.ITIMER_PROF, 0.05, 0.05)
thread = threading.Thread(target=time.sleep, args=[0.4])
thread.start()
print(sum(i * i for i in range(3000000)), subprocess.run(["true"]).returncode)
thread.join()
signal.setitimer(signal.ITIMER_PROF, 0)
"""
NODE = """
function spin() { let sum = 0; for (let i = 0; i < 3e8; i++) sum = (sum * 31 + i) | 0; return sum; }
const { execSync } = require("child_process");
setTimeout(() => console.log(spin(), execSync("echo child").toString()), 300);
"""


class Runtimes(ProductTest):
    def compare(self, *argv):
        """Runs it alone and profiled, and returns the profile."""
        alone, done = self.scratch.run(argv), self.scratch.profile(argv)
        for process in (alone, done):
            Path(f"/tmp/perf-{process.pid}.map").unlink(missing_ok=True)
        self.assertEqual((done.out, done.err), (alone.out, alone.err))
        self.assertTrue(alone.out)
        return done.profile

    def test_python(self):
        profile = self.compare("python3", "-c", PYTHON)
        self.assertGreater(profile.cpu("<module>", "Py_BytesMain"), 0.03)
        self.assertGreater(profile.wall("Thread.run", state="clock_nanosleep"), 0.2)

    def test_node(self):
        profile = self.compare(shutil.which("node"), "--perf-basic-prof", "-e", NODE)
        spinning = [
            sample
            for sample in profile.select("uv_run")
            if any("spin" in name for name in sample.functions)
        ]
        self.assertGreater(sum(sample.values["cpu"] for sample in spinning), 5e7)
        self.assertGreater(profile.wall("uv_run"), 0.3)

    def test_the_jvm(self):
        subprocess.run(["javac", "-d", self.scratch.dir, PROGRAMS / "Spin.java"], check=True)
        profile = self.compare(
            shutil.which("java"), "-XX:+PreserveFramePointer", "-XX:-UsePerfData", "Spin"
        )
        self.assertGreater(profile.cpu(thread="worker"), 0.05)
        self.assertGreater(
            profile.cpu("start_thread", thread="worker"), profile.cpu(thread="worker") / 2
        )

    def test_rust(self):
        subprocess.run(
            ["/usr/bin/rustc", "-O", "-g", "--out-dir", self.scratch.dir, PROGRAMS / "spin.rs"],
            check=True,
        )
        profile = self.compare("./spin")
        self.assert_stacks(profile, "spin::spin", [])
        self.assertEqual(profile.label_values("thread", "spin::spin"), {"worker"})

    def test_go_with_cgo(self):
        subprocess.run(
            ["go", "build", "-o", self.scratch.dir / "spin", PROGRAMS / "spin.go"],
            check=True,
            env=dict(os.environ, CGO_ENABLED="1", GOCACHE=str(self.scratch.dir / "cache")),
        )
        profile = self.compare("./spin")
        self.assertGreater(profile.cpu("main.spin"), 0.05)
        self.assertGreater(profile.cpu("spin_in_c"), 0.02)
        self.assertIn("true", profile.label_values("process"))

    def test_under_gdb(self):
        self.scratch.build("steps.c")
        settings = f"LD_PRELOAD={self.scratch.preload['LD_PRELOAD']} SLEEPY_OUTPUT=out.pb.gz"
        done = self.scratch.run(
            [
                "gdb",
                "-nx",
                "-batch",
                "-ex",
                f"set exec-wrapper env {settings}",
                "-ex",
                "break rest",
                "-ex",
                "run",
                "-ex",
                "backtrace",
                "-ex",
                "continue",
                "--args",
                "./steps",
                "thread",
                "rest",
            ]
        )
        self.assertRegex(done.out, r"(?s)#1 .* main .*exited normally")
        self.assertTrue((self.scratch.dir / "out.pb.gz").exists())

    def test_under_strace(self):
        self.scratch.build("steps.c")
        done = self.scratch.profile(
            "./steps thread fork rest".split(), launcher=["strace", "-f", "-o", "trace"]
        )
        self.assertGreater(done.profile.cpu("work"), 0.2)
        self.assertGreater(done.profile.wall("rest"), 0.2)
