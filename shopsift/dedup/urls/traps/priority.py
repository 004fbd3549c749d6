"""The yield of URL patterns: which links are fetched first, and which pages count against a trap.

A listing is fruitful if it shows a product that no other listing has shown. That a sitemap or an
earlier crawl knew the product does not count, so neither is ever trusted to be complete.
"""

from collections.abc import Callable, Iterable, Iterator

from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.deny import is_customer_page
from shopsift.dedup.urls.dust.representatives import FetchedPage
from shopsift.dedup.urls.link_checks import LinkChecks
from shopsift.dedup.urls.patterns import page_number, pattern_of, url_parts
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.dedup.urls.traps.detector import Trap, TrapDetector, TrapKind
from shopsift.dedup.urls.traps.link_path import (
    LinkPath,
    Visit,
    link_path_of,
)
from shopsift.dedup.urls.traps.session_tokens import SessionTokens
from shopsift.dedup.urls.traps.url_signs import next_pages, words_added

# These are the classes of link, the first to be fetched first. A link's rank is its class times
# `RANK_WIDTH`, plus its place within the class.
FROM_SITEMAP, LIKELY_PRODUCT, PLAIN, SUSPECT, UNLIKELY, CHECK = range(1, 7)
RANK_WIDTH = 1000

# A URL may be a product's until this many pages of its pattern have given no product.
_PAGES_TO_JUDGE, _SITEMAP_PAGES_TO_JUDGE = 3, 20
# A fruitful page makes up to this many pages on the way to it fruitful, itself included.
_CREDITED_HOPS = 20
# A filter shows the products of its base listing, apart from a few recommendations.
_MIN_SHARE_FROM_BASE = 0.6
# A URL that has grown this often is suspect even if its page shows other products, or none.
_GROWING_STEPS = 3
# A series counts against its trap from these generations on: if its pages show known products
# under one heading, and in any case. Earlier ones may be the levels of a tree.
_SERIES_OF_FILTERS, _ANY_SERIES = 3, 5
# A class of links is divided into this many bands, within each of which they are shuffled.
_BANDS = 20


class PatternYield:
    """What each URL pattern has yielded, and the rank and traps of a link that follow from it.

    `page_at` returns the fetched page that a key gives, directly or by the URL rules. `salt` seeds
    the order of suspect links.
    """

    def __init__(
        self,
        tables: Tables,
        page_at: Callable[[str], FetchedPage | None],
        detector: TrapDetector,
        checks: LinkChecks,
        salt: int,
    ) -> None:
        self._page_at, self._detector, self._salt = page_at, detector, salt
        self._checks, self._visits = checks, tables("visits")
        # For each pattern, this counts its pages, those with a new item, and its product pages.
        self._yields = tables("yields")
        # This holds sets of digests and keys: for each shop the items found and the products
        # listed, and for each listing what its pages have shown and what its links add to its URL.
        self._known = tables("known")
        # This maps a key that is not fetched yet to the first listing that linked to it.
        self._first_listings = tables("listers")
        self._tokens = SessionTokens(tables)

    def first_rank(self, link: LinkSummary) -> int:
        """Return a cheap rank for queueing a link. `rank` may put it further back at its turn."""
        if link.source is None and self._may_be_product(link.key, _SITEMAP_PAGES_TO_JUDGE):
            # A sitemap gives the URLs that the shop itself prefers.
            return RANK_WIDTH * FROM_SITEMAP
        return RANK_WIDTH * (LIKELY_PRODUCT if self._may_be_product(link.key) else PLAIN)

    def rank(self, link: LinkSummary) -> int:
        """Return a link's rank, taking its traps into account. The lowest is fetched first."""
        if is_customer_page(link.key):
            return RANK_WIDTH * UNLIKELY
        path = self._link_path(link)
        if not path.traps:
            # A listing's own pages come before its variations, which would else seem fruitful.
            return self.first_rank(link) + bool(path.generation)
        # Suspects are shuffled, so that a trap is judged on pages from all over the shop, and on
        # other pages each night.
        parts = url_parts(link.key)
        place = xxh32_intdigest(parts._replace(origin="").key.encode(), self._salt) % RANK_WIDTH
        if path.is_single and (check := self._checks.get(link.key)):
            # A night's short trial of a trap goes to the values that were fetched longest ago.
            place = _moved_forward(place, check.nights_passed)
        elif path.traps[0].kind == TrapKind.SERIES:
            # Only depth shows that a series is endless, so it is crawled depth first.
            place = _moved_forward(place, path.generation)
        return RANK_WIDTH * (SUSPECT if max(path.steps, path.generation) < 2 else UNLIKELY) + place

    def is_single(self, link: LinkSummary) -> bool:
        return self._link_path(link).is_single

    def is_fruitful(self, key: str) -> bool:
        visit = self._visit(key)
        return visit is not None and visit.is_fruitful

    def reason_to_skip(self, link: LinkSummary) -> Trap | None:
        """Return the trap for which the link is to be skipped, if any."""
        traps = self._link_path(link).traps
        return self._detector.reason_to_skip(shop_of(link.key), link.key, traps)

    def saw(self, link: LinkSummary, summary: PageSummary) -> None:
        """Record a fetched page, and count it as fruitful, as barren or as neither."""
        key, shop, path = link.key, shop_of(link.key), self._link_path(link)
        is_new = self._add_known(f"found {shop}", summary.item_digests)
        pages, with_new_items, product_pages = self._yield_of(key)
        self._yields.set(
            _pattern(key), (pages + 1, with_new_items + is_new, product_pages + summary.is_product)
        )
        products = dict(self._products_among(key, summary.links))
        is_new |= self._add_known(f"listed {shop}", products.values())
        varied = self._visit(path.base) or self._visit(link.source if path.generation else None)
        has_own_heading = varied is None or varied.heading != summary.heading
        if path.traps and path.traps[0].kind == TrapKind.SERIES:
            is_like_filter = (products or summary.item_digests) and not has_own_heading
            is_barren = path.generation >= (_SERIES_OF_FILTERS if is_like_filter else _ANY_SERIES)
        else:
            is_barren = bool(path.traps) and self._counts_against_trap(path, summary, products)
        shows_more = not summary.is_product and self._shows_more(path, summary, products)
        if not summary.is_product:
            in_a_row = 0 if shows_more else path.pages_without_more + 1
            path = path._replace(pages_without_more=in_a_row)
            self._tokens.saw(key, summary.carried)
        visit = Visit(
            link.source,
            path,
            summary.heading,
            is_product=summary.is_product,
            has_own_heading=has_own_heading,
            shows_more=shows_more and path.first_page != key,
            next_pages=next_pages(key, summary.links),
        )
        self._visits.set(key, visit)
        if is_new:
            self._mark_fruitful(key)
        elif is_barren:
            self._detector.count_barren(shop, path.traps)
        if summary.is_product:
            self.resolved(link, FetchedPage.of(link, summary))

    def _counts_against_trap(
        self, path: LinkPath, summary: PageSummary, products: dict[str, str]
    ) -> bool:
        """Return whether a page with nothing new looks like its trap, and not like a category."""
        kind, base = path.traps[0].kind, self._visit(path.base)
        has_base_heading = base is not None and base.heading == summary.heading
        if kind not in (TrapKind.PARAMETER, TrapKind.COMBINATION, TrapKind.PATH) or base is None:
            return kind != TrapKind.TOKEN or has_base_heading
        # Each thing that the page shows is known by two names: its key and its digest.
        shown = [(page_number(key)[0], digest) for key, digest in products.items()]
        shown += [(digest,) * 2 for digest in summary.item_digests]
        if path.steps >= _GROWING_STEPS:
            return True
        if kind == TrapKind.COMBINATION:
            return bool(shown)
        # A filter narrows its base listing. A category under the same heading shows other things.
        listing_id = _listing_id(base.link_path)
        from_base = sum(
            any(self._known.get(f"{listing_id} {name}") for name in names) for names in shown
        )
        return (
            has_base_heading
            and not summary.is_product
            and from_base > _MIN_SHARE_FROM_BASE * len(shown)
        )

    def saw_items(self, link: LinkSummary, item_digests: Iterable[str]) -> None:
        """Count the items of a response that is no page for the page that linked to it."""
        if self._add_known(f"found {shop_of(link.key)}", item_digests):
            self._mark_fruitful(link.source)

    def resolved(self, link: LinkSummary, page: FetchedPage) -> None:
        """Note the page that a link gives. A newly listed product makes its listing fruitful."""
        listing = self._first_listings.get(link.key) if page.is_product else None
        if visit := self._visit(listing):
            self._add_known(_listing_id(visit.link_path), [page.digest])
        if listing and self._add_known(f"listed {shop_of(link.key)}", [page.digest]):
            self._mark_fruitful(listing)

    def redirected(self, link: LinkSummary, target: str) -> None:
        """Let the listing that showed a link be credited for the page that it redirects to."""
        if page := self._page_at(target):
            self.resolved(link, page)
        elif listing := self._first_listings.get(link.key):
            self._first_listings.add(target, listing)

    def _products_among(self, listing: str, keys: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield the key and digest of each known product page among a listing's links.

        A link that is not fetched yet is remembered, for `resolved` to credit the listing later.
        """
        for key in keys:
            if (page := self._page_at(key)) is None:
                self._first_listings.add(key, listing)
            elif page.is_product:
                yield key, page.digest

    def _add_known(self, set_name: str, things: Iterable[str]) -> bool:
        """Add all the things to a set, and return whether any of them was new to it."""
        return sum(self._known.add(f"{set_name} {thing}") for thing in things) > 0

    def _shows_more(self, path: LinkPath, summary: PageSummary, products: dict[str, str]) -> bool:
        """Return whether a listing's page shows a possible product that its other pages did not."""
        listing_id = _listing_id(path)
        others = (key for key in summary.links if key not in products and self._may_be_product(key))
        shown = [
            *summary.item_digests,
            *products.values(),
            *(page_number(key)[0] for key in others),
        ]
        return self._add_known(listing_id, shown)

    def _mark_fruitful(self, key: str | None) -> None:
        """Mark a page as fruitful, and the pages that led to it."""
        for _ in range(_CREDITED_HOPS):
            visit = self._visit(key)
            if key is None or visit is None or visit.is_fruitful:
                return
            self._visits.set(key, visit._replace(is_fruitful=True))
            self._detector.count_fruitful(shop_of(key), key, visit.link_path.traps)
            key = visit.source

    def _yield_of(self, key: str) -> tuple[int, int, int]:
        pages, with_new_items, product_pages = self._yields.get(_pattern(key)) or (0, 0, 0)
        return pages, with_new_items, product_pages

    def _may_be_product(self, key: str, min_pages: int = _PAGES_TO_JUDGE) -> bool:
        pages, with_new_items, product_pages = self._yield_of(key)
        return bool(with_new_items or product_pages or pages < min_pages)

    def _link_path(self, link: LinkSummary) -> LinkPath:
        token_duplicate = self._tokens.duplicate_of(link.key)
        path = link_path_of(link, self._visit, self._offers, token_duplicate)
        if path.steps == 1 and not token_duplicate:
            self._add_known(f"offered {path.base}", words_added(path.base, link.key))
        is_cleared = (path.traps or path.generation) and self._is_listed_product(link)
        return path._replace(traps=(), generation=0) if is_cleared else path

    def _offers(self, key: str, word: str) -> bool:
        return bool(self._known.get(f"offered {key} {word}"))

    def _is_listed_product(self, link: LinkSummary) -> bool:
        """Return whether a listing shows the link, and URLs like it mostly give product pages."""
        source, bare = self._visit(link.source), link.key.partition("?")[0]
        if source is None or source.is_product:
            return False
        keys = [link.key] if (link.source or "").startswith(bare) else [link.key, bare]
        pages, _, product_pages = next(filter(any, map(self._yield_of, keys)), (0, 0, 0))
        return 2 * product_pages > pages

    def _visit(self, key: str | None) -> Visit | None:
        return Visit.from_row(row) if (row := key and self._visits.get(key)) else None


def _moved_forward(place: int, bands: int) -> int:
    """Return a place within the band that is so many before the last."""
    return (RANK_WIDTH * max(_BANDS - 1 - bands, 0) + place) // _BANDS


def _listing_id(path: LinkPath) -> str:
    return xxh3_64_hexdigest(path.first_page.encode())


def _pattern(key: str) -> str:
    return f"{shop_of(key)} {pattern_of(key)}"
