"""The shop of a file that names none: the one that earlier files of its name belong to."""

from itertools import groupby
from pathlib import Path

from shopsift.errors import InputError
from shopsift.importers.formats import is_html_name
from shopsift.importers.lists.file_names import stem_of, undated
from shopsift.importers.staging import Staged
from shopsift.records import LIST_SOURCE
from shopsift.store.folder import Store
from shopsift.store.own_shop import own_shop
from shopsift.store.parquet import read_batches
from shopsift.store.previous_offers import has_source
from shopsift.store.segments.segment_files import Segment, committed, files_of

# Two files are one shop's if the smaller has this share of its offers in the other.
_SHARED = 0.5


def shops_of_file(store: Store, path: Path, list_name: str, staged: Staged) -> list[str]:
    """Return the shop of the staged offers that have none, and then its former names.

    In doubt, raise `InputError`.
    """
    stem = stem_of(path)
    name = undated(stem)
    if is_html_name(path):
        # Two pages of a shop have no offers in common, so there is nothing to compare.
        return [stem if committed(store, stem) else name or stem]
    if "/" in list_name:
        raise InputError("another folder has a file of its name: import each with its own --shop")
    namesakes = _shops_named(store, name)
    # A store of format 1 has a shop for each dated name. The latest of them goes on.
    latest_first = sorted(
        namesakes, key=lambda shop: (shop == name, namesakes[shop][-1].stems[-1]), reverse=True
    )
    if alike := [shop for shop in latest_first if _looks_like(staged, namesakes[shop])]:
        return alike
    if namesakes:
        raise InputError(
            f"its offers are not those of {max(namesakes)}, which a file of its name gave: "
            "say whose they are with --shop"
        )
    if mine := _own_shop_of(store, list_name, staged):
        return [mine]
    if not name:
        raise InputError("its name is only a date: say whose offers it has with --shop")
    return [name]


def _own_shop_of(store: Store, list_name: str, staged: Staged) -> str | None:
    """Return the own shop if this is its list, which would otherwise become a rival of it."""
    segments = committed(store, mine) if (mine := own_shop(store)) else []
    if not (_has_lists(segments) and _looks_like(staged, segments)):
        return None
    if not any(has_source(each, f"{LIST_SOURCE}:{list_name}".__eq__) for each in segments[::-1]):
        raise InputError(
            f"its offers are like those of your shop {mine}: say whose they are with --shop"
        )
    return mine


def _shops_named(store: Store, name: str) -> dict[str, list[Segment]]:
    """Return the segments of each shop that has this name, but for dates and letter case."""
    found = {}
    for _, group in groupby(committed(store), lambda each: each.name.partition("/")[0]):
        segments = list(group)
        for path in next(filter(None, (files_of([s], "observations") for s in segments)), []):
            shop = next(read_batches(path, 1, ["shop"]))["shop"][0].as_py()
            if undated(shop).casefold() == name.casefold():
                found[shop] = segments
    return found


def _has_lists(segments: list[Segment]) -> bool:
    return any(has_source(s, lambda each: each.startswith(LIST_SOURCE)) for s in segments[::-1])


def _looks_like(staged: Staged, segments: list[Segment]) -> bool:
    if not _has_lists(segments):
        return True  # The shop was crawled, so the file is named after its host.
    batches = (
        batch
        for path in files_of(segments, "aliases")
        for batch in read_batches(path, columns=["name", "sku"])
    )
    return staged.overlap_with(batches) >= _SHARED
