"""Reads the rows of a downloaded feed, and keeps account of what could not be read."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import unquote, urlsplit

from shopsift.errors import InputError, StoreError, first_line
from shopsift.importers.downloads.sniffing import encoding_for
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.formats import page_reader, read_entries
from shopsift.importers.opening import Source
from shopsift.importers.tables.columns import NoNameColumnError
from shopsift.store.feed_notes import FeedNote
from shopsift.store.verdicts import has_fallen
from shopsift.text import plural, printable

# A shorter part of an address is no secret, and may be a word of a message.
_SECRET_LENGTH = 6
_CUT_ROW = "it seems to be cut off, as its last line has no end"


@dataclass(kw_only=True)
class FeedReader:
    """One download of a feed. Its counts are final once `entries` has been read to its end."""

    source: Source
    content_type: str
    # These are the address that the user gave and the one at which redirects ended.
    addresses: tuple[str, str]
    # This is the shop of the rows that name none, and `moved` maps new hosts to their shops.
    shop: str
    moved: Mapping[str, str]
    earlier: FeedNote
    today: str
    # This gives a shop's name as the store spells it.
    spell: Callable[[str], str]

    rows: int = 0
    has_prices: bool = False
    # This says why the feed could not be read to its end.
    failure: str | None = None
    # These count the rows that were skipped or that lack a field, and give the first cause of each.
    _counts: Counter[str] = field(default_factory=Counter)
    _causes: dict[str, str] = field(default_factory=dict)

    def entries(self, read_options: ReadOptions) -> Iterator[Entry]:
        """Yield the entries, each with its shop. What stops the reading is kept in `failure`."""
        for entry in self._without_a_cut_row(self._read(read_options)):
            if entry.problem and entry.skipped_name != "":
                kind = "incomplete" if entry.offers else "skipped"
                self._counts[kind] += 1
                self._causes.setdefault(kind, f"{entry.place}: {entry.problem}")
            self.has_prices |= any(offer.price or offer.net_price for offer in entry.offers)
            shop = entry.shop or self.shop
            yield replace(entry, shop=self.spell(self.moved.get(shop, shop)), time=None)

    def _read(self, read_options: ReadOptions) -> Iterator[Entry]:
        try:
            if page_reader(self.source):
                raise InputError("it holds pages, and no rows")
            encoding = encoding_for(self.source, self.content_type)
            options = replace(read_options, encoding=encoding)
            yield from read_entries(self.source, options, whole_pages=False)
        except NoNameColumnError:
            self.failure = "no column holds names"
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001 - no feed may end the other shops' crawls
            self.failure = first_line(error)

    def _without_a_cut_row(self, entries: Iterator[Entry]) -> Iterator[Entry]:
        """Hold back a last row that seems to be cut off, since 12.50 may have become 1."""
        last = None
        for entry in entries:
            if not entry.is_row:
                yield entry
                continue
            self.rows += 1
            if last:
                yield last
            last = entry
        if self._seems_cut_off():
            self.failure = self.failure or _CUT_ROW
        elif last:
            yield last

    def _seems_cut_off(self) -> bool:
        """Many feeds never end with a line break, so the last download shows what is usual."""
        earlier = self.earlier
        is_usual = earlier.ends_in_mid_line and not has_fallen(earlier.rows, self.rows)
        is_believed = not earlier.rows or (is_usual and earlier.cut_on != self.today)
        return self.source.ends_in_mid_line and not is_believed

    def note(self, shops: dict[str, str | None]) -> FeedNote:
        """Return what the next download is to be compared with."""
        cut_on = self.today if self.failure == _CUT_ROW else None
        return FeedNote(shops, self.rows, self.source.ends_in_mid_line, cut_on)

    @property
    def problem(self) -> str | None:
        """What kept all or some of the feed from being stored, and what the user can do."""
        if self.failure and self.has_prices:
            return (
                f"only a part of the feed could be read ({self._safe(self.failure)}), so no offer "
                "is taken for gone; run the same command later, and tell the shop if it stays so"
            )
        if self.failure:
            cause = f"the feed cannot be read ({self._safe(self.failure)})"
        elif not self.rows and not self.has_prices:
            return "the feed has no offers; check its address, or ask the shop"
        elif not self.has_prices:
            skipped = self._causes.get("skipped")
            cause = "the feed has no prices" + (f" ({self._safe(skipped)})" if skipped else "")
        else:
            return None
        return f"{cause}; download it and try `shopsift import` on it, with --column if need be"

    @property
    def warning(self) -> str | None:
        parts = [
            f"{plural(count, f'{kind} row')} in the feed ({self._safe(self._causes[kind])})"
            for kind, count in sorted(self._counts.items(), reverse=True)
        ]
        return (
            "; ".join([*parts, "download it, and `shopsift import` lists each"]) if parts else None
        )

    def _safe(self, text: str) -> str:
        """Return a message without the feed's path and query, which a server may have echoed."""
        secrets = set()
        for parts in map(urlsplit, self.addresses):
            values = (each.rpartition("=")[2] for each in parts.query.split("&"))
            secrets |= {parts.path, parts.query, *values, *re.split(r"[/.]", parts.path)}
        secrets |= set(map(unquote, secrets))
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) >= _SECRET_LENGTH:
                # A message quotes only the start of a long cell.
                start = re.escape(secret[: 2 * _SECRET_LENGTH])
                text = re.sub(rf"{start}[^\s;)]*", "...", text)
        return printable(text)
