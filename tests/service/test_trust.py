"""Who is served, with whose rights, and who can read the result."""
import os
import re
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

from serving import (ALICE, BOB, Profile, ServiceTest, broker_of, children_of, eventually,
                     needs_root, require_no_yama)
from serving import SUPERUSER as ROOT

SPARE = "2147483646"
SYS_PTRACE, DAC_READ_SEARCH = 1 << 19, 1 << 2

# A client that claims a module which it never loaded, and a sample in it.
CLAIM = """
import socket, struct, sys
def record(kind, body): return struct.pack("<QIHH", 0, 0, kind, int(kind == 7)) + body
path, build_id, identity, address = sys.argv[1], bytes.fromhex(sys.argv[2]), *map(int, sys.argv[3:])
client = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
client.connect("s.sock")
client.send(record(1, struct.pack("<QIIQIIII", 0x7970656C73, 5, 1, 0, 1, 4000000, 0, 0)
                   + b"claim\\0claim\\0\\0\\0"))
client.send(record(3, struct.pack("<6QI32s", 0, 1 << 20, 0, 0, 0, identity, len(build_id), build_id)
                   + path.encode() + bytes(8)))
client.send(record(7, struct.pack("<IIQqqQ", 1, 1, 0, 4000000, 0, address)))
"""

# Asks for the status again and again, without waiting for an answer.
PESTER = """
import socket, struct, time
for count in range(10**9):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as client:
        client.connect("s.sock")
        client.send(struct.pack("<QIHHQ", 0, 24, 64, 0, 0x7970656C73))
    if count == 100:
        print(flush=True)
    time.sleep(0.001)
"""


def scramble(value):
    for _ in range(2):
        value = (value ^ value >> 31) * 0x9E3779B97F4A7C15 % 2**64
    return value ^ value >> 29


def credentials(pid):
    fields = dict(re.findall(r"(\w+):\t(.*)", Path(f"/proc/{pid}/status").read_text()))
    return set(fields["Uid"].split()), fields["Groups"].split(), int(fields["CapPrm"], 16)


def rights_below(pid):
    with suppress(OSError):
        return [credentials(child) for child in children_of(pid)]
    return []


@needs_root
class Trust(ServiceTest):
    def can_read(self, path, user):
        return self.scratch.run(["cat", path], status=None, **user).returncode == 0

    def test_a_users_collector_serves_that_user_alone(self):
        with self.service(**ALICE) as service:
            self.assertEqual(self.socket.stat().st_mode & 0o777, 0o600)
            self.socket.chmod(0o666)
            self.scratch.run(["python3", "-c", CLAIM, "/x", "", 0, 0], status=None, **BOB)
            self.await_log("it belongs to user 60002")
            done = self.scratch.run(["sleepy", "status", "--socket", self.socket], status=1, **BOB)
            self.assertIn("refused", done.err)
            self.stop(service)
        self.assertFalse(self.windows())

    def test_errors_about_other_users_name_the_cause(self):
        with self.service(**ALICE):
            done = self.scratch.run(["sleepyd", "--socket", self.socket], status=1, **BOB)
            self.assertIn("s.sock belongs to user 60001", done.err)
        self.socket.unlink()
        with self.service(launcher=["setpriv", "--bounding-set=-setuid"], **ROOT):
            self.brief("shop", **BOB)
            self.await_log("cannot become user 60002: Operation not permitted")

    def test_the_sampler_talks_to_no_other_users_collector(self):
        with self.service(**ALICE):
            self.socket.chmod(0o666)
            for user in (BOB, ROOT):
                self.assertIn("belongs to another user", self.brief("shop", **user).err)
            self.assertEqual(self.status(**ALICE)["figures"]["connections"], 0)

    def test_each_users_profiles_are_theirs_alone(self):
        self.scratch.build("steps.c")
        with self.service(**ROOT) as service:
            env = dict(self.env, SLEEPY_SERVICE="shop")
            runs = [self.scratch.run(["./steps", "rest"], env, **who) for who in (ALICE, BOB, ROOT)]
            self.stop(service)
        for run, folder, owner in zip(runs, ("@60001/", "@60002/", ""), (ALICE, BOB, ROOT)):
            (path,) = self.windows(f"{folder}shop")
            self.assertEqual(Profile(path).label_values("pid"), {run.pid})
            self.assertGreater(Profile(path).wall("rest", "main"), 0.2)
            for user in (ALICE, BOB):
                self.assertEqual(self.can_read(path, user), user is owner)
        self.assertIn("rest", self.scratch.run(["sleepy", "report", self.store], **ALICE).out)

    def test_workers_have_their_clients_rights_and_none_is_root(self):
        with self.service("--window", "0.2", **ROOT) as service:
            with self.spinner("a", **ALICE), self.spinner("r", **ROOT):
                eventually(lambda: self.windows("@60001/a") and self.windows("r"), "windows")
                workers = {min(credentials(pid)[0]): pid for pid in self.workers(service)}
                self.assertEqual(credentials(workers["60001"]), ({"60001"}, ["60003"], 0))
                limits = Path(f"/proc/{workers['60001']}/limits").read_text()
                self.assertRegex(limits, f"Max data size +{2 << 30} +{2 << 30}")
                self.assertEqual(Path(f"/proc/{workers['60001']}/environ").read_bytes(), b"")
                self.assertEqual(credentials(workers[SPARE]), ({SPARE}, [], 0))
                self.assertEqual(credentials(broker_of(workers["60001"])),
                                 ({"0", "60001"}, [], SYS_PTRACE))
                self.assertEqual(credentials(broker_of(workers[SPARE]))[2],
                                 SYS_PTRACE | DAC_READ_SEARCH)
                # Its other children, which write a window, come and go.
                eventually(lambda: ({SPARE}, [], 0) in rights_below(workers[SPARE]), "a symbolizer")
                self.assertEqual(list(self.services(**ALICE)), ["a"])
                self.assertEqual(list(self.services(**BOB)), [])
                self.assertEqual(list(self.services(**ROOT)), ["r", "a"])
                eventually(lambda: self.stored_cpu("spin_until_input", service="r"), "root's names")

    def test_a_claimed_file_is_opened_with_the_claimants_rights(self):
        build_id = bytes(range(1, 21))
        secret = self.scratch.build("steps.c", f"-Wl,--build-id=0x{build_id.hex()}", name="secret")
        symbols = self.scratch.run(["nm", secret]).out
        address = int(re.search(r"(\w+) t later_work\n", symbols)[1], 16)
        os.chown(secret, 0, 60003)
        secret.chmod(0o640)
        identity = 1
        for byte in build_id:
            identity = (identity + byte + 1) * 0x100000001B3 % 2**64
        claim = ["python3", "-c", CLAIM, secret, build_id.hex(), scramble(identity), address]
        with self.service(**ROOT) as service:
            for user in (ALICE, BOB):
                self.scratch.run(claim, **user)
            self.stop(service)
        (allowed,), (denied,) = self.stored("@60001/claim"), self.stored("@60002/claim")
        self.assertTrue(allowed.select("later_work"))
        self.assertFalse(denied.select("later_work"))
        self.assertIn("Permission denied", denied.warnings)

    def test_a_program_in_another_mount_namespace(self):
        shutil.move(self.scratch.build("steps.c"), self.dir / "hidden")
        (self.dir / "box").mkdir()
        settings = " ".join(f"{key}={value}" for key, value in self.env.items())
        script = (
            "mount -t tmpfs none box && cp hidden box/boxed && "
            f"exec setpriv --reuid 60002 --regid 60002 --clear-groups env {settings} box/boxed rest"
        )
        with self.service(**ROOT) as service:
            self.scratch.run(["unshare", "-m", "sh", "-c", script], **ROOT)
            self.stop(service)
        self.assertGreater(self.stored("@60002/boxed")[0].wall("rest", "main"), 0.2)

    def test_a_sleeper_is_taken_up_by_the_worker_that_it_would_reach(self):
        require_no_yama()
        self.scratch.build("steps.c")
        with self.scratch.start(["./steps", "meet"], self.env, stdin=-1, **ALICE) as sleeper:
            sleeper.stdout.readline()
            with self.service(**ROOT) as service:
                eventually(lambda: self.services(**ALICE).get("steps", {}).get("samples"), "it")
                self.brief("other", **ALICE)
                eventually(lambda: self.windows("@60001/other"), "her other program")
                self.assertEqual(len(self.workers(service)), 1)
                self.stop(service)
        self.assertTrue(self.stored("@60001/steps")[0].select("meet", "main"))

    def test_a_worker_has_all_of_its_clients_groups_however_many(self):
        require_no_yama()
        self.scratch.build("steps.c")
        groups = list(range(1, 65001))
        joiner = dict(ALICE, extra_groups=groups)
        with self.scratch.start(["./steps", "meet"], self.env, stdin=-1, **joiner) as sleeper:
            sleeper.stdout.readline()
            with self.service(**ROOT) as service:
                eventually(lambda: self.services(**ROOT).get("steps"), "the sleeper")
                self.brief("other", **joiner)
                eventually(lambda: self.windows("@60001/other"), "her other program")
                (worker,) = self.workers(service)
                self.assertEqual(list(map(int, credentials(worker)[1])), groups)
                with self.spinner("fewer", **dict(joiner, extra_groups=groups[:-1])):
                    eventually(lambda: len(self.workers(service)) == 2, "a second worker")

    def test_links_in_a_users_folder_lead_root_nowhere(self):
        private = self.dir / "private"
        private.mkdir(0o700)
        old = private / "20200101T000000Z-000000001.pb.gz"
        old.touch()
        os.utime(old, (0, 0))
        with self.service(**ROOT) as service:
            self.brief("first", **ALICE)
            self.await_figure("windows_written")
            self.scratch.run(["ln", "-s", private, self.store / "@60001/shop"], **ALICE)
            self.brief("shop", **ALICE)
            self.brief("shop", **BOB)
            service.send_signal(signal.SIGHUP)
            self.await_figure("write_failures")
            self.await_figure("windows_written", 2)
        self.assertEqual(list(private.iterdir()), [old])

    def test_one_user_cannot_crowd_out_another(self):
        def plant(uid, day, size):
            path = self.store / f"@{uid}/x/2020010{day}T000000Z-000000000.pb.gz"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(size))
            os.utime(path, (time.time() - 100 + day,) * 2)
            return path

        modest = plant(60002, 1, 1024)
        greedy = [plant(60001, day, 40960) for day in (2, 3, 4)]
        config = self.write("config", "max-processes = 1\nkeep-size = 100K")
        with self.service("--config", config, **ROOT) as service, self.spinner("a", **ALICE):
            self.await_figure("windows_deleted")
            self.assertEqual(
                [path.exists() for path in (modest, *greedy)], [True, False, True, True]
            )
            eventually(lambda: self.services(**ROOT), "her first program")
            self.brief("second", **ALICE)
            self.await_log("user 60001: refused")
            (worker,) = self.workers(service)
            self.scratch.run(["sh", "-c", f"kill -STOP {worker}"], **ALICE)
            with self.scratch.start(["python3", "-c", PESTER], **ALICE) as pest:
                pest.stdout.readline()
                self.assertEqual(self.status(**BOB)["figures"]["silent_workers"], 1)
            self.brief("shop", **BOB)
            eventually(lambda: self.windows("@60002/shop"), "his window")
            self.stop(service)
        self.assertTrue(self.windows("@60001/a"))
