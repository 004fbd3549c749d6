"""Writing and finding segments: immutable Parquet files that count once they have a commit file."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import StoreError
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import (
    PARQUET,
    StorePath,
    listing,
    map_in_threads,
    read_json,
    replacing,
    write_json,
)
from shopsift.store.removals import read_removals
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments.lineage import Lineage, is_covered, originals, superseded
from shopsift.store.segments.remainders import without_hidden

MERGED = "-merged"
_COMMIT, _SETTLED = "commit.json", "settled.json"


@dataclass(frozen=True)
class Segment:
    """The files of one shop that share a stem: a Parquet file for each table, and a commit file.

    Its `name` is the shop's folder and the stem, such as
    `pood.ee/20260101T020000000000Z-3fa9c1-00001`. A crawl or an import writes an original segment,
    and compaction writes a merged one.
    """

    store: Store
    name: str
    # These are the files that a listing found, by their endings, such as `pages.parquet`.
    listed: Mapping[str, StorePath] = field(default_factory=dict, compare=False, repr=False)

    @property
    def folder(self) -> str:
        return self.name.rpartition("/")[0]

    @property
    def stem(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def marker(self) -> StorePath:
        """The commit file, which is written last and has the number of rows in each table."""
        return self._path(_COMMIT)

    @property
    def settled_file(self) -> StorePath:
        """The file that says of a merged segment that its sources may be deleted."""
        return self._path(_SETTLED)

    @property
    def is_merged(self) -> bool:
        return self.name.endswith(MERGED)

    @property
    def has_commit_file(self) -> bool:
        return _COMMIT in self.listed

    @property
    def is_settled(self) -> bool:
        return _SETTLED in self.listed

    @property
    def is_orphaned(self) -> bool:
        """Whether it is a settled merge, the only copy of its rows, that has no commit file."""
        return self.is_settled and not self.has_commit_file and len(self.listed) > 1

    @property
    def lineage_entry(self) -> int | Lineage:
        """What a merge's lineage records for this segment."""
        return self.sources if self.is_merged else int(self._commit_content["last_row"])

    @property
    def sources(self) -> Lineage:
        """The lineage of a merged segment. An original one has none."""
        return dict(self._commit_content["sources"]) if self.is_merged else {}

    @cached_property
    def stems(self) -> list[str]:
        """The stems of the original segments whose rows it has, oldest first."""
        return sorted(originals(self.sources)) or [self.stem]

    @property
    def crawl_ids(self) -> set[str]:
        return {stem.rpartition("-")[0] for stem in self.stems}

    @property
    def tables(self) -> list[str]:
        """The names of the tables in which it has rows."""
        return [table for table in self._commit_content["rows"] if self.rows(table)]

    def file(self, table: str) -> StorePath:
        return self._path(f"{table}.parquet")

    def rows(self, table: str) -> int:
        return int(self._commit_content["rows"].get(table, 0))

    def has(self, table: str) -> bool:
        # The commit file is read only if the table's file was not listed, since it may be lost.
        return f"{table}.parquet" in self.listed or self.rows(table) > 0

    def commit(self, rows: Mapping[str, list[dict[str, Any]] | pa.Table], last_row: int) -> None:
        """Write each table's rows, and then the commit file.

        `last_row` is the id of the last outbox row among them. It tells a journal that resumes
        after a crash which rows are already stored.
        """
        self.marker.parent.mkdir(parents=True, exist_ok=True)
        for table, table_rows in rows.items():
            content = table_rows
            if isinstance(content, list):
                content = pa.Table.from_pylist(content, SEGMENT_TABLES[table])
            with replacing(self.file(table)) as draft:
                pq.write_table(content, draft, **PARQUET)
        counts = {table: len(table_rows) for table, table_rows in rows.items()}
        write_json(self.marker, {"rows": counts, "last_row": last_row})

    @cached_property
    def _commit_content(self) -> dict[str, Any]:
        content = read_json(self.marker, "rows", "sources" if self.is_merged else "last_row")
        counts = content["rows"]
        if not (isinstance(counts, dict) and all(isinstance(n, int) for n in counts.values())):
            raise StoreError(f"{self.marker} is damaged: its rows must be counts")
        if not counts.keys() <= SEGMENT_TABLES.keys():
            raise StoreError(f"{self.marker} is damaged: it names an unknown table")
        return content

    def _path(self, ending: str) -> StorePath:
        return self.listed.get(ending) or self.store.segments / f"{self.name}.{ending}"


class SegmentListing:
    """The segments in one listing of one shop's folder.

    `found` has them all, `committed` those that were completely written, and `current` those of the
    committed that no merge has superseded, oldest first. Listing an orphaned merge raises
    `StoreError`.
    """

    def __init__(self, store: Store, folder: str, paths: list[StorePath] | None = None) -> None:
        self.found = all_segments(store, folder, paths)
        self.committed = list(filter(_is_committed, self.found))
        self.merges = [each for each in self.committed if each.is_merged]
        self.superseded = superseded(
            {each.stem: each.sources for each in self.merges},
            {each.stem for each in self.merges if each.is_settled},
        )
        for each in self.found:
            if each.is_orphaned and each.stem not in self.superseded:
                raise StoreError(f"{each.marker} is gone (see `shopsift check`)")
        current = (each for each in self.committed if each.stem not in self.superseded)
        self.current = sorted(current, key=lambda each: each.stems[0])

    def missing(self, stems: set[str]) -> list[str]:
        """Return those of the stems that are neither committed nor superseded by a merge."""
        return sorted(stems - self.superseded - {each.stem for each in self.committed})

    def last_row(self, stem: str) -> int | None:
        """Return an original segment's `last_row`, even after a merge, or None if it is unknown."""
        for merge in self.merges:
            if stem in merge.stems:
                return originals(merge.sources)[stem]
        own = {each.stem: each.lineage_entry for each in self.committed if each.stem == stem}
        return originals(own).get(stem)


def all_segments(store: Store, folder: str, paths: list[StorePath] | None = None) -> list[Segment]:
    """Return a shop's segments, committed or not. Hidden files make one with an empty stem.

    `paths` are the folder's files, if the caller has listed them already.
    """
    files: dict[str, dict[str, StorePath]] = defaultdict(dict)
    for path in listing(store.segments / folder, hidden=True) if paths is None else paths:
        stem, _, ending = path.name.partition(".")
        files[stem][ending] = path
    return [Segment(store, f"{folder}/{stem}", each) for stem, each in files.items()]


def _is_committed(segment: Segment) -> bool:
    if not segment.stem or not segment.has_commit_file:
        return False
    if not segment.is_merged:
        return True
    try:
        tables = segment.tables
    except StoreError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            # It was deleted after the listing, so another merge in the listing has its rows.
            return False
        raise
    # If a compaction stalled for long, another may have deleted its tables as leftovers.
    return segment.is_settled or all(f"{table}.parquet" in segment.listed for table in tables)


def committed(store: Store, shop: str | None = None) -> list[Segment]:
    """Return one shop's or all current segments, each shop's oldest first. No row is in two.

    They have nothing of the shops and imports that are removed.
    """
    removals = read_removals(store)
    shops = {file_name(shop): SegmentListing(store, file_name(shop))} if shop else listings(store)
    return [
        segment
        for folder, each in shops.items()
        for segment in without_hidden(each.current, removals.hidden_in(folder))
    ]


def lost(store: Store, names: Iterable[str]) -> list[Segment]:
    """Return those of the named segments whose rows are no longer in the store."""
    shops = listings(store)
    return [
        Segment(store, f"{folder}/{stem}")
        for folder, stems in stems_by_folder(names).items()
        for stem in (shops[folder].missing(stems) if folder in shops else sorted(stems))
    ]


def listings(store: Store) -> dict[str, SegmentListing]:
    """Return each shop folder's segments, from one listing of the whole store."""
    folders = defaultdict(list)
    for path in listing(store.segments, "*/*"):
        folders[path.parent.name].append(path)
    found = map_in_threads(
        store.root, lambda folder: SegmentListing(store, folder, folders[folder]), list(folders)
    )
    return dict(zip(folders, found, strict=True))


def stems_by_folder(names: Iterable[str]) -> defaultdict[str, set[str]]:
    """Group the names of segments, which are `folder/stem`, by their folder."""
    stems = defaultdict(set)
    for folder, _, stem in (name.rpartition("/") for name in names):
        stems[folder].add(stem)
    return stems


def not_among(segments: list[Segment], names: Iterable[str]) -> list[Segment]:
    """Return the segments that have rows which the named segments did not have."""
    known = stems_by_folder(names)
    return [
        each
        for each in segments
        if not is_covered({each.stem: each.sources or 0}, known[each.name.rpartition("/")[0]])
    ]


def files_of(segments: list[Segment], table: str) -> list[StorePath]:
    """Return the segments' files of one table. A segment without such rows has none."""
    has = (
        map_in_threads(segments[0].store.root, lambda each: each.has(table), segments)
        if segments
        else []
    )
    return [each.file(table) for each, has_it in zip(segments, has, strict=True) if has_it]


def rows_of(segments: list[Segment], table: str) -> list[int]:
    """Return each segment's number of rows in one table."""
    return (
        map_in_threads(segments[0].store.root, lambda each: each.rows(table), segments)
        if segments
        else []
    )
