"""Reads an XML feed in bounded memory, even if it is not well formed.

Shops fill text templates to make their feeds, so a bare `&`, an HTML entity, a control character,
raw HTML and an undeclared prefix are all common. A conforming parser stops at each of them, and
libxml2's recovery drops the text around them and closes a price that is cut off. No entity is ever
expanded here, and nothing outside the file is opened.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

from shopsift.errors import InputError
from shopsift.extract.values.text import without_entities
from shopsift.importers.feeds.tree import TEXT, Node, TreeBuilder
from shopsift.importers.opening import MAX_LINE, Source
from shopsift.records import MEGABYTE

MAX_DEPTH = 256
_CHUNK = 256 * 1024
_PREFIX, _NAME = r"(?:[^\W\d][\w.-]*+:)?+", r"[^\W\d][\w.-]*+"
_QUOTED = r"""  "(?:[^"<]++|<(?![^\W\d]|[/!?]))*+" | '[^'<]*+'  """
# A section that the text ends in matches too, so that nothing inside it is taken for a tag.
_TOKEN = re.compile(
    rf"""<(?:
        (?P<whole>{_PREFIX}(?P<tag>{_NAME}))
            (?: >(?P<leaf>[^<]*+)</(?P=whole)>
              | (?P<attributes>\s[^<>=]*+=(?:(?:{_QUOTED}|[^<>"']++)*+|[^<>]*+)|\s*+/?)> )
        | /{_PREFIX}(?P<end>{_NAME})\s*+>
        | !\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)
        | !--.*?(?:-->|\Z) | \?[^<>]*+> | !(?P<declaration>[A-Za-z]++)[^<>]*+>?
    )""",
    re.VERBOSE | re.DOTALL,
)
# Most of a feed is runs of elements that have only a text, and such a run is read at once.
_SPACE, _ASCII_NAME = r"[ \t\r\n]*+", r"[A-Za-z_][0-9A-Za-z_.-]*+"
_TAG = rf"{_ASCII_NAME}(?::{_ASCII_NAME})?+"
_LEAVES = rf"(?:{_SPACE}<(?P<leaf>{_TAG})>(?:<!\[CDATA\[[^\]]*+\]\]>|[^<]*+)</(?P=leaf)>){{2,100}}"
_RUN = re.compile(_LEAVES)
_FLAT_RECORD = re.compile(
    rf"{_SPACE}<(?P<tag>(?![bBhH][rR]>){_ASCII_NAME})>(?P<run>{_LEAVES}){_SPACE}</(?P=tag)>"
)
_IN_A_RUN = re.compile(r"<(?:[^:>]++:)?+([^>]++)>(?:<!\[CDATA\[([^\]]*+)\]\]>|([^<]*+))</")
# A quote ends a value only before the next attribute, since names have inches in them.
_ATTRIBUTE = re.compile(
    rf"""\s({_PREFIX})({_NAME})\s*+=\s*+
    (?:(["'])(.*?)\3(?=\s*+(?:/?\Z|{_PREFIX}{_NAME}\s*+=)) | ([^\s"']++))""",
    re.VERBOSE | re.DOTALL,
)
_DECLARED_ENCODING = re.compile(r"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-?8)([\w.:-]+)""", re.I)
_HTML = re.compile(r"a|[biup]|br|div|em|font|h[1-6r]|img|li|[ou]l|span|strong|su[bp]|table", re.I)
_PROSE = re.compile(r"desc|summary|content|body|kirjeldus|opis|name|title|nimetus", re.IGNORECASE)
# The texts that have entities are mostly categories and brands, which repeat.
_unescaped = lru_cache(maxsize=32)(without_entities)


def xml_pieces(source: Source, encoding: str | None) -> Iterator[Node]:
    """Yield the document in pieces. Damage is raised after what came before it."""
    # The encoding that a document declares counts, unless it is UTF-8, which templates always say.
    if declared := _DECLARED_ENCODING.match(source.start(200).decode("latin-1")):
        encoding = source.believable_encoding(declared[1]) or encoding
    reader = _Reader()
    with source.text(encoding) as file:
        try:
            yield from reader.read(file)
        except InputError:
            yield reader.tree.rest()
            raise
        yield reader.tree.rest()


@dataclass(slots=True)
class _Element:
    # This is in lower case, since an end tag may be spelt otherwise than its start tag.
    tag: str
    node: Node
    texts: list[str]
    has_children: bool = False
    # This is true if the tags in it are a part of its text.
    has_markup: bool = False


class _Reader:
    def __init__(self) -> None:
        self.tree = TreeBuilder()
        self._open = [_Element("", Node(), [])]
        # This is the number of the line at the place up to which the text has been counted.
        self._line, self._counted = 1, 0

    def read(self, file: IO[str]) -> Iterator[Node]:
        text, has_ended = "", False
        while not has_ended:
            more = file.read(_CHUNK)
            text, has_ended, done, self._counted = text + more, not more, 0, 0
            while (end := self._advance(text, done, has_ended=has_ended)) is not None:
                done = end
                if self.tree.is_full:
                    yield self.tree.piece()
            self._count_lines(text, done)
            if len(text := text[done:]) > MAX_LINE:
                raise InputError(f"it has a text of more than {MAX_LINE // MEGABYTE} MB")
        if len(self._open) > 1:
            raise InputError(f"it is cut off in <{self._open[-1].tag[:40]}>, at line {self._line}")

    def _advance(self, text: str, done: int, *, has_ended: bool) -> int | None:
        """Take what comes after `done`, and return where it ends, or None if it is not whole."""
        if end := self._take_at_once(text, done):
            return end
        if not (token := _TOKEN.search(text, done)) or (token.end() == len(text) and not has_ended):
            return None
        if token.start() > done:
            self._add_text(without_entities(text[done : token.start()]))
        if token["attributes"] is not None:
            self._count_lines(text, token.start())
        self._take(token)
        return token.end()

    def _take_at_once(self, text: str, start: int) -> int | None:
        """Take a run of plain children, or a record that is only such a run. Return its end."""
        element = self._open[-1]
        if element.has_children and (record := _FLAT_RECORD.match(text, start)):
            tag, texts = record["tag"], _texts_in(record["run"])
            if not _is_markup(tag.lower(), texts[0][0], False):
                self._count_lines(text, record.start("tag"))
                self.tree.add_record(tag, texts, record.end() - start).line = self._line
                return record.end()
        elif not element.has_markup and (run := _RUN.match(text, start)):
            texts = _texts_in(run[0])
            if element.has_children or not _begins_markup(element, texts[0][0]):
                element.has_children = True
                self.tree.add_texts(texts, run.end() - start)
                return run.end()
        return None

    def _count_lines(self, text: str, end: int) -> None:
        self._line += text.count("\n", self._counted, end)
        self._counted = end

    def _take(self, token: re.Match[str]) -> None:
        tag, leaf, attributes, end = token.group("tag", "leaf", "attributes", "end")
        element = self._open[-1]
        if tag and not element.has_children and not element.has_markup:
            element.has_markup = _begins_markup(element, tag)
            element.has_children = not element.has_markup
        if end:
            self._end(end.lower(), token[0])
        elif tag and element.has_markup:
            self._add_text(without_entities(token[0]))
        elif leaf is not None:
            self.tree.add(tag, without_entities(leaf).strip())
        elif tag:
            self._start(tag, attributes)
        elif token["data"]:
            self._add_text(token["data"])
        elif token["declaration"] == "ENTITY":
            raise InputError("it declares XML entities, which are not read")

    def _add_text(self, text: str) -> None:
        element = self._open[-1]
        is_layout = element.has_children and text.isspace()
        if not is_layout and len(element.texts) < 10_000:
            element.texts.append(text)

    def _start(self, tag: str, attributes: str) -> None:
        node = Node()
        node.line = self._line
        for prefix, name, _, quoted, bare in _ATTRIBUTE.findall(attributes.removesuffix("/")):
            if "xmlns" not in (name, prefix[:-1]) and prefix != "xsi:":
                node[name] = without_entities(quoted or bare).strip()
        self.tree.open(tag, node)
        self._open.append(_Element(tag.lower(), node, []))
        if self.tree.depth > MAX_DEPTH:
            raise InputError(f"its elements are nested past the depth of {MAX_DEPTH}")
        if attributes.endswith("/") or tag.lower() in ("br", "hr"):
            self._close()

    def _end(self, tag: str, written: str) -> None:
        if self._open[-1].tag != tag:
            if not any(each.tag == tag for each in self._open):
                return self._add_text(written) if self._open[-1].has_markup else None
            while (unclosed := self._open[-1]).tag != tag:
                if not _HTML.fullmatch(unclosed.tag):
                    damage = unclosed.node.damage or f"its <{unclosed.tag[:40]}> is not closed"
                    unclosed.node.damage = self._open[-2].node.damage = damage
                self._close()
        return self._close()

    def _close(self) -> None:
        element, (key, node) = self._open.pop(), self.tree.close()
        text = "".join(element.texts).strip()
        if node and text:
            node[TEXT] = text
        self.tree.add(key, node or text)


def _texts_in(run: str) -> list[tuple[str, str]]:
    """Return the tag and the text of each element in a run."""
    return [
        (tag, (_unescaped(leaf) if "&" in leaf else leaf or data).strip())
        for tag, data, leaf in _IN_A_RUN.findall(run)
    ]


def _begins_markup(element: _Element, tag: str) -> bool:
    """Return whether an element's first tag is a part of its text, as in a description's HTML."""
    return _is_markup(element.tag, tag, any(map(str.strip, element.texts)))


@lru_cache(maxsize=1024)
def _is_markup(parent: str, tag: str, has_text: bool) -> bool:
    is_html, is_prose = bool(_HTML.fullmatch(tag)), bool(_PROSE.search(parent))
    return (is_prose and (has_text or is_html)) or (has_text and is_html and bool(parent))
