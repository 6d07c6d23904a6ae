"""The sums by the hour and the day: they give what their windows would, whatever happens."""
import gzip
import json
import os
import random
import shutil
import signal
import time
import zlib

from fetching import SECOND, Collector, Message, Window, window_name
from reading import field
from serving import ALICE, ROOT, SUPERUSER, Profile, ServiceTest, eventually, finish, needs_root

HOUR, DAY = 3600, 86400
STEP = 600  # Between windows, of which there are three days.
FIRST = (int(time.time()) // DAY - 5) * DAY
STARTS = range(FIRST, FIRST + 3 * DAY, STEP)
SUMS = 3 * 24 - 1 + 2  # The oldest hour and day get none.
WITHIN = ["--since", f"@{FIRST + 5 * HOUR + 3 * STEP}.2", "--until", f"@{FIRST + 61 * HOUR}.4"]


def made_by_hand(start):
    """As the first release wrote them, without a timeline."""
    window = Window(start * SECOND)
    window.add(13, window.string("service=shop"))
    number = (start - FIRST) // STEP
    window.ran([f"hour{number // 6}", "main"], 1 + number % 7, tid=number + 1, thread="worker")
    return window.waited(["read", "main"], 5, "read", tid=5000).gzipped()


def moved(plain, start):
    (old,) = Message(plain).fields[1016]
    new = old[:-4] + field(4, start * SECOND)
    new += zlib.crc32(new).to_bytes(4, "little")
    return gzip.compress(
        plain.replace(field(1016, old), field(1016, new)) + field(9, start * SECOND), 1)


class Sums(ServiceTest):
    def plant(self, content=made_by_hand, starts=STARTS, folder="shop", owner=None):
        for start in starts:
            path = self.store / folder / window_name(start * SECOND)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content(start))
            os.utime(path, (start + 60,) * 2)
            if owner:
                for owned in path, *path.parents[:2]:
                    os.chown(owned, owner, owner)
            else:
                self.own(self.store, path.parent, path)

    def plant_recorded(self):
        """Threads that wait for each other, and some that are idle, in turn."""
        self.scratch.build(ROOT / "tests/waits/programs/locks.c")
        self.scratch.build("lives.c")
        with self.service() as service:
            for command in ["./locks", "mutex", "sleep", 5000], ["./lives"]:
                self.scratch.run(command, dict(self.env, SLEEPY_SERVICE="shop"))
                eventually(lambda: not self.services(), "the window's end")
            self.stop(service)
        plain = [gzip.decompress(path.read_bytes()) for path in self.windows()]
        shutil.rmtree(self.store)
        self.plant(lambda start: moved(plain[start // STEP % len(plain)], start))

    def sums(self):
        return sorted(self.store.rglob(".*.sum"))

    def make_sums(self, *flags, count=SUMS, **options):
        with self.service(*flags, **options) as service:
            eventually(lambda: len(self.sums()) == count, "the sums")
            self.stop(service)

    def ask(self, *arguments, paths=None):
        done = self.scratch.run(["sleepy", *arguments, "--format=json", *(paths or [self.store])])
        return json.loads(done.out)

    def samples(self, *arguments):
        return self.ask("report", *arguments)["samples"]

    def opened(self, *arguments):
        """How many windows, and how many sums."""
        trace = self.scratch.run(["strace", "--successful-only", "--trace=open,openat", "sleepy",
                                  *arguments, self.store]).err
        return trace.count('.pb.gz"'), trace.count('.sum"')

    def test_they_give_what_their_windows_would(self):
        self.plant_recorded()
        questions = [(*question, *span) for span in ([], WITHIN) for question in (
            ["report", "--by=line"], ["report", "--by=function", "--metric=elapsed"],
            ["report", "--by=line", "--metric=work"], ["report", "--by=state", "--thread=polls"],
            ["waits"])]

        def figures(*question, **source):
            answer = self.ask(*question, **source)
            return answer.get("samples"), sorted(
                (row.get("function", ""), row.get("line") or 0, row["total"])
                for row in answer["rows"])

        self.make_sums()
        for question in questions:
            with self.subTest(question):
                self.assertEqual(figures(*question), figures(*question, paths=self.windows()))

    def test_a_long_range_opens_few_files(self):
        self.plant()
        before = self.ask("report", "--by=function")
        self.make_sums()
        self.assertEqual(self.ask("report", "--by=function"), before)
        self.assertEqual(self.opened("report"), (6, 23 + 2))
        self.assertEqual(self.opened("report", *WITHIN)[1], 18 + 1 + 13)
        self.assertEqual(self.opened("report", "--since", f"@{FIRST + 2 * DAY}")[1], 0)

    def test_a_sum_is_a_pprof_file(self):
        self.plant()
        self.make_sums()
        day = time.strftime("%Y%m%d", time.gmtime(FIRST + DAY))
        (path,) = self.store.glob(f"shop/.{day}-*.sum")
        windows = [Profile(window) for window in self.store.glob(f"shop/{day}T*")]
        self.assertEqual(Profile(path).total("wall"), sum(one.total("wall") for one in windows))
        self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertIn("hour24", self.scratch.run(["sleepy", "report", "--top=0", path]).out)

    def test_a_thread_can_be_asked_for(self):
        self.plant()
        self.make_sums()
        for flags in ["--thread=201"], ["--label=tid=201"]:
            self.assertEqual(self.samples(*flags), 1 + 200 % 7)
        self.assertEqual(len(self.ask("report", "--by=thread")["rows"]), len(STARTS) + 1)
        self.assertEqual(self.samples("--thread=worker"), self.samples() - 5 * len(STARTS))

    def test_a_window_that_comes_or_goes_and_a_damaged_sum(self):
        self.plant()
        self.make_sums()
        before = self.samples()
        self.windows()[203].unlink()
        self.plant(starts=[FIRST + 350 * STEP + 1])
        expected = before - (6 + 203 % 7) + (6 + 350 % 7)
        self.assertEqual(self.samples(), expected)
        old = set(self.sums())
        with self.service():
            eventually(lambda: len(set(self.sums()) - old) == 4, "new sums")
            self.assertEqual(len(self.sums()), SUMS)
        for path in self.sums()[::2]:
            path.write_bytes(path.read_bytes()[:100])
        self.assertEqual(self.samples(), expected)

    def test_an_hour_with_a_damaged_window_gets_none(self):
        self.plant()
        damaged = self.windows()[200]
        damaged.write_bytes(b"\0 damaged")
        with self.service():
            self.await_log(damaged.name, 2)
            eventually(lambda: len(self.sums()) == SUMS - 2, "the others")

    def test_kills_lose_nothing(self):
        self.plant()
        expected, contents = self.samples(), [path.read_bytes() for path in self.windows()]
        for _ in range(6):
            with self.service() as service:
                time.sleep(random.uniform(0, 0.1))
                os.killpg(service.pid, signal.SIGKILL)
                finish(service, None)
            self.assertEqual(self.samples(), expected)
        self.make_sums()
        self.assertEqual(self.samples(), expected)
        self.assertEqual([path.read_bytes() for path in self.windows()], contents)

    def test_they_follow_retention(self):
        self.plant()
        self.make_sums()
        days = (time.time() - FIRST - 1.52 * DAY) / DAY
        self.make_sums("--keep-days", days, count=35 + 1)
        self.assertEqual(self.samples(), sum(one.total("samples") for one in self.stored()))
        limit = sum(path.stat().st_size for path in self.windows())
        with self.service("--keep-size", limit):
            self.await_figure("windows_deleted")
            kept = self.windows() + self.sums()
            self.assertLessEqual(sum(path.stat().st_size for path in kept), limit)
        with self.service("--keep-days", 1):
            eventually(lambda: not (self.store / "shop").exists(), "the last one to go")

    def test_the_page_of_a_long_range(self):
        self.plant_recorded()
        self.make_sums()
        self.windows()[200].write_bytes(b"\0 not read")
        self.enter = self.enterContext
        collector = Collector(self, dict(listen="127.0.0.1:0"), None, {})
        collector.wait_for_log("listening")
        reply = collector.get("/report", service="shop", since="14d")
        self.assertEqual(reply.status, 200, reply.text)
        self.assertIn("locks.c", reply.text)
        self.assertNotIn(self.windows()[200].name, reply.text)

    @needs_root
    def test_a_users_sums_are_that_users(self):
        self.plant(folder=f"@{ALICE['user']}/shop", owner=ALICE["user"])
        self.make_sums(**SUPERUSER)
        owners = {(file.st_uid, file.st_mode & 0o077) for file in map(os.stat, self.sums())}
        self.assertEqual(owners, {(ALICE["user"], 0)})
