"""The config file, SIGHUP and systemd."""
import re
import shutil
import signal
import socket

from serving import ROOT, ServiceTest, eventually, finish, require_perf


class Config(ServiceTest):
    def reload(self, service, text, answer="reloaded"):
        self.write("config", text)
        before = self.log().count(answer)
        service.send_signal(signal.SIGHUP)
        self.await_log(answer, before + 1)

    def await_rate(self, name, hz, engine="timer"):
        """Until a whole window's ticks show that rate."""

        def shows_it():
            for profile in self.stored(name)[-1:]:
                ticks = profile.total("samples", state="running")
                if {f"hz={hz}", f"engine={engine}"} <= set(profile.comments) and ticks >= 4:
                    return 0.7 < ticks / profile.cpu() / hz < 1.3

        eventually(shows_it, f"{name} at {hz} Hz")

    def test_the_file_as_people_save_it_and_flags_over_it(self):
        (self.dir / "etc").mkdir()
        text = (
            "\ufeff; mine\r\n[sleepyd]\r\nsocket = ../s.sock # here\r\n"
            f'  dir: "../{"long" * 60} ;x"\r\n\twindow=7\r\nkeep_days = 0.5\r\nkeep-size = 1.5 GiB'
        )
        with self.service("--config", self.write("etc/c", text), "--window", "9", usual=False):
            status = self.status()
        self.assertEqual(
            [status[key] for key in ("dir", "window_seconds", "keep_days", "keep_bytes")],
            [f"{self.dir}/{'long' * 60} ;x", 9, 0.5, 3 << 29],
        )

    def test_quotes_a_home_and_a_comment_after_a_section(self):
        text = "dir = '~/store'\n[service \"a\"]\nenabled = no\n[service b] ; see [1]\nenabled = no"
        config = self.write("config", text)
        with self.service("--config", config, "--socket", self.socket, usual=False) as service:
            for name in "abc":
                self.brief(name)
            self.stop(service)
        self.assertEqual([path.parent.name for path in self.windows()], ["c"])

    def test_the_usual_file_is_found(self):
        (self.dir / ".config/sleepy").mkdir(parents=True)
        self.write(".config/sleepy/sleepyd.conf", "window = 5\n")
        with self.service():
            self.assertEqual(self.status()["window_seconds"], 5)

    def test_errors_name_the_file_and_line(self):
        for text, reason in (
            ("\n\nwindwo = 1", "3: unknown key 'windwo' .did you mean 'window'"),
            ("window = 1\nwindow = soon\nalso = wrong", "2: window takes a number of seconds"),
            ("keep-size = 5X", "1: keep-size takes a size"),
            ("keep-days = -1", "1: keep-days takes a number of days"),
            ("max-processes = 1.5", "1: max-processes takes a whole number"),
            ("dir =", "1: dir needs a value"),
            ("# fine\njust words\nwindow = x", "2: this is neither"),
            ("[servcie x]", "1: unknown section"),
            ("[service x", "1: the section's name has no closing"),
            ("[service x] hz = 5", "1: a section's name needs a line of its own"),
            ("# old\rkeep-days = 0\r", "1: lines must end in LF or CRLF"),
            ("\nlisten = 6060", "2: --listen takes an IP address and a port"),
            ("\npush = pyroscope:4040", "2: push takes a URL"),
            ("[service x]\nhz = 0", "2: hz takes a whole number from 1 to 10000"),
            ("[service x]\nenabled = maybe", "2: enabled takes yes or no"),
            ("[service x]\nwindow = 1", "2: unknown key of a .service. section 'window'"),
            ("window = 1".encode("utf-16"), "1: this is not UTF-8 text"),
        ):
            self.write("bad.conf", text)
            done = self.scratch.run(["sleepyd", "--config", "bad.conf"], status=1)
            self.assertRegex(done.err, rf"\Asleepyd: bad.conf:{reason}.*\n\Z")
        done = self.scratch.run(["sleepyd", "--config", "missing.conf"], status=1)
        self.assertIn("missing.conf: No such file", done.err)

    def test_every_line_of_the_example_is_valid(self):
        example = re.sub(r"(?m)^#(?=\S)", "", (ROOT / "packaging/sleepyd.conf").read_text())
        config = self.write("config", re.sub(r"(?m)^(listen|push) =.*", "", example))
        self.write("token", "a-token-of-some-length")
        with self.service("--config", config, "--token-file", "token"):
            self.assertEqual(self.status()["keep_days"], 14)

    def test_a_reload_changes_the_folder_and_a_bad_one_changes_nothing(self):
        config = self.write("config", "socket = s.sock\ndir = before\nwindow = 1000")
        with self.service("--config", config, usual=False) as service, self.spinner("shop"):
            self.reload(service, "dir = store\nwindow = 0.2\nsocket = other.sock")
            self.assertIn("the socket stays", self.log())
            eventually(self.windows, "a window in the new folder")
            self.reload(service, "window = 5\nnonsense", "config:2")
            self.assertEqual(self.status()["window_seconds"], 0.2)

    def test_a_folder_that_cannot_be_written_does_not_stop_a_reload(self):
        with self.service("--config", self.write("config", "")) as service:
            self.store.chmod(0o555)
            self.reload(service, "keep-days = 3", "reload")
            self.assertEqual(self.status()["keep_days"], 3)

    def test_settings_from_a_pipe_are_not_forgotten_at_a_reload(self):
        shell = ["bash", "-c", 'exec "$@" --config <(echo keep-days = 0)', "bash"]
        with self.service(launcher=shell) as service:
            service.send_signal(signal.SIGHUP)
            self.await_log("cannot be read twice")
            self.assertEqual(self.status()["keep_days"], 0)

    def test_running_programs_follow_the_rules(self):
        aim = "window = 0.5\n[service *]\nenabled = no\n[service sh[o]p*]\nenabled = yes\nhz = 50\n"
        for transport in ("ring", "socket"):
            env = dict(SLEEPY_TRANSPORT=transport)
            with self.service("--config", self.write("config", aim)) as service:
                with self.spinner("shop", env) as shop, self.spinner("other", env):
                    self.brief("brief")
                    self.await_rate("shop", 50)
                    self.assertEqual(self.services()["other"]["hz"], 0)
                    self.assertEqual({path.parent.name for path in self.windows()}, {"shop"})
                    self.reload(service, "window = 0.5\n[service shop]\nenabled = off")
                    self.await_rate("other", 250)
                    samples = self.services()["shop"]["samples"]
                    windows = len(self.windows("other"))
                    eventually(lambda: len(self.windows("other")) > windows, "another window")
                    self.assertEqual(self.services()["shop"]["samples"], samples)
                    self.assertEqual(finish(shop).err, "")
                self.stop(service)
            shutil.rmtree(self.store)

    def test_rules_cover_a_services_counted_calls(self):
        config = self.write("config", "[service *]\nenabled = no\n[service shop]\nenabled = yes")
        with self.service("--config", config) as service:
            for name in ("shop", "other"):
                env = dict(self.env, SLEEPY_SERVICE=name, SLEEPY_IMPORTS="sleep")
                self.scratch.run(["sleep", "0.02"], env)
            self.stop(service)
        self.assertEqual([path.parent.name for path in self.windows()], ["shop+calls"])

    def test_a_rate_above_the_kernels_tick_and_back(self):
        require_perf()
        config = self.write("config", "window = 0.3\n[service shop]\nhz = 2000")
        with self.service("--config", config) as service, self.spinner("shop") as shop:
            self.await_rate("shop", 2000, "perf")
            self.reload(service, "window = 0.3")
            self.await_rate("shop", 250)
            finish(shop)


class Systemd(ServiceTest):
    def activator(self, *flags):
        command = [
            "systemd-socket-activate",
            *flags,
            "-l",
            self.socket,
            self.scratch.bin / "sleepyd",
        ]
        return self.scratch.start([*command, "--dir", self.store])

    def test_the_first_client_starts_it_and_the_socket_outlives_it(self):
        with self.activator("--seqpacket") as service:
            self.assertIn("Listening", service.stderr.readline())
            self.brief("first")
            eventually(lambda: self.windows("first"), "the first client's window")
            self.stop(service)
        self.assertTrue(self.socket.exists())

    def test_a_socket_of_the_wrong_kind(self):
        with self.activator() as service, socket.socket(socket.AF_UNIX) as client:
            self.assertIn("Listening", service.stderr.readline())
            client.connect(str(self.socket))
            self.assertIn("ListenSequentialPacket", finish(service, 1).err)

    def test_readiness_reloading_stopping_and_the_watchdog(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(f"\0{self.dir}")
            manager.settimeout(120)
            env = dict(NOTIFY_SOCKET=f"@{self.dir}", WATCHDOG_USEC=300000)

            def next_news():
                while (news := manager.recv(100)) == b"WATCHDOG=1":
                    pass
                return news

            with self.service(env=env) as service:
                said = [manager.recv(100) for _ in range(3)]
                self.assertEqual(said, [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"])
                service.send_signal(signal.SIGHUP)
                self.assertRegex(next_news(), rb"\ARELOADING=1\nMONOTONIC_USEC=\d+\Z")
                self.assertEqual(next_news(), b"READY=1")
                service.terminate()
                self.assertEqual(next_news(), b"STOPPING=1")

    def test_systemd_accepts_the_units(self):
        for kind in ("system", "user"):
            folder = self.dir / kind
            folder.mkdir()
            for unit in (ROOT / "packaging/systemd" / kind).iterdir():
                text = unit.read_text().replace(
                    "/usr/bin/sleepyd", str(self.scratch.bin / "sleepyd")
                )
                (folder / unit.name).write_text(text.replace("/bin/kill", "/bin/true"))
            command = ["systemd-analyze", f"--{kind}", "verify", "--man=no", *folder.iterdir()]
            self.assertNotIn("sleepyd", self.scratch.run(command).err)
