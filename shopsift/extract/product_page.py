"""Whether a page shows one product."""

from shopsift.dedup.urls.canonical import canonical_key
from shopsift.dedup.urls.deny import is_action
from shopsift.extract.candidates import Candidate, first_taken
from shopsift.extract.heuristics.details import FRONT_PAGE, stated_stock
from shopsift.extract.heuristics.layout import ANOTHER_PRODUCTS, REACH
from shopsift.extract.heuristics.price import PLAIN_PRICE, judged_amounts
from shopsift.extract.html.document import NOWHERE
from shopsift.extract.sources import Sources

# They show a product for sale, although they are not what every visitor pays.
_NO_PRICE_BUT_OWN = ("unit price", "loyalty price", "ex-tax price")


def evidence_of_one_product(sources: Sources) -> str | None:
    """What shows that it does, in words; or None."""
    by_pattern = sources.rules.is_product(sources.document.url)
    if by_pattern is not None:
        return "its address, which matches product_urls" if by_pattern else None
    if sources.marked_up:
        return None if _is_a_summed_up_listing(sources) else "its markup"
    ruled = [claim for claim in sources.ruled if claim.field == "price"]
    if len(ruled) == 1 and not ruled[0].rejected:
        element = ruled[0].element
        if element is not None and not sources.layout.rejected(element):
            return "the one price that your rule finds"
    return _visible_evidence(sources) if sources.title else None


def _is_a_summed_up_listing(sources: Sources) -> bool:
    """A range of prices and no code, on a page of tiles with nothing of its own to buy."""
    first, *others = sources.marked_up
    if others or first.sku or first.gtin or not sources.markup.has_only_a_range():
        return False
    amounts = judged_amounts(sources.layout, (), REACH) if sources.layout.name else []
    listed = [each for each in amounts if each.in_list or each.rejected == ANOTHER_PRODUCTS]
    own = [each for each in amounts if not (each.in_list or each.rejected)]
    return len(listed) >= 3 and not own and not sources.layout.buy_buttons


def _visible_evidence(sources: Sources) -> str | None:
    """One sign may be chance: an article names a price, and a listing has a button. Two are not."""
    layout, document = sources.layout, sources.document
    key = canonical_key(document.url)
    if is_action(key) or (FRONT_PAGE.search(key) and document.url != NOWHERE):
        return None
    in_script = any(claim.field == "price" for claim in sources.scripted)
    if layout.heading is None:
        return "a script that names and prices it" if in_script else None
    codes = [c for c in sources.labelled if c.field in ("sku", "gtin") and not c.rejected]
    if _lists_products(sources, codes):
        return None
    # An article names amounts too, in running text.
    price = first_taken(sources.shown_prices, "price")
    priced = any(
        price and each.value == price.value and each.before.count(" ") <= 3
        for each in sources.amounts
    )
    priced |= any(each.rejected in _NO_PRICE_BUT_OWN for each in sources.amounts)
    plain = any(each.score > PLAIN_PRICE and not each.in_list for each in sources.amounts[:1])
    signs = {
        "a price": priced,
        "a buy button": bool(layout.buy_buttons),
        "a product code": bool(codes),
        "that code in its address": any(claim.value == sources.in_url for claim in codes),
        "a number in its address": plain and not codes and sources.in_url is not None,
        "a script that names it": bool(sources.scripted),
        "og:type product": priced and "product" in document.meta.get("og:type", "").lower(),
        "a word on stock": (priced or any(len(str(c.value)) > 3 for c in codes))
        and _states_stock(sources),
    }
    found = [sign for sign, holds in signs.items() if holds]
    return "a heading, " + ", ".join(found) if len(found) >= 2 or in_script else None


def _lists_products(sources: Sources, codes: list[Candidate]) -> bool:
    """Tiles and nothing of its own to buy; or rows of prices with a button or a code each."""
    amounts, buttons = sources.amounts, sources.layout.buy_buttons
    own = [each for each in amounts if not each.rejected and each.score > 0]
    tiles = sum(each.rejected == ANOTHER_PRODUCTS for each in amounts)
    # The two ends of a filter are not a price.
    is_range = any(
        abs(each.position - own[0].position) <= 2 for each in own[1:] if each.value != own[0].value
    )
    has_price = bool(own) and not is_range
    if tiles >= 3 and not (codes or buttons or has_price):
        return True
    # Rows of extras may follow a product's own price.
    if own and not own[0].in_list and own[0] is min(own, key=lambda each: each.position):
        return False
    skus = len({claim.value for claim in codes if claim.field == "sku"})
    several = skus >= 3 or (not skus and len(buttons) >= 3)
    rows = sum(each.in_list and not each.rejected for each in amounts)
    return several and rows >= 3 and not sources.scripted


def _states_stock(sources: Sources) -> bool:
    return bool(first_taken(sources.labelled, "availability") or stated_stock(sources.layout))
