"""What `sleepy report` reads, merges and refuses."""
import gzip

import pytest
from reading import MS, Pprof, SleepyTest, field, message, varint


def small(milliseconds=4):
    return Pprof().sample(["work#3", "main#9"], 1, milliseconds * MS)


class OtherProducers(SleepyTest):
    def test_plain_gzipped_and_several_members_read_alike(self):
        plain = small().plain()
        for content in (plain, gzip.compress(plain),
                        gzip.compress(plain[:21]) + gzip.compress(plain[21:])):
            self.assertEqual(self.totals(self.save(content))["work"], (4 * MS, 4 * MS))

    def test_a_pipe(self):
        out, _ = self.sleepy("report", "/dev/stdin", stdin=small().gzipped())
        self.assertIn("app.c:3", out)

    def test_inlined_calls_become_frames(self):
        profile = Pprof()
        profile.sample([profile.location("inner#1", "outer#2"), "main#3"], 1, 5)
        self.assertEqual(self.totals(self.save(profile)),
                         {"inner": (5, 5), "outer": (5, 0), "main": (5, 0)})

    def test_bare_addresses_are_named_by_module_and_offset(self):
        profile = Pprof()
        library = profile.mapping("/lib/libz.so.1", 0x7000, 0x9000, 0x2000)
        profile.sample([profile.location(mapping=library, address=0x7010),
                        profile.location(mapping=999, address=0xABC)], 1, 5)
        self.assertEqual(list(self.totals(self.save(profile))), ["libz.so.1+0x2010", "0xabc"])

    def test_the_default_metric_is_the_named_one_or_the_last(self):
        profile = small()
        self.assertEqual(self.json(self.save(profile))["metric"], "cpu")
        profile.add(14, profile.string("samples"))
        self.assertEqual(self.json(self.save(profile))["metric"], "samples")

    def test_empty_stacks_negative_values_and_bad_bytes(self):
        profile = Pprof().sample([], 1, 10).sample(["caf\udce9"], 1, -4)
        path = self.save(profile)
        self.assertEqual(self.json(path)["total"], 6)
        self.assertEqual(self.totals(path), {"caf\ufffd": (-4, -4)})


class Merging(SleepyTest):
    def test_files_and_folders_add_up(self):
        self.save(small(1), "runs/a.pb.gz")
        self.save(small(2), "runs/older/b.pb.gz")
        self.save(b"notes", "runs/README")
        self.save(small(100), "runs/.hidden/c.pb.gz")
        totals = self.totals(self.folder / "runs", self.save(small(4)))
        self.assertEqual(totals["work"], (7 * MS, 7 * MS))

    def test_metrics_match_by_name_and_times_are_converted(self):
        other = self.save(Pprof(["cpu/milliseconds", "space/bytes"]).sample(["work#3"], 3, 9), "b")
        for paths in ((self.save(small()), other), (other, self.save(small()))):
            report = self.json(*paths)
            self.assertEqual((report["metric"], report["unit"], report["total"]),
                             ("cpu", "nanoseconds", 7 * MS))
            self.assertIn("left out", report["warnings"][0])

    def test_samples_without_a_stack_are_told_of(self):
        path = self.save(Pprof().sample([], 1, MS).sample(["work"], 1, MS))
        self.assertRegex(self.text(path), r"Missing: .*50.0%.* no stack")

    def test_files_with_nothing_in_common(self):
        heap = self.save(Pprof(["space/bytes"]), "heap.pb.gz")
        self.assert_fails(["report", self.save(small()), heap], heap, "in common")

    def test_a_sum_that_overflows(self):
        path = self.save(Pprof().sample(["work"], 1, 2**62))
        self.assert_fails(["report", path, path], path, "64 bits")


class BadInput(SleepyTest):
    def assert_refused(self, content, cause):
        path = self.save(content)
        self.assert_fails(["report", path], path, cause)

    def test_nothing_to_read(self):
        self.assert_fails(["report", self.folder / "gone"], "gone", "No such file")
        self.assert_fails(["report", self.folder], self.folder, "no profile")
        self.assert_refused(b"", "empty")
        self.assert_refused(gzip.compress(b""), "empty")

    def test_cut_and_damaged_files(self):
        whole = small().gzipped()
        self.assert_refused(whole[:-3], "cut short")
        self.assert_refused(small().plain()[:-3], "cut short")
        self.assert_refused(whole[:-8] + bytes(8), "damaged gzip")
        self.assert_refused(bytes(range(256)), "not a pprof profile")
        self.assert_refused(small().plain() * 2, "two functions have the id 7")

    def test_bad_references(self):
        for number, entry, cause in ((2, message([99], [1, 1]), "location 99"),
                                     (2, message([], [1]), "1 values for 2"),
                                     (2, message([], [1, 1], message(99)), "string 99"),
                                     (4, message(99, 0, 0, message(0)), "function 0"),
                                     (4, message(0), "no id"),
                                     (5, message(99, -1), "string -1")):
            profile = small()
            profile.add(number, entry)
            self.assert_refused(profile, cause)

    @pytest.mark.large
    def test_limits(self):
        deep = Pprof()
        deep.sample([deep.location("again")] * 65537, 1, 1)
        self.assert_refused(deep, "limit of 65536 frames")
        self.assert_refused(small().plain() + b"\x32" + varint(2**40), "limit of 16 MiB")
        self.assert_refused(small().sample([], 1, 2**63 - 1), "64 bits")
        self.assert_refused(gzip.compress(field(2, bytes(2**20))) * 1025, "limit of 1024 MiB")

    def test_an_oversized_file_is_not_read(self):
        path = self.save(b"")
        with open(path, "wb") as file:
            file.truncate(2**30 + 1)
        self.assert_fails(["report", path], path, "limit")
