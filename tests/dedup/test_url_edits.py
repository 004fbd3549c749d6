from datetime import date
from functools import partial
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.dust.edits import edits_between
from shopsift.dedup.urls.dust.learner import DustLearner
from shopsift.dedup.urls.patterns import page_number, site_of, url_parts
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.extract.html.document import _PLAIN_LINK, Document
from shopsift.store.journal.kv import JsonTable, connect

paths = st.lists(
    st.sampled_from(["/a", "/b", "/", "/et", ".html", "/index.php", "/12", "/$", "/^"]), max_size=4
)
queries = st.dictionaries(
    st.sampled_from(["x", "y", "page"]), st.sampled_from(["", "1", "2", "1_2"]), max_size=2
)
keys = st.builds(
    lambda origin, path, query: canonical_key(
        f"{origin}/{''.join(path).removeprefix('/')}?{'&'.join(map('='.join, query.items()))}"
    ),
    st.sampled_from(["https://pood.ee", "http://www.pood.ee"]),
    paths,
    queries,
)


def dust():
    return DustLearner(partial(JsonTable, connect(None)), date(2026, 1, 1), lambda: None)


@given(keys, keys)
def test_any_edit_between_two_addresses_fits_one_and_has_words(one, other):
    for edits in edits_between(url_parts(one), url_parts(other), of_products=True):
        for edit in edits:
            assert edit.apply(url_parts(one)) or edit.apply(url_parts(other))
            assert edit.in_words()


@settings(max_examples=300)
@given(st.lists(st.tuples(keys, st.integers(0, 5)), max_size=80, unique_by=lambda each: each[0]))
def test_any_rule_in_use_agrees_with_every_page_seen(pages):
    learner, digests = dust(), {}
    for key, number in pages:
        learner.saw(LinkSummary(key), PageSummary(True, str(number), ""))
        digests[key] = number
    by_form = {}
    for key, number in digests.items():
        assert by_form.setdefault(learner.pages.form_of(key, True), number) == number


@given(st.from_regex(_PLAIN_LINK, fullmatch=True))
def test_any_plain_link_is_joined_as_urljoin_does(href):
    url = Document("https://pood.ee/a/b", b"").resolve(href)
    assert url in (urljoin("https://pood.ee/a/b", href), None)


@pytest.mark.parametrize(("wrong", "is_learned"), [(0, True), (1, False)])
def test_canonical_links_count_once_they_have_proved_right(wrong, is_learned):
    learner = dust()

    def see(path, digest, canonical):
        summary = PageSummary(True, digest, "", canonical=f"https://pood.ee{canonical}")
        learner.saw(LinkSummary(f"https://pood.ee{path}"), summary)

    for number in range(5):
        see(f"/{number}", f"{number}", f"/{number}")
        see(f"/vana-{number}", "other" if number < wrong else f"{number}", f"/{number}")
    for number in range(5, 10):
        see(f"/{number}?ref=a", f"{number}", f"/{number}")
    assert [rule.edit.subject for rule in learner.rules.values()] == ["ref"] * is_learned
    # They are support but no proof, so the first link is still checked.
    assert learner.reason_to_skip(LinkSummary("https://pood.ee/5?ref=b")) is None


@pytest.mark.parametrize(
    ("path", "listing", "number"),
    [
        ("/c?page=2&x=1", "/c?x=1", 2),
        ("/c/page/3/", "/c/", 3),
        ("/c?PAGEN_1=4", "/c", 4),
        ("/c?per_page=24", "/c?per_page=24", None),
        ("/c?page=kontakt", "/c?page=kontakt", None),
    ],
)
def test_page_numbers(path, listing, number):
    assert page_number(f"https://pood.ee{path}") == (f"https://pood.ee{listing}", number)


def test_which_hosts_may_be_mirrors():
    hosts = ("pood.ee", "m.pood.ee", "pood.com", "pood.co.uk", "teine.ee", "teine.co.uk")
    assert [site_of(f"https://{host}/") for host in hosts] == ["pood"] * 4 + ["teine"] * 2
