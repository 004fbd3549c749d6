"""Writing offers as N-Quads, in schema.org's terms."""

import json
from collections.abc import Iterator
from urllib.parse import quote

from shopsift.records import Offer, as_text

_TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"


def quads_of(offer: Offer, page_url: str, number: int) -> Iterator[str]:
    """One line each. Blank nodes are named by `number`, which must differ for every offer."""
    product, offered, listed = (f"_:{kind}{number}" for kind in ("product", "offer", "list"))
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
        (product, "offers", offered),
        (offered, "type", _schema("Offer")),
        (offered, "price", _literal(as_text(offer.price)) if offer.price else None),
        (offered, "priceCurrency", currency),
        (offered, "availability", offer.availability and _schema(offer.availability)),
    ]
    if offer.regular_price:
        statements += [
            (offered, "priceSpecification", listed),
            (listed, "type", _schema("UnitPriceSpecification")),
            (listed, "priceType", _schema("ListPrice")),
            (listed, "price", _literal(as_text(offer.regular_price))),
            (listed, "priceCurrency", currency),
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
    # JSON's escapes are all N-Quads' too.
    return json.dumps(text, ensure_ascii=False)
