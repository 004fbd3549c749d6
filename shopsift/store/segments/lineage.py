"""Which segments a merged one stands for, and which merge counts where two overlap.

Compactions take no lock, so two may merge some of the same segments. Every reader settles that
from the markers alone, and all come to the same answer.
"""

from collections.abc import Container, Iterator, Mapping

# A merge's sources by name: for a crawl's segment its `last_row`, for a merged one its own sources.
Lineage = Mapping[str, "int | Lineage"]


def originals(lineage: Lineage) -> dict[str, int]:
    """The crawls' own segments, each with its `last_row`."""
    return {name: each for name, each in _walk(lineage) if isinstance(each, int)}


def is_covered(lineage: Lineage, known: Container[str]) -> bool:
    """Whether the `known` segments have all of its rows."""
    return all(
        name in known or (not isinstance(each, int) and is_covered(each, known))
        for name, each in lineage.items()
    )


def superseded(merges: Mapping[str, Lineage], settled: Container[str]) -> set[str]:
    """The names that no longer count: the sources of merges that hold, and merges that lost.

    Of two merges that share a source the older holds, unless only the other is settled: a settled
    one's sources may be gone.
    """
    # Only a settled merge is merged again, and it keeps its claim after its marker is deleted.
    inner = {
        name: each
        for lineage in merges.values()
        for name, each in _walk(lineage)
        if not isinstance(each, int)
    }
    claims, out = {**merges, **inner}, set[str]()
    for name in sorted(claims, key=lambda name: (name not in settled and name not in inner, name)):
        out.update(claims[name] if out.isdisjoint(claims[name]) else [name])
    return out


def _walk(lineage: Lineage) -> Iterator[tuple[str, "int | Lineage"]]:
    for name, each in lineage.items():
        yield name, each
        if not isinstance(each, int):
            yield from _walk(each)
