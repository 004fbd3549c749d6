"""Working out what a removal hides, and starting a removed shop anew."""

from shopsift.errors import InputError
from shopsift.store.folder import Store, file_name, origin_id
from shopsift.store.fs.atomic import listing, remove_tree
from shopsift.store.import_list import Import
from shopsift.store.parquet import read_batches
from shopsift.store.removals import Removal, Removals, changing_removals, read_removals
from shopsift.store.segments.segment_files import SegmentListing, committed


def shop_removal(removals: list[Removal], shop: str, imports: list[Import]) -> Removal:
    """Return the removal of a shop, which is added to the list unless it is there."""
    for removal in removals:
        if removal.shop == shop and removal.hides_whole_shop:
            return removal
    removals.append(removal := Removal(shop=shop, crawls={file_name(shop): None}))
    is_removed = Removals(removals).has_shop
    removal.imports = [
        each.import_id
        for each in imports
        if shop in each.shops and all(map(is_removed, each.shops))
    ]
    return removal


def import_removal(store: Store, removals: list[Removal], imported: Import) -> Removal:
    """Return the removal of an import, which is added to the list unless it is there."""
    ids, folders = [imported.import_id], list(map(file_name, imported.shops))
    for removal in removals:
        if not removal.shop and removal.imports == ids:
            return removal
    # A list that is imported out of order records absences in the name of a later version.
    stems = [
        segment.stems[-1]
        for folder in folders
        for segment in SegmentListing(store, folder).current
        if segment.stems[-1] > ids[0] and segment.has("absences")
        for batch in read_batches(segment.file("absences"), columns=["crawl_id"])
        if ids[0] in map(origin_id, batch["crawl_id"].unique().to_pylist())
    ]
    removals.append(Removal(imports=ids, crawls=dict.fromkeys(folders, ids), stems=stems))
    return removals[-1]


def start_anew(store: Store, shops: list[str]) -> list[str]:
    """Let what is stored of the shops count again if all are removed, and return them if so.

    What the store had of them until now stays removed, until it is restored. Among other shops, as
    in a list that is crawled every night, naming a removed one is no wish to have it back.
    """
    if not shops or not all(map(read_removals(store).has_shop, shops)):
        return []
    with changing_removals(store) as removals:
        for removal in removals:
            if removal.shop in shops and removal.hides_whole_shop:
                if removal.is_final:
                    raise InputError(f"the purge of {removal.shop} was stopped: finish it first")
                folder = file_name(removal.shop)
                names = [path.stem for path in listing(store.verdicts / folder, "*.json")]
                names += [s for each in SegmentListing(store, folder).found for s in each.stems]
                removal.crawls[folder] = sorted(set(map(origin_id, filter(None, names))))
                # The crawler's memory is of offers that are now hidden.
                remove_tree(store.sources / folder)
    return shops


def tidy_remainders(store: Store) -> None:
    """Delete the remainders of earlier removals, and make those that are needed now."""
    digests = read_removals(store).digests
    for folder in listing(store.remainders, "*/"):
        for each in listing(folder, "*/"):
            if digests.get(folder.name) != each.name:
                remove_tree(each)
        if folder.name not in digests:
            remove_tree(folder)
    # No reader should have to write them, as it may not be allowed to.
    committed(store)
