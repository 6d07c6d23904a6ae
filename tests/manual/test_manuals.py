"""The manual pages and --help name all that the source has, and mistakes get suggestions."""
import re
import subprocess
import unittest

from interface import (COMMANDS, FLAGS, KEYS, OTHER_VARIABLES, OWN_VARIABLES, READING_FLAGS, ROOT,
                       own_flags, run, source, words)

PAGES = ["sleepy.1", "sleepyd.conf.5", "libsleepy.7", "sleepyd.8"]


def page(name):
    text = subprocess.check_output(["mandoc", "-Tascii", "-Owidth=1000", ROOT / "man" / name])
    return re.sub(".\b", "", text.decode())


def section(text, title):
    return re.search(rf"^ {{0,3}}{title}\n(.*?)^ {{0,3}}\S", text, re.M | re.S)[1]


def listed_flags(text, indent):
    """Those that start an entry, or follow another there."""
    entries = re.findall(rf"^ {{{indent}}}(-\S+(?: [^\s,]+)?(?:, -\S+(?: [^\s,]+)?)*)", text, re.M)
    return {word for word in words(" ".join(entries)) if word.startswith("--")} - {"--help"}


class Pages(unittest.TestCase):
    def test_the_source_was_understood(self):
        self.assertLessEqual({"--by", "--focus"}, FLAGS["sleepy report"])
        self.assertLessEqual({"--pid", "--hz"}, FLAGS["sleepy record"])
        self.assertIn("--keep-size", FLAGS["sleepyd"])
        self.assertLessEqual({"SLEEPY_HZ", "CPUPROFILE"}, OWN_VARIABLES)
        self.assertLessEqual({"NO_COLOR", "LISTEN_FDS"}, OTHER_VARIABLES)
        self.assertLessEqual({"window", "hz"}, set(KEYS))

    def test_they_are_clean(self):
        for name in PAGES:
            done = subprocess.run(["mandoc", "-Tlint", name], cwd=ROOT / "man", text=True,
                                  capture_output=True)
            # Whether the pages that it refers to are installed depends on the machine.
            complaints = [line for line in done.stdout.splitlines()
                          if "referenced manual not found" not in line]
            self.assertEqual(complaints, [])
            self.assertLessEqual(done.returncode, 1)

    def test_each_command_has_just_its_flags(self):
        text = page("sleepy.1")
        self.assertEqual(listed_flags(section(text, "READING PROFILES"), 5), READING_FLAGS)
        for command in COMMANDS:
            with self.subTest(command):
                self.assertEqual(listed_flags(section(text, command), 5), own_flags(command))
        self.assertEqual(listed_flags(page("sleepyd.8"), 5), FLAGS["sleepyd"])

    def test_every_variable_is_named(self):
        named = words("".join(map(page, PAGES)))
        self.assertEqual((OWN_VARIABLES | OTHER_VARIABLES) - named, set())
        self.assertEqual(OWN_VARIABLES - words(run("sleepy --help").stdout), {"SLEEPY_TREE"})

    def test_every_key_is_named(self):
        description = page("sleepyd.conf.5").split("\nFILES")[0]
        self.assertCountEqual(re.findall(r"^ {5}(\S+) = ", description, re.M), KEYS)

    def test_every_function_of_the_header_is_named(self):
        functions = set(re.findall(r"(sleepy_\w*[a-z])\(", source("include/sleepy.h")))
        self.assertIn("sleepy_pause", functions)
        self.assertEqual(functions - words(page("libsleepy.7")), set())


class Help(unittest.TestCase):
    def test_it_lists_every_command(self):
        self.assertEqual(set(COMMANDS) - words(run("sleepy --help").stdout), set())

    def test_each_has_just_its_flags_and_an_example(self):
        for command, flags in FLAGS.items():
            with self.subTest(command):
                done = run(command, "--help")
                self.assertEqual((done.returncode, done.stderr), (0, ""))
                self.assertEqual(listed_flags(done.stdout, 2), flags)
                self.assertRegex(done.stdout, rf"\nExamples?:\n  .*{command} ")


class Mistakes(unittest.TestCase):
    def assert_suggests(self, done, word):
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (2, "", 1))
        self.assertIn(f"did you mean '{word}'?", done.stderr)

    def test_a_mistyped_command(self):
        for command in COMMANDS:
            self.assert_suggests(run("sleepy", command[:-1] + "q"), command)
        self.assert_suggests(run("sleepy --verison"), "--version")

    def test_a_mistyped_flag(self):
        for command, flags in FLAGS.items():
            for flag in flags | {"--help"}:
                with self.subTest(command, flag=flag):
                    self.assert_suggests(run(command, flag + flag[-1].upper()), flag)

    def test_a_mistyped_value(self):
        self.assert_suggests(run("sleepy report --by fucntion x"), "function")

    def test_a_word_like_no_other_gets_none(self):
        self.assertEqual(run("sleepy banana").stderr,
                         "sleepy: unknown command 'banana'; see 'sleepy --help'\n")

    def test_a_file_in_place_of_a_command(self):
        self.assertIn("'sleepy record -- /bin/true'", run("sleepy /bin/true").stderr)
        self.assertIn(f"'sleepy report {__file__}'", run("sleepy", __file__).stderr)
