"""Runs every fuzzer briefly, from its seeds and its past findings, with a fixed random seed."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import seeds

BUILD = Path(os.environ.get("BUILD", seeds.HERE.parents[1] / "build"))
RUNS = 2000


class Fuzzers(unittest.TestCase):
    def fuzz(self, name):
        with tempfile.TemporaryDirectory() as folder:
            seeds.write(name, f"{folder}/corpus")
            # Compared values include addresses, which would make each run another.
            done = subprocess.run(
                [BUILD / f"sanitized/tests/fuzz/{name}_fuzzer", "corpus", "-seed=1",
                 f"-runs={RUNS}", "-reload=0", "-use_cmp=0", "-timeout=120"],
                cwd=folder, capture_output=True, text=True, errors="replace",
                env={"PATH": os.environ["PATH"]})
        self.assertEqual(done.returncode, 0, done.stderr[-6000:])
        # A fuzzer whose inputs no longer reach its parser would find no new paths.
        features = [int(count) for count in re.findall(r" ft: (\d+)", done.stderr)]
        self.assertGreater(features[-1], features[0])


for source in sorted(seeds.HERE.glob("*_fuzzer.c")):
    target = source.name.removesuffix("_fuzzer.c")
    setattr(Fuzzers, f"test_{target}", lambda self, name=target: self.fuzz(name))
