"""Real waits get their kind, their object and their other side."""
import re
import signal
import subprocess

from attaching import AttachTest, for_each_engine
from harness import eventually, printed, site
from waiting import WAITING_PROGRAMS, WaitingTest


class Locks(WaitingTest):
    def assert_convoy(self, kind, style, microseconds, wait_kind, name):
        done = self.record("locks.c", kind, style, microseconds)
        row = max(self.waits_at("take"), key=lambda row: row["total"])
        self.assertEqual(row["kind"], wait_kind)
        self.assertRegex(row["object"], name)
        self.assert_caused([row], "hold")
        self.assert_on_path(done, "hold")

    def test_mutexes(self):
        for kind in "mutex", "robust", "inherit":
            with self.subTest(kind):
                self.assert_convoy(kind, "sleep", 10000, "mutex", "^guard$")

    def test_holds_far_shorter_than_a_period(self):
        for kind, style in ("mutex", "spin"), ("mutex", "sleep"), ("rwlock", "spin"):
            with self.subTest(kind=kind, style=style):
                self.assert_convoy(kind, style, 100, kind, "^(guard|table)$")

    def test_a_stream_and_a_semaphore(self):
        self.assert_convoy("stdio", "sleep", 10000, "mutex", "stdfile|^0x")
        self.assert_convoy("semaphore", "sleep", 10000, "semaphore", "^ticket$")

    def test_file_locks_between_processes(self):
        for kind in "flock", "fcntl":
            self.assert_convoy(kind, "sleep", 20000, "file lock", "/lock file$")

    def test_removing_the_line_does_not_beat_the_gain(self):
        before = printed("seconds", self.record("locks.c", "mutex", "sleep", 10000).err)["run"]
        gain = re.search(rf"removing locks.c:{site(self.source, 'hold')[1]} would save at most "
                         r".*?\((\S+)%", self.text("report"))
        after = printed("seconds", self.scratch.run(["./locks", "mutex", "sleep", 0]).err)["run"]
        self.assertLess(100 * (1 - after / before), float(gain[1]))

    def test_a_deadlock_is_shown_as_its_cycle(self):
        self.record("deadlock.c")
        (cycle,) = self.ask("waits")["deadlocks"]
        first, second = re.findall(r"thread (\d+) .*?:(\d+) for thread (\d+) \(mutex (\w+)", cycle)
        self.assertEqual((first[0], first[2]), (second[2], second[0]))
        self.assertEqual({(int(it[1]), it[3]) for it in (first, second)},
                         {(site(self.source, "report")[1], "accounts"),
                          (site(self.source, "transfer")[1], "audit")})


class Replies(WaitingTest):
    def assert_reply(self, kind, sides, microseconds, wait_kind):
        done = self.record("replies.c", kind, sides, microseconds)
        row = max(self.ask("waits", "--thread", done.pid)["rows"], key=lambda row: row["total"])
        self.assertEqual(row["kind"], wait_kind)
        if microseconds > 4000:  # Or the server's own waits for a CPU have much of it.
            self.assert_caused([row], "serve")
        self.assert_most(row["total"] - row["unknown"], row["total"])
        self.assert_on_path(done, "serve")
        return row["object"], printed("number", done.err).get("port")

    def test_between_threads(self):
        for kind in "condition", "semaphore", "futex", "pipe":
            with self.subTest(kind):
                self.assert_reply(kind, "threads", 100, kind)

    def test_between_processes(self):
        for kind in "condition", "semaphore", "signal", "pipe":
            with self.subTest(kind):
                self.assert_reply(kind, "processes", 20000, kind)

    def test_a_socket_is_known_by_its_peer(self):
        for kind in "unix", "poll", "epoll":
            self.assertEqual(self.assert_reply(kind, "processes", 20000, "socket")[0], "reply.sock")
        peer, port = self.assert_reply("tcp", "processes", 20000, "socket")
        self.assertEqual(peer, f"127.0.0.1:{port:.0f}")

    def test_a_fifo_by_its_path(self):
        self.assertRegex(self.assert_reply("fifo", "processes", 20000, "pipe")[0], "/replies.fifo$")


class Runtimes(WaitingTest):
    def test_openmp_has_its_last_thread_inferred(self):
        done = self.record("uneven.c")
        for name in "extra", "serial":
            self.assert_on_path(done, name)
        rows = [row for row in self.ask("waits")["rows"] if row["kind"] == "barrier"]
        self.assert_most(sum(row["inferred"] for row in rows), sum(row["total"] for row in rows))

    def test_a_future(self):
        self.assert_on_path(self.record("futures.cc"), "answer")
        rows = self.waits_at("get")
        self.assertIn("future", {row["kind"] for row in rows})
        self.assert_caused(rows, "answer")
        self.assertTrue(self.total_at(self.ask("report")["rows"], "answer"))

    def test_rust(self):
        subprocess.run(["/usr/bin/rustc", "-O", "-g", "--out-dir", self.scratch.dir,
                        WAITING_PROGRAMS / "sharing.rs"], check=True)
        for kind, waiter, cause in ("mutex", "take", "hold"), ("channel", "send", "slow"):
            self.assert_on_path(self.record("sharing.rs", kind), cause)
            rows = self.waits_at(waiter)
            self.assertEqual(rows[0]["kind"], kind)
            self.assert_caused(rows, cause)

    def test_a_shell_waits_for_the_child_that_ends_last(self):
        self.scratch.profile(["sh", "-c", "sleep 0.2 & env sleep 0.6 | cat; wait"])
        self.path = "run1.pb.gz"
        report = self.ask("report", "--metric=elapsed", "--by=command")
        self.assertEqual(report["rows"][0]["command"], "sleep 0.6")
        self.assertNotIn("sleep 0.2", [row["command"] for row in report["rows"]
                                       if row["total"] > 50e6])


class Elsewhere(WaitingTest, AttachTest):
    def assert_convoy_leads(self):
        self.assertIn(" work, ", self.text("report"))
        self.assertEqual(self.first_line(), site(self.source, "hold")[1])
        self.assert_caused(self.waits_at("take"), "hold")

    @for_each_engine
    def test_from_outside(self, launcher):
        self.source = WAITING_PROGRAMS / "locks.c"
        self.scratch.build(self.source)
        with self.scratch.start(["./locks", "mutex", "sleep", 30000, "forever"]) as program:
            with self.attached(program.pid, launcher=launcher) as sleepy:
                for _ in range(30):
                    program.stdout.readline()
        self.path = sleepy.path
        self.assert_convoy_leads()

    def test_in_the_services_windows(self):
        self.source, self.path = WAITING_PROGRAMS / "locks.c", "store"
        self.scratch.build(self.source)
        with self.scratch.service("--window", "1") as service:
            argv = ["./locks", "mutex", "sleep", 30000, "forever"]
            with self.scratch.start(argv, service.env):
                eventually(lambda: len(self.scratch.stored()) > 1, "two windows")
            service.send_signal(signal.SIGTERM)
            service.wait()
        self.assert_convoy_leads()
