"""sleepyd's pages, as a browser goes through them."""
import time

from browsing import PageTest

from fetching import SECOND, WebTest, Window, window_name

START = (int(time.time()) // 86400 - 1) * 86400 + 3 * 3600
DAY = time.strftime("%Y-%m-%d", time.gmtime(START))


class Service(WebTest, PageTest):
    def test_from_a_moment_to_its_report_and_back(self):
        for minute in range(3):
            window = Window((START + 60 * minute) * SECOND).ran([f"minute{minute}", "main"], 10)
            self.write(f"store/app/{window_name(window.start)}", window.gzipped())
        self.do("visit", f"http://{self.collector().address}/?service=app")
        for end in ("since", "until"):
            self.do("fill", f"[name={end}]", f"{DAY}T03:01:20")
        self.do("follow", "button:text('Open report')")
        self.assertEqual(self.one("#title"), f"app, {DAY} 03:01:00 to 03:02:00 UTC")
        self.assertIn("minute1", self.names("sites"))
        self.do("follow", "#back")
        self.assertIn("1 window of the user", self.one("p"))
        self.assertEqual(self.each("td:first-child"), [f"{DAY} 03:01:00"])

    def test_the_bad_minute_stands_out_and_opens(self):
        for minute in range(1000):
            window = Window((START + 60 * minute) * SECOND)
            is_bad = minute == 617
            window.ran(["storm" if is_bad else "calm", "main"], 14000 if is_bad else 500)
            self.write(f"store/app/{window_name(window.start)}", window.gzipped())
        self.do("visit", f"http://{self.collector().address}/?service=app")
        heights = self.each("#chart > a", "it.querySelector('rect').height.baseVal.value")
        self.assertLess(len(heights), 250)
        self.do("follow", f"#chart > a:nth-of-type({heights.index(max(heights)) + 1}) .target")
        self.assertEqual(self.names("sites"), ["storm"])
        self.do("back")
        self.do("follow", ".zoom:nth-of-type(4) .target")
        self.assertIn("167 windows", self.each("p")[0])
