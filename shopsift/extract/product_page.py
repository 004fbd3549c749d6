"""Decides whether a page shows one product, as opposed to a listing or an article."""

import re
from urllib.parse import unquote

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.deny import is_action
from shopsift.extract.candidates import Candidate, first_taken
from shopsift.extract.heuristics.details import FRONT_PAGE, stated_stock
from shopsift.extract.heuristics.layout import OF_ANOTHER_PRODUCT, REACH
from shopsift.extract.heuristics.price import PLAIN_PRICE, ranked_amounts
from shopsift.extract.html.document import NOWHERE
from shopsift.extract.sources import Sources
from shopsift.extract.values.prices import MONEY, read_amount
from shopsift.extract.variants.offers import has_priced_variants
from shopsift.extract.variants.platforms import is_collection

# These amounts show that a product is for sale, although they are not what every visitor pays.
_OWN_SECONDARY_PRICES = ("unit price", "loyalty price", "ex-tax price")

_REVIEWS = (
    r"(?:(?:add|write|new|product|lisa)[-_]?)?"
    r"(reviews?|comments?|arvustus(?:ed)?|ot[zs]yvy?|отзывы?|bewertung(?:en)?|avis|opinie|recenz\w+)"
)
_REVIEWS_PATH = re.compile(
    rf"//[^/]+(?:/[^?]+/{_REVIEWS}(?:/(?:add|new|write|create))?/?(?:\?|$)"
    r"|[^?]*/review/product/)",
    re.IGNORECASE,
)


def evidence_of_one_product(sources: Sources) -> str | None:
    """Return in words what shows that this is one product's page, or None if it is not."""
    by_pattern = sources.rules.is_product(sources.document.url)
    if by_pattern is not None:
        return "its address, which matches product_urls" if by_pattern else None
    if is_collection(sources.document) or _is_for_reviews(sources):
        return None
    if sources.markup_offers:
        return None if _is_listing_marked_as_product(sources) else "its markup"
    from_rules = [candidate for candidate in sources.from_rules if candidate.field == "price"]
    if len(from_rules) == 1 and not from_rules[0].rejected:
        element = from_rules[0].element
        if element is not None and not sources.layout.rejection(element):
            return "the one price that your rule finds"
    return _visible_evidence(sources) if sources.title else None


def _is_for_reviews(sources: Sources) -> bool:
    """Return whether the page is a product's reviews or review form, which repeat the product."""
    match = _REVIEWS_PATH.search(unquote(sources.document.url))
    # A book may be called "Reviews".
    return match is not None and (match[1] or "/review/").lower() not in sources.title.lower()


def _is_listing_marked_as_product(sources: Sources) -> bool:
    """Return whether the marked-up product only stands for a whole listing.

    Such markup has a range of prices and no code, and its page has tiles but no price or buy button
    of its own.
    """
    first, *others = sources.markup_offers
    if others or first.sku or first.gtin or not sources.markup.has_only_a_range():
        return False
    amounts = ranked_amounts(sources.layout, (), REACH) if sources.layout.name else []
    listed = [each for each in amounts if each.in_list or each.rejected == OF_ANOTHER_PRODUCT]
    own = [each for each in amounts if not (each.in_list or each.rejected)]
    return len(listed) >= 3 and not own and not sources.layout.buy_buttons


def _visible_evidence(sources: Sources) -> str | None:
    """Return the signs of a product on a page without markup, or None if they are too few.

    Two signs are needed, because an article may name a price and a listing may have a button. A
    script that names and prices the product is enough by itself.
    """
    layout, document = sources.layout, sources.document
    key = canonical_key(document.url)
    if is_action(key) or (FRONT_PAGE.search(key) and document.url != NOWHERE):
        return None
    in_script = any(candidate.field == "price" for candidate in sources.from_scripts)
    if layout.heading is None:
        return "a script that names and prices it" if in_script else None
    codes = [
        each for each in sources.labelled if each.field in ("sku", "gtin") and not each.rejected
    ]
    if _lists_products(sources, codes):
        return None
    # An amount with many words before it stands in running text, as in an article.
    price = first_taken(sources.shown_prices, "price")
    priced = any(
        price and each.value == price.value and each.before.count(" ") <= 3
        for each in sources.amounts
    )
    priced |= any(each.is_net or each.rejected in _OWN_SECONDARY_PRICES for each in sources.amounts)
    plain = any(each.score > PLAIN_PRICE and not each.in_list for each in sources.amounts[:1])
    signs = {
        "a price": priced,
        "a buy button": bool(layout.buy_buttons),
        "a product code": bool(codes),
        "that code in its address": any(candidate.value == sources.url_code for candidate in codes),
        "a number in its address": plain and not codes and sources.url_code is not None,
        "the number from its address": priced and not (plain or codes) and _shows_url_code(sources),
        "that price in its title or summary": priced and _is_price_in_head(sources),
        "a script that names it": bool(sources.from_scripts),
        "og:type product": priced and "product" in document.meta.get("og:type", "").lower(),
        "a word on stock": (priced or any(len(str(each.value)) > 3 for each in codes))
        and _states_stock(sources),
    }
    found = [sign for sign, holds in signs.items() if holds]
    if len(found) == 1 and not priced and has_priced_variants(layout):
        found.append("variants with prices")
    return "a heading, " + ", ".join(found) if len(found) >= 2 or in_script else None


def _lists_products(sources: Sources, codes: list[Candidate]) -> bool:
    """Return whether the page is a listing.

    A listing has tiles and nothing of its own to buy, or rows of prices that each have a button or
    a code.
    """
    amounts, buttons = sources.amounts, sources.layout.buy_buttons
    own = [each for each in amounts if not each.rejected and each.score > 0]
    tiles = sum(each.rejected == OF_ANOTHER_PRODUCT for each in amounts)
    # Two different amounts side by side are the ends of a price filter, and not a price.
    is_range = any(
        abs(each.position - own[0].position) <= 2 for each in own[1:] if each.value != own[0].value
    )
    has_price = bool(own) and not is_range
    if tiles >= 3 and not (codes or buttons or has_price):
        return True
    # A price of the page's own that comes first makes any later rows mere add-ons.
    if own and not own[0].in_list and own[0] is min(own, key=lambda each: each.position):
        return False
    skus = len({candidate.value for candidate in codes if candidate.field == "sku"})
    several = skus >= 3 or (not skus and len(buttons) >= 3)
    rows = sum(each.in_list and not each.rejected for each in amounts)
    return several and rows >= 3 and not sources.from_scripts


def _shows_url_code(sources: Sources) -> bool:
    """Return whether the page shows the long number in its address, under a label in any words."""
    code, layout = sources.url_code or "", sources.layout
    texts = (layout.texts[position] for position in layout.near)
    return len(code) >= 5 and any(len(text) < 40 and text.endswith(code) for text in texts)


def _is_price_in_head(sources: Sources) -> bool:
    """Return whether a price in a price's element is repeated where search engines show it."""
    document, paid = sources.document, sources.paid
    if not paid or paid.in_list or paid.before or paid.score < PLAIN_PRICE - 1:
        return False
    if "article" in document.meta.get("og:type", ""):
        return False
    texts = (document.title, document.meta.get("description"), document.meta.get("og:description"))
    amounts = (each[0] for text in texts for each in MONEY.finditer((text or "")[:300]))
    is_listing = sum(each.rejected == OF_ANOTHER_PRODUCT for each in sources.amounts) >= 3
    return not is_listing and any(
        read_amount(each, language=document.language) == paid.value for each in amounts
    )


def _states_stock(sources: Sources) -> bool:
    return bool(first_taken(sources.labelled, "availability") or stated_stock(sources.layout))
