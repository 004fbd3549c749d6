"""Whether two pages' own texts are the same, but for what changes with every visit."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from shopsift.dedup.pages.fingerprints import shingles
from shopsift.dedup.pages.sample import Block, Sample
from shopsift.dedup.pages.template import Template
from shopsift.dedup.products.names import colours_in
from shopsift.dedup.urls.shapes import address_of

_RESEMBLANCE, _EDITED = 0.9, 0.5
_FEW_WORDS = 40
# In an article, prose outweighs links this many times.
_PROSE_TO_LINKS = 3
_LONGEST_APOLOGY = 600
_NUMBER = re.compile(r"\d+")
_COUNTED = (
    r"(?:views?|viewed|visit(?:or)?s?|reads|likes|shares|comments?|online|vaata\w+|vaadatud|loetud"
    r"|külast\w+|kommentaar\w*|просмотр\w*|посетител\w+|комментари\w+)"
)
_PASSING = re.compile(
    rf"""\b\d\d?:\d\d(?::\d\d)?\b | \b(?=[a-f]*\d)[\da-f]{{12,}}\b(?<!\d{{12}})
    | \d[\d ,.]*\ ?{_COUNTED}\b | \b{_COUNTED}[:( ]+\d[\d ,.]*
    | \d[\d.,]*\ \w+\ (?:ago|tagasi|назад)\b | \b(?:generated|rendered)\ in\ [\d.,]+""",
    re.IGNORECASE | re.VERBOSE,
)
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d(?:T[\d:]+)?|\b\d\d?[./]\d\d?[./]\d{4}\b")
_NOT_FOUND = re.compile(
    r"""^\W*404\W*$ | (?:error|viga|ошибка)\W+404 | \b404\W+(?:error|viga|ошибка|not\ found)
    | \b(?:page|product|article)\b[^.!?]{0,80}?
      (?: n[o’']t\ (?:be\ )?found | does\ ?n[o’']t\ exist )
    | \b(?:leh(?:te|t|ekülge?)|toodet)\b[^.!?]{0,80}?(?:ei\ leitud|ei\ ole\ olemas|ei\ eksisteeri)
    | \b(?:страниц[аы]|товар)\b[^.!?]{0,80}?(?:не\ найдена?\b|не\ существует)""",
    re.IGNORECASE | re.VERBOSE,
)


class OwnText(NamedTuple):
    """A page without an offer, less its shop's template and its clocks and counters."""

    texts: list[str]
    # Whether it is a listing or sells something, so that every word of it may matter.
    is_strict: bool

    @classmethod
    def of(cls, blocks: Sequence[Block], template: Template) -> "OwnText":
        own = [block for block in blocks if block not in template]
        links = sum(len(block.text) for block in own if block.is_link)
        prose = [block.text for block in own if not block.is_link]
        if any(block.has_price for block in own) or sum(map(len, prose)) <= _PROSE_TO_LINKS * links:
            # A tile that many listings show is still what tells two of them apart.
            kept = (block.text for block in blocks if block.is_link or block not in template)
            return cls(_steady(kept), True)
        return cls([_DATE.sub("", text) for text in _steady(prose)], False)

    def repeats(self, other: "OwnText") -> bool:
        if self.is_strict or other.is_strict:
            return self.texts == other.texts
        ours, theirs = " ".join(self.texts), " ".join(other.texts)
        if Counter(_NUMBER.findall(ours)) != Counter(_NUMBER.findall(theirs)):
            return False
        if _resemblance(ours, theirs) < _RESEMBLANCE:
            return False
        # What they share may be a template that is not learned yet. So the rest must be an edit,
        # or a few words more; another text in the same place is another page.
        only_ours = " ".join(text for text in self.texts if text not in other.texts)
        only_theirs = " ".join(text for text in other.texts if text not in self.texts)
        if only_ours and only_theirs:
            return _resemblance(only_ours, only_theirs) >= _EDITED
        return len(only_ours + only_theirs) <= _FEW_WORDS


def shows_the_same_product(page: Sample, earlier_text: str) -> bool:
    """For a page whose offers equal an earlier one's: whether it says nothing more."""
    prose = _steady(block.text for block in page.blocks() if not block.is_link)
    earlier = _PASSING.sub("", earlier_text)
    # Blocks and main text space their inline parts differently, so spaces are left out.
    packed = "".join(earlier.split())
    further = " ".join(text for text in prose if "".join(text.split()) not in packed)
    if not page.has_codes:
        # A name and a price may be shared. Then a size or a colour is all that differs.
        return not (_NUMBER.search(further) or colours_in(further)) and _is_slight(further, prose)
    return _is_slight(further, prose, allowed=200)


def is_soft_404(page: Sample, blocks: Sequence[Block], template: Template) -> bool:
    """Whether a page says, in few words, that there is no such page."""
    prose = [block for block in blocks if not (block.is_link or block.has_price)]
    if sum(len(block.text) for block in prose if block not in template) > _LONGEST_APOLOGY:
        return False
    path = unquote(address_of(page.key).path)
    texts = [page.title, *page.headings, *(block.text for block in prose[:3])]
    return any(_NOT_FOUND.search(text[:300].replace(path, " ")) for text in texts)


def _resemblance(one: str, other: str) -> float:
    ours, theirs = shingles(one), shingles(other)
    return len(ours & theirs) / len(ours | theirs)


def _is_slight(further: str, prose: list[str], allowed: int = 0) -> bool:
    return len(further) <= max((1 - _RESEMBLANCE) * sum(map(len, prose)), allowed)


def _steady(texts: Iterable[str]) -> list[str]:
    return [_PASSING.sub("", text) if _NUMBER.search(text) else text for text in texts]
