"""scripts/lint, beside the other tests."""
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_tree_is_clean(pytestconfig):
    quick = [] if pytestconfig.getoption("--all") else ["--quick"]
    done = subprocess.run(["nice", ROOT / "scripts/lint", *quick], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
