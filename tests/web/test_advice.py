"""The page never advises a flag or a command."""

import ast
import re
from pathlib import Path

import pytest

import shopsift
from shopsift.errors import StoreError
from shopsift.web.advice import for_page, without_commands

PACKAGE = Path(shopsift.__file__).parent
ADVICE = re.compile(r"(?:^|\s)(?:--[a-z]|-s [A-Z])|`shopsift |same command")


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (
            "a.csv names no shop, so it is a; --shop gives another",
            "a.csv names no shop, so it is a",
        ),
        ("x is gone (see `shopsift check`)", "x is gone"),
        ("Error: KeyError: 1 (a fault; --debug shows it)", "Error: KeyError: 1 (a fault)"),
        ("2 merges of products: see `shopsift export id-changes`", "2 merges of products"),
        ("no names: choose one with --column name=HEADING", "no names: choose one in the preview"),
        (
            "down (503); run the same command later to go on",
            "down (503); refresh it later to go on",
        ),
        ("untrusted; to crawl it anyway, -s DOWNLOAD_VERIFY_CERTIFICATES=False", "untrusted"),
        ("--help.csv: a--b is not a price (--)", "--help.csv: a--b is not a price (--)"),
    ],
)
def test_advice_is_reworded_or_left_out(said, shown):
    assert without_commands(said) == shown


def test_no_message_of_what_jobs_run_keeps_its_flags():
    folders = ("crawler/shops", "crawler/http", "importers", "store", "catalogue")
    paths = [path for folder in folders for path in (PACKAGE / folder).rglob("*.py")]
    paths += [PACKAGE / "cli" / f"{name}.py" for name in ("crawl", "import_", "dedup")]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    texts = {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}
    advising = [text for text in texts if ADVICE.search(text) and "\n" not in text]
    assert len(advising) > 30
    shown = (without_commands(f"a.ee: {text}") for text in advising)
    assert [text for text in shown if re.search(r" --[a-z-]+(?: |$)|`shopsift ", text)] == []


def test_a_message_is_translated_clause_by_clause(client):
    with client.application.test_request_context(headers={"Accept-Language": "et"}):
        assert for_page("a.csv: 2 offers of 1 shop, 3 skipped") == (
            "a.csv: 2 pakkumist ühest poest, 3 jäeti vahele"
        )
        assert for_page("stopped answering (HTTP 503); run the same command later to go on") == (
            "lakkas vastamast (HTTP 503); jätkamiseks värskenda seda hiljem"
        )


def test_an_error_page_advises_no_command(client):
    @client.application.get("/damaged")
    def damaged():
        raise StoreError("a segment is gone (see `shopsift check`)")

    page = client.get("/damaged").text
    assert ("a segment is gone" in page, "shopsift check" in page) == (True, False)
