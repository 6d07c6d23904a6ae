"""SLEEPY_IMPORTS and SLEEPY_CALLERS_OF: calls between modules, with no rebuild."""
from counting import CALLS, HOOKS, ExactTest, counts, line_of, lines, paths

LINKINGS = {
    "lazy": ("gcc", "-Wl,-z,lazy"),
    "full RELRO": ("gcc", "-Wl,-z,now,-z,relro"),
    "no PLT": ("gcc", "-fno-plt"),
    "no PLT, with functions in registers": ("clang", "-fno-plt", "-fuse-ld=lld"),
    "no PLT, with a register for each call": ("clang", "-fno-plt", "-O0"),
    "not PIE": ("gcc", "-no-pie", "-fno-pie"),
    "IBT": ("gcc", "-fcf-protection", "-Wl,-z,ibtplt", "-fexceptions"),
    "old hash": ("gcc", "-Wl,--hash-style=sysv", "-fuse-ld=gold"),
}


class Imports(ExactTest):
    def importer(self, compiler="gcc", *flags):
        self.build("plugin.c", "-shared", "-fPIC", "-DNAME=one", name="one.so")
        library = self.build("library.c", "-shared", "-fPIC", name="libcallee.so.1")
        runpath = "-Wl,-rpath,$ORIGIN,--enable-new-dtags"
        return self.build(
            "importer.c", "-fno-builtin", runpath, library, *flags, compiler=compiler
        )

    def test_every_linking_is_counted_and_unchanged(self):
        for name, how in LINKINGS.items():
            with self.subTest(linking=name):
                program = self.importer(*how)
                done = self.count([program], dict(SLEEPY_IMPORTS="importer"))
                self.assertEqual(done.out, self.scratch.run([program]).out)
                found = counts(done.profile)
                wanted = dict(many=3, variadic=3, indirect=3, paired=8, qsort=5, longjmp=5,
                              vfork=1, free=1, dlopen=1, exit=1, strtol=0, rand_r=0)
                if how[0] == "clang" and "-O0" not in how:
                    # It calls free through a pointer that it also compares.
                    wanted["free"] = 0
                self.assertEqual({name: found[name] for name in wanted}, wanted)
                self.assertEqual(
                    lines(done.profile, "precise"), {line_of("importer.c", "precise"): 3}
                )
                self.assertEqual(
                    paths(done.profile, "paired"), {"arguments": 3, "returns>qsort>compare": 5}
                )
                self.assertEqual(paths(done.profile, "waitpid"), {"returns": 1})
                self.assertEqual(done.profile.warnings, "")

    def test_everything_at_once(self):
        program = self.importer("gcc", "-no-pie", "-fno-pie")
        done = self.count([program], dict(SLEEPY_IMPORTS="*"))
        self.assertEqual(done.out, self.scratch.run([program]).out)
        self.assertEqual(paths(done.profile, "strtol"), {"arguments>jumps_on": 1})
        self.assertEqual(paths(done.profile, "rand_r"), {"one": 25})

    def test_callers_of(self):
        program = self.importer()
        profile = self.count([program], dict(SLEEPY_CALLERS_OF="libcallee")).profile
        self.assertEqual({each.frames[0].module for each in profile.samples}, {"libcallee.so.1"})
        self.assertEqual(counts(profile)["indirect"], 3)
        found = counts(self.count([program], dict(SLEEPY_CALLERS_OF="libc.so*")).profile)
        self.assertEqual([found[name] for name in ("rand_r", "strtol", "many")], [25, 1, 0])

    def test_plugins_that_come_and_go(self):
        for name in "one", "two":
            self.build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}", name=f"{name}.so")
        profile = self.count([self.build("paths.c"), "plugins"], dict(SLEEPY_IMPORTS="one,two"))
        self.assertEqual(paths(profile.profile, "rand_r"), {"one": 5, "two": 500})

    def test_code_that_a_plugin_has_made_writable_stays_so(self):
        """Without start-up code, its constructor runs before its calls are redirected."""
        program = self.importer("gcc", "-Wl,--no-as-needed", self.scratch.dir / "one.so")
        self.build("self_patching.c", "-shared", "-fPIC", "-nostartfiles", name="one.so")
        profile = self.count([program], dict(SLEEPY_IMPORTS="one")).profile
        self.assertEqual(counts(profile)["rand_r"], 25)

    def test_exceptions_pass_through(self):
        program = self.build("shapes.cc")
        done = self.count([program], dict(SLEEPY_IMPORTS="*"))
        self.assertEqual(done.out, self.scratch.run([program]).out)
        self.assertEqual(counts(done.profile)["std::__throw_out_of_range_fmt"], 100)
        self.assertEqual(paths(done.profile, "__cxa_end_catch"), {"catcher": 100})

    def test_calls_that_may_throw_are_counted_without_a_plt_or_an_optimiser(self):
        def count(linking):
            program = self.build("shapes.cc", "-O0", linking, compiler="clang++")
            return counts(self.count([program], dict(SLEEPY_IMPORTS="shapes")).profile)

        self.assertEqual(count("-fno-plt"), count("-fplt"))

    def test_unwinders_get_through_at_any_instruction(self):
        program = self.build("unwinding.cc", "-fno-builtin")
        done = self.count([program], dict(SLEEPY_IMPORTS="*"))
        self.assertEqual(done.out, "caught 300, lost 0\n")
        self.assertEqual(counts(done.profile)["qsort"], 100)

    def test_with_calls(self):
        program = self.importer("gcc", HOOKS)
        profile = self.count([program], dict(CALLS, SLEEPY_IMPORTS="importer")).profile
        self.assertEqual(
            paths(profile, "paired"), {"main>arguments": 3, "main>returns>qsort>compare": 5}
        )
        self.assertEqual(lines(profile, "precise"), {line_of("importer.c", "precise"): 3})

    def test_a_function_with_hooks_is_counted_once(self):
        library = self.build("library.c", "-shared", "-fPIC", HOOKS, "-Wl,-z,now",
                             "-finstrument-functions-exclude-function-list=choose", name="lib.so")
        self.build("plugin.c", "-shared", "-fPIC", "-DNAME=one", name="one.so")
        for flags in (), ("-no-pie", "-fno-pie"):  # There, a stub's address stands for paired's.
            program = self.build("importer.c", HOOKS, library, "-Wl,-rpath,$ORIGIN", *flags)
            for env in CALLS, dict(CALLS, SLEEPY_IMPORTS="importer"):
                with self.subTest(flags=flags, env=env):
                    profile = self.count([program], env).profile
                    self.assertEqual(paths(profile, "many"), {"main>arguments": 3})
                    self.assertEqual(counts(profile)["paired"], 8)
                    self.assertEqual([name for name in counts(profile) if "@" in name], [])

    def test_a_plugin_may_be_loaded_under_the_lock_of_iconv(self):
        env = dict(SLEEPY_IMPORTS="*", LC_ALL="C.UTF-8")
        done = self.count(["iconv", "-f", "latin1", "-t", "utf16", "/dev/null"], env)
        self.assertEqual(counts(done.profile)["setlocale"], 1)

    def test_only(self):
        env = dict(SLEEPY_IMPORTS="importer", SLEEPY_ONLY="p*",
                   SLEEPY_EXCEPT="pthread_*,pause,puts,printf")
        found = counts(self.count([self.importer()], env).profile)
        self.assertEqual(+found, dict(precise=3, paired=8))

    def test_a_glob_that_matches_nothing_is_reported(self):
        done = self.scratch.profile(["true"], dict(SLEEPY_IMPORTS="libnone"))
        self.assertIn("no library calls were counted", done.err)
