"""Programs in namespaces of their own, and root's worker, which has no rights."""
import os
import shutil
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

from serving import ALICE, BOB, SUPERUSER, ServiceTest, broker_of, eventually, finish, needs_root

# Takes one connection, and prints what it can get out of it.
IMPOSTOR = """
import os, socket
server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
server.bind("s.sock"), os.chmod("s.sock", 0o666), server.listen(), print(flush=True)
client = server.accept()[0]
while (received := socket.recv_fds(client, 1 << 16, 4))[0]:
    print("bytes", len(received[0]))
    for fd in received[1]:
        for attempt in (lambda: os.pread(fd, 1, 0), lambda: os.chmod(f"/proc/self/fd/{fd}", 0o666),
                        lambda: open(f"/proc/self/fd/{fd}", "rb")):
            try:
                attempt(), print("opened")
            except OSError:
                pass
"""


@needs_root
class Containers(ServiceTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("steps.c")
        self.sampled = ["env", *(f"{key}={value}" for key, value in self.env.items())]

    def assert_whole(self, service):
        (profile,) = self.stored(service)
        self.assertGreater(profile.cpu("work", "main"), 0.3)
        self.assertGreater(profile.wall("rest", "main"), 0.2)
        self.assertEqual(profile.warnings, "")

    @contextmanager
    def private_users(self, *steps):
        """As systemd does it: root makes the user namespace, and maps itself and Alice."""
        become = "setpriv --reuid 60001 --regid 60001 --clear-groups".split()
        script = 'echo; read _; exec "$@"'
        command = ["unshare", "--user", "sh", "-c", script, "sh", *become, *self.sampled, "./steps"]
        with self.scratch.start([*command, *steps], stdin=-1, **SUPERUSER) as process:
            process.stdout.readline()
            for name in "uid_map", "gid_map":
                Path(f"/proc/{process.pid}/{name}").write_text("0 0 1\n60001 60001 1\n")
            print(file=process.stdin, flush=True)
            yield process

    def test_a_user_namespace_that_is_roots(self):
        with self.service(**SUPERUSER) as service:
            with self.private_users("work", "rest") as process:
                finish(process)
            self.stop(service)
        self.assert_whole("@60001/steps")

    def test_the_broker_stops_at_a_program_that_is_no_longer_dumpable(self):
        with self.service(**SUPERUSER) as service:
            with self.private_users("work", "hide", "rest") as process:
                finish(process)
            self.stop(service)
        (profile,) = self.stored("@60001/steps")
        self.assertEqual(profile.wall("rest", state="clock_nanosleep"), 0)
        self.assertIn("not dumpable", profile.warnings)

    def test_a_worker_whose_broker_dies_hands_in_its_windows(self):
        with self.service(**SUPERUSER) as service:
            with self.private_users("work", "meet", "rest", "later") as process:
                process.stdout.readline()
                os.kill(broker_of(*self.workers(service)), signal.SIGKILL)
                finish(process)
            self.stop(service)
        self.assertGreater(self.stored_cpu("work", service="@60001/steps"), 0.3)
        self.assertGreater(self.stored_cpu("later_work", service="@60001/steps"), 0)

    def test_a_rootless_container_trusts_roots_collector(self):
        self.scratch.build("steps.c", "-finstrument-functions", name="counted")
        with self.service(**SUPERUSER) as service:
            for who, flags in (ALICE, "-Ur"), (BOB, "-U"), (SUPERUSER, "-U"):
                unshare = ["unshare", flags, *self.sampled]
                self.assertNotIn("sleepy", self.scratch.run([*unshare, "./steps", "work", "rest"],
                                                            **who).err)
                self.scratch.run([*unshare, "SLEEPY_CALLS=1", "./counted", "rest"], **who)
            self.stop(service)
        for folder in "@60001/", "@60002/", "":
            self.assert_whole(f"{folder}steps")
            self.assertTrue(self.stored(f"{folder}counted+calls")[0].select("rest"))

    def test_another_user_gets_nothing_from_a_rootless_container(self):
        for flags in "-Ur", "-U":
            with self.scratch.start(["python3", "-c", IMPOSTOR], **BOB) as impostor:
                impostor.stdout.readline()
                self.scratch.run(["unshare", flags, *self.sampled, "./steps", "rest"], **ALICE)
                self.assertEqual(finish(impostor).out, "bytes 16\n")
            self.socket.unlink()
        with self.service(**BOB) as service:
            self.socket.chmod(0o666)
            for transport in "ring", "socket":
                self.scratch.run(["unshare", "-Ur", *self.sampled, f"SLEEPY_TRANSPORT={transport}",
                                  "./steps", "work"], **ALICE)
            self.stop(service)
        self.assertFalse(self.windows())

    def test_a_handle_opens_nothing_that_its_sender_does_not_own(self):
        with self.service(**SUPERUSER), socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as me:
            handle = os.open(self.write("file", "x" * 65536), os.O_PATH)
            self.addCleanup(os.close, handle)
            me.connect(str(self.socket))
            socket.send_fds(me, [bytes(8) + bytes([16, 0, 0, 0, 28, 0, 0, 0])], [handle])
            self.await_log("cannot open its ring: Operation not permitted")

    def test_roots_program_in_a_folder_and_a_proc_that_are_closed_to_others(self):
        (self.dir / "closed").mkdir(0o700)
        shutil.copy(self.dir / "steps", self.dir / "closed")
        script = """mount -t proc -o hidepid=2 proc /proc
            sleepyd --socket s.sock --dir store & until [ -S s.sock ]; do sleep 0.01; done
            "$@" closed/steps work rest; kill $!; wait $!"""
        self.scratch.run(["unshare", "-m", "sh", "-ec", script, "sh", *self.sampled], **SUPERUSER)
        self.assert_whole("steps")

    def test_debug_files_and_sources_inside_a_container(self):
        (self.dir / "box").mkdir()
        programs = Path(__file__).resolve().parent.parent / "e2e/programs"
        script = f"""mount -t tmpfs none box; cd box; cp '{programs}/steps.c' .
            gcc -g -O1 -D_GNU_SOURCE -I'{programs}' -I'{programs}/../../..' -o boxed "$PWD/steps.c"
            objcopy --only-keep-debug boxed boxed.debug
            objcopy --strip-all --add-gnu-debuglink=boxed.debug boxed
            exec setpriv --reuid 60002 --regid 60002 --clear-groups "$@" ./boxed rest meet"""
        command = ["unshare", "-m", "sh", "-ec", script, "sh", *self.sampled]
        with self.service("--window", "0.2", **SUPERUSER):
            with self.scratch.start(command, stdin=subprocess.PIPE, **SUPERUSER) as boxed:
                boxed.stdout.readline()
                eventually(lambda: any(profile.select("meet") for profile
                                       in self.stored("@60002/boxed")), "its last window")
                report = ["sleepy", "report", "--top", "0", self.store]
                self.assertRegex(self.scratch.run(report, **BOB).out,
                                 r"steps\.c:\d+ .*REQUIRE\(usleep\(400000\)")
