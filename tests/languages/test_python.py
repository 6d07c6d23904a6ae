"""Python's lines, each at its place among the native frames."""
import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from attaching import AttachTest, go_on
from harness import ROOT, finish, printed, site

PROGRAMS = Path(__file__).parent / "programs"
SHAPES = PROGRAMS / "shapes.py"
AS_ONESELF = dict(user=os.getuid(), group=os.getgid(), extra_groups=None)
SITES = ["pure", "extension", "callback", "wait"]


def scripted(sample):
    """From the root on."""
    return [frame.function for frame in sample.frames[::-1] if frame.file.endswith(".py")]


class Python(AttachTest):
    python, options = "/usr/bin/python3", {}

    def setUp(self):
        if not Path(self.python).exists():
            self.skipTest(f"there is no {self.python}; see scripts/setup")
        super().setUp()
        shutil.copy(SHAPES, self.scratch.dir)

    def record(self, shape, env=None):
        done = self.scratch.profile([self.python, "shapes.py", shape], env, **self.options)
        self.path = f"run{self.scratch.runs}.pb.gz"
        self.assertNotRegex(done.profile.warnings, "Python|interpreter")
        return done

    def read(self, *arguments):
        return self.scratch.run(["sleepy", *arguments, self.path], **self.options).out

    def assert_true_shares(self, profile, told):
        samples = profile.total("samples", "Orders.process")
        for name in SITES:
            self.assert_share(profile.wall(site=("shapes.py", site(SHAPES, name)[1])),
                              profile.wall("Orders.process"), printed("truth", told)[name], samples,
                              slack=0.02 + profile.wall(state="runnable") / profile.wall() / 2)

    def test_one_stack_runs_through_native_code_and_back(self):
        done = self.record("mixed")
        self.assert_true_shares(done.profile, done.err)
        self.assertGreater(done.profile.cpu("deflate", "Orders.process"), 0)
        for sample in done.profile.select("key", "burn"):
            names = sample.functions
            self.assertEqual(scripted(sample),
                             ["<module>", "mixed", "Orders.process", "key", "burn"])
            self.assertGreater(names.index("Orders.process"), names.index("key") + 1)
            self.assertEqual(names[-1], "_start")
        first_rows = self.read("report")
        self.assertIn(f"shapes.py:{site(SHAPES, 'wait')[1]}", first_rows)
        self.assertNotIn("PyEval", first_rows)
        self.assertRegex(self.read("annotate", "Orders.process"), r"\d%.*SITE:pure")

    def test_the_loop_gives_way_where_no_line_of_the_users_runs(self):
        self.scratch.profile([self.python, "-m", "unittest", "--help"], **self.options)
        self.path = f"run{self.scratch.runs}.pb.gz"
        self.assertIn("PyEval", self.read("report", "--by=function", "--top=0"))
        self.assertNotIn("PyEval", self.read("report", "--top=0"))

    def test_threads_generators_coroutines_and_forks(self):
        profile = self.record("kinds").profile
        for functions in (["größe", "Thread.run"], ["produce", "kinds"], ["leaf", "trunk", "kinds"],
                          ["in_child", "kinds"]):
            self.assertAlmostEqual(profile.cpu("burn", *functions), 0.2, delta=0.1, msg=functions)
        self.assertGreater(profile.wall("in_child", state="clock_nanosleep"), 0.1)

    def test_a_stack_that_is_too_deep_says_so(self):
        profile = self.record("deep").profile
        self.assertGreater(profile.cpu("burn", "[frames omitted]", "_start"), 0.1)

    def test_code_that_is_made_and_freed(self):
        profile = self.record("fleeting").profile
        made = {(frame.function, frame.file, frame.line) for sample in profile.select("burn")
                for frame in sample.frames if frame.function.startswith("made")}
        self.assertEqual(made, {(f"made{n}", f"made{n}.py", 10 * n + 2) for n in range(3)})
        self.assert_share(profile.cpu("made2"), profile.cpu("burn"), 50,
                          profile.total("samples", "burn"), slack=0.05)

    def test_a_wait_for_the_gil_is_charged_to_its_holder(self):
        self.record("contended")
        rows = json.loads(self.read("waits", "--format=json"))["rows"]
        row = max((row for row in rows if row["object"] == "GIL"
                   and row["line"] == site(SHAPES, "victim")[1]), key=lambda row: row["total"])
        self.assertIn(row["causes"][0]["function"], ("hog", "burn"))
        self.assertGreater(row["total"], 3e8)

    def test_an_exit_while_other_threads_compute(self):
        for _ in range(3):
            self.assertEqual(self.record("daemons").err, "")

    def test_attached(self):
        with self.waiting([self.python, "shapes.py", "on_cue"], **self.options) as program:
            with self.attached(program.pid, **self.options) as sleepy:
                go_on(program)
            self.assert_true_shares(sleepy.profile, finish(program).err)


class Python312(Python):
    python, options = ROOT / "unpacked/python3.12/bin/python3", AS_ONESELF


class Python313(Python):
    python, options = ROOT / "unpacked/python3.13/bin/python3", AS_ONESELF


class Python314(Python):
    python, options = ROOT / "unpacked/python3.14/bin/python3", AS_ONESELF


class Surroundings(AttachTest):
    CODE = "def f():\n for _ in range(10**7): pass\nf()"

    def test_an_interpreter_that_another_program_opens(self):
        self.scratch.build(PROGRAMS / "embedder.c")
        library = sysconfig.get_config_var("INSTSONAME")
        profile = self.scratch.profile(["./embedder", library, self.CODE]).profile
        self.assertGreater(profile.cpu("f", "run_script", "main", site=("<string>", 2)), 0)

    def test_over_the_socket(self):
        shutil.copy(SHAPES, self.scratch.dir)
        done = self.scratch.profile(["python3", "shapes.py", "deep"],
                                    dict(SLEEPY_TRANSPORT="socket"))
        self.assertGreater(done.profile.cpu("burn"), 0.1)

    def test_an_unknown_version_gives_native_frames_and_a_warning(self):
        content = Path("/usr/bin/python3").read_bytes()
        version = re.escape(sys.hexversion.to_bytes(8, "little"))
        newer = self.scratch.dir / "python3"
        newer.write_bytes(re.sub(version, (0x036300F0).to_bytes(8, "little"), content))
        newer.chmod(0o755)
        profile = self.scratch.profile([newer, "-c", self.CODE]).profile
        self.assertIn("Python's own lines are not shown", profile.warnings)
        self.assertGreater(profile.cpu("_PyEval_EvalFrameDefault"), 0)
        self.assertEqual(profile.select("f"), [])
