"""robots.txt, as RFC 9309 has it."""

import re
import time

from protego import Protego
from scrapy.http import Response

from shopsift.crawler.http.errors import FetchError
from shopsift.crawler.settings import PRODUCT_TOKEN
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.crawler.shops.scope import redirect_target
from shopsift.dedup.urls.canonical import shop_of

# The RFC's figures: a copy is good for a day, and at least 500 KiB and five redirects count.
_LIFETIME_SECONDS = 24 * 3600
_READ_BYTES = 1024 * 1024
_MAX_REDIRECTS = 5
_AGENT = re.compile(r"(?i)(user-agent[ \t]*:[ \t]*)([a-z_-]+)(?:/[\d.]+)?")


class Robots:
    """One origin's rules. Without a body all is allowed; if it is `unreachable`, nothing is."""

    def __init__(
        self, agent: str, body: bytes = b"", unreachable: FetchError | None = None
    ) -> None:
        self.unreachable = unreachable
        self.expires = time.time() + _LIFETIME_SECONDS
        if len(body) > _READ_BYTES:
            # Half a rule could forbid more than the whole of it.
            body = body[:_READ_BYTES].rpartition(b"\n")[0]
        # Protego takes `shop` to mean `shopsift`, and `shopsift/1.0` not to.
        text = _AGENT.sub(r"\1\2", body.decode("utf-8-sig", "replace"))
        named = {token.lower() for _, token in _AGENT.findall(text)}
        self._agent = agent if agent.lower() in named else "*"
        self._rules = Protego.parse(text)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._agent)

    @property
    def delay(self) -> float:
        return self._rules.crawl_delay(self._agent) or 0.0

    @property
    def sitemaps(self) -> list[str]:
        return [url.strip("\"'<>") for url in self._rules.sitemaps]


class RobotsFiles:
    """The rules of each origin of one shop: http and https, with `www.` and without."""

    def __init__(self, shop: str, agent: str | None) -> None:
        # The file to fetch before anything else. Its key is the origin that it speaks for.
        self.wanted: FrontierItem | None = None
        self._shop, self._agent = shop, agent or PRODUCT_TOKEN
        self._known: dict[str, Robots] = {}

    def of(self, origin: str) -> Robots | None:
        """None where the file has yet to be fetched, which it then is `wanted` to be."""
        rules = self._known.get(origin)
        if rules and time.time() < rules.expires:
            return rules
        self.wanted = FrontierItem(origin, f"{origin}/robots.txt", ItemKind.ROBOTS)
        return None

    def forget(self, origin: str) -> None:
        self._known.pop(origin, None)

    def take(
        self, entry: FrontierItem, response: Response | None, fault: FetchError | None
    ) -> None:
        """Take in the last answer for the wanted file."""
        self.wanted, status = None, response.status if response else 0
        target = response and redirect_target(response, entry)
        # The RFC would follow a redirect to any host. No request may leave the shop, so there the
        # file counts as unavailable, as it does after too many redirects.
        if target and shop_of(target.key) == self._shop and entry.hops < _MAX_REDIRECTS:
            self.wanted = entry._replace(url=target.url, hops=entry.hops + 1)
        elif response is None or status >= 500 or status == 429:
            self._known[entry.key] = Robots(self._agent, unreachable=fault)
        else:
            body = response.body if 200 <= status < 300 else b""
            self._known[entry.key] = Robots(self._agent, body)
