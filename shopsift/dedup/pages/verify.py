"""Whether the blocks in which two pages differ leave them the same page.

What may differ depends on what else is known. An SKU or a GTIN vouches for a product, and an
article bears an edit; but where things are sold and nothing vouches, any word may be a size.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from shopsift.dedup.pages.features import Block
from shopsift.dedup.pages.signatures.fingerprints import shingles
from shopsift.dedup.pages.template import Template

_RESEMBLANCE, _RESEMBLANCE_OF_AN_EDIT = 0.9, 0.5
# In an article, prose outweighs links this many times.
_PROSE_TO_LINKS = 3
# In characters: a label, such as "Print"; the least that is a banner; a note, such as one on stock.
_LABEL, _BANNER, _NOTE = 40, 60, 200
_NUMBER = re.compile(r"\d+")


def same_product(
    ours: Sequence[Block], theirs: Sequence[Block], template: Template, *, has_codes: bool
) -> bool:
    """For pages whose offers are equal."""
    if not has_codes:
        return not any(_differences(ours, theirs, lambda b: b.in_tile or _is_banner(b, template)))
    further, missing = _differences(ours, theirs, lambda b: b.in_tile or b.is_link or b in template)
    has_other_price = any(block.has_price for block in (*further, *missing))
    return not has_other_price and _length(further) <= _NOTE


def same_text(
    ours: Sequence[Block], theirs: Sequence[Block], template: Template, *, in_a_shop: bool
) -> bool:
    """For pages without an offer."""
    if not (is_article(ours, template) and is_article(theirs, template)):
        # A tile that many listings show is still what tells two of them apart.
        return not any(_differences(ours, theirs, lambda block: _is_banner(block, template)))
    if in_a_shop:
        return not any(_differences(ours, theirs, lambda b: b.is_link or _is_banner(b, template)))

    def is_furniture(block: Block) -> bool:
        return (
            block.is_link
            or _is_banner(block, template)
            or (block in template and not _NUMBER.search(block.text))
        )

    one, other = map(_text, _differences(ours, theirs, is_furniture))
    if Counter(_NUMBER.findall(one)) != Counter(_NUMBER.findall(other)):
        return False
    if _resemblance(own_text(ours, template), own_text(theirs, template)) < _RESEMBLANCE:
        return False
    # What they share may be a template that is not learned yet. So the rest must be a label or an
    # edit; another text in the same place is another page.
    if max(len(one), len(other)) <= _LABEL and (template.is_learned or not (one and other)):
        return True
    return _resemblance(one, other) >= _RESEMBLANCE_OF_AN_EDIT


def is_article(blocks: Sequence[Block], template: Template) -> bool:
    own = [block for block in blocks if block not in template]
    links = _length([block for block in own if block.is_link])
    is_prose = _length(own) - links > _PROSE_TO_LINKS * links
    return is_prose and not any(block.has_price for block in own)


def own_blocks(blocks: Sequence[Block], template: Template) -> list[Block]:
    """Without the template; and an article's without its links."""
    has_prose = is_article(blocks, template)
    own = [b for b in blocks if b not in template and not (has_prose and b.is_link)]
    return own or list(blocks)


def own_text(blocks: Sequence[Block], template: Template) -> str:
    return _text(own_blocks(blocks, template))


def _differences(
    ours: Sequence[Block], theirs: Sequence[Block], is_ignored: Callable[[Block], bool]
) -> tuple[list[Block], list[Block]]:
    """The blocks of each that the other has not."""
    one, other = ([b for b in blocks if not is_ignored(b)] for blocks in (ours, theirs))
    if [block.text for block in one] == [block.text for block in other]:
        return [], []
    counts = Counter(block.text for block in one)
    counts.subtract(block.text for block in other)
    further, missing = (
        [b for b in one if counts[b.text] > 0],
        [b for b in other if counts[b.text] < 0],
    )
    # The same cells in another order are another table.
    moved = [pair for pair in zip(one, other, strict=False) if pair[0].text != pair[1].text]
    return (
        (further, missing) if further or missing else ([a for a, _ in moved], [b for _, b in moved])
    )


def _is_banner(block: Block, template: Template) -> bool:
    """A short block that many pages have may still be one's size or flavour."""
    return len(block.text) >= _BANNER and not block.in_tile and block in template


def _resemblance(one: str, other: str) -> float:
    ours, theirs = shingles(one), shingles(other)
    return len(ours & theirs) / len(ours | theirs)


def _text(blocks: Sequence[Block]) -> str:
    return " ".join(block.text for block in blocks)


def _length(blocks: Sequence[Block]) -> int:
    return sum(len(block.text) for block in blocks)
