"""Names that look like code, and profiles that are large."""
import random

import pytest
from browsing import PageTest, Profile
from reading import field

NAMES = ["</script><script>document.title='run'</script>", "<!--<script>", "'\"`${1}\\",
         "<img src=x onerror=\"document.title='run'\">", "__proto__", '"REPORT_DATA"', "%s%n&amp;",
         "日本語 🙂"]


class Inputs(PageTest):
    def test_names_stay_text(self):
        source = self.save("\n".join(NAMES).encode(), "<b>\"a\"?#&%.c")
        profile = Profile(source, [f"command={NAMES[0]}", f"warning={NAMES[3]}"])
        for index, name in enumerate(NAMES):
            profile.stack([(name, index + 1)], 100 - index, thread=(name, 20 + index))
        self.open(profile)
        self.assertEqual(self.rows("sites", ".name", ".code"), list(zip(NAMES, NAMES)))
        self.assertEqual(self.rows("source", ".text"), [(name,) for name in NAMES])
        self.assertEqual(self.each("#scope option")[1], f"{NAMES[0]} (20)")
        self.assertEqual(self.name_at(1, 0.05), NAMES[0])
        self.assertIn(NAMES[3], self.one("#notes"))
        self.assertTrue(self.one("#open-editor", "it.href").endswith(
            "/%3Cb%3E%22a%22%3F%23%26%25.c:1"))
        for key, table in (("2", "functions"), ("3", "tree")):
            self.press(key)
            self.assertEqual(self.names(table), NAMES)
        self.assertEqual(self.one("title"), f"{NAMES[0]} – Sleepy")
        self.assertEqual((len(self.each("script")), self.each("img")), (2, []))

    def test_control_characters_are_spelled_out(self):
        self.open(Profile().stack([("a\u202eb\nc\udcff", 1)], 1))
        self.assertEqual(self.names("sites"), ["a\\u202eb\\x0ac\ufffd"])

    def test_the_policy_lets_nothing_else_load_or_run(self):
        self.open(Profile().stack("main#1", 1))
        self.assertIn("default-src 'none'", self.one("meta[http-equiv]", "it.content"))
        refused = self.do("evaluate", """new Promise((resolve) => {
            const refused = [];
            addEventListener('securitypolicyviolation', (event) => {
                if (refused.push(event.effectiveDirective) === 2) resolve(refused.sort());
            });
            document.body.appendChild(document.createElement('script')).text = 'window.ran = 1';
            fetch('data:,text').then(() => resolve('fetched'), () => {});
            if (window.ran) resolve('ran');
        })""")
        self.assertEqual(refused, ["connect-src", "script-src-elem"])
        self.assertTrue(self.do("troubles"))

    @pytest.mark.large
    def test_100000_stacks_make_few_elements_and_exact_sums(self):
        profile, chance, samples, by_prefix = Profile(), random.Random(1), [], [0] * 1000
        for number in range(100_000):
            frames = [("main", 1)] + [(f"level{level}_{digit}", 10 + level)
                                      for level, digit in enumerate(f"{number:05}")]
            frames.append((f"leaf{chance.randrange(20_000)}", 20))
            weight = chance.randrange(1, 4)
            by_prefix[number // 100] += weight
            samples.append(field(2, profile.encode(frames, weight)))
            if len(profile.body) > 10_000:
                samples.append(profile.body)
                profile.body = b""
        profile.body += b"".join(samples)
        self.open(profile)
        self.press("2", "End")
        self.assertGreater(self.one("#functions", "Number(it.ariaRowCount)"), 19_000)
        self.assertRegex(self.current("functions", ".name")[0], r"^leaf\d+$")
        self.press("Home", "3", "f")
        self.do("fill", "#search", "/^level2_7$/")
        self.press("Enter", "Home", *["ArrowRight"] * 4)
        self.do("click", "#tree .match >> nth=0")
        prefix = "".join(name[-1] for name in self.names("tree")[1:4])
        self.assertEqual(self.current("tree", ".amount"), (f"{by_prefix[int(prefix)]} ms",))
        self.assertLess(len(self.each("*", "0")), 3000)

    def test_a_very_deep_stack(self):
        self.open(Profile().stack(["main#1"] + ["descend#2"] * 30_000 + ["bottom#3"], 5))
        self.press("2", "Home", "3")
        self.assertEqual(self.current("tree", ".name"), ("bottom",))
        self.assertEqual(self.one("#tree [aria-selected=true]", "it.ariaLevel"), "30002")
