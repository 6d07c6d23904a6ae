"""Runs sleepyd with a config file, and talks to it on loopback."""
import base64
import gzip
import http.client
import os
import re
import signal
import time
from contextlib import ExitStack, closing
from pathlib import Path
from urllib.parse import urlencode

from harness import NOBODY, PATIENCE, ProductTest, eventually, finish  # noqa: F401
from profiles import Message, Profile  # noqa: F401
from reading import Recording

HERE = Path(__file__).resolve().parents[1] / "web"
SPIN = ["sh", "-c", "echo; while :; do :; done"]
SECOND = 10**9
AS_ROOT = dict(user=0, group=0)


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


class Window(Recording):
    """A stored window, made by hand."""

    def __init__(self, start, seconds=60):
        super().__init__()
        self.start = start
        self.body = bytearray(self.body)
        self.add(9, start)
        self.add(10, seconds * SECOND)

    def gzipped(self):
        return gzip.compress(self.plain(), 1)


class Collector:
    def __init__(self, test, settings, env, options):
        self.scratch = test.scratch
        self.log_file = self.scratch.dir / "log"
        self.token = None
        self.configure(settings)
        socket = self.scratch.dir / "service.sock"
        self.env = {**self.scratch.preload, "SLEEPY_SOCKET": socket}
        argv = ["sleepyd", "--socket", socket, "--dir", "store", "--config", "sleepyd.conf"]
        with self.log_file.open("w") as log:
            self.process = test.enter(self.scratch.start(argv, env, stderr=log, **options))

    def configure(self, settings):
        lines = [f"{key.replace('_', '-')} = {value}\n" for key, value in settings.items()]
        (self.scratch.dir / "sleepyd.conf").write_text("".join(lines))

    def reload(self, **settings):
        """Returns the line in which it says how that went."""
        before = len(self.log)
        self.configure(settings)
        self.process.send_signal(signal.SIGHUP)
        return eventually(lambda: re.search(".*reload.*", self.log[before:]), "the reload")[0]

    @property
    def log(self):
        return self.log_file.read_text()

    def wait_for_log(self, text):
        def has_come():
            has_ended = self.process.poll() is not None
            assert text in self.log or not has_ended, self.log
            return text in self.log

        eventually(has_come, f"{text!r} in the log")

    @property
    def address(self):
        return re.findall(r"serving HTTP on http://(\S+)/", self.log)[-1]

    def ask(self, path, headers=None, method="GET", **arguments):
        """Sends a request, and returns the connection."""
        headers = {"Authorization": self.token and f"Bearer {self.token}", **(headers or {})}
        connection = http.client.HTTPConnection(self.address, timeout=PATIENCE)
        connection.request(
            method,
            f"{path}?{urlencode(arguments, errors='surrogateescape')}" if arguments else path,
            headers={name: value for name, value in headers.items() if value},
        )
        return connection

    def get(self, *request, **arguments):
        return answer(self.ask(*request, **arguments))

    def metrics(self):
        lines = self.get("/metrics").text.splitlines()
        pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        return {series.removeprefix("sleepy_"): int(value) for series, value in pairs}

    def stop(self):
        self.process.terminate()
        finish(self.process)


def answer(connection):
    with closing(connection):
        reply = connection.getresponse()
        reply.body = reply.read()
        reply.text = reply.body.decode(errors="replace")
        return reply


class WebTest(ProductTest):
    def setUp(self):
        super().setUp()
        self.store = self.scratch.dir / "store"
        stack = ExitStack()
        self.addCleanup(stack.close)
        self.enter = stack.enter_context

    def collector(self, env=None, options=None, **settings):
        collector = Collector(self, {"listen": "127.0.0.1:0", **settings}, env, options or {})
        collector.wait_for_log("listening")
        return collector

    def refusal(self, options=None, env=None, **settings):
        """What a collector says when it does not start."""
        collector = Collector(self, settings, env, options or {})
        self.assertIn(finish(collector.process, None).returncode, (1, 2))
        return collector.log

    def require_root(self):
        if os.geteuid() != 0:
            self.skipTest("a root collector takes root")

    def write(self, path, content, uid=NOBODY.get("user")):
        """A file that only its owner, by default the collector's user, can read."""
        path = self.scratch.dir / path
        new = [folder for folder in path.parents if not folder.exists()]
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        path.chmod(0o600)
        for owned in (path, *new) if uid is not None else ():
            os.chown(owned, uid, uid)
        return path

    def run_in_background(self, collector, service, argv=SPIN, options=None, **env):
        """The program prints a line when it has started."""
        env = dict(collector.env, SLEEPY_SERVICE=service, **env)
        process = self.enter(self.scratch.start(argv, env, **(options or {})))
        process.stdout.readline()
        return process

    def profile_of(self, reply):
        self.assertEqual(reply.status, 200, reply.text)
        self.assertEqual(reply.headers["Content-Type"], "application/octet-stream")
        return Profile(self.write("reply.pb.gz", reply.body))


def window_name(start):
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(start // SECOND))
    return f"{stamp}-{start % SECOND:09}.pb.gz"
