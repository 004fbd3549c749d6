"""Merging a shop's small segments into larger ones, without locks. docs/store.md has the rules.

A merge counts once its marker is written. A later compaction settles it, when no reader can still
be on its sources and no rival can be in sight, and only then are the sources deleted.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterator
from itertools import islice

from shopsift.errors import StoreError
from shopsift.records import MEGABYTE
from shopsift.store.folder import Store
from shopsift.store.fs.atomic import StorePath, listing, write_json, writing_to
from shopsift.store.runs import latest_run
from shopsift.store.segments.merging import checked_batches, merge
from shopsift.store.segments.segment_files import Segment, SegmentListing, not_among

# Under a day, so that the next night's job finds it over.
GRACE_SECONDS = 20 * 3600
# So many segments of one tier make one of the next.
_FAN = 8
_FULL_BYTES = 64 * MEGABYTE
# These bound a night's work for a shop, whatever has piled up.
_MOST_MERGES, _MOST_SOURCES, _MOST_BYTES = 8, 128, 256 * MEGABYTE
# More than a few shops' failures in a row are not a damaged file's doing.
_MOST_FAILURES = 5


def compact(store: Store) -> int:
    """Return how many segments were merged into others.

    A shop with a damaged file is left as it is, and raises `StoreError` after the others are done.
    """
    run, read = latest_run(store), defaultdict(list)
    for name in run.manifest()["segments"] if run else ():
        read[name.rpartition("/")[0]].append(name)
    count, failures, in_a_row = 0, [], 0
    for folder in listing(store.segments, "*/"):
        try:
            with writing_to(folder):
                count += _compact_shop(store, folder.name, read[folder.name] if run else None)
            in_a_row = 0
        except StoreError as error:
            failures.append(error)
            if (in_a_row := in_a_row + 1) == _MOST_FAILURES:
                break
    if failures:
        raise failures[0]
    return count


def _compact_shop(store: Store, folder: str, read: list[str] | None) -> int:
    segment_listing = SegmentListing(store, folder)
    if _unsettled(segment_listing) and all(_is_old(each.marker) for each in segment_listing.merges):
        for segment in _unsettled(segment_listing):
            _settle(segment)
        # Looked at anew: what is deleted must not rest on a listing from before the settlement.
        segment_listing = SegmentListing(store, folder)
    if _unsettled(segment_listing):
        return 0
    _sweep(segment_listing)
    # The newest crawl is what the next one reads, and it tells which pages are out of date.
    newest = {max((max(each.crawl_ids) for each in segment_listing.current), default="")}
    newer = [each for each in segment_listing.current if each.crawl_ids & newest]
    # Merged with a segment that the job has not read, old rows would be new to it again.
    kept = {*newer, *(not_among(segment_listing.current, read) if read is not None else ())}
    groups = list(
        islice(_groups([s for s in segment_listing.current if s not in kept]), _MOST_MERGES)
    )
    for group in groups:
        merge(group, newer)
    return sum(map(len, groups))


def _unsettled(segment_listing: SegmentListing) -> list[Segment]:
    return [each for each in segment_listing.current if each.is_merged and not each.is_settled]


def _settle(segment: Segment) -> None:
    # It is about to be the only copy.
    for table in segment.tables:
        deque(checked_batches(segment, table), maxlen=0)
    write_json(segment.settlement, {})


def _sweep(segment_listing: SegmentListing) -> None:
    """Delete what settled merges have replaced, and what killed writers left."""
    whole = set(segment_listing.whole)
    for segment in segment_listing.found:
        # Without its marker, what a kill leaves of the rest counts for nothing. A settlement
        # without one would be taken for damage.
        paths = sorted(
            segment.listed.values(),
            key=lambda path: (path != segment.settlement, path != segment.marker),
        )
        if not segment.stem:
            paths = [path for path in paths if path.name.endswith(".tmp") and _is_old(path)]
        elif segment.stem not in segment_listing.superseded:
            # A crawl's files without a marker are its journal's business.
            is_leftover = segment.is_merged and segment not in whole and all(map(_is_old, paths))
            paths = paths if is_leftover else []
        for path in paths:
            path.unlink(missing_ok=True)


def _groups(segments: list[Segment]) -> Iterator[list[Segment]]:
    """A row is rewritten once for each tier, so the work grows as the logarithm of the nights."""
    tiers = defaultdict(list)
    for segment in segments:
        tiers[_tier(len(segment.stems))].append(segment)
    for _, tier in sorted(tiers.items()):
        group, size = list[Segment](), 0
        for segment in tier if len(tier) >= _FAN else ():
            its_size = sum(path.stat().st_size for path in segment.listed.values())
            if its_size < _FULL_BYTES:
                group.append(segment)
                size += its_size
            if len(group) == _MOST_SOURCES or size > _MOST_BYTES - _FULL_BYTES:
                yield group
                group, size = [], 0
        if len(group) >= _FAN:
            yield group


def _tier(originals: int) -> int:
    return 0 if originals < _FAN else 1 + _tier(originals // _FAN)


def _is_old(path: StorePath) -> bool:
    try:
        return time.time() - path.stat().st_mtime > GRACE_SECONDS
    except FileNotFoundError:  # Another compaction is at it.
        return False
