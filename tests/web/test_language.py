"""The page's languages: that each message has its Estonian, and that the browser chooses."""

import re
from collections import defaultdict
from decimal import Decimal
from functools import cache
from pathlib import Path

import pytest
from babel.messages.extract import extract_from_dir

import shopsift
from shopsift.dedup.products.clustering.clusters import (
    OTHER_BARCODE,
    REVIEWED_APART,
    SAME_SHOP,
    UNLIKE,
)
from shopsift.dedup.products.reasons import RULES
from shopsift.web.language import (
    FROM_BELOW,
    MATCH_REASON,
    PLACEHOLDER,
    messages_in,
    ngettext,
    translated,
)
from shopsift.web.template_filters import day, decimal, money, reasons

PACKAGE = Path(shopsift.__file__).parent
ESTONIAN = {"Accept-Language": "et-EE,et;q=0.9,en;q=0.8"}


@cache
def marked():
    """Return where each context and message is marked."""
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    options = {"**.html": {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}}
    return {
        (context, message): f"{name}:{line}"
        for folder in ("web", "reports")
        for name, line, message, _, context in extract_from_dir(PACKAGE / folder, methods, options)
    }


def forms(text):
    return [text] if isinstance(text, str) else list(text)


def test_every_marked_message_has_estonian():
    known = {(m.context, m.id) for m in messages_in("et") if all(forms(m.string)) and not m.fuzzy}
    assert len(marked()) > 100
    missing = [f"{place}: {key}" for key, place in marked().items() if key not in known]
    assert not missing, "\n".join(missing)


def test_a_translation_has_its_messages_placeholders_and_tags():
    def parts(text):
        assert "%" not in PLACEHOLDER.sub("", text.replace("%%", "")), f"write %% in {text!r}"
        return {*PLACEHOLDER.findall(text), *re.findall(r"<[^>]*>", text)}

    for message in messages_in("et"):
        for english, estonian in zip(forms(message.id), forms(message.string), strict=True):
            assert parts(english) == parts(estonian), english


def test_a_message_has_one_translation():
    found = defaultdict(set)
    for message in messages_in("et"):
        found[message.context, forms(message.id)[0]].add(tuple(forms(message.string)))
    assert {key: texts for key, texts in found.items() if len(texts) > 1} == {}


def test_no_translation_is_left_over():
    used = {message for _, message in marked()}
    kept = [m.id for m in messages_in("et") if m.context not in (FROM_BELOW, MATCH_REASON)]
    assert [message for message in kept if message not in used] == []


@pytest.mark.parametrize(
    ("asked", "spoken"),
    [
        ("et", "et"),
        ("et-EE,en;q=0.9", "et"),
        ("en-US,et;q=0.9", "en"),
        ("ru,en;q=0.5,ET-ee;q=0.8", "et"),
        ("et;q=0,fi", "en"),
        ("*", "en"),
        ("", "en"),
    ],
)
def test_the_browser_chooses_the_language(client, asked, spoken):
    answer = client.get("/nowhere", headers={"Accept-Language": asked})
    assert f'<html lang="{spoken}">' in answer.text
    assert {"et": "Ei leitud", "en": "Not found"}[spoken] in answer.text
    assert "Accept-Language" in answer.vary


def test_the_api_stays_english(client):
    answer = client.get("/api/nowhere", headers=ESTONIAN)
    assert answer.json == {"error": "There is nothing at this address."}


def test_numbers_and_dates_are_written_as_the_language_writes_them(client):
    def written():
        prices = [money(Decimal(each), "EUR") for each in ("12999.5", "0.125")]
        numbers = [decimal(value, signed=True) for value in (4.26, -0.01)]
        count = ngettext("%(num)s offer", "%(num)s offers", 12_000)
        return "|".join([*prices, *numbers, day("2026-03-01"), count]).replace("\xa0", " ")

    assert written() == "12999.50 €|0.125 €|+4.3|0.0|2026-03-01|12,000 offers"
    with client.application.test_request_context(headers=ESTONIAN):
        assert written() == "12 999,50 €|0,125 €|+4,3|0,0|01.03.2026|12 000 pakkumist"
        assert translated("no longer listed, last seen 5%") == "pole enam müügil, viimati nähtud 5%"
        assert translated("100% unknown") == "100% unknown"


def test_the_reasons_of_matching_are_given_in_estonian(client):
    rules = [*RULES.values(), REVIEWED_APART, OTHER_BARCODE, SAME_SHOP, UNLIKE]
    made_up = {
        "same barcode, but colour black against white": (
            "sama vöötkood, kuid värv ühes must, teises valge"
        ),
        "same size 1l; prices 5% apart": "sama suurus 1l; hinnavahe 5%",
        "brand black decker against bosch": "kaubamärk ühes black decker, teises bosch",
    }
    assert [reasons(each) for each in (*rules, *made_up)] == [*rules, *made_up]
    with client.application.test_request_context(headers=ESTONIAN):
        assert [each for each in rules if reasons(each) == each] == []
        assert {each: reasons(each) for each in made_up} == made_up
