"""Real libraries: a comparison with llvm-symbolizer, and glibc's many aliases."""
import json
import os
import random
import unittest

from toolbox import LIBC, lookup, run, sections, symbols

PYTHON = os.path.realpath("/usr/bin/python3-dbg")


def random_addresses(file, count=20000):
    text = sections(file)[".text"]
    generator = random.Random(1)
    return [text.address + generator.randrange(text.size) for _ in range(count)]


def llvm_chains(file, addresses):
    output = run("llvm-symbolizer", f"--obj={file}", "--output-style=JSON", "--functions=short",
                 stdin="".join(f"{address:#x}\n" for address in addresses))
    return [json.loads(line)["Symbol"] for line in output.splitlines()]


class LargeFiles(unittest.TestCase):
    def compare(self, file, is_same_function):
        addresses = random_addresses(file)
        chains, problem = lookup(file, addresses)
        self.assertEqual(problem, "")
        compared = inlined = 0
        for address, ours, theirs in zip(addresses, chains, llvm_chains(file, addresses),
                                         strict=True):
            # llvm-symbolizer gives the padding between functions a line, but no function.
            if not theirs[-1]["FunctionName"]:
                continue
            self.assertEqual([(os.path.basename(frame.file), frame.line) for frame in ours],
                             [(os.path.basename(frame["FileName"]), frame["Line"])
                              for frame in theirs], hex(address))
            for our, their in zip(ours, theirs):
                self.assertTrue(is_same_function(our.function, their["FunctionName"]),
                                (hex(address), our, their))
            compared += 1
            inlined += len(ours) > 1
        self.assertGreater(compared, 0.9 * len(addresses))
        self.assertGreater(inlined, 500)

    def test_python_agrees_with_llvm(self):
        self.compare(PYTHON, str.__eq__)

    def test_libc_agrees_with_llvm(self):
        build_id = run("readelf", "-n", LIBC).split("Build ID: ")[1].split()[0]
        listing = run("nm", "--defined-only",
                      f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug")
        addresses = {}
        for address, _, name in map(str.split, listing.splitlines()):
            addresses.setdefault(name.split("@")[0].removeprefix("__GI_"), set()).add(address)

        def is_alias(ours, theirs):
            return ours == theirs or addresses[ours] & addresses[theirs.removeprefix("__GI_")]

        self.compare(LIBC, is_alias)

    def test_libc_shows_its_public_names(self):
        names = ["malloc", "free", "calloc", "read", "write", "open", "puts", "fclose", "raise",
                 "lseek", "nanosleep", "clock_nanosleep", "pthread_cond_wait", "pthread_mutex_lock",
                 "syscall", "clone", "__libc_start_main"]
        exported = {name.split("@@")[0]: address for name, address in symbols(LIBC, "-D").items()}
        chains, _ = lookup(LIBC, [exported[name] for name in names])
        self.assertEqual([chain[-1].function for chain in chains], names)
