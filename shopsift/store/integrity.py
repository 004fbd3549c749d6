"""The integrity check: it reads every file of a store, and gives a remedy for each damaged one."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shopsift.errors import StoreError
from shopsift.store import receipts, review_decisions, templates, url_rules, verdicts
from shopsift.store.applied_decisions import obeyed
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, read_json
from shopsift.store.parquet import read_batches
from shopsift.store.removals import read_removals
from shopsift.store.runs import Run, committed_runs, latest_run
from shopsift.store.schemas import RUN_TABLES, SEGMENT_TABLES
from shopsift.store.segments.merging import checked_batches
from shopsift.store.segments.segment_files import (
    Segment,
    SegmentListing,
    all_segments,
    stems_by_folder,
)
from shopsift.store.shop_records import read_record_file

_RESTORE = "restore it from a backup, or"
_FULL = "run `shopsift dedup --full`"
_REMAINDERS = "nothing, if you delete the rest of its folder too"


class Finding(NamedTuple):
    """The result of checking one file or one run. `damage` and `remedy` are None if it is whole."""

    kind: str
    # This is the name of the shop's folder, for the files of a segment.
    shop: str | None
    rows: int | None = None
    damage: str | None = None
    remedy: str | None = None


def examine(store: Store) -> Iterator[Finding]:
    """Yield a finding for each run and each other file that counts. Nothing is changed."""
    last_read = stems_by_folder(_last_run_segments(store))
    for shop in sorted({*last_read, *(folder.name for folder in listing(store.segments, "*/"))}):
        yield from _check_segments(store, shop, last_read[shop])
    runs = committed_runs(store)
    for folder in runs:
        remedy = partial(_run_remedy, Run(folder), is_last=folder == runs[-1])
        yield _check("runs", None, partial(_read_run, Run(folder)), remedy)
    yield from _check_receipts(store)
    # Each has a kind, a folder, a pattern, a reader, and what is lost if such a file is deleted.
    other_files: list[tuple[str, StorePath, str, Callable[[StorePath], object], str]] = [
        ("verdicts", store.verdicts, "*/*.json", verdicts.read_verdict, "how that crawl went"),
        ("rules", store.rules, "*/*.json", _read_rules, "those rules"),
        ("rules", store.rules, "*/*.parquet", _count_rows, "which links have been checked"),
        ("sources", store.sources, "*/*.json", read_json, "what spares requests for a night"),
        ("sources", store.sources, "*/*.parquet", _count_rows, "what spares requests for a night"),
        ("addresses", store.addresses, "*.parquet", _count_rows, "what `url --explain` tells"),
        ("decisions", store.decisions, "*.json", review_decisions.read_event, "that answer"),
        ("shops", store.shops, "*.json", read_record_file, "that shop's addresses and options"),
        ("removals", store.root, "removed.json", lambda _: read_removals(store), "the removals"),
        ("remainders", store.remainders, "*/*/*.parquet", _count_rows, _REMAINDERS),
        ("imports", store.imports, "*.json", _read_import, "the note that a file was imported"),
    ]
    for kind, folder, pattern, read, loss in other_files:
        for path in listing(folder, pattern):
            yield _check(kind, None, partial(read, path), f"delete it, and lose {loss}")


def _check_receipts(store: Store) -> Iterator[Finding]:
    """Yield a finding for each receipt, and for each run or verdict that it names in vain."""
    if (receipt := receipts.run_receipt(store)).exists():
        remedy = "lose the product ids that it minted: run `shopsift dedup`"
        yield from _check_receipt(
            "runs", receipt, lambda name: Run(store.runs / name).manifest_path, remedy
        )
    for receipt, folder in receipts.verdict_receipts(store).items():
        remedy = f"lose how that crawl went: delete {receipt}"
        yield from _check_receipt("verdicts", receipt, folder.__truediv__, remedy)


def _check_receipt(
    kind: str, receipt: StorePath, path_of: Callable[[str], StorePath], remedy: str
) -> Iterator[Finding]:
    names = list[str]()
    yield _check(
        "receipts", None, lambda: names.extend(receipts.read_receipt(receipt)), "delete it"
    )
    for path in map(path_of, names):
        if not path.exists():
            yield Finding(kind, None, None, f"{path} is gone", f"{_RESTORE} {remedy}")


def _last_run_segments(store: Store) -> list[str]:
    """Return the names of the segments that the last run read, which reveal a lost segment."""
    with suppress(StoreError):  # A damaged run gets a finding of its own.
        if run := latest_run(store):
            return list(run.manifest()["segments"])
    return []


def _check_segments(store: Store, shop: str, read: set[str]) -> Iterator[Finding]:
    """Yield the findings for one shop's folder. `read` has the stems that the last run read."""
    found = {each.stem: each for each in all_segments(store, shop)}
    try:
        segment_listing = SegmentListing(store, shop)
        gone = [
            found.get(stem) or Segment(store, f"{shop}/{stem}")
            for stem in segment_listing.missing(read)
        ]
        segments = segment_listing.current
    except StoreError:
        # A merge's commit file is damaged or lost, so nobody can tell which segments count.
        gone = [each for each in found.values() if each.is_orphaned]
        segments = [each for each in found.values() if each.stem and each.has_commit_file]
    for segment in gone:
        damage = f"{segment.marker} is gone, or a file that it names"
        yield Finding("markers", shop, None, damage, f"{_RESTORE} {_commit_file_remedy(segment)}")
    for segment in segments:
        read_commit = partial(getattr, segment, "tables")
        finding = _check("markers", shop, read_commit, partial(_commit_file_remedy, segment))
        yield finding
        for table in () if finding.damage else segment.tables:
            rows, remedy = (partial(each, segment, table) for each in (_read_rows, _table_remedy))
            yield _check(table, shop, rows, remedy)._replace(rows=segment.rows(table))


def _check(
    kind: str, shop: str | None, read: Callable[[], object], remedy: str | Callable[[], object]
) -> Finding:
    """Call `read`, and return a finding that has the damage and the remedy if it fails."""
    try:
        read()
    except StoreError as error:
        damage = str(error).removesuffix(" (see `shopsift check`)")
        advice = remedy if isinstance(remedy, str) else remedy()
        return Finding(kind, shop, None, damage, f"{_RESTORE} {advice}")
    return Finding(kind, shop)


def _commit_file_remedy(segment: Segment) -> str:
    if segment.is_merged and not segment.is_settled and segment.listed:
        return _unsettled_remedy(segment)
    rows = {}
    for table in SEGMENT_TABLES:
        with suppress(StoreError):
            rows[table] = _count_rows(segment.file(table))
    if not rows:
        return f"lose that segment's rows: delete what is left of it, {_next_steps(segment)}"
    content = {"rows": rows, "sources": {}} if segment.is_merged else {"rows": rows, "last_row": 0}
    return f"keep the rows that are there by writing this in it: {json.dumps(content)}"


def _table_remedy(segment: Segment, table: str) -> str:
    if segment.is_merged and not segment.is_settled:
        return _unsettled_remedy(segment)
    edit = f'set "{table}" to 0 in {segment.marker.name}'
    return f"lose its rows: delete it, {edit}, {_next_steps(segment)}"


def _unsettled_remedy(segment: Segment) -> str:
    return f"delete {segment.marker}, so that the merge's sources count again, and {_FULL}"


def _next_steps(segment: Segment) -> str:
    """Return the steps that restore a store after this segment's rows have been given up.

    Crawling or importing comes before `dedup`, since a product whose offers are all lost would lose
    its id.
    """
    stems, steps = [segment.stem], []
    with suppress(StoreError):
        stems = segment.stems
    for path in listing(segment.store.imports, "*.json"):
        with suppress(StoreError):
            note = read_json(path, "import_id", "file")
            if any(stem.startswith(note["import_id"]) for stem in stems):
                steps.append(f"delete {path} and import {note['file']} again, with its date")
    return f"{', '.join(steps) or 'crawl that shop again'}, and {_FULL}"


def _run_remedy(run: Run, *, is_last: bool) -> str:
    if not is_last:
        return f"delete {run.folder}, which is old"
    try:
        _read_run(run, ("offers", "id_changes"))
    except StoreError:
        return f"lose the product ids that it minted: delete {run.folder}, and run `shopsift dedup`"
    return f"{_FULL}, and then delete {run.folder}"


def _read_rows(segment: Segment, table: str) -> int:
    return sum(map(len, checked_batches(segment, table)))


def _read_run(run: Run, tables: tuple[str, ...] = tuple(RUN_TABLES)) -> None:
    for table in tables:
        for path in run.files(table):
            _count_rows(path, RUN_TABLES[table].names)
    obeyed(run)


def _count_rows(path: StorePath, columns: list[str] | None = None) -> int:
    return sum(map(len, read_batches(path, columns=columns)))


def _read_rules(path: StorePath) -> None:
    (templates.read_file if path.name == templates.FILE_NAME else url_rules.read_file)(path)


def _read_import(path: StorePath) -> None:
    read_json(path, "done")
