"""Stopping a thread leaves no trace: not in its system calls, its signals, or its parent."""
import os
import random
import signal
import time

from attaching import AttachTest, eventually, finish, status_of
from profiles import Profile

FAST_STOPS = ["--engine", "ptrace", "--hz", 1000]


class Safety(AttachTest):
    def let_run(self, program, cpu_seconds):
        def used():
            self.assertIsNone(program.poll(), program.returncode and finish(program, None).err)
            with open(f"/proc/{program.pid}/schedstat") as file:
                return int(file.read().split()[0]) / 1e9

        end = used() + cpu_seconds
        eventually(lambda: used() > end, "the program to work")

    def set_off(self, program):
        program.stdin.write("\n")
        program.stdin.flush()

    def test_system_calls_and_signals_are_whole(self):
        with self.waiting(["./touchy"]) as program:
            with self.attached(program.pid, *FAST_STOPS) as sleepy:
                self.set_off(program)
                self.let_run(program, 1)
            self.assertEqual(finish(program).out, "ok\n")
        for function in ("transfer", "take_signals"):
            self.assertTrue(sleepy.profile.cpu(function, kernel="system call"), function)

    def test_sleepy_may_be_killed_at_any_moment(self):
        with self.waiting(["./touchy"]) as program:
            self.set_off(program)
            for _ in range(15):
                argv = ["sleepy", "record", "-p", program.pid, "-o", "/dev/null", *FAST_STOPS]
                with self.scratch.start(argv) as sleepy:
                    time.sleep(random.uniform(0, 0.1))
                    os.killpg(sleepy.pid, signal.SIGKILL)
            eventually(lambda: not self.scratch.collectors(), "the collectors to end")
            eventually(lambda: status_of(program.pid, "TracerPid") == "0", "the last release")
            self.let_run(program, 0.05)
            self.assertEqual(finish(program).out, "ok\n")

    def test_an_exec_while_other_threads_are_being_stopped(self):
        argv = ["sleepy", "record", "-q", "-o", "out.pb.gz", *FAST_STOPS, "--"]
        self.scratch.run([*argv, "./target", "relay", 200])
        self.assertGreater(Profile(self.scratch.dir / "out.pb.gz").cpu("busy_thread"), 0)

    def test_the_parent_sees_job_control_and_nothing_else(self):
        with self.waiting(["./target", "meet", *["work"] * 500]) as program:
            with self.attached(program.pid, *FAST_STOPS) as sleepy:
                self.set_off(program)
                for _ in range(30):
                    self.let_run(program, 0.002)
                    events = os.WSTOPPED | os.WCONTINUED | os.WEXITED
                    self.assertIsNone(os.waitid(os.P_PID, program.pid, events | os.WNOHANG))
                    for signo in (signal.SIGSTOP, signal.SIGCONT):
                        os.kill(program.pid, signo)
                        self.assertEqual(os.waitid(os.P_PID, program.pid, events).si_status, signo)
            program.terminate()
            finish(program, 128 + signal.SIGTERM)
        self.assertGreater(sleepy.profile.cpu("work"), 0)
