"""Heaps under sleepyd: windows, scrapes and pushes."""
import json

from attaching import go_on
from fetching import WebTest, eventually, finish
from holding import EXACT, MIB, build_holder, mebibytes
from pyroscope import MEMORY, Pyroscope


class Service(WebTest):
    def hold(self, collector, steps):
        argv = [build_holder(self.scratch), *steps.split()]
        holder = self.enter(self.scratch.start(argv, dict(collector.env, **EXACT), stdin=-1))
        holder.stdout.readline()
        return holder

    def await_windows(self, count):
        before = len(self.scratch.stored("holder"))
        eventually(lambda: len(self.scratch.stored("holder")) >= before + count, "windows")

    def total(self, metric, *flags):
        command = ["sleepy", "report", "--format=json", "--metric", metric, *flags, "store"]
        return round(json.loads(self.scratch.run(command).out)["total"] / MIB)

    def test_what_is_held_does_not_add_up_over_windows(self):
        collector = self.collector(window=1)
        self.scratch.run(["sleep", "0.05"], dict(collector.env, SLEEPY_SERVICE="a_plain_one"))
        holder = self.hold(collector, "large meets frees_by_name meets")
        self.await_windows(2)
        collector.get("/debug/pprof/heap")  # It cuts a window's samples in two.
        go_on(holder)
        self.await_windows(2)
        self.assertEqual({mebibytes(window, "inuse_space", "large")
                          for window in self.scratch.stored("holder")[1:]}, {80})
        self.assertEqual([self.total(metric) for metric in ("inuse_space", "peak_space")], [80, 88])
        self.assertEqual(self.total("alloc_space"), 88)
        self.assertEqual(self.total("inuse_space", "--since=1.5s"), 80)

    def test_scrapes_have_what_was_allocated_since_the_start(self):
        collector = self.collector()
        holder = self.hold(collector, "large meets frees_by_name meets")
        eventually(lambda: collector.metrics()["live_services"], "the program")
        heap = self.profile_of(collector.get("/debug/pprof/heap"))
        self.assertEqual((heap.types, heap.default_type), (MEMORY, "inuse_space"))
        self.assertEqual(mebibytes(heap, "inuse_space"), 80)
        go_on(holder)
        allocs = self.profile_of(collector.get("/debug/pprof/allocs"))
        self.assertEqual(allocs.default_type, "alloc_space")
        self.assertEqual([mebibytes(allocs, metric) for metric in MEMORY[1::2]], [88, 80])
        recent = self.profile_of(collector.get("/debug/pprof/allocs", seconds=0.1))
        self.assertEqual(mebibytes(recent, "alloc_space"), 0)
        nothing = self.profile_of(collector.get("/debug/pprof/heap", service="other"))
        self.assertIn("SLEEPY_HEAP=1", nothing.warnings)

    def test_memory_is_pushed_apart(self):
        server = self.enter(Pyroscope())
        server.open()
        finish(self.hold(self.collector(push=server.url), "large meets"))
        (pushed,) = eventually(
            lambda: [one for one in server.accepted if one.kind == "inuse_space"], "the push")
        self.assertEqual(sum(value for stack, _, value in pushed.samples if "large" in stack),
                         80 * MIB)
        self.assertEqual(server.violations, [])
