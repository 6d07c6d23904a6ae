"""Debian systems in folders, each made once, and each stage of setting Sleepy up on them."""
import atexit
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parents[1] / "systems"
ROOT = HERE.parent.parent
DEBIAN_12, DEBIAN_13 = "bookworm", "trixie"
PATIENCE = 2400  # Seconds. It only ends a hang.
INSTALL = "DEBIAN_FRONTEND=noninteractive apt-get install --yes --quiet --no-install-recommends"

SCRATCH = Path(tempfile.mkdtemp(prefix="sleepy-systems-"))
SCRATCH.chmod(0o755)
atexit.register(shutil.rmtree, SCRATCH)
KEPT = Path(os.environ.get("SYSTEMS", SCRATCH))


def run(*command, status=0, **options):
    """Returns what it printed on either stream."""
    done = subprocess.run([*map(str, command)], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, errors="replace", timeout=PATIENCE, **options)
    if done.returncode != status:
        lines = [line for line in done.stdout.splitlines() if not line.startswith("ok ")]
        raise AssertionError("\n".join([f"{command} ended with {done.returncode}", *lines[-150:]]))
    return done.stdout


def once(make):
    """Remembers a failure too, so that each test that needs the stage does not try it again."""
    @functools.cache
    def outcome(*arguments):
        try:
            return make(*arguments), None
        except Exception as failure:
            return None, failure

    def stage(*arguments):
        result, failure = outcome(*arguments)
        if failure:
            raise failure
        return result

    return stage


@once
def bootstrapped(suite):
    folder = KEPT / suite
    if not (folder / "etc/debian_version").exists() or (folder / "debootstrap").exists():
        run("debootstrap", "--variant=minbase", suite, folder)
    return folder


class System:
    """It starts bare, with the checkout's files in /src."""

    def __init__(self, suite):
        self.path = Path(tempfile.mkdtemp(dir=SCRATCH))
        run("cp", "--archive", f"{bootstrapped(suite)}/.", self.path)
        self.src = self.path / "src"
        listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard",
                     cwd=ROOT)
        for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
            (self.src / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, self.src / name)

    def run(self, script, **options):
        proxies = {key: value for key, value in os.environ.items() if key.endswith("_proxy")}
        env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LANG": "C.UTF-8"}
        return run("unshare", "--mount", "--pid", "--kill-child", HERE / "enter", self.path, script,
                   env=env | proxies, **options)

    def packages(self):
        return set(self.run("dpkg --get-selections | grep -w install | cut -f 1").split())


@once
def debian_13():
    system = System(DEBIAN_13)
    system.demo = system.run("scripts/demo")
    return system


@once
def debian_13_with_test_tools():
    system = debian_13()
    # It knows nothing of how this machine reaches npm's registry.
    viewers = Path("tests/viewers")
    if (ROOT / viewers / "node_modules").exists():
        run("cp", "--archive", ROOT / viewers / "node_modules", system.src / viewers)
    system.run("scripts/setup --tests")
    return system


@once
def debian_13_package():
    system = debian_13()
    system.run('make -s -j"$(nproc)" deb')
    (package,) = system.src.glob("build/*.deb")
    return package


@once
def debian_12():
    """It has libc++-dev, which apt would remove for libunwind-dev."""
    system = System(DEBIAN_12)
    system.run(f"apt-get update && {INSTALL} libc++-dev")
    system.packages_before = system.packages()
    system.demo = system.run("scripts/demo")
    return system
