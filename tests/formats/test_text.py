"""Folded stacks and `perf script` text, clean and as people save them."""
import gzip
import subprocess

import pytest
from converting import HERE, SLEEPY, FormatTest, Pprof, message, run

FOLDED = "main;parse line;operator new(unsigned long) 3\nmain;job 7 4\nmain;job 7 1\n"
FOLDED_STACKS = {"main;parse line;operator new(unsigned long)": 3, "main;job 7": 5}

PERF = """\
# ========
# cmdline : perf record -F 999 -g ./app 2
#
app 10/10 [001] 5.000000:       1000 cpu-clock:u:
\t            1173 add+0x1a (inlined)
\t            1173 Grid::step(int (*)(int))+0x1a (/opt/my app (2)/app)
\t            11e8 main+0xe (/opt/my app (2)/app)

Web Worker 1 10/11 [000] 5.250000:       3000 cpu-clock:u:
\t            2040 [unknown] (/lib/libz.so.1)
\t            1201 _ZN4Grid4loadEv (/opt/my app (2)/app)
\t             abd [unknown] ([unknown])

"""
PERF_STACKS = {"main;Grid::step(int (*)(int));add": 1000, "0xabc;Grid::load;libz.so.1+0x2040": 3000}


def as_people_save(text):
    yield "clean", text.encode()
    yield "CRLF", text.replace("\n", "\r\n").encode()
    yield "CR", text.replace("\n", "\r").encode()
    yield "BOM", text.encode("utf-8-sig")
    yield "UTF-16", text.replace("\n", "\r\n").encode("utf-16")
    yield "blank lines", ("\n \n" + text.replace("\n", "\n\n")).encode()
    yield "no blank lines", text.replace("\n\n", "\n").encode()
    yield "no last break", text.rstrip().encode()
    yield "trailing blanks", text.replace("\n", " \t\n").encode()
    yield "spaces for tabs", text.expandtabs().encode()
    yield "gzip", gzip.compress(text.encode())


class Saved(FormatTest):
    def test_every_way_of_saving_reads_the_same(self):
        for text, stacks in ((FOLDED, FOLDED_STACKS), (PERF, PERF_STACKS)):
            for way, content in as_people_save(text):
                with self.subTest(way=way, text=text[:10]):
                    self.assertEqual(self.stacks(self.input(content)), stacks)

    def test_a_line_that_crosses_the_pieces_of_gzip(self):
        name = "n" * 200000
        content = gzip.compress(f"a 1\r\n{name};b 2\r\n".encode())
        self.assertEqual(self.stacks(self.input(content)), {"a": 1, f"{name};b": 2})

    def test_a_dash_is_standard_input(self):
        out, _ = self.sleepy("export", "--to", "folded", "-o", "-", "-", stdin=b"a 1\na 2\n")
        self.assertEqual(out, "a 3\n")

    def test_formats_merge_with_each_other(self):
        self.save(FOLDED.encode(), "runs/a.folded")
        self.save(PERF.encode(), "runs/b.perf.txt")
        self.assertEqual(self.json(self.folder / "runs")["total"], 8 + 2)

    def test_related_files_get_advice(self):
        self.assert_refused(b"PERFILE2" + bytes(99), "perf script")
        self.assert_refused(b"\x7fELF" + bytes(99), "--binary")
        self.assert_refused("# callgrind format\nevents: Ir\n", "callgrind")
        self.assert_refused("Dear reader,\n", "Dear reader", "folded stacks")
        self.assert_refused("\n# nothing\n", "empty")


class Folded(FormatTest):
    def test_comments_tabs_and_odd_names(self):
        content = b"# run 5\n#tag; a ;;caf\xe9\t2\nbell\x07 4.0\n"
        self.assertEqual(self.stacks(self.input(content)), {"#tag;a;caf\ufffd": 2, "bell\\x07": 4})

    def test_a_name_that_resembles_a_perf_header(self):
        self.assertEqual(self.stacks(self.input("main;job 7 step: 12\n")), {"main;job 7 step:": 12})

    def test_fractions(self):
        for text in ("a 1.250\nb 0.75\nc 2\n", "a 1,25\nb 0,750\nc 2,0\n",
                     "a 1.25\nb 75e-2\nc 2\n"):
            self.assertEqual(self.stacks(self.input(text)), dict(a=1250000, b=750000, c=2000000))
        self.assertIsNone(self.json(self.input("a 0.5\n"))["rows"][0]["margin_percent"])
        self.assertEqual(self.stacks(self.input(f"a {2**63 - 1}\n")), dict(a=2**63 - 1))

    def test_a_semicolon_within_an_array_type_ends_no_frame(self):
        names = ["main", "f<[[u8; 4]; N]>", "[unknown]", "g([I", "operator[]", "<[T; 2] as A>::h"]
        rows = self.json("--by", "function", self.input(";".join(names) + " 1\n"))["rows"]
        self.assertCountEqual([row["function"] for row in rows], names)

    def test_a_sample_without_frames_counts(self):
        self.assertEqual(self.stacks(self.input("a 1\n 2\n")), {"a": 1, "[unknown]": 2})

    def test_a_differential_file_is_flagged(self):
        self.assertIn("two numbers", self.json(self.input("a;b 1 2\na 3 4\n"))["warnings"][0])

    def test_bad_lines_are_named(self):
        self.assert_refused("a 1\r\n\r\na;b\r\n", "line 3", "'a;b'")
        self.assert_refused("a 1\na;b", "line 2", "cut short")
        self.assert_refused("a 1.234\n", "line 1", "1.234", "thousands")
        self.assert_refused("a 1,234\n", "1,234")
        self.assert_refused("a 1,234\nb 0.5\n", "1,234")
        self.assert_refused("a 1,234.5\n", "1,234.5")
        self.assert_refused("a -1\n", "negative")
        self.assert_refused("a 1\nb\0 2\n", "line 2", "NUL")
        self.assert_refused("a 1\n".encode("utf-16")[:-1], "UTF-16")
        self.assert_refused(gzip.compress(b"a 1\n" * 99999)[:-9], "cut short")

    def test_limits(self):
        self.assert_refused(f"a {2**63}\n", "64 bits")
        self.assert_refused(f"a {2**62}\nb {2**62}\n", "64 bits")
        self.assert_refused("a;" * 65536 + "a 1\n", "limit of 65536 frames")
        self.assert_refused("a" * (2**24 + 1), "limit of 16 MiB")
        self.assert_refused(gzip.compress(b"a;b;c 1\n" * 2**17) * 1025, "limit of 1024 MiB")

    @pytest.mark.large
    def test_too_many_frames_are_refused_before_they_fill_the_memory(self):
        deep = gzip.compress(b"a;" * 49999 + b"a 1\n")
        folded = b"".join(gzip.compress(b"%d;" % line) + deep for line in range(4001))
        inlined = Pprof(("samples/count",))
        function = inlined.add_entry(5, inlined.string("f"))
        places = [inlined.add_entry(4, 0, address, [message(function, line) for line in range(500)])
                  for address in range(1, 71)]
        for number in range(4900):
            stack = [places[number % 70], places[number // 70], *places[:1] * 98]
            inlined.add(2, message(stack, [1]))
        for content in (folded, inlined):
            done = subprocess.run(["prlimit", f"--data={500 << 20}", SLEEPY, "report",
                                   self.save(content)], capture_output=True, text=True)
            self.assertIn("limit of 200000000 frames", done.stderr)


class PerfScript(FormatTest):
    def test_fields_around_the_frame_are_passed_over(self):
        start, frame = "app 7 1.5: 1 page-faults:u: ", f"{0x401275:16x} mix+0x5 (/opt/app)"
        source = f"{0x1e05080021:16x} |OP N/A|LVL N/A or N/A|SNP N/A|TLB N/A|LCK N/A|BLK  N/A"
        for sample in (
            f"{frame} ilen: 3 insn: 48 01 c2",
            f"{frame.split(' (')[0]} insn: 48 01 c2",
            f"{frame} ABI:2    AX:0x5    SP:0x7ffc00001000 ",
            f"{frame}\n|12       printf(\"app 8 2.5: 1 cycles: x\");",
            f"{frame}\n  app.c:6 insn: 48",
            f"{frame} => {0x401300:16x} other+0x0 (/opt/app)",
            f"{frame}{0x1234000:16x} 4K",
            f"{0:16x} {frame}",
            f"{0x404060:16x} table+0x20 (/opt/app){source} {frame}",
            f"{0x404060:16x} [unknown] (//anon)\n\t{frame}\n ilen: 1 insn: 53",
            f"\n\t{frame}\n ABI:2    AX:0x5 ",
        ):
            with self.subTest(sample):
                self.assertEqual(self.stacks(self.input(f"{start}{sample}\n" * 2)), {"mix": 2})

    def test_errors_of_a_trace_are_told_of(self):
        error = " instruction trace error type 1 time 1.6 cpu 0 pid 7 tid 7 ip 0 code 8: Lost\n"
        report = self.json(self.input((error + "app 7 1.5: 1 instructions:u:\n\t1 f (/a)\n") * 2))
        self.assertEqual(report["total"], 2)
        self.assertIn("2 errors in the trace", report["warnings"][0])

    def test_threads_processes_and_times(self):
        path = self.input(PERF)
        report = self.json(path)
        self.assertEqual((report["metric"], report["unit"]), ("cpu", "nanoseconds"))
        self.assertEqual(self.json("--metric", "samples", path)["total"], 2)
        self.assertEqual(self.json("--thread", "Web Worker 1", path)["total"], 3000)
        self.assertEqual(self.json("--process", "app", path)["total"], 4000)
        self.assertEqual(self.stacks("--only", "module:app", "--thread", "10", path),
                         {"main;Grid::step(int (*)(int));add": 1000})

    def test_each_event_is_a_metric(self):
        path = self.input("     cc1 7 1.5:   900 cycles:ppp:  4005d0 parse+0x10 (/bin/cc1)\n"
                          "     cc1 7 1.6:    20 page-faults:  4005e0 grow (/bin/cc1)\n")
        self.assertEqual(self.stacks(path), {"parse": 900})
        self.assertEqual(self.stacks("--metric", "page-faults", path), {"grow": 20})

    def test_other_choices_of_fields(self):
        for header in ("app 7 1.5: cpu-clock:", "app 7 cycles:", "7 1.5:", ":-1 -1 [002] 1.5: 1 x:",
                       "app 7 [000] 1.5: sched:sched_switch: prev_comm=app next_prio=120 3",
                       "app 7 0.0: PERF_RECORD_COMM exec: app:7/7\napp 7 U 1.5: 1 cycles:"):
            with self.subTest(header=header):
                self.assertEqual(self.stacks(self.input(f"{header}\n\t12 f\n\t34 main\n")),
                                 {"main;f": 1})

    def test_source_lines(self):
        path = self.input("app 7 1.5: 1 cycles:\n\t12 f\n  a.c:3 (inlined)\n\t12 g (/app)\n"
                          "  a.c:9\n\t34 main (/app)\n  app[34]\n")
        rows = self.json("--by", "line", path)["rows"]
        self.assertEqual({row["function"]: row["line"] for row in rows},
                         {"f": 3, "g": 9, "main": None})

    def test_cut_and_damaged_text(self):
        self.assert_refused(PERF[:PERF.index("app (2)/app)\n\t             abd")], "cut short")
        self.assert_refused(PERF[:PERF.index("cpu-clock:u:\n\t            2040")], "cut short")
        self.assert_refused(PERF + "what is this\n", "line 14", "what is this")
        self.assert_refused("a 1 1.5: x:\n" + "\t1 f\n" * 65537, "limit of 65536 frames")

    def test_run_time_addresses_of_two_processes_get_lines(self):
        app = self.compile("spin", "-O1", "-g", "-pie", "-fpie", HERE / "programs/spin.c")
        symbols = {line.split()[-1]: line.split()[0] for line in run("nm", app).splitlines()}
        text = "".join(
            f"spin {pid} 1.5: 1 cycles:\n\t{bias + int(symbols[name], 16):x} {shown} ({app})\n"
            for pid, bias in ((7, 0x557A47536000), (8, 0x5612AB001000))
            for name, shown in (("allocate", "[unknown]"), ("spin", "spin+0x0")))
        rows = self.json("--by", "line", "--binary", app, self.input(text))["rows"]
        self.assertEqual({(row["function"], row["line"], row["total"]) for row in rows},
                         {("spin", 12, 2), ("allocate", 20, 2)})

    def test_what_the_real_perf_prints(self):
        app = self.compile("spin", "-O1", "-g", "-fno-omit-frame-pointer", HERE / "programs/spin.c")
        data = self.folder / "perf.data"
        done = subprocess.run(["perf", "record", "--no-buildid-cache", "-g", "-e", "cpu-clock:u",
                               "-o", data, app], capture_output=True, text=True)
        if done.returncode:
            self.skipTest(f"perf cannot record here: {done.stderr}")
        periods = run("perf", "script", "-i", data, "-F", "period").split()
        path = self.input(run("perf", "script", "--header", "-i", data))
        self.assertEqual(self.json(path)["total"], sum(map(int, periods)))
        self.assertNotIn("inlined_loop", self.totals(path))
        stacks = self.stacks("--binary", app, path)
        self.assertRegex(max(stacks, key=stacks.get), r"main;spin;inlined_loop$")
