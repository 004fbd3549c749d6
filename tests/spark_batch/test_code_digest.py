"""Which edits to shopsift's own code make the next run match all offers again."""

import os
import shutil
from pathlib import Path

import pytest

from shopsift import __file__ as package_init
from shopsift.store.runs import latest_run
from tests.support import dedup, offer, record_night, shopsift

GTIN = "4740098076513"
RULES = "dedup/products/rules/exact_match.py"


@pytest.fixture
def package(tmp_path):
    """A copy of the package, which a test may edit."""
    original, ignored = Path(package_init).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(original, tmp_path / "edited" / "shopsift", ignore=ignored)


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), encoding="utf-8")


def run_again_with(package, store):
    """Match two offers that only a barcode joins, run the edited copy, and return its counts."""
    record_night(
        store, offer("Kann Aurik", gtin=GTIN), offer("Чайник Aurik", shop="b.ee", gtin=GTIN)
    )
    assert dedup(store)["products"] == 1
    shopsift("dedup", env=os.environ | {"PYTHONPATH": str(package.parent)})
    manifest = latest_run(store).manifest()
    assert manifest["number"] == 2
    return manifest["counts"]


def test_edited_help_docstrings_and_comments_reuse_the_last_run(store, package):
    edit(package / "cli/dedup.py", 'help="', 'help="Reworded. ')
    edit(package / RULES, '"""', '"""Reworded. ')
    edit(package / RULES, '    """', '    """Reworded. ')
    edit(package / RULES, "\n# ", "\n# A new comment, which moves every later line.\n# ")
    counts = run_again_with(package, store)
    assert (counts["matched"], counts["new_recipe"], counts["products"]) == (0, 0, 1)


def test_an_edited_matching_rule_matches_all_offers_again(store, package):
    edit(package / RULES, "_IN_STORE_PREFIXES = (", '_IN_STORE_PREFIXES = ("0474", ')
    counts = run_again_with(package, store)
    assert (counts["matched"], counts["new_recipe"], counts["products"]) == (2, 1, 2)
