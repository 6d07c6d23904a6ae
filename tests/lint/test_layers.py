"""scripts/check-layers: the tree passes, and each kind of breach is named."""
import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT

TABLE = "| `low/` | a job | |\n| `high/` | another | low |\n"
SOURCES = {
    "low/a.c": "void a(void) {}",
    "high/b.c": "void a(void); void b(void) { a(); }",
    "high/c.c": "void b(void); void c(void) { b(); }",
}


def check(root, build):
    command = [ROOT / "scripts/check-layers", build]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_the_tree_follows_its_table():
    assert check(ROOT, BUILD) == (0, "")


@pytest.mark.parametrize("change, complaint", [
    ({}, ""),
    ({"low/a.h": '#include "high/b.h"'}, "low/a.h:1: low/ may not include high/b.h"),
    ({"low/a.h": '#include "../high/b.h"'},
     "low/a.h:1: name ../high/b.h by its path from the root"),
    ({"low/d.c": "void b(void); void d(void) { b(); }"}, "low/d may not call high/b"),
    ({"high/b.c": "void c(void); void b(void) { c(); }"}, "a loop of calls: high/"),
    ({"high/new/e.h": ""}, "high/new: the table and the tree must both have it"),
    ({f"low/{n}.c": "" for n in range(22)}, "low: 23 sources are too many"),
])
def test_a_breach(tmp_path, change, complaint):
    for name, text in {"docs/design.md": TABLE, **SOURCES, **change}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
        for kind in ("obj", "preload") if name.endswith(".c") and text else ():
            output = tmp_path / "build" / kind / Path(name).with_suffix(".o")
            output.parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cc", "-c", "-o", output, tmp_path / name], check=True)
    status, printed = check(tmp_path, "build")
    assert status == bool(complaint) and printed.startswith(complaint), printed
