"""Sends the news through Apprise. Each destination hears of each event once.

A destination's URL holds passwords and tokens. It is therefore never logged, shown or stored.
"""

import hashlib
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock

from shopsift.errors import InputError
from shopsift.records import Row
from shopsift.reports.morning.changes import changes_since, completed, mark_after
from shopsift.reports.morning.market import Market
from shopsift.reports.morning.news import DEFAULT_THRESHOLD, is_news, line_of, message_of
from shopsift.reports.morning.silent_shops import silent_shops
from shopsift.reports.morning.wording import Wording
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import writing_to
from shopsift.store.own_shop import own_shop
from shopsift.store.report_marks import NewsMarks, read_news_marks, write_news_marks
from shopsift.store.watch_list import read_watch_list
from shopsift.text import printable

if TYPE_CHECKING:
    from apprise import NotifyBase

VARIABLE = "SHOPSIFT_NOTIFY"
# Apprise's and its HTTP libraries' messages can quote a URL, or what a server echoes of it.
_LOGGERS = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")
_RETRIES = 2


@dataclass(frozen=True)
class Destination:
    service: "NotifyBase" = field(repr=False)
    # This names the destination in the store. It is slow to compute, so that a weak password cannot
    # be guessed from it.
    digest: str


class Delivery(NamedTuple):
    service: str
    events: int
    is_sent: bool


def urls_in_environment() -> list[str]:
    return os.environ.get(VARIABLE, "").split()


def wants_news(store: Store) -> bool:
    """Return whether the environment names a destination, and there can be news for it."""
    return bool(urls_in_environment() and (own_shop(store) or not read_watch_list(store).is_empty))


def destinations_of(urls: Iterable[str]) -> list[Destination]:
    """Return the URLs' destinations. Raise `InputError` if Apprise does not know one."""
    from apprise import Apprise, AppriseAsset  # Loading its services takes a second.

    asset = AppriseAsset(app_id="shopsift", app_desc="shopsift", default_service_retry=_RETRIES)
    found = []
    for number, url in enumerate(dict.fromkeys(each.strip() for each in urls), start=1):
        with _unlogged():
            service = Apprise.instantiate(url, asset)
        if service is None:
            raise InputError(
                f"destination {number} is not one of Apprise's URLs, such as"
                " mailtos://user:password@example.org or jsons://example.org/hook"
            )
        digest = hashlib.scrypt(os.fsencode(url), salt=b"shopsift news", n=2**14, r=8, p=1)
        found.append(Destination(service, digest.hex()[:24]))
    return found


def send_news(
    store: Store,
    market: Market,
    destinations: Sequence[Destination],
    threshold: float = DEFAULT_THRESHOLD,
) -> list[Delivery]:
    """Tell each destination what it has not heard. One that fails hears of it the next time."""
    with writing_to(store.indexes):
        store.indexes.mkdir(parents=True, exist_ok=True)
    # Two commands at once would both send the same news.
    with FileLock(store.indexes / "news.lock"):
        return [_tell(store, market, each, threshold) for each in destinations]


def _tell(store: Store, market: Market, destination: Destination, threshold: float) -> Delivery:
    told = read_news_marks(store, market.mine, destination.digest)
    since = completed(store, market, told.until)
    # The start is saved before anything is sent, or a failure of the first message would lose it.
    write_news_marks(store, market.mine, destination.digest, told._replace(until=since))
    words, silent = Wording(store.calendar), list(silent_shops(store, market))
    troubles = {shop: spell for shop, spell in told.silent.items() if shop not in market.shops}
    troubles |= {shop["shop"]: _spell_of(shop) for shop in silent}
    unheard = (shop for shop in silent if told.silent.get(shop["shop"]) != _spell_of(shop))
    lines = [printable(words.trouble(shop)) for shop in unheard]
    news = (c for c in changes_since(store, market, since) if is_news(c, market.mine, threshold))
    lines += [line_of(change, market.mine, words) for change in news]
    is_sent = not lines or _send(destination.service, market.mine, lines)
    if is_sent:
        marks = NewsMarks(mark_after(market, since), troubles)
        write_news_marks(store, market.mine, destination.digest, marks)
    return Delivery(str(destination.service.service_name), len(lines), is_sent)


def _spell_of(shop: Row) -> str:
    """Name a shop's spell of trouble, in a way that stays the same for as long as it lasts."""
    return str(shop["trouble"] if shop["trouble"] == "fewer_prices" else shop["priced_at"])


def _send(service: "NotifyBase", mine: str | None, lines: list[str]) -> bool:
    from apprise import Apprise, NotifyFormat

    title = printable(f"Price news for {mine}") if mine else "Price news"
    # A service without titles puts the title in the body, and HTML takes more room than text.
    room = service.body_maxlen // (1 if service.notify_format == NotifyFormat.TEXT else 3)
    body = message_of(lines, room - len(title) - 2)
    with _unlogged():
        return bool(Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT))


@contextmanager
def _unlogged() -> Iterator[None]:
    loggers = {each: each.level for each in map(logging.getLogger, _LOGGERS)}
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
