"""Names for mangled symbols and for bare addresses."""
import re
import shutil

from converting import HERE, FormatTest, Pprof, message, pprof_top, run

SOURCE = HERE / "programs/spin.c"
BASE = 0x55550000


class Demangling(FormatTest):
    def test_names_equal_those_of_the_real_pprof(self):
        symbols = ["_Z5alphav", "_Z5alphai", "_ZNSt6vectorIiSaIiEE9push_backERKi", "_ZN1AltERKS_",
                   "_ZlsIiER1SS1_T_", "_ZN1AclEv", "_ZN1AptEv", "_ZN12_GLOBAL__N_15parseEv",
                   "_ZN4core3fmt5write17h0123456789abcdefE", "_Znot a symbol", "plain",
                   "_ZN36_$LT$T$u20$as$u20$core..any..Any$GT$7type_id17h0123456789abcdefE",
                   "std::map<int, std::pair<int, int> >::find(int) const", "a::operator>(int)",
                   "java.lang.Object.<init>", "main.(*List[...]).Push", "main.(*T).Run"]
        profile = Pprof(["samples/count"])
        names = [(symbol, symbol) for symbol in symbols] + [("", "_Z4betav"), ("f<int>", "_Z1fv")]
        for value, (name, symbol) in enumerate(names, 1):
            function = profile.add_entry(5, profile.string(name), profile.string(symbol))
            profile.sample([profile.add_entry(4, 0, 0, message(function, 0))], value)
        path = self.save(profile)
        self.assertEqual(self.totals(path), pprof_top(path))


class BareAddresses(FormatTest):
    def build(self, name="spin", *options):
        return self.compile(name, "-O1", "-g", "-Wl,--build-id", *options, SOURCE)

    def profile_of(self, app, path=None, has_id=True, base=BASE, name=None):
        """Two samples in main: at its second byte, and just before spin() returns to it."""
        code = run("objdump", "-d", "--disassemble=main", app)
        start = int(re.search(r"(\w+) <main>:", code)[1], 16)
        call = int(re.search(r"call.*<spin>\n *(\w+):", code)[1], 16) - 1
        offset, address = (int(number, 16) & ~0xFFF for number in re.search(
            r"LOAD +(\w+) (\w+) .* R E", run("readelf", "-lW", app)).groups())
        build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", app))[1] if has_id else ""
        profile = Pprof(["samples/count"])
        mapping = profile.add_entry(3, base + address, base + address + 0x1000, offset,
                                    profile.string(str(path or app)), profile.string(build_id))
        for place, value in ((call, 5), (start + 1, 2)):
            frames = [name] if name else []
            location = profile.location(*frames, mapping=mapping, address=base + place)
            profile.sample([location], value)
        self.main_start = start
        return self.save(profile)

    def assert_names_the_call(self, *arguments):
        row = self.json("--by", "line", *arguments)["rows"][0]
        self.assertEqual((row["function"], row["total"]), ("main", 5))
        self.assertIn("the call", SOURCE.read_text().splitlines()[row["line"] - 1])

    def test_a_binary_with_the_right_build_id_is_found(self):
        self.assert_names_the_call(self.profile_of(self.build()))
        self.assert_names_the_call(self.profile_of(self.build("fixed", "-no-pie"), base=0))

    def test_a_binary_a_folder_or_a_debug_file_is_given(self):
        app = self.build()
        path = self.profile_of(app, "/gone/spin")
        self.assertIn("--binary", self.json(path)["warnings"][0])
        run("objcopy", "--only-keep-debug", app, self.folder / "symbols")
        for binary in (app, self.folder, self.folder / "symbols"):
            self.assert_names_the_call("--binary", binary, path)

    def test_without_a_build_id_only_a_given_binary_is_trusted(self):
        app = self.build()
        path = self.profile_of(app, has_id=False)
        self.assertNotIn("main", self.totals(path))
        self.assert_names_the_call("--binary", app, path)
        renamed = shutil.copy(app, self.folder / "renamed")
        self.assert_names_the_call("--binary", renamed, path)
        self.assertIn("is taken for", self.sleepy("report", "--binary", renamed, path)[1])

    def test_another_build_names_nothing(self):
        path = self.profile_of(self.build())
        rebuilt = self.build("spin", "-O0")
        self.assertNotIn("main", self.totals(path))
        self.assertNotIn("main", self.totals("--binary", rebuilt, path))
        self.assertIn("another build", self.sleepy("report", "--binary", rebuilt, path)[1])

    def test_a_named_frame_gains_its_line_only_if_the_names_agree(self):
        app = self.build()
        self.assert_names_the_call("--binary", app, self.profile_of(app, has_id=False, name="main"))
        path = self.profile_of(app, has_id=False, name="other")
        self.assertEqual(self.totals("--binary", app, path), {"other": (7, 7)})

    def test_a_stripped_binary_still_gives_one_name_to_a_function(self):
        app = self.build()
        path = self.profile_of(app)
        run("strip", app)
        self.assertEqual(self.totals(path), {f"spin+{self.main_start:#x}": (7, 7)})

    def test_an_exported_file_can_be_symbolised_later(self):
        app, copy = self.build(), self.folder / "copy.pb.gz"
        self.sleepy("export", "--to", "pprof", "-o", copy, self.profile_of(app, "/gone/spin"))
        self.assert_names_the_call("--binary", app, copy)
        self.assertEqual(self.json("--binary", app, copy)["warnings"], [])

    def test_a_binary_that_cannot_be_read(self):
        path = self.input("main 1\n")
        self.assert_fails(["report", "--binary", self.folder / "gone", path], "gone", "No such")
        self.assert_fails(["report", "--binary", SOURCE, path], SOURCE, "not an ELF")
