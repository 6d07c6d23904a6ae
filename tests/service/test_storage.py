"""The store: what is kept, what is deleted, and what reads it."""
import json
import os
import time

from serving import ServiceTest, eventually

DAY = 86400


class Storage(ServiceTest):
    def plant(self, path, days_old, size=10):
        path = self.store / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"x" * size)
        os.utime(path, (time.time() - days_old * DAY,) * 2)
        self.own(self.store, path.parent, path)
        return path

    def test_age_deletes_only_its_own_files(self):
        name = "20200101T000000Z-000000001.pb.gz"
        old = [self.plant(f"shop/{name}", 4), self.plant(f"gone/{name}", 4)]
        old.append(self.plant("shop/.sleepy-1-abc.tmp", 1))
        others = (
            name,
            "shop/saved.pb.gz",
            f"shop/{name}.bak",
            f"shop/deep/{name}",
            f"my dir/{name}",
        )
        kept = [self.plant(path, 400) for path in others]
        kept += [
            self.plant("shop/20200102T000000Z-000000001.pb.gz", 2),
            self.plant(f"../x/{name}", 9),
        ]
        (self.store / "link").symlink_to(self.dir / "x")
        kept.append(self.store / "shop/20200103T000000Z-000000001.pb.gz")
        kept[-1].symlink_to(kept[-2])
        with self.service("--keep-days", "3"):
            self.await_figure("windows_deleted", 2)
            self.assertEqual(self.figure("stored_windows"), 1)
        self.assertEqual([path for path in old + kept if path.exists()], kept)
        self.assertFalse((self.store / "gone").exists())

    def test_size_deletes_the_oldest_first(self):
        planted = [
            self.plant(f"{'ab'[day % 2]}/2020010{day}T000000Z-000000000.pb.gz", 10 - day, 10240)
            for day in range(1, 10)
        ]
        with self.service("--keep-size", "40K") as service:
            self.await_figure("windows_deleted", 5)
            self.assertEqual([path for path in planted if path.exists()], planted[5:])
            self.brief("new")
            self.stop(service)
        self.assertEqual([path for path in planted if path.exists()], planted[6:])
        self.assertEqual(len(self.stored("new")), 1)

    def test_a_window_is_synced_before_it_gets_its_name(self):
        trace = self.dir / "trace"
        calls = "trace=fsync,fdatasync,rename,renameat,renameat2"
        with self.service(launcher=["strace", "-f", "-qq", "-e", calls, "-o", trace]):
            self.brief("shop")
            self.await_figure("windows_written")
        names = [line.split()[1].partition("(")[0] for line in trace.read_text().splitlines()]
        names = [name.replace("at2", "").replace("renameat", "rename") for name in names]
        self.assertEqual(
            [name for name in names if name[0].isalpha()], ["fsync", "fdatasync", "rename", "fsync"]
        )

    def test_long_names_keep_their_own_folders(self):
        with self.service() as service:
            for name in ("/" * 200 + "a", "/" * 200 + "b", "@0", "", "é" * 100):
                self.brief(name)
            self.stop(service)
        self.assertEqual(len({path.parent for path in self.windows()}), 5)
        self.assertFalse((self.store / "@0").exists())

    def test_a_store_that_is_removed_comes_back(self):
        with self.service() as service:
            self.store.rmdir()
            self.brief("shop")
            self.stop(service)
        self.assertEqual(len(self.stored("shop")), 1)

    def test_status_and_reports(self):
        with self.service("--window", "0.3"), self.spinner("shop\x1b[2J", dict(SLEEPY_HZ=100)):
            eventually(lambda: self.stored_cpu("spin_until_input") > 0.1, "some samples")
            (shop,) = self.services().values()
            self.assertEqual((shop["processes"], shop["threads"], shop["hz"]), (1, 1, 100))
            self.assertGreater(shop["samples"], 5)
            self.await_figure("stored_bytes", 100)
            text = self.scratch.run(["sleepy", "status"], dict(SLEEPY_SOCKET=self.socket)).out
            self.assertRegex(text, r"shop\\x1b\[2J +\S+ +1 +1 +100 Hz")
            self.assertRegex(text, r" 0  samples lost")
            command = "sleepy report --since 2h --by function --format json store".split()
            rows = json.loads(self.scratch.run(command).out)["rows"]
            self.assertIn("spin_until_input", [row["function"] for row in rows])

    def test_status_without_a_collector(self):
        done = self.scratch.run(["sleepy", "status", "--socket", self.socket], status=1)
        self.assertRegex(done.err, r"no collector is listening on .*s\.sock; start sleepyd\n\Z")

    def test_a_window_has_the_rate_and_kind_of_its_own_processes(self):
        with self.service("--window", "0.1"), self.spinner("shop", dict(SLEEPY_WALL=0)):
            eventually(self.services, "the program")
            self.scratch.run(["sleep", "0.02"], dict(self.env, SLEEPY_SERVICE="shop", SLEEPY_HZ=9))
            eventually(lambda: any("hz=9" in one.comments for one in self.stored()), "the other")
            eventually(lambda: "hz=9" not in self.stored()[-1].comments, "a window without it")
            self.assertEqual(self.stored()[-1].default_type, "cpu")

    def test_a_warning_stays_in_the_windows_that_it_concerns(self):
        self.scratch.build("steps.c")
        env = dict(self.env, SLEEPY_SERVICE="shop")
        with self.service("--window", "0.2"), self.spinner("shop"):
            self.scratch.run(["./steps", "hide", "rest"], env)
            eventually(lambda: any(profile.warnings for profile in self.stored()), "a warning")
            eventually(lambda: not self.stored()[-1].warnings, "a window without it")
            self.assertIn("hz=250", self.stored()[-1].comments)
