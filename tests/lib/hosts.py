"""The programs in tests/e2e/hosts, which profilers are known to break.

A host prints "ok" and nothing else. Comments in it give its flags, plugin and exit status.
ONLY=GLOB chooses some, and HOST_FLAGS are for the compiler, as to link with the glibc of the
version HOST_GLIBC.
"""
import os
import re
import shlex
from fnmatch import fnmatch

from harness import HERE, Scratch

GLIBC = os.environ.get("HOST_GLIBC")
SETTINGS = {
    "default": {},
    "perf": dict(SLEEPY_ENGINE="perf", SLEEPY_HZ=4000),
    "socket": dict(SLEEPY_TRANSPORT="socket"),
    "itimer": dict(SLEEPY_ENGINE="itimer"),
    "heap": dict(SLEEPY_HEAP=1),
}
# These two differ from the default in little, and have documented limits.
SOME_HOSTS = {
    "socket": """close_inherited_fds daemonize fork_* exec_* exit_* seccomp_denylist deep_recursion
        cancel_threads lowest_free_fd dlopen_loop errno_*""".split(),
    "itimer": "own_sigprof inspect_* exec_[aef]* fork_workers spawn_children".split(),
}


def directive(source, key):
    found = re.search(rf"^// {key}: (.*)$", source.read_text(), re.M)
    return found[1] if found else ""


def build(scratch, source):
    flags = ["-U_GNU_SOURCE", *shlex.split(directive(source, "build")),
             *shlex.split(os.environ.get("HOST_FLAGS", ""))]
    if directive(source, "plugin"):
        plugin = scratch.build(
            source, *flags, "-DPLUGIN", "-shared", "-fPIC", name=f"{source.stem}.so"
        )
        if directive(source, "link-plugin"):
            flags += ["-Wl,--no-as-needed", plugin]
    return scratch.build(source, *flags)


def try_host(source, setting):
    scratch = Scratch()
    try:
        return scratch.profile(
            [build(scratch, source)], SETTINGS[setting], status=int(directive(source, "exit") or 0)
        )
    finally:
        scratch.remove()


def cases(settings):
    for source in sorted((HERE / "hosts").glob(os.environ.get("ONLY", "*") + ".c*")):
        for setting in settings:
            if any(fnmatch(source.stem, glob) for glob in SOME_HOSTS.get(setting, ["*"])):
                yield source, setting


class HostTests:
    """A subclass gets a test for each host in each of its `settings`."""

    def __init_subclass__(cls):
        super().__init_subclass__()
        for each in cases(cls.settings):
            setattr(cls, f"test_{each[0].stem}_{each[1]}", lambda self, case=each: self.check(case))

    def check(self, case):
        done = try_host(*case)
        self.assertEqual((done.out, done.err), ("ok\n", ""))
        # Before 2.35 nothing tells of a library from dlmopen, so it is shown as unknown.
        is_unnamed = case[0].stem == "other_namespaces_of_libraries" and GLIBC == "2.34"
        worked = sum(sample.values["cpu"] for sample in done.profile.samples if any(
            name.startswith("[anonymous]" if is_unnamed else "busy_work")
            for name in sample.functions)) / 1e9
        self.assertGreater(worked, max(0.01, done.profile.cpu() / 20))
        modules = {frame.module for sample in done.profile.samples for frame in sample.frames}
        self.assertNotIn("libsleepy.so", modules)
