"""What the tests of sleepy.h and of gperftools' interface share."""
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path += [str(TESTS / "e2e"), str(TESTS / "attach")]
from harness import ROOT, ProductTest, eventually, finish, printed  # noqa: E402, F401
from profiles import Profile  # noqa: E402, F401
from watched_sleep import watch_sleeps  # noqa: E402, F401

PROGRAMS = Path(__file__).resolve().parent / "programs"


def functions(profile):
    return {name for sample in profile.samples for name in sample.functions}
