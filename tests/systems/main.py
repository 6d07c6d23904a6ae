"""Runs the tests of this folder in one process, since they share the systems that they make."""
import signal
import sys
import unittest
from pathlib import Path

for ending in signal.SIGTERM, signal.SIGHUP:
    signal.signal(ending, lambda number, _: sys.exit(128 + number))
loader = unittest.TestLoader()
loader.testNamePatterns = [f"*{pattern}*" for pattern in sys.argv[1:]] or None
result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(
    loader.discover(str(Path(__file__).parent)))
failed = len(result.failures + result.errors + result.skipped)
print(f"{max(0, result.testsRun - failed)} passed, {failed} failed")
sys.exit(1 if failed or not result.testsRun else 0)
