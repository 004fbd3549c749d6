"""Writes offers as W3C N-Quads, in the schema.org vocabulary."""

import json
from collections.abc import Iterator
from urllib.parse import quote

from shopsift.records import Offer
from shopsift.text import as_text

_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"


def quads_of(offer: Offer, page_url: str, number: int) -> Iterator[str]:
    """Yield a line for each statement about the offer, with `page_url` as the graph.

    `number` names the blank nodes, so it must differ for every offer in a file.
    """
    product, offer_node, list_price = (f"_:{kind}{number}" for kind in ("product", "offer", "list"))
    language = f"@{offer.language}" if offer.language else ""
    currency = offer.currency and _literal(offer.currency)
    statements: list[tuple[str, str, str | None]] = [
        (product, "type", _schema("Product")),
        (product, "name", _literal(offer.name) + language),
        *((product, "alternateName", _literal(name)) for name in offer.other_names),
        *(
            (product, field, _literal(value))
            for field in ("brand", "description", "category", "sku", "mpn", "gtin")
            if (value := getattr(offer, field))
        ),
        (product, "url", offer.url and _iri(offer.url)),
        (product, "image", offer.image_url and _iri(offer.image_url)),
        (product, "offers", offer_node),
        (offer_node, "type", _schema("Offer")),
        (offer_node, "price", _literal(as_text(offer.price)) if offer.price else None),
        (offer_node, "priceCurrency", currency),
        (offer_node, "availability", offer.availability and _schema(offer.availability)),
    ]
    if offer.regular_price:
        statements += [
            (offer_node, "priceSpecification", list_price),
            (list_price, "type", _schema("UnitPriceSpecification")),
            (list_price, "priceType", _schema("ListPrice")),
            (list_price, "price", _literal(as_text(offer.regular_price))),
            (list_price, "priceCurrency", currency),
        ]
    for subject, name, value in statements:
        if value:
            predicate = _TYPE if name == "type" else _schema(name)
            yield f"{subject} {predicate} {value} {_iri(page_url)} .\n"


def _schema(name: str) -> str:
    return f"<http://schema.org/{name}>"


def _iri(url: str) -> str:
    escaped = quote(url, safe="%/:?#[]@!$&'()*+,;=")
    return f"<{escaped}>"


def _literal(text: str) -> str:
    # Every escape that JSON writes is valid in N-Quads too.
    return json.dumps(text, ensure_ascii=False)
