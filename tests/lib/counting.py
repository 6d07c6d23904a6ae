"""What the tests of the exact modes share."""
from collections import Counter
from pathlib import Path

import harness
from harness import ProductTest, eventually, finish, printed  # noqa: F401
from profiles import Profile  # noqa: F401

PROGRAMS = Path(__file__).resolve().parents[1] / "exact/programs"
CALLS = dict(SLEEPY_CALLS=1)
HOOKS = "-finstrument-functions"


def line_of(source, name):
    return harness.site(PROGRAMS / source, name)[1]


def counts(profile, **labels):
    """Calls by function."""
    found = Counter()
    for sample in profile.select(**labels):
        found[sample.functions[0]] += sample.values["calls"]
    return found


def paths(profile, leaf, **labels):
    """The calls of `leaf` by path, which is written as `main>caller`."""
    found = Counter()
    for sample in profile.select(**labels):
        if sample.functions[0] == leaf and sample.values["calls"]:
            found[">".join(reversed(sample.functions[1:]))] += sample.values["calls"]
    return dict(found)


def lines(profile, leaf):
    """The calls of `leaf` by calling line."""
    found = Counter()
    for sample in profile.samples:
        if sample.functions[0] == leaf and sample.values["calls"]:
            found[sample.frames[1].line] += sample.values["calls"]
    return dict(found)


def self_seconds(profile, leaf):
    return sum(each.values["wall"] for each in profile.samples if each.functions[0] == leaf) / 1e9


class ExactTest(ProductTest):
    def build(self, source, *flags, **options):
        """With sibling calls, as users build."""
        return self.scratch.build(PROGRAMS / source, "-foptimize-sibling-calls", *flags, **options)

    def count(self, argv, env=CALLS, **options):
        done = self.scratch.profile(argv, env, **options)
        self.assertEqual(done.err, "")
        return done
