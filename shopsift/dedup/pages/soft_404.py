"""Soft 404s: pages that answer 200 and say that there is no such page."""

import re

from shopsift.dedup.pages.features import PageFeatures

_DENIAL = re.compile(r"\b(?:404|not|nothing|cannot|t|ei|pole|не|нет)\b")
_PAGE = re.compile(r"\b(?:page|url|leh\w+|страниц\w+)\b")
# A sentence that has only these words can be about nothing else.
_VOCABULARY = re.compile(
    r"""404|error|oops|sorry|we|the|this|that|page|url|product|you|your|are|were|is|was|looking|for
    |requested|could|couldn|can|cannot|does|doesn|t|re|not|nothing|be|find|found|exist|on|server
    |viga|vabandust|kahjuks|seda|sellist|otsitud|otsitavat|soovitud|leht|lehte|lehekülg|lehekülge
    |toodet|ei|pole|ole|olemas|leitud|leidu|eksisteeri
    |ошибка|извините|к|сожалению|эта|такой|запрашиваемая|страница|страницы|товар|не|нет|найдена
    |найден|существует""",
    re.VERBOSE,
)
_SENTENCE_END = re.compile(r"[.!?|] | [-–—] ")
_ADDRESS = re.compile(r"(?<!\w)(?:https?:)?/\S*\w/?")
_WORD = re.compile(r"\w+")
_FIRST_BLOCKS = 4


def is_soft_404(page: PageFeatures) -> bool:
    if any(_is_apology(text) for text in (page.title, *page.headings)):
        return True
    # Under a heading that says nothing, an empty listing apologises too, but not for its page.
    prose = [block.text for block in page.blocks if not block.is_link][:_FIRST_BLOCKS]
    says_so = any(_PAGE.search(text.lower()) and _is_apology(text) for text in prose)
    return says_so and not any(block.has_price for block in page.blocks)


def _is_apology(text: str) -> bool:
    text = _ADDRESS.sub(" ", text[:300])
    sentence = max(_SENTENCE_END.split(text.lower()), key=lambda each: bool(_DENIAL.search(each)))
    words = _WORD.findall(sentence)
    if len(words) == 1:
        return text.strip() == "404"  # Not the title "Peugeot - 404", nor the brand Nothing.
    return bool(_DENIAL.search(sentence)) and all(map(_VOCABULARY.fullmatch, words))
