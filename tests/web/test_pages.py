"""The pages of stored windows."""
import calendar
import functools
import os
import resource
import time
from html.parser import HTMLParser
from urllib.parse import urljoin

from fetching import AS_ROOT, SECOND, WebTest, Window, answer, eventually, window_name

THREE_AM = calendar.timegm(time.gmtime(time.time() - 86400)[:3] + (3, 0, 0)) * SECOND
DAY = time.strftime("%Y-%m-%d", time.gmtime(THREE_AM // SECOND))
MINUTE = 60 * SECOND


class Page(HTMLParser):
    def __init__(self, reply):
        super().__init__()
        self.links, self.fields, self.tags, self.target = [], {}, set(), None
        self.text = reply.text
        self.feed(reply.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.target = attributes.get("href")
        if tag == "input":
            self.fields[attributes["name"]] = attributes["value"]

    def handle_data(self, text):
        if self.target:
            self.links.append((text, urljoin("/", self.target)))
        self.target = None

    def targets(self, text):
        return [target for shown, target in self.links if shown == text]


class Pages(WebTest):
    def store_window(self, minute, folder="app", frame=None, **owner):
        window = Window(THREE_AM + minute * MINUTE).ran([frame or f"minute{minute}", "main"], 10)
        return self.write(f"store/{folder}/{window_name(window.start)}", window.gzipped(), **owner)

    def test_from_the_list_to_a_real_report(self):
        collector = self.collector()
        self.assertIn("Nothing is stored yet", collector.get("/").text)
        name = '<img src=x> "a&b" ../é+%41'
        self.scratch.build("steps.c")
        self.scratch.run(["./steps", "work"], dict(collector.env, SLEEPY_SERVICE=name))
        [stored] = eventually(lambda: list(self.store.glob("*/*.pb.gz")), "the window")

        services = Page(collector.get("/"))
        windows = Page(collector.get(*services.targets(name)))
        self.assertNotIn("img", services.tags | windows.tags)
        self.assertEqual(windows.targets("Open"), services.targets("Open newest"))
        for report in (collector.get(*windows.targets("Open")),
                       collector.get("/report", **windows.fields)):
            self.assertEqual(report.headers.get_content_type(), "text/html", report.text)
            self.assertIn("flame-canvas", report.text)
            self.assertIn("steps.c", report.text)
        download = collector.get(*windows.targets("Download"))
        self.assertRegex(download.headers["Content-Disposition"],
                         r'^attachment; filename="[A-Za-z0-9_]+-\d{8}T\d{6}Z\.pb\.gz"$')
        self.assertEqual(self.profile_of(download).samples, self.scratch.stored()[0].samples)
        stored.unlink()
        self.assertEqual(collector.get(*windows.targets("Open")).status, 404)

    def test_a_range_holds_the_windows_that_overlap_it(self):
        for minute in (0, 1, 2, 3, 10):
            self.store_window(minute)
        self.store_window(1, "other", "stranger")
        collector = self.collector(env=dict(TZ="XXX-9"))
        for since, until, minutes in (
            (f"{DAY}T03:01", f"{DAY}T03:03", {1, 2}),
            (f"{DAY}T03:01:20", f"{DAY}T03:01:30", {1}),
            (f"{DAY}T05:05+02:00", "", {10}),
            ("3d", f"@{THREE_AM // SECOND + 1}", {0}),
            ("", "", {0, 1, 2, 3, 10}),
        ):
            reply = collector.get("/download", service="app", since=since, until=until)
            self.assertEqual({sample.functions[0] for sample in self.profile_of(reply).samples},
                             {f"minute{minute}" for minute in minutes})
        for status, arguments in (
            (404, dict(since=f"{DAY}T03:05", until=f"{DAY}T03:06")),
            (404, dict(service="../store/app")),
            (404, dict(uid=12345)),
            (400, dict(service="")),
            (400, dict(since="yesterday")),
            (400, dict(since="1h", until="2h")),
            (400, dict(window="../x")),
        ):
            reply = collector.get("/report", **{"service": "app", **arguments})
            self.assertEqual(reply.status, status, arguments)

    def test_a_range_holds_a_window_although_another_began_before_its_end(self):
        for second in (0, 15, 30):
            window = Window(THREE_AM + second * SECOND).ran([f"second{second}", "main"], 10)
            path = self.write(f"store/app/{window_name(window.start)}", window.gzipped())
            os.utime(path, ns=(window.start + MINUTE,) * 2)
        collector = self.collector()
        reply = collector.get("/download", service="app", since=f"{DAY}T03:00:45")
        self.assertEqual({sample.functions[0] for sample in self.profile_of(reply).samples},
                         {"second0", "second15", "second30"})
        listing = collector.get("/", service="app", since=f"{DAY}T03:01:20")
        self.assertIn("<p>1 window ", listing.text)

    def test_the_list_and_the_report_agree_on_what_covers_a_moment(self):
        for minute in (0, 1, 10):
            self.store_window(minute)
        collector = self.collector()
        for moment, count in (("03:01:20", 1), ("03:01:00", 1), ("03:05:00", 0)):
            span = dict(service="app", since=f"{DAY}T{moment}", until=f"{DAY}T{moment}")
            self.assertIn(f"<p>{count} window", collector.get("/", **span).text)
            report = collector.get("/report", **span)
            self.assertEqual(report.status, 200 if count else 404)
            self.assertEqual(f"app, {DAY} 03:01:00 to 03:02:00 UTC" in report.text, bool(count))

    def test_a_range_of_more_windows_than_descriptors(self):
        first = self.store_window(0)
        for second in range(1, 2000):
            os.link(first, first.with_name(window_name(THREE_AM + second * SECOND)))
        limit = functools.partial(resource.setrlimit, resource.RLIMIT_NOFILE, (1024, 1024))
        collector = self.collector(options=dict(preexec_fn=limit))
        one = self.profile_of(collector.get("/download", service="app", window=THREE_AM))
        whole = self.profile_of(collector.get("/download", service="app"))
        self.assertEqual(whole.total("cpu"), 2000 * one.total("cpu"))

    def test_a_damaged_window_is_named_and_left_out(self):
        self.store_window(0)
        damaged = self.store_window(1)
        damaged.write_bytes(damaged.read_bytes()[:-20])
        collector = self.collector()
        profile = self.profile_of(collector.get("/download", service="app"))
        self.assertEqual(len(profile.samples), 1)
        self.assertIn(damaged.name, profile.warnings)
        alone = collector.get("/report", service="app", window=THREE_AM + MINUTE)
        self.assertEqual(alone.status, 500)
        self.assertIn(damaged.name, alone.text)

    def test_a_large_store_is_paged(self):
        first = self.store_window(0)
        for second in range(1, 1000):
            os.link(first, first.with_name(window_name(THREE_AM + second * SECOND)))
        for number in range(250):
            self.store_window(0, f"service{number:03}")
        collector = self.collector()
        services = Page(collector.get("/"))
        self.assertIn("251 services, 1250 windows", services.text)
        self.assertEqual(len(Page(collector.get(*services.targets("Next"))).targets("Open newest")),
                         51)
        newest = Page(collector.get(*services.targets("app")))
        oldest = Page(collector.get(*newest.targets("Last")))
        self.assertEqual([len(page.targets("Open")) for page in (newest, oldest)], [200, 200])
        self.assertIn(f"window={THREE_AM + 999 * SECOND}", newest.targets("Open")[0])
        self.assertIn(f"window={THREE_AM}", oldest.targets("Open")[-1])

    def test_many_reports_wait_their_turn(self):
        self.store_window(0)
        collector = self.collector()
        asked = [collector.ask("/report", service="app") for _ in range(9)]
        for connection in asked[::2]:
            connection.close()
        self.assertEqual([answer(connection).status for connection in asked[1::2]], [200] * 4)

    def test_without_sleepy_the_error_says_so(self):
        self.store_window(0)
        (self.scratch.bin / "sleepy").unlink()
        reply = self.collector().get("/report", service="app")
        self.assertEqual(reply.status, 500)
        self.assertRegex(reply.text, r"cannot find sleepy\b")

    def test_a_report_quotes_only_what_its_user_can_read(self):
        self.require_root()
        owners = dict(own=4001, neighbours=4002, roots=0)
        sources = [self.write(f"{name}.c", f"int {name}_text;\n", uid)
                   for name, uid in owners.items()]
        public = self.write("public.c", "int public_text;\n", 0)
        public.chmod(0o644)
        self.store.mkdir()
        window = Window(THREE_AM).ran([f"{path.stem}#1 {path}" for path in sources + [public]], 10)
        self.write(f"store/@4001/app/{window_name(THREE_AM)}", window.gzipped(), 4001)
        self.write(f"store/app/{window_name(THREE_AM)}", window.gzipped(), 0)
        link = self.store / "@4001/app" / window_name(THREE_AM + MINUTE)
        link.symlink_to(self.store_window(1, "private", uid=0))

        collector = self.collector(options=AS_ROOT, token_file=self.write("token", "t"))
        collector.token = "t"
        for uid, readable in ((4001, {"own", "public"}), (0, {"public"})):
            report = collector.get("/report", service="app", uid=uid).text
            self.assertEqual({name for name in (*owners, "public") if f"{name}_text" in report},
                             readable)
            self.assertNotIn("minute1", report)
