"""The hosts of tests/e2e, under a sampler that was built for another glibc than theirs."""
import shutil
import tempfile
import unittest
from pathlib import Path

from systems import SCRATCH, debian_12, debian_13, debian_13_with_test_tools, once, run

HOSTS = "PYTHONPATH=tests/lib python3 -B -m unittest discover -s tests/e2e -p test_hosts.py"
OLD = "/glibc-2.34"
SYSROOT = f"{OLD}/x86_64-conda-linux-gnu/sysroot"
# The system's libgcc_s and libstdc++ need its own glibc.
OLD_FLAGS = (f"--sysroot={SYSROOT} -B{SYSROOT}/usr/lib64 -L{SYSROOT}/usr/lib64 -L{OLD}/lib "
             f"-Wl,--dynamic-linker={SYSROOT}/lib64/ld-linux-x86-64.so.2 "
             f"-Wl,--disable-new-dtags,-rpath,{SYSROOT}/lib64:{OLD}/lib")


@once
def debian_12_with_glibc_2_34():
    """RHEL 9's, as conda-forge packs it."""
    assert shutil.which("micromamba"), "this test fetches glibc 2.34 with micromamba"
    system = debian_12()
    run("micromamba", "create", "--quiet", "--yes", "--prefix", f"{system.path}{OLD}",
        "--root-prefix", SCRATCH / "conda", "--override-channels", "--channel", "conda-forge",
        "sysroot_linux-64=2.34", "libgcc", "libstdcxx")
    system.run("apt-get install --yes --no-remove --no-install-recommends python3 g++")
    return system


class Glibcs(unittest.TestCase):
    def run_hosts(self, system, builder, flags=""):
        build = Path(tempfile.mkdtemp(dir=system.path))
        shutil.copy(builder.src / "build/libsleepy.so", build)
        for program in "sleepy", "sleepyd":
            shutil.copy(system.src / "build" / program, build)
        other = f"HOST_GLIBC=2.34 HOST_FLAGS='{flags}'" if flags else ""
        said = system.run(f"BUILD=/{build.name} {other} {HOSTS}")
        self.assertRegex(said, r"\nRan \d\d+ tests .*\n\nOK\n")

    def assert_version(self, system, flags, version):
        program = "#include <stdio.h>\n#include <gnu/libc-version.h>\n" \
                  "int main(void) { puts(gnu_get_libc_version()); }"
        said = system.run(f"gcc {flags} -xc -o /tmp/version - <<<'{program}' && /tmp/version")
        self.assertEqual(said, f"{version}\n")

    def test_debian_12s_sampler_on_glibc_2_34(self):
        self.assert_version(debian_12_with_glibc_2_34(), OLD_FLAGS, "2.34")
        self.run_hosts(debian_12_with_glibc_2_34(), debian_12(), OLD_FLAGS)

    def test_debian_13s_sampler_on_glibc_2_34(self):
        self.run_hosts(debian_12_with_glibc_2_34(), debian_13(), OLD_FLAGS)

    def test_debian_12s_sampler_on_glibc_2_41(self):
        self.assert_version(debian_13_with_test_tools(), "", "2.41")
        self.run_hosts(debian_13_with_test_tools(), debian_12())
