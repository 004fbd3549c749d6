"""The rules that link offers without the model, and clustering by their links."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.offers.identifiers import FORMS
from shopsift.dedup.products.blocking.sorted_neighbourhood import (
    link_pairs,
    neighbours,
    thesis_rule,
)
from shopsift.dedup.products.clustering.clusters import Clusters
from shopsift.dedup.products.clustering.review_decisions import BY_REVIEW
from shopsift.dedup.products.parsing.name_similarity import normal_name, same_but_for_spelling
from shopsift.dedup.products.record import Link, Reason, Record
from shopsift.dedup.products.rules.exact_match import link_gtins


def cluster(links, *, careful):
    clusters = Clusters()
    clusters.join_by_rules(links, careful=careful)
    return clusters.leaders()


def test_the_six_records_of_the_thesis():
    """P2, P3 and P4 are one product, and a window of three makes nine pairs."""
    names = ["aam", "kann", "kann", "kann", "pott", "tass"]
    records = [Record(f"P{n}", "pood.ee", name, "5") for n, name in enumerate(names, start=1)]
    pairs = [f"{left + 1}{right + 1}" for left, right in neighbours(6, 3)]
    assert pairs == ["12", "13", "23", "24", "34", "35", "45", "46", "56"]
    comparison = [(records[left], records[right]) for left, right in neighbours(6, 3)]
    leaders = cluster(link_pairs(comparison, thesis_rule), careful=False)
    assert leaders == {"P2": "P2", "P3": "P2", "P4": "P2"}
    survivors = {leaders.get(record.offer_id, record.offer_id) for record in records}
    assert survivors == {"P1", "P2", "P5", "P6"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Mahl 1,5L", "MAHL 1.5 l"),
        ("Kruvi 4×40", "Kruvi 4 x 40"),
        ("„Kalev“ – tume", "Kalev, tume"),
    ],
)
def test_equal_names(one, other):
    assert normal_name(one) == normal_name(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Mahl 1,5 l", "Mahl 15 l"),
        ("Telefon S12", "Telefon S12+"),
        ("Telefon S12", "Telefon S12 Pro"),
        ("Lääts -2.0", "Lääts 2.0"),
        ("Särk Basic S", "Särk Basic M"),
        ("Kapp 40x60", "Kapp 60x40"),
        ("Adapter HDMI to VGA", "Adapter VGA to HDMI"),
        ("Mahl mango", "Mahl tango"),
    ],
)
def test_siblings(one, other):
    assert not same_but_for_spelling(normal_name(one), normal_name(other))


@pytest.mark.parametrize("other", ["kohviveski toru", "kohvi veski tõru", "kohviweski tõru"])
def test_spellings(other):
    assert same_but_for_spelling("kohviveski tõru", other)


@given(st.data())
def test_no_chain_of_links_joins_what_conflicts(data):
    maybe = st.sampled_from([None, "1", "2"])
    fields = data.draw(st.lists(st.tuples(st.sampled_from("abc"), maybe, maybe), min_size=2))
    records = [Record(str(n), s, "", sku=sku, gtin=gtin) for n, (s, sku, gtin) in enumerate(fields)]
    some = st.sampled_from(records)
    # Only a review may overrule a conflict.
    reasons = st.sampled_from([each for each in Reason if each not in BY_REVIEW])
    links = data.draw(st.lists(st.builds(Link, reasons, some, some), max_size=30))
    leaders = cluster(links, careful=True)
    assert leaders == cluster(reversed(links), careful=True)
    for leader in set(leaders.values()):
        members = [record for record in records if leaders.get(record.offer_id) == leader]
        assert len({each.gtin for each in members} - {None}) <= 1
        for shop in "abc":
            assert len({each.sku for each in members if each.shop == shop} - {None}) <= 1


def sold(number, name, price, **fields):
    return Record(f"P{number}", f"{number}.ee", name, f"{price:019.6f} EUR", **fields)


def test_a_shops_own_short_barcode_joins_nothing():
    records = [sold(n, name, 2, gtin="00000020123451") for n, name in enumerate(["piim", "seep"])]
    assert not list(link_gtins(records))


@pytest.mark.parametrize("url", ["/kann.jpg", "a", "/a?b=1", "https://cdn.ee?id=1"])
def test_any_address_of_a_picture_has_a_key(url):
    assert FORMS["image"][1](url) == url.removeprefix("https://")
