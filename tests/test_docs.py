"""The docs' links lead somewhere, and their table of settings is whole."""

import re
from pathlib import Path

import pytest

from shopsift.crawler.settings import OWN_SETTINGS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_every_setting_is_described():
    described = re.findall(r"^\| `(SHOPSIFT_\w+)`", (ROOT / "docs/settings.md").read_text(), re.M)
    assert sorted(described) == sorted(OWN_SETTINGS)
