"""Chooses among a table's columns of amounts: the price is the retail one with VAT."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from shopsift.extract.values.vat import STANDARD_RATES, is_gross_of
from shopsift.importers.tables.column_values import ColumnValues
from shopsift.importers.tables.heading_words import MONEY, PLUS_VAT, UNKNOWN, is_gross, is_net

_AUDIENCES = {"retail", "wholesale", "recommended"}
_VAT = {"vat", "with", "without", "gross", "net", PLUS_VAT}
_KINDS = {"sale", "regular", "member", "discount"}
# A price's heading may have these words too. Any other word makes it another amount.
_HARMLESS = {"price", "worth", "product", "article", "piece", "unit", "minor", "pack", "start"}
_HARMLESS |= {"party", "currency", "language", "neutral", "valid", "end", MONEY, UNKNOWN}
# These words may stand beside "price" although they otherwise name a field, as in "цена со склада".
_DOUBTFUL = {"stock", "number", "start", "end", "pack", UNKNOWN}


class PriceColumn(NamedTuple):
    position: int
    # This is one of price, sale_price, regular_price and member_price.
    field: str
    meanings: frozenset[str]
    values: ColumnValues

    @property
    def is_net(self) -> bool:
        return is_net(self.meanings)

    @property
    def is_gross(self) -> bool:
        return is_gross(self.meanings)

    @property
    def rank(self) -> tuple[bool, ...]:
        """The lowest rank is the likeliest to be what any customer pays."""
        return (
            "wholesale" in self.meanings,
            bool(self.meanings & _DOUBTFUL),
            "recommended" in self.meanings,
            not self.meanings & {"price", "retail"} or "unit" in self.meanings,
            not self.values.texts,
            self.is_net,
            "retail" not in self.meanings,
            not self.is_gross,
            # A price "from 10 pieces" is a wholesale one.
            "start" in self.meanings,
        )

    def beside(self, other: "PriceColumn") -> list[tuple[Decimal, Decimal]]:
        """Return the two columns' amounts in the rows that have both."""
        both = zip(self.values.amounts, other.values.amounts, strict=True)
        return [(own, its) for own, its in both if own and its]


def price_column(position: int, words: frozenset[str], values: ColumnValues) -> PriceColumn | None:
    """Return the kind of price that a column holds, or None if it holds none of an offer's."""
    # In "price with VAT 24%", the percentage is only the rate.
    others = words - _AUDIENCES - _VAT - _KINDS - _HARMLESS - _DOUBTFUL
    if others - (
        {"rate"} if "vat" in words and words & {"price", "with", "without", *_AUDIENCES} else set()
    ):
        return None
    if "discount" in words and "price" not in words:
        return None
    if "price" not in words or words & _DOUBTFUL:
        says_vat = words & {"gross", "net"} or ("vat" in words and words & {"with", "without"})
        is_implied = words & {"price", "worth", MONEY, *_AUDIENCES} or says_vat
        is_tax = "vat" in words and not says_vat and not words & {"price", *_AUDIENCES}
        is_vague = "price" not in words and words & _DOUBTFUL and not words & _AUDIENCES
        if not is_implied or is_tax or is_vague or (values.texts and not values.are_amounts):
            return None
    if values.have_dates and not values.are_amounts and words & {"valid", "start", "end"}:
        return None
    if values.are_yes_or_no and not values.are_digits:
        return None
    if "member" in words:
        field = "member_price"
    elif words & {"regular", "recommended"} or words >= {"discount", "without"}:
        field = "regular_price"
    else:
        field = "sale_price" if words & {"sale", "discount"} else "price"
    return PriceColumn(position, field, words, values)


def choose_prices(
    found: Sequence[PriceColumn], *, is_chosen: bool, has_links: bool
) -> dict[str, list[int]]:
    """Map the price fields to their columns. With `is_chosen`, the user has named the price's.

    Equally likely columns that disagree leave the table without prices, as either may be wrong.
    """
    found = [_with_its_vat(each, found) for each in found if not _is_tax_on(each, found)]
    if any("wholesale" not in it.meanings and it.field != "member_price" for it in found):
        found = [each for each in found if "wholesale" not in each.meanings]
    if any("price" in each.meanings for each in found):
        # Beside a price, a bare "net" or "gross" may be a weight, unless VAT sets them apart.
        found = [
            it
            for it in found
            if it.meanings not in ({"net"}, {"gross"})
            or any(
                is_gross_of_column(it, other) or is_gross_of_column(other, it) for other in found
            )
        ]
    ranked = sorted(found, key=lambda each: each.rank)
    plain, regular = (
        [it for it in ranked if it.field == kind] for kind in ("price", "regular_price")
    )
    # A recommended retail price is nearer to a shop's price than a dealer's without VAT.
    retail = [
        each
        for each in regular
        if each.is_gross or (each.meanings & {"recommended", "retail"} and not each.is_net)
    ]
    # Where the rows link to a shop's pages, its own price is paid, and not the recommended one.
    retail = [each for each in retail if not (has_links and "recommended" in each.meanings)]
    if retail and plain and all(each.is_net for each in plain):
        ranked.remove(retail[0])
        plain = [retail[0], *(each for each in plain if is_gross_of_column(retail[0], each))]
    # Alone, a list price without VAT is the net price.
    is_listed_net = not plain and all(each.is_net for each in regular)
    net = [each for each in (regular if is_listed_net else plain) if each.is_net]
    gross = _with_vat([each for each in plain if not each.is_net], net)
    chosen = {"price": _alternatives(gross), "net_price": _alternatives(net)}
    if not is_chosen and (gross or net) and not chosen["price" if gross else "net_price"]:
        return {}
    lacks_vat = bool(net) and not gross and not is_chosen
    for field in ("sale_price", "regular_price", "member_price"):
        # These amounts are compared with the price, so they must agree with it about VAT.
        kind = [each for each in ranked if each.field == field and each not in net]
        usable = [each for each in kind if not (each.is_gross if lacks_vat else each.is_net)]
        # A sale price is needed even so, and is converted as it is read.
        usable = usable or (kind if field == "sale_price" and (gross or net) else [])
        sure = [each for each in usable if not each.meanings & _DOUBTFUL]
        chosen[field] = [each.position for each in (sure if plain else sure or usable[:1])]
    return {field: positions for field, positions in chosen.items() if positions}


def _with_its_vat(column: PriceColumn, others: Sequence[PriceColumn]) -> PriceColumn:
    """Return a column headed "price + VAT" as a gross one, if it is another with VAT added."""
    if PLUS_VAT in column.meanings and any(is_gross_of_column(column, each) for each in others):
        return column._replace(meanings=column.meanings - {"without"})
    return column


def _is_tax_on(column: PriceColumn, others: Sequence[PriceColumn]) -> bool:
    """Return whether a column such as `price_vat` has only the VAT of another's amounts."""
    if column.meanings - {"neutral", "product", MONEY} != {"price", "vat"}:
        return False
    for other in (each for each in others if each.field == "price"):
        if (are_small := [3 * tax < it for tax, it in column.beside(other)]) and all(are_small):
            return True
    return False


def _with_vat(others: list[PriceColumn], net: Sequence[PriceColumn]) -> list[PriceColumn]:
    """Return those of the columns not said to lack VAT that may be the price, the best first."""
    if net:
        # A retail price without VAT is better than another kind of price.
        is_retail = "retail" in net[0].meanings
        others = [
            each
            for each in others
            if is_gross_of_column(each, net[0])
            or (each.rank[:2] <= net[0].rank[:2] and (each.is_gross or not is_retail))
            or "retail" in each.meanings
        ]
    if not others or others[0].is_gross:
        return others
    # A column that is another plus VAT has the VAT, whatever the other's heading leaves unsaid.
    best, *rest = others
    rivals = (each for each in rest if each.is_gross or each.rank == best.rank)
    if taxed := next((each for each in rivals if is_gross_of_column(each, best)), None):
        return [taxed]
    return [best, *(each for each in rest if not is_gross_of_column(best, each))]


def _alternatives(ranked: Sequence[PriceColumn]) -> list[int]:
    """Return the best column, and its equals that fill its gaps. Return none if they disagree."""
    equals = [each for each in ranked if each.rank == ranked[0].rank]
    if any(MONEY in each.meanings for each in equals):
        # One price in several currencies is no disagreement.
        return [equals[0].position]
    rows = zip(*(each.values.amounts for each in equals), strict=True)
    if len(equals) > 1 and any(len(set(filter(None, row))) > 1 for row in rows):
        return []
    return [each.position for each in equals]


def is_gross_of_column(one: PriceColumn, other: PriceColumn) -> bool:
    """Return whether a column is another with one of Europe's usual rates of VAT added."""
    pairs = one.beside(other)
    rates = {rate for rate in STANDARD_RATES.values() if rate > 15}
    return any(sum(is_gross_of(*it, rate) for it in pairs) > len(pairs) / 2 for rate in rates)


def unnamed_price(free: Mapping[int, ColumnValues]) -> int | None:
    """Return the one column that looks like prices, of those whose headings say nothing."""
    numbers = {at: each for at, each in free.items() if each.are_amounts}
    found = [at for at, each in numbers.items() if each.name_a_currency] or [
        at for at, each in numbers.items() if each.have_cents
    ]
    return found[0] if len(found) == 1 else None
