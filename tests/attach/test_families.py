"""`--pid` on several processes, on their descendants, and on the kernel's workers in them."""
from attaching import HERE, WITHOUT_PERF, AttachTest, finish, go_on

# A server's parent: one worker is there before the attach, and one comes after it.
SERVER = """cp target present; cp target future
exec 3<&0; ./present meet work meet <&3; ./future work work; ./target meet"""


class Families(AttachTest):
    def serve(self, *flags):
        with self.waiting(["sh", "-c", SERVER]) as server:
            with self.attached(server.pid, *flags) as sleepy:
                go_on(server)
                go_on(server)
        return sleepy.profile

    def test_descendants_present_and_future(self):
        profile = self.serve()
        self.assert_near(profile.cpu("work", process="present"), 0.2)
        self.assert_near(profile.cpu("work", process="future"), 0.4)

    def test_no_children(self):
        self.assertEqual(self.serve("--no-children").label_values("process"), {"sh"})

    def test_a_list_of_processes(self):
        steps = ["./target", "meet", "work", "meet"]
        for separator in ", ":
            with self.waiting(steps) as one, self.waiting(steps) as other:
                with self.attached(f"{one.pid}{separator}{other.pid}", "--pid", one.pid) as sleepy:
                    go_on(one)
                    go_on(other)
            for program in (one, other):
                self.assert_near(sleepy.profile.cpu("work", pid=program.pid), 0.2)

    def test_one_bad_id_in_a_list_is_named(self):
        with self.waiting(["./target", "meet"]) as program:
            done = self.scratch.run(["sleepy", "record", f"-p{program.pid},99999999"], status=1)
        self.assertIn("cannot attach to 99999999", done.err)

    def test_io_urings_workers_are_not_stopped(self):
        reader = self.scratch.build(HERE / "uring_reader.c")
        for launcher in ([], WITHOUT_PERF):
            with self.waiting([reader]) as program:
                with self.attached(program.pid, launcher=launcher) as sleepy:
                    finish(program)
            if program.out == "no io_uring\n":
                self.skipTest("this system forbids io_uring")
            self.assertEqual(program.out, "0 cut\n")
            self.assertGreater(sleepy.profile.cpu(), 0.1)
