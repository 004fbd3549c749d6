"""Turning what a crawl or an import finds into the journal's pages, aliases and observations."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Any

import pyarrow as pa
from xxhash import xxh3_128_hexdigest

from shopsift.dedup.offers.agreement import agree
from shopsift.dedup.offers.identity import identify
from shopsift.dedup.offers.sightings import Sighting, sighting_of
from shopsift.dedup.products.parsing.name_similarity import colours_in
from shopsift.records import (
    LANGUAGES,
    LIST_SOURCE,
    PAGES_SOURCE,
    PRICE_FIELDS,
    Absence,
    Offer,
    Page,
    Row,
    as_row,
    now,
    offer_of,
)
from shopsift.store.journal.journal import Journal
from shopsift.text import as_text

# Where a price changes during a crawl, the later page gives these.
_REPRICED = (*PRICE_FIELDS, "price_source", "availability", "observed_at")


def record(
    journal: Journal,
    offers: Sequence[Offer],
    page: Page | None = None,
    *,
    key: str | None = None,
    detail: str | None = None,
    namesakes: Sequence[Sighting] = (),
    time: datetime | None = None,
    crawl_id: str | None = None,
    source: str | None = None,
    languages: Sequence[str] = LANGUAGES,
    replaces: str | None = None,
    page_url: str | None = None,
) -> list[tuple[str, Offer]]:
    """Save one page's or one row's offers. Return, with their ids, those new to this crawl.

    `key` stands for the URL of offers that have none. `detail` tells apart offers that are
    otherwise equal. `namesakes` are the rows still to come that may have a better claim to a known
    offer's id. `languages` are in order of preference. `replaces` is the key of a page that this
    crawl has saved, and that was only a view of this one in another currency or with other VAT.
    `page_url` names the page of offers that were read elsewhere.
    """
    time, new = time or now(), []
    origin = {"shop": journal.shop, "crawl_id": crawl_id or journal.state.crawl_id}
    source = source or (PAGES_SOURCE if page else LIST_SOURCE)
    marks, translations = [], {}
    if page:
        marks = [page.canonical or page.key, xxh3_128_hexdigest(page.text.encode())]
        detail = " ".join(colours_in(page.text[:2000]))
        # On a page with several variants, only codes can tell which one a translation shows.
        translations = page.translations if len(offers) == 1 else {}
    sightings = [
        sighting_of(
            o,
            key=key,
            page=page.key if page else None,
            marks=marks,
            detail=detail,
            translations=translations,
            versions=[page.key, *page.translations.values()] if page else (),
        )
        for o in offers
    ]
    rivals = list(sightings)
    for each in namesakes:
        rivals += [] if any(agree(other, each) for other in rivals) else [each]
    with journal.transaction():
        replaced = _take_over(journal, sightings, replaces) if replaces else set()
        ids = identify(journal.shop, rivals, journal.known)[: len(offers)]
        if page:
            row = as_row(page) | page.fingerprints._asdict() | origin | {"fetched_at": time}
            del row["fingerprints"]
            journal.send("pages", row | {"offer_ids": ids})
            journal.state.pages += 1
            if ids:
                journal.shown.replace(page.key, json.dumps(ids))
            journal.state.duplicate_pages += page.fingerprints.duplicate_of is not None
        for offer_id, offer, sighting in zip(ids, offers, sightings, strict=True):
            if journal.known.add_alias(offer_id, sighting.alias):
                journal.send("aliases", {"offer_id": offer_id, **sighting.alias._asdict()})
            is_repriced = page is not None and journal.known.reprice(offer_id, sighting)
            if not journal.known.add_sighting(offer_id, sighting) and not is_repriced:
                continue
            row = (
                as_row(offer) | origin | {"offer_id": offer_id, "observed_at": time, "revision": 0}
            )
            row |= {"is_variant": len(offers) > 1, "source": source}
            row["page_url"] = page.url if page else page_url
            if earlier := journal.observed.get(offer_id):
                latest = {name: row[name] for name in _REPRICED} if is_repriced else {}
                merged = _with_translation(json.loads(earlier), row, languages) | latest
                # What a cheaper source has said gives way to the page.
                if page and offer_id in journal.provisional:
                    journal.provisional.delete(offer_id)
                    replaced.add(offer_id)
                row = row | {"revision": merged["revision"]} if offer_id in replaced else merged
            else:
                new.append((offer_id, offer))
            journal.observed.replace(offer_id, json.dumps(row, default=as_text))
            journal.send("observations", row)
        journal.state.offers += len(new)
    return new


def record_isolated(journal: Journal, offers: pa.Table, aliases: pa.Table, source: str) -> None:
    """Save the offers of rows that no other row can be taken for, and the aliases that are new.

    Beside its own fields, each offer has its `offer_id`, `observed_at` and `crawl_id`. Both tables
    have the outbox's column `FOLLOWS`. The journal's index learns nothing of them.
    """
    same = {"shop": journal.shop, "source": source, "is_variant": False, "revision": 0}
    for name, value in (same | {"page_url": None}).items():
        offers = offers.append_column(name, pa.repeat(value, len(offers)))
    with journal.transaction():
        journal.send_table("aliases", aliases)
        journal.send_table("observations", offers)
        journal.state.offers += len(offers)


def record_again(journal: Journal, row: Row) -> None:
    """Save an observation of a known offer, in place of any that this crawl has of it."""
    offer_id = row["offer_id"]
    earlier = journal.observed.get(offer_id)
    revision = json.loads(earlier)["revision"] + 1 if earlier else 0
    row = row | {"crawl_id": journal.state.crawl_id, "revision": revision}
    journal.known.add_sighting(offer_id, sighting_of(offer_of(row)))
    journal.observed.replace(offer_id, json.dumps(row))
    journal.send("observations", row)
    journal.state.offers += not earlier


def _take_over(journal: Journal, sightings: Sequence[Sighting], view: str) -> set[str]:
    """Make the offers of a page's view those of the page itself, and return their ids."""
    ids = set()
    for sighting in sightings:
        alias = sighting.alias
        if offer_id := journal.known.forget_view(alias.name, view):
            ids.add(offer_id)
            if journal.known.add_alias(offer_id, alias):
                journal.send("aliases", {"offer_id": offer_id, **alias._asdict()})
    return ids


def record_absence(
    journal: Journal,
    offer_id: str,
    reason: Absence,
    *,
    source: str = PAGES_SOURCE,
    time: datetime | None = None,
    crawl_id: str | None = None,
) -> None:
    """Save the evidence that an offer is gone. A later observation brings the offer back."""
    row = {"offer_id": offer_id, "shop": journal.shop, "source": source, "reason": reason}
    row |= {"crawl_id": crawl_id or journal.state.crawl_id}
    with journal.transaction():
        journal.send("absences", row | {"observed_at": time or now()})


def _with_translation(
    earlier: dict[str, Any], later: dict[str, Any], languages: Sequence[str]
) -> dict[str, Any]:
    """Merge two observations: the preferred language wins, and the other fills its gaps."""

    def rank(row: dict[str, Any]) -> int:
        return languages.index(row["language"]) if row["language"] in languages else len(languages)

    preferred, other = sorted((earlier, later), key=rank)
    names = {*preferred["other_names"], other["name"], *other["other_names"]} - {preferred["name"]}
    return {
        name: other.get(name) if value is None else value for name, value in preferred.items()
    } | {
        "other_names": sorted(names),
        "observed_at": earlier["observed_at"],
        "revision": earlier["revision"] + 1,
    }
