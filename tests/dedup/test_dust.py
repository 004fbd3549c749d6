"""Learning URL rules from duplicate pages, without a crawler."""

from datetime import date
from functools import partial
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shopsift import ShopsiftError
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.dust.edits import edits_between
from shopsift.dedup.urls.dust.learner import DustLearner
from shopsift.dedup.urls.patterns import url_parts
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.extract.html.document import Document
from shopsift.extract.html.hrefs import _PLAIN_LINK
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


def new_learner(on_withdrawal=lambda: None):
    return DustLearner(partial(JsonTable, connect(None)), date(2026, 1, 1), on_withdrawal)


@given(keys, keys)
def test_any_edit_between_two_urls_fits_one_and_has_a_description(one, other):
    for edits in edits_between(url_parts(one), url_parts(other), of_products=True):
        for edit in edits:
            assert edit.apply(url_parts(one)) or edit.apply(url_parts(other))
            assert edit.in_words()


def test_a_rule_needs_four_pages_and_falls_at_the_first_counter_example():
    withdrawals = []
    learner = new_learner(lambda: withdrawals.append(True))

    def see(path, digest):
        learner.saw(LinkSummary(f"https://pood.ee{path}"), PageSummary(True, digest, ""))

    for name in "abcd":
        assert not learner.rules
        see(f"/{name}", name)
        see(f"/{name}?from=7", name)
    (rule,) = learner.rules.values()
    assert rule.in_words() == "On product pages, the parameter from means nothing."

    # A link is skipped only once its representative has been fetched.
    link = LinkSummary("https://pood.ee/e?from=7")
    assert learner.reason_to_skip(link) is None
    see("/e", "e")
    assert learner.reason_to_skip(link).page.key == "https://pood.ee/e"

    see("/a?from=8", "another product")
    assert (rule.status, withdrawals) == ("withdrawn", [True])
    assert learner.reason_to_skip(link) is None


@settings(max_examples=300)
@given(st.lists(st.tuples(keys, st.integers(0, 5)), max_size=80, unique_by=lambda each: each[0]))
def test_any_rule_in_use_agrees_with_every_page_seen(pages):
    learner, digests = new_learner(), {}
    for key, number in pages:
        learner.saw(LinkSummary(key), PageSummary(True, str(number), ""))
        digests[key] = number
    by_form = {}
    for key, number in digests.items():
        assert by_form.setdefault(learner.pages.normal_form(key, True), number) == number


@given(st.from_regex(_PLAIN_LINK, fullmatch=True))
def test_any_plain_link_is_joined_as_urljoin_does(href):
    expected = urljoin("https://pood.ee/a/b", href)
    try:
        canonical_key(expected)
    except ShopsiftError:
        expected = None
    assert Document("https://pood.ee/a/b", b"").resolve(href) == expected


@pytest.mark.parametrize(("wrong", "is_learned"), [(0, True), (1, False)])
def test_canonical_links_count_once_they_have_proved_right(wrong, is_learned):
    learner = new_learner()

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
