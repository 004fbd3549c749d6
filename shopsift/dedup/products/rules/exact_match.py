"""Rules that link offers on one exact value: a barcode or a name.

Each function must be given all the records that share a value, since it judges them as a group.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator

from shopsift.dedup.offers.identifiers import far_in_price
from shopsift.dedup.products.parsing.name_similarity import same_but_for_spelling
from shopsift.dedup.products.record import Link, Reason, Record

# GS1 leaves barcodes with these prefixes to each shop's own use, so two shops may give the same one
# to different things.
_IN_STORE_PREFIXES = ("02", "002", "004", "0000000", "0000002")


def without_shared_images(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records, clearing each image that differently named ones share: a placeholder."""
    for image, group in _groups(records, lambda record: record.image).items():
        shared = image and not all(same_but_for_spelling(group[0].name, r.name) for r in group)
        yield from (record._replace(image=None) for record in group) if shared else group


def link_gtins(records: Iterable[Record]) -> Iterator[Link]:
    """Link the records that share a GTIN, except where a shop uses it for several articles."""
    for gtin, group in _groups(records, lambda record: record.gtin).items():
        if gtin and len(group) > 1:
            # A shop's languages give one article several names.
            trusted = _unique_in_shop(group, lambda r: (r.sku or r.name, r.price))
            shops = _groups(trusted, lambda record: record.shop).values()
            yield from (link for own in shops for link in _star(Reason.GTIN, own))
            for link in _star_from_median_price(Reason.GTIN, [own[0] for own in shops]):
                if _is_barcode_plausible(str(gtin), link.left, link.right):
                    yield link


def is_in_store_code(gtin: str) -> bool:
    """Return whether a GTIN, padded to 14 digits, is in a range for a shop's own use."""
    return gtin.startswith(_IN_STORE_PREFIXES)


def link_names(records: Iterable[Record]) -> Iterator[Link]:
    """Link the records of different shops that share a name which each shop uses only once."""
    for group in _groups(records, lambda record: record.name).values():
        if len(group) == 1:
            continue
        unique = _unique_in_shop(group, lambda r: (r.sku, r.gtin, r.price, r.image))
        brands = _groups(unique, lambda record: record.brand)
        # "Piim 1 l" by two dairies is two products, and an offer with no brand could be either.
        several = len(brands.keys() - {None}) > 1
        for part in [part for brand, part in brands.items() if brand] if several else [unique]:
            if len({record.gtin for record in part} - {None}) <= 1:
                yield from _link_same_name(part)


def _link_same_name(records: list[Record]) -> Iterator[Link]:
    for link in _star_from_median_price(Reason.NAME, records):
        if link.left.shop != link.right.shop and not far_in_price(link.left, link.right):
            yield link


def _groups(
    records: Iterable[Record], key: Callable[[Record], Hashable]
) -> dict[Hashable, list[Record]]:
    groups = defaultdict(list)
    for record in sorted(records):
        groups[key(record)].append(record)
    return groups


def _unique_in_shop(group: list[Record], article: Callable[[Record], Hashable]) -> list[Record]:
    """Return the records of those shops that have only one article in the group."""
    shops = _groups(group, lambda record: record.shop).values()
    return [record for own in shops if len(set(map(article, own))) == 1 for record in own]


def _star(reason: Reason, records: list[Record]) -> Iterator[Link]:
    return (Link(reason, records[0], other) for other in records[1:])


def _star_from_median_price(reason: Reason, records: list[Record]) -> Iterator[Link]:
    """Link the record with the median price to the others, so that one outlier parts no others."""
    ordered = sorted(records, key=lambda record: (record.price or "", record))
    middle = (len(ordered) - 1) // 2
    return _star(reason, ordered[middle:] + ordered[:middle])


def _is_barcode_plausible(gtin: str, left: Record, right: Record) -> bool:
    """Return whether a shared barcode is enough to link two shops' records.

    An in-store code needs most words in common too. The matcher checks all these links again.
    """
    if left.name == right.name or not is_in_store_code(gtin):
        return True
    ours, theirs = (
        {w for w in r.name.split() if len(w) > 2 and w.isalpha()} for r in (left, right)
    )
    return 2 * len(ours & theirs) > min(len(ours), len(theirs))
