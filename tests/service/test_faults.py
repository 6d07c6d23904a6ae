"""What goes wrong is logged and counted, and other clients go on."""
import fcntl
import os
import signal
import time
from pathlib import Path

from serving import (
    HERE, ROOT, ServiceTest, children_of, eventually, finish, needs_root, require_no_yama
)

SILENT = """
import socket, sys
held = [socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) for _ in range(int(sys.argv[1]))]
for one in held:
    one.connect("s.sock")
print(flush=True)
sys.stdin.read()
"""


def descriptors(pid):
    return len(os.listdir(f"/proc/{pid}/fd"))


class Faults(ServiceTest):
    def await_more_samples(self, service):
        before = self.stored_cpu("spin_until_input", service=service)
        eventually(
            lambda: self.stored_cpu("spin_until_input", service=service) > before + 0.1, "samples"
        )

    def test_a_folder_that_cannot_be_written_loses_nothing(self):
        with self.service() as service:
            self.store.chmod(0o555)
            self.brief("early")
            self.await_figure("write_failures")
            self.assertEqual(self.figure("unwritten_windows"), 1)
            self.assertRegex(self.log(), "Permission denied; the window of early waits")
            self.store.chmod(0o755)
            self.await_figure("windows_written")
            self.assertEqual(
                (self.figure("unwritten_windows"), self.figure("windows_lost")), (0, 0)
            )
            self.stop(service)
        self.assertEqual(len(self.stored("early")), 1)

    def test_one_blocked_service_holds_up_no_other_and_its_loss_is_said(self):
        with self.service() as service:
            (self.store / "blocked").write_text("mine")
            self.brief("blocked")
            self.await_figure("write_failures")
            self.brief("free")
            self.await_figure("windows_written")
            self.stop(service, status=1)
        self.assertIn("lost a window of blocked", self.log())
        self.assertEqual((self.store / "blocked").read_text(), "mine")

    def test_many_waiting_windows_are_not_all_tried_again_and_again(self):
        with self.service():
            self.store.chmod(0o555)
            began = time.monotonic()
            self.scratch.run(["sh", "-c", "for i in $(seq 30); do SLEEPY_SERVICE=$i env; done"],
                             self.env)
            self.await_figure("write_failures", 33)
            failures = self.figure("write_failures")
            self.assertLessEqual(failures, 32 + 4 * (time.monotonic() - began))
            self.store.chmod(0o755)

    def test_a_stopped_writer_does_not_hold_up_the_end(self):
        stopper = ["strace", "-f", "-qq", "-e", "fdatasync", "-e", "inject=fdatasync:signal=STOP"]
        with self.service(launcher=stopper) as tracer:
            self.brief("shop")
            self.await_log("stopped by SIGSTOP")
            os.kill(*children_of(tracer.pid), signal.SIGTERM)
            finish(tracer)
        self.assertEqual(len(self.stored("shop")), 1)

    def test_a_worker_that_dies_at_the_end_fails_the_service(self):
        with self.service() as service, self.spinner("shop"):
            eventually(self.services, "the program")
            (worker,) = self.workers(service)
            # The symboliser keeps the worker waiting for the names of the new program.
            (symboliser,) = eventually(lambda: children_of(worker), "the symboliser")
            os.kill(symboliser, signal.SIGSTOP)
            self.scratch.run(["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"],
                             self.env)
            service.terminate()
            eventually(lambda: not self.socket.exists(), "it to begin stopping")
            os.kill(worker, signal.SIGKILL)
            finish(service, 1)
        self.assertIn("did not hand in its last windows", self.log())

    @needs_root
    def test_a_full_disk_and_a_read_only_one(self):
        self.store.mkdir()
        mount = 'mount -t tmpfs -o size=64k none store && exec "$@"'
        root = dict(user=0, group=0)
        with self.service(launcher=["unshare", "-m", "sh", "-c", mount, "sh"], **root) as service:
            inside = Path(f"/proc/{service.pid}/root{self.store}")
            remount = ["nsenter", "-m", "-t", service.pid, "mount", self.store, "-o"]
            (inside / "filler").write_bytes(bytes(65536))
            self.brief("one")
            self.await_log("No space left on device")
            self.assertFalse([path for path in inside.rglob("*") if path.is_file()][1:])
            (inside / "filler").unlink()
            self.await_figure("windows_written")
            self.scratch.run([*remount, "remount,ro"], **root)
            self.brief("two")
            self.await_log("Read-only file system")
            self.scratch.run([*remount, "remount,rw"], **root)
            self.await_figure("windows_written", 2)
            self.assertEqual(self.figure("windows_lost"), 0)

    def test_a_killed_service_leaves_whole_files_and_no_process(self):
        with self.spinner("shop"):
            for _ in range(2):
                with self.service("--window", "0.02") as service:
                    self.await_more_samples("shop")
                    service.kill()
                eventually(lambda: not self.scratch.collectors(), "its workers to end")
        self.assertTrue(all(profile.samples for profile in self.stored()))

    def test_a_killed_worker_is_replaced(self):
        with self.service("--window", "0.2") as service, self.spinner("ring"):
            with self.spinner("socket", dict(SLEEPY_TRANSPORT="socket")):
                eventually(lambda: len(self.services()) == 2, "both programs")
                (worker,) = self.workers(service)
                os.kill(worker, signal.SIGKILL)
                self.await_figure("worker_failures")
                self.assertIn("open windows are lost", self.log())
                eventually(lambda: len(self.services()) == 2, "both programs again")
                self.await_more_samples("ring")

    def test_a_sleeping_program_is_found_after_each_kind_of_restart(self):
        def await_sleep():
            def slept():
                return sum(one.wall("meet", "main", zone="eu") for one in self.stored("sleeper"))

            before = slept()
            eventually(lambda: slept() > before + 0.5, "its blocked time")

        require_no_yama()
        self.scratch.build("steps.c")
        env = dict(self.env, SLEEPY_SERVICE="sleeper", SLEEPY_LABELS="zone=eu")
        elsewhere = dict(self.env, SLEEPY_SOCKET=self.dir / "other.sock")
        with self.scratch.start(["./steps", "meet", "work"], env, stdin=-1) as sleeper:
            with self.scratch.start(["./steps", "meet"], elsewhere, stdin=-1) as stranger:
                sleeper.stdout.readline()
                stranger.stdout.readline()
                with self.service("--window", "0.2"):
                    await_sleep()
                with self.service("--window", "0.2") as service:
                    await_sleep()
                    os.kill(self.workers(service)[0], signal.SIGKILL)
                    await_sleep()
                    self.assertEqual(list(self.services()), ["sleeper"])
                    finish(sleeper)
                    self.stop(service)
        self.assertAlmostEqual(self.stored_cpu("work"), 0.37, delta=0.05)

    def test_a_stopped_worker_is_reported_and_then_takes_up_those_it_missed(self):
        require_no_yama()
        self.scratch.build(ROOT / "bench/idlers.c")
        with self.service() as service:
            self.brief("first")
            self.await_figure("windows_written")
            (worker,) = self.workers(service)
            os.kill(worker, signal.SIGSTOP)
            with self.scratch.start(["./idlers", 400, 1, 0], self.env, stdin=-1) as crowd:
                crowd.stdout.readline()
                self.await_log("too many connections wait")
                text = self.scratch.run(["sleepy", "status", "--socket", self.socket]).out
                self.assertIn("A worker is stopped or busy", text)
                os.kill(worker, signal.SIGCONT)
                eventually(lambda: self.services().get("idlers", {}).get("processes") == 401, "all")
                finish(crowd)

    def test_a_stopped_service_takes_up_those_that_found_its_queue_full(self):
        require_no_yama()
        self.scratch.build(ROOT / "bench/idlers.c")
        with self.service() as service:
            self.brief("first")
            self.await_figure("windows_written")
            service.send_signal(signal.SIGSTOP)
            with self.scratch.start(["./idlers", 220, 1, 0], self.env, stdin=-1) as crowd:
                crowd.stdout.readline()
                service.send_signal(signal.SIGCONT)
                eventually(lambda: self.services().get("idlers", {}).get("processes") == 221, "all")
                finish(crowd)

    def test_a_stopped_service_loses_nothing(self):
        self.scratch.build("steps.c")
        with self.service("--window", "0.05") as service:
            with self.scratch.start(["./steps", "meet", "work"], self.env, stdin=-1) as program:
                eventually(self.services, "the program")
                service.send_signal(signal.SIGSTOP)
                finish(program)
                self.scratch.run(["./steps", "later"], self.env)
            service.terminate()
            service.send_signal(signal.SIGCONT)
            finish(service)
        for function in ("work", "later_work"):
            self.assertAlmostEqual(self.stored_cpu(function), 0.4, delta=0.06)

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

    def test_a_log_that_nobody_reads_holds_up_nothing(self):
        with self.scratch.start(["sleepyd", "--socket", self.socket, "--dir", "store"]) as service:
            self.assertIn("listening", service.stderr.readline())
            room = fcntl.fcntl(service.stderr, fcntl.F_GETPIPE_SZ)
            Path(f"/proc/{service.pid}/fd/2").write_bytes(bytes(room))
            service.send_signal(signal.SIGHUP)
            self.brief("shop")
            self.await_figure("windows_written")
            service.stderr.read(room)
            service.send_signal(signal.SIGHUP)
            self.assertIn("lines lost while nobody read them: 1", service.stderr.readline())
            self.stop(service)

    def test_a_preloaded_service_leaves_itself_out(self):
        with self.service(env=self.env) as service:
            self.brief("shop")
            self.await_figure("windows_written")
            self.stop(service)
        self.assertEqual([path.parent.name for path in self.windows()], ["shop"])
