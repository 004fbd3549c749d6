"""Loading a file's entries into a store exactly once, despite repeats and crashes."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from shopsift.errors import BusyError
from shopsift.importers.entries import ReadOptions
from shopsift.importers.import_notes import ImportNotes
from shopsift.importers.lists.absences import record_dropped_offers
from shopsift.importers.row_recorder import RowRecorder
from shopsift.importers.staging import Staged
from shopsift.store.folder import Store, new_id
from shopsift.store.fs.atomic import writing_to
from shopsift.store.journal.drafts import Counts, committed_draft, discard_drafts
from shopsift.store.journal.journal import Journal

if TYPE_CHECKING:
    from shopsift.importers.pages.worker_storing import StagedOnWorkers


@dataclass
class Loaded:
    """The counts of what an import has stored."""

    offers: int = 0
    pages: int = 0
    duplicate_pages: int = 0
    shops: int = 0
    import_id: str = ""


@dataclass(frozen=True, kw_only=True)
class Loader:
    """Stores staged entries, each of which must have a shop.

    After a crash or a partial read, it resumes where it stopped, since each shop's journal records
    how many of its rows it has. Spark's workers store each shop whole or not at all.
    """

    store: Store
    staged: "Staged | StagedOnWorkers"
    notes: ImportNotes
    read_options: ReadOptions
    # This is the source of the offers that come from no page.
    source: str
    # This says whether the files were read to their end.
    is_whole: bool
    # This is given the fraction of the entries that is stored.
    report_progress: Callable[[float], None]

    def load(self) -> Loaded | None:
        """Store the entries and return the counts, or None if the store has them already."""
        with writing_to(self.store.imports):
            self.store.imports.mkdir(exist_ok=True)
            self.store.journals.mkdir(parents=True, exist_ok=True)
            *stopped, key = self.notes.keys(
                has_dates=self.staged.has_dates, names_the_shop=bool(self.staged.without_shop)
            )
            for each in stopped:
                self._load_once(each, is_last_try=True)
            return self._load_once(key, is_last_try=self.is_whole)

    def _load_once(self, key: str, *, is_last_try: bool) -> Loaded | None:
        folder = self.store.journals / f"import-{key}"
        with FileLock(self.store.import_lock(key)):
            if self.notes.is_done(key):
                return None
            loaded = Loaded(import_id=self.notes.begin(key))
            recorder = RowRecorder(loaded.import_id, self.source, self.read_options)
            for counts in self._load_shops(recorder, folder):
                loaded.offers += counts.offers
                loaded.pages += counts.pages
                loaded.duplicate_pages += counts.duplicate_pages
                loaded.shops += 1
            if is_last_try:
                self.notes.finish(key, has_dates=self.staged.has_dates, gaps=self.staged.gaps)
                shutil.rmtree(folder, ignore_errors=True)
        return loaded

    def _load_shops(self, recorder: RowRecorder, folder: Path) -> Iterable[Counts]:
        if isinstance(self.staged, Staged):
            return self._load_here(self.staged, recorder, folder)
        # The folder shows a later day's import that this one was stopped.
        folder.mkdir(exist_ok=True)
        if any(folder.glob("*.sqlite")):
            raise BusyError(f"another command began to import {self.notes.name}: import it again")
        return self.staged.load(self.store, recorder)

    def _load_here(self, staged: Staged, recorder: RowRecorder, folder: Path) -> Iterator[Counts]:
        import_id, done = recorder.import_id, 0
        for shop, rows in staged.shops():
            if not rows.is_table:
                discard_drafts(self.store, shop, import_id)
                if counts := committed_draft(self.store, shop, import_id):
                    yield counts
                    continue
            with closing(Journal(self.store, shop, folder, reads_aliases=False)) as journal:
                if not journal.state.imported:
                    # Segments are named after this id, so a damaged one shows which file to
                    # import again.
                    journal.state.crawl_id = f"{import_id}-{new_id()[-6:]}"
                # A file that was read in part may have more rows at the next try.
                for count in recorder.load_shop(journal, rows, in_bulk=self.is_whole):
                    done += count
                    self.report_progress(done / staged.total)
                if self.is_whole:
                    record_dropped_offers(
                        journal, import_id, self.source, staged.gaps, self.notes.gaps_of
                    )
                yield Counts.of(journal)
