"""A shop's template, or boilerplate: the blocks of text that its different pages repeat."""

from collections.abc import Iterable

from shopsift.dedup.pages.features import Block

_MIN_PAGES = 4
_CAPACITY = 10_000


class Template:
    """The blocks that `_MIN_PAGES` pages with different names have had.

    It is not stored, so each command learns it anew. Two pages are always compared under its latest
    state.
    """

    def __init__(self) -> None:
        # This maps a block's hash to the hashed names of the first few pages that had it.
        self._pages: dict[int, tuple[int, ...]] = {}
        self._names: set[int] = set()

    def learn(self, name: str, blocks: Iterable[Block]) -> None:
        """Count a page's blocks.

        Pages with one name count once, so that copies of an article do not make its text template.
        """
        page = hash(name)
        if not self.is_learned:
            self._names.add(page)
        for block in blocks:
            pages = self._pages.get(hash(block.text), ())
            # A price says what a page offers, however many pages show it.
            if len(pages) < _MIN_PAGES and page not in pages and not block.has_price:
                self._pages[hash(block.text)] = (*pages, page)
        # Over capacity, the rarest blocks are forgotten until at most half of it is used.
        for least in range(2, _MIN_PAGES + 2):
            if len(self._pages) > (_CAPACITY if least == 2 else _CAPACITY // 2):
                self._pages = {h: pages for h, pages in self._pages.items() if len(pages) >= least}
            else:
                break

    def __contains__(self, block: Block) -> bool:
        return len(self._pages.get(hash(block.text), ())) >= _MIN_PAGES

    @property
    def is_learned(self) -> bool:
        """Whether enough different pages have been seen for any block to be recognised."""
        return len(self._names) >= _MIN_PAGES

    @property
    def size(self) -> int:
        """An estimate of the bytes that the template takes."""
        return 160 * len(self._pages)
