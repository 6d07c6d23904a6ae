"""`sleepy record`."""
import fcntl
import os
import pty
import shutil
import signal
import subprocess
import termios

from harness import HERE, PATIENCE, ProductTest, eventually, finish, require_perf
from profiles import Profile

RECORD = ["sleepy", "record", "-o", "out.pb.gz"]


class Record(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("steps.c")
        self.output = self.scratch.dir / "out.pb.gz"

    def test_streams_and_status_pass_through(self):
        with self.scratch.start(
            [*RECORD, "--quiet", "--", "sh", "-c", "cat; echo err >&2; exit 7"],
            stdin=subprocess.PIPE,
        ) as process:
            process.stdin.write("in\n")
            finish(process, 7)
        self.assertEqual((process.out, process.err), ("in\n", "err\n"))
        self.assertEqual(self.scratch.run([*RECORD, "./steps", "descriptors"]).out, "3\n")

    def test_the_top_of_the_report_follows(self):
        done = self.scratch.run(["sleepy", "record", "./steps", "work", "pid"])
        self.assertRegex(done.err, r"% +burn +common\.h:\d+")
        self.assertIn(f"wrote {self.scratch.dir}/sleepy-steps-{done.out.strip()}.pb.gz", done.err)

    def test_flags_reach_the_sampler(self):
        require_perf()
        self.scratch.run(
            [*RECORD, "--hz", "500", "--engine", "perf", "--cpu-only", "./steps", "work", "rest"]
        )
        profile = Profile(self.output)
        self.assertLessEqual({"hz=500", "engine=perf"}, set(profile.comments))
        self.assertLess(profile.wall("rest"), 0.05)

    def test_signals_are_passed_on_and_back(self):
        with self.scratch.start(
            [*RECORD, "./steps", "work", "meet"], stdin=subprocess.PIPE
        ) as process:
            process.stdout.readline()
            process.terminate()
            self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertAlmostEqual(Profile(self.output).cpu("work"), 0.4, delta=0.06)

    def test_ctrl_c_reaches_the_command_once(self):
        script = (
            "import signal, time\nsignal.pthread_sigmask(signal.SIG_BLOCK, [2])\n"
            "print(flush=True)\nsignal.sigwait([2])\ntime.sleep(0.3)\nprint(signal.sigpending())"
        )
        ours, theirs = pty.openpty()
        with self.scratch.start(
            ["setsid", "--wait", "--ctty", *RECORD, "-q", "python3", "-c", script], stdin=theirs
        ) as process:
            process.stdout.readline()
            os.write(ours, b"\x03")
            self.assertEqual(finish(process).out, "set()\n")
        os.close(ours)
        os.close(theirs)
        self.assertTrue(Profile(self.output).samples)

    def test_a_hangup_reaches_the_command_when_sleepy_leads_the_session(self):
        ours, theirs = pty.openpty()
        with self.scratch.start(
            [*RECORD, "-q", "./steps", "meet"],
            stdin=subprocess.PIPE,
            preexec_fn=lambda: fcntl.ioctl(theirs, termios.TIOCSCTTY),
        ) as process:
            process.stdout.readline()
            os.close(ours)
            self.assertEqual(process.wait(PATIENCE), -signal.SIGHUP)
        os.close(theirs)

    def test_an_alarm_that_sleepy_inherited_reaches_the_command(self):
        def set_alarm():
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])  # Whenever it may come.
            signal.setitimer(signal.ITIMER_REAL, 0.01)

        script = "import signal; signal.sigwait([signal.SIGALRM])"
        self.scratch.run([*RECORD, "-q", "python3", "-c", script], preexec_fn=set_alarm)

    def test_closed_streams_stay_closed_and_do_no_harm(self):
        shell = ["sh", "-c", 'exec "$@" <&- >&-', "sh", *RECORD, "-q"]
        self.assertIn("cannot run missing", self.scratch.run([*shell, "missing"], status=127).err)
        script = "test ! -e /proc/$$/fd/0 && test ! -e /proc/$$/fd/1 && ./steps work"
        self.assertEqual(self.scratch.run([*shell, "sh", "-c", script]).err, "")
        self.assertTrue(Profile(self.output).select("work"))

    def test_duration_ends_the_recording_but_not_the_command(self):
        with self.scratch.start(
            [*RECORD, "--duration", "1", "./steps", "spin", "later", "pid"], stdin=subprocess.PIPE
        ) as process:
            eventually(self.output.exists, "the file")
            self.assertTrue(finish(process).out)
        profile = Profile(self.output)
        self.assertTrue(profile.select("spin_until_input"))
        self.assertFalse(profile.select("later_work"))

    def test_a_set_user_id_program_is_named_as_such(self):
        done = self.scratch.run([*RECORD, "su", "--version"], status=1)
        self.assertIn("set-user-ID", done.err)
        self.assertFalse(self.output.exists())

    def test_set_user_id_bits_that_the_kernel_ignores_do_not_count(self):
        script = self.scratch.dir / "script"
        script.write_text("#!/bin/sh\ntrue\n")
        script.chmod(0o6755)
        for words in (
            [*RECORD, "-q", "./script"],
            ["setpriv", "--no-new-privs", *RECORD, "-q", "su", "--version"],
        ):
            self.assertEqual(self.scratch.run(words).err, "")

    def test_sanitised_programs_with_options_of_their_own(self):
        own = self.scratch.dir / "options.c"
        own.write_text('const char *__asan_default_options(void) { return "verbosity=0"; }\n')
        for compiler in ("gcc", "clang"):
            self.scratch.build(
                HERE / "hosts/address_sanitizer.c",
                "-U_GNU_SOURCE",
                "-fsanitize=address",
                own,
                compiler=compiler,
            )
            done = self.scratch.run([*RECORD, "-q", "./address_sanitizer"])
            self.assertEqual((done.out, done.err), ("ok\n", ""))
            self.assertGreater(Profile(self.output).cpu("busy_work"), 0.05)

    def test_from_a_folder_with_a_space(self):
        shutil.copytree(self.scratch.bin, self.scratch.dir / "my tools")
        self.scratch.run(["my tools/sleepy", *RECORD[1:], "./steps", "work"])
        self.assertTrue(Profile(self.output).select("work"))

    def test_mistakes(self):
        for words, status, reason in (
            ([], 2, "no command"),
            (["--hz", "0", "true"], 2, "--hz"),
            (["--hz"], 2, "needs a value"),
            (["--engine", "x", "true"], 2, "--engine"),
            (["--duration", "soon", "true"], 2, "soon"),
            (["--what", "true"], 2, "--what"),
            (["missing"], 127, "missing"),
            (["/"], 126, "cannot run /"),
            (["-o", "/no/such/file", "touch", "ran"], 1, "/no/such/file"),
        ):
            self.assertIn(reason, self.scratch.run([*RECORD, *words], status=status).err)
        self.assertFalse(self.output.exists() or (self.scratch.dir / "ran").exists())
        eventually(lambda: not self.scratch.collectors(), "the collectors to end")
