"""Makes the offers of one product of a catalogue."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from shopsift.extract.values.codes import gtin_among
from shopsift.extract.variants.names import with_choices, without_choices
from shopsift.extract.variants.variant import Variant
from shopsift.records import MAX_TEXT, Offer


class UnpublishedError(Exception):
    """The product is a draft, or is archived or hidden, so no visitor can buy it."""


class Listed(NamedTuple):
    """One offer of a catalogue, which is a simple product or one variant."""

    # This is the URL of the product's page, which all its variants share.
    page_url: str
    # This is the platform's own id of the product or the variant, which outlasts a new price.
    id: str
    # Its `url` is the variant's own, written as the extraction of the page would write it.
    offer: Offer


def simple(product: Offer, key: str, article: Variant) -> list[Listed]:
    """Return the offer of a product that is one article. `product.url` is its page."""
    name = with_choices(product.name, article.options)
    return _listed(product, key, article._replace(url=product.url), name, None)


def variants(product: Offer, group_id: str, articles: Mapping[str, Variant]) -> list[Listed]:
    """Return the offers of all of a product's variants, which are given by their ids."""
    if len(articles) == 1:
        return simple(product, *next(iter(articles.items())))
    name = bare_name(product.name, (each.options for each in articles.values()))
    skus = Counter(each.sku for each in articles.values())
    found = []
    for key, article in articles.items():
        # A code that several variants share is their product's, and would merge them.
        own = article._replace(sku=article.sku if skus[article.sku] == 1 else None)
        found += variant(replace(product, name=name), key, own, group_id)
    return found


def variant(product: Offer, key: str, article: Variant, group_id: str) -> list[Listed]:
    """Return the offer of one variant among several. `product.name` holds no choices."""
    if not (product.name and article.options):
        return []
    name = " ".join([product.name, *article.options.values()])
    return _listed(product, key, article, name, group_id)


def from_price(product: Offer, key: str, article: Variant) -> list[Listed]:
    """Return one offer for a product whose variants are not given, at their lowest price."""
    product = replace(product, is_from_price=article.price is not None)
    return simple(product, key, article._replace(regular_price=None))


def variants_or_lowest(
    product: Offer, group_id: str, articles: Mapping[str, Variant]
) -> list[Listed]:
    """Return the variants' offers or, if their choices are not given, one at their lowest price."""
    if (found := variants(product, group_id, articles)) or not articles:
        return found
    prices = {each.price for each in articles.values() if each.price}
    make = from_price if len(prices) > 1 else simple
    return make(product, group_id, Variant({}, price=min(prices, default=None)))


def bare_name(name: str, options: Iterable[Mapping[str, str]]) -> str:
    """Return a product's name without any of its variants' choices."""
    return without_choices(name, (value for each in options for value in each.values()))


def _listed(
    product: Offer, key: str, article: Variant, name: str, group_id: str | None
) -> list[Listed]:
    if not (product.url and product.name and key):
        return []
    price, regular = article.price, article.regular_price
    offer = replace(
        product,
        url=article.url or product.url,
        name=name[:MAX_TEXT],
        sku=article.sku,
        sku_source="api" if article.sku else None,
        gtin=article.gtin or gtin_among(article.sku),
        price=price,
        price_source="api" if price else None,
        regular_price=regular if price and regular and regular > price else None,
        availability=article.availability,
        image_url=article.image_url or product.image_url,
        group_id=group_id,
        options=article.options or None,
    )
    return [Listed(product.url, key, offer)]
