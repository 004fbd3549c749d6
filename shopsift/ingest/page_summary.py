"""Summarising a page, so that URL rules can tell whether another URL gives the same page."""

from collections import Counter
from collections.abc import Collection, Sequence

from xxhash import xxh3_64_hexdigest

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.dedup.urls.deny import is_action, is_file
from shopsift.dedup.urls.patterns import name_of, page_number, selects_pages, words_of
from shopsift.dedup.urls.summaries import PageSummary
from shopsift.extract.html.document import Document
from shopsift.extract.html.links import within_shop
from shopsift.records import Offer, Role, fields_with

# A word that this share of a page's links carry, such as a session's token, says nothing of them.
_COMMON = 0.8
_COMPARED_FIELDS = fields_with(Role.COMPARED)


def summarise_page(
    document: Document, offers: Sequence[Offer], links: Collection[str]
) -> PageSummary:
    """Digest a product's page by its offers, and any other page by its main text and links too."""
    canonical = document.claimed_url and canonical_key(document.claimed_url)
    key, item_digests = canonical_key(document.url), offer_digests(offers)
    # Some shops mark a category up as a product. A page with pagination is still a listing.
    if offers and not _has_pagination(key, links):
        prices = {f"{each.price * 100:.0f}" for each in offers if each.price is not None}
        name = offers[0].name
        return PageSummary(
            True, digest(item_digests), name, name, item_digests, (), canonical, sorted(prices)
        )
    shop = shop_of(key)
    main: dict[str, None] = {}
    pictures = []
    for anchor in document.main_anchors():
        link = document.key_of(anchor.get("href", ""))
        if link and shop_of(link) == shop and not (is_action(link) or is_file(link)):
            main[link] = None
            pictures += [each.get("src", "").rpartition("/")[2] for each in anchor.iter("img")]
    own, common = words_of(page_number(key)[0]), _common_words(list(within_shop(links, key)))
    targets = {_relative(link, own, common) for link in main} - {()}
    name = " | ".join([document.title or "", *document.headings])[:300]
    return PageSummary(
        is_product=False,
        digest=digest([item_digests, name, document.main_text, sorted(targets), pictures]),
        name=name,
        heading=" | ".join(document.headings)[:300] or name,
        item_digests=item_digests,
        links=list(main),
        canonical=canonical,
        carried=_carried(own, common),
    )


def session_parameters(key: str, links: Collection[str]) -> list[str]:
    """Return what `PageSummary.carried` describes, for a page of any kind."""
    return _carried(words_of(page_number(key)[0]), _common_words(list(within_shop(links, key))))


def _carried(own: set[str], common: set[str]) -> list[str]:
    names = {name_of(word) for word in common - own if word[0] != "/"}
    return sorted(name for name in names if not selects_pages(name))


def _has_pagination(key: str, links: Collection[str]) -> bool:
    listing, own = page_number(key)
    start = listing.partition("?")[0].rstrip("/")
    others = (page_number(link) for link in links if link.startswith(start))
    return any(
        n not in (None, own) and each.rstrip("/") == listing.rstrip("/") for each, n in others
    )


def digest(value: object) -> str:
    return xxh3_64_hexdigest(ascii(value).encode())


def offer_digests(offers: Sequence[Offer]) -> list[str]:
    return sorted(map(_offer_digest, offers))


def has_codes(offers: Sequence[Offer]) -> bool:
    """Tell whether the page itself gives each offer a barcode or a SKU."""
    return all(each.gtin or (each.sku and each.sku_source != "url") for each in offers)


def _offer_digest(offer: Offer) -> str:
    values = {name: getattr(offer, name) for name in _COMPARED_FIELDS}
    # A code from the URL says nothing about the page, and one picture may come from several hosts.
    if offer.sku_source == "url":
        del values["sku"]
    values["image_url"] = offer.image_url and offer.image_url.split("/", 3)[-1]
    return digest([item for item in values.items() if item[1] is not None])


def _relative(link: str, own: set[str], common: set[str]) -> tuple[str, ...]:
    """Return a link's words without those that it repeats from the page's own URL.

    On the page `path=20`, both `path=20&product_id=5` and `path=20_27` lose their 20.
    """
    words = words_of(page_number(link)[0]) - own - common
    return tuple(sorted(w.rpartition("_")[2] if w.rpartition("_")[0] in own else w for w in words))


def _common_words(inside: list[str]) -> set[str]:
    sample = inside[:: len(inside) // 30 + 1]
    counts = Counter(word for link in sample for word in words_of(link))
    return {word for word, count in counts.items() if count >= max(_COMMON * len(sample), 2)}
