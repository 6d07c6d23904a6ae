"""Makes reports from hand-made profiles, and uses them in the real Chromium."""
import atexit
import functools
import json
import subprocess
from pathlib import Path

from reading import MS, SLEEPY, Pprof, SleepyTest, counted, message  # noqa: F401

HERE = Path(__file__).resolve().parents[1] / "html"
BOX_HEIGHT = 19


class Profile(Pprof):
    def __init__(self, file="/nowhere/app.c", comments=("command=./app",)):
        super().__init__(("samples/count", "cpu/nanoseconds", "wall/nanoseconds"), comments)
        self.file = str(file)
        self.frames = {}

    def frame(self, frame):
        if frame not in self.frames:
            name, line = frame if isinstance(frame, tuple) else frame.split("#")
            function = self.add_entry(5, self.string(name), 0, self.string(self.file))
            self.frames[frame] = self.add_entry(4, 0, 0, message(function, int(line)))
        return self.frames[frame]

    def encode(self, frames, wall, cpu=None, thread=("app", 10), state="running"):
        labels = [message(self.string(key), self.string(text))
                  for key, text in (("thread", thread[0]), ("process", "app"), ("state", state))]
        labels += [message(self.string(key), 0, number)
                   for key, number in (("tid", thread[1]), ("pid", 10))]
        frames = frames.split() if isinstance(frames, str) else frames
        values = [wall, (wall if cpu is None else cpu) * MS, wall * MS]
        return message([self.frame(frame) for frame in reversed(frames)], values, labels)

    def stack(self, *arguments, **options):
        """Frames are `name#line` or a pair, root first. Times are in ms, a sample each."""
        self.add(2, self.encode(*arguments, **options))
        return self


@functools.cache
def driver():
    process = subprocess.Popen(["node", HERE / "browser.mjs"], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, encoding="utf-8")
    atexit.register(process.communicate)
    return process


class PageTest(SleepyTest):
    maxDiff = None

    def do(self, *action):
        print(json.dumps(action), file=driver().stdin, flush=True)
        answer = json.loads(driver().stdout.readline() or '{"error": "the browser is gone"}')
        self.assertNotIn("error", answer)
        return answer.get("result")

    def open_file(self, path, scheme="light"):
        self.do("open", str(path), scheme)
        self.addCleanup(lambda: self.assertEqual(self.do("troubles"), []))

    def open(self, profile, *options, scheme="light"):
        self.profile, self.report = self.save(profile), self.folder / "report.html"
        self.sleepy("export", "--to", "html", "-o", self.report, *options, self.profile)
        self.open_file(self.report, scheme)

    def press(self, *keys):
        for key in keys:
            self.do("press", key)

    def each(self, selector, expression="it.textContent"):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.do("evaluate", f"Array.from({found}, (it) => {expression})")

    def one(self, selector, expression="it.textContent"):
        [only] = self.each(selector, expression)
        return only

    def rows(self, table, *parts, only=""):
        """For each row in sight, the text of the first element that each selector finds."""
        return [tuple(row) for row in self.each(
            f"#{table} .rows .row{only}",
            f"{json.dumps(parts)}.map((part) => it.querySelector(part)?.textContent ?? '')")]

    def names(self, table):
        return [name for name, in self.rows(table, ".name")]

    def current(self, table, *parts):
        [row] = self.rows(table, *parts, only="[aria-selected=true]")
        return row

    def box(self, depth, share):
        """The point of the flame graph that is `share` of the way along a row."""
        width = self.one("#flame-canvas", "it.clientWidth")
        return {"x": int(share * width), "y": depth * BOX_HEIGHT + BOX_HEIGHT // 2}

    def name_at(self, depth, share):
        self.do("hover", "#flame-canvas", self.box(depth, share))
        return self.one("#flame-tip", "it.hidden ? null : it.firstChild.textContent")

    def colour_at(self, depth, share):
        point = self.box(depth, share)
        return self.one("#flame-canvas", "[...it.getContext('2d').getImageData("
                        f"{point['x']}, {point['y'] - 6}, 1, 1).data]")[:3]
