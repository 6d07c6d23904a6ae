"""Threads that stay asleep cost the collector no reads, and still add up."""
from pathlib import Path

from attaching import IDLE_GAP, AttachTest, Profile, eventually, finish, go_on, status_of

THREADS = 200


class IdleThreads(AttachTest):
    def record(self, *flags):
        argv = [
            "sleepy",
            "record",
            "-q",
            "-o",
            "out.pb.gz",
            *flags,
            "--",
            "./target",
            "many",
            "meet",
        ]
        with self.waiting(argv) as sleepy:
            (collector,) = self.scratch.collectors()

            def counts():
                reads = Path(f"/proc/{collector}/io").read_text().split("syscr:")[1].split()[0]
                return int(reads), int(status_of(collector, "voluntary_ctxt_switches"))

            def reads_in_100_rounds():
                reads, rounds = counts()
                eventually(lambda: counts()[1] >= rounds + 100, "the rounds")
                return counts()[0] - reads

            eventually(lambda: reads_in_100_rounds() < THREADS / 2, "the reads to die down")
            go_on(sleepy)
            output = finish(sleepy).err
        profile = Profile(self.scratch.dir / "out.pb.gz")
        self.assert_near(profile.cpu("waking_thread", "work"), 0.2)
        return profile, output

    def test_with_blocked_time(self):
        profile, output = self.record()
        self.assert_nap(profile, output, "waking_thread", gap=IDLE_GAP)
        idle = profile.wall("idle_thread") - profile.wall("waking_thread", "idle_thread")
        (first,) = profile.label_values("tid", "main")
        self.assertAlmostEqual(idle / THREADS / profile.wall(tid=first), 1, delta=0.1)

    def test_without(self):
        self.record("--cpu-only")
