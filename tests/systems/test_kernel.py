"""Boots Debian 13 with Yama, systemd and podman, and reports each test of guest/cases.py."""
import re
import shutil
import unittest

from systems import (DEBIAN_13, HERE, INSTALL, SCRATCH, System, debian_13, debian_13_package, once,
                     run)

PACKAGES = """linux-image-cloud-amd64 systemd-sysv udev dbus-user-session libpam-systemd podman
    crun uidmap python3-minimal libpython3-stdlib procps /sleepy.deb""".split()
KERNEL_FLAGS = """root=/dev/vda rw console=ttyS0 quiet panic=-1 systemd.show_status=false
    systemd.mask=serial-getty@ttyS0.service systemd.default_timeout_start_sec=600
    systemd.default_device_timeout_sec=600
    sysctl.kernel.yama.ptrace_scope=1 proc_mem.force_override=never""".split()
CASES = re.findall(r"def (test_\w+)", (HERE / "guest/cases.py").read_text())


def make_system():
    system = System(DEBIAN_13)
    shutil.copy(debian_13_package(), system.path / "sleepy.deb")
    debian_13().run("""gcc -O2 -g -pthread -D_GNU_SOURCE -fno-optimize-sibling-calls -I. \\
            -o /steps "$PWD/tests/e2e/programs/steps.c"
        objcopy --only-keep-debug /steps /boxed.debug
        objcopy --strip-all --add-gnu-debuglink=/boxed.debug /steps /boxed""")
    (system.path / "box").mkdir()
    for name, folder in ("steps", "usr/local/bin"), ("boxed", "box"), ("boxed.debug", "box"):
        shutil.copy(debian_13().path / name, system.path / folder)
    system.run(f"""apt-get update; {INSTALL} {" ".join(PACKAGES)}; apt-get clean
        useradd --create-home --uid 1000 alice
        echo alice:100000:65536 | tee /etc/subuid /etc/subgid
        cp --parents --dereference /lib64/ld-linux-x86-64.so.2 /lib/x86_64-linux-gnu/libc.so.6 /box
        mkdir -p /box/{{proc,sys,dev,etc,run/sleepy}}; touch /box/libsleepy.so
        cp -a /box /home/alice/box; chown -R alice: /home/alice/box
        systemctl enable sleepyd.socket /src/tests/systems/guest/cases.service""")
    return system


@once
def console():
    system, disk = make_system(), SCRATCH / "disk"
    run("mke2fs", "-q", "-t", "ext4", "-d", system.path, disk, "3G")
    (kernel,), (initrd,) = (system.path.glob(f"boot/{name}*") for name in ("vmlinuz", "initrd"))
    return run("qemu-system-x86_64", "-accel", "tcg", "-smp", "2", "-m", "2G", "-nic", "none",
               "-display", "none", "-serial", "stdio", "-no-reboot", "-kernel", kernel,
               "-initrd", initrd, "-drive", f"file={disk},format=raw,if=virtio,cache=unsafe",
               "-append", " ".join(KERNEL_FLAGS))


class Kernel(unittest.TestCase):
    def check(self, name):
        if f"passed: {name}\n" not in console():
            failure = re.search(rf"failed: {name}\n(.*?)(?=\n(pass|fail)ed: |\Z)", console(), re.S)
            self.fail(failure[1] if failure else f"it did not run:\n{console()[-5000:]}")


for case in CASES:
    setattr(Kernel, case, lambda self, name=case: self.check(name))
