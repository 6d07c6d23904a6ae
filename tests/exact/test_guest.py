"""The programs that profilers are apt to break are unharmed with every call counted.

This runs those that bear on counting. ONLY=GLOB chooses others of tests/e2e/hosts; `*` is all.
"""
import os
import shlex
import unittest
from concurrent.futures import ThreadPoolExecutor

import pytest
from counting import CALLS, HOOKS, ExactTest, counts, harness, paths
from hosts import directive

USUAL = """address_sanitizer thread_sanitizer built_for_gprof cancel_* dlopen_origin errno_preserved
    exec_chain exit_from_handler fault_handler_on_altstack fork_in_thread jump_out_of_handlers
    lowest_free_fd nearly_full_stack phdr_and_exceptions plugin_thread_exit seccomp_*
    stack_overflow throw_from_handler ucontext_coroutines unusual_forks"""
# docs/reference/exact.md has both among the limits.
UNCOUNTED = {"other_namespaces_of_libraries": "", "tight_limits": "raise its limit"}


def try_host(source):
    scratch = harness.Scratch()
    try:
        # Binding a hook lazily takes more stack than some of them have, even alone.
        flags = ["-U_GNU_SOURCE", HOOKS, "-Wl,-z,now", *shlex.split(directive(source, "build"))]
        if directive(source, "plugin"):
            plugin = scratch.build(
                source, *flags, "-DPLUGIN", "-shared", "-fPIC", name=f"{source.stem}.so"
            )
            flags += ["-Wl,--no-as-needed", plugin] if directive(source, "link-plugin") else []
        return scratch.profile(
            [scratch.build(source, *flags)],
            dict(CALLS, SLEEPY_IMPORTS="*"),
            status=int(directive(source, "exit") or 0),
        )
    finally:
        scratch.remove()


class Hosts(unittest.TestCase):
    @pytest.mark.large
    def test_each_runs_as_it_does_alone(self):
        globs = os.environ.get("ONLY", USUAL).split()
        sources = [path for glob in globs for path in harness.HERE.glob(f"hosts/{glob}.c*")]
        self.assertGreaterEqual(len(sources), len(globs))
        with ThreadPoolExecutor(2) as pool:
            for source, outcome in [(path, pool.submit(try_host, path)) for path in sources]:
                with self.subTest(host=source.stem):
                    done = outcome.result()
                    self.assertEqual(done.out, "ok\n")
                    if source.stem in UNCOUNTED:
                        self.assertIn(UNCOUNTED[source.stem], done.err)
                    else:
                        self.assertEqual(done.err, "")
                        self.assertGreater(counts(done.profile)["busy_work"], 0)


class Restrictions(ExactTest):
    def count_under(self, restriction, env):
        launcher = self.build("restrict.c")
        program = self.build("paths.c", HOOKS, "-fno-builtin")
        return self.count([program, "sites"], env, launcher=[launcher, restriction]).profile

    def test_without_memfd_the_counters_are_in_a_nameless_file(self):
        self.assertEqual(counts(self.count_under("memfd", CALLS))["leaf"], 5)

    def test_code_that_may_not_be_made_writable_is_still_redirected(self):
        profile = self.count_under("writable code", dict(SLEEPY_IMPORTS="paths"))
        self.assertEqual(list(paths(profile, "strcmp")), ["main"])
        self.assertEqual(profile.warnings, "")

    def test_without_the_cpus_counter_another_clock_serves(self):
        profile = self.count_under("clock sources", CALLS)
        self.assertIn("clock=monotonic", profile.comments)
        self.assertEqual(counts(profile)["leaf"], 5)

    def test_asking_whether_there_is_seccomp_keeps_the_clock(self):
        profile = self.count([self.build("seccomp_probe.c", HOOKS)]).profile
        self.assertEqual(profile.warnings, "")
        self.assertGreater(profile.wall("burn"), 0.05)

    def test_many_threads_under_an_address_limit(self):
        program = self.scratch.build("crowd.c", HOOKS)
        limited = ["prlimit", f"--as={4 << 30}", f"--stack={8 << 20}"]
        env = dict(CALLS, MALLOC_ARENA_MAX=1)
        self.scratch.run([*limited, program, 300], dict(MALLOC_ARENA_MAX=1))
        profile = self.scratch.profile([program, 300], env, launcher=limited).profile
        self.assertGreaterEqual(len({each.labels["tid"] for each in profile.samples
                                     if each.values["calls"]}), 300)
