"""The hosts of test_hosts.py again, with the other engines and over the socket."""
import unittest

from hosts import SETTINGS, HostTests


class Hosts(HostTests, unittest.TestCase):
    settings = [name for name in SETTINGS if name != "default"]
