"""Frames keep their right names, whatever happens to the files."""
import os
import re
import signal
import subprocess

from harness import ProductTest, eventually, finish
from profiles import Profile


class Names(ProductTest):
    def setUp(self):
        super().setUp()
        self.scratch.build("loader.c")

    def library(self, file, name, *flags):
        path = self.scratch.build(
            "library.c", "-shared", "-fPIC", f"-DNAME={name}", *flags, name=file
        )
        path.chmod(0o777)
        return path

    def assert_ran_once(self, profile, name, module):
        self.assertAlmostEqual(profile.cpu(name), 0.1, delta=0.05)
        self.assertGreater(profile.wall(name, state="clock_nanosleep"), 0)
        self.assertEqual(
            {
                frame.module
                for sample in profile.samples
                for frame in sample.frames
                if frame.function == name
            },
            {module},
        )

    def test_libraries_that_follow_each_other_at_one_address(self):
        self.library("a.so", "alpha")
        self.library("b.so", "bravo")
        profile = self.scratch.profile(
            "./loader open ./a.so run close open ./b.so run close".split()
        ).profile
        self.assert_ran_once(profile, "alpha", "a.so")
        self.assert_ran_once(profile, "bravo", "b.so")

    def test_a_library_that_is_deleted_as_soon_as_it_is_loaded(self):
        self.library("a.so", "alpha")
        profile = self.scratch.profile("./loader open ./a.so remove a.so run".split()).profile
        self.assert_ran_once(profile, "alpha", "a.so")

    def test_a_library_that_is_replaced(self):
        for command in ("mv b.so a.so", "cp b.so a.so"):
            for flags in ([], ["-Wl,--build-id=none"]):
                with self.subTest(command=command, flags=flags):
                    self.library("a.so", "alpha", *flags)
                    self.library("b.so", "bravo", *flags)
                    steps = [
                        "open",
                        "./a.so",
                        "run",
                        "close",
                        "sh",
                        command,
                        "open",
                        "./a.so",
                        "run",
                    ]
                    profile = self.scratch.profile(["./loader", *steps]).profile
                    self.assert_ran_once(profile, "alpha", "a.so")
                    self.assert_ran_once(profile, "bravo", "a.so")

    def test_a_program_that_deletes_itself(self):
        self.library("a.so", "alpha")
        profile = self.scratch.profile("./loader remove loader open ./a.so run".split()).profile
        self.assert_stacks(profile, "alpha", ["library_run", "main"])

    def test_a_deleted_file_that_was_not_handed_over_is_read_from_memory(self):
        self.library("a.so", "alpha", "-nostartfiles")
        profile = self.scratch.profile("./loader open ./a.so remove a.so run".split()).profile
        self.assert_stacks(profile, "library_run", ["main"])
        self.assertFalse(profile.select("alpha"))
        self.assertRegex(profile.warnings, r"a\.so: it cannot be opened.*read from memory")

    def test_a_library_in_another_namespace(self):
        self.library("a.so", "alpha")
        self.assert_ran_once(
            self.scratch.profile("./loader mopen ./a.so run".split()).profile, "alpha", "a.so"
        )

    def test_stripped_code_gets_one_name_for_each_function(self):
        path = self.library("a.so", "alpha")
        symbols = subprocess.check_output(["nm", path], text=True)
        starts = {
            name: int(address, 16)
            for address, name in re.findall(r"(\w+) t (alpha|burn)\n", symbols)
        }
        subprocess.run(["strip", path], check=True)
        profile = self.scratch.profile("./loader open ./a.so run".split()).profile
        self.assert_stacks(
            profile, f"a.so+{starts['burn']:#x}", [f"a.so+{starts['alpha']:#x}", "library_run"]
        )

    def test_offsets_are_into_the_file_also_without_pie(self):
        program = self.scratch.build("steps.c", "-no-pie")
        address = re.search(r"(\w+) t burn\n", subprocess.check_output(["nm", program], text=True))
        subprocess.run(["strip", program], check=True)
        profile = self.scratch.profile([program, "work"]).profile
        self.assert_stacks(profile, f"steps+{int(address[1], 16) - 0x400000:#x}", [])

    def test_damaged_sections_give_offsets_and_a_warning(self):
        path = self.library("a.so", "alpha")
        whole = path.read_bytes()
        path.write_bytes(whole[:-1500])  # The section headers come last.
        profile = self.scratch.profile("./loader open ./a.so run".split()).profile
        self.assert_stacks(profile, "library_run", ["main"])
        self.assertFalse(profile.select("alpha"))
        self.assertIn("a.so: ", profile.warnings)

    def test_a_symbolizer_that_dies_costs_one_files_names(self):
        self.library("a.so", "alpha")
        self.library("b.so", "bravo")
        output, meet = self.scratch.new_output(), ["sh", "echo; read line; true"]
        steps = [*meet, "open", "./a.so", "run", *meet, "open", "./b.so", "run"]
        env = dict(self.scratch.preload, SLEEPY_OUTPUT=output)
        with self.scratch.start(["./loader", *steps], env, stdin=subprocess.PIPE) as process:
            process.stdout.readline()
            worker = eventually(lambda: self.scratch.collectors(forked=True), "the symbolizer")[0]
            os.kill(worker, signal.SIGSTOP)
            print(file=process.stdin, flush=True)
            process.stdout.readline()
            os.kill(worker, signal.SIGKILL)
            finish(process)
        profile = Profile(output)
        self.assertEqual(profile.warnings.count("the symbolizer died"), 1)
        self.assert_ran_once(profile, "bravo", "b.so")

    def test_constructors_are_sampled(self):
        path = self.library("a.so", "alpha", "-DIN_CONSTRUCTOR")
        self.scratch.build("loader.c", "-Wl,--no-as-needed", path)
        self.assert_stacks(self.scratch.profile(["./loader"]).profile, "alpha", ["constructor"])

    def test_only_overloads_keep_their_parameters(self):
        profile = self.scratch.profile([self.scratch.build("overloads.cc")]).profile
        self.assertEqual(
            {name for sample in profile.samples for name in sample.functions if "shop" in name},
            {"shop::Cart::add(int)", "shop::Cart::add(char const*)", "shop::Cart::total"},
        )
