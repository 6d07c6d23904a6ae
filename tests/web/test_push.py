"""--push, against the mock of Pyroscope."""
import os
import signal
import socket
import struct
import subprocess
import time

import pytest
from fetching import AS_ROOT, NOBODY, SECOND, WebTest, Window, basic, eventually
from pyroscope import DROP, HANG, Pyroscope

PERIOD = 4 * 10**6
WORK = ["sh", "-c", "i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done; sleep 0.05"]


def recent(age=120):
    return Window(time.time_ns() - age * SECOND)


def small(age=120):
    return recent(age).ran(["work", "main"], 3).waited(["read", "main"], 5, "read")


class PushTest(WebTest):
    def setUp(self):
        super().setUp()
        self.server = self.enter(Pyroscope())
        self.addCleanup(lambda: self.assertEqual(self.server.violations, []))

    def pusher(self, **settings):
        self.settings = {"listen": "127.0.0.1:0", "push": self.server.url, **settings}
        return self.collector(**self.settings)

    def spool(self, window, service=b"app", content=None):
        """The layout, spelled out: what one version leaves, the next must send."""
        header = struct.pack("<8s5I", b"sleepy1", 0, 0, 0, 0, len(service)) + service
        name = f"store/.push/{window.start}-7-1.window"
        return self.write(name, header + (content or window.gzipped()))

    def waiting(self):
        return list(self.store.glob(".push/*.window"))

    def drain(self):
        eventually(lambda: not self.waiting(), "the spool to empty")

    def work(self, collector, service="app", options=None, **env):
        self.scratch.run(WORK, dict(collector.env, SLEEPY_SERVICE=service, **env), **options or {})

    def counts(self, collector):
        self.drain()
        figures = collector.metrics()
        names = ("windows_pushed", "push_failures", "pushes_abandoned")
        return tuple(figures[f"{name}_total"] for name in names)


class Content(PushTest):
    def setUp(self):
        super().setUp()
        self.server.open()

    def test_what_is_pushed_equals_what_is_stored(self):
        collector = self.pusher(window=0.1)
        self.work(collector, SLEEPY_LABELS="zone=eu")
        self.work(collector, "no-wall", SLEEPY_WALL=0)
        collector.stop()
        self.pusher()
        self.drain()
        for kind in ("cpu", "wall"):
            stored = sum(profile.total(kind) for profile in self.scratch.stored("app"))
            self.assertGreater(stored, 0)
            self.assertEqual(sum(self.server.by_leaf(kind, "app").values()), stored)
        self.assertEqual({labels["zone"] for _, labels, _ in self.server.samples("cpu", "app")},
                         {"eu"})
        self.assertEqual(self.server.accepted[0].labels,
                         dict(hostname=socket.gethostname(),
                              uid=str(NOBODY.get("user", os.getuid()))))
        self.assertEqual({part.kind for part in self.server.accepted if part.app == "no-wall"},
                         {"cpu"})

    def test_names_and_labels_are_made_fit(self):
        odd = {"a.b": "dot", "a-b": "dash", "9th": "x", "__name__": "y", "service_name": "z",
               "uid": "me", "long": "x" + "é" * 2000, "K" * 3000: "v"}
        many = {f"z{number:03}": "v" for number in range(120)}
        window = recent()
        for number in range(100):
            window.ran(["work"], 1, thread=f"pool-{number}", tid=number, request=f"r{number}",
                       **odd, **many)
        self.spool(window, b"caf\xe9 {a=b},&c/d.e")
        self.assertEqual(self.counts(self.pusher()), (1, 0, 0))
        self.assertEqual({part.app for part in self.server.accepted}, {"caf___a_b___c/d.e"})
        self.assertEqual(self.server.accepted[0].labels["service_folder"],
                         "caf%E9%20%7Ba%3Db%7D%2C%26c%2Fd.e")
        [(_, labels, time_ns)] = self.server.samples("cpu")
        self.assertEqual(time_ns, 100 * PERIOD)
        expected = dict(process="app", thread="pool-N", state="running", a_b="dash", label_9th="x",
                        label___name__="y", label_service_name="z", label_uid="me", z000="v",
                        long="x" + "é" * 1023)
        self.assertLessEqual(expected.items(), labels.items())
        self.assertNotIn("request", labels)

    @pytest.mark.large
    def test_large_windows_are_split_and_paced(self):
        window = recent()
        for number in range(16500):
            window.waited([f"leaf{number % 150}", f"caller{number // 150}"], 1, "read")
        for number in range(300):
            window.waited([f"{number}<{'T' * 10000}>"], 2, "read")
        window.waited(["huge" * 300000], 7, "read")
        window.waited(["deep"] + ["again"] * 1500 + ["main"], 3, "read")
        self.spool(window)
        self.assertEqual(self.counts(self.pusher()), (1, 0, 0))
        totals = self.server.by_leaf("wall")
        self.assertEqual(sum(totals.values()), (16500 + 600 + 7 + 3) * PERIOD)
        self.assertEqual(totals["[frames omitted]"], 7 * PERIOD)
        [deep] = [stack for stack, _, _ in self.server.samples("wall") if stack[0] == "deep"]
        self.assertEqual((len(deep), deep[-1], deep.count("[frames omitted]")), (1000, "main", 1))

    def test_what_would_be_refused_is_not_sent(self):
        for age in (3700, -3600, 3000):
            self.spool(small(age))
        self.spool(recent(200), content=b"\x1f\x8b not a profile")
        self.write(f"store/.push/{recent(300).start}-7-1.window", "cut")
        self.assertEqual(self.counts(self.pusher()), (1, 0, 4))
        self.assertEqual(len(self.server.arrivals), 2)

    def test_a_root_collector_tells_users_apart(self):
        self.require_root()
        collector = self.collector(options=AS_ROOT, push=self.server.url,
                                   token_file=self.write("token", "t"))
        self.work(collector)
        self.work(collector, options=AS_ROOT)
        eventually(lambda: len({part.labels["uid"] for part in self.server.accepted}) == 2, "both")
        status = (self.store / ".push").stat()
        self.assertEqual((status.st_uid, status.st_mode & 0o777), (0, 0o700))


class Faults(PushTest):
    def test_passing_trouble_is_retried_after_longer_and_longer_waits(self):
        self.server.plan += [408, 429, 200, 503]
        self.server.open()
        self.spool(small())
        collector = self.pusher()
        self.assertEqual(self.counts(collector), (1, 3, 0))
        first, second, third, *_ = self.server.arrivals
        self.assertGreaterEqual(second - first, 0.5)
        self.assertGreaterEqual(third - second, 1)
        self.assertEqual([part.kind for part in self.server.accepted], ["cpu", "wall"])
        self.assertEqual(collector.log.count("cannot push"), 1)
        self.assertIn("works again", collector.log)

    def test_retry_after_is_obeyed(self):
        self.server.plan.append(429)
        self.server.retry_after = 1
        self.server.open()
        self.spool(small())
        self.assertEqual(self.counts(self.pusher()), (1, 1, 0))
        self.assertGreaterEqual(self.server.arrivals[1] - self.server.arrivals[0], 1)

    def test_other_refusals_are_final(self):
        blame = "pushing: " * 50 + "\ninvalid_argument: no\n"
        self.server.plan += [400, 401, 413, (422, blame), 302]
        self.server.open()
        for age in range(100, 104):
            self.spool(small(age))
        self.assertEqual(self.counts(self.pusher()), (1, 5, 3))
        self.assertEqual(len(self.server.arrivals), 8)

    def test_an_outage_behind_a_422_loses_nothing(self):
        self.server.plan += [(422, "unavailable: no ingester"), (422, "deadline_exceeded")]
        self.server.open()
        for age in range(100, 104):
            self.spool(small(age))
        self.assertEqual(self.counts(self.pusher()), (4, 2, 0))

    def test_a_part_is_retried_ten_times(self):
        self.server.plan += [500] * 10 + [DROP]
        self.server.open()
        self.spool(small())
        collector = self.pusher()
        # A reload ends the back-off.
        eventually(lambda: collector.reload(**self.settings) and not self.waiting(), "the end")
        self.assertEqual(self.counts(collector), (0, 11, 1))
        self.assertEqual([part.kind for part in self.server.accepted], ["wall"])

    def test_windows_outlast_an_outage_and_a_crash(self):
        collector = self.pusher()
        self.work(collector)
        collector.wait_for_log("wait on disk")
        self.assertEqual(collector.metrics()["unsent_windows"], 1)
        [window] = self.waiting()
        self.assertEqual((window.parent.stat().st_mode | window.stat().st_mode) & 0o077, 0)
        [stored] = eventually(self.scratch.stored, "the window")
        report = self.scratch.run("sleepy export --to folded --metric cpu -o - store".split())
        self.assertEqual(sum(int(line.split()[-1]) for line in report.out.splitlines()),
                         stored.total("cpu"))
        collector.process.send_signal(signal.SIGKILL)
        collector.process.wait()
        self.server.open()
        self.assertEqual(self.counts(self.pusher()), (1, 0, 0))
        self.assertEqual(sum(self.server.by_leaf("cpu").values()), stored.total("cpu"))

    def test_a_hanging_server_holds_up_nothing_and_no_part_is_repeated(self):
        self.server.plan += [200, HANG]
        self.server.open()
        self.spool(small())
        collector = self.pusher()
        eventually(lambda: len(self.server.arrivals) == 2, "the second part")
        self.run_in_background(collector, "open")
        self.work(collector, "ended")
        eventually(lambda: len(self.waiting()) == 2, "a window beside the hanging one")
        collector.stop()
        self.assertEqual((len(self.waiting()), len(self.server.arrivals)), (3, 2))
        self.assertIn("3 unsent windows stay", collector.log)
        self.pusher()
        self.drain()
        self.assertEqual(self.server.by_leaf("cpu", "app"), {"work": 3 * PERIOD})
        self.assertEqual(self.server.by_leaf("wall", "app"), dict(work=3 * PERIOD, read=5 * PERIOD))
        self.assertEqual({part.app for part in self.server.accepted}, {"app", "open", "ended"})

    def test_windows_that_wait_in_memory_leave_descriptors_for_the_store(self):
        self.write("store/.push", "")
        collector = self.pusher(window=0.02)
        self.scratch.run(["prlimit", "--pid", collector.process.pid, "--nofile=48:"])
        self.run_in_background(collector, "app")
        collector.wait_for_log("no room for it to wait")
        stored = len(list(self.store.glob("app/*.pb.gz")))
        eventually(lambda: len(list(self.store.glob("app/*.pb.gz"))) > stored + 3, "more windows")
        self.assertNotIn("lost a window", collector.log)

    def test_a_spool_that_cannot_be_written_is_logged_and_tried_again(self):
        self.server.open()
        obstacle = self.write("store/.push", "")
        collector = self.pusher()
        self.work(collector)
        eventually(lambda: collector.metrics()["unsent_windows"] == 1, "the window")
        self.assertIn("cannot keep windows for pushing", collector.log)
        obstacle.unlink()
        collector.reload(**self.settings)
        eventually(lambda: len(self.server.accepted) == 2, "both parts")


class Settings(PushTest):
    def test_tls_login_and_tenant(self):
        key, certificate = self.scratch.dir / "key.pem", self.scratch.dir / "certificate.pem"
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1",
             "-keyout", key, "-out", certificate], check=True, capture_output=True)
        self.server.open(certificate, key)
        self.server.path = "/prefix/ingest"
        self.server.required_headers = {"Authorization": basic("me", "s3cret word"),
                                        "X-Scope-OrgID": "team-a"}
        self.spool(small())
        collector = self.pusher(push=f"{self.server.url}/prefix/", push_user="me",
                                push_password_file=self.write("password", "s3cret word\n"),
                                push_tenant="team-a")
        collector.wait_for_log("certificate")
        self.assertEqual(self.server.arrivals, [])
        collector.reload(**self.settings, push_ca_file=self.write("ca", certificate.read_text()))
        self.drain()
        self.assertEqual(len(self.server.accepted), 2)
        self.assertNotIn("s3cret", collector.log)

    def test_a_login_in_the_url_is_used_and_not_logged(self):
        self.server.plan += [503, 401]
        self.server.required_headers = {"Authorization": basic("me", "s3cret@")}
        self.server.open()
        self.spool(small())
        url = self.server.url.replace("//", "//me:s3cret%40@") + "/ingest?key=s3cret"
        collector = self.pusher(push=url)
        self.assertEqual(self.counts(collector), (0, 2, 1))
        self.assertEqual(len(self.server.accepted), 1)
        self.assertIn("401: check the user, password and tenant", collector.log)
        self.assertNotIn("s3cret", collector.log)

    def test_bad_settings_are_named(self):
        for complaint, settings in (
            ("takes a URL", dict(push="ftp://me:s3cret@127.0.0.1")),
            ("takes a URL", dict(push="127.0.0.1:s3cret")),
            ("tenant", dict(push_tenant="a b")),
            ("needs a user", dict(push_password="s3cret")),
            ("cannot open", dict(push_user="me", push_password_file="missing")),
            ("no certificate", dict(push_ca_file=self.write("ca", "text"))),
        ):
            with self.subTest(settings):
                said = self.refusal(**{"push": self.server.url, **settings})
                self.assertIn(complaint, said)
                self.assertNotIn("s3cret", said)

    def test_a_reload_turns_it_on_and_a_bad_one_changes_nothing(self):
        self.server.open()
        collector = self.collector()
        collector.reload(push=self.server.url)
        collector.reload(push="nonsense")
        self.work(collector)
        eventually(lambda: len(self.server.accepted) == 2, "both parts")
