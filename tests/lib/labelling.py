"""What the tests of sleepy.h and of gperftools' interface share."""
from pathlib import Path

from harness import ROOT, ProductTest, eventually, finish, printed  # noqa: F401
from profiles import Profile  # noqa: F401
from watched_sleep import watch_sleeps  # noqa: F401

PROGRAMS = Path(__file__).resolve().parents[1] / "api/programs"


def functions(profile):
    return {name for sample in profile.samples for name in sample.functions}
