"""A shop's template: the blocks of text that its different pages repeat."""

from collections.abc import Iterable

from shopsift.dedup.pages.features import Block

_LEAST_PAGES = 4
_CAPACITY = 10_000


class Template:
    """It is learned anew by each command. Pages are always compared under its latest state."""

    def __init__(self) -> None:
        # A block's hash -> the names of the first few pages that had it.
        self._pages: dict[int, tuple[int, ...]] = {}
        self._names: set[int] = set()

    def learn(self, name: str, blocks: Iterable[Block]) -> None:
        """Pages of one name count once, so that an article's own copies make no template of it."""
        page = hash(name)
        if not self.is_learned:
            self._names.add(page)
        for block in blocks:
            pages = self._pages.get(hash(block.text), ())
            # A price says what a page offers, however many pages show it.
            if len(pages) < _LEAST_PAGES and page not in pages and not block.has_price:
                self._pages[hash(block.text)] = (*pages, page)
        for least in range(2, _LEAST_PAGES + 2):
            if len(self._pages) > (_CAPACITY if least == 2 else _CAPACITY // 2):
                self._pages = {h: pages for h, pages in self._pages.items() if len(pages) >= least}
            else:
                break

    def __contains__(self, block: Block) -> bool:
        return len(self._pages.get(hash(block.text), ())) >= _LEAST_PAGES

    @property
    def is_learned(self) -> bool:
        return len(self._names) >= _LEAST_PAGES

    @property
    def size(self) -> int:
        """About how many bytes it takes."""
        return 160 * len(self._pages)
