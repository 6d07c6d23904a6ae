"""Debug information that is packed, detached, shared, fetched, missing or from another build."""
import http.server
import os
import shutil
import threading

from toolbox import CALLS, CALLS_BY_SYMBOL, FixtureCase, functions, lookup, run

NOTHING = [[]] * len(CALLS)


class DebugFiles(FixtureCase):
    def prepare(self, command="gcc -g -O2"):
        self.program = self.build(command)
        self.addresses = self.probed(self.program)
        self.debug = self.program.with_suffix(".debug")

    def detach(self):
        run("objcopy", "--only-keep-debug", self.program, self.debug)
        run("objcopy", "--strip-all", f"--add-gnu-debuglink={self.debug}", self.program)

    def expect(self, expected, problem="^$", **options):
        self.assert_places(self.program, self.addresses, expected, problem, **options)

    def test_compressed_sections(self):
        for method in "zlib", "zlib-gnu", "zstd":
            with self.subTest(method):
                self.prepare()
                size = self.program.stat().st_size
                run("objcopy", f"--compress-debug-sections={method}", self.program)
                self.assertLess(self.program.stat().st_size, size)
                self.expect(CALLS)

    def test_symbols_alone_then_nothing(self):
        self.prepare("gcc -O2 -rdynamic")
        self.expect(CALLS_BY_SYMBOL)
        run("strip", self.program)
        chains, problem = lookup(self.program, self.addresses[:2] + self.addresses[3:])
        self.assertEqual((chains, problem), ([[], [], []], ""))

    def test_debuglink_with_and_without_build_id(self):
        for style in "sha1", "none":
            with self.subTest(style):
                self.prepare(f"gcc -g -O2 -Wl,--build-id={style}")
                self.detach()
                self.expect(CALLS)

                hidden = self.debug.parent / ".debug" / self.debug.name
                hidden.parent.mkdir()
                self.debug.rename(hidden)
                other = self.build(f"gcc -g -O1 -Wl,--build-id={style}")
                run("objcopy", "--only-keep-debug", other, self.debug)
                self.expect(CALLS)

                hidden.unlink()
                self.expect(NOTHING, "program.debug does not match")
                self.debug.unlink()
                self.expect(NOTHING)

    def test_the_path_only_guides_the_search(self):
        self.prepare()
        self.detach()
        moved = self.program.rename(self.root / "moved")
        shutil.copy(self.build("gcc -g -O0"), self.program)
        self.assert_places(moved, self.addresses, CALLS, path=self.program)

    def test_a_debug_file_that_is_cut_or_no_file(self):
        self.prepare()
        self.detach()
        os.truncate(self.debug, self.debug.stat().st_size // 2)
        self.expect(NOTHING, "program.debug is damaged or cut short")
        self.debug.unlink()
        os.mkfifo(self.debug)
        self.expect(NOTHING, "program.debug is not a readable ELF file")

    def test_dwz(self):
        for options in [], ["--dwarf-5"]:
            with self.subTest(options):
                self.prepare()
                shutil.copy(self.program, self.program.with_name("twin"))
                run("dwz", *options, "-m", "shared", "program", "twin", cwd=self.program.parent)
                self.expect(CALLS)

                self.program.with_name("shared").unlink()
                chains, problem = lookup(self.program, self.addresses)
                self.assertEqual([(chain[-1].function, chain[-1].line) for chain in chains],
                                 [(chain[-1][0], chain[-1][2]) for chain in CALLS])
                self.assertEqual(problem, "shared debug file shared is missing")

    def test_dwp_is_read_where_libdw_can(self):
        self.prepare("gcc -g -O2 -gsplit-dwarf -gdwarf-4")
        [dwo] = self.program.parent.glob("*.dwo")
        package = self.program.with_suffix(".dwp")
        run("llvm-dwp", dwo, "-o", package)
        dwo.unlink()
        without_inlining = [[(chain[-1][0], *chain[0][1:3], 0)] for chain in CALLS]
        if float(run("pkg-config", "--modversion", "libdw")) < 0.191:
            self.expect(without_inlining, r"program\.dwp: that takes elfutils 0\.191")
            return
        self.expect(CALLS)
        moved = self.program.rename(self.root / "moved")
        self.assert_places(moved, self.addresses, CALLS, path=self.program)
        moved.rename(self.program)
        os.truncate(package, package.stat().st_size // 2)
        self.expect(without_inlining, r"program\.dwp: it is from another build, or damaged")

    def test_a_dwo_from_another_build(self):
        self.prepare("gcc -g -O2 -gsplit-dwarf")
        [dwo] = self.program.parent.glob("*.dwo")
        [other] = self.build("g++ -g -O2 -gsplit-dwarf", "names.cpp").parent.glob("*.dwo")
        shutil.copy(other, dwo)
        chains, problem = lookup(self.program, self.addresses)
        self.assertEqual(functions(chains), [[chain[-1][0]] for chain in CALLS])
        self.assertIn("from another build", problem)

    def test_mini_debug_info(self):
        self.prepare("gcc -O2")
        run("objcopy", "--only-keep-debug", self.program, self.debug)
        run("xz", self.debug)
        packed = self.program.with_suffix(".debug.xz")
        run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={packed}", self.program)
        self.expect(CALLS_BY_SYMBOL)

        os.truncate(packed, packed.stat().st_size // 2)
        run("objcopy", f"--update-section=.gnu_debugdata={packed}", self.program)
        self.expect(NOTHING, "cannot unpack the MiniDebugInfo")

    def serve(self, files):
        """Starts a debuginfod server on the loopback address. Returns its URL."""
        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                body = files.get(self.path, b"")
                self.send_response(200 if body else 404)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                """Keeps requests out of the test's output."""

        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def test_debuginfod(self):
        def settings(cache, files):
            return {"DEBUGINFOD_URLS": self.serve(files), "no_proxy": "*",
                    "DEBUGINFOD_CACHE_PATH": str(self.root / cache)}

        build_id = "5eed" * 10
        request = f"/buildid/{build_id}/debuginfo"
        self.prepare(f"gcc -g -O2 -Wl,--build-id=0x{build_id}")
        self.detach()
        right, wrong = self.debug.read_bytes(), self.build("gcc -g").read_bytes()
        self.debug.unlink()

        working = settings("right", {request: right})
        self.expect(CALLS, env=working)
        self.expect(NOTHING, env={**working, "DEBUGINFOD_URLS": ""})
        self.expect(NOTHING, env=settings("empty", {}))
        self.expect(NOTHING, "does not match", env=settings("wrong", {request: wrong}))
