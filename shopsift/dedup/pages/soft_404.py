"""Detection of soft 404s: pages that have the status 200 and say that there is no such page."""

import re

from shopsift.dedup.pages.features import PageFeatures

_NEGATION = re.compile(r"\b(?:404|not|nothing|cannot|t|ei|pole|не|нет)\b")
_PAGE = re.compile(r"\b(?:page|url|leh\w+|страниц\w+)\b")
# A negative sentence that has only these words can mean nothing but "not found".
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
_URL = re.compile(r"(?<!\w)(?:https?:)?/\S*\w/?")
_WORD = re.compile(r"\w+")
_FIRST_BLOCKS = 4


def is_soft_404(page: PageFeatures) -> bool:
    """Return whether the title, a heading or the opening text says that the page was not found."""
    if any(_says_not_found(text) for text in (page.title, *page.headings)):
        return True
    # An empty listing also says "nothing found" in its text, so there the word "page" is needed.
    prose = [block.text for block in page.blocks if not block.is_link][:_FIRST_BLOCKS]
    says_so = any(_PAGE.search(text.lower()) and _says_not_found(text) for text in prose)
    return says_so and not any(block.has_price for block in page.blocks)


def _says_not_found(text: str) -> bool:
    """Return whether the text's first negative sentence says "not found" and nothing else."""
    text = _URL.sub(" ", text[:300])
    sentence = max(_SENTENCE_END.split(text.lower()), key=lambda each: bool(_NEGATION.search(each)))
    words = _WORD.findall(sentence)
    if len(words) == 1:
        # Neither the title "Peugeot - 404" nor the brand Nothing is an error message.
        return text.strip() == "404"
    return bool(_NEGATION.search(sentence)) and all(map(_VOCABULARY.fullmatch, words))
