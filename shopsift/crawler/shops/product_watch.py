"""Watching whether the pages that showed a product still do, and whether the shop is open."""

from urllib.parse import unquote, urlsplit

from shopsift.crawler.http.errors import Cause, FetchError
from shopsift.crawler.shops.absences import Absences
from shopsift.crawler.shops.control_pages import ControlPages
from shopsift.crawler.shops.frontier import Frontier, FrontierItem, ItemKind
from shopsift.crawler.shops.previous_offers import PreviousOffers
from shopsift.dedup.urls.canonical import origin_of
from shopsift.ingest.page import IngestedPage
from shopsift.store.journal.journal import Journal

NO_PRODUCT = FetchError(Cause.NO_PRODUCT, "showed a product before, and now shows none")
CLOSED = FetchError(Cause.NO_PRODUCT, "the shop seems to be closed")
_PERMANENT = (301, 308)


class ProductWatch:
    """Is told what each page answers, and returns an error for an answer that proves nothing.

    The constructor and every method must be called inside one of the journal's transactions.
    """

    def __init__(self, journal: Journal, frontier: Frontier) -> None:
        self.previous_offers = PreviousOffers(journal)
        self.absences = Absences(journal, frontier, self.previous_offers)
        self.controls = ControlPages(journal)
        # This is when the request that is being answered was sent, in seconds since the epoch.
        self.asked_at = 0.0

    def needs_control(self, *, is_ending: bool) -> bool:
        """Return whether only a control page can tell if the latest misses are to be believed."""
        return self.controls.show_products and (
            self.controls.has_many_misses or (is_ending and self.absences.has_open_misses)
        )

    def expects_offers(self, item: FrontierItem) -> bool:
        """Return whether the page is of no use unless it shows an offer."""
        return self.controls.is_closed or self.previous_offers.are_expected_at(item.key)

    def saw_page(self, item: FrontierItem, page: IngestedPage) -> None:
        if page.offers:
            if _is_a_products_own(page):
                self.absences.saw_offers(item)
            self.absences.shop_is_open(self.asked_at, was_watched=self.controls.show_products)
        elif not page.links:
            # Every real page of a shop has a menu.
            self.controls.saw_miss()
        self.controls.saw_page(item.url, has_offers=bool(page.offers))

    def saw_no_product(self) -> FetchError:
        self.controls.saw_miss()
        return CLOSED if self.controls.is_closed else NO_PRODUCT

    def saw_not_found(self, item: FrontierItem) -> FetchError | None:
        if self.controls.is_closed:
            return self.saw_no_product()
        if self.previous_offers.are_expected_at(item.key):
            self.controls.saw_miss()
            self.absences.saw_miss(item)
        return None

    def saw_redirect(
        self, item: FrontierItem, target: FrontierItem, status: int
    ) -> FetchError | None:
        if item.kind == ItemKind.SEED or not self.expects_offers(item):
            return None
        old, new = (urlsplit(each.key) for each in (item, target))
        if (old.path, old.query) == (new.path, new.query):
            # The page has another scheme or host now, as all of the shop's pages may have.
            self.absences.saw_miss(item)
            return None
        # A page that asks for consent, an age or a login is told where to send the visitor back.
        address = unquote(f"{old.path}?{old.query}" if old.query else old.path)
        is_gate = address != "/" and address in unquote(unquote(new.query))
        if is_gate or self.controls.is_closed:
            return self.saw_no_product()
        self.controls.saw_miss()
        # Shops send the visitors of a withdrawn product to the front page with any status.
        is_doubtful = status not in _PERMANENT and (new.path, new.query) != ("/", "")
        self.absences.saw_miss(item, is_doubtful=is_doubtful)
        return None

    def saw_control(self, *, has_offers: bool) -> None:
        self.controls.saw_answer(has_offers=has_offers)
        if has_offers:
            self.absences.shop_is_open(self.asked_at, was_watched=True)
        else:
            self.absences.shop_is_closed()


def _is_a_products_own(page: IngestedPage) -> bool:
    """A listing or a front page may mark up other products each night, and withdraw none."""
    paths = {urlsplit(offer.url or "").path for offer in page.offers}
    is_front_page = page.key == f"{origin_of(page.key)}/"
    return page.summary.is_product and len(paths) == 1 and not is_front_page
