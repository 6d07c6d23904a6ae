"""What linkers make and leave behind: stubs, folded and discarded code, symbols without sizes."""
import re

from toolbox import FIXTURES, FixtureCase, functions, line_of, lookup, run, sections, symbols


class Linkers(FixtureCase):
    def test_stubs_are_named_as_main_calls_them(self):
        for flags in ["", "-Wl,-z,now", "-no-pie -fno-pie", "-fuse-ld=gold", "-fuse-ld=lld",
                      "-fcf-protection -Wl,-z,ibtplt", "-fuse-ld=lld -Wl,-z,force-ibt"]:
            with self.subTest(flags):
                program = self.build(f"gcc -O0 {flags}", "stubs.c")
                code = run("objdump", "--disassemble=main", program)
                targets = [int(target, 16) for target in re.findall(r"call +([0-9a-f]+) ", code)]
                expected = [[f"{name}@plt"] for name in ("getpid", "getppid", "abort", "indirect")]
                for offset in 0, 7:
                    chains, _ = lookup(program, [target + offset for target in targets])
                    self.assertEqual(functions(chains), expected)

    def test_lazy_halves_of_stubs(self):
        program = self.build("gcc -fcf-protection -Wl,-z,ibtplt", "stubs.c")
        lazy, jumps = (sections(program)[name] for name in (".plt", ".plt.sec"))
        first, _ = lookup(program, range(lazy.address, lazy.address + lazy.size, 16))
        second, _ = lookup(program, range(jumps.address, jumps.address + jumps.size, 16))
        self.assertIn(["getpid@plt"], functions(second))
        self.assertEqual(functions(first), [[]] + functions(second))

    def test_stubs_of_a_static_program(self):
        program = self.build("gcc -static", "stubs.c")
        stubs = sections(program)[".plt"]
        chains, _ = lookup(program, range(stubs.address, stubs.address + stubs.size, 8))
        self.assertLessEqual({"indirect@plt", "strlen@plt", "strchr@plt"},
                             {name for [name] in functions(chains)})

    def test_discarded_code_lends_neither_name_nor_line(self):
        unused = line_of("linker.c", "sink++")
        for command in "gcc", "gcc -gdwarf-4", "gcc -fuse-ld=gold", "clang -fuse-ld=lld":
            with self.subTest(command):
                program = self.build(f"{command} -g -O1 -DWITH_UNUSED -ffunction-sections "
                                     "-Wl,--gc-sections", "linker.c")
                self.assertNotIn("discarded", symbols(program))
                chains, _ = lookup(program, self.probed(program))
                self.assertEqual(functions(chains), [["first_twin"], ["second_twin"]])
                frames = [frame for chain in lookup(program, range(0x3000))[0] for frame in chain]
                self.assertNotIn("discarded", {frame.function for frame in frames})
                self.assertNotIn(unused, {frame.line for frame in frames})

    def test_folded_code_has_the_name_and_line_of_one_twin(self):
        twins = {(f"{which}_twin", line_of("linker.c", f"/* {which} */"))
                 for which in ("first", "second")}
        for compiler in "gcc -fno-ipa-icf", "clang":
            for linker in "gold", "lld":
                with self.subTest(f"{compiler} {linker}"):
                    program = self.build(f"{compiler} -g -O2 -ffunction-sections "
                                         f"-fuse-ld={linker} -Wl,--icf=all", "linker.c")
                    [address] = set(self.probed(program))
                    [[frame]], _ = lookup(program, [address])
                    self.assertIn((frame.function, frame.line), twins)

    def test_a_name_is_not_borrowed_from_a_neighbour(self):
        def names_at(*offsets):
            return functions(lookup(library, [start + offset for offset in offsets])[0])

        library = self.root / "sizes.so"
        run("gcc", "-shared", FIXTURES / "sizes.s", "-o", library)
        start = symbols(library)["sized"]
        self.assertEqual(names_at(0, 15, 16, 31), [["sized"], ["sized"], [], []])
        self.assertEqual(names_at(32, 47, 48, 63, 64), [["unsized"], ["unsized"], [], [], ["last"]])
        run("strip", library)
        self.assertEqual(names_at(-1, 15, 16, 32, 33, 79),
                         [[], ["sized"], [], ["unsized"], [], ["last"]])
