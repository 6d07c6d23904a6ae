"""The page of a heap profile."""
from browsing import PageTest
from harness import Scratch
from holding import EXACT, build_holder


class Heap(PageTest):
    def test_it_draws_the_size_and_keeps_the_lines_whole_in_a_stretch(self):
        scratch = Scratch()
        self.addCleanup(scratch.remove)
        scratch.profile([build_holder(scratch), "touches"], EXACT)
        scratch.run(["sleepy", "export", "--to=html", "-o", "page.html", "run1.pb.gz"])
        self.open_file(scratch.dir / "page.html")
        self.assertIn("heap 200 MiB", self.one("#memory-status"))
        self.assertGreater(self.one("#memory-pane .heap", "it.getBBox().height"), 0.9)
        self.assertEqual(self.names("sites")[0], "touches")
        self.do("evaluate", "location.hash = 'between=0,0.001&metric=inuse_space'")
        self.assertIn("only for the whole recording", self.one("#notes"))
        self.assertIn("200 MiB inuse_space", self.one("#facts"))
