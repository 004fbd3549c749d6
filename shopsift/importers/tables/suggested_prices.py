"""Tells what a "retail price" is beside a plain one.

In a supplier's list, the plain price is the dealer's and the retail one is paid. In a shop's own
export or feed, the plain price is paid, and the retail one is only what the maker suggests.
"""

import re
from collections.abc import Sequence

from shopsift.importers.tables.heading_fields import FILLERS
from shopsift.importers.tables.heading_words import meanings_of
from shopsift.importers.tables.price_columns import PriceColumn, is_gross_of_column

# A "selling price" or a "final price" is never a mere suggestion.
_RETAIL = re.compile(r"(?i)retail|consumer|jae|розн|роздр|endkunde|laden|mazumt|mažmen|detal")
_OWN = re.compile(r"(?i)\b(?:our|meie|наша|unser|web|online|veebi|e-poe|интернет|на сайте)")
# Programs name their fields so, and people do not head a list so.
_KEY = re.compile(r"\w*(?:[a-z]_[a-z]|[a-z][A-Z])\w*")
_PLAIN = {"price", "product", "retail", "vat", "with", "gross", *FILLERS}
_SHOP_ENDINGS = re.compile(r".*(?:\.\d9|\.9[05]|9\.00)")


def with_suggestions(
    found: Sequence[PriceColumn], headings: Sequence[str], *, has_links: bool
) -> list[PriceColumn]:
    """Return the columns, with the prices that are not what is paid as regular ones."""
    prices = [each for each in found if each.field == "price" and each.meanings <= _PLAIN]
    retail = [each for each in prices if _RETAIL.search(headings[each.position])]
    own = [
        it
        for it in prices
        if it not in retail and (any(it.values.amounts) or not it.values.amounts)
    ]
    has_sales = any(each.field == "sale_price" for each in found)
    # Only the seller's own table has its costs, or links to the pages where its price is asked.
    is_a_shops = has_links or any(map(_is_a_cost, headings))
    changed = {}
    for each in retail if own else ():
        is_suggested = (
            is_a_shops
            or _KEY.fullmatch(headings[each.position])
            or any(_is_paid(it, headings[it.position], each) for it in own)
        )
        if is_suggested and not any(is_gross_of_column(each, it) for it in own):
            meanings = each.meanings | {"recommended"}
            changed[each.position] = each._replace(field="regular_price", meanings=meanings)
    # Beside a final price, which has the sale in it, the plain one is the regular price.
    final = [each for each in own if "retail" in each.meanings]
    for each in own if final and has_sales else ():
        if each not in final and all(it >= paid for it, paid in each.beside(final[0])):
            changed[each.position] = each._replace(field="regular_price")
    return [changed.get(each.position, each) for each in found]


def _is_a_cost(heading: str) -> bool:
    words = meanings_of(heading)
    is_an_amount = "price" in words or "cost" in heading.lower()
    return "purchase" in words and is_an_amount and "delivery" not in words


def _is_paid(plain: PriceColumn, heading: str, retail: PriceColumn) -> bool:
    """Return whether a plain price is a shop's by its heading or by its amounts."""
    rows = [row for row in zip(plain.values.amounts, retail.values.amounts, strict=True) if row[0]]
    # A dealer's price differs from the retail one in nearly every row, and does not end in 99.
    differing = sum(bool(other and other != price) for price, other in rows)
    rounded = sum(bool(_SHOP_ENDINGS.fullmatch(f"{price:.2f}")) for price, _ in rows)
    is_shown = bool(rows) and (2 * differing <= len(rows) or rounded > max(2, 0.8 * len(rows)))
    return is_shown or bool(_OWN.search(heading))
