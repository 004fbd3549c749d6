"""Saving a crawl's product pages in the shop's journal, each once its offers are settled."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial

from shopsift.extract.template.correction import Doubt
from shopsift.ingest.recorder import record
from shopsift.ingest.settler import Reading, Settler
from shopsift.records import Fingerprints, Offer, Page, as_row, now
from shopsift.store.journal.journal import Journal
from shopsift.store.templates import read_template, write_template

REDESIGNED = "its pages have a new design, so its template was dropped and learned anew"


def settler_of(journal: Journal, holds_from: Doubt = Doubt.SLOT) -> Settler:
    """Return the settler of a journal's crawl. Use it inside the journal's transactions."""
    earlier = partial(read_template, journal.store, journal.shop)
    return Settler(journal.database, holds_from=holds_from, earlier=earlier)


def payload_of(page: Page) -> object:
    """Return what `save` needs to know of a page that has just been read."""
    return [as_row(page), now().isoformat()]


def save(
    journal: Journal, readings: Iterable[Reading], languages: Sequence[str]
) -> dict[str, Offer]:
    """Save settled readings. Return, by their ids, the offers that are new to this crawl."""
    new: dict[str, Offer] = {}
    for reading in readings:
        row, time = reading.payload
        new |= record(
            journal,
            reading.offers,
            Page(**row | {"fingerprints": Fingerprints(*row["fingerprints"])}),
            time=datetime.fromisoformat(time),
            languages=languages,
            replaces=reading.replaces,
        )
    return new


def keep_template(journal: Journal) -> bool:
    """Store what the crawl has learned, and return whether the shop has a new design."""
    with journal.transaction():
        study = settler_of(journal).study
    if study.has_begun:
        write_template(journal.store, journal.shop, study.template)
    return study.is_redesigned
