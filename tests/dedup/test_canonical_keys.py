from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift import ShopsiftError, canonical_key
from shopsift.dedup.offers.sightings import Alias
from shopsift.dedup.urls.canonical import _ALREADY_A_KEY, _normalised, shop_of, without_noise
from shopsift.store.journal.kv import connect
from shopsift.store.journal.offer_index import OfferIndex

TOKEN = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("HTTPS://Pood.EE.:443", "https://pood.ee/"),
        ("http://pood.ee:80/a/../b/./c?#top", "http://pood.ee/b/c"),
        ("https://pood.ee:80/", "https://pood.ee:80/"),
        ("http://õun.ee/mahl ja mesi", "http://xn--un-bka.ee/mahl%20ja%20mesi"),
        ("http://pood.ee/?z=1&&a=x%2cy&m=a%20b", "http://pood.ee/?a=x%2Cy&m=a+b&z=1"),
        ("http://pood.ee/t?UTM_Source=a&id=7&gclid=1&_ga=2", "http://pood.ee/t?id=7"),
        (f"http://pood.ee/t;jsessionid={TOKEN}?osCsid=1", "http://pood.ee/t"),
        (f"http://pood.ee/t?session_id={TOKEN}", "http://pood.ee/t"),
        ("http://pood.ee/ale-50%-kann/5%", "http://pood.ee/ale-50%25-kann/5%25"),
        ("http://pood.ee/%%341/%25/%e2%82%ac", "http://pood.ee/%2541/%25/%E2%82%AC"),
        ("http://[0:0::1]:80/", "http://[::1]/"),
    ],
)
def test_a_url_is_normalised_to_its_key(url, key):
    assert canonical_key(url) == key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("/?id=1&id=2", "/?id=2&id=1"),
        ("/?a=1;b=2", "/?a=1&b=2"),
        ("/?a=1%26b=2", "/?a=1&b=2"),
        ("/?uus", "/?uus="),
        ("/?session_id=14", "/?session_id=15"),
        (f"/?sid={TOKEN}", "/"),
        ("/?source=a", "/?source=b"),
        ("/?q=%FC", "/?q=%F6"),
        ("/toode", "/toode/"),
        ("/toode", "/Toode"),
        ("/a//b", "/a/b"),
        ("/index.php", "/"),
    ],
)
def test_urls_that_may_give_different_pages_have_different_keys(one, other):
    assert canonical_key("http://pood.ee" + one) != canonical_key("http://pood.ee" + other)


@pytest.mark.parametrize(
    "text",
    ["", "pood.ee", "mailto:a@pood.ee", "http://", "http://../", "http://a:b/", "http://[x/"],
)
def test_text_that_is_no_url_is_refused(text):
    with pytest.raises(ShopsiftError, match="not a web address"):
        canonical_key(text)


@given(st.text("ab./%2EFf;?&=+# ä\\:@", max_size=25))
def test_a_key_is_its_own_key(rest):
    key = canonical_key("http://pood.ee/" + rest)
    assert canonical_key(key) == key


@given(st.lists(st.tuples(st.sampled_from(["a", "b", "ä[]"]), st.text(max_size=4)), max_size=6))
def test_a_server_reads_the_same_parameters_from_the_key(parameters):
    query = urlencode(parameters)
    kept = urlsplit(canonical_key(f"http://pood.ee/?{query}")).query
    assert parse_qs(kept, keep_blank_values=True) == parse_qs(query, keep_blank_values=True)


@given(st.text(max_size=30))
def test_any_text_gives_a_key_or_our_error(text):
    try:
        key = canonical_key("http://" + text)
    except ShopsiftError:
        return
    assert key.startswith("http://")
    assert canonical_key(key) == key


@given(st.from_regex(_ALREADY_A_KEY, fullmatch=True))
def test_any_url_on_the_fast_path_is_what_w3lib_would_give(url):
    assert _normalised(url) == url


def test_shop_is_the_host_without_www():
    assert shop_of("https://www.pood.ee/a") == shop_of("http://pood.ee/") == "pood.ee"
    assert shop_of("http://a.b:8080/") == "a.b:8080"


def test_a_url_to_show_keeps_its_spelling():
    assert without_noise("http://pood.ee/Ä?z=1&utm_term=x&a=%2c") == "http://pood.ee/Ä?z=1&a=%2c"


def test_an_offer_that_was_stored_under_a_bare_percent_sign_is_found_by_todays_key():
    index = OfferIndex(connect(None))
    index.load([dict.fromkeys(Alias._fields) | {"offer_id": "a", "key": "http://pood.ee/50%-ale"}])
    assert [each for each, _ in index.find(key=canonical_key("http://pood.ee/50%-ale"))] == ["a"]
