"""Whether a page shows one product."""

from shopsift.extract.claims import Claim, first_taken
from shopsift.extract.shown.details import stated_stock
from shopsift.extract.shown.price import PLAIN_PRICE
from shopsift.extract.sources import Sources


def evidence_of_one_product(sources: Sources) -> str | None:
    """What shows that it does, in words; or None."""
    by_pattern = sources.rules.is_product(sources.document.url)
    if by_pattern is not None:
        return "its address, which matches product_urls" if by_pattern else None
    if sources.marked_up:
        return "its markup"
    ruled = [claim for claim in sources.ruled if claim.field == "price"]
    if len(ruled) == 1 and not ruled[0].objection:
        element = ruled[0].element
        if element is not None and not sources.layout.objection(element):
            return "the one price that your rule finds"
    return _visible_evidence(sources) if sources.title else None


def _visible_evidence(sources: Sources) -> str | None:
    """One sign may be chance: an article names a price, and a listing has a button. Two are not."""
    layout, document = sources.layout, sources.document
    in_script = first_taken(sources.scripted, "price") is not None
    if layout.heading is None:
        return "a script that names and prices it" if in_script else None
    codes = [c for c in sources.labelled if c.field in ("sku", "gtin") and not c.objection]
    if _lists_products(sources, codes):
        return None
    priced = first_taken(sources.shown_prices, "price") is not None
    plain = any(each.score > PLAIN_PRICE and not each.in_list for each in sources.amounts[:1])
    signs = {
        "a price": priced,
        "a buy button": bool(layout.buy_buttons),
        "a product code": bool(codes),
        "that code in its address": any(claim.value == sources.in_url for claim in codes),
        "a number in its address": plain and not codes and sources.in_url is not None,
        "a script that names it": bool(sources.scripted),
        "og:type product": priced and "product" in document.meta.get("og:type", "").lower(),
        "a word on stock": bool(codes or priced) and _states_stock(sources),
    }
    found = [sign for sign, holds in signs.items() if holds]
    return "a heading, " + ", ".join(found) if len(found) >= 2 or in_script else None


def _lists_products(sources: Sources, codes: list[Claim]) -> bool:
    """Rows of prices with a button or a code each, which no link gave away as tiles."""
    rows = sum(amount.in_list and not amount.objection for amount in sources.amounts)
    skus = len({claim.value for claim in codes if claim.field == "sku"})
    several = skus >= 3 or (not skus and len(sources.layout.buy_buttons) >= 3)
    return several and rows >= 3 and not sources.scripted


def _states_stock(sources: Sources) -> bool:
    return bool(first_taken(sources.labelled, "availability") or stated_stock(sources.layout))
