"""Reading and writing verdicts, each of which says how one crawl of one shop went."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import takewhile
from typing import Any

from shopsift.records import Verdict, as_row, now
from shopsift.store.folder import Store, file_name, time_of
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to
from shopsift.store.receipts import note_verdicts
from shopsift.store.removals import Removals, read_removals
from shopsift.text import as_text

# A drop is too steep if at most this share of the offers is left, and at least so many are lost.
_SHARE_LEFT, _MIN_LOST = 0.8, 3


def write_verdict(
    store: Store, crawl_id: str, verdict: Verdict, *, ended_at: datetime | None = None
) -> None:
    folder = store.verdicts / file_name(verdict.shop)
    ending = {"crawl_id": crawl_id, "ended_at": as_text(ended_at or now())}
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / f"{crawl_id}.json", ending | as_row(verdict))
    note_verdicts(store, folder)


def has_guessed_lately(store: Store, shop: str) -> bool:
    """Return whether a crawl of the last week guessed at sitemap URLs and found none."""
    since, cutoff = now() - timedelta(days=7), store.calendar.cutoff()
    verdicts = verdicts_of(store, shop)
    recent = takewhile(lambda verdict: since < time_of(verdict["crawl_id"]) < cutoff, verdicts)
    return any(verdict.get("guessed_in_vain") for verdict in recent)


def last_verdicts(store: Store) -> dict[str, dict[str, Any]]:
    """Return each shop's newest verdict."""
    removals, folders = read_removals(store), store.verdicts.glob("*/")
    newest = (next(verdicts_in(store, folder, removals), None) for folder in folders)
    return {verdict["shop"]: verdict for verdict in newest if verdict}


def verdicts_of(store: Store, shop: str) -> Iterator[dict[str, Any]]:
    """Yield a shop's verdicts, newest first, without those of removed crawls."""
    return verdicts_in(store, store.verdicts / file_name(shop), read_removals(store))


def has_fallen(earlier: int, offers: int) -> bool:
    """Return whether a drop from `earlier` offers to `offers` is too steep to be believed."""
    return offers <= min(_SHARE_LEFT * earlier, earlier - _MIN_LOST)


def verdicts_in(store: Store, folder: StorePath, removals: Removals) -> Iterator[dict[str, Any]]:
    """Yield the verdicts in one shop's folder that are not removed, newest first."""
    # A verdict from a clock that was ahead must not pass for the newest until that day comes.
    cutoff = f"{store.calendar.cutoff():%Y%m%dT%H%M%S}"
    paths = sorted(listing(folder, "*.json"), key=lambda path: (path.name < cutoff, path.name))
    hidden = removals.hidden_in(folder.name)
    return (read_verdict(path) for path in reversed(paths) if not hidden.covers(path.stem))


def read_verdict(path: StorePath) -> dict[str, Any]:
    verdict = read_json(path, "shop", "complete", "offers", "crawl_id")
    verdict.setdefault("unchecked", 0)  # Release 0.1.0 did not count these.
    return verdict


def is_whole(verdict: dict[str, Any]) -> bool:
    """Return whether the crawl was of the whole shop, was complete, and found offers."""
    return bool(verdict["complete"] and verdict["offers"] and not verdict.get("is_selective"))
