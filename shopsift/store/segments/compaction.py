"""Size-tiered compaction of each shop's segments, without locks. docs/store.md has the rules.

A merge counts once its commit file is written. A later compaction settles it after a grace
period, by when no reader is still using its sources and no competing merge is still being written.
Only then are the sources deleted.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice

from shopsift.errors import StoreError
from shopsift.records import MEGABYTE
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, write_json, writing_to
from shopsift.store.removals import Hidden, read_removals
from shopsift.store.runs import latest_run
from shopsift.store.segments.merging import checked_batches, merge
from shopsift.store.segments.remainders import without_hidden
from shopsift.store.segments.segment_files import Segment, SegmentListing, not_among

# The grace period is under a day, so that it has ended by the next night's job.
GRACE_SECONDS = 20 * 3600
# This many segments of one tier are merged into one of the next.
_FAN_IN = 8
# A segment of this size is not merged again.
_FULL_BYTES = 64 * MEGABYTE
# These bound a night's work for a shop, whatever has piled up.
_MAX_MERGES, _MAX_SOURCES, _MAX_BYTES = 8, 128, 256 * MEGABYTE
# Compaction stops when this many shops fail in a row, since the cause is then no damaged file.
_MAX_FAILURES = 5


def compact(store: Store) -> int:
    """Compact every shop, and return how many segments were merged into others.

    A shop with a damaged file is left as it is, and its `StoreError` is raised after the other
    shops are done.
    """
    run, read = latest_run(store), defaultdict(list)
    for name in run.manifest()["segments"] if run else ():
        read[name.rpartition("/")[0]].append(name)
    count, failures, in_a_row, removals = 0, [], 0, read_removals(store)
    for folder in listing(store.segments, "*/"):
        try:
            with writing_to(folder):
                names, hidden = read[folder.name] if run else None, removals.hidden_in(folder.name)
                count += _compact_shop(store, folder.name, names, hidden)
            in_a_row = 0
        except StoreError as error:
            failures.append(error)
            if (in_a_row := in_a_row + 1) == _MAX_FAILURES:
                break
    if failures:
        raise failures[0]
    return count


def erase(store: Store, folder: str, hidden: Hidden) -> None:
    """Delete some crawls' rows from one shop's segments, at once. It can be killed and repeated."""
    # The sources of a merge have those rows too.
    shop = _settle_now(store, folder)
    left = {each.stem: each for each in without_hidden(shop.current, hidden)}
    for segment in shop.found:
        if segment.stem and hidden.touches(segment.stems):
            if segment.stem in left:
                merge([left[segment.stem]], [])
            else:
                delete_segment(segment)
    _settle_now(store, folder)


def delete_segment(segment: Segment) -> None:
    _delete(_in_safe_order(segment))


def _settle_now(store: Store, folder: str) -> SegmentListing:
    for segment in _unsettled(SegmentListing(store, folder)):
        _mark_settled(segment)
    _sweep(SegmentListing(store, folder))
    return SegmentListing(store, folder)


def _compact_shop(store: Store, folder: str, read: list[str] | None, hidden: Hidden) -> int:
    """Settle, sweep and merge one shop's segments, and return how many were merged.

    `read` names the segments that the last run read, and is None if there has been no run.
    """
    shop = SegmentListing(store, folder)
    if _unsettled(shop) and all(_is_old(each.marker) for each in shop.merges):
        for segment in _unsettled(shop):
            _mark_settled(segment)
        # The folder is listed again: no deletion may rest on a listing from before settling.
        shop = SegmentListing(store, folder)
    if _unsettled(shop):
        return 0
    _sweep(shop)
    # A segment with removed rows stays as it is, so that its remainder need not be made again.
    current = [each for each in shop.current if not hidden.touches(each.stems)]
    # The newest crawl stays unmerged: the next one reads it, and it shows which pages are outdated.
    newest = {max((max(each.crawl_ids) for each in current), default="")}
    newer = [each for each in current if each.crawl_ids & newest]
    # Segments that the job has not read stay too, or old rows merged with them would seem new.
    kept = {*newer, *(not_among(current, read) if read is not None else ())}
    groups = list(islice(_groups([s for s in current if s not in kept]), _MAX_MERGES))
    for group in groups:
        merge(group, newer)
    return sum(map(len, groups))


def _unsettled(shop: SegmentListing) -> list[Segment]:
    return [each for each in shop.current if each.is_merged and not each.is_settled]


def _mark_settled(segment: Segment) -> None:
    """Read a merged segment back, and then allow its sources to be deleted."""
    # The merged files are about to be the only copy of their rows.
    for table in segment.tables:
        deque(checked_batches(segment, table), maxlen=0)
    write_json(segment.settled_file, {})


def _sweep(shop: SegmentListing) -> None:
    """Delete the segments that settled merges have replaced, and what killed writers left."""
    committed = set(shop.committed)
    for segment in shop.found:
        paths = _in_safe_order(segment)
        if not segment.stem:
            paths = [path for path in paths if path.name.endswith(".tmp") and _is_old(path)]
        elif segment.stem not in shop.superseded:
            # A crawl's files that lack a commit file stay, since its journal will finish them.
            is_leftover = (
                segment.is_merged and segment not in committed and all(map(_is_old, paths))
            )
            paths = paths if is_leftover else []
        _delete(paths)


def _in_safe_order(segment: Segment) -> list[StorePath]:
    """Return a segment's files in the order of deletion that keeps a kill harmless.

    Once the commit file is gone the tables count for nothing, but a `settled.json` without a commit
    file would be taken for damage.
    """
    return sorted(
        segment.listed.values(),
        key=lambda path: (path != segment.settled_file, path != segment.marker),
    )


def _delete(paths: list[StorePath]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)


def _groups(segments: list[Segment]) -> Iterator[list[Segment]]:
    """Yield the groups of segments to merge. The segments of a group are of one tier.

    A row is rewritten once for each tier, so the work grows as the logarithm of the nights.
    """
    tiers = defaultdict(list)
    for segment in segments:
        tiers[_tier(len(segment.stems))].append(segment)
    for _, tier in sorted(tiers.items()):
        group, size = list[Segment](), 0
        for segment in tier if len(tier) >= _FAN_IN else ():
            segment_size = sum(path.stat().st_size for path in segment.listed.values())
            if segment_size < _FULL_BYTES:
                group.append(segment)
                size += segment_size
            if len(group) == _MAX_SOURCES or size > _MAX_BYTES - _FULL_BYTES:
                yield group
                group, size = [], 0
        if len(group) >= _FAN_IN:
            yield group


def _tier(originals: int) -> int:
    """Return the tier of a segment that holds the rows of so many original segments."""
    return 0 if originals < _FAN_IN else 1 + _tier(originals // _FAN_IN)


def _is_old(path: StorePath) -> bool:
    """Return whether a file is older than the grace period."""
    try:
        return time.time() - path.stat().st_mtime > GRACE_SECONDS
    except FileNotFoundError:  # Another compaction has deleted it.
        return False
