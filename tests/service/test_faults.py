"""What goes wrong with a client is logged and counted, and the others go on."""
import os
import signal
from pathlib import Path
from unittest import mock

from harness import NOBODY
from serving import HERE, ServiceTest, eventually, finish

SILENT = """
import socket, sys
held = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(int(sys.argv[1]))]
for one in held:
    one.connect("s.sock")
print(flush=True)
sys.stdin.read()
"""
HOARDER = """
import socket, sys
ends = socket.socketpair()
socket.send_fds(ends[0], [b"x"], [2] * 70)
print(flush=True)
sys.stdin.read()
"""
# The kernel counts descriptors in flight by user, so other tests' would use up a low limit.
as_a_user_of_its_own = mock.patch.dict(NOBODY, NOBODY and dict(user=20_000 + os.getpid() % 40_000))


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


class Faults(ServiceTest):
    def test_a_corrupted_ring(self):
        self.scratch.build(HERE / "scribbler.c")
        with self.service("--window", "0.2") as service, self.spinner("sound"):
            with self.scratch.start(["./scribbler", 1], self.env, stdin=-1) as scribbler:
                scribbler.stdout.readline()
                self.await_figure("bad_records")
                self.assertIn(f"process {scribbler.pid}", self.log())
                self.await_more_samples("sound")
                finish(scribbler)
            self.assertEqual(self.figure("worker_failures"), 0)
            self.stop(service)

    def test_silent_connections(self):
        with self.service("--window", "0.2"):
            with self.scratch.start(["python3", "-c", SILENT, 300], stdin=-1) as silent:
                silent.stdout.readline()
                self.await_figure("stalled_clients", 44)
                self.assertLessEqual(self.log().count("but said nothing"), 10)
                with self.spinner("sound"):
                    self.await_more_samples("sound")

    def test_a_stopped_program_keeps_its_place(self):
        with self.service("--window", "0.2"), self.spinner("sound"), self.spinner("held") as held:
            self.await_more_samples("held")
            held.send_signal(signal.SIGSTOP)
            eventually(
                lambda: any(profile.select(state="stopped") for profile in self.stored("held")),
                "time that it was stopped",
            )
            self.await_more_samples("sound")
            held.send_signal(signal.SIGCONT)
            self.await_more_samples("held")

    @as_a_user_of_its_own
    def test_running_out_of_descriptors(self):
        crowd = "for i in $(seq 60); do cat <&3 & done 3<&0; wait"
        with self.service("--window", "0.2", launcher=["prlimit", "--nofile=64"]) as service:
            with self.spinner("first"):
                self.await_more_samples("first")
                with self.scratch.start(["sh", "-c", crowd], self.env, stdin=-1) as many:
                    self.await_figure("descriptor_shortages")
                    self.await_figure("refused_clients")
                    self.await_more_samples("first")
                    finish(many)
            self.assertIn("raise the limit of 64 descriptors", self.log())
            with self.spinner("later"):
                eventually(lambda: self.stored_cpu(service="later") > 0.1, "a later program")
            self.assertEqual((self.figure("windows_lost"), self.figure("worker_failures")), (0, 0))
            self.stop(service)

    @as_a_user_of_its_own
    def test_windows_wait_while_the_user_has_too_many_descriptors_on_their_way(self):
        with self.service("--window", "0.2", launcher=["prlimit", "--nofile=64"]):
            with self.spinner("first"):
                self.await_more_samples("first")
                with self.scratch.start(["python3", "-c", HOARDER], stdin=-1) as hoarder:
                    hoarder.stdout.readline()
                    self.await_figure("silent_workers")
                    finish(hoarder)
                self.await_more_samples("first")
            self.assertEqual(self.figure("windows_lost"), 0)

    @as_a_user_of_its_own
    def test_names_wait_while_the_user_has_too_many_descriptors_on_their_way(self):
        self.scratch.build("steps.c")
        steps = ["./steps", "spin", "work", "rest", "meet"]
        env = dict(self.env, SLEEPY_SERVICE="late")
        with self.service("--window", "0.2", launcher=["prlimit", "--nofile=64"]):
            with self.scratch.start(steps, env, stdin=-1) as program:
                eventually(lambda: self.stored("late"), "its first window")
                with self.scratch.start(["python3", "-c", HOARDER], stdin=-1) as hoarder:
                    hoarder.stdout.readline()
                    print(file=program.stdin, flush=True)
                    program.stdout.readline()
                    finish(hoarder)
                eventually(lambda: self.stored_cpu("work", service="late") > 0.3, "named work")
                finish(program)

    def test_a_status_too_long_for_one_message(self):
        crowd = "for i in $(seq 300); do SLEEPY_SERVICE=$i$LONG cat <&3 & done 3<&0; wait"
        with self.service():
            with self.scratch.start(["sh", "-c", crowd], dict(self.env, LONG="x" * 200), stdin=-1):
                eventually(lambda: sum("xxx" in name for name in self.services()) > 250, "them")

    def test_a_refused_program_comes_back_when_there_is_room(self):
        config = self.write("config", "max-processes = 1")
        with self.service("--config", config, "--window", "0.2"), self.spinner("first") as first:
            eventually(self.services, "the first program")
            with self.spinner("second"):
                self.await_log("max-processes")
                finish(first)
                self.await_more_samples("second")

    def test_a_process_at_the_limit_may_exec(self):
        self.scratch.build("steps.c")
        with self.service("--config", self.write("config", "max-processes = 1")) as service:
            self.scratch.run(["./steps", "exec", "work"], self.env)
            self.stop(service)
        self.assertNotIn("max-processes", self.log())
        self.assertGreater(self.stored_cpu("work"), 0.3)

    def test_churn_leaves_no_descriptors_or_mappings(self):
        churn = ["sh", "-c", "for i in $(seq 300); do /bin/true; done"]
        with self.service() as service:
            held = []
            for _ in range(2):
                self.scratch.run(churn, self.env)
                eventually(lambda: not self.services(), "them all to have gone")
                (worker,) = self.workers(service)
                held.append(descriptors(worker) + descriptors(service.pid))
                self.assertNotIn("memfd:sleepy", Path(f"/proc/{worker}/maps").read_text())
            # A few belong to a file that is being written.
            self.assertLessEqual(held[1], held[0] + 10)

    def test_a_preloaded_service_leaves_itself_out(self):
        with self.service(env=self.env) as service:
            self.brief("shop")
            self.await_figure("windows_written")
            self.stop(service)
        self.assertEqual([path.parent.name for path in self.windows()], ["shop"])
