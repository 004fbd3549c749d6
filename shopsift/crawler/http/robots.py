"""Fetching and obeying robots.txt, as RFC 9309 specifies."""

import re
import time

from protego import Protego
from scrapy.http import Response

from shopsift.crawler.http.errors import FetchError
from shopsift.crawler.settings import PRODUCT_TOKEN
from shopsift.crawler.shops.frontier import FrontierItem, ItemKind
from shopsift.crawler.shops.scope import redirect_target
from shopsift.dedup.urls.canonical import shop_of

# The RFC lets a file be cached for a day, and asks that at least 500 KiB of it be read and five
# redirects be followed.
_LIFETIME_SECONDS = 24 * 3600
_READ_BYTES = 1024 * 1024
_MAX_REDIRECTS = 5
_AGENT = re.compile(r"(?i)(user-agent[ \t]*:[ \t]*)([a-z_-]+)(?:/[\d.]+)?")


class Robots:
    """One origin's rules. An empty body allows everything.

    `unreachable` is the error of a file that could not be fetched. The caller must then fetch
    nothing from the origin.
    """

    def __init__(
        self, agent: str, body: bytes = b"", unreachable: FetchError | None = None
    ) -> None:
        self.unreachable = unreachable
        self.expires = time.time() + _LIFETIME_SECONDS
        if len(body) > _READ_BYTES:
            # Half a rule could forbid more than the whole of it.
            body = body[:_READ_BYTES].rpartition(b"\n")[0]
        # Protego would apply a group for `shop` to `shopsift`, and not one for `shopsift/1.0`. The
        # RFC asks for the opposite.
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
    """The rules of each origin that one shop's crawl visits, such as http, https and `www.`."""

    def __init__(self, agent: str | None) -> None:
        # This file must be fetched before anything else. Its key is the origin that it applies to.
        self.to_fetch: FrontierItem | None = None
        self._agent = agent or PRODUCT_TOKEN
        self._by_origin: dict[str, Robots] = {}

    def rules_for(self, origin: str) -> Robots | None:
        """Return an origin's rules. If they must be fetched, set `to_fetch` and return None."""
        rules = self._by_origin.get(origin)
        if rules and time.time() < rules.expires:
            return rules
        self.to_fetch = FrontierItem(origin, f"{origin}/robots.txt", ItemKind.ROBOTS)
        return None

    def forget(self, origin: str) -> None:
        self._by_origin.pop(origin, None)

    def handle_result(
        self, item: FrontierItem, response: Response | None, error: FetchError | None
    ) -> None:
        """Record the final result of fetching `to_fetch`, which a redirect sets again."""
        self.to_fetch, status = None, response.status if response else 0
        target = response and redirect_target(response, item)
        # The RFC would follow a redirect to any host. Here the file then counts as unavailable, as
        # it does after too many redirects.
        if target and shop_of(target.key) == item.host and item.hops < _MAX_REDIRECTS:
            self.to_fetch = item._replace(url=target.url, hops=item.hops + 1)
        elif response is None or status >= 500 or status == 429:
            self._by_origin[item.key] = Robots(self._agent, unreachable=error)
        else:
            body = response.body if 200 <= status < 300 else b""
            self._by_origin[item.key] = Robots(self._agent, body)
