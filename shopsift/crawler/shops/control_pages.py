"""Control pages, which tell the trouble of a few pages from the trouble of the whole shop.

A control page is one that worked a moment ago. When other pages fail in a row, it is fetched again.
If it still works, then the failures concern only those pages.
"""

from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.dedup.urls.canonical import canonical_key
from shopsift.store.journal.journal import Journal

# A control page is asked once so many known product pages in a row have shown no product.
MISSES_IN_A_ROW = 5
# Any one page may be withdrawn or break, so they take turns.
_KEPT = 3
# A shop is left for the next command once so many control pages in a row have shown no product.
_FAILURES_OF_A_CLOSURE = 6


class ControlPages:
    """Chooses one shop's control pages, and knows whether the shop seems to be closed.

    A closed shop answers without an error, but with a notice, a redirect or a 404 for every page.
    The journal keeps the pages, so the methods must be called inside one of its transactions.
    """

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._misses = self._failures = 0

    def __bool__(self) -> bool:
        return bool(self._journal.state.control_urls)

    @property
    def show_products(self) -> bool:
        """Whether the control pages are products' pages. Until one is found, any page will do."""
        return bool(self) and self._journal.state.controls_have_offers

    @property
    def is_closed(self) -> bool:
        return self._failures > 0

    @property
    def stays_closed(self) -> bool:
        return self._failures >= _FAILURES_OF_A_CLOSURE

    @property
    def pause(self) -> float:
        """The seconds for which to leave a closed shop alone."""
        return 0.25 * 2.0**self._failures

    @property
    def has_many_misses(self) -> bool:
        return self._misses >= MISSES_IN_A_ROW * 2.0**self._failures

    def next_item(self) -> FrontierItem:
        url = self._journal.state.control_urls[-1]
        return FrontierItem(canonical_key(url), url, ItemKind.CONTROL)

    def saw_page(self, url: str, *, has_offers: bool) -> None:
        state = self._journal.state
        if has_offers:
            kept = state.control_urls[1 - _KEPT :] if state.controls_have_offers else []
            state.control_urls, state.controls_have_offers = [*kept, url], True
            self._misses = self._failures = 0
        elif not state.controls_have_offers:
            state.control_urls = [url]

    def saw_miss(self) -> None:
        self._misses += 1

    def saw_answer(self, *, has_offers: bool) -> None:
        """Note whether the control page, which has answered, still shows a product."""
        self._misses, self._failures = 0, 0 if has_offers else self._failures + 1

    def take_turns(self) -> None:
        *others, last = self._journal.state.control_urls
        self._journal.state.control_urls = [last, *others]

    def forget_next(self) -> None:
        self._journal.state.control_urls = self._journal.state.control_urls[:-1]
