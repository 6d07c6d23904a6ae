"""Go's stacks and names, from the table that stripping leaves."""
import os
import subprocess
from pathlib import Path

from harness import ProductTest, site
from profiles import Profile

APP = Path(__file__).parent / "programs/app.go"


class Go(ProductTest):
    def check(self, *flags):
        subprocess.run(["go", "build", *flags, "-o", self.scratch.dir / "app", APP], check=True,
                       env=dict(os.environ, CGO_ENABLED="0"))
        text = self.scratch.run("sleepy record -o app.pb.gz ./app".split()).err
        profile = Profile(self.scratch.dir / "app.pb.gz")
        inlined = profile.select("main.small")
        self.assertTrue(inlined)
        for sample in inlined:
            own = [(frame.function, frame.line) for frame in sample.frames
                   if frame.file == "app.go"]
            self.assertEqual(own, [(f"main.{name}", site(APP, name)[1])
                                   for name in ("small", "add", "main")])
            self.assertEqual(sample.functions[-2:], ["runtime.main", "runtime.goexit"])
        self.assertGreater(
            profile.wall("runtime.goexit", site=("app.go", site(APP, "nap")[1])), 0.2)
        self.assertRegex(text, r"source\n.* main\.\w+ +app\.go:\d+")
        self.assertIn("parked goroutines", text)
        self.assertNotIn("-g", text)

    def test_as_it_is_built_by_default(self):
        self.check()

    def test_stripped(self):
        self.check("-ldflags=-s -w")

    def test_position_independent_and_without_paths(self):
        self.check("-ldflags=-s -w", "-buildmode=pie", "-trimpath")
