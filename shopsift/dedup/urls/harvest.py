"""Which patterns of addresses give new products: those come first, and barren traps are given up.

A listing is fruitful if it shows a product that no other listing has shown. That a sitemap or an
earlier night knew the product does not count, so neither is ever trusted to be whole.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass

from xxhash import xxh3_64_hexdigest, xxh32_intdigest

from shopsift.dedup.tables import Tables
from shopsift.dedup.urls.canonical import shop_of
from shopsift.dedup.urls.shapes import address_of, masked, page_number, pattern_of
from shopsift.dedup.urls.standins import Fetched
from shopsift.dedup.urls.trails import COMBINED, FAR, Trail, Visit, trail_of
from shopsift.dedup.urls.views import Link, Look

# Ranks, of which the lowest is fetched first. Each has `RANK_WIDTH` places.
FROM_SITEMAP, LIKELY_PRODUCT, PLAIN, SUSPECT, UNLIKELY = range(1, 6)
RANK_WIDTH = 1000

# Barren pages in a row before a pattern is given up; more for each that has been fruitful.
_PATIENCE, _PATIENCE_WHEN_FAR, _PATIENCE_PER_FRUIT = 8, 50, 4
_PATIENCE_ON_LATER_NIGHTS = 2
# A pattern that is given up is tried again after this many skips, and then four times as many.
_FIRST_RETRY = 50
_PAGES_TO_JUDGE, _SITEMAP_PAGES_TO_JUDGE = 3, 20
_CREDITED_STEPS = 20


@dataclass(slots=True)
class Record:
    """How a pattern has fared tonight."""

    barren_in_a_row: int = 0
    fruitful: int = 0
    skipped: int = 0
    retry_at: int = _FIRST_RETRY


class Harvest:
    """`on_revival` is told when a pattern that was given up proves fruitful after all."""

    def __init__(
        self,
        tables: Tables,
        page_at: Callable[[str], Fetched | None],
        on_revival: Callable[[], None],
        salt: int,
    ) -> None:
        self._page_at, self._on_revival, self._salt = page_at, on_revival, salt
        self._visits, self._records = tables("visits"), tables("records")
        # A pattern -> its pages, those that gave something new, and those that are products'.
        self._yields = tables("yields")
        # What has been found, has been listed, and has been shown by each listing's pages.
        self._known = tables("known")
        # A key that is not fetched yet -> the first listing that showed it.
        self._listers = tables("listers")
        self._masks = tables("masks")

    def remember(self, shop: str, traps: Iterable[str]) -> None:
        """What an earlier night gave up gets only a short trial."""
        for trap in traps:
            streak = _patience(trap, Record()) - _PATIENCE_ON_LATER_NIGHTS
            self._records.set(f"{shop} {trap}", astuple(Record(streak)))

    def given_up(self) -> Iterator[tuple[str, str]]:
        """Each shop and pattern that has given nothing at all tonight."""
        for name, row in self._records.items():
            shop, _, trap = name.partition(" ")
            if _is_barren(trap, Record(*row)) and not Record(*row).fruitful:
                yield shop, trap

    def first_rank(self, link: Link) -> int:
        """A quick guess for the queue. `rank` may put a link further back when its turn comes."""
        if link.source is None and self._may_be_product(link.key, _SITEMAP_PAGES_TO_JUDGE):
            # A sitemap gives the addresses that the shop itself prefers.
            return RANK_WIDTH * FROM_SITEMAP
        return RANK_WIDTH * (LIKELY_PRODUCT if self._may_be_product(link.key) else PLAIN)

    def rank(self, link: Link) -> int:
        trail = self._trail(link)
        if not trail.traps:
            return self.first_rank(link)
        # Shuffled, so that a pattern is judged on pages from all over the shop, and others nightly.
        address = address_of(link.key)
        place = xxh32_intdigest(address._replace(origin="").key.encode(), self._salt) % RANK_WIDTH
        return RANK_WIDTH * (SUSPECT if trail.steps < 2 else UNLIKELY) + place

    def reason_to_skip(self, link: Link) -> str | None:
        """The barren pattern that a link is part of."""
        traps, shop = self._trail(link).traps, shop_of(link.key)
        barren = [self._barren_form(shop, trap) for trap in traps]
        if not barren or not all(barren) or not (trap := barren[0]):
            return None
        record = self._record(shop, trap)
        is_retry = record.skipped >= record.retry_at
        record.retry_at *= 4 if is_retry else 1
        record.skipped += not is_retry
        self._records.set(f"{shop} {trap}", astuple(record))
        return None if is_retry else trap

    def saw(self, link: Link, look: Look) -> None:
        key, shop, trail = link.key, shop_of(link.key), self._trail(link)
        is_new = self._any_new(f"found {shop}", look.finds)
        pages, fruitful, of_products = self._yield(key)
        counts = (pages + 1, fruitful + is_new, of_products + look.is_product)
        self._yields.set(_pattern(key), counts)
        products = list(self._products_among(key, look.links))
        is_new |= self._any_new(f"listed {shop}", (page.digest for page in products))
        lists = bool(products or look.finds)
        base = self._visit(trail.base)
        has_own_name = base is None or base.name != look.name
        if not look.is_product:
            trail = trail._replace(idle=0 if self._turns(trail, look) else trail.idle + 1)
            if (mask := masked(key)) != key:
                self._masks.add(mask, key)
        is_signpost = has_own_name and not lists
        shows_more = not (look.is_product or trail.idle) and trail.series != key
        visit = Visit(
            link.source, trail, look.name, look.is_product, False, is_signpost, shows_more
        )
        self._visits.set(key, visit)
        if is_new:
            self._credit(key)
        elif trail.traps and _speaks_against(visit, lists, has_own_name):
            for trap in trail.traps:
                record = self._record(shop, trap)
                record.barren_in_a_row += 1
                self._records.set(f"{shop} {trap}", astuple(record))
        if look.is_product:
            self.resolved(link, Fetched.of(link, look))

    def saw_finds(self, link: Link, finds: Iterable[str]) -> None:
        if self._any_new(f"found {shop_of(link.key)}", finds):
            self._credit(link.source)

    def resolved(self, link: Link, page: Fetched) -> None:
        """A link has turned out to be this page. If that is a product's, a listing gains."""
        lister = self._listers.get(link.key) if page.is_product else None
        if lister and self._any_new(f"listed {shop_of(link.key)}", [page.digest]):
            self._credit(lister)

    def redirected(self, link: Link, target: str) -> None:
        if page := self._page_at(target):
            self.resolved(link, page)
        elif lister := self._listers.get(link.key):
            self._listers.add(target, lister)

    def _products_among(self, lister: str, keys: Iterable[str]) -> Iterator[Fetched]:
        for key in keys:
            if (page := self._page_at(key)) is None:
                self._listers.add(key, lister)
            elif page.is_product:
                yield page

    def _any_new(self, kind: str, things: Iterable[str]) -> bool:
        return sum(self._known.add(f"{kind} {thing}") for thing in things) > 0

    def _turns(self, trail: Trail, look: Look) -> bool:
        """Whether a listing's page shows what may be a product, and its other pages did not."""
        shown = [page_number(key)[0] for key in look.links if self._may_be_product(key)]
        return self._any_new(xxh3_64_hexdigest(trail.series.encode()), [*look.finds, *shown])

    def _credit(self, key: str | None) -> None:
        """Mark a page as fruitful, and those that led to it."""
        for _ in range(_CREDITED_STEPS):
            visit = self._visit(key)
            if key is None or visit is None or visit.is_fruitful:
                return
            self._visits.set(key, visit._replace(is_fruitful=True))
            for trap in visit.trail.traps:
                self._revive(shop_of(key), trap)
            key = visit.source

    def _revive(self, shop: str, trap: str) -> None:
        for name in {trap, trap.removesuffix(COMBINED)}:
            record = self._record(shop, name)
            self._records.set(f"{shop} {name}", astuple(Record(0, record.fruitful + 1)))
            if _is_barren(name, record):
                self._on_revival()

    def _barren_form(self, shop: str, trap: str) -> str | None:
        forms = dict.fromkeys((trap.removesuffix(COMBINED), trap))
        return next((name for name in forms if _is_barren(name, self._record(shop, name))), None)

    def _yield(self, key: str) -> tuple[int, int, int]:
        pages, fruitful, of_products = self._yields.get(_pattern(key)) or (0, 0, 0)
        return pages, fruitful, of_products

    def _may_be_product(self, key: str, least_pages: int = _PAGES_TO_JUDGE) -> bool:
        pages, fruitful, of_products = self._yield(key)
        return bool(fruitful or of_products or pages < least_pages)

    def _trail(self, link: Link) -> Trail:
        mask = masked(link.key)
        trail = trail_of(link, self._visit, self._masks.get(mask) if mask != link.key else None)
        return trail._replace(traps=()) if trail.traps and self._is_listed_product(link) else trail

    def _is_listed_product(self, link: Link) -> bool:
        """Whether a listing shows it, and addresses like it are mostly products'."""
        source, bare = self._visit(link.source), link.key.partition("?")[0]
        if source is None or source.is_product:
            return False
        keys = [link.key] if (link.source or "").startswith(bare) else [link.key, bare]
        pages, _, of_products = next(filter(any, map(self._yield, keys)), (0, 0, 0))
        return 2 * of_products > pages

    def _visit(self, key: str | None) -> Visit | None:
        if not (row := key and self._visits.get(key)):
            return None
        source, (base, added, steps, traps, *more), *rest = row
        return Visit(source, Trail(base, added, steps, tuple(traps), *more), *rest)

    def _record(self, shop: str, trap: str) -> Record:
        return Record(*self._records.get(f"{shop} {trap}") or ())


def _speaks_against(visit: Visit, lists: bool, has_own_name: bool) -> bool:
    """Whether a page that gave nothing new is a sign of a trap, and not just an idle category."""
    if not visit.trail.traps[0].startswith(("the parameter", "tokens")):
        return True
    if visit.trail.traps[0].startswith("tokens"):
        return not has_own_name
    return lists and (visit.trail.steps > 1 or not (has_own_name or visit.is_product))


def _pattern(key: str) -> str:
    return f"{shop_of(key)} {pattern_of(key)}"


def _patience(trap: str, record: Record) -> int:
    least = _PATIENCE_WHEN_FAR if trap == FAR else _PATIENCE
    return least + _PATIENCE_PER_FRUIT * record.fruitful


def _is_barren(trap: str, record: Record) -> bool:
    return record.barren_in_a_row >= _patience(trap, record)
