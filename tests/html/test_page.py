"""The views of one profile, and how they lead to each other."""
import json
import subprocess

from browsing import PageTest, Profile, counted
from reading import TICK_CLOCK

SOURCE = "".join(f"\tstatement_{line}();\n" for line in range(1, 201))


class Page(PageTest):
    def app(self):
        """1000 ms: 600 under `parse`, which recurs, and 400 under `draw`, which sleeps for 300."""
        self.source = self.save(SOURCE.encode(), "my app/app.c")
        return (Profile(self.source)
                .stack("main#3 parse#11 scan#21", 350)
                .stack("main#3 parse#12 parse#12 parse#11 scan#22", 150)
                .stack("main#3 parse#13", 100)
                .stack("main#4 draw#31 scan#21", 100)
                .stack("main#4 draw#32", 300, cpu=0, state="nanosleep"))

    def test_sites_are_those_of_the_text_report(self):
        self.open(self.app())
        wanted = [(f"{row['total_percent']:.1f}%", f"±{row['margin_percent']:.1f}", row["function"],
                   f"app.c:{row['line']}", f"statement_{row['line']}();")
                  for row in self.json(self.profile)["rows"]]
        self.assertGreater(len(wanted), 5)
        self.assertEqual(self.rows("sites", ".share", ".margin", ".name", ".place", ".code"),
                         wanted)
        self.assertIn("1,000 samples", self.one("#facts"))

    def test_functions_count_recursion_once_and_sort_by_a_column(self):
        self.open(self.app())
        self.press("2")
        self.assertEqual(self.rows("functions", ".name", ".share", ".amount", ".quiet"), [
            ("main", "100.0%", "1.00 s", "–"), ("scan", "60.0%", "600 ms", "60.0%"),
            ("parse", "60.0%", "600 ms", "10.0%"), ("draw", "40.0%", "400 ms", "30.0%")])
        self.do("click", "#functions button:text('self')")
        self.assertEqual(self.names("functions"), ["scan", "draw", "parse", "main"])

    def test_an_exact_profile_has_calls_in_every_table(self):
        self.open(counted())
        self.assertIn(("app.c:3", "1,000", "100 µs"),
                      self.rows("sites", ".place", ".calls", ".per-call"))
        self.assertEqual(self.each("#sites .margin"), [])
        self.press("2")
        self.assertEqual(self.rows("functions", ".name", ".calls", ".per-call"), [
            ("main", "1", "200 ms"), ("Log::put", "1,020", "100 µs"), ("walk", "10", "10.0 ms"),
            ("nothing", "7", "<1 ns")])
        self.do("click", "#functions .row:has-text('walk')")
        self.press("4")
        self.assertEqual(self.rows("source", ".line", ".calls")[3:7],
                         [("4", "7"), ("10", "10"), ("11", "8"), ("12", "20")])
        self.press("5")
        self.assertEqual(self.rows("callers", ".name", ".calls"), [("main", "2"), ("walk", "8")])
        self.assertEqual(self.rows("callees", ".name", ".calls"),
                         [("walk", "8"), ("Log::put", "20")])
        self.press("3")
        self.assertEqual(self.rows("tree", ".name", ".calls")[:4],
                         [("main", "1"), ("Log::put", "1,000"), ("walk", "2"), ("walk", "8")])

    def test_a_site_leads_to_its_source_and_its_box(self):
        self.open(self.app())
        self.do("click", "#sites .row:has-text('app.c:32')")
        self.assertEqual(self.current("source", ".share", ".line", ".text"),
                         ("30.0%", "32", "    statement_32();"))
        self.assertEqual(self.one("#flame-status"), "draw: 40.0%, 400 ms wall, self 30.0%")
        self.do("click", "#source .row:has-text('statement_22')")
        self.assertEqual(self.current("sites", ".name", ".place"), ("scan", "app.c:22"))

    def test_only_the_surroundings_of_sampled_lines_are_in_the_file(self):
        self.open(self.app())
        self.assertIn("statement_40()", self.report.read_text())
        self.assertNotIn("statement_100()", self.report.read_text())

    def test_callers_and_callees_are_by_line_and_can_be_followed_and_undone(self):
        self.open(self.app())
        self.do("click", "#sites .row:has-text('app.c:13')")
        self.press("5")
        self.assertEqual(self.rows("callers", ".share", ".name", ".place"),
                         [("60.0%", "main", "app.c:3"), ("15.0%", "parse", "app.c:12")])
        self.assertEqual(self.rows("callees", ".share", ".name", ".place"),
                         [("50.0%", "scan", "from app.c:11"), ("15.0%", "parse", "from app.c:12")])
        self.do("click", "#callees .row:has-text('scan')")
        self.assertEqual(self.names("callers"), ["parse", "draw"])
        self.do("back")
        self.assertEqual(self.one("#selected .name"), "parse")

    def test_the_tree_opens_closes_and_inverts(self):
        self.open(self.app())
        self.press("3")
        levels = self.each("#tree .rows .row", "Number(it.ariaLevel)")
        self.assertEqual(list(zip(levels, self.names("tree"))), [
            (1, "main"), (2, "parse"), (3, "scan"), (3, "parse"), (4, "parse"), (5, "scan"),
            (2, "draw"), (3, "scan")])
        self.press("Home", "ArrowRight", "ArrowLeft")
        self.assertEqual(self.names("tree"), ["main", "parse", "draw", "scan"])
        self.assertEqual(self.current("source", ".line"), ("11",))
        self.do("click", "#tree-inverted")
        self.press("3", "Home", "ArrowRight")
        self.assertEqual(self.rows("tree", ".name", ".share"), [
            ("scan", "60.0%"), ("parse", "50.0%"), ("draw", "10.0%"), ("draw", "30.0%"),
            ("parse", "10.0%")])

    def test_the_flame_graph_is_to_scale_and_zooms(self):
        self.open(self.app())
        self.assertEqual([self.name_at(2, share) for share in (0.59, 0.61)], ["parse", "draw"])
        self.assertEqual([self.name_at(3, share) for share in (0.34, 0.36, 0.55, 0.69)],
                         ["scan", "parse", None, "scan"])
        self.do("click", "#flame-canvas", self.box(2, 0.8))
        self.assertEqual([self.name_at(3, share) for share in (0.24, 0.26)], ["scan", None])
        self.assertEqual(self.current("source", ".line"), ("32",))
        self.do("click", "#flame-reset")
        self.assertEqual(self.name_at(2, 0.1), "parse")
        self.do("click", "#flame-inverted")
        self.assertEqual([self.name_at(1, share) for share in (0.59, 0.61, 0.91)],
                         ["scan", "draw", "parse"])

    def test_the_flame_graph_by_keyboard(self):
        self.open(self.app())
        self.press("6", "ArrowUp", "ArrowDown", "ArrowDown", "ArrowRight", "Enter")
        self.assertEqual((self.one("#selected .name"), self.name_at(2, 0.1)), ("draw", "draw"))
        self.press("Escape")
        self.assertEqual(self.name_at(2, 0.1), "parse")
        self.press("f")
        self.assertEqual(self.each("main .pane", "it.checkVisibility()"), [False, False, True])
        self.press("1")
        self.assertEqual(self.each("main .pane", "it.checkVisibility()"), [True, True, True])

    def test_search_narrows_the_lists_and_lights_up_the_flame_graph(self):
        self.open(self.app())
        self.press("/", "D", "r", "Enter")
        self.assertEqual(self.one("#match-count"), "1 function, 40.0%")
        self.assertEqual(set(self.names("sites")), {"draw"})
        self.assertEqual([len(set(self.colour_at(2, share))) for share in (0.5, 0.9)], [1, 3])
        self.press("3")
        self.assertEqual(self.names("tree"), ["main", "draw"])
        for query, tally in (("/^(scan|draw)$/", "2 functions, 90.0%"),
                             ("/(/", "no function matches")):
            self.do("fill", "#search", query)
            self.assertEqual(self.one("#match-count"), tally)
        self.press("Escape")
        self.assertIn("parse", self.names("tree"))

    def test_the_metric_changes_every_view_and_survives_a_reload(self):
        self.open(self.app())
        self.do("pick", "#metric", "cpu")
        self.do("waitForAddress", "metric")
        self.do("reload")
        self.assertEqual(self.rows("sites", ".share", ".place")[0], ("85.7%", "app.c:3"))
        self.assertEqual(self.name_at(2, 0.8), "parse")

    def test_the_address_holds_names_and_all_that_was_chosen(self):
        def grown(*first):
            profile = Profile()
            for stack in first:
                profile.stack(stack, 900, thread=("newcomer", 12))
            return (profile.stack("main#1 log#2", 500)
                    .stack("work#5 big#6 copy#9", 400, thread=("worker", 11))
                    .stack("work#7 small#8", 100, thread=("worker", 11)))
        self.open(grown())
        self.do("pick", "#scope", "worker (11)")
        self.press("2")
        self.do("click", "#functions button:text('self')")
        self.do("click", "#flame-inverted")
        self.do("click", "#flame-canvas", self.box(1, 0.9))
        self.do("waitForAddress", "zoom")
        self.sleepy("export", "--to", "html", "-o", self.report, self.save(grown("a#20 b#21")))
        self.do("reload")
        self.assertEqual(self.one("#scope", "it.value"), "worker (11)")
        self.assertEqual(self.one("#selected .name"), "small")
        self.assertEqual(self.names("functions")[:2], ["copy", "small"])
        self.assertEqual([self.name_at(depth, 0.1) for depth in (1, 2)], ["small", "work"])

        self.sleepy("export", "--to", "html", "-o", self.report,
                    self.save(Profile().stack("main#1", 5)))
        self.do("reload")
        self.assertIn("worker (11) is not in this profile", self.one("#notes"))

    def test_a_regular_expression_is_tried_on_the_lines_text(self):
        self.open(self.app())
        self.do("fill", "#search", r"/ment_(13|32)\(/")
        self.assertEqual(self.rows("sites", ".place"), [("app.c:32",), ("app.c:13",)])

    def test_a_speed_up_is_claimed_only_where_the_text_does(self):
        for seconds, is_claimed in ((1, True), (4, False)):
            profile = Profile().stack("main#1 big#2", 800).stack("main#3 small#4", 200)
            profile.add(10, seconds * 10**9)
            self.open(profile)
            self.assertEqual(("at most 800 ms: 5.0× as fast" in self.one("#footnote"),
                              "5.0x as fast" in self.text(self.profile)), (is_claimed,) * 2)

    def test_a_function_without_a_first_line_is_one_in_all_its_files(self):
        profile = Profile().stack("main#1 sort#10", 300).stack("main#2 other#20", 400)
        profile.file = "/nowhere/inline.h"
        self.open(profile.stack("main#1 sort#77", 200))
        self.press("2")
        wanted = [(row["function"], f"{row['total_percent']:.1f}%")
                  for row in self.json("--by", "function", self.profile)["rows"]]
        self.assertEqual(self.rows("functions", ".name", ".share"), wanted)
        self.assertIn(("sort", "55.6%"), wanted)
        self.press("1")
        self.do("click", "#sites .place:text('inline.h:77')")
        self.assertEqual(self.current("source", ".share", ".line"), ("22.2%", "77"))
        self.assertIn("55.6%", self.one("#selected"))

    def test_threads(self):
        self.open(Profile()
                  .stack("main#1 join#2", 1000, cpu=0, state="futex")
                  .stack("work#5 big#6", 600, thread=("worker", 11))
                  .stack("work#7 small#8", 200, thread=("worker", 12))
                  .stack("log#9", 200, thread=("logger", 13)))
        self.assertEqual(self.each("#scope option"), [
            "Working threads", "All threads", "Every worker", "worker (11)", "logger (13)",
            "worker (12)", "app (10)"])
        tops = {"Working threads": ("60.0%", "big"), "All threads": ("50.0%", "join"),
                "Every worker": ("75.0%", "big"), "worker (12)": ("100.0%", "small")}
        for choice, top in tops.items():
            self.do("pick", "#scope", choice)
            self.assertEqual(self.rows("sites", ".share", ".name")[0], top)
        self.assertEqual((self.one("#selected .name"), self.name_at(2, 0.99)), ("small", "small"))

    def test_filters_keep_the_shares_of_the_whole(self):
        self.open(self.app(), "--only", "draw")
        self.press("2")
        self.assertEqual(self.rows("functions", ".name", ".share"), [("draw", "40.0%")])

    def test_editor_links(self):
        self.open(self.app())
        path = str(self.source.resolve()).replace(" ", "%20")
        self.assertEqual(self.one("#open-editor", "it.href"), f"vscode://file{path}:3")
        self.do("pick", "#editor", "Other…")
        self.do("fill", "#editor-pattern", "mine://open?at={line}&in={path}")
        self.do("reload")
        self.assertEqual(self.each("#source a", "it.href")[0], f"mine://open?at=1&in={path}")

    def test_a_recorded_program_whose_source_was_edited_since(self):
        loop = "  while (clock() < CLOCKS_PER_SEC / 5) for (volatile int i = 1 << 20; i--;) {}"
        text = f"#include <time.h>\nint main(void)\n{{\n{loop}\n  return 0;\n}}\n"
        source, program = self.save(text.encode(), "spin.c"), self.folder / "spin"
        subprocess.run(["gcc", "-g", "-o", program, source, TICK_CLOCK], check=True)
        self.sleepy("record", "--quiet", "-o", self.folder / "spin.pb.gz", "--", program)
        source.write_text("/* Two */\n/* more. */\n" + text)
        self.open((self.folder / "spin.pb.gz").read_bytes(), "--only", "main")
        self.assertEqual(self.current("source", ".line", ".text"), ("4", loop))
        self.assertIn("changed", self.one("#source-notice"))
        self.assertTrue(self.one("#open-editor", "it.href").endswith("/spin.c:6"))

    def test_light_and_dark(self):
        def brightness():
            colour = self.one("body", "getComputedStyle(it).backgroundColor")
            return min(json.loads(f"[{colour[4:-1]}]")), max(self.colour_at(0, 0.5))
        self.open(self.app(), scheme="dark")
        self.assertLess(max(brightness()), 100)
        self.press("d")
        self.assertGreater(min(brightness()), 200)

    def test_a_profile_without_samples(self):
        self.open(Profile())
        self.press(*"23456", "ArrowDown", "Enter", "m", "t", "e", "1")
        self.assertEqual(self.one("#sites .empty"), "Nothing was measured.")
