"""Deleting removed shops and imports for good.

A removal stays in the list, marked as final, until all of its files are deleted. So a purge that is
killed shows nothing of them, and can be run again.
"""

import glob
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from shopsift.errors import BusyError
from shopsift.store.feed_notes import forget_shop
from shopsift.store.folder import Store, file_name
from shopsift.store.fs.atomic import remove_tree, writing_to
from shopsift.store.import_list import Import
from shopsift.store.own_shop import own_shop, set_own_shop
from shopsift.store.removals import Hidden, Removal, changing_removals, read_removals
from shopsift.store.report_marks import forget_marks_of
from shopsift.store.runs import remove_earlier_runs
from shopsift.store.segments.compaction import delete_segment, erase
from shopsift.store.segments.segment_files import all_segments
from shopsift.store.shop_records import delete_record


@contextmanager
def writers_locked_out(store: Store, shops: list[str], imports: list[Import]) -> Iterator[None]:
    """Hold the locks of these shops' journals and of these imports, or raise `BusyError`."""
    locks = {
        path: f"{shop} is being crawled or imported"
        for shop in shops
        for path in _journal_files(store, file_name(shop), ".lock")
    }
    for each in imports:
        locks[store.import_lock(each.note.stem)] = f"{each.file} is being imported"
    with writing_to(store.journals):
        store.journals.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        for path, problem in locks.items():
            try:
                stack.enter_context(FileLock(path, blocking=False))
            except Timeout:
                raise BusyError(f"{problem}: wait for that to end") from None
        yield


def purge(store: Store, taken: list[Removal], imports: list[Import]) -> list[str]:
    """Delete all that these removals hide, and then them. Return the folders concerned."""
    shops = {each.shop.casefold() for each in taken if each.shop}
    # A shop may have been removed before, or have had another spelling.
    taken = taken + [r for r in read_removals(store).all if r.shop and r.shop.casefold() in shops]
    ids = {import_id for each in taken if each.shop for import_id in each.imports}
    whole = {file_name(each.shop): each.shop for each in taken if each.shop}
    with writing_to(store.root):
        for removal in filter(lambda each: not each.shop, taken):
            hidden = Hidden(ids=frozenset(removal.imports), stems=frozenset(removal.stems))
            for folder in removal.crawls.keys() - whole.keys():
                erase(store, folder, hidden)
        for folder, shop in whole.items():
            _delete_shop(store, folder, shop)
        delete_notes(store, [each for each in imports if each.import_id in ids])
    with changing_removals(store) as removals:
        for removal in removals:
            removal.crawls = {f: each for f, each in removal.crawls.items() if f not in whole}
        done = {each.id for each in taken}
        removals[:] = [each for each in removals if each.crawls and each.id not in done]
    return sorted({folder for each in taken for folder in each.crawls})


def delete_notes(store: Store, imports: list[Import]) -> None:
    with writing_to(store.imports):
        for each in imports:
            shutil.rmtree(store.journals / f"import-{each.note.stem}", ignore_errors=True)
            each.note.unlink(missing_ok=True)


def purge_results(store: Store) -> None:
    """Delete the earlier runs and search's indexes, which have copies of what was purged."""
    remove_earlier_runs(store)
    with writing_to(store.indexes):
        # An index has a lock beside it, and the log of queries has none.
        for lock in store.indexes.glob("*.lock"):
            with FileLock(lock):
                lock.with_suffix(".sqlite").unlink(missing_ok=True)


def _delete_shop(store: Store, folder: str, shop: str) -> None:
    # The receipt goes before the verdicts, or it would report their loss.
    for parent in (store.receipts / "verdicts", store.moves, store.columns):
        (parent / f"{folder}.json").unlink(missing_ok=True)
    (store.addresses / f"{folder}.parquet").unlink(missing_ok=True)
    # A write-ahead log goes before its database, or SQLite would replay it into the next one.
    for ending in (".sqlite", ".copies"):
        for extra in ("-wal", "-shm", ""):
            for path in _journal_files(store, folder, ending + extra):
                path.unlink()
    forget_shop(store, shop)
    forget_marks_of(store, shop)
    if own_shop(store) == shop:
        set_own_shop(store, None)
    for segment in all_segments(store, folder):
        delete_segment(segment)
    for parent in (store.rules, store.sources, store.verdicts, store.segments):
        remove_tree(parent / folder)
    delete_record(store, shop)


def _journal_files(store: Store, folder: str, ending: str) -> list[Path]:
    return list(store.journals.rglob(glob.escape(folder + ending)))
