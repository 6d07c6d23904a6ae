"""From a bare system to the installed package, as a new user would go."""
import shutil
import unittest

from systems import (DEBIAN_13, INSTALL, System, debian_12, debian_13, debian_13_package,
                     debian_13_with_test_tools)


class Distributions(unittest.TestCase):
    def assert_has_lines(self, report):
        self.assertRegex(report, r"function +source\n.*insertion_sort\.c:\d+")
        self.assertNotRegex(report, "Warning:|with -g")

    def test_the_demo_on_a_bare_debian_13(self):
        self.assert_has_lines(debian_13().demo)
        self.assertEqual(debian_13().run("scripts/setup"), "")

    def test_the_demo_on_debian_12_removes_no_package(self):
        system = debian_12()
        self.assert_has_lines(system.demo)
        self.assertEqual(system.packages_before - system.packages(), set())
        self.assertTrue((system.src / "unpacked/libunwind-dev.done").exists())
        self.assertEqual(system.run("scripts/setup"), "")

    def test_the_tests_pass_on_debian_13(self):
        system = debian_13_with_test_tools()
        system.run("git init --quiet && git add --all")
        self.assertRegex(system.run("scripts/test"), r"\n\d{3,} passed, 0 failed\n")

    def test_the_package_brings_all_that_it_needs_to_a_bare_debian_13(self):
        system = System(DEBIAN_13)
        shutil.copy(debian_13_package(), system.path / "sleepy.deb")
        shutil.copy(debian_13().src / "build/insertion_sort", system.path)
        system.run(f"apt-get update && {INSTALL} /sleepy.deb && useradd --create-home user")

        def as_user(script):
            return system.run(f"su - user -c '{script}'")

        self.assert_has_lines(as_user("sleepy record -o p -- /insertion_sort && sleepy report p"))
        self.assertRegex(as_user("sleepy annotate --asm insertion_sort p"), r"callq? .*strcmp")
        self.assertRegex(as_user("sleepy cover -- /insertion_sort"), r"(9\d|100)\.\d%.*Total")
        served = as_user("timeout --preserve-status 2 sleepyd --socket s --listen 127.0.0.1:0")
        self.assertIn("serving HTTP", served)
        system.run("apt-get purge --yes sleepy && ! test -e /usr/bin/sleepyd")

    def test_without_apt_it_names_the_packages_and_builds_nothing(self):
        system = System(DEBIAN_13)
        for release, command, name in (("ID=fedora", "dnf install gcc make", "elfutils-devel"),
                                       ('ID="rocky"\nID_LIKE="rhel fedora"', "dnf install", "EPEL"),
                                       ("ID=arch", "pacman -S --needed gcc make", "libinih"),
                                       ("ID=alpine", "commands and headers", "elfutils/libdw.h")):
            with self.subTest(release):
                (system.path / "usr/lib/os-release").write_text(f"{release}\n")
                said = system.run("scripts/demo", status=1)
                self.assertIn(command, said)
                self.assertIn(name, said)
                self.assertNotIn("building", said)

    def test_libibertys_headers_are_found_where_fedora_keeps_them(self):
        debian_13().run("""mkdir -p /fedora
            cp /usr/include/libiberty/{demangle,ansidecl,libiberty}.h /fedora
            mount -t tmpfs none /usr/include/libiberty
            make -s -j"$(nproc)" BUILD=/fedora/build CPPFLAGS=-I/fedora WERROR=1 CFLAGS=-O0 \\
                /fedora/build/sleepy""")
