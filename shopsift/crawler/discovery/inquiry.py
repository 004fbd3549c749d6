"""Deciding about one domain: its front page, and then as few further pages as will settle it."""

from urllib.parse import urlsplit

from shopsift.crawler.discovery.findings import Finding
from shopsift.crawler.discovery.gateway import PRIVATE
from shopsift.crawler.discovery.leads import Lead, Promise
from shopsift.crawler.discovery.pages import NOT_FOUND, SHARED_SITE, Pages, Visit
from shopsift.crawler.discovery.platforms import Trace
from shopsift.crawler.discovery.servers import TIMED_OUT
from shopsift.crawler.discovery.shells import IN_SCRIPTS
from shopsift.crawler.discovery.signs import Signs
from shopsift.crawler.http.errors import Cause, FetchError
from shopsift.crawler.seeds import is_private, parse_seed
from shopsift.dedup.urls.canonical import canonical_key, shop_of, without_noise

_MOST_LINKS_FOLLOWED = 3
_TO_PRODUCTS = (Promise.PRICED_TILE, Promise.PRODUCT, Promise.LISTED)
_GATEWAY_ERRORS = ("HTTP 502", "HTTP 504")


class Inquiry:
    """The inquiry into one domain. `seed` is the domain or the URL as the list has it."""

    def __init__(self, pages: Pages, domain: str, seed: str, *, allows_private: bool) -> None:
        self._pages, self._domain, self._urls = pages, domain, parse_seed(seed)
        # As in a crawl, a user who writes a private address means it.
        self._allows_private = allows_private or is_private(self._urls[0])
        self._seen: list[tuple[Visit, Signs]] = []
        # This is why a page that might have shown a shop could not be had.
        self._obstacle: str | None = None
        self._has_entered_shop = False
        # Each catalogue that was asked has products, has none, or does not say.
        self._catalogues: dict[str, bool | None] = {}
        self._asked: set[str] = set()
        self._links_left = _MOST_LINKS_FOLLOWED

    async def finding(self) -> Finding:
        front = await self._front_page()
        signs = front.result
        if signs == SHARED_SITE:
            return self._no_shop(front, f"leads to a page on {front.shop}")
        if isinstance(signs, FetchError):
            where = f"{front.shop}: " * (front.shop != self._domain and signs != PRIVATE)
            reason = "has no front page" if signs == NOT_FOUND else signs.reason
            return Finding(self._domain, evidence=where + reason)
        if signs.is_parked:
            return self._no_shop(front, "parked, or for sale")
        self._seen.append((front, signs))
        proof = signs.proof or await self._search(signs) or await self._ask_scripts()
        if not proof or await self._has_only_a_themes_cart():
            return self._without_proof()
        return await self._shop(proof)

    async def _visit(self, url: str) -> Visit:
        return await self._pages.visit(url, allows_private=self._allows_private)

    async def _front_page(self) -> Visit:
        """Try https and http, without `www.` and with it, but none that is bound to fail too."""
        failures: list[Visit] = []
        hopeless: set[str | None] = set()
        for url in self._urls:
            parts = urlsplit(url)
            if hopeless & {parts.scheme, parts.hostname}:
                continue
            visit = await self._visit(url)
            error = visit.result
            if isinstance(error, Signs) or not _may_answer_otherwise(error):
                return visit
            failures.append(visit)
            if error.cause is Cause.NO_HOST and canonical_key(visit.url) == canonical_key(url):
                hopeless.add(parts.hostname)
            elif error == TIMED_OUT:
                hopeless.add(parts.scheme)
        return max(failures, key=_telling)

    async def _search(self, front: Signs) -> str | None:
        """Follow the links that promise a shop, ask the platform, and only then try other links."""
        self._asked.add(canonical_key(self._seen[0][0].url))
        leads = [each for each in front.leads if each.promise != Promise.LISTED]
        if proof := await self._follow(leads) or await self._ask_platform():
            return proof
        if self._is_catalogue_empty or not self._has_hints:
            return None
        return await self._follow([lead for _, signs in self._seen for lead in signs.leads])

    @property
    def _is_catalogue_empty(self) -> bool:
        return False in self._catalogues.values()

    @property
    def _has_hints(self) -> bool:
        traces = filter(None, (signs.trace for _, signs in self._seen))
        has_cart = any(signs.has_cart for _, signs in self._seen)
        return has_cart or any(each.is_only_for_shops for each in traces)

    async def _follow(self, leads: list[Lead]) -> str | None:
        while self._links_left and (
            leads := [each for each in leads if canonical_key(each.url) not in self._asked]
        ):
            self._links_left -= 1
            lead = leads.pop(0)
            visit = await self._visit(lead.url)
            self._asked |= {canonical_key(lead.url), canonical_key(visit.url)}
            if isinstance(signs := visit.result, FetchError):
                if lead.promise != Promise.ONLY_WAY and signs not in (NOT_FOUND, SHARED_SITE):
                    self._obstacle = f"{without_noise(lead.url)}: {signs.reason}"
                continue
            self._seen.append((visit, signs))
            if proof := signs.proof or self._proof_with_earlier_pages(lead):
                return f"{proof}, at {without_noise(visit.url)}"
            self._has_entered_shop |= lead.promise == Promise.SHOP
            leads = self._next_leads(lead, signs, leads)
        return None

    def _proof_with_earlier_pages(self, followed: Lead) -> str | None:
        """Return what shows that the latest page's product is for sale, if it has one."""
        last, signs = self._seen[-1]
        if followed.promise == Promise.PRICED_TILE and signs.has_prices and signs.has_buy_button:
            return "a list with prices, and a product with a buy button"
        if not signs.has_offer:
            return None
        if any(each.has_cart for visit, each in self._seen if visit.shop == last.shop):
            return "a cart, and a product with a price"
        # An agency's page "E-shop" has a price too, but it lists no products.
        is_listed = self._has_entered_shop and followed.promise in _TO_PRODUCTS
        if not is_listed or any(each.lookalike for _, each in self._seen[-2:]):
            return None
        return "a link to a shop, which lists a product with a price"

    def _next_leads(self, followed: Lead, signs: Signs, waiting: list[Lead]) -> list[Lead]:
        """Go deeper from a shop's or a catalogue's page, and stop at a product that is not sold."""
        if followed.promise == Promise.ONLY_WAY:
            return [each for each in signs.leads if each.promise < Promise.LISTED]
        if not self._has_hints:
            waiting = [each for each in waiting if each.promise == Promise.SHOP]
        if followed.promise in (Promise.PRICED_TILE, Promise.PRODUCT):
            return waiting
        wanted = (*_TO_PRODUCTS, *[Promise.CATALOGUE] * (followed.promise == Promise.SHOP))
        onward = [each for each in signs.leads if each.promise in wanted]
        return [each for each in onward if canonical_key(each.url) not in self._asked][:1] + waiting

    async def _ask_platform(self) -> str | None:
        """A theme's sample products may be listed too, so the pages must have hinted at a shop."""
        visit, signs = next(((v, s) for v, s in self._seen[::-1] if s.trace), self._seen[0])
        is_hinted = self._has_hints or any(
            each.is_shell or any(lead.promise < Promise.LISTED for lead in each.leads)
            for _, each in self._seen
        )
        if not (signs.trace and is_hinted and await self._lists_products(signs.trace)):
            return None
        self._seen.append((visit, signs))
        return f"the catalogue of {signs.trace.name} lists products"

    async def _lists_products(self, trace: Trace) -> bool | None:
        if not trace.call:
            return None
        if trace.call.url not in self._catalogues:
            lists = await self._pages.lists_products(trace, allows_private=self._allows_private)
            self._catalogues[trace.call.url] = lists
        return self._catalogues[trace.call.url]

    async def _has_only_a_themes_cart(self) -> bool:
        """Return whether the page that gave the proof has no button, and an empty catalogue."""
        _, signs = self._seen[-1]
        if not (signs.needs_catalogue and signs.trace) or signs.trace.is_only_for_shops:
            return False
        return await self._lists_products(signs.trace) is False

    async def _ask_scripts(self) -> str | None:
        """Return the proof in the last page that scripts build, or else in its main script."""
        shells = [(v, s) for v, s in self._seen if s.is_shell and not s.is_closed]
        if not shells or self._is_catalogue_empty:
            return None
        _, signs = shells[-1]
        proof = signs.shell_proof
        if not proof and signs.main_script:
            script = (await self._visit(signs.main_script)).result
            proof = IN_SCRIPTS if isinstance(script, Signs) and script.has_cart else None
        if proof:
            self._seen.append(shells[-1])
        return proof

    async def _shop(self, proof: str) -> Finding:
        last, _ = self._seen[-1]
        own = [(visit, signs) for visit, signs in self._seen if visit.shop == last.shop]
        entrance, signs = own[0]
        if signs.original:
            # A template may name another site by mistake, so that site must show the same page.
            other = await self._visit(signs.original)
            if isinstance(other.result, Signs) and other.result.name == signs.name:
                entrance = other
        platform = next((each.trace.name for _, each in own if each.trace), None)
        url = without_noise(entrance.url)
        return Finding(self._domain, shop_of(canonical_key(url)), True, platform, proof, url)

    def _without_proof(self) -> Finding:
        front, _ = self._seen[0]
        seen = [each for _, each in self._seen]
        platform = next((each.trace.name for each in seen if each.trace), None)
        if self._is_catalogue_empty:
            return self._no_shop(front, f"the catalogue of {platform} is empty", platform)
        doubt = self._obstacle
        if any(each.is_closed for each in seen):
            doubt = doubt or "closed for maintenance"
        if any(each.is_shell for each in seen):
            doubt = doubt or "scripts build its pages"
        if self._has_hints:
            doubt = doubt or f"{platform or 'a cart'}, but no product was found"
        if doubt:
            return Finding(
                self._domain, platform=platform, evidence=doubt, url=without_noise(front.url)
            )
        if not any(each.has_prices or each.has_offer for each in seen):
            return self._no_shop(front, "no products and no cart", platform)
        shown = next((each.lookalike for each in seen if each.lookalike), "prices")
        return self._no_shop(front, f"{shown}, but no way to buy", platform)

    def _no_shop(self, front: Visit, evidence: str, platform: str | None = None) -> Finding:
        return Finding(self._domain, None, False, platform, evidence, without_noise(front.url))


def _may_answer_otherwise(error: FetchError) -> bool:
    """A refusal is final. A proxy answers 502 or 504 for a host that it cannot reach."""
    return error.is_network_error or error == NOT_FOUND or error.reason in _GATEWAY_ERRORS


def _telling(failure: Visit) -> int:
    """Rank a failure by how far its request got."""
    assert isinstance(failure.result, FetchError)
    order = [Cause.NO_HOST, Cause.NO_ANSWER, Cause.CERTIFICATE]
    cause = failure.result.cause
    return order.index(cause) if cause in order else len(order)
