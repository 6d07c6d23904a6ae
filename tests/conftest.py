"""Which tests run, in what order, and which must share a process."""
import os
import signal
import sys
import tempfile
import unittest
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parent
# Each needs the project built once or twice more, but for the last, which repeats test_hosts.py.
ONLY_WITH_ALL = ("fuzz/", "install/", "unit/test_sanitized.py", "e2e/test_hosts_otherwise.py")
# These have the longest tests, which must not start last.
FIRST = ("lint/", "install/", "fuzz/", "service/", "web/", "e2e/")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true",
                     help=f"as CI does, also run {', '.join(ONLY_WITH_ALL)} and clang-tidy")


def pytest_configure(config):
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    if not hasattr(config, "workerinput"):
        cache = tempfile.TemporaryDirectory(prefix="sleepy-cache-")
        config.add_cleanup(cache.cleanup)
        build = os.path.abspath(os.environ.get("BUILD", TESTS.parent / "build"))
        os.environ.update(BUILD=build, XDG_CACHE_HOME=cache.name)


def pytest_ignore_collect(collection_path, config):
    """A path that is named on the command line does not come here."""
    name = f"{os.path.relpath(collection_path, TESTS)}{'/' * collection_path.is_dir()}"
    return name in ONLY_WITH_ALL and not config.getoption("--all") or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    def rank(item):
        name = str(item.path.relative_to(TESTS))
        return next((n for n, start in enumerate(FIRST) if name.startswith(start)), len(FIRST))

    if not config.getoption("--all"):
        items[:] = [item for item in items if not item.get_closest_marker("large")]
    items.sort(key=rank)
    for item in items:
        set_up = getattr(item.cls, "setUpClass", unittest.TestCase.setUpClass)
        if set_up.__func__ is not unittest.TestCase.setUpClass.__func__:
            item.add_marker(pytest.mark.xdist_group(f"{item.path.stem}.{item.cls.__name__}"))


def pytest_unconfigure(config):
    """The last line has one form, whatever has failed."""
    stats = getattr(config.pluginmanager.get_plugin("terminalreporter"), "stats", {})
    if stats and not hasattr(config, "workerinput"):
        failed = len(stats.get("failed", []) + stats.get("error", []))
        print(f"{len(stats.get('passed', []))} passed, {failed} failed")
