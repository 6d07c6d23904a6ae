"""Real runs have a timeline, however they are recorded."""
import json
import os
import signal

from attaching import AttachTest, for_each_engine
from harness import eventually, finish, printed, site
from profiles import Profile

EDGE = 0.03  # The slowest kernel's tick twice over, and a period on either side.
RENAMER = """
import ctypes, os, time
if not os.fork():
    start = int(open("/proc/self/stat").read().split()[47])
    ctypes.memset(start, 0, len(open("/proc/self/cmdline").read()))
    ctypes.memmove(start, b"server: checkpointer", 20)
    input()
else:
    os.wait()
"""


class Recording(AttachTest):
    def ask(self, *arguments):
        return json.loads(self.scratch.run(["sleepy", *arguments, "--format=json"]).out)

    def samples_at(self, name, path, *options):
        rows = self.ask("report", "--by=line", "--metric=samples", *options, path)["rows"]
        return sum(row["total"] for row in rows if row["line"] == site("stalls.c", name)[1]
                   and row["function"] == "main")

    def assert_stalls(self, path, output, has_wall=True):
        at = printed("at", output)
        stall = f"--between=@{at['from'] - EDGE},@{at['to'] + EDGE}"
        self.assertGreater(self.samples_at("rebuild", path), 20)
        self.assertEqual(self.samples_at("rebuild", path, stall), self.samples_at("rebuild", path))
        if not has_wall:
            return
        inner = f"--between=@{at['asleep'] + 0.1},@{at['awake'] - 0.1}"
        self.assertEqual(self.ask("report", "--metric=cpu", inner, path)["total"] // 10**7, 0)
        episodes = self.ask("timeline", path)["episodes"]
        self.assertLessEqual({("stall", site("stalls.c", "rebuild")[1]),
                              ("wait", site("stalls.c", "idle")[1])},
                             {(it["kind"], it["line"]) for it in episodes})

    def test_under_the_preload(self):
        self.scratch.build("stalls.c")
        for wall in 1, 0:
            done = self.scratch.profile(["./stalls"], dict(SLEEPY_WALL=wall))
            self.assert_stalls(f"run{self.scratch.runs}.pb.gz", done.err, wall)

    @for_each_engine
    def test_attached(self, launcher):
        self.scratch.build("stalls.c")
        with self.waiting(["./stalls", "wait"]) as program:
            with self.attached(program.pid, launcher=launcher) as sleepy:
                program.stdin.write("\n")
                output = finish(program).err
        self.assert_stalls(sleepy.path, output)

    def test_in_the_windows_of_a_service(self):
        self.scratch.build("stalls.c")
        with self.scratch.service("--window", "1") as service:
            output = self.scratch.run(["./stalls"], service.env).err
            service.terminate()
            finish(service)
        self.assertGreater(len(self.scratch.stored()), 1)
        self.assert_stalls("store", output)

    def test_what_a_killed_collector_leaves(self):
        path = self.scratch.new_output()
        self.scratch.build("stalls.c")
        env = dict(self.scratch.preload, SLEEPY_OUTPUT=path)
        with self.scratch.start(["sh", "-c", "./stalls; echo; read line"], env, stdin=-1) as shell:
            shell.stdout.readline()
            first = eventually(lambda: path.exists() and path.stat().st_ino, "a checkpoint")
            eventually(lambda: path.stat().st_ino != first, "a second")
            for collector in self.scratch.collectors():
                os.kill(collector, signal.SIGKILL)
            shell.stdin.write("\n")
            output = finish(shell).err
        self.assert_stalls(path, output)

    def test_a_tree_has_each_command_line(self):
        self.scratch.profile(["sh", "-c", "sleep 0.2; sleep 0.3; true"])
        processes = self.ask("timeline", "run1.pb.gz")["processes"]
        shell, *rest = processes
        first, second = [it for it in rest if it["process"] == "sleep"]
        self.assertEqual((first["command"], second["command"]), ("sleep 0.2", "sleep 0.3"))
        times = [shell["start"], first["start"], first["end"] - 0.2, second["start"] - 0.2,
                 second["end"] - 0.5, shell["end"] - 0.5]
        self.assertEqual(times, sorted(times))

    def test_a_process_that_rewrites_its_command_line(self):
        path = self.scratch.new_output()
        env = dict(self.scratch.preload, SLEEPY_OUTPUT=path)
        with self.scratch.start(["python3", "-c", RENAMER], env, stdin=-1) as server:
            eventually(lambda: path.exists() and "server: checkpointer" in
                       Profile(path).label_values("cmdline"), "the new command line")
            server.stdin.write("\n")
            finish(server)
