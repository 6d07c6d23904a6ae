"""What libsleepy.so brings into a program, and what its signal-context code may call."""
import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))

# getauxval neither locks nor allocates, and is no cancellation point. The rest is data.
ALLOWED_IN_SIGNAL_CONTEXT = {
    "getauxval",
    "_GLOBAL_OFFSET_TABLE_",
    "__ehdr_start",
    "_end",
    "process",
    "settings",
}


def symbols(*arguments):
    listing = subprocess.check_output(["nm", "--format=just-symbols", *arguments], text=True)
    return {name.rstrip("@") for name in listing.split()}


def addresses(library):
    """{symbol@version: address}, without the symbols that only name a version."""
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    rows = [line.split() for line in listing.splitlines()]
    return {name.removesuffix("@@Base"): address for address, kind, name in rows if kind != "A"}


def signal_context_objects():
    sources = [
        *(path for path in ROOT.glob("sampler/**/*.S")
          if path.parent.name not in ("wrap", "heap")),
        *(
            path
            for folder in ("sampler", "common", "unwind", "interpreters")
            for path in ROOT.glob(f"{folder}/**/*_sigsafe.c")
        ),
    ]
    return [BUILD / "preload" / path.relative_to(ROOT).with_suffix(".o") for path in sources]


class Symbols(unittest.TestCase):
    def test_it_links_libc_alone_and_binds_at_load(self):
        dynamic = subprocess.check_output(
            ["readelf", "--dynamic", BUILD / "libsleepy.so"], text=True
        )
        needed = set(re.findall(r"NEEDED.*\[(.*)\]", dynamic))
        self.assertEqual(needed, {"libc.so.6"})
        self.assertIn("BIND_NOW", dynamic)

    def test_it_exports_just_its_list(self):
        self.assertEqual(
            set(addresses(BUILD / "libsleepy.so")),
            set((ROOT / "sampler/exports.txt").read_text().split()),
        )

    def test_a_function_whose_versions_differ_has_a_wrapper_for_each(self):
        ours = set(addresses(BUILD / "libsleepy.so"))
        libc = subprocess.check_output(["cc", "-print-file-name=libc.so.6"], text=True).strip()
        versions = {name.split("@")[0]: {} for name in ours}
        for name, address in addresses(libc).items():
            versions.get(name.split("@")[0], {})[name] = address
        revised = {name for each in versions.values() if len({*each.values()}) > 1 for name in each}
        self.assertIn("timer_create@GLIBC_2.2.5", revised)
        self.assertEqual(revised - ours, set())

    def test_signal_context_code_calls_only_its_own_kind(self):
        objects = signal_context_objects()
        self.assertIn("route_signal", symbols("--defined-only", *objects))
        imported = symbols("--undefined-only", *objects) - symbols("--defined-only", *objects)
        self.assertEqual(imported - ALLOWED_IN_SIGNAL_CONTEXT, set())

    def test_its_thread_local_data_is_small(self):
        segments = subprocess.check_output(
            ["readelf", "--segments", "--wide", BUILD / "libsleepy.so"], text=True
        )
        self.assertLessEqual(int(re.search(r"TLS(?: +\S+){4} +(\S+)", segments)[1], 16), 64)
