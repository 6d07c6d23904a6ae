"""The sampler where the loader has no _dl_find_object, as before glibc 2.35."""
import re
import subprocess

from harness import BUILD, HERE, ProductTest
from hosts import build

LOADING_LIBRARIES = ["dlopen_loop", "dlopen_origin", "dlclose_before_exit", "library_constructor",
                     "plugin_thread_exit"]


class OldGlibc(ProductTest):
    def setUp(self):
        super().setUp()
        sampler = self.scratch.bin / "libsleepy.so"
        sampler.write_bytes(sampler.read_bytes().replace(b"_dl_find_object", b"_dl_lost_object"))

    def run_host(self, name):
        done = self.scratch.profile([build(self.scratch, HERE / f"hosts/{name}.c")])
        self.assertEqual((done.out, done.err), ("ok\n", ""))
        return done.profile

    def test_libraries_that_come_and_go_are_still_named(self):
        for name in LOADING_LIBRARIES:
            with self.subTest(name):
                profile = self.run_host(name)
                self.assertGreater(profile.cpu("busy_work"), max(0.01, profile.cpu() / 20))

    def test_those_of_other_namespaces_are_shown_as_unknown(self):
        names = {name for sample in self.run_host("other_namespaces_of_libraries").samples
                 for name in sample.functions}
        self.assertNotIn("busy_work", names)
        self.assertTrue(any(name.startswith("[anonymous]") for name in names), names)

    def test_it_asks_for_no_newer_glibc_than_it_needs(self):
        needs = subprocess.check_output(["readelf", "-V", BUILD / "libsleepy.so"], text=True)
        needs = needs.partition("Version needs section")[2]
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 34)
