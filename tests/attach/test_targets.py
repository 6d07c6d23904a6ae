"""Processes that change or end while attached, and how `sleepy record --pid` itself ends."""
import fcntl
import os
import pty
import signal
import termios
from pathlib import Path

from attaching import HERE, AttachTest, Profile, eventually, finish, go_on, status_of
from watched_sleep import await_rounds


class Targets(AttachTest):
    def build_plugin(self, *flags):
        return self.scratch.build(HERE / "plugin.c", "-shared", "-fPIC", *flags, name="plugin.so")

    def assert_plugin(self, profile):
        self.assert_near(profile.cpu("main", "plugin_work"), 0.15)
        self.assertTrue(profile.select("main", "plugin_work", state="clock_nanosleep"))

    def test_a_library_that_is_loaded_later(self):
        self.build_plugin("-Wl,--build-id=none")
        profile, _ = self.watch("load ./plugin.so plugin")
        self.assert_plugin(profile)

    def test_files_that_were_deleted_before(self):
        plugin = self.build_plugin()
        with self.waiting(["./target", *"load ./plugin.so meet plugin meet".split()]) as program:
            plugin.unlink()
            (self.scratch.dir / "target").unlink()
            with self.attached(program.pid) as sleepy:
                go_on(program)
        self.assert_plugin(sleepy.profile)

    def test_another_mount_and_pid_namespace(self):
        self.build_plugin()
        script = "mount -t tmpfs none /mnt; mv plugin.so target /mnt; exec /mnt/target $*"
        argv = ["unshare", "-Urmpf", "sh", "-c", script, "sh"]
        with self.waiting([*argv, *"meet load /mnt/plugin.so plugin late meet".split()]) as outer:
            pid = int(self.scratch.run(["pgrep", "-P", outer.pid]).out)
            with self.attached(pid) as sleepy:
                go_on(outer)
        self.assert_plugin(sleepy.profile)
        self.assertTrue(sleepy.profile.select("late_thread", "nap"))
        self.assertEqual(sleepy.profile.label_values("pid"), {pid})

    def test_exec(self):
        os.link(self.scratch.dir / "target", self.scratch.dir / "second")
        profile, output = self.watch("work exec ./second work")
        self.assert_cpu_adds_up(profile, output)
        for name in ("target", "second"):
            self.assert_near(profile.cpu("main", "work", process=name), 0.2)

    def test_a_first_thread_that_has_ended(self):
        profile, _ = self.watch("work nap", before="leave nap")
        self.assert_near(profile.cpu("take_steps", "work"), 0.2)
        self.assertTrue(profile.select("take_steps", "nap"))

    def test_one_that_has_the_preload_gets_both_profiles(self):
        own = self.scratch.new_output()
        settings = {**self.scratch.preload, "SLEEPY_OUTPUT": own}
        with self.waiting(["./target", "meet", "work", "meet"], env=settings) as program:
            before = set(self.scratch.collectors())
            argv = ["sleepy", "record", "-p", program.pid, "-o", "out.pb.gz"]
            with self.scratch.start(argv) as sleepy:
                eventually(lambda: self.is_collecting(before), "the attach")
                go_on(program)
                finish(program)
                finish(sleepy)
        for path in (own, self.scratch.dir / "out.pb.gz"):
            self.assert_near(Profile(path).cpu("main", "work"), 0.2)

    def test_a_stopped_one_stays_so(self):
        with self.waiting(["./target", "meet"]) as program:
            program.send_signal(signal.SIGSTOP)
            eventually(lambda: status_of(program.pid, "State") == "T", "the stop")
            argv = ["sleepy", "record", "-p", program.pid, "--engine", "ptrace"]
            with self.scratch.start(argv) as done:
                eventually(self.is_collecting, "the attach")
                await_rounds(self.scratch)
                done.send_signal(signal.SIGINT)
                finish(done)
            self.assertEqual(status_of(program.pid, "State"), "T")
        path = self.scratch.dir / f"sleepy-target-{program.pid}.pb.gz"
        self.assertIn(str(path), done.err)
        self.assertTrue(Profile(path).select("main", state="stopped"))

    def test_a_duration_ends_the_recording(self):
        with self.waiting(["./target", "meet"]) as program:
            argv = ["sleepy", "record", "-p", program.pid, "--duration", 0.3, "-o", "out.pb.gz"]
            self.scratch.run(argv)
            self.assertIsNone(program.poll())
        self.assertTrue((self.scratch.dir / "out.pb.gz").exists())

    def test_its_end_ends_the_recording(self):
        with self.waiting(["./target", "meet", "work", "exit", "7"]) as program:
            with self.attached(program.pid) as sleepy:
                finish(program, 7)
                sleepy.wait()
        self.assertIn(f"process {program.pid} has ended", sleepy.err)
        self.assert_near(sleepy.profile.cpu("work"), 0.2)

    def test_sigterm_and_even_sigkill_leave_a_profile(self):
        for signo, status in ((signal.SIGTERM, 0), (signal.SIGKILL, 137)):
            with self.waiting(["./target", "meet", "work", "meet"]) as program:
                path = self.scratch.new_output()
                with self.scratch.start(
                    ["sleepy", "record", "-p", program.pid, "-o", path]
                ) as ours:
                    eventually(self.is_collecting, "the attach")
                    go_on(program)
                    os.killpg(ours.pid, signo)
                    finish(ours, status)
                eventually(lambda: not self.scratch.collectors(), "the collector to end")
            self.assert_near(Profile(path).cpu("work"), 0.2)

    def test_progress_on_a_terminal_and_ctrl_c(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with self.waiting(["./target", "meet"]) as program:
            argv = ["sleepy", "record", "-p", program.pid, "-o", "out.pb.gz", "--duration", 600]
            with self.scratch.start(
                argv, stderr=terminal, preexec_fn=lambda: fcntl.ioctl(terminal, termios.TIOCSCTTY)
            ) as sleepy:
                os.close(terminal)
                shown = b""
                while b"CPU" not in shown:
                    shown += os.read(screen, 1000)
                os.write(screen, b"\x03")
                finish(sleepy)
        self.assertRegex(
            shown.decode(), r"Recording target \(Ctrl-C ends\): \S+ of 600 s, 1 thread,"
        )
        self.assertTrue((self.scratch.dir / "out.pb.gz").exists())


class Refusals(AttachTest):
    def assert_refused(self, pid, reason, *flags, launcher=()):
        argv = [*launcher, "sleepy", "record", "--pid", pid, "-o", "out.pb.gz", *flags]
        done = self.scratch.run(argv, status=1)
        self.assertRegex(done.err, rf"\Asleepy: cannot attach to {pid}: .*{reason}.*\n\Z")
        self.assertFalse((self.scratch.dir / "out.pb.gz").exists())

    def test_no_such_process(self):
        self.assert_refused(2**22 + 1, "no such process; `pgrep")

    def test_a_thread(self):
        with self.waiting(["./target", "many"]) as program:
            tid = max(
                task.name
                for task in Path(f"/proc/{program.pid}/task").iterdir()
                if task.name != str(program.pid)
            )
            self.assert_refused(tid, f"a thread of process {program.pid}; use --pid {program.pid}")

    def test_a_zombie(self):
        with self.scratch.start(["true"]) as program:
            os.waitid(os.P_PID, program.pid, os.WEXITED | os.WNOWAIT)
            self.assert_refused(program.pid, "it has ended")

    def test_another_user(self):
        if os.geteuid() != 0:
            self.skipTest("only root can start another user's process")
        with self.waiting(["./target", "meet"], user=1, group=1) as program:
            self.assert_refused(program.pid, "belongs to another user.*with sudo")

    def test_not_dumpable(self):
        with self.waiting(["./target", "hide", "meet"]) as program:
            self.assert_refused(program.pid, "not dumpable.*with sudo")

    def test_already_traced(self):
        with self.waiting(["./target", "traced", "meet"]) as program:
            reason = f"already traced by process {os.getpid()}.*detach"
            self.assert_refused(program.pid, reason, launcher=["./refuse", "perf_event_open"])

    def test_both_engines_forbidden(self):
        with self.waiting(["./target", "meet"]) as program:
            launcher = ["./refuse", "perf_event_open,ptrace"]
            self.assert_refused(program.pid, "perf.*forbids ptrace.*LD_PRELOAD", launcher=launcher)
            self.assert_refused(
                program.pid, "leave out --engine", "--engine=perf", launcher=launcher
            )

    def test_bad_usage(self):
        for flags, reason in (
            ("--pid x", "process ids"),
            ("--pid 0", "process ids"),
            ("--pid ,", "needs a process id"),
            ("--no-children -- true", "goes with --pid"),
            ("--pid 99999999 -- true", "either --pid or a command"),
            ("--pid 99999999 --calls", "not --pid"),
            ("--pid 99999999 --imports libc*", "not --pid"),
            ("--pid 99999999 --engine timer", "auto, perf or ptrace"),
            ("--only f -- true", "--only needs --calls"),
            ("--calls --except /(/ -- true", "--except"),
        ):
            with self.subTest(flags):
                self.assertIn(
                    reason, self.scratch.run(["sleepy", "record", *flags.split()], status=2).err
                )
