"""The covered program behaves as it does alone."""
import os
import shutil
import signal
from pathlib import Path

from covering import CoverTest, Tracefile, marked

from harness import eventually, finish

CASES = """trap_handler ill_handler ignored blocked threads children waits long_write stops traces
    undumpable thread_execs killed_in_fork long_writev long_receive broken_pipe connects""".split()


def tracer_of(pid):
    return int(Path(f"/proc/{pid}/status").read_text().split("TracerPid:")[1].split()[0])


class Guest(CoverTest):
    def hits(self, word):
        lines = Tracefile(self.output).lines["guest.c"] if self.output.exists() else {}
        return {lines.get(n) for n in marked("guest.c", word)}

    def test_signals_waits_threads_children_and_tracers(self):
        for linking in ("-pie", "-static"):
            app = self.build("guest.c", "-pthread", linking)
            for case in CASES:
                with self.subTest(case=case, linking=linking):
                    self.assertEqual(self.cover(app, case).out, "ok\n")
                    self.assertEqual(self.hits("THREAD"), {int(case == "threads")})
                    self.assertEqual(self.hits("CHILD") == {1}, case == "children")

    def test_where_code_is_written_only_through_ptrace(self):
        self.launcher = [self.scratch.build("refuse.c"), "pwrite64"]
        self.assert_marks(self.cover(self.build("branches.c")).found, "branches.c")
        app = self.build("guest.c", "-pthread")
        for case in "threads", "children", "traces", "undumpable":
            self.assertEqual(self.cover(app, case).out, "ok\n")
        self.test_a_terminated_tracer_lets_go()

    def test_where_code_cannot_be_written_it_fails(self):
        self.launcher = [self.scratch.build("refuse.c"), "pwrite64,poke"]
        done = self.cover(self.build("guest.c", "-pthread"), "threads", status=1)
        self.assertEqual((done.out, done.found), ("ok\n", None))
        self.assertIn("cannot set breakpoints in", done.err)

    def test_leak_sanitizer_gives_its_own_verdict(self):
        app = self.build("guest.c", "-pthread", "-fsanitize=address")
        self.assertEqual(self.cover(app, "threads").out, "ok\n")
        self.assertEqual(self.hits("THREAD"), {1})
        self.assertIn("detected memory leaks", self.cover(app, "leaks", status=1).err)

    def test_a_crash_or_a_kill_passes_through_and_keeps_what_ran(self):
        app = self.build("branches.c")
        for word, signo in (("crash", signal.SIGILL), ("kill", signal.SIGKILL)):
            done = self.cover(app, "word", word, status=None)
            self.assertEqual(done.returncode, -signo)
            lines = done.found.lines["branches.c"]
            self.assertEqual(lines[max(marked("branches.c", "NEVER"))], 1)
            self.assertEqual(lines[max(marked("branches.c", "RAN"))], 0)

    def linger(self, case):
        app = self.build("guest.c", "-pthread")
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        sleepy = self.enterContext(self.scratch.start(self.command(app, case), stdin=reading))
        return sleepy, int(sleepy.stdout.readline()), lambda: os.write(writing, b"\n")

    def test_killing_sleepy_harms_neither_the_program_nor_its_coverage(self):
        sleepy, _, go_on = self.linger("lingers")
        sleepy.kill()
        sleepy.wait()
        go_on()
        self.assertEqual(sleepy.stdout.read(), "ok\n")
        eventually(lambda: self.hits("LATE") == {1}, "the tracefile")

    def test_a_terminated_tracer_lets_go(self):
        sleepy, pid, go_on = self.linger("lingers")
        os.kill(tracer_of(pid), signal.SIGTERM)
        eventually(lambda: not tracer_of(pid), "the tracer to let go")
        go_on()
        self.assertEqual(sleepy.stdout.read(), "ok\n")
        self.assertIn("told to end early", finish(sleepy).err)

    def test_a_daemon_is_added_when_it_ends(self):
        sleepy, _, go_on = self.linger("daemonizes")
        self.assertEqual(sleepy.wait(), 0)
        self.assertEqual(self.hits("LATE"), {0})
        go_on()
        eventually(lambda: self.hits("LATE") == {1}, "the daemon's lines")
        self.assertEqual(max(Tracefile(self.output).lines["guest.c"].values()), 1)

    def test_environment_descriptors_signals_and_the_file_are_unchanged(self):
        app = self.build("branches.c")
        before = app.read_bytes()
        script = ["sh", "-c", "./app; env; ls /proc/self/fd; grep ^Sig[BIC] /proc/self/status"]
        self.assertEqual(self.cover(*script).out, self.scratch.run(script).out)
        self.assertEqual(app.read_bytes(), before)

    def test_closed_streams(self):
        self.build("branches.c")
        self.scratch.run(["sh", "-c", "sleepy cover -o out.info ./app <&- >&-"])
        self.assert_marks(Tracefile(self.output), "branches.c")

    def test_a_set_user_id_program_has_the_identity_that_it_has_alone(self):
        self.build("branches.c")
        Path(shutil.copy("/usr/bin/id", self.scratch.dir)).chmod(0o4755)
        script = ["sh", "-c", "./app; ./id -u"]
        self.assertEqual(self.cover(*script).out, self.scratch.run(script).out)
