"""The service and its workers are killed or stopped."""
import os
import signal
from pathlib import Path

from serving import ROOT, ServiceTest, children_of, eventually, finish, require_no_yama


class Restarts(ServiceTest):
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

    def test_a_worker_that_dies_at_the_end_fails_the_service(self):
        with self.service() as service, self.spinner("shop"):
            eventually(self.services, "the program")
            (worker,) = self.workers(service)
            # The symbolizer keeps the worker waiting for the names of the new program.
            (symbolizer,) = eventually(lambda: [  # On a crowded machine it has a waker too.
                pid for pid in children_of(worker)
                if Path(f"/proc/{pid}/comm").read_text() == "sleepyd\n"], "the symbolizer")
            os.kill(symbolizer, signal.SIGSTOP)
            self.scratch.run(["sh", "-c", "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"],
                             self.env)
            service.terminate()
            eventually(lambda: not self.socket.exists(), "it to begin stopping")
            os.kill(worker, signal.SIGKILL)
            finish(service, 1)
        self.assertIn("did not hand in its last windows", self.log())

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
                self.await_log("too many connections or descriptors")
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
