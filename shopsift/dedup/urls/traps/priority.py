"""Which patterns of addresses give new products: those come first, and barren traps are given up.

A listing is fruitful if it shows a product that no other listing has shown. That a sitemap or an
earlier night knew the product does not count, so neither is ever trusted to be whole.
"""

from collections.abc import Callable, Iterable, Iterator

from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from shopsift.dedup.kv_protocol import Tables
from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.dust.representatives import Fetched
from shopsift.dedup.urls.patterns import masked, page_number, pattern_of, url_parts
from shopsift.dedup.urls.summaries import LinkSummary, PageSummary
from shopsift.dedup.urls.traps.detector import Trap, TrapDetector, TrapKind
from shopsift.dedup.urls.traps.link_path import LinkPath, Visit, link_path_of, next_pages

# Ranks, of which the lowest is fetched first. Each has `RANK_WIDTH` places.
FROM_SITEMAP, LIKELY_PRODUCT, PLAIN, SUSPECT, UNLIKELY = range(1, 6)
RANK_WIDTH = 1000

_PAGES_TO_JUDGE, _SITEMAP_PAGES_TO_JUDGE = 3, 20
_CREDITED_STEPS = 20
# A filter shows what its listing does, apart from a few recommendations.
_SHARE_FROM_THE_BASE = 0.6
_GROWTH_STEPS = 3


class PatternYield:
    def __init__(
        self,
        tables: Tables,
        page_at: Callable[[str], Fetched | None],
        streaks: TrapDetector,
        salt: int,
    ) -> None:
        self._page_at, self._streaks, self._salt = page_at, streaks, salt
        self._visits = tables("visits")
        # A pattern -> its pages, those that gave something new, and those that are products'.
        self._yields = tables("yields")
        # What has been found, has been listed, and has been shown by each listing's pages.
        self._known = tables("known")
        # A key that is not fetched yet -> the first listing that showed it.
        self._listers = tables("listers")
        # A key without its tokens -> its first page; a shop -> the parameters that carry tokens.
        self._masks, self._carried = tables("masks"), tables("carried")

    def first_rank(self, link: LinkSummary) -> int:
        """A quick guess for the queue. `rank` may put a link further back when its turn comes."""
        if link.source is None and self._may_be_product(link.key, _SITEMAP_PAGES_TO_JUDGE):
            # A sitemap gives the addresses that the shop itself prefers.
            return RANK_WIDTH * FROM_SITEMAP
        return RANK_WIDTH * (LIKELY_PRODUCT if self._may_be_product(link.key) else PLAIN)

    def rank(self, link: LinkSummary) -> int:
        trail = self._trail(link)
        if not trail.traps:
            return self.first_rank(link)
        # Shuffled, so that a pattern is judged on pages from all over the shop, and others nightly.
        address = url_parts(link.key)
        place = xxh32_intdigest(address._replace(origin="").key.encode(), self._salt) % RANK_WIDTH
        return RANK_WIDTH * (SUSPECT if trail.steps < 2 else UNLIKELY) + place

    def reason_to_skip(self, link: LinkSummary) -> Trap | None:
        """The barren pattern that a link is part of."""
        return self._streaks.reason_to_skip(shop_of(link.key), link.key, self._trail(link).traps)

    def saw(self, link: LinkSummary, summary: PageSummary) -> None:
        key, shop, trail = link.key, shop_of(link.key), self._trail(link)
        is_new = self._any_new(f"found {shop}", summary.item_digests)
        pages, fruitful, of_products = self._yield(key)
        self._yields.set(
            _pattern(key), (pages + 1, fruitful + is_new, of_products + summary.is_product)
        )
        products = dict(self._products_among(key, summary.links))
        is_new |= self._any_new(f"listed {shop}", products.values())
        base = self._visit(trail.base)
        has_own_heading = base is None or base.heading != summary.heading
        is_barren = bool(trail.traps) and not is_new and self._is_a_sign(trail, summary, products)
        if not summary.is_product:
            stale_pages = 0 if self._shows_more(trail, summary, products) else trail.stale_pages + 1
            trail = trail._replace(stale_pages=stale_pages)
            self._note_tokens(key, summary)
        visit = Visit(
            link.source,
            trail,
            summary.heading,
            is_product=summary.is_product,
            is_signpost=has_own_heading and not (products or summary.item_digests),
            shows_more=not (summary.is_product or trail.stale_pages) and trail.series != key,
            next_pages=next_pages(key, summary.links),
        )
        self._visits.set(key, visit)
        if is_new:
            self._credit(key)
        elif is_barren:
            self._streaks.count_barren(shop, trail.traps)
        if summary.is_product:
            self.resolved(link, Fetched.of(link, summary))

    def _is_a_sign(self, trail: LinkPath, summary: PageSummary, products: dict[str, str]) -> bool:
        """Whether a page that gave nothing new speaks of a trap, and is not an idle category."""
        kind, base = trail.traps[0].kind, self._visit(trail.base)
        has_its_heading = base is not None and base.heading == summary.heading
        if kind not in (TrapKind.PARAMETER, TrapKind.COMBINATION, TrapKind.PATH) or base is None:
            return kind != TrapKind.TOKEN or has_its_heading
        shown = [(page_number(key)[0], digest) for key, digest in products.items()]
        shown += [(find,) * 2 for find in summary.item_digests]
        if kind == TrapKind.PATH and trail.steps >= _GROWTH_STEPS:
            return bool(shown) or has_its_heading
        if kind == TrapKind.COMBINATION:
            return bool(shown)
        # A filter narrows its own listing. A category under the same heading shows other things.
        series = _series(base.trail)
        narrows = sum(any(self._known.get(f"{series} {name}") for name in names) for names in shown)
        return (
            has_its_heading
            and not summary.is_product
            and narrows > _SHARE_FROM_THE_BASE * len(shown)
        )

    def _note_tokens(self, key: str, summary: PageSummary) -> None:
        carried = self._carried.get(shop_of(key)) or []
        if not set(summary.carried) <= set(carried):
            self._carried.set(shop_of(key), carried := sorted({*carried, *summary.carried})[:10])
        if (mask := masked(key, carried)) != key:
            self._masks.add(mask, key)

    def saw_finds(self, link: LinkSummary, item_digests: Iterable[str]) -> None:
        if self._any_new(f"found {shop_of(link.key)}", item_digests):
            self._credit(link.source)

    def resolved(self, link: LinkSummary, page: Fetched) -> None:
        """A link has turned out to be this page. If that is a product's, a listing gains."""
        lister = self._listers.get(link.key) if page.is_product else None
        if visit := self._visit(lister):
            self._any_new(_series(visit.trail), [page.digest])
        if lister and self._any_new(f"listed {shop_of(link.key)}", [page.digest]):
            self._credit(lister)

    def redirected(self, link: LinkSummary, target: str) -> None:
        if page := self._page_at(target):
            self.resolved(link, page)
        elif lister := self._listers.get(link.key):
            self._listers.add(target, lister)

    def _products_among(self, lister: str, keys: Iterable[str]) -> Iterator[tuple[str, str]]:
        """The keys that are known to be products', each with its page's digest."""
        for key in keys:
            if (page := self._page_at(key)) is None:
                self._listers.add(key, lister)
            elif page.is_product:
                yield key, page.digest

    def _any_new(self, kind: str, things: Iterable[str]) -> bool:
        return sum(self._known.add(f"{kind} {thing}") for thing in things) > 0

    def _shows_more(self, trail: LinkPath, summary: PageSummary, products: dict[str, str]) -> bool:
        """Whether a listing's page shows what may be a product, and its other pages did not."""
        series = _series(trail)
        others = (key for key in summary.links if key not in products and self._may_be_product(key))
        shown = [
            *summary.item_digests,
            *products.values(),
            *(page_number(key)[0] for key in others),
        ]
        return self._any_new(series, shown)

    def _credit(self, key: str | None) -> None:
        """Mark a page as fruitful, and those that led to it."""
        for _ in range(_CREDITED_STEPS):
            visit = self._visit(key)
            if key is None or visit is None or visit.is_fruitful:
                return
            self._visits.set(key, visit._replace(is_fruitful=True))
            self._streaks.count_fruitful(shop_of(key), key, visit.trail.traps)
            key = visit.source

    def _yield(self, key: str) -> tuple[int, int, int]:
        pages, fruitful, of_products = self._yields.get(_pattern(key)) or (0, 0, 0)
        return pages, fruitful, of_products

    def _may_be_product(self, key: str, least_pages: int = _PAGES_TO_JUDGE) -> bool:
        pages, fruitful, of_products = self._yield(key)
        return bool(fruitful or of_products or pages < least_pages)

    def _trail(self, link: LinkSummary) -> LinkPath:
        mask = masked(link.key, self._carried.get(shop_of(link.key)) or ())
        trail = link_path_of(link, self._visit, self._masks.get(mask) if mask != link.key else None)
        return trail._replace(traps=()) if trail.traps and self._is_listed_product(link) else trail

    def _is_listed_product(self, link: LinkSummary) -> bool:
        """Whether a listing shows it, and addresses like it are mostly products'."""
        source, bare = self._visit(link.source), link.key.partition("?")[0]
        if source is None or source.is_product:
            return False
        keys = [link.key] if (link.source or "").startswith(bare) else [link.key, bare]
        pages, _, of_products = next(filter(any, map(self._yield, keys)), (0, 0, 0))
        return 2 * of_products > pages

    def _visit(self, key: str | None) -> Visit | None:
        return Visit.from_row(row) if (row := key and self._visits.get(key)) else None


def _series(trail: LinkPath) -> str:
    return xxh3_64_hexdigest(trail.series.encode())


def _pattern(key: str) -> str:
    return f"{shop_of(key)} {pattern_of(key)}"
