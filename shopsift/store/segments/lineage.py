"""Which segments a merged one replaces, and which merge counts where two overlap.

Compactions take no lock, so two may merge some of the same segments. Every reader resolves that
from the same listed files, and so all come to the same answer.
"""

from collections.abc import Container, Iterator, Mapping

# A lineage maps the stem of each of a merge's sources to its `last_row` if a crawl wrote it, and
# to its own lineage if it was a merge too.
Lineage = Mapping[str, "int | Lineage"]


def originals(lineage: Lineage) -> dict[str, int]:
    """Return the original segments, which crawls wrote, each with its `last_row`."""
    return {name: each for name, each in _walk(lineage) if isinstance(each, int)}


def is_covered(lineage: Lineage, known: Container[str]) -> bool:
    """Return whether the `known` segments hold all rows of the segments in a lineage."""
    return all(
        name in known or (not isinstance(each, int) and is_covered(each, known))
        for name, each in lineage.items()
    )


def superseded(merges: Mapping[str, Lineage], settled: Container[str]) -> set[str]:
    """Return the stems that no longer count: the sources of winning merges, and losing merges.

    Of two merges that share a source the older wins, unless only the other is settled: a
    settled merge's sources may be gone.
    """
    # Only a settled merge is merged again. It keeps its claim on its sources after its own
    # commit file is deleted.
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
    """Yield every source in a lineage, at any depth."""
    for name, each in lineage.items():
        yield name, each
        if not isinstance(each, int):
            yield from _walk(each)
