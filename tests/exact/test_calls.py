"""SLEEPY_CALLS: the calls of code that was built with the compiler's hooks."""
import json
import subprocess
from contextlib import ExitStack

from counting import (CALLS, HOOKS, PROGRAMS, ExactTest, Profile, counts, eventually, finish,
                      harness, line_of, lines, paths, printed, self_seconds)

BUILDS = [("gcc", "-O2"), ("gcc", "-O0"), ("clang", "-O2"), ("clang", "-O0")]


class Stories(ExactTest):
    @classmethod
    def setUpClass(cls):
        shelf = harness.Scratch()
        cls.addClassCleanup(shelf.remove)
        cls.programs = [
            shelf.build(PROGRAMS / "paths.c", "-foptimize-sibling-calls", HOOKS, level,
                        compiler=compiler, name=compiler + level)
            for compiler, level in BUILDS
        ]

    def tell(self, story, env=CALLS, **options):
        return self.count([self.programs[0], story], env, **options)

    def for_each_build(self, story, check):
        for program in self.programs:
            with self.subTest(build=program.name):
                check(self.count([program, story]))


class Paths(Stories):
    def test_calls_are_counted_by_path_and_line(self):
        def check(done):
            self.assertEqual(
                paths(done.profile, "leaf"), {"main>sites": 4, "main>sites>inlined": 1}
            )
            wanted = dict(thrice=3, once=1, inlined=1)
            self.assertEqual(
                lines(done.profile, "leaf"),
                {line_of("paths.c", name): wanted[name] for name in wanted},
            )
            self.assertEqual(lines(done.profile, "inlined"), {line_of("paths.c", "outer"): 1})

        self.for_each_build("sites", check)

    def test_the_profile_holds_calls_and_wall_time_alone(self):
        profile = self.tell("sites").profile
        self.assertEqual((profile.types, profile.default_type), (["calls", "wall"], "wall"))
        self.assertIn("mode=calls", profile.comments)
        self.assertEqual(set(counts(profile)), {"main", "sites", "inlined", "leaf"})
        self.assertEqual(profile.warnings, "")

    def test_recursion_has_a_path_for_each_depth(self):
        def check(done):
            self.assertEqual(paths(done.profile, "leaf"), {"main>recursion" + ">descend" * 4: 1})
            self.assertEqual(
                paths(done.profile, "branch"),
                {"main>recursion" + ">branch" * depth: 2**depth for depth in range(21)},
            )
            for side in "left", "right":
                self.assertEqual(lines(done.profile, "branch")[line_of("paths.c", side)], 2**20 - 1)

        self.for_each_build("recursion", check)

    def test_handlers_of_exit_are_counted_after_the_last_thread_has_ended(self):
        self.assertEqual(
            paths(self.tell("orphans").profile, "leaf"), {"sites": 4, "sites>inlined": 1}
        )

    def test_very_deep_calls_stand_under_a_marker(self):
        profile = self.tell("abyss").profile
        self.assertEqual(counts(profile)["descend"], 50001)
        self.assertEqual(paths(profile, "leaf")["main>abyss"], 1)
        self.assertEqual(profile.total("calls", "[frames omitted]"), 50001 + 1 - 1022)

    def test_counts_stay_exact_when_there_are_too_many_paths(self):
        path = self.scratch.new_output()
        self.scratch.run(["sleepy", "record", "--quiet", "-o", path, "--calls", "--",
                          self.programs[0], "explosion"])
        report = self.scratch.run(
            ["sleepy", "report", "--by", "function", "--metric", "calls", "--format", "json", path]
        )
        rows = {row["function"]: row for row in json.loads(report.out)["rows"]}
        self.assertEqual([rows[name]["self"] for name in ("left", "right", "leaf")],
                         [2**19, 2**19 - 1, 1])
        self.assertGreater(rows["[too many paths]"]["total"], 2**19)

    def test_longjmp_leaves_no_frames_behind(self):
        def check(done):
            self.assertEqual(
                paths(done.profile, "leaf"), {"main>jumps": 100, "main>jumps>roomy": 100}
            )
            self.assertEqual(
                paths(done.profile, "jumper"), {"main>jumps": 100, "main>jumps>by_way_of": 200}
            )

        self.for_each_build("jumps", check)

    def test_handlers_may_interrupt_anything(self):
        def check(done):
            truth = printed("calls", done.out)
            self.assertEqual({name: counts(done.profile)[name] for name in truth}, truth)
            self.assertEqual(set(paths(done.profile, "leaf")), {"main>signals>storm"})
            self.assertLessEqual(
                set(paths(done.profile, "handler")),
                {"main>signals>storm", "main>signals>storm>leaf"},
            )

        self.for_each_build("signals", check)

    def test_coroutines_are_counted(self):
        profile = self.tell("coroutines").profile
        self.assertEqual(counts(profile)["leaf"], 60)
        self.assertEqual(paths(profile, "inlined"), {"main>coroutines": 30})

    def test_plugins_at_one_address_are_told_apart(self):
        for name in "one", "two":
            self.build("plugin.c", HOOKS, "-shared", "-fPIC", f"-DNAME={name}", name=f"{name}.so")
        profile = self.tell("plugins").profile
        self.assertEqual(paths(profile, "one"), {"main>plugins>run": 5})
        self.assertEqual(paths(profile, "two"), {"main>plugins>run": 500})

    def test_time_is_that_of_the_programs_own_clock(self):
        done = self.tell("times")
        truth = printed("seconds", done.out)
        for name in "napper", "times":
            self.assertGreater(self_seconds(done.profile, name), 0.99 * truth[name])
        self.assertGreater(done.profile.wall("times"), 0.99 * truth["all"])
        self.assertLess(done.profile.wall("main"), 1.01 * done.profile.duration + 1)
        self.assertGreater(
            self_seconds(done.profile, "sleeper"), 0.99 * (truth["napper"] + truth["times"])
        )


class Processes(Stories):
    def test_each_thread_has_its_own_counts(self):
        profile = self.tell("threads").profile
        for count in 100000, 200000, 300000, 400000:
            self.assertEqual(paths(profile, "leaf", thread=f"worker {count}"), {"worker": count})

    def test_a_crowd_of_threads_shares_paths(self):
        profile = self.tell("crowd").profile
        self.assertEqual(paths(profile, "leaf"), {"worker": 6000})
        self.assertGreater(counts(profile, thread="[many threads]")["worker"], 900)

    def test_a_child_counts_from_its_fork(self):
        for transport in "ring", "socket":
            done = self.tell("forks", dict(CALLS, SLEEPY_TRANSPORT=transport))
            for name, count in dict(parent=11, child=100).items():
                pid = int(printed("pid", done.out)[name])
                self.assertEqual(paths(done.profile, "leaf", tid=pid), {"main>forks": count})
            self.assertEqual(counts(done.profile)["forks"], 1)

    def test_a_killed_program_gives_its_counts(self):
        for transport in "ring", "socket":
            done = self.tell("killed", dict(CALLS, SLEEPY_TRANSPORT=transport), status=137)
            self.assertEqual(counts(done.profile)["leaf"], 5)

    def serve(self, env):
        return self.scratch.start([self.programs[0], "serve"], env, stdin=subprocess.PIPE)

    def ask(self, server, request):
        server.stdin.write(request)
        server.stdin.flush()
        self.assertEqual(server.stdout.readline(), "done\n")

    def stored_calls(self):
        return [counts(profile)["leaf"] for profile in self.scratch.stored()]

    def test_a_service_puts_each_call_in_one_window(self):
        with self.scratch.service("--window", "1") as service:
            with self.serve({**service.env, **CALLS}) as server:
                self.ask(server, "x")
                eventually(lambda: sum(self.stored_calls()) == 1000, "the first window")
                self.ask(server, "x")
                finish(server)
            service.terminate()
            finish(service)
        self.assertEqual([count for count in self.stored_calls() if count], [1000, 1000])

    def test_a_restarted_service_gets_later_calls_with_their_whole_paths(self):
        def is_connected(server):
            self.ask(server, "w")
            return any(self.stored_calls()[earlier:])

        with ExitStack() as stack:
            with self.scratch.service() as service:
                server = stack.enter_context(self.serve({**service.env, **CALLS}))
                self.ask(server, "x")
                service.terminate()
                finish(service)
            earlier = len(self.scratch.stored())
            self.assertEqual(sum(self.stored_calls()), 1000)
            with self.scratch.service("--window", "1"):
                eventually(lambda: is_connected(server), "the new service's first calls")
        for profile in self.scratch.stored():
            self.assertLessEqual(set(paths(profile, "leaf")), {"main>serve"})

    def test_no_call_is_lost_or_doubled_when_the_link_is_made_again(self):
        path = self.scratch.new_output()
        env = dict(self.scratch.preload, **CALLS, SLEEPY_OUTPUT=path, SLEEPY_TRANSPORT="socket")
        with self.serve(env) as server:
            for request in "xcxc":
                self.ask(server, request)
            finish(server)
        self.assertEqual(paths(Profile(path), "leaf"), {"main>serve": 4000})


class Languages(ExactTest):
    def test_exceptions_leave_no_frames_behind(self):
        for compiler in "g++", "clang++":
            with self.subTest(compiler=compiler):
                profile = self.count([self.build("shapes.cc", HOOKS, compiler=compiler)]).profile
                self.assertEqual(paths(profile, "after"), {"main>catcher": 100})
                self.assertEqual(paths(profile, "thrower"), {"main>catcher>inlined>middle": 100})
                self.assertEqual(
                    paths(profile, "Guard::~Guard"), {"main>catcher>inlined>middle": 100}
                )

    def test_fortran(self):
        program = self.scratch.dir / "solver"
        subprocess.run(["gfortran", "-g", HOOKS, PROGRAMS / "solver.f90", "-o", program],
                       cwd=self.scratch.dir, check=True)
        self.assertEqual(counts(self.count([program]).profile)["solver::relax"], 77)

    def test_only_and_except(self):
        program = self.build("shapes.cc", HOOKS, "-O0")

        def record(**lists):
            return self.count([program], {**CALLS, **lists}).profile

        self.assertEqual(
            counts(record(SLEEPY_ONLY="Circle::,after")),
            {"shapes::Circle::draw": 1000, "shapes::Circle::area": 1000, "after": 100},
        )
        self.assertEqual(
            counts(record(SLEEPY_ONLY=r"/a{1\,}rea/", SLEEPY_EXCEPT="Square::area")),
            {"shapes::Circle::area": 1000},
        )
        profile = record(SLEEPY_EXCEPT="draw,std::")
        self.assertEqual(paths(profile, "shapes::Square::area"), {"main": 1000})
        self.assertNotIn("shapes::Square::draw", counts(profile))
        self.assertIn("leave out every function", record(SLEEPY_ONLY="nothing").warnings)
        self.assertIn("not a regular expression", record(SLEEPY_EXCEPT="/(/").warnings)

    def test_a_program_without_hooks_is_told_the_flag(self):
        self.assertIn(HOOKS, self.scratch.profile(["true"], CALLS).err)
        done = self.scratch.run(["sleepy", "record", "--quiet", "--calls", "--", "true"])
        self.assertIn(HOOKS, done.err)
        both = self.count([self.build("paths.c"), "forks"], dict(CALLS, SLEEPY_IMPORTS="paths"))
        self.assertIn(HOOKS, both.profile.warnings)

    def test_a_programs_own_hooks_are_called_as_they_are_alone(self):
        library = self.build("own_hooks.c", "-shared", "-fPIC", name="libhooks.so")
        program = self.build("paths.c", HOOKS, library)
        alone = self.scratch.run([program, "sites"]).out
        self.assertEqual(alone.count("enter"), 8)
        self.assertEqual(self.scratch.profile([program, "sites"]).out, alone)
        done = self.count([program, "sites"])
        self.assertEqual((done.out, counts(done.profile)["leaf"]), (alone, 5))
