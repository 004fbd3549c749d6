"""Drafts: all that an import has of one shop, in one segment that another process commits.

Spark may run a task again, or twice at once. So each attempt writes files of its own name, which
count for nothing until the driver, having taken one attempt's result, writes their commit file.
"""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from shopsift.errors import StoreError
from shopsift.store.folder import Store, file_name, new_id
from shopsift.store.fs.atomic import PARQUET, listing, read_json, replacing, write_json, writing_to
from shopsift.store.journal.journal import Journal
from shopsift.store.segments.segment_files import Segment, SegmentListing, all_segments


class Counts(NamedTuple):
    """What an import has stored of one shop."""

    offers: int = 0
    pages: int = 0
    duplicate_pages: int = 0

    @classmethod
    def of(cls, journal: Journal) -> "Counts":
        return cls(*(getattr(journal.state, name) for name in cls._fields))


class Draft(NamedTuple):
    """A segment that lacks only its commit file. `rows` counts those of each table."""

    shop: str
    segment_name: str
    rows: dict[str, int]
    counts: Counts


class DraftJournal(Journal):
    """A journal that is never resumed, and that appends what it publishes to one segment."""

    def __init__(self, store: Store, shop: str, import_id: str, scratch: Path, files: ExitStack):
        super().__init__(store, shop, scratch, reads_aliases=False)
        self.state.crawl_id = _start_of_names(import_id) + new_id()[-6:]
        self._segment = Segment(store, f"{file_name(shop)}/{self.state.crawl_id}-00001")
        self._files, self._rows = files, Counter[str]()
        self._writers: dict[str, pq.ParquetWriter] = {}

    @property
    def draft(self) -> Draft:
        return Draft(self.shop, self._segment.name, dict(self._rows), Counts.of(self))

    def publish(self) -> None:
        for table, rows in self._outbox.rows().items():
            if table not in self._writers:
                self._segment.marker.parent.mkdir(parents=True, exist_ok=True)
                path = self._files.enter_context(replacing(self._segment.file(table)))
                writer = pq.ParquetWriter(path, rows.schema, **PARQUET)
                self._writers[table] = self._files.enter_context(writer)
            self._writers[table].write_table(rows)
            self._rows[table] += len(rows)
        with self.transaction():
            self._outbox.delete_through(self._outbox.last_row())
            self.state.unpublished_bytes = 0


@contextmanager
def drafting(store: Store, shop: str, import_id: str) -> Iterator[DraftJournal]:
    """Give a journal to fill and publish. Its draft's files are whole once the block has ended."""
    with (
        writing_to(store.root),
        tempfile.TemporaryDirectory(prefix="shopsift-") as scratch,
        ExitStack() as files,
        closing(DraftJournal(store, shop, import_id, Path(scratch), files)) as journal,
    ):
        yield journal


def commit_draft(store: Store, draft: Draft, import_id: str) -> None:
    """Make a draft count, and delete those that other attempts have left of its shop."""
    segment = Segment(store, draft.segment_name)
    found = listing(segment.marker.parent, f"{_start_of_names(import_id)}*")
    if any(path.name.endswith(".commit.json") for path in found):
        return  # The same import has run on another machine meanwhile.
    own = {segment.file(table).name for table in draft.rows}
    if missing := own - {path.name for path in found}:
        path = segment.marker.parent / min(missing)
        raise StoreError(f"a worker wrote {path}, but it is not here: all must share one store")
    with writing_to(store.root):
        # Every commit file has a `last_row`, though no journal will ask for this one.
        content = {"rows": draft.rows, "last_row": 0, "counts": draft.counts._asdict()}
        write_json(segment.marker, content)
    if len(found) > len(own):
        discard_drafts(store, draft.shop, import_id)


def discard_drafts(store: Store, shop: str, import_id: str) -> None:
    """Delete the import's uncommitted drafts of a shop. None of them may be awaited any more."""
    with writing_to(store.root):
        paths = listing(store.segments / file_name(shop), f"{_start_of_names(import_id)}*")
        for segment in all_segments(store, file_name(shop), paths):
            if not segment.has_commit_file:
                for path in segment.listed.values():
                    path.unlink(missing_ok=True)


def committed_draft(store: Store, shop: str, import_id: str) -> Counts | None:
    """Return the counts of the import's draft of the shop, or None if none has been committed.

    The counts are lost, and so are 0, once compaction has merged the segment.
    """
    for segment in SegmentListing(store, file_name(shop)).current:
        if any(stem.startswith(_start_of_names(import_id)) for stem in segment.stems):
            return Counts(**read_json(segment.marker).get("counts", {}))
    return None


def _start_of_names(import_id: str) -> str:
    return f"{import_id}-whole"
