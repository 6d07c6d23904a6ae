"""Seeded damage to real files: no crash, and no function under another's name."""
import random

from toolbox import CALLS, FIXTURES, FixtureCase, lookup, run, sections

ROUNDS = 40


def scramble(generator, contents, section):
    damaged = bytearray(contents)
    for _ in range(generator.choice([1, 2, 8, 64])):
        damaged[section.offset + generator.randrange(section.size)] = generator.randrange(256)
    return damaged


def real_functions(chains):
    """Without template arguments, which symbols cannot confirm."""
    return [chain[-1].function.split("<")[0] for chain in chains]


class Damage(FixtureCase):
    def lookup_in(self, contents, addresses):
        file = self.root / "damaged"
        file.write_bytes(contents)
        return lookup(file, addresses)

    def test_damaged_dwarf_keeps_the_real_functions(self):
        for command, source in [("gcc -g -O2", "calls.c"), ("clang -g -O2", "calls.c"),
                                ("g++ -g -O2 -gdwarf-4", "names.cpp")]:
            program = self.build(f"{command} -fdebug-prefix-map={FIXTURES}=.", source)
            addresses, contents = self.probed(program), program.read_bytes()
            expected = real_functions(lookup(program, addresses)[0])
            for name, section in sections(program).items():
                if not name.startswith(".debug_") or "loc" in name or "aranges" in name:
                    continue
                for seed in range(ROUNDS):
                    with self.subTest(command=command, section=name, seed=seed):
                        damaged = scramble(random.Random(seed), contents, section)
                        chains, _ = self.lookup_in(damaged, addresses)
                        self.assertEqual(real_functions(chains), expected)

    def test_damaged_compressed_sections_are_reported(self):
        program = self.build("gcc -g -O2")
        addresses = self.probed(program)
        run("objcopy", "--compress-debug-sections=zlib", program)
        section, contents = sections(program)[".debug_info"], bytearray(program.read_bytes())
        contents[section.offset + section.size // 2] ^= 0xff
        chains, problem = self.lookup_in(contents, addresses)
        self.assertEqual([[frame.function for frame in chain] for chain in chains],
                         [[chain[-1][0]] for chain in CALLS])
        self.assertRegex(problem, "section .debug_info of .* is damaged")

    def test_a_file_cut_anywhere_is_reported(self):
        program = self.build("gcc -g -O2")
        addresses, contents = self.probed(program), program.read_bytes()
        for size in range(65, len(contents), 499):
            with self.subTest(size=size):
                chains, problem = self.lookup_in(contents[:size], addresses)
                self.assertEqual(chains, [[]] * len(addresses))
                self.assertIn("cut short", problem)
