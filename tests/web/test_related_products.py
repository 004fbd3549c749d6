"""Possible matches and other packs on a product's page and in the review."""

import pytest
from parsel import Selector

from tests.support import SIX_PACK, TWIN, dedup, record_night, related_offers


@pytest.fixture
def ids(store):
    """The ids of `related_offers`, in a store that has matched them."""
    found = record_night(store, *related_offers())
    dedup(store)
    return found


def page_of(client, offer_id):
    return Selector(client.get(f"/products/{offer_id}", follow_redirects=True).text)


def test_possible_matches_are_answered_on_the_products_page(ids, client):
    def answer(word):
        form = page_of(client, ids[2]).css("#possible-matches form[action='/decisions']")[0]
        fields = {each.attrib["name"]: each.attrib["value"] for each in form.css("input")}
        sent = client.post("/decisions", data=fields | {"answer": word}, follow_redirects=True)
        return Selector(sent.text).css("#possible-matches li")

    page = page_of(client, ids[2])
    assert page.css("#possible-matches p a::text").getall() == [TWIN, TWIN]
    assert "Nearly matched" not in page.css("h2::text").getall()
    assert page.css(".lead .big::text").get() == "9.00\xa0€"
    assert len(answer("different")) == 1
    assert "You answered “same”" in answer("same").get()
    assert "Nearly matched" not in page_of(client, ids[2]).css("h2::text").getall()


def test_the_review_begins_with_the_possible_matches(ids, client):
    pairs = client.get("/api/review").json["pairs"][:2]
    asked = [{pair["left_id"], pair["right_id"]} for pair in pairs if pair["possible"]]
    assert sorted(asked, key=lambda pair: ids[1] in pair) == [{ids[0], ids[2]}, {ids[1], ids[2]}]
    assert "a possible match" in client.get(f"/review?left_id={ids[0]}&right_id={ids[2]}").text


def test_other_packs_are_shown_with_their_unit_prices(ids, client):
    own, other = page_of(client, ids[3]).css("#packs tr")[1:]
    assert own.css(".figure::text").getall() == ["1.50\xa0€", "3.00\xa0€/l"]
    assert other.css("a::text, .figure::text").getall() == [
        *(SIX_PACK, "7.20\xa0€", "2.40\xa0€/l", "-20%")
    ]
    (pack,) = client.get(f"/api/products/{ids[4]}").json["other_packs"]
    assert (pack["unit_price"], pack["unit_gap_percent"]) == ("3.00", 25)
