"""Watching whether the pages that showed a product still do, and whether the shop is open."""

from urllib.parse import unquote, urlsplit

from shopsift.crawler.http.errors import Cause, FetchError
from shopsift.crawler.shops.absences import DIVERTED, NO_PRODUCT, Absences
from shopsift.crawler.shops.control_pages import ControlPages
from shopsift.crawler.shops.frontier import Frontier, FrontierItem, ItemKind
from shopsift.crawler.shops.move_trial import MoveTrial
from shopsift.crawler.shops.previous_offers import PreviousOffers
from shopsift.crawler.shops.shop_hosts import host_of
from shopsift.crawler.shops.substitutes import Substitutes, is_front_page
from shopsift.ingest.page import IngestedPage
from shopsift.store.journal.journal import Journal

CLOSED = FetchError(Cause.NO_PRODUCT, "the shop seems to be closed")
PERMANENT = (301, 308)


class ProductWatch:
    """Is told what each page answers, and returns an error for an answer that proves nothing.

    The constructor and every method must be called inside one of the journal's transactions.
    """

    def __init__(self, journal: Journal, frontier: Frontier) -> None:
        self.previous_offers = PreviousOffers(journal)
        self._journal = journal
        self.substitutes = Substitutes(journal, self.previous_offers)
        self.absences = Absences(journal, frontier, self.previous_offers, self.substitutes)
        self.move_trial = MoveTrial(journal, frontier, self.previous_offers)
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

    def shows_product(self, page: IngestedPage) -> bool:
        """Return whether a page has offers that are more than the trimmings of a notice."""
        return bool(page.offers) and not self.substitutes.is_notice(page)

    def lacks_product(self, item: FrontierItem, page: IngestedPage) -> bool:
        """Note a page that is not saved yet, and return whether it lacks an expected product."""
        self.substitutes.saw_page(item.key, page)
        if not page.offers:
            return self.expects_offers(item)
        if self.shows_product(page):
            return False
        self.absences.doubt(self.substitutes.pages_that_showed(page))
        return self.previous_offers.are_all_missing(item.key, page.offers)

    def saw_page(self, item: FrontierItem, page: IngestedPage) -> None:
        self.substitutes.saw_links(page.links, item.key)
        if has_offers := self.shows_product(page):
            if _is_a_products_own(page):
                self.substitutes.saw_product_page(item.key)
                self.absences.saw_offers(item)
            self.absences.shop_is_open(self.asked_at, was_watched=self.controls.show_products)
        elif not page.links:
            # Every real page of a shop has a menu.
            self.controls.saw_miss()
        self.controls.saw_page(item.url, has_offers=has_offers)

    def saw_no_product(self, error: FetchError = NO_PRODUCT) -> FetchError:
        self.controls.saw_miss()
        return CLOSED if self.controls.is_closed else error

    def saw_page_without_product(self, item: FrontierItem) -> FetchError:
        if item.kind == ItemKind.PAGE and not self.controls.is_closed:
            self.absences.saw_miss(item)
        return self.saw_no_product()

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
        old, new = (urlsplit(each.key) for each in (item, target))
        keeps_path = (old.path, old.query) == (new.path, new.query)
        is_own = self._journal.covers(target.key)
        is_temporary = status not in PERMANENT and not (keeps_path and is_own)
        self.substitutes.saw_links([target.key], item.key)
        if is_temporary and item.kind == ItemKind.PAGE:
            self.substitutes.saw_temporary_redirect(item.key, target.key)
        if item.kind == ItemKind.SEED or not self.expects_offers(item):
            return None
        if not (is_temporary or is_own) and target.host in map(
            host_of, self._journal.state.moved_to
        ):
            self.absences.saw_departure(item)
            return None
        if keeps_path and not is_temporary:
            # The page has another scheme or host now, as all of the shop's pages may have.
            self.absences.saw_miss(item)
            return None
        # A page that asks for consent, an age or a login is told where to send the visitor back.
        address = unquote(f"{old.path}?{old.query}" if old.query else old.path)
        is_gate = address != "/" and address in unquote(unquote(new.query))
        if is_gate or self.controls.is_closed:
            return self.saw_no_product(DIVERTED)
        self.controls.saw_miss()
        self.absences.saw_miss(item, is_doubtful=is_temporary)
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
    return page.summary.is_product and len(paths) == 1 and not is_front_page(page.key)
