"""Types into real shells, on a terminal, and looks at what Tab offers."""
import os
import pty
import re
import select
import signal
import tempfile
import termios
import unittest
from pathlib import Path

from interface import BUILD, COMMANDS, FLAGS, ROOT, run, words

COMPLETIONS = ROOT / "packaging/completions"
PATIENCE = 120  # Seconds. It only ends a hang.


class Completion:
    """A subclass has the SHELL to start, and the SETUP to type."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        Path(folder.name, "only.pb.gz").touch()
        Path(folder.name, "functions").mkdir()
        Path(folder.name, "functions/_sleepy").symlink_to(COMPLETIONS / "sleepy.zsh")
        pid, cls.terminal = pty.fork()
        if not pid:
            os.chdir(folder.name)
            os.execvpe(cls.SHELL[0], cls.SHELL,
                       {"PATH": f"{BUILD}:/usr/bin:/bin", "TERM": "vt100", "HOME": folder.name,
                        "INPUTRC": "/dev/null", "PS1": "ready> "})
        cls.addClassCleanup(os.close, cls.terminal)
        cls.addClassCleanup(os.waitpid, pid, 0)
        cls.addClassCleanup(os.kill, pid, signal.SIGKILL)
        termios.tcsetwinsize(cls.terminal, (500, 200))
        cls.read_until("ready> ")
        cls.type(f"{cls.SETUP}\n")

    @classmethod
    def read_until(cls, pattern):
        shown = ""
        while not re.search(pattern, shown, re.S):
            if not select.select([cls.terminal], [], [], PATIENCE)[0]:
                raise AssertionError(f"the shell stopped after {shown!r}")
            shown += os.read(cls.terminal, 1 << 16).decode(errors="replace")
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]|.\x08", " ", shown)

    @classmethod
    def type(cls, keys):
        """Then drops the line, and waits for the shell to have caught up."""
        os.write(cls.terminal, f"{keys}\x05\x01\x0becho $((6 * 7))nd\n".encode())
        return cls.read_until("42nd.*ready> ")

    def offered(self, line):
        return words(self.type(line + self.LIST))

    def test_commands(self):
        self.assertEqual(set(COMMANDS) - self.offered("sleepy "), set())

    def test_every_flag_of_every_command(self):
        for command, flags in FLAGS.items():
            with self.subTest(command):
                offered = {word for word in self.offered(f"{command} -") if word.startswith("--")}
                self.assertEqual(offered - {"--help", "--"}, flags)

    def test_every_value_of_a_choice(self):
        for line in ("report --by", "report --sort", "tree --by", "export --to", "record --engine",
                     "status --format"):
            with self.subTest(line):
                choices = re.search(r"takes (.*), not", run(f"sleepy {line} ?").stderr)[1]
                self.assertEqual(words(choices) - {"or", "KEY"} - self.offered(f"sleepy {line} "),
                                 set())

    def test_files_and_the_command_to_record(self):
        self.assertIn("only.pb.gz", self.type("sleepy report --top 5 on\t"))
        self.assertIn("only.pb.gz", self.type("sleepy record -o on\t"))
        self.assertIn("sha256sum", self.type("sleepy record --hz 99 -- sha256s\t"))


class Bash(Completion, unittest.TestCase):
    SHELL = ["bash", "--norc"]
    SETUP = f"source '{COMPLETIONS}/sleepy.bash'"
    LIST = "\x1b?"


class Zsh(Completion, unittest.TestCase):
    SHELL = ["zsh", "-f"]
    SETUP = "bindkey -e; fpath=(~/functions $fpath); autoload compinit; compinit -uD; LISTMAX=999"
    LIST = "\x04"
