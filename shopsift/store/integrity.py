"""Reading every file of a store, to say which are damaged, and what is still whole."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shopsift.errors import StoreError
from shopsift.store import review_decisions, url_rules, verdicts
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, read_json
from shopsift.store.parquet import read_batches
from shopsift.store.runs import Run, latest_run, whole_runs
from shopsift.store.schemas import RUN_TABLES, SEGMENT_TABLES
from shopsift.store.segments.merging import checked_batches
from shopsift.store.segments.segment_files import Segment, SegmentListing, found_in, stems_by_folder

_RESTORE = "restore it from a backup, or"
_FULL = "run `shopsift dedup --full`"


class Finding(NamedTuple):
    """One file, or one run."""

    kind: str
    # The shop's folder, where it has one.
    shop: str | None
    rows: int | None = None
    damage: str | None = None
    remedy: str | None = None


def examine(store: Store) -> Iterator[Finding]:
    """It changes nothing."""
    known = stems_by_folder(_last_read(store))
    for shop in sorted({*known, *(folder.name for folder in listing(store.segments, "*/"))}):
        yield from _segments(store, shop, known[shop])
    runs = whole_runs(store)
    for folder in runs:
        remedy = partial(_for_run, Run(folder), is_last=folder == runs[-1])
        yield _tried("runs", None, partial(_read_run, Run(folder)), remedy)
    small: list[tuple[str, StorePath, str, Callable[[StorePath], object], str]] = [
        ("verdicts", store.verdicts, "*/*.json", verdicts.read_verdict, "how that crawl went"),
        ("rules", store.rules, "*/*.json", url_rules.read_file, "those rules"),
        ("addresses", store.addresses, "*.parquet", _count_rows, "what `url --explain` tells"),
        ("decisions", store.decisions, "*.json", review_decisions.read_event, "that answer"),
        ("imports", store.imports, "*.json", _read_import, "the note that a file was imported"),
    ]
    for kind, folder, pattern, read, loss in small:
        for path in listing(folder, pattern):
            yield _tried(kind, None, partial(read, path), f"delete it, and lose {loss}")


def _last_read(store: Store) -> list[str]:
    """The last run's segments, which show that one is gone."""
    with suppress(StoreError):  # That run is examined too.
        if run := latest_run(store):
            return list(run.manifest()["segments"])
    return []


def _segments(store: Store, shop: str, read: set[str]) -> Iterator[Finding]:
    found = {each.stem: each for each in found_in(store, shop)}
    try:
        segment_listing = SegmentListing(store, shop)
        gone = [
            found.get(stem) or Segment(store, f"{shop}/{stem}")
            for stem in segment_listing.lacks(read)
        ]
        segments = segment_listing.current
    except StoreError:  # A merge's marker. Without it, nobody can tell which segments count.
        gone = [each for each in found.values() if each.is_stranded]
        segments = [each for each in found.values() if each.stem and each.has_marker]
    for segment in gone:
        damage = f"{segment.marker} is gone, or a file that it names"
        yield Finding("markers", shop, None, damage, f"{_RESTORE} {_for_marker(segment)}")
    for segment in segments:
        marker = partial(getattr, segment, "tables")
        yield (marked := _tried("markers", shop, marker, partial(_for_marker, segment)))
        for table in () if marked.damage else segment.tables:
            rows, remedy = (partial(each, segment, table) for each in (_read_rows, _for_table))
            yield _tried(table, shop, rows, remedy)._replace(rows=segment.rows(table))


def _tried(
    kind: str, shop: str | None, read: Callable[[], object], remedy: str | Callable[[], object]
) -> Finding:
    try:
        read()
    except StoreError as error:
        damage = str(error).removesuffix(" (see `shopsift check`)")
        advice = remedy if isinstance(remedy, str) else remedy()
        return Finding(kind, shop, None, damage, f"{_RESTORE} {advice}")
    return Finding(kind, shop)


def _for_marker(segment: Segment) -> str:
    if segment.is_merged and not segment.is_settled and segment.listed:
        return _for_unsettled(segment)
    rows = {}
    for table in SEGMENT_TABLES:
        with suppress(StoreError):
            rows[table] = _count_rows(segment.file(table))
    if not rows:
        return f"lose that segment's rows: delete what is left of it, {_then(segment)}"
    marker = {"rows": rows, "sources": {}} if segment.is_merged else {"rows": rows, "last_row": 0}
    return f"keep the rows that are there by writing this in it: {json.dumps(marker)}"


def _for_table(segment: Segment, table: str) -> str:
    if segment.is_merged and not segment.is_settled:
        return _for_unsettled(segment)
    edit = f'set "{table}" to 0 in {segment.marker.name}'
    return f"lose its rows: delete it, {edit}, {_then(segment)}"


def _for_unsettled(segment: Segment) -> str:
    return f"delete {segment.marker}, so that the merge's sources count again, and {_FULL}"


def _then(segment: Segment) -> str:
    """In this order, since a product whose offers are all lost would lose its id."""
    stems, steps = [segment.stem], []
    with suppress(StoreError):
        stems = segment.stems
    for path in listing(segment.store.imports, "*.json"):
        with suppress(StoreError):
            note = read_json(path, "import_id", "file")
            if any(stem.startswith(note["import_id"]) for stem in stems):
                steps.append(f"delete {path} and import {note['file']} again, with its date")
    return f"{', '.join(steps) or 'crawl that shop again'}, and {_FULL}"


def _for_run(run: Run, *, is_last: bool) -> str:
    if not is_last:
        return f"delete {run.folder}, which is old"
    try:
        _read_run(run, ("offers", "id_changes"))
    except StoreError:
        return f"delete {run.folder}, and lose the product ids that it minted"
    return f"{_FULL}, and then delete {run.folder}"


def _read_rows(segment: Segment, table: str) -> int:
    return sum(map(len, checked_batches(segment, table)))


def _read_run(run: Run, tables: tuple[str, ...] = tuple(RUN_TABLES)) -> None:
    for table in tables:
        for path in run.files(table):
            _count_rows(path, RUN_TABLES[table].names)
    review_decisions.obeyed(run)


def _count_rows(path: StorePath, columns: list[str] | None = None) -> int:
    return sum(map(len, read_batches(path, columns=columns)))


def _read_import(path: StorePath) -> None:
    read_json(path, "done")
