"""Removing, restoring and purging shops and imports, for the commands and the web page alike."""

from collections.abc import Sequence

from shopsift.errors import InputError
from shopsift.importers.lists.mending import mend_lists, unmend_lists
from shopsift.records import Row
from shopsift.spark_batch.engines.factory import open_engine
from shopsift.spark_batch.revision import revise
from shopsift.store import purging
from shopsift.store.folder import Store
from shopsift.store.hiding import import_removal, shop_removal, tidy_remainders
from shopsift.store.import_list import Import, all_imports, imports_named, list_imports
from shopsift.store.migration import migrate
from shopsift.store.removals import Removal, changing_removals
from shopsift.store.shop_names import find_shop, known_names, shop_among


def remove(
    store: Store, *, shops: Sequence[str] = (), imports: Sequence[str] = (), purge: bool = False
) -> list[Row]:
    """Take shops and imports out of every result, and return a row about each.

    An import is named by its id, or by its file, which means that file's latest import. With
    `purge`, they are deleted for good. If any name is unknown, nothing changes. After a kill, the
    same call finishes the work.
    """
    migrate(store)
    known, held = known_names(store), all_imports(store)
    names = list(dict.fromkeys(shop_among(store, s, known) or find_shop(store, s) for s in shops))
    chosen = list(dict.fromkeys(_to_remove(typed, held, purge=purge) for typed in imports))
    with purging.writers_locked_out(store, names if purge else [], chosen):
        with changing_removals(store) as removals:
            taken = [shop_removal(removals, shop, held) for shop in names]
            taken += [import_removal(store, removals, each) for each in chosen]
            for removal in taken:
                removal.is_final |= purge
        for each in chosen:
            mend_lists(store, each, held)
        _bring_up_to_date(store)
        if purge:
            folders = purging.purge(store, taken, held)
            _bring_up_to_date(store, folders)
            purging.purge_results(store)
            # This comes last, or a repeat after a kill would purge the file's earlier import.
            purging.delete_notes(store, chosen)
    return _rows("purged" if purge else "removed", names, chosen)


def restore(store: Store, *, shops: Sequence[str] = (), imports: Sequence[str] = ()) -> list[Row]:
    """Put removed shops and imports back, and return a row about each."""
    migrate(store)
    known, held = known_names(store), all_imports(store)
    names = list(dict.fromkeys(shop_among(store, s, known) or find_shop(store, s) for s in shops))
    removed = list_imports(store, removed=True) if imports else []
    chosen = list(dict.fromkeys(_to_restore(typed, removed, held) for typed in imports))
    # A call that was killed may have left this undone.
    _bring_up_to_date(store)
    with changing_removals(store) as removals:
        for shop in names:
            removals.remove(_last_removal_of(shop, removals))
        for each in chosen:
            removals[:] = [r for r in removals if r.shop or each.import_id not in r.imports]
            unmend_lists(store, each)
    _bring_up_to_date(store)
    return _rows("restored", names, chosen)


def _to_remove(typed: str, held: list[Import], *, purge: bool) -> Import:
    if not (found := imports_named(typed, held)):
        raise InputError(f"the store has no import of {typed[:200]}")
    # A purge by name is for the wrong file, even if the right one has come under that name since.
    return next((each for each in found if purge and each.removed_at), found[0])


def _to_restore(typed: str, removed: list[Import], held: list[Import]) -> Import:
    if found := imports_named(typed, removed):
        return found[0]
    if (each := _to_remove(typed, held, purge=True)).removed_at and each.shops:
        raise InputError(f"{each.file} was removed with its shop: restore {each.shops[0]}")
    raise InputError(f"{each.file} is not removed")


def _last_removal_of(shop: str, removals: list[Removal]) -> Removal:
    own = [each for each in removals if each.shop == shop]
    if not own:
        raise InputError(f"the shop {shop} is not removed")
    if own[-1].is_final:
        raise InputError(f"the purge of {shop} has begun, and can only be finished")
    return own[-1]


def _bring_up_to_date(store: Store, purged: Sequence[str] = ()) -> None:
    tidy_remainders(store)
    with open_engine(None) as engine:
        revise(store, engine, purged=purged)


def _rows(action: str, shops: list[str], imports: list[Import]) -> list[Row]:
    rows: list[Row] = [{"shop": shop, "action": action} for shop in shops]
    return rows + [
        {"import_id": each.import_id, "file": each.file, "shops": each.shops, "action": action}
        for each in imports
    ]
