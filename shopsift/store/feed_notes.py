"""What the store knows of a feed: the name of its source, and a note on its last download.

A feed's address may hold a secret, so the store has only a digest of it.
"""

import hashlib
from dataclasses import asdict, dataclass, field
from typing import Any

from shopsift.store.folder import Store, new_id
from shopsift.store.fs.atomic import StorePath, listing, read_json, write_json, writing_to

FEED_SOURCE = "feed"
_DIGITS = 6


@dataclass
class FeedNote:
    """What the next download of a feed is compared with. Days are written as YYYY-MM-DD."""

    # This maps each shop that the feed has had to the day on which it was first missed, or None.
    shops: dict[str, str | None] = field(default_factory=dict)
    rows: int = 0
    ends_in_mid_line: bool = False
    # This is the download's day, if its last row seemed to be cut off.
    cut_on: str | None = None


def feed_source(address: str) -> str:
    """Return the source of the observations from the feed at this address."""
    digest = hashlib.sha256(address.encode(errors="replace")).hexdigest()
    return f"{FEED_SOURCE}:{digest[:_DIGITS]}"


def is_feed_source(source: str) -> bool:
    return source.startswith(f"{FEED_SOURCE}:")


def new_feed_id(source: str) -> str:
    """Return a crawl id that ends as the source does, so that even a failed crawl has a source."""
    return new_id()[:-_DIGITS] + source[-_DIGITS:]


def feed_of(verdict: dict[str, Any]) -> str | None:
    """Return the source of the feed that a stored verdict is about, or None if it is not."""
    names = [each.get("name") for each in verdict.get("sources", ())]
    is_feed = names == [FEED_SOURCE] and not verdict.get("pages")
    return f"{FEED_SOURCE}:{verdict['crawl_id'][-_DIGITS:]}" if is_feed else None


def read_feed_note(store: Store, source: str) -> FeedNote:
    if not (path := _path(store, source)).exists():
        return FeedNote()
    names = list(FeedNote.__dataclass_fields__)
    note = read_json(path, *names)
    return FeedNote(*(note[name] for name in names))


def write_feed_note(store: Store, source: str, note: FeedNote) -> None:
    with writing_to(store.imports):
        (store.imports / "feeds").mkdir(parents=True, exist_ok=True)
        write_json(_path(store, source), asdict(note))


def forget_shop(store: Store, shop: str) -> None:
    """Take a shop out of every feed's note, and delete the notes that have no other."""
    for path in listing(store.imports / "feeds", "*.json"):
        if shop in (note := read_feed_note(store, source := path.stem)).shops:
            del note.shops[shop]
            write_feed_note(store, source, note) if note.shops else path.unlink()


def _path(store: Store, source: str) -> StorePath:
    return store.imports / "feeds" / f"{source[-_DIGITS:]}.json"
