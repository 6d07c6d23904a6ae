"""The cache on disk gives the same answers as the debug information, whatever happens to it."""
import concurrent.futures
import os
import pathlib
import resource
import shutil
import subprocess
import tempfile

from toolbox import (CALLS, CALLS_BY_SYMBOL, ENVIRONMENT, LIBC, LOOKUP, FixtureCase, lookup, run,
                     sections)

MIB = 2**20
NOBODY = 65534


class Cache(FixtureCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.ballast = cls.root / "ballast"
        cls.ballast.write_bytes(bytes(MIB // 2))

    def setUp(self):
        self.home = pathlib.Path(tempfile.mkdtemp(dir=self.root))
        self.folder = self.home / ".cache/sleepy/symbols"
        self.env = dict(SLEEPY_CACHE="1", FILL_CACHE="1", HOME=str(self.home), XDG_CACHE_HOME="")

    def large(self, command="gcc -g -O2", source="calls.c"):
        """A program that is large enough to be cached."""
        program = self.build(f"{command} -Wl,--build-id", source)
        run("objcopy", "--add-section", f".debug_ballast={self.ballast}", program)
        return program

    def files(self):
        return list(self.folder.iterdir()) if self.folder.exists() else []

    def is_answered_from_cache(self, program, addresses):
        """A miss would add to the file."""
        [file] = self.files()
        before = file.read_bytes()
        lookup(program, addresses, env=self.env)
        return file.read_bytes() == before

    def fill(self, program, addresses):
        lookup(program, addresses, env=self.env)
        while not self.is_answered_from_cache(program, addresses):
            pass

    def test_every_address_has_the_same_frames(self):
        for command, source in (("gcc -g -O2", "calls.c"), ("clang++ -g -O2", "names.cpp"),
                                ("g++ -g -O2 -flto -fcf-protection -Wl,-z,ibtplt", "names.cpp")):
            with self.subTest(command):
                shutil.rmtree(self.folder, ignore_errors=True)
                program = self.large(command, source)
                addresses = range(sections(program)[".fini"].address + 64)
                self.fill(program, addresses[::64])
                self.assertEqual(lookup(program, addresses, env=self.env),
                                 lookup(program, addresses))

    def test_addresses_of_libc_that_were_never_asked_for(self):
        text = sections(LIBC)[".text"]
        end = text.address + text.size
        self.fill(LIBC, [*range(text.address, end, 4096), end - 1])
        others = range(text.address + 1, end, 47)
        self.assertTrue(self.is_answered_from_cache(LIBC, others))
        self.assertEqual(lookup(LIBC, others, env=self.env), lookup(LIBC, others))

    def test_damage_is_passed_over_and_mended(self):
        program = self.large()
        addresses = self.probed(program)
        self.fill(program, addresses)
        [file] = self.files()
        whole = file.read_bytes()
        changed = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:]
                   for at in (0, 8, 16, 20, 24, len(whole) // 2, whole.index(b"middle"))]
        for content in (*changed, b"", whole[:10], whole[:-1], bytes(len(whole))):
            file.write_bytes(content)
            self.assert_places(program, addresses, CALLS, env=self.env)
            self.assertTrue(file.read_bytes().endswith(whole))

    def test_many_at_once(self):
        text = sections(LIBC)[".text"]
        addresses = range(text.address, text.address + text.size // 8, 97)
        expected = lookup(LIBC, addresses)
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            for found in pool.map(lambda _: lookup(LIBC, addresses, env=self.env), range(8)):
                self.assertEqual(found, expected)
        self.assertEqual(len(self.files()), 1)

    def test_debug_information_that_comes_changes_and_goes(self):
        program = self.large()
        addresses, debug = self.probed(program), program.with_suffix(".debug")
        run("objcopy", "--only-keep-debug", program, debug)
        run("objcopy", "--strip-debug", f"--add-gnu-debuglink={debug}", program)
        content = debug.read_bytes()
        debug.unlink()
        self.assert_places(program, addresses, CALLS_BY_SYMBOL, env=self.env)
        debug.write_bytes(content)
        self.assert_places(program, addresses, CALLS, env=self.env)
        self.assertEqual(len(self.files()), 1)
        debug.write_bytes(content.replace(b"middle", b"centre"))
        self.assertEqual(lookup(program, addresses, env=self.env)[0][0][1].function, "centre")
        debug.unlink()
        self.assert_places(program, addresses, CALLS_BY_SYMBOL, env=self.env)

    def test_a_copy_of_the_program_shares_its_file(self):
        program = self.large()
        self.fill(program, self.probed(program))
        copy = shutil.copy(program, self.home / "copy")
        self.assertTrue(self.is_answered_from_cache(copy, self.probed(program)))
        self.assertEqual(len(self.files()), 1)

    def test_split_dwarf_is_not_kept(self):
        program = self.large("gcc -g -O2 -gsplit-dwarf")
        self.assert_places(program, self.probed(program), CALLS, env=self.env)
        self.assertEqual(self.files(), [])

    def test_the_files_used_longest_ago_make_room(self):
        self.folder.mkdir(mode=0o700, parents=True)
        for age in range(5):
            with open(self.folder / str(age), "wb") as file:
                file.truncate(60 * MIB)
            os.utime(file.name, (1000 - age, 1000 - age))
        program = self.large()
        lookup(program, self.probed(program), env=self.env)
        self.assertCountEqual([file.name for file in self.files() if len(file.name) == 1], "012")

    def test_without_a_place_for_it(self):
        program = self.large()
        for env in (dict(SLEEPY_CACHE="0"), dict(HOME=""), dict(HOME="relative"),
                    dict(HOME=str(self.home / "missing")), dict(XDG_CACHE_HOME=str(program))):
            self.assert_places(program, self.probed(program), CALLS, env=self.env | env)
            self.assertEqual(list(self.home.iterdir()), [])

    def test_a_limit_on_the_size_of_files_is_kept(self):
        program = self.large()
        subprocess.run([LOOKUP, program], input=b"1000\n", env=ENVIRONMENT | self.env, check=True,
                       stdout=subprocess.PIPE,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
        self.assertEqual([file.stat().st_size for file in self.files()], [0])

    def test_it_is_one_users_alone(self):
        program = self.large()
        addresses = self.probed(program)
        self.fill(program, addresses)
        [file] = self.files()
        self.assertEqual([path.stat().st_mode & 0o777 for path in (self.folder, file)],
                         [0o700, 0o600])
        file.unlink()
        self.folder.chmod(0o755 if os.getuid() else 0o700)
        if not os.getuid():
            os.chown(self.folder, NOBODY, NOBODY)
        self.assert_places(program, addresses, CALLS, env=self.env)
        self.assertEqual(self.files(), [])
