"""Many processes and threads at once."""
import pytest
from serving import ROOT, ServiceTest, eventually, finish


class Scale(ServiceTest):
    @pytest.mark.large
    def test_a_thousand_processes_with_ten_thousand_threads(self):
        self.scratch.build(ROOT / "bench/idlers.c")
        with self.service() as service:
            with self.scratch.start(["./idlers", 1000, 10, 0], self.env, stdin=-1) as crowd:
                crowd.stdout.readline()
                eventually(lambda: self.services().get("idlers", {}).get("threads") == 10001, "all")
                self.assertEqual(self.services()["idlers"]["processes"], 1001)
                self.stop(service)
                finish(crowd)
        threads = {tid for profile in self.stored() for tid in profile.label_values("tid")}
        self.assertEqual(len(threads), 10001)
