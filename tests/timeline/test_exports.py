"""The order of time in other viewers' formats. tests/systems/test_readers.py has the real ones."""
import json
from itertools import groupby

from reading import MS, SleepyTest
from timing import event_loop


class Exports(SleepyTest):
    def export(self, kind, *options):
        profile = event_loop().do(None, 500, tid=2).do('"odd\\#7', 100, tid=2, thread="<b>")
        return json.loads(self.sleepy("export", "--to", kind, "-o-", *options,
                                      self.save(profile))[0])

    def test_perfetto_has_a_slice_for_each_stay(self):
        events = self.export("perfetto")["traceEvents"]
        self.assertEqual([(it["name"], it["tid"], it["ts"] / 1000, it["dur"] / 1000)
                          for it in events if it["ph"] == "X" and it["dur"] > 20000],
                         [("main", 1, 0, 3960), ("rebuild", 1, 1200, 160),
                          ("compute", 1, 1200, 160), ("save", 1, 2560, 200),
                          ("[fsync]", 1, 2560, 200), ('"odd\\', 2, 500, 100)])
        self.assertIn({"name": "<b>"}, [it["args"] for it in events if it["ph"] == "M"])
        names = {it["name"] for it in self.export("perfetto", "--metric=cpu")["traceEvents"]}
        self.assertEqual(names & {"poll", "compute"}, {"compute"})

    def test_speedscope_is_in_order(self):
        file = self.export("speedscope")
        first, clock, found = file["profiles"][0], 0, []
        leaves = [file["shared"]["frames"][stack[1]]["name"] for stack in first["samples"]]
        for name, pairs in groupby(zip(leaves, first["weights"]), lambda pair: pair[0]):
            length = sum(weight for _, weight in pairs) / MS
            found += [(name, clock, length)] * (length > 20)
            clock += length
        self.assertEqual((found, clock), ([("rebuild", 1200, 160), ("save", 2560, 200)], 3960))

    def test_firefox_has_each_thread_in_order(self):
        first, second = self.export("firefox", "--between", "0.4,3")["threads"]
        times = first["samples"]["time"]
        self.assertEqual((times, times[0]), (sorted(times), 400))
        self.assertAlmostEqual(sum(first["samples"]["weight"]), 2600)
        self.assertEqual((second["name"], second["registerTime"], second["stringArray"][0]),
                         ("<b>", 500, '"odd\\'))
