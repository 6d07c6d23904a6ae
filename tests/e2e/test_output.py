"""The profile goes where it was asked to, and neither it nor any other file is lost."""
import os
import re
import signal
import stat
import unittest
from pathlib import Path

import pytest
from harness import NOBODY, ProductTest, eventually, finish, require_perf
from profiles import Profile

needs_root = unittest.skipUnless(NOBODY, "it takes root to be two users")


class Output(ProductTest):
    def setUp(self):
        super().setUp()
        self.steps = self.scratch.build("steps.c")
        self.dir, self.out = self.scratch.dir, self.scratch.dir / "out"
        self.preload = f"LD_PRELOAD={self.scratch.preload['LD_PRELOAD']}"

    def bash(self, script, **options):
        return self.scratch.run(["bash", "-o", "pipefail", "-c", script], **options)

    def assert_whole(self, path):
        self.assertAlmostEqual(Profile(path).cpu("work", "main"), 0.4, delta=0.06)
        self.assertEqual(Profile(path).warnings, "")

    def test_a_path_means_what_it_means_to_whoever_was_given_it(self):
        for script in (
            "sleepy record -o >(cat >out) ./steps work; wait $!",
            "sleepy record -o /dev/stdout ./steps pid work >out",
            "sleepy record -o - ./steps pid work | cat >out",
            "sleepy record -o /proc/self/cwd/out ./steps work",
            "sleepy record -o /dev/fd/7/out ./steps work 7<.",
            "mkfifo pipe; cat pipe >out & sleepy record -o pipe ./steps work; wait $!",
            f"SLEEPY_OUTPUT=/dev/fd/5 {self.preload} ./steps work 5>&1 | cat >out",
            f"SLEEPY_OUTPUT=- {self.preload} ./steps work >out",
            f"CPUPROFILE=/proc/self/fd/3 {self.preload} ./steps work 3>out",
        ):
            with self.subTest(script):
                done = self.bash(script)
                self.assert_whole(self.out)
                self.assertEqual(bool(re.search(r"^\d+$", done.err, re.M)), " pid " in script)
                self.out.unlink()

    def test_attaching_writes_to_a_stream(self):
        self.bash("./steps stop work & sleepy record -o - --duration 0.3 --pid $! >out; kill -9 $!")
        self.assertGreater(Profile(self.out).wall(), 0.1)

    def test_a_stream_does_not_wait_for_a_daemon(self):
        script = "sleepy record -q -o - sh -c './steps meet <&3 & ./steps work' 3<&0 >out"
        with self.scratch.start(["sh", "-c", script], stdin=-1) as sleepy:
            self.assertEqual(sleepy.wait(), 0)
        self.assertIn("outlived the command", Profile(self.out).warnings)

    def assert_refused(self, output, reason, setup=":", launcher=()):
        for command in (f"sleepy record -o {output} -- ./steps pid",
                        f"SLEEPY_OUTPUT={output} {self.preload} ./steps pid"):
            with self.subTest(command):
                script = f"{setup}; {command}"
                done = self.scratch.run([*launcher, "bash", "-c", script], status=None)
                self.assertRegex(done.err, f"cannot write .*{reason}")
                self.assertEqual(bool(done.out), "SLEEPY" in command)

    def test_what_can_be_known_is_refused_before_the_run(self):
        before = self.steps.read_bytes()
        self.assert_refused("steps", "it is a program")
        self.assert_refused("link", "it is a program", "ln -sf steps link")
        self.assert_refused("link", "No such file", "ln -sf nowhere/out link")
        self.assert_refused("loop", "Too many levels", "ln -sf loop loop")
        self.assert_refused("kept", "Permission denied", "rm -f kept; echo >kept; chmod 444 kept")
        self.assert_refused("/dev/fd/77", "No such file")
        self.assert_refused("/dev/stdin", "only for reading", "exec <steps")
        self.assert_refused("small/out", "its disk is full", launcher=["unshare", "-Urm"], setup="""
            mkdir -p small; mount -t tmpfs -o size=64k none small; cat /dev/zero >small/f 2>&-""")
        self.assertEqual(self.steps.read_bytes(), before)
        done = self.bash("echo true >script; sleepy record -o script sh script", status=1)
        self.assertIn("the command names it", done.err)

    @needs_root
    def test_another_users_file_in_a_shared_folder_is_refused(self):
        self.dir.chmod(0o1777)
        self.out.touch()
        self.out.chmod(0o666)
        self.assert_refused("out", "belongs to another user")

    def test_a_profile_that_cannot_be_written_is_saved_elsewhere(self):
        for script, status in (("sleepy record -o gone/out", 1),
                               (f"SLEEPY_OUTPUT=gone/out {self.preload}", 0)):
            script = f"mkdir gone; {script} sh -c 'rmdir gone; ./steps work'"
            done = self.bash(script, status=status)
            path = Path(re.search(r"No such file.*; the profile is saved as (.*)", done.err)[1])
            self.assertNotIn("no profile", done.err)
            self.assert_whole(path)
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)

    def test_new_files_are_private_and_replaced_ones_keep_their_mode(self):
        for script in ("sleepy record -o out true", "BROWSER=true sleepy view -o page out",
                       "sleepy export --to folded -o text out"):
            path = self.dir / re.search(r"-o (\w+)", script)[1]
            self.bash(f"umask 022; {script}")
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
            path.chmod(0o664)
            self.bash(f"umask 077; {script}")
            self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o664)

    def test_a_killed_collector_leaves_its_checkpoint(self):
        command = "sleepy record -o out ./steps work meet".split()
        with self.scratch.start(command, stdin=-1) as sleepy:
            eventually(self.out.exists, "the checkpoint")
            os.kill(*self.scratch.collectors(), signal.SIGKILL)
            self.assertRegex(sleepy.stderr.readline(), r"collector died; .*out has the first \d+ s")
            finish(sleepy, 1)
        profile = Profile(self.out)
        self.assertAlmostEqual(profile.cpu("work", "main"), 0.4, delta=0.06)
        self.assertGreater(profile.wall("meet"), 5)
        self.assertIn("not the whole run", profile.warnings)

    def test_the_last_write_replaces_the_checkpoint(self):
        command = "sleepy record -o out ./steps meet work".split()
        with self.scratch.start(command, stdin=-1) as sleepy:
            eventually(self.out.exists, "the checkpoint")
            finish(sleepy)
        self.assert_whole(self.out)

    @pytest.mark.large
    def test_labels_that_never_repeat_are_folded(self):
        require_perf()
        done = self.scratch.profile([self.scratch.build("many_labels.c"), 2], dict(SLEEPY_HZ=10000))
        profile = done.profile
        self.assertLessEqual(len({each.labels.get("request") for each in profile.samples}), 10002)
        self.assertGreater(profile.cpu(request="[other]"), 0)
        routed = profile.cpu(route="cart") + profile.cpu(route="search")
        self.assertAlmostEqual(routed, 2, delta=0.1)
        self.assertIn("the label request has more than 10000 values", profile.warnings)
