"""`sleepy view`, with scripts in place of the browser."""
import os
import stat
import subprocess
from pathlib import Path

from browsing import SLEEPY, Profile, SleepyTest


class View(SleepyTest):
    def program(self, name, body=""):
        """It notes its name and arguments."""
        script = f"#!/bin/sh\nprintf '%s\\n' '{name}' \"$@\" >>'{self.folder}/calls'\n{body}\n"
        path = self.save(script.encode(), f"bin/{name}")
        path.chmod(0o755)
        return str(path)

    def view(self, *options, status=0, **variables):
        profile = self.save(Profile().stack("main#1", 1))
        environment = {"PATH": self.folder / "bin", "TMPDIR": self.folder, **variables}
        done = subprocess.run([SLEEPY, "view", *options, profile], env=environment, text=True,
                              cwd=self.folder, capture_output=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout.rstrip("\n"), done.stderr

    def calls(self):
        return (self.folder / "calls").read_text().splitlines()

    def test_xdg_open_gets_a_file_that_others_cannot_read(self):
        self.program("xdg-open")
        path, complaints = self.view()
        self.assertEqual((self.calls(), complaints), (["xdg-open", path], ""))
        self.assertTrue(Path(path).read_text().startswith("<!doctype html>"))
        self.assertEqual(stat.S_IMODE(Path(path).parent.stat().st_mode), 0o700)

    def test_browsers_are_tried_in_turn(self):
        self.program("broken", "exit 1")
        self.program("good")
        self.program("xdg-open")
        path, _ = self.view(BROWSER="absent::broken:good --new --at=%s -x")
        self.assertEqual(self.calls(), ["broken", path, "good", "--new", f"--at={path}", "-x"])

    def test_no_shell_reads_the_names(self):
        name = "-a b;$(echo c) `echo d`.html"
        path, _ = self.view("-o", name, BROWSER=self.program("my browser"))
        self.assertEqual(self.calls(), ["my browser", str(self.folder.resolve() / name)])
        self.assertEqual(path, self.calls()[1])

    def test_a_browser_in_a_window_is_left_running(self):
        fifo = self.folder / "fifo"
        os.mkfifo(fifo)
        browser = self.program("window", f"exec >/dev/null 2>&1; : <'{fifo}'")
        self.view(BROWSER=browser, DISPLAY=":0")
        fifo.open("w").close()  # Ends it, and would wait for ever had it ended before.
        self.assertEqual(self.calls()[0], "window")

    def test_without_a_browser_it_says_where_the_file_is(self):
        path, complaints = self.view()
        self.assertTrue(Path(path).is_file())
        self.assertRegex(complaints, r"^sleepy: [^\n]*xdg-open[^\n]*\n$")
        self.assertIn(path, complaints)

    def test_failures_name_their_cause(self):
        self.assertIn("absent/r.html", self.view("-o", "absent/r.html", status=1)[1])
        self.assertIn("/absent", self.view(TMPDIR=self.folder / "absent", status=1)[1])
        self.assert_fails(["view", self.folder / "none.pb.gz"], "none.pb.gz")
