"""`sleepy doctor`, on programs that are built here."""
import os
import re
import socket

from converting import HERE, SLEEPY, FormatTest, run

SOURCE = HERE / "programs/spin.c"


class Doctor(FormatTest):
    def doctor(self, *arguments, launcher=(), **variables):
        variables = {"SLEEPY_SOCKET": str(self.folder / "sleepy.sock"), **variables}
        return re.sub(r"\n {20,}", " ", run(*launcher, SLEEPY, "doctor", *arguments, **variables))

    def table(self, program, **variables):
        """Each file's symbols, lines and unwind tables."""
        rows = re.findall(r"^  (yes|no|exported|-) +(\S+) +(\S+) +(\S+)",
                          self.doctor(program, **variables), re.M)
        return {path: tuple(findings) for *findings, path in rows}

    def library(self, name, *options):
        (self.folder / name).parent.mkdir(exist_ok=True)
        return self.compile(name, "-shared", "-fPIC", SOURCE, "-Wl,--no-as-needed", *options)

    def test_the_machine(self):
        text = self.doctor()
        for subject in ("libsleepy.so", "sleepyd", "engine timer", "engine itimer", "memfd"):
            self.assertRegex(text, f"ok +{subject}")
        for word in ("engine perf", "CONFIG_POSIX_CPU_TIMERS_TASK_WORK", "perf_event_paranoid",
                     "Yama", "seccomp", "schedstat", "/syscall"):
            self.assertIn(word, text)
        self.assertRegex(text, r"kernel tick +\d+ Hz")

    def test_what_a_seccomp_filter_takes_away(self):
        text = self.doctor(launcher=[self.compile("confine", HERE / "programs/confine.c")])
        self.assertRegex(text, r"engine perf +unavailable .*not permitted")
        self.assertRegex(text, r"memfd +unavailable .*kills.*socket")
        self.assertRegex(text, r"seccomp +a filter")
        self.assertRegex(text, r"ok +engine timer")

    def test_a_collector_that_listens_and_one_that_has_gone(self):
        with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
            listener.bind(str(self.folder / "sleepy.sock"))
            listener.listen()
            self.assertRegex(self.doctor(), "collector +listens on")
            self.assertRegex(self.doctor(SLEEPY_SOCKET="", XDG_RUNTIME_DIR=str(self.folder)),
                             f"collector +listens on {self.folder}")
        self.assertRegex(self.doctor(), "collector .*no sleepyd")

    def test_symbols_lines_and_unwind_tables_with_their_cures(self):
        for options, findings, cure in (
                (["-g"], ("yes", "yes", "yes"), "dynamically linked"),
                ([], ("yes", "no", "yes"), "with -g"),
                (["-s"], ("exported", "no", "yes"), "do not strip"),
                (["-g", "-Wl,--no-eh-frame-hdr"], ("yes", "yes", "yes"), "dynamically linked"),
                (["-g", "-fno-asynchronous-unwind-tables"], ("yes", "yes", "yes"), "dynamically"),
                (["-fno-asynchronous-unwind-tables"], ("yes", "no", "no"),
                 "-fasynchronous-unwind-tables")):
            with self.subTest(options=options):
                app = self.compile("app", SOURCE, *options)
                self.assertEqual(self.table(app)[str(app)], findings)
                self.assertIn(cure, self.doctor(app))

    def test_a_detached_debug_file_and_a_stale_one(self):
        app, debug = self.compile("app", "-g", SOURCE), self.folder / "app.debug"
        run("objcopy", "--only-keep-debug", app, debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", app)
        self.assertEqual(self.table(app)[str(app)], ("yes", "yes", "yes"))
        self.compile("app.debug", "-g", "-O2", SOURCE)
        self.assertIn("another build", self.doctor(app))

    def test_libraries_are_those_that_the_loader_finds(self):
        self.library("lib/libinner.so")
        self.library("other/libinner.so")
        self.library("lib/libouter.so", "-Llib", "-linner")
        other = {"LD_LIBRARY_PATH": f"{self.folder}/other"}
        for tags, variables in (("--disable-new-dtags", {}), ("--disable-new-dtags", other),
                                ("--enable-new-dtags", other)):
            app = self.compile("app", SOURCE, "-Wl,--no-as-needed", "-Llib", "-louter", "-lm",
                               f"-Wl,{tags},-rpath,$ORIGIN/lib,-rpath-link,lib")
            loaded = re.findall(r"(/\S+) \(0x", run("ldd", app, **variables))
            self.assertEqual(set(self.table(app, **variables)), {str(app), *loaded})
        self.assertRegex(self.doctor(app), r"PROBLEM libinner.so +not found, and libouter.so")

    def test_nothing_of_the_program_runs(self):
        witness = self.folder / "ran"
        code = f'#include <stdio.h>\nint main() {{ fopen("{witness}", "w"); }}'
        loader = self.save(code.encode(), "loader.c")
        self.compile("loader", "-static", loader)
        app = self.compile("app", loader, f"-Wl,--dynamic-linker={self.folder}/loader")
        self.assertIn(str(self.folder / "loader"), self.table(app))
        self.assertFalse(witness.exists())

    def test_programs_that_ignore_the_preload(self):
        for option in ("-static", "-static-pie"):
            self.assertRegex(self.doctor(self.compile("app", option, SOURCE)),
                             "note +LD_PRELOAD .*statically linked; 'sleepy record' samples it")
        app = self.compile("app", SOURCE)
        if os.getuid() == 0:
            os.chown(app, 1, 1)
        app.chmod(0o4755)
        self.assertRegex(self.doctor(app), "LD_PRELOAD .*set-user-ID")

    def test_a_script_leads_to_its_interpreter(self):
        app = self.compile("runner", SOURCE)
        script = self.save(b"#!/usr/bin/env -S X=1 runner -x\n", "script")
        self.assertIn(str(app), self.table(script, PATH=str(self.folder)))

    def test_what_is_no_program(self):
        self.assert_fails(["doctor", self.folder / "gone"], "gone", "No such file")
        self.assert_fails(["doctor", "a", "b"], "one program", status=2)
        for content in (b"text", b"\x7fELF", self.compile("app", SOURCE).read_bytes()[:99]):
            self.assertIn("input", self.sleepy("doctor", self.input(content), status=1)[1])
