"""Segments: Parquet files that never change, and count only once their marker is written."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq

from shopsift.errors import StoreError
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import PARQUET, StorePath, listing, read_json, replacing, write_json
from shopsift.store.fs.s3 import S3Path
from shopsift.store.schemas import SEGMENT_TABLES
from shopsift.store.segments.lineage import Lineage, is_covered, originals, superseded

MERGED = "-merged"
_MARKER, _SETTLED = "commit.json", "settled.json"
_REQUESTS_AT_ONCE = 16
_In = TypeVar("_In")
_Out = TypeVar("_Out")


@dataclass(frozen=True)
class Segment:
    """One shop's files of one name, such as `pood.ee/20260101T020000000000Z-3fa9c1-00001`."""

    store: Store
    name: str
    # Its files by their endings, as the listing that found it had them.
    listed: Mapping[str, StorePath] = field(default_factory=dict, compare=False, repr=False)

    @property
    def stem(self) -> str:
        return self.name.rpartition("/")[2]

    @property
    def marker(self) -> StorePath:
        return self._path(_MARKER)

    @property
    def settlement(self) -> StorePath:
        """Says of a merged segment that its sources may be deleted."""
        return self._path(_SETTLED)

    @property
    def is_merged(self) -> bool:
        return self.name.endswith(MERGED)

    @property
    def has_marker(self) -> bool:
        return _MARKER in self.listed

    @property
    def is_settled(self) -> bool:
        return _SETTLED in self.listed

    @property
    def is_stranded(self) -> bool:
        """A settled merge, whose files are the only copy of its rows, has lost its marker."""
        return self.is_settled and not self.has_marker and len(self.listed) > 1

    @property
    def origin(self) -> int | Lineage:
        """What a merge notes of it."""
        return self.sources if self.is_merged else int(self._marked["last_row"])

    @property
    def sources(self) -> Lineage:
        return dict(self._marked["sources"]) if self.is_merged else {}

    @cached_property
    def stems(self) -> list[str]:
        """Of the crawls' own segments whose rows it has, oldest first."""
        return sorted(originals(self.sources)) or [self.stem]

    @property
    def crawl_ids(self) -> set[str]:
        return {stem.rpartition("-")[0] for stem in self.stems}

    @property
    def tables(self) -> list[str]:
        return [table for table in self._marked["rows"] if self.rows(table)]

    def file(self, table: str) -> StorePath:
        return self._path(f"{table}.parquet")

    def rows(self, table: str) -> int:
        return int(self._marked["rows"].get(table, 0))

    def has(self, table: str) -> bool:
        # The marker is asked only about a file that was not listed: that one may have been lost.
        return f"{table}.parquet" in self.listed or self.rows(table) > 0

    def commit(self, rows: Mapping[str, list[dict[str, Any]]], last_row: int) -> None:
        """Write each table's rows. `last_row` tells a journal how much of it is in here."""
        self.marker.parent.mkdir(parents=True, exist_ok=True)
        for table, its_rows in rows.items():
            content = pa.Table.from_pylist(its_rows, SEGMENT_TABLES[table])
            with replacing(self.file(table)) as draft:
                pq.write_table(content, draft, **PARQUET)
        counts = {table: len(its_rows) for table, its_rows in rows.items()}
        write_json(self.marker, {"rows": counts, "last_row": last_row})

    @cached_property
    def _marked(self) -> dict[str, Any]:
        marked = read_json(self.marker, "rows", "sources" if self.is_merged else "last_row")
        counts = marked["rows"]
        if not (isinstance(counts, dict) and all(isinstance(n, int) for n in counts.values())):
            raise StoreError(f"{self.marker} is damaged: its rows must be counts")
        if not counts.keys() <= SEGMENT_TABLES.keys():
            raise StoreError(f"{self.marker} is damaged: it names an unknown table")
        return marked

    def _path(self, ending: str) -> StorePath:
        return self.listed.get(ending) or self.store.segments / f"{self.name}.{ending}"


class SegmentListing:
    """One listing of one shop's folder, and what its merges make of it."""

    def __init__(self, store: Store, folder: str, paths: list[StorePath] | None = None) -> None:
        self.found = found_in(store, folder, paths)
        self.whole = list(filter(_is_whole, self.found))
        self.merges = [each for each in self.whole if each.is_merged]
        self.superseded = superseded(
            {each.stem: each.sources for each in self.merges},
            {each.stem for each in self.merges if each.is_settled},
        )
        for each in self.found:
            if each.is_stranded and each.stem not in self.superseded:
                raise StoreError(f"{each.marker} is gone (see `shopsift check`)")
        current = (each for each in self.whole if each.stem not in self.superseded)
        self.current = sorted(current, key=lambda each: each.stems[0])

    def lacks(self, stems: set[str]) -> list[str]:
        """Of segments that once counted, those that are neither here nor in a merge."""
        return sorted(stems - self.superseded - {each.stem for each in self.whole})

    def last_row(self, stem: str) -> int | None:
        """That of a crawl's segment, even if it has been merged away. None if there was none."""
        for merge in self.merges:
            if stem in merge.stems:
                return originals(merge.sources)[stem]
        own = {each.stem: each.origin for each in self.whole if each.stem == stem}
        return originals(own).get(stem)


def found_in(store: Store, folder: str, paths: list[StorePath] | None = None) -> list[Segment]:
    """Whole or not. Files with hidden names are those of the empty stem."""
    files: dict[str, dict[str, StorePath]] = defaultdict(dict)
    for path in listing(store.segments / folder, hidden=True) if paths is None else paths:
        stem, _, ending = path.name.partition(".")
        files[stem][ending] = path
    return [Segment(store, f"{folder}/{stem}", each) for stem, each in files.items()]


def _is_whole(segment: Segment) -> bool:
    if not segment.stem or not segment.has_marker:
        return False
    if not segment.is_merged:
        return True
    try:
        tables = segment.tables
    except StoreError as error:
        if isinstance(error.__cause__, FileNotFoundError):
            return False  # Deleted since the listing, so a merge in the listing has its rows.
        raise
    # The files of a compaction that stalled for long are taken for leftovers, and deleted.
    return segment.is_settled or all(f"{table}.parquet" in segment.listed for table in tables)


def committed(store: Store, shop: str | None = None) -> list[Segment]:
    """The segments of one shop or of all, each shop's oldest first. No row is in two of them."""
    if shop:
        return SegmentListing(store, file_name(shop)).current
    return [
        segment
        for segment_listing in _shelves(store).values()
        for segment in segment_listing.current
    ]


def lost(store: Store, names: Iterable[str]) -> list[Segment]:
    """Those of the named segments whose rows no longer count."""
    shelves = _shelves(store)
    return [
        Segment(store, f"{folder}/{stem}")
        for folder, stems in stems_by_folder(names).items()
        for stem in (shelves[folder].lacks(stems) if folder in shelves else sorted(stems))
    ]


def _shelves(store: Store) -> dict[str, SegmentListing]:
    folders = defaultdict(list)
    for path in listing(store.segments, "*/*"):
        folders[path.parent.name].append(path)
    shelves = _each(
        store, lambda folder: SegmentListing(store, folder, folders[folder]), list(folders)
    )
    return dict(zip(folders, shelves, strict=True))


def stems_by_folder(names: Iterable[str]) -> defaultdict[str, set[str]]:
    stems = defaultdict(set)
    for folder, _, stem in (name.rpartition("/") for name in names):
        stems[folder].add(stem)
    return stems


def not_among(segments: list[Segment], names: Iterable[str]) -> list[Segment]:
    """Those with rows that the named ones did not have."""
    known = stems_by_folder(names)
    return [
        each
        for each in segments
        if not is_covered({each.stem: each.sources or 0}, known[each.name.rpartition("/")[0]])
    ]


def files_of(segments: list[Segment], table: str) -> list[StorePath]:
    has = _each(segments[0].store, lambda each: each.has(table), segments) if segments else []
    return [each.file(table) for each, has_it in zip(segments, has, strict=True) if has_it]


def rows_of(segments: list[Segment], table: str) -> list[int]:
    return _each(segments[0].store, lambda each: each.rows(table), segments) if segments else []


def _each(store: Store, ask: Callable[[_In], _Out], things: Sequence[_In]) -> list[_Out]:
    """On S3, the time of reading markers is all waiting."""
    if not isinstance(store.root, S3Path):
        return list(map(ask, things))
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        return list(pool.map(ask, things))
