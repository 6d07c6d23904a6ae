"""The preload with its private collector: one file for a tree, however that ends."""
import os
import pty
import re
import shutil
import signal
import subprocess
from contextlib import suppress

from harness import ProductTest, eventually, finish
from profiles import Profile


class Tree(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("steps.c")
        self.output = self.scratch.new_output()
        self.env = dict(self.scratch.preload, SLEEPY_OUTPUT=self.output)

    def assert_worked(self, profile, seconds=0.4, name="work"):
        self.assertAlmostEqual(profile.cpu(name), seconds, delta=0.15 * seconds)

    def test_the_file_is_there_when_the_program_returns(self):
        done = self.scratch.run(
            ["./steps", "work"], dict(LD_PRELOAD="libsleepy.so", LD_LIBRARY_PATH=self.scratch.bin)
        )
        profile = Profile(self.scratch.dir / f"sleepy-steps-{done.pid}.pb.gz")
        self.assert_worked(profile)
        self.assertEqual(done.err, "")
        self.assertLessEqual({"command=./steps work", "engine=timer"}, set(profile.comments))
        self.assertGreater(profile.cpu("[start-up]"), 0)
        labels = dict(pid=done.pid, tid=done.pid, process="steps", thread="steps")
        self.assertEqual(profile.select(**labels), profile.samples)

    def test_also_after_an_exit_that_runs_no_handlers(self):
        for ending in ("_exit", "exit_group", "quick_exit"):
            for transport in ("ring", "socket"):
                self.scratch.run(
                    ["./steps", "work", ending],
                    dict(self.env, SLEEPY_TRANSPORT=transport),
                    status=3,
                )
                self.assert_worked(Profile(self.output))
                self.output.unlink()

    def test_crashes(self):
        for ending, status in (("abort", 134), ("segfault", 139)):
            self.assert_worked(
                self.scratch.profile(["./steps", "work", ending], status=status).profile
            )

    def test_signals_to_the_whole_group(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
            with self.scratch.start(
                ["./steps", "work", "rest", "meet"], self.env, stdin=subprocess.PIPE
            ) as process:
                process.stdout.readline()
                os.killpg(process.pid, number)
                self.assertEqual(process.wait(), -number)
            eventually(lambda: not self.scratch.collectors(), "the collector to end")
            self.assert_worked(Profile(self.output))
            self.assertGreater(Profile(self.output).wall("rest"), 0.3)
            self.output.unlink()

    def test_fork_and_exec_count_nothing_twice(self):
        profile = self.scratch.profile(
            "./steps work exec later fork thread exec work".split()
        ).profile
        self.assert_worked(profile, 1.2)
        self.assert_worked(profile, name="later_work")
        self.assertAlmostEqual(profile.cpu(), 1.6, delta=0.1)
        self.assertEqual(len(profile.label_values("pid")), 2)

    def test_chosen_programs(self):
        script = ["sh", "-c", "./steps work; sleep 0.1; ./steps work; true"]
        self.assertEqual(
            self.scratch.profile(script).profile.label_values("process"), {"sh", "steps", "sleep"}
        )
        profile = self.scratch.profile(script, dict(SLEEPY_PROGRAMS="cc1,st?p*")).profile
        self.assertEqual(profile.label_values("process"), {"steps"})
        self.assert_worked(profile, 0.8)
        self.assertIn(
            "SLEEPY_PROGRAMS",
            self.scratch.profile(["true"], dict(SLEEPY_PROGRAMS="x")).profile.warnings,
        )

    def test_the_file_is_written_again_for_those_who_outlive_the_first(self):
        with self.scratch.start(
            "./steps work detach meet later".split(), self.env, stdin=subprocess.PIPE
        ) as process:
            process.wait()
            self.assert_worked(Profile(self.output))
            self.assertFalse(Profile(self.output).select("later_work"))
            finish(process)
        eventually(lambda: not self.scratch.collectors(), "the collector to end")
        self.assert_worked(Profile(self.output), name="later_work")

    def test_a_descendant_with_its_own_output(self):
        outer = self.scratch.profile(
            ["sh", "-c", "SLEEPY_OUTPUT=inner.pb.gz ./steps later; ./steps work"]
        ).profile
        inner = Profile(self.scratch.dir / "inner.pb.gz")
        self.assertEqual(
            [
                bool(profile.select(name))
                for profile in (outer, inner)
                for name in ("work", "later_work")
            ],
            [True, False, False, True],
        )

    def test_a_child_that_was_not_given_the_variable(self):
        script = "env -u SLEEPY_TREE sh -c './steps later; true'; ./steps work"
        profile = self.scratch.profile(["sh", "-c", script]).profile
        self.assert_worked(profile)
        self.assert_worked(profile, name="later_work")

    def test_output_patterns(self):
        done = self.scratch.run(["./steps"], dict(self.env, SLEEPY_OUTPUT="%e.%p.%t.100%%"))
        (name,) = (path.name for path in self.scratch.dir.glob("steps.*"))
        self.assertRegex(name, rf"^steps\.{done.pid}\.20\d{{6}}T\d{{6}}Z\.100%$")

    def test_one_variable_and_no_descriptor_is_added(self):
        before = set(self.scratch.run(["env"], dict(SLEEPY_OUTPUT=self.output)).out.splitlines())
        added = set(self.scratch.run(["env"], self.env).out.splitlines()) - before
        self.assertEqual({line.split("=")[0] for line in added}, {"LD_PRELOAD", "SLEEPY_TREE"})
        for engine in ("timer", "perf"):
            self.assertEqual(
                self.scratch.profile(
                    "./steps thread descriptors".split(), dict(SLEEPY_ENGINE=engine)
                ).out,
                "3\n",
            )

    def test_a_terminal_gets_one_line(self):
        for argv in (["./steps"], ["sh", "-c", "./steps; ./steps"]):
            ours, theirs = pty.openpty()
            self.scratch.run(argv, self.env, stderr=theirs)
            os.close(theirs)
            self.assertEqual(os.read(ours, 1000).decode(), f"sleepy: wrote {self.output}\r\n")
            os.close(ours)

    def test_bad_settings_get_one_line(self):
        settings = [
            ("SLEEPY_HZ", "fast"),
            ("SLEEPY_HZ", "10001"),
            ("SLEEPY_HZ", "5\n0"),
            ("SLEEPY_ENGINE", "time"),
            ("SLEEPY_WALL", "no"),
            ("SLEEPY_TRANSPORT", "pigeon"),
            ("SLEEPY_LABELS", "a=b,c"),
            ("SLEEPY_OUTPUT", "/no/such/file"),
            ("SLEEPY_OUTPUT", "bin"),
            ("SLEEPY_OUTPUT", "/proc/x"),
            ("SLEEPY_SOCKET", "s" * 200),
        ]
        for name, value in settings:
            with self.subTest(name=name, value=value):
                done = self.scratch.run(["echo", "ok"], dict(self.scratch.preload, **{name: value}))
                self.assertEqual(done.out, "ok\n")
                self.assertRegex(done.err, rf"\Asleepy: not profiling echo: {name}.*\n\Z")

    def test_a_file_that_cannot_be_written_in_the_end(self):
        self.scratch.run(["mkdir", "gone"])
        done = self.scratch.run(
            ["sh", "-c", "rmdir gone; ./steps work"], dict(self.env, SLEEPY_OUTPUT="gone/out.pb.gz")
        )
        said = re.fullmatch(r"sleepy: .*gone/out\.pb\.gz: No such file.* saved as (.*)\n", done.err)
        self.assert_worked(Profile(said[1]))

    def test_an_installed_layout_and_a_missing_collector(self):
        library = self.scratch.dir / "lib" / "libsleepy.so"
        library.parent.mkdir()
        shutil.move(self.scratch.bin / "libsleepy.so", library)
        self.assert_worked(
            self.scratch.profile(["./steps", "work"], dict(LD_PRELOAD=library)).profile
        )
        self.scratch.run(["sleepy", "record", "-o", self.output, "true"])
        (self.scratch.bin / "sleepyd").unlink()
        done = self.scratch.run(["./steps", "work"], dict(LD_PRELOAD=library))
        self.assertRegex(done.err, r"\Asleepy: not profiling steps: cannot find sleepyd.*\n\Z")

    def test_a_collector_that_cannot_run(self):
        (self.scratch.bin / "sleepyd").write_text("#!/bin/sh\nexit 127\n")
        done = self.scratch.run(["./steps", "work"], self.env)
        self.assertRegex(done.err, r"\Asleepy: no profile: the collector never answered.*\n\Z")

    def test_a_private_collector_that_is_stopped_or_killed(self):
        for number in (signal.SIGSTOP, signal.SIGKILL):
            with self.scratch.start(
                "./steps rest meet work thread".split(), self.env, stdin=subprocess.PIPE
            ) as process:
                process.stdout.readline()
                eventually(lambda: self.scratch.collectors(forked=True), "the collector to work")
                (collector,) = self.scratch.collectors()
                os.kill(collector, number)
                self.assertRegex(finish(process).err, r"\Aseconds rest \S+\n\Z")
            with suppress(ProcessLookupError):
                os.kill(collector, signal.SIGCONT)
            eventually(lambda: not self.scratch.collectors(), "the collector to end")
            if number == signal.SIGSTOP:
                self.assert_worked(Profile(self.output), 0.8)

    def test_a_full_ring_drops_and_counts(self):
        self.scratch.build("shapes.c")
        script = ["sh", "-c", "echo; read line; ./shapes large work; echo; read line; true"]
        with self.scratch.start(script, self.env, stdin=subprocess.PIPE) as process:
            process.stdout.readline()
            (collector,) = eventually(self.scratch.collectors, "a collector")
            os.kill(collector, signal.SIGSTOP)
            print(file=process.stdin, flush=True)
            process.stdout.readline()
            os.kill(collector, signal.SIGCONT)
            finish(process)
        profile = Profile(self.output)
        self.assertGreater(profile.cpu("[lost]"), 0.2)
        self.assertAlmostEqual(profile.cpu("[lost]") + profile.cpu("leaf"), 0.3, delta=0.04)
        self.assertTrue(re.search("samples were lost", profile.warnings))
