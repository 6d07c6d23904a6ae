"""What the tests of heap profiles share."""
from harness import ROOT

HERE = ROOT / "tests/heap"
MIB = 1 << 20
HEAP = dict(SLEEPY_HEAP=1)
EXACT = dict(HEAP, SLEEPY_HEAP_PERIOD=4096)  # Every block of a MiB is then sampled.


def build_holder(scratch, *flags):
    scratch.build(HERE / "borrower.c", "-shared", "-fPIC", name="borrower.so")
    return scratch.build(HERE / "holder.cc", "-std=c++17", "-rdynamic", "-Wl,--no-as-needed",
                         *flags, "-ldl")


def mebibytes(profile, metric, *functions, **labels):
    return round(profile.total(metric, *functions, **labels) / MIB)
