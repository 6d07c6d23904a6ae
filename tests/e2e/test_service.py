"""sleepyd as a listening service."""
import signal
import socket
import struct
import subprocess

from harness import ProductTest, eventually, finish


def hello(version=5, period=4_000_000, strings=b"mock\0mock\0\0\0"):
    """Spelled out, so that a change of the layout without a new version is noticed."""
    return (
        struct.pack("<QIHHQIIQIIII", 0, 0, 1, 0, 0x7970656C73, version, 1, 0, 77, period, 0, 0)
        + strings
    )


def sample(tid, weight, frames):
    return struct.pack(f"<QIHHIIQqq{len(frames)}Q", 0, 0, 7, 1, tid, len(frames), 0, weight, 0,
                       *frames)


class Service(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("steps.c")

    def stored_cpu(self, *functions, service="*"):
        return sum(profile.cpu(*functions) for profile in self.scratch.stored(service))

    def stop(self, service):
        service.terminate()
        return finish(service).err

    def send(self, *messages):
        """As a client of the service's own user."""
        script = (
            "import socket, sys\nclient = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
            "client.connect('service.sock')\n"
            "for message in sys.argv[1:]: client.send(bytes.fromhex(message))"
        )
        self.scratch.run(
            ["python3", "-c", script, *(message.hex() for message in messages)], status=None
        )

    def test_both_transports_with_names_and_labels(self):
        with self.scratch.service("--window", "86400") as service:
            for transport, descriptors in (("ring", "3\n"), ("socket", "4\n")):
                env = dict(
                    service.env,
                    SLEEPY_TRANSPORT=transport,
                    SLEEPY_SERVICE=transport,
                    SLEEPY_LABELS="zone=eu west,pid=mine,a=b=c",
                )
                done = self.scratch.run(["./steps", "work", "rest", "descriptors"], env)
                self.assertEqual(done.out, descriptors)
                (profile,) = eventually(lambda: self.scratch.stored(transport), "a file")
                self.assertAlmostEqual(
                    profile.cpu("work", zone="eu west", a="b=c", pid=done.pid), 0.4, delta=0.06
                )
                self.assertGreater(profile.wall("rest"), 0.3)

    def test_windows_add_up_and_sigterm_flushes(self):
        with self.scratch.service("--window", "0.3") as service:
            with self.scratch.start(
                "./steps work thread work meet".split(), service.env, stdin=subprocess.PIPE
            ) as process:
                process.stdout.readline()
                self.stop(service)
                finish(process)
        self.assertGreaterEqual(len(self.scratch.stored("steps")), 3)
        self.assertAlmostEqual(self.stored_cpu(), 1.2, delta=0.06)
        self.assertFalse((self.scratch.dir / "service.sock").exists())

    def test_the_users_own_service_is_found(self):
        with self.scratch.start(["sleepyd"]) as service:
            service.stderr.readline()
            self.scratch.run(["./steps", "work"], self.scratch.preload)
            self.stop(service)
        self.assertEqual(len(list(self.scratch.dir.glob(".local/state/sleepy/steps/*.pb.gz"))), 1)
        self.assertFalse(list(self.scratch.dir.glob("sleepy-*")))

    def test_a_service_that_starts_late_and_one_that_restarts(self):
        for transport in ("ring", "socket"):
            env = dict(
                self.scratch.preload, SLEEPY_SOCKET="service.sock", SLEEPY_TRANSPORT=transport
            )
            with self.scratch.start(
                ["./steps", "spin", "descriptors"], env, stdin=subprocess.PIPE
            ) as process:
                for _ in range(3):
                    before = self.stored_cpu("spin_until_input", "main")
                    with self.scratch.service(
                        "--window", "0.2"
                    ):  # It is killed, and leaves its socket.
                        eventually(
                            lambda: self.stored_cpu("spin_until_input", "main") > before, "samples"
                        )
                self.assertEqual(
                    (finish(process).err, process.out),
                    ("", "3\n" if transport == "ring" else "4\n"),
                )

    def test_a_stopped_service_delays_nobody(self):
        with self.scratch.service() as service:
            service.send_signal(signal.SIGSTOP)
            done = self.scratch.run(
                ["sh", "-c", "./steps work; for i in $(seq 300); do ./steps; done"], service.env
            )
            self.assertEqual(done.err, "")
            service.send_signal(signal.SIGCONT)
            self.stop(service)
        self.assertAlmostEqual(self.stored_cpu("work"), 0.4, delta=0.06)

    def test_names_never_leave_the_folder(self):
        with self.scratch.service() as service:
            for name in ("../up", "..", "/etc", "-rf $x\n"):
                self.scratch.run(["./steps"], dict(service.env, SLEEPY_SERVICE=name))
            self.stop(service)
        self.assertEqual(
            {
                str(path.parent.relative_to(self.scratch.dir))
                for path in self.scratch.dir.rglob("*.pb.gz")
            },
            {"store/%2E.%2Fup", "store/%2E.", "store/%2Fetc", "store/%2Drf%20%24x%0A"},
        )

    def test_damaged_records_are_passed_over(self):
        with self.scratch.service() as service:
            unknown = struct.pack("<QIHH", 0, 0, 999, 0) + b"of no type"
            self.send(
                hello(),
                unknown,
                sample(77, 4_000_000, [0x1234]),
                sample(77, 4_000_000, [0x1234])[:-4],
            )
            self.stop(service)
        (profile,) = self.scratch.stored("mock")
        self.assertEqual(
            (profile.total("samples", "[anonymous]+0x1234"), profile.total("samples", "[lost]")),
            (1, 1),
        )

    def test_confused_clients_are_refused(self):
        with self.scratch.service() as service:
            for message in (
                b"GET / HTTP/1.0\r\n\r\n",
                b"\xff" * 40000,
                hello(version=1),
                hello(version=6),
                hello(period=0),
                hello(strings=b"cut"),
                b"x",
            ):
                self.send(message)
            self.scratch.run(["./steps", "work"], service.env)
            log = self.stop(service)
        for reason in ("does not speak", "version 1.*restart the program",
                       "version 6.*restart sleepyd", "rate is impossible", "cut short"):
            self.assertRegex(log, reason)
        self.assertEqual([path.name for path in (self.scratch.dir / "store").iterdir()], ["steps"])

    def test_what_it_cannot_start_with(self):
        (self.scratch.dir / "file").write_text("mine")
        with self.scratch.service(), socket.socket(socket.AF_UNIX) as other:
            other.bind(str(self.scratch.dir / "other.sock"))
            other.listen()
            (self.scratch.dir / "other.sock").chmod(0o666)
            for flags, status, reason in (
                (["--socket", "service.sock"], 1, "in use"),
                (["--socket", "other.sock"], 1, "in use"),
                (["--socket", "file"], 1, "not a socket"),
                (["--dir", "file/x"], 1, "file/x"),
                (["--socket", "s" * 200], 1, "longer"),
                (["--window", "0"], 2, "--window"),
                (["--window"], 2, "--window needs"),
                (["--dir", ""], 2, "--dir needs"),
                (["--what"], 2, "--what"),
                (["extra"], 2, "extra"),
            ):
                self.assertRegex(
                    self.scratch.run(["sleepyd", *flags], status=status).err,
                    rf"\Asleepyd: .*{reason}.*\n\Z",
                )
        self.assertEqual((self.scratch.dir / "file").read_text(), "mine")
