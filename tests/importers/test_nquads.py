from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from shopsift.exports.nquads import quads_of
from shopsift.extract.values.text import clean
from shopsift.importers import batches
from shopsift.importers.entries import ReadOptions
from shopsift.importers.formats import read_entries
from shopsift.importers.opening import Source
from shopsift.importers.pages import nquads
from tests.support import offer, product, rows, shopsift

TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"


def read(lines):
    Path("a.nq").write_text("".join(lines), encoding="utf-8")
    return list(read_entries(Source(Path("a.nq")), ReadOptions(), whole_pages=False))


def page(url, *names, price="5"):
    """As Any23 writes microdata: the type is part of each property's name."""
    triples = [
        f"_:a {TYPE} <http://schema.org/Product>",
        *(f"_:a <http://schema.org/Product/name> {name}" for name in names),
        "_:a <http://schema.org/Product/offers> _:b",
        f'_:b <http://schema.org/Offer/price> "{price}"^^<http://www.w3.org/2001/XMLSchema#float>',
    ]
    return [f"{triple} <{url}>   .\n" for triple in triples]


def test_blank_nodes_are_per_page_however_the_lines_are_mixed():
    one, other = page("http://a.ee/1", '"Kann"'), page("http://b.ee/1", '"Tass"', price="0.085")
    found = read(line for pair in zip(one, other, strict=True) for line in pair)
    assert [(e.shop, e.offers[0].name, e.offers[0].price) for e in found] == [
        ("a.ee", "Kann", 5),
        ("b.ee", "Tass", Decimal("0.085")),
    ]


def test_a_listing_gives_each_of_its_products_once():
    tiles = [page("http://a.ee/nõud", f'"{name}"') for name in ("Kann", "Tass", "Kann")]
    (entry,) = read(line.replace("_:", f"_:t{n}") for n, tile in enumerate(tiles) for line in tile)
    assert [each.name for each in entry.offers] == ["Kann", "Tass"]


def test_language_tags_escapes_and_bad_lines():
    names = r'"\u041A\u0443\u0432\u0448\u0438\u043D"@ru', r'"\"K\u00F5rge\"\tkann \U0001F375"@et-EE'
    bad, good = read(["# a comment\n", "_:a <cut off\n", *page("http://a.ee/1", *names)])
    assert (bad.place, bad.problem) == ("line 2", "it is not a quad")
    (found,) = good.offers
    assert (found.name, found.language, found.other_names) == ('"Kõrge" kann 🍵', "et", ("Кувшин",))


@given(st.text(min_size=1).map(clean).filter(lambda text: text and clean(text) == text))
def test_any_offer_that_is_written_is_read_back(name):
    fields = {"sku": "K", "regular_price": Decimal(12), "availability": "InStock", "language": "et"}
    written = offer(name, url="/kann?a=1", brand="Ahi", image_url="https://a.ee/1.jpg", **fields)
    (entry,) = read(quads_of(written, written.url, 1))
    assert entry.offers == [replace(written, price_source="nquads")]


def test_extract_writes_what_import_reads():
    Path("a.html").write_text(product("Kann"))
    quads = shopsift("extract", "a.html", "--url", "https://a.ee/k", "--format", "nquads").stdout
    Path("a.nq").write_text(quads)
    shopsift("import", "a.nq")
    assert [(each["shop"], each["name"]) for each in rows("offers")] == [("a.ee", "Kann")]


def test_the_edges_of_batches_change_nothing(monkeypatch):
    pages = [list(quads_of(offer(f"Kann {n}"), f"https://pood.ee/{n}", n)) for n in range(5)]
    lines = [line for row in zip(*pages, strict=True) for line in row]
    lines += [f'_:x <http://a.ee/{n}> "x" <https://pood.ee/3> .\n' for n in range(9)]
    Path("a.nq").write_text("".join([*lines[:7], "no quad\n", *lines[7:]]))
    monkeypatch.setattr(nquads, "_MOST_QUADS", len(pages[0]))

    def read(batch_bytes):
        monkeypatch.setattr(batches, "BATCH_BYTES", batch_bytes)
        return list(read_entries(Source(Path("a.nq")), ReadOptions(), whole_pages=False))

    whole = read(10**6)
    assert [(each.place, len(each.offers)) for each in whole] == [
        ("line 8", 0),
        *((f"line {n + 1}", int(n != 3)) for n in range(5)),
    ]
    assert read(1) == read(1000) == whole
