"""The unit tests, which are programs built with Check."""
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def programs(pattern):
    sources = ROOT.glob(f"tests/unit/*/{pattern}.c")
    return sorted(f"{source.parent.name}/{source.stem}" for source in sources)


def run(build, program):
    """The program fails if it has no tests."""
    done = subprocess.run([Path(os.environ["BUILD"], build, "tests/unit", program)], cwd=ROOT,
                          env={**os.environ, "CK_VERBOSITY": "normal"}, capture_output=True,
                          stdin=subprocess.DEVNULL, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr[-3000:]
