"""The hosts of test_hosts.py again, with the other engines, over the socket and with the heap."""
import unittest

from hosts import SETTINGS, HostTests


class Hosts(HostTests, unittest.TestCase):
    settings = [name for name in SETTINGS if name != "default"]
