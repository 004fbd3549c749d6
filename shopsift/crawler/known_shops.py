"""Adding shops to a store, and planning the crawl of those that it knows."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from shopsift.crawler.seeds import by_shop, parse_seed
from shopsift.errors import InputError
from shopsift.records import Verdict
from shopsift.store.feed_notes import feed_source, read_feed_note
from shopsift.store.folder import Store
from shopsift.store.hiding import start_anew
from shopsift.store.moves import read_moves, shops_by_host
from shopsift.store.removals import read_removals
from shopsift.store.shop_addresses import crawlable_shops
from shopsift.store.shop_names import find_shop
from shopsift.store.shop_records import (
    ShopRecord,
    conceal,
    delete_record,
    read_record,
    reveal,
    write_record,
)

# A shop keeps these options of `crawl`. The others, such as a time limit, are one command's.
KEPT_OPTIONS = (
    *("delay", "contact", "max_pages", "no_browser", "signature", "distance", "languages"),
    *("rules", "settings"),
)
_COMMANDS_OWN_SETTINGS = re.compile(
    r"LOG_\w+|FEEDS|SHOPSIFT_(?:STORE|JOURNAL_DIR|SHARD|MAX_TIME|WARC|ONLY)"
)
_PLAIN_VALUE = re.compile(r"true|false|\d{0,5}(?:\.\d+)?", re.IGNORECASE)
# Any other word in an address, such as a mix of letters and digits, may be a key to a feed.
_PLAIN_WORD = re.compile(r"[A-Z]?[a-z]{0,15}\d{0,2}|[A-Z]{2,3}|\d{0,5}")
Options = dict[str, Any]


@dataclass
class Batch:
    """The addresses that are crawled with one set of options."""

    options: Options
    is_selective: bool
    urls: list[str] = field(default_factory=list)


def add_shops(
    store: Store, urls: Iterable[str], options: Options | None = None, *, only: bool = False
) -> list[str]:
    """Keep the shops at these addresses for the next crawl, and return their names.

    A known shop gains the addresses, and its options are replaced unless `options` is None. With
    `only`, a shop that is crawled whole stays as it is. Removed shops are started anew if no other
    shop is among them.
    """
    shops = _by_shop(store, urls)
    anew, removals = start_anew(store, list(shops)), read_removals(store)
    # A look at some pages must not keep a shop that has no record yet from being crawled whole.
    crawlable = crawlable_shops(store) if only else {}
    for shop, addresses in shops.items():
        earlier = None if shop in anew else crawlable.get(shop) or read_record(store, shop)
        if removals.has_shop(shop) or (only and earlier and not earlier.is_selective):
            continue
        record = ShopRecord(shop, [], only, earlier.options if earlier else {})
        if earlier and earlier.is_selective == only:
            record.addresses = earlier.addresses
        record.addresses = _with_addresses(store, record, addresses)
        if options is not None:
            record.options = _to_keep(store, shop, options)
        if record != earlier:
            write_record(store, record)
    return list(shops)


class Addition:
    """The shops that one crawl names. They are added before it, so that a kill loses none."""

    def __init__(self, store: Store, batch: Batch) -> None:
        self._store, self._batch = store, batch
        self._shops = _by_shop(store, batch.urls)
        self._earlier = {shop: read_record(store, shop) for shop in self._shops}
        removed = list(filter(read_removals(store).has_shop, self._shops))
        add_shops(store, batch.urls, batch.options, only=batch.is_selective)
        self.started_anew = list(filterfalse(read_removals(store).has_shop, removed))

    def settle(self, verdicts: Sequence[Verdict]) -> None:
        """Correct the records by what the crawl has found."""
        store, batch = self._store, self._batch
        answered = {each.shop for each in verdicts if each.pages or each.offers}
        silent = {each.shop for each in verdicts} - answered
        for shop, urls in self._shops.items():
            # A mistyped address must not be added to a shop that has a right one.
            if shop in silent and (earlier := self._earlier[shop]):
                write_record(store, earlier)
            for url in urls:
                self._hand_over(shop, url)
        further = [url for each in verdicts for url in (*each.moved_to, *each.subdomain_urls)]
        for shop, urls in _by_shop(store, further).items():
            if shop in answered and shop not in self._shops and not read_record(store, shop):
                add_shops(store, urls, batch.options, only=batch.is_selective)

    def _hand_over(self, host: str, url: str) -> None:
        """Give the address of a feed to the shops that are in it, if its host is none of them."""
        store, seeds = self._store, parse_seed(url)
        if urlsplit(seeds[0]).path in ("", "/") and "?" not in url:
            return
        shops = [shop for each in seeds for shop in read_feed_note(store, feed_source(each)).shops]
        if not shops or host in shops:
            return
        if len(self._shops) == 1:
            start_anew(store, shops)
        for shop in shops:
            options = _to_keep(store, shop, self._batch.options)
            record = read_record(store, shop) or ShopRecord(shop, [], options=options)
            write_record(store, replace(record, addresses=_with_addresses(store, record, [url])))
        if own := read_record(store, host):
            own.addresses = [each for each in own.addresses if reveal(store, host, each) != url]
            write_record(store, own) if own.addresses else delete_record(store, host)


def plan_night(
    store: Store, given: Options, shops: Sequence[str] = ()
) -> tuple[list[Batch], list[Verdict]]:
    """Return the batches for these known shops, or for all, and a verdict on each that is left out.

    The options that are `given` take the place of those that a shop was added with.
    """
    records = crawlable_shops(store)
    names = [find_shop(store, each) for each in shops] or list(records)
    if lacking := [each for each in names if each not in records]:
        raise InputError(f"{lacking[0]} has only been imported, so it has no address to crawl")
    batches: dict[str, Batch] = {}
    left_out, met = [], set[str]()
    for record in map(records.__getitem__, names):
        options, problem = _options_for(store, record, given)
        urls = [reveal(store, record.shop, each) for each in record.addresses]
        if problem or None in urls:
            problem = problem or "the secret of its address is not on this machine"
            left_out.append(Verdict(shop=record.shop, problem=f"{problem}; add the shop again"))
        if options is not None:
            key = json.dumps([options, record.is_selective], sort_keys=True, default=str)
            batch = batches.setdefault(key, Batch(options, record.is_selective))
            # Several shops may share a feed.
            batch.urls += [url for url in urls if url and url not in met]
            met.update(filter(None, urls))
    return [each for each in batches.values() if each.urls], left_out


def _options_for(
    store: Store, record: ShopRecord, given: Options
) -> tuple[Options | None, str | None]:
    """Return a shop's options for tonight, or else why it cannot be crawled."""
    kept = record.options.get("settings", {})
    settings = {name: reveal(store, record.shop, value) for name, value in kept.items()}
    options = record.options | given | {"settings": settings | given.get("settings", {})}
    if missing := [name for name, value in options["settings"].items() if value is None]:
        return None, f"the value of its setting {missing[0]} is not on this machine"
    if "rules" in options and "rules" not in given and not Path(options["rules"]).exists():
        return None, f"its rules are no longer in {options['rules']}"
    return options, None


def _by_shop(store: Store, urls: Iterable[str]) -> dict[str, list[str]]:
    moved, shops = shops_by_host(read_moves(store).values()), dict[str, list[str]]()
    for url in urls:
        (host,) = by_shop([url])
        shops.setdefault(moved.get(host, host), []).append(url.strip())
    return shops


def _with_addresses(store: Store, record: ShopRecord, urls: list[str]) -> list[str]:
    """Return a shop's addresses with these, each of which replaces another form of itself."""
    shop = record.shop
    found = {_place_of(reveal(store, shop, each) or each): each for each in record.addresses}
    for url in urls:
        parts = urlsplit(parse_seed(url)[0])
        words = re.split(r"[\W_]+", parts.path, flags=re.ASCII)
        is_plain = not parts.query and all(map(_PLAIN_WORD.fullmatch, words))
        if not is_plain and (not record.is_selective or _is_feed_address(url)):
            text = conceal(store, shop, url, name=url, hint=f"{parts.netloc}/")
            found.pop(text, None)
        else:
            text = url
        found[_place_of(url)] = text
    return list(found.values())


def _place_of(address: str) -> str:
    """Return what the forms of an address have in common, whatever their scheme."""
    return re.sub(r"^(?:https?://)?(?:www\.)?", "", address, flags=re.IGNORECASE).rstrip("/")


def _is_feed_address(url: str) -> bool:
    # The readers of files are slow to import, and most crawls do not need them.
    from shopsift.crawler.shops.sources.feeds import is_feed_address

    return is_feed_address(parse_seed(url)[0])


def _to_keep(store: Store, shop: str, options: Options) -> Options:
    """Return the options as a record has them."""
    kept = {name: options[name] for name in KEPT_OPTIONS if name in options}
    if "rules" in kept:
        kept["rules"] = str(Path(kept["rules"]).absolute())
    if "languages" in kept:
        kept["languages"] = list(kept["languages"])
    settings = {
        name: text if _PLAIN_VALUE.fullmatch(text) else conceal(store, shop, text, name=name)
        for name, value in kept.pop("settings", {}).items()
        if not _COMMANDS_OWN_SETTINGS.fullmatch(name)
        for text in [str(value)]
    }
    return kept | ({"settings": settings} if settings else {})
