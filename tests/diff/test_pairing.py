"""Which line of the old version became which of the new, told without either source."""
from versions import DiffTest, Version

SOURCE = """\
void step(struct grid *grid)
{
    prepare(grid);
    grid->work = sqrt(grid->field) + offset;
    charge(1);
    grid->work = grid->work / (1 + grid->work * grid->work);
    charge(2);
    grid->field = base + sin(grid->work);
    charge(3);
}

void save(struct grid *grid)
{
    FILE *out = open_output();
    write_cells(out, grid->cells, grid->count);
    close_output(out);
}
"""
LINES = SOURCE.split("\n")


def sampled(text, *lines, **options):
    version = Version(text, **options)
    for line in lines:
        version.spend(100, line)
    return version


def reordered(*numbers):
    return "".join(LINES[number - 1] + "\n" for number in numbers)


class PairingTest(DiffTest):
    def pairs(self, old, new, *flags):
        return {(row["old_line"], row["new_line"]): row["pairing"]
                for row in self.diff(old, new, *flags)["rows"]}

    def test_lines_move_down_onto_each_others_numbers(self):
        new = SOURCE.replace("    prepare", "    check(grid);\n\n    prepare")
        self.assertEqual(self.pairs(sampled(SOURCE, 4, 6, 8), sampled(new, 6, 8, 10)),
                         {(4, 6): "moved", (6, 8): "moved", (8, 10): "moved"})

    def test_a_line_is_edited_and_moved(self):
        new = "// New.\n" + SOURCE.replace("grid->work * grid->work", "pow(grid->work, 2.01)")
        self.assertEqual(self.pairs(sampled(SOURCE, 4, 6), sampled(new, 5, 7)),
                         {(4, 5): "moved", (6, 7): "edited"})

    def test_a_rewritten_line_is_known_by_its_neighbours(self):
        new = SOURCE.replace(LINES[5], "    // Slower, but exact.\n    damp_exactly();")
        self.assertEqual(self.pairs(sampled(SOURCE, 6), sampled(new, 7)), {(6, 7): "edited"})

    def test_of_two_new_lines_the_similar_one_is_the_edit(self):
        edited = LINES[5].replace("(1 +", "(2 +")
        for lines, edit, added in ((f"log();\n{edited}", 7, 6), (f"{edited}\nlog();", 6, 7)):
            new = SOURCE.replace(LINES[5], lines)
            self.assertEqual(self.pairs(sampled(SOURCE, 6), sampled(new, 6, 7)),
                             {(6, edit): "edited", (None, added): "new only"})

    def test_an_added_line_and_a_removed_one_stay_apart(self):
        new = SOURCE.replace(LINES[3] + "\n", "").replace("charge(3);", "charge(3);\nnap();")
        self.assertEqual(self.pairs(sampled(SOURCE, 4, 6), sampled(new, 5, 9)),
                         {(4, None): "old only", (6, 5): "moved", (None, 9): "new only"})

    def test_an_inserted_line_does_not_take_an_unsampled_lines_place(self):
        new = SOURCE.replace(LINES[5], "    nap();\n" + LINES[5])
        self.assertEqual(self.pairs(sampled(SOURCE, 6), sampled(new, 6)),
                         {(6, 7): "moved", (None, 6): "new only"})

    def test_swapped_lines(self):
        new = reordered(1, 2, 3, 8, 5, 6, 7, 4, 9, 10)
        self.assertEqual(self.pairs(sampled(SOURCE, 4, 6, 8), sampled(new, 4, 6, 8)),
                         {(4, 8): "moved", (6, 6): "same", (8, 4): "moved"})

    def test_swapped_functions(self):
        new = reordered(*range(12, 18), 11, *range(1, 11))
        self.assertEqual(self.pairs(sampled(SOURCE, 4, 15), sampled(new, 4, 11)),
                         {(4, 11): "moved", (15, 4): "moved"})

    def test_equal_lines_are_told_apart_by_their_company(self):
        old = "void run()\n{\na();\nwork();\nb();\nwork();\nc();\n}\n"
        new = old.replace("a();", "z();\nwork();\na();")
        self.assertEqual(self.pairs(sampled(old, 4, 6), sampled(new, 4, 6, 8)),
                         {(None, 4): "new only", (4, 6): "moved", (6, 8): "moved"})

    def test_white_space_is_no_edit(self):
        new = SOURCE.replace("    ", "\t").replace(" = ", "=").replace("\n", "\r\n")
        self.assertEqual(self.pairs(sampled(SOURCE, 4), sampled(new, 4)), {(4, 4): "same"})

    def test_another_checkout_or_file_name(self):
        for path in ("/ci/build-7/app.c", "/src/app_v2.c"):
            new = sampled("\n" + SOURCE, 5, 16, path=path)
            self.assertEqual(self.pairs(sampled(SOURCE, 4, 15), new),
                             {(4, 5): "moved", (15, 16): "moved"})

    def test_a_renamed_function(self):
        new = SOURCE.replace("void step", "void advance").replace("(1 +", "(2 +")
        for kind, count in (("line", 3), ("function", 1)):
            rows = self.diff(sampled(SOURCE, 4, 6, 8), sampled(new, 4, 6, 8), "--by", kind)["rows"]
            self.assertEqual([(row["old_function"], row["function"], row["delta"]) for row in rows],
                             [("step", "advance", 0)] * count)

    def test_lines_that_went_into_a_function_of_their_own(self):
        new = "void finish()\n{\n" + reordered(7, 8, 9, 10, 1, 2, 3, 4, 5) + "finish();\n}\n"
        self.assertEqual(self.pairs(sampled(SOURCE, 4, 8), sampled(new, 4, 10)),
                         {(4, 10): "moved", (8, 4): "moved"})

    def test_static_functions_of_one_name_stay_apart(self):
        def side(path):
            return (Version().spend(50, ("init", 3, path)).spend(9, ("a", 9, "/a.c"))
                    .spend(9, ("b", 9, "/b.c")))
        rows = self.diff(side("/a.c"), side("/b.c"), "--by", "function")["rows"]
        self.assertEqual({row["file"]: row["pairing"] for row in rows if row["function"] == "init"},
                         {"/a.c": "old only", "/b.c": "new only"})

    def test_without_fingerprints_lines_follow_their_function_and_it_says_so(self):
        old, new = sampled(SOURCE, 4, 6, fingerprints=False), sampled("\n\n" + SOURCE, 6, 8)
        self.assertEqual(self.pairs(old, new), {(4, 6): "guessed", (6, 8): "guessed"})
        self.assertIn("without fingerprints", self.diff(old, new)["warnings"][0])

    def test_without_fingerprints_the_samples_show_an_insertion(self):
        longer = SOURCE.replace("    prepare", "\n\n    prepare")
        self.assertEqual(self.pairs(sampled(SOURCE, 2, 4, 6, 8, fingerprints=False),
                                    sampled(longer, 2, 6, 8, 10)),
                         dict.fromkeys([(2, 2), (4, 6), (6, 8), (8, 10)], "guessed"))

    def test_without_fingerprints_a_lone_line_moves_only_with_its_callee(self):
        def side(line, *callee):
            return Version(SOURCE, fingerprints=False).spend(100, *callee, line)
        self.assertEqual(set(self.pairs(side(4), side(6))), {(4, None), (None, 6)})
        self.assertIn((4, 6), self.pairs(side(4, ("sqrt",)), side(6, ("sqrt",))))

    def test_fingerprints_survive_a_merge_and_an_export(self):
        runs = [self.save(sampled(SOURCE, line), f"{line}.pb.gz") for line in (4, 8)]
        self.sleepy("export", "--to", "pprof", "-o", self.folder / "merged", *runs)
        new = sampled(SOURCE.replace("    prepare", "\n    prepare"), 5, 9)
        self.assertEqual(self.pairs((self.folder / "merged").read_bytes(), new),
                         {(4, 5): "moved", (8, 9): "moved"})

    def test_runs_of_different_versions_are_flagged(self):
        old = [sampled(SOURCE, 4), sampled("\n" + SOURCE, 5)]
        self.assertIn("differs between the runs", self.diff(old, sampled(SOURCE, 4))["warnings"][0])
