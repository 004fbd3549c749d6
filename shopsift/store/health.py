"""Reading every file of a store, to say which are damaged, and what is still whole."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from shopsift.errors import StoreError
from shopsift.store import decisions, lessons, verdicts
from shopsift.store.files import StorePath, listing, read_json
from shopsift.store.folder import Store
from shopsift.store.merging import checked_batches
from shopsift.store.runs import Run, latest_run, whole_runs
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments import Segment, Shelf, read_batches, stems_by_folder

_RESTORE = "restore it from a backup, or"
# In this order, since a product whose offers are all lost would lose its id.
_THEN = "crawl or import that shop again, and run `shopsift dedup --full`"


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
        loss = "and lose the product ids that it minted" if folder == runs[-1] else "which is old"
        yield _tried("runs", None, partial(_read_run, Run(folder)), f"delete {folder}, {loss}")
    small: list[tuple[str, StorePath, str, Callable[[StorePath], object], str]] = [
        ("verdicts", store.verdicts, "*/*.json", verdicts.read_verdict, "how that crawl went"),
        ("rules", store.rules, "*/*.json", lessons.read_file, "those rules"),
        ("addresses", store.addresses, "*.parquet", _read_table, "what `url --explain` tells"),
        ("decisions", store.decisions, "*.json", decisions.read_event, "that answer"),
        ("imports", store.imports, "*.json", _read_import, "the note that a file was imported"),
    ]
    for kind, folder, pattern, read, loss in small:
        for path in listing(folder, pattern):
            if not path.name.startswith("."):
                yield _tried(kind, None, partial(read, path), f"delete it, and lose {loss}")


def _last_read(store: Store) -> list[str]:
    """The last run's segments, which show that one is gone."""
    with suppress(StoreError):  # That run is examined too.
        if run := latest_run(store):
            return list(run.manifest()["segments"])
    return []


def _segments(store: Store, shop: str, read: set[str]) -> Iterator[Finding]:
    try:
        shelf = Shelf(store, shop)
    except StoreError as error:  # Without a merge's marker, nobody can tell which segments count.
        yield Finding("markers", shop, None, str(error), "restore it from a backup")
        return
    for stem in sorted(read - shelf.superseded - {each.stem for each in shelf.whole}):
        gone = f"{Segment(store, f'{shop}/{stem}').marker} is gone, or a file that it names"
        yield Finding("markers", shop, None, gone, f"{_RESTORE} lose that segment's rows, {_THEN}")
    for segment in shelf.current:
        remedy = f"delete it, lose that segment's rows, {_THEN}"
        yield (marker := _tried("markers", shop, partial(_read_marker, segment), remedy))
        for table in () if marker.damage else segment.tables:
            if segment.is_merged and not segment.is_settled:
                remedy = f"delete {segment.marker}, so that the merge's sources count again"
            else:
                edit = f'set "{table}" to 0 in {segment.marker.name}'
                remedy = f"lose its rows: delete it, {edit}, {_THEN}"
            rows = partial(_read_rows, segment, table)
            yield _tried(table, shop, rows, remedy)._replace(rows=segment.rows(table))


def _tried(kind: str, shop: str | None, read: Callable[[], object], remedy: str) -> Finding:
    try:
        read()
    except StoreError as error:
        return Finding(kind, shop, None, str(error), f"{_RESTORE} {remedy}")
    return Finding(kind, shop)


def _read_marker(segment: Segment) -> None:
    if not set(segment.tables) <= SEGMENT_TABLES.keys():
        raise StoreError(f"{segment.marker} is damaged: it names an unknown table")


def _read_rows(segment: Segment, table: str) -> None:
    deque(checked_batches(segment, table), 0)


def _read_run(run: Run) -> None:
    for table in run.manifest()["files"]:
        for path in run.files(table):
            _read_table(path)
    decisions.obeyed(run)


def _read_table(path: StorePath) -> None:
    deque(read_batches(path), 0)


def _read_import(path: StorePath) -> None:
    read_json(path, "done")
