"""Verification of near-duplicates: whether two pages differ only in blocks that do not matter.

What may differ depends on what else is known. An SKU or a GTIN identifies a product, and an article
stays the same article after a small edit. But on a shop's page without such a code, any word may be
a size. Resemblance is Broder's: the Jaccard similarity of two texts' shingles.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from shopsift.dedup.pages.features import Block
from shopsift.dedup.pages.signatures.fingerprints import shingles
from shopsift.dedup.pages.template import Template

_RESEMBLANCE, _RESEMBLANCE_OF_AN_EDIT = 0.9, 0.5
# An article has more than this many characters of prose for each character in links.
_PROSE_TO_LINKS = 3
# These are lengths in characters: of a label such as "Print", of a banner, and of a note such as
# one on stock.
_MAX_LABEL, _MIN_BANNER, _MAX_NOTE = 40, 60, 200
_NUMBER = re.compile(r"\d+")


def same_product(
    ours: Sequence[Block], theirs: Sequence[Block], template: Template, *, has_codes: bool
) -> bool:
    """Return whether two pages with equal offers are duplicates. `ours` is the later page."""
    if not has_codes:
        return not any(_differences(ours, theirs, lambda b: b.in_tile or _is_banner(b, template)))
    only_ours, only_theirs = _differences(
        ours, theirs, lambda b: b.in_tile or b.is_link or b in template
    )
    has_other_price = any(block.has_price for block in (*only_ours, *only_theirs))
    return not has_other_price and _length(only_ours) <= _MAX_NOTE


def same_text(
    ours: Sequence[Block], theirs: Sequence[Block], template: Template, *, in_a_shop: bool
) -> bool:
    """Return whether two pages without an offer are duplicates."""
    if not (is_article(ours, template) and is_article(theirs, template)):
        # A tile that many listings show is still what tells two of them apart.
        return not any(_differences(ours, theirs, lambda block: _is_banner(block, template)))
    if in_a_shop:
        return not any(_differences(ours, theirs, lambda b: b.is_link or _is_banner(b, template)))

    def is_boilerplate(block: Block) -> bool:
        return (
            block.is_link
            or _is_banner(block, template)
            or (block in template and not _NUMBER.search(block.text))
        )

    one, other = map(_text, _differences(ours, theirs, is_boilerplate))
    if Counter(_NUMBER.findall(one)) != Counter(_NUMBER.findall(other)):
        return False
    if _resemblance(own_text(ours, template), own_text(theirs, template)) < _RESEMBLANCE:
        return False
    # What the pages share may be a template that is not learned yet. So the rest must be a label
    # or an edit: a different text in the same place makes a different page.
    if max(len(one), len(other)) <= _MAX_LABEL and (template.is_learned or not (one and other)):
        return True
    return _resemblance(one, other) >= _RESEMBLANCE_OF_AN_EDIT


def is_article(blocks: Sequence[Block], template: Template) -> bool:
    """Return whether a page, apart from the template, is mostly prose and has no price."""
    own = [block for block in blocks if block not in template]
    links = _length([block for block in own if block.is_link])
    is_prose = _length(own) - links > _PROSE_TO_LINKS * links
    return is_prose and not any(block.has_price for block in own)


def own_blocks(blocks: Sequence[Block], template: Template) -> list[Block]:
    """Return the blocks without the template and an article's links, or all if none is left."""
    has_prose = is_article(blocks, template)
    own = [b for b in blocks if b not in template and not (has_prose and b.is_link)]
    return own or list(blocks)


def own_text(blocks: Sequence[Block], template: Template) -> str:
    return _text(own_blocks(blocks, template))


def _differences(
    ours: Sequence[Block], theirs: Sequence[Block], is_ignored: Callable[[Block], bool]
) -> tuple[list[Block], list[Block]]:
    """Return each page's blocks that the other lacks or, failing any, those that have moved."""
    one, other = ([b for b in blocks if not is_ignored(b)] for blocks in (ours, theirs))
    if [block.text for block in one] == [block.text for block in other]:
        return [], []
    counts = Counter(block.text for block in one)
    counts.subtract(block.text for block in other)
    only_ours = [b for b in one if counts[b.text] > 0]
    only_theirs = [b for b in other if counts[b.text] < 0]
    if only_ours or only_theirs:
        return only_ours, only_theirs
    # The same cells in another order are another table.
    moved = [(a, b) for a, b in zip(one, other, strict=True) if a.text != b.text]
    return [a for a, _ in moved], [b for _, b in moved]


def _is_banner(block: Block, template: Template) -> bool:
    """Return whether a block is long and in the template. A short one may be a product's size."""
    return len(block.text) >= _MIN_BANNER and not block.in_tile and block in template


def _resemblance(one: str, other: str) -> float:
    ours, theirs = shingles(one), shingles(other)
    return len(ours & theirs) / len(ours | theirs)


def _text(blocks: Sequence[Block]) -> str:
    return " ".join(block.text for block in blocks)


def _length(blocks: Sequence[Block]) -> int:
    return sum(len(block.text) for block in blocks)
