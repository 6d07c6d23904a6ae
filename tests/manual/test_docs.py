"""The docs lead somewhere: links and paths exist, and the reference has every flag."""
import re

import pytest
from interface import COMMANDS, READING_FLAGS, ROOT, own_flags, words

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def links(page):
    for path, anchor in re.findall(r"\]\(([^):#\s]*)(?:#([^)]*))?\)", page.read_text()):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_exist(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target), target
    for path in re.findall(r"`((?:\w+/)+[\w*.-]*)`", page.read_text()):
        if path.split("/")[0] != "build" and (ROOT / path.split("/")[0]).is_dir():
            assert "NAME" in path or "FOLDER" in path or list(ROOT.glob(path)), path


def test_every_page_for_users_is_one_step_from_the_readme():
    linked = {target for target, _ in links(ROOT / "README.md")}
    assert {page.name for page in PAGES[2:] if page not in linked} == {"protocol.md"}


def test_the_reference_names_every_flag():
    named = words("".join(page.read_text() for page in PAGES[2:]))
    assert READING_FLAGS.union(*map(own_flags, COMMANDS)) - named == set()
