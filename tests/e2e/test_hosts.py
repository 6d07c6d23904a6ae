"""Ordinary programs that profilers are known to break are unharmed, and still profiled."""
import unittest

from hosts import HostTests


class Hosts(HostTests, unittest.TestCase):
    settings = ["default"]
