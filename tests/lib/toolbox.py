"""Builds the fixtures and runs the symbolizer on them."""
import collections
import os
import pathlib
import subprocess
import tempfile
import unittest

FIXTURES = pathlib.Path(__file__).resolve().parents[1] / "symbolize/fixtures"
LOOKUP = pathlib.Path(os.environ["BUILD"]).resolve() / "tests/symbolize/lookup"
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
# No test may reach a server that the user has set up.
ENVIRONMENT = {name: value for name, value in os.environ.items() if "DEBUGINFOD" not in name}
ENVIRONMENT["SLEEPY_CACHE"] = "0"

Frame = collections.namedtuple("Frame", "function signature linkage_name file line start_line")


def run(*command, cwd=None, stdin=None, env=None):
    done = subprocess.run([str(word) for word in command], cwd=cwd, input=stdin, timeout=300,
                          env={**ENVIRONMENT, **(env or {})}, capture_output=True, text=True,
                          errors="replace")
    if done.returncode:
        raise AssertionError(f"{command} ended with {done.returncode}:\n{done.stderr}")
    return done.stdout


def lookup(file, addresses, path=None, env=None):
    """Returns the frames of each address, and the module's problem."""
    output = run(LOOKUP, file, path or file, env=env,
                 stdin="".join(f"{address:x}\n" for address in addresses))
    *lines, problem, _ = output.split("\n")
    chains = [[]]
    for line in lines:
        if line:
            *names, number, start = line.split("\t")
            chains[-1].append(Frame(*names, int(number), int(start)))
        else:
            chains.append([])
    return chains[:-1], problem


def functions(chains):
    return [[frame.function for frame in chain] for chain in chains]


def line_of(source, text):
    """The number of the one line of a fixture that holds `text`."""
    lines = (FIXTURES / source).read_text().splitlines()
    [number] = [number for number, line in enumerate(lines, 1) if text in line]
    return number


def place(function, source, start, here):
    """A frame as places() gives it, from the text of its first and its current line."""
    return function, str(FIXTURES / source), line_of(source, here), line_of(source, start)


def places(chains):
    return [[(frame.function, frame.file, frame.line, frame.start_line) for frame in chain]
            for chain in chains]


def symbols(file, *options):
    """Maps each defined symbol to its address."""
    rows = (line.split() for line in run("nm", "--defined-only", *options, file).splitlines())
    return {name: int(address, 16) for address, _, name in rows}


Section = collections.namedtuple("Section", "address offset size")


def sections(file):
    rows = (line.split("]")[1].split() for line in run("readelf", "-SW", file).splitlines()
            if "] ." in line)
    return {row[0]: Section(*(int(number, 16) for number in row[2:5])) for row in rows}


def _calls_chains():
    header = place("from_header", "probe.h", "int from_header", "probe() + 1")
    middle = place("middle", "calls.c", "int middle", "from_header() * 3")
    return [[header, middle, place("cloned", "calls.c", "int cloned", "middle() * factor")],
            [place("rarely", "calls.c", "int rarely", "probe() + 5")],
            [place("with_cold_part", "calls.c", "int with_cold_part", "rarely() * 7")],
            [header, middle]]


CALLS = _calls_chains()
CALLS_BY_SYMBOL = [[(chain[-1][0], "", 0, 0)] for chain in CALLS]


class FixtureCase(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        directory = tempfile.TemporaryDirectory()
        cls.addClassCleanup(directory.cleanup)
        cls.root = pathlib.Path(directory.name)
        cls.probe = cls.root / "probe.o"
        run("gcc", "-O1", "-fPIC", "-c", FIXTURES / "probe.c", "-o", cls.probe)

    def build(self, command, source="calls.c"):
        """Compiles a fixture in a directory of its own."""
        program = pathlib.Path(tempfile.mkdtemp(dir=self.root)) / "program"
        probe = f"-Clink-arg={self.probe}" if source.endswith(".rs") else self.probe
        run(*command.split(), FIXTURES / source, probe, "-o", program.name, cwd=program.parent)
        return program

    def probed(self, program):
        return [int(line, 16) for line in run(program).split()]

    def assert_places(self, file, addresses, expected, problem="^$", **options):
        chains, reported = lookup(file, addresses, **options)
        self.assertEqual(places(chains), expected)
        self.assertRegex(reported, problem)
        return chains
