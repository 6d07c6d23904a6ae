"""Runs CPython's own tests of threads, signals and processes, alone and under the preload, and
compares every result. It takes minutes, and some of those tests are timed, so it is run by hand,
with their package (libpython3.11-testsuite on Debian 12) installed:

    PYTHONPATH=tests/lib /usr/bin/python3 -B tests/e2e/python_suite.py [NAME=VALUE...]
"""
import re
import sys
from collections import Counter
from xml.etree import ElementTree

from harness import Scratch

SUITES = """threading thread threadsignals signal faulthandler eintr subprocess os posix fork1 wait4
    select poll epoll queue resource pty""".split()


def results(scratch, name, env):
    argv = [
        "python3",
        "-m",
        "test",
        "--junit-xml",
        f"{name}.xml",
        *(f"test_{suite}" for suite in SUITES),
    ]
    with scratch.start(argv, env) as process:
        process.communicate()
    return {
        case.get("name"): next(
            (child.tag for child in case if not re.match("system-", child.tag)), "passed"
        )
        for case in ElementTree.parse(scratch.dir / f"{name}.xml").iter("testcase")
    }


def main(settings):
    scratch = Scratch()
    try:
        alone = results(scratch, "alone", {})
        profiled = results(
            scratch,
            "profiled",
            dict(scratch.preload, SLEEPY_OUTPUT=scratch.new_output(), **settings),
        )
    finally:
        scratch.remove()
    different = sorted(name for name in alone | profiled if alone.get(name) != profiled.get(name))
    for name in different:
        print(f"{name}: {alone.get(name)} alone, {profiled.get(name)} under the preload")
    print(f"alone {dict(Counter(alone.values()))}; {len(different)} differ under the preload")
    return 1 if different or not alone else 0


if __name__ == "__main__":
    sys.exit(main(dict(word.split("=", 1) for word in sys.argv[1:])))
