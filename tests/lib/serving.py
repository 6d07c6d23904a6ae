"""What the tests of the service share."""
import json
import os
import unittest
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import NOBODY, ROOT, ProductTest, eventually, finish, require_perf
from profiles import Profile

__all__ = ["ROOT", "Profile", "ServiceTest", "eventually", "finish", "needs_root", "require_perf"]

HERE = Path(__file__).resolve().parents[1] / "service"
SUPERUSER = dict(user=0, group=0)
ALICE = dict(user=60001, group=60001, extra_groups=[60003])
BOB = dict(user=60002, group=60002, extra_groups=[])
needs_root = unittest.skipUnless(os.geteuid() == 0, "it takes root to be several users")


def require_no_yama():
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if scope.exists() and int(scope.read_text()):
        raise unittest.SkipTest("Yama hides processes that have not named their collector")


def children_of(pid):
    found = []
    for entry in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(entry.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(entry.parent.name))
    return found


def broker_of(worker):
    for pid in children_of(worker):
        with suppress(OSError):
            if Path(f"/proc/{pid}/comm").read_text() == "sleepyd-broker\n":
                return pid


class ServiceTest(ProductTest):
    def setUp(self):
        super().setUp()
        self.dir = self.scratch.dir
        self.store = self.dir / "store"
        self.socket = self.dir / "s.sock"
        self.env = {**self.scratch.preload, "SLEEPY_SOCKET": self.socket}

    def log(self):
        return (self.dir / "log").read_text()

    def await_log(self, text, times=1):
        eventually(lambda: self.log().count(text) >= times, f"{text!r} in the log")

    @contextmanager
    def service(self, *flags, launcher=(), usual=True, env=None, **options):
        places = ["--socket", self.socket, "--dir", self.store] if usual else []
        command = [*launcher, self.scratch.bin / "sleepyd", *places, *flags]
        with open(self.dir / "log", "w") as log:
            with self.scratch.start(command, env, stderr=log, **options) as service:
                eventually(lambda: "listening" in self.log() or service.poll(), "the service")
                self.assertIsNone(service.poll(), self.log())
                yield service

    def stop(self, service, status=0):
        service.terminate()
        finish(service, status)

    def status(self, **options):
        command = ["sleepy", "status", "--socket", self.socket, "--format", "json"]
        return json.loads(self.scratch.run(command, **options).out)

    def figure(self, name):
        return self.status()["figures"][name]

    def await_figure(self, name, least=1):
        eventually(lambda: self.figure(name) >= least, f"{name} to reach {least}")

    def services(self, **options):
        """Asks until every worker has answered in time."""

        def whole_status():
            status = self.status(**options)
            return not status["figures"]["silent_workers"] and status

        status = eventually(whole_status, "the workers to answer")
        return {service["name"]: service for service in status["services"]}

    def workers(self, service):
        found = []
        for pid in children_of(service.pid):
            with suppress(OSError):
                if b"--worker" in Path(f"/proc/{pid}/cmdline").read_bytes():
                    found.append(pid)
        return found

    def windows(self, service="*"):
        return sorted(self.store.glob(f"{service}/*.pb.gz"))

    def stored(self, service="*"):
        return [Profile(path) for path in self.windows(service)]

    def stored_cpu(self, *functions, service="*"):
        return sum(profile.cpu(*functions) for profile in self.stored(service))

    def await_more_samples(self, service):
        before = self.stored_cpu("spin_until_input", service=service)
        eventually(
            lambda: self.stored_cpu("spin_until_input", service=service) > before + 0.1, "samples"
        )

    def brief(self, name, **options):
        """Runs a short program as that service."""
        return self.scratch.run(["sleep", "0.02"], dict(self.env, SLEEPY_SERVICE=name), **options)

    def spinner(self, name, env=None, **options):
        """Computes in spin_until_input until its input ends."""
        if not (self.dir / "steps").exists():
            self.scratch.build("steps.c")
        env = {**self.env, "SLEEPY_SERVICE": name, **(env or {})}
        return self.scratch.start(["./steps", "spin"], env, stdin=-1, **options)

    def write(self, name, text):
        path = self.dir / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def own(self, *paths):
        """Gives files to the user that the product runs as."""
        for path in paths:
            if NOBODY:
                os.chown(path, NOBODY["user"], NOBODY["group"], follow_symlinks=False)
