"""The documentation's relative links, and the imports in its examples, all resolve."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each relative link or image."""
    for block in parse(page):
        for token in block.children or []:
            address = token.attrGet("href") or token.attrGet("src")
            if address and "://" not in address:
                path, _, anchor = address.partition("#")
                yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """The headings, as GitHub spells them in an address."""
    tokens = parse(page)
    titles = [tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    return [
        (path.name, anchor)
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `top`\n\n[a](#the-top) [b](#bottom) [c](page.md) ![d](gone.png)\n")
    assert broken_links(page) == [("page.md", "bottom"), ("gone.png", "")]


def test_the_readme_lists_every_page():
    listed = {path for path, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/**/*.md")} <= listed


def test_pages_named_in_code_exist():
    files = [*ROOT.glob("src/**/*.py"), *ROOT.glob("src/**/*.toml"), *ROOT.glob("benchmarks/*.py")]
    named = {name for f in files for name in re.findall(r"docs/[\w/-]+\.md", f.read_text("utf-8"))}
    assert [name for name in named if not (ROOT / name).exists()] == []


def test_examples_import_what_exists():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    lines = re.findall(r"^from onrecord\S* import .+$", text, re.MULTILINE)
    assert lines
    for line in lines:
        exec(line, {})
