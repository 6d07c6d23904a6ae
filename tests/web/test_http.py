"""Live profiles, metrics, and who is let in."""
import gzip
import http.client
import os
import re
import resource
import signal
import socket
import subprocess
import time
import unittest
from pathlib import Path

from fetching import AS_ROOT, NOBODY, PATIENCE, Message, WebTest, answer, basic, eventually

CPU, WALL = "/debug/pprof/profile", "/debug/pprof/wall"
SLEEP = ["sh", "-c", "echo; exec sleep 1000"]


class LiveProfiles(WebTest):
    def test_overlapping_requests_get_their_own_kind_and_service(self):
        collector = self.collector()
        spinner = self.run_in_background(collector, "busy one")
        sleeper = self.run_in_background(collector, "idle", SLEEP)
        eventually(lambda: collector.metrics()["live_services"] == 2, "both")
        asked = [collector.ask(CPU, seconds=1, service="busy one"), collector.ask(WALL, seconds=1),
                 collector.ask(WALL, seconds=0.5, service="idle"), collector.ask(CPU, seconds=1)]
        replies = [answer(connection) for connection in asked]
        busy, wall, idle, cpu = map(self.profile_of, replies)

        self.assertEqual((cpu.types, cpu.default_type), (["samples", "cpu"], "cpu"))
        self.assertEqual(cpu.label_values("state"), {"running"})
        self.assertEqual(busy.label_values("pid"), {spinner.pid})
        self.assertEqual(wall.default_type, "wall")
        self.assertGreaterEqual(wall.duration, 1)
        self.assertEqual(wall.label_values("pid"), {spinner.pid, sleeper.pid})
        self.assertEqual(idle.label_values("pid"), {sleeper.pid})
        self.assertIn("clock_nanosleep", idle.label_values("state"))

        # What Parca and pprof need.
        top = Message(gzip.decompress(replies[-1].body))
        for table in (3, 4, 5):
            ids = [entry[1] for entry in top.children(table)]
            self.assertEqual(ids, list(range(1, max(len(ids), 1) + 1)))
        self.assertTrue(all(mapping[7] for mapping in top.children(3)))
        self.assertEqual(top[12], 4 * 10**6)
        self.assertGreater(top[9], 0)

    def test_a_collector_that_was_held_up_says_how_long_it_sampled(self):
        collector = self.collector()
        self.run_in_background(collector, "idle", SLEEP)
        eventually(lambda: collector.metrics()["live_services"], "the program")
        asked = collector.ask(WALL, seconds=0.3)
        collector.metrics()
        collector.process.send_signal(signal.SIGSTOP)
        time.sleep(0.7)
        collector.process.send_signal(signal.SIGCONT)
        profile = self.profile_of(answer(asked))
        self.assertGreater(profile.wall(), 0.2)
        self.assertLess(profile.wall(), profile.duration + 0.1)

    def test_go_tool_pprof(self):
        collector = self.collector(token_file=self.write("token", "s3cret"))
        self.run_in_background(collector, "app")
        env = dict(os.environ, CGO_ENABLED="0", PPROF_TMPDIR=str(self.scratch.dir))
        for login, expected in (("me:s3cret@", "(?s)Type: cpu.*flat%"), ("", "401.*'s token")):
            said = subprocess.run(
                ["go", "tool", "pprof", "-top", "-seconds", "1", "-timeout", str(PATIENCE),
                 f"http://{login}{collector.address}"], env=env, capture_output=True, text=True)
            self.assertRegex(said.stdout + said.stderr, expected)

    def test_a_profile_of_nothing_is_valid(self):
        collector = self.collector()
        for path, kind in ((CPU, "cpu"), (WALL, "wall")):
            profile = self.profile_of(collector.get(path, seconds=0.01, service="nobody's"))
            self.assertEqual((profile.samples, profile.default_type), ([], kind))
            self.assertIn("nothing of the service nobody's", profile.warnings)

    def test_a_scraper_may_repeat_a_parameter_for_each_of_its_targets(self):
        collector = self.collector()
        for copies, status in (440, 200), (15999, 200), (16000, 414), (60000, 414):
            reply = collector.get(f"{CPU}?{'seconds=0.01&' * copies}service=web")
            self.assertEqual(reply.status, status, copies)
            if status == 200:
                self.assertIn("nothing of the service web", self.profile_of(reply).warnings)

    def test_errors_are_in_the_form_that_pprof_shows(self):
        collector = self.collector()
        replies = [(collector.get(CPU, seconds=seconds), 400, "from 0.01 to 300")
                   for seconds in ("0", "-1", "301", "1e99", "nan", "1s", "\x1b")]
        replies.append((collector.get("/debug/pprof/goroutine"), 404, "/debug/pprof/wall"))
        replies.append((collector.get("/../etc"), 404, "no such page"))
        replies.append((collector.get(CPU, method="POST"), 405, "GET"))
        for reply, status, text in replies:
            self.assertEqual((reply.status, reply.headers["X-Go-Pprof"]), (status, "1"))
            self.assertEqual(reply.headers.get_content_type(), "text/plain")
            self.assertIn(text, reply.text)
            self.assertNotIn("\x1b", reply.text)

    def test_requests_are_bounded_and_a_hang_up_frees_its_place(self):
        collector = self.collector()
        descriptors = Path(f"/proc/{collector.process.pid}/fd")
        before = len(list(descriptors.iterdir()))
        asked = [collector.ask(CPU, seconds=300) for _ in range(64)]
        self.assertEqual(collector.get("/healthz").text, "ok\n")
        self.assertEqual(collector.get(CPU, seconds=0.01).status, 503)
        for connection in asked:
            connection.close()
        eventually(lambda: collector.get(CPU, seconds=0.01).status == 200, "a free place")
        eventually(lambda: len(list(descriptors.iterdir())) <= before, "descriptors to be closed")

    def test_a_request_waits_while_descriptors_are_short(self):
        collector = self.collector()
        usual = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        limit = ["prlimit", "--pid", collector.process.pid]
        self.scratch.run([*limit, "--nofile=3:"])
        waiting = collector.ask("/healthz")
        collector.wait_for_log("cannot accept connections")
        self.scratch.run([*limit, f"--nofile={usual}:"])
        self.assertEqual(answer(waiting).status, 200)
        self.assertGreater(collector.metrics()["descriptor_shortages_total"], 0)

    def test_silent_connections_make_way(self):
        collector = self.collector()
        waiting = collector.ask(CPU, seconds=300)
        collector.get("/healthz")
        host, port = collector.address.split(":")
        silent = [self.enter(socket.create_connection((host, port))) for _ in range(200)]
        self.assertEqual(collector.get("/healthz").status, 200)
        self.assertEqual(silent[0].recv(1), b"")
        silent[-1].sendall(b"\xff not HTTP\r\n\r\n")
        collector.stop()
        reply = answer(waiting)
        self.assertEqual((reply.status, reply.text), (503, "sleepyd is stopping\n"))


class Metrics(WebTest):
    def test_the_text_is_valid_whatever_services_are_called(self):
        collector = self.collector()
        for name in ('a"b\\c\nd', "bad\udcff", "x" * 130 + "1", "x" * 130 + "2"):
            self.run_in_background(collector, name, SLEEP)
        eventually(lambda: collector.metrics()["live_processes"] == 4, "all four")
        reply = collector.get("/metrics")
        self.assertIn("version=0.0.4", reply.headers["Content-Type"])
        series, types = [], {}
        for line in reply.body.decode().splitlines():
            if declared := re.fullmatch(r"# TYPE (sleepy_[a-z_]+) (counter|gauge)", line):
                self.assertNotIn(declared[1], types)
                self.assertEqual(declared[1].endswith("_total"), declared[2] == "counter")
                types[declared[1]] = declared[2]
            elif not line.startswith("# HELP "):
                labels = r'\{service="(?:[^"\\]|\\["\\])*",uid="\d+"\}'
                self.assertRegex(line, rf"^{list(types)[-1]}({labels})? \d+$")
                series.append(line.rsplit(" ", 1)[0])
        self.assertEqual(len(series), len(set(series)))
        processes = re.findall(r'service_processes\{service="(.*)",uid.* (\d+)', reply.text)
        self.assertEqual(dict(processes),
                         {r'a\"b\\c\\x0ad': "1", r"bad\\xff": "1", "x" * 128: "2"})

    def test_series_are_bounded(self):
        collector = self.collector()
        script = "for i in $(seq 110); do SLEEPY_SERVICE=s$i sleep 1000 & done; echo; wait"
        self.run_in_background(collector, "shell", ["sh", "-c", script], SLEEPY_WALL=0)
        eventually(lambda: collector.metrics()["live_services"] == 111, "all of them")
        self.assertEqual(collector.get("/metrics").text.count("sleepy_service_threads{"), 100)


class Access(WebTest):
    def test_the_token(self):
        collector = self.collector(token_file=self.write("token", " s3cret:x\n"))
        for path in ("/", "/metrics", "/report", "/download", CPU, WALL, "/other"):
            reply = collector.get(path)
            self.assertEqual(reply.status, 401)
            self.assertIn("Basic", reply.headers["WWW-Authenticate"])
        self.assertEqual(collector.get("/healthz").status, 200)
        wrong = ["Bearer", "Bearer s3cret", "Bearer s3cret:xs3cret:x", "s3cret:x", "Basic ***",
                 basic("s3cret", "x"), basic("me", "")]
        right = ["Bearer s3cret:x", "bearer  s3cret:x", basic("", "s3cret:x"),
                 basic("me", "s3cret:x")]
        for header in wrong + right:
            reply = collector.get("/metrics", {"Authorization": header})
            self.assertEqual(reply.status, 200 if header in right else 401, header)
        self.assertNotIn("s3cret", collector.log)

    @unittest.skipUnless(NOBODY, "it takes root to be two users")
    def test_without_a_token_only_the_owner_and_root_get_profiles(self):
        ask = ("import http.client, sys\nfor path in sys.argv[2:]:\n"
               "  c = http.client.HTTPConnection(sys.argv[1]); c.request('GET', path)\n"
               "  print(c.getresponse().status)")
        paths = "/", "/download", "/report", f"{CPU}?seconds=0.01", "/metrics", "/healthz"
        collector = self.collector()
        port = collector.address.rpartition(":")[2]
        for address in collector.address, f"[::ffff:127.0.0.1]:{port}":
            def statuses(**user):
                return self.scratch.run(["python3", "-c", ask, address, *paths], **user).out.split()

            self.assertEqual(statuses(user=60001, group=60001), ["403"] * 4 + ["200"] * 2)
            self.assertNotIn("403", statuses() + statuses(**AS_ROOT))

    def test_the_host_header(self):
        collector = self.collector(hosts="one.example, *.fleet.example")
        for host, status in (("localhost:1", 200), ("one.example", 200), ("a.fleet.example", 200),
                             ("two.example", 403), ("127.0.0.1.example", 403)):
            self.assertEqual(collector.get("/healthz", {"Host": host}).status, status, host)

    def test_settings_that_are_unsafe_or_wrong_are_refused(self):
        taken = self.enter(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for complaint, settings in (
            ("needs --token-file", dict(listen="0.0.0.0:0")),
            ("needs --token-file", dict(listen=":0")),
            ("such as 127.0.0.1:6060", dict(listen="6060")),
            ("already in use", dict(listen=f"127.0.0.1:{taken}")),
            ("is empty", dict(listen="localhost:0", token_file=self.write("empty", "\n"))),
            ("one line", dict(listen="localhost:0", token_file=self.write("two", "a\nb"))),
        ):
            with self.subTest(settings):
                self.assertIn(complaint, self.refusal(**settings))

    def test_a_root_collector_needs_a_token_and_serves_all_users(self):
        self.require_root()
        self.assertIn("needs --token-file", self.refusal(AS_ROOT, listen="127.0.0.1:0"))
        collector = self.collector(options=AS_ROOT, token_file=self.write("token", "t"))
        collector.token = "t"
        pids = {self.run_in_background(collector, "app", SLEEP, user).pid for user in ({}, AS_ROOT)}
        eventually(lambda: collector.metrics()["live_services"] == 2, "both users")
        profile = self.profile_of(collector.get(WALL, seconds=0.3))
        self.assertEqual(profile.label_values("pid"), pids)

    def test_ipv6(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no ::1")
        collector = self.collector(listen="[::1]:0")
        self.assertEqual(collector.get("/healthz").status, 200)
        # The same address in two spellings: the old socket is in the new one's way.
        collector.reload(listen="127.0.0.1:0")
        mapped = collector.address.replace("127.0.0.1", "[::ffff:127.0.0.1]")
        self.assertIn("reloaded", collector.reload(listen=mapped, token_file=self.write("t", "t")))
        self.assertEqual((collector.address, collector.get("/healthz").status), (mapped, 200))

    def test_a_reload_waits_for_no_pipe(self):
        for name in "token", "other":
            os.mkfifo(self.scratch.dir / name)
            (self.scratch.dir / name).chmod(0o644)
        self.enter(self.scratch.start(["sh", "-c", "echo once >token"], user=os.geteuid()))
        settings = dict(listen="127.0.0.1:0", token_file="token")
        collector = self.collector(**settings)
        self.assertIn("reloaded", collector.reload(**settings, hosts="new"))
        self.assertIn("only at the start", collector.reload(**dict(settings, token_file="other")))
        self.assertEqual(collector.get("/metrics").status, 401)
        collector.token = "once"
        self.assertEqual(collector.get("/metrics", {"Host": "new"}).status, 200)

    def test_reloads(self):
        collector = self.collector()
        first, waiting = collector.address, collector.ask(CPU, seconds=300)
        collector.get("/healthz")
        collector.reload(listen="127.0.0.1:0", token_file=self.write("token", "new"))
        self.assertEqual((collector.address, collector.get("/metrics").status), (first, 401))
        collector.token = "new"
        self.assertIn("missing", collector.reload(listen="127.0.0.2:0", token_file="missing"))
        self.assertEqual((collector.address, collector.get("/metrics").status), (first, 200))

        collector.reload(listen="127.0.0.2:0")
        self.assertEqual(collector.get("/healthz").status, 200)
        self.assertRaises(ConnectionRefusedError, http.client.HTTPConnection(first).connect)
        collector.reload()
        self.assertRaises(ConnectionRefusedError,
                          http.client.HTTPConnection(collector.address).connect)
        self.assertEqual(answer(waiting).status, 503)
        collector.reload(listen=first)
        self.assertEqual((collector.address, collector.get("/healthz").status), (first, 200))


class Libraries(WebTest):
    def test_they_are_not_linked(self):
        linked = subprocess.check_output(["ldd", self.scratch.bin / "sleepyd"], text=True)
        self.assertIn("libc.so", linked)
        self.assertNotRegex(linked, "microhttpd|curl")

    def test_one_that_cannot_be_loaded_is_named_by_its_package(self):
        for name in ("libmicrohttpd.so.12", "libcurl.so.4"):
            self.write(f"broken/{name}", "")
        env = dict(LD_LIBRARY_PATH=self.scratch.dir / "broken")
        self.assertIn("package libmicrohttpd12", self.refusal(env=env, listen="127.0.0.1:0"))
        self.assertIn("package libcurl4", self.refusal(env=env, push="http://127.0.0.1:0"))
