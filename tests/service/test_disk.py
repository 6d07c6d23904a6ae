"""Disks and logs that take nothing."""
import fcntl
import os
import signal
import time
from pathlib import Path

from serving import ServiceTest, children_of, finish, needs_root


class Disk(ServiceTest):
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
            self.await_figure("write_failures", 39)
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
