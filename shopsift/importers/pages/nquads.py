"""Reads offers from N-Quads, as Any23 and Web Data Commons write them.

Each quad's graph is the URL of the page that it was extracted from.
"""

import pickle
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import groupby, starmap
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from shopsift.dedup.urls.canonical import canonical_key, shop_of
from shopsift.errors import EngineError
from shopsift.extract.markup.nodes import Literal, Node, term
from shopsift.extract.markup.offers import MAX_NODES
from shopsift.extract.markup.ownership import listed_among
from shopsift.extract.markup.vocabulary import products_among, read_offers
from shopsift.extract.values.codes import gtin_of
from shopsift.extract.values.text import clean
from shopsift.importers.batches import in_batches
from shopsift.importers.entries import Entry, ReadOptions
from shopsift.importers.opening import Source, lines_of
from shopsift.records import Offer
from shopsift.store.fs.atomic import scratch_errors
from shopsift.store.journal.kv import connect

_RESOURCE = r"<[^<>]*+>|_:[^\s<\"]++"
QUAD = re.compile(
    rf"""\s*({_RESOURCE}) \s*<([^<>]*+)>
    \s*({_RESOURCE} | "(?:[^"\\]|\\.)*+" (?:@[\w-]++|\^\^<[^<>]*+>)?)
    \s*<([^<>]*+)> \s*\.\s*(?:\#.*)?$""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\U[0-9a-fA-F]{8}|\\(.)")
_ESCAPED = {"t": "\t", "n": "\n", "r": "\r", "b": "\b", "f": "\f"}
_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_SCHEMA = "http://schema.org/"
_MOST_QUADS = 10 * MAX_NODES
# Even a page of one quad takes as long to read as this many bytes of them.
_PAGE_COST = 2_000


class _Quads(NamedTuple):
    """The quads of one page within one batch of lines. `number` is how many there are."""

    page: str
    first_line: int
    number: int
    # The triples are pickled, so that the process that sorts them by page need not parse them.
    triples: bytes


def nquads_entries(source: Source, read_options: ReadOptions) -> Iterator[Entry]:
    """Yield an entry for each line that is no quad, and then one for each page.

    If the file is damaged, its last page is left out, and the error is raised after the others.
    """
    with sorting_quads() as database:
        damage, last_page = None, None
        try:
            batches = in_batches(
                numbered_lines(source, read_options), lambda each: 50 + len(each[1])
            )
            for quads, bad_lines, page in read_options.spread(parse, batches):
                add_quads(database, quads)
                last_page = last_page if page is None else page
                yield from map(bad_line, bad_lines)
        except EngineError:
            raise
        except Exception as error:  # noqa: BLE001 - raised below, after the pages that were whole
            damage = error
        pages = pages_of(database, leaving_out=last_page if damage else None)
        for entries in read_options.spread(
            lambda some: [entry_of(page, read_options) for page in some], in_batches(pages, _cost)
        ):
            yield from entries
    if damage:
        raise damage


@contextmanager
def sorting_quads() -> Iterator[sqlite3.Connection]:
    """Give a database for quads. Those of a page need not stand together, so they are sorted."""
    with closing(connect(None)) as database, scratch_errors():
        database.execute("CREATE TABLE quads (page, first_line, number, triples)")
        database.execute("BEGIN")
        yield database


def add_quads(database: sqlite3.Connection, quads: Iterable[_Quads]) -> None:
    database.executemany("INSERT INTO quads VALUES (?, ?, ?, ?)", quads)


def bad_line(number: int) -> Entry:
    return Entry(place=f"line {number}", problem="it is not a quad")


def numbered_lines(source: Source, read_options: ReadOptions) -> Iterator[tuple[int, str]]:
    with source.text(read_options.encoding) as file:
        yield from enumerate(lines_of(file), start=1)


def parse(lines: list[tuple[int, str]]) -> tuple[list[_Quads], list[int], str | None]:
    """Return a batch's quads by page, the numbers of its bad lines, and its last quad's page."""
    pages: dict[str, tuple[int, list[tuple[str, ...]]]] = {}
    bad_lines, page = [], None
    for number, line in lines:
        if quad := QUAD.match(line):
            page = quad[4]
            pages.setdefault(page, (number, []))[1].append(quad.groups()[:3])
        elif line.strip() and not line.lstrip().startswith("#"):
            bad_lines.append(number)
    quads = [_Quads(url, at, len(its), pickle.dumps(its)) for url, (at, its) in pages.items()]
    return quads, bad_lines, page


def pages_of(
    database: sqlite3.Connection, leaving_out: str | None = None
) -> Iterator[list[_Quads]]:
    """Yield each page's quads, or enough of them to show that there are too many."""
    rows = database.execute("SELECT * FROM quads WHERE page IS NOT ? ORDER BY 1, 2", [leaving_out])
    for _, parts in groupby(starmap(_Quads, rows), attrgetter("page")):
        page, number = [], 0
        for part in parts:
            page.append(part)
            if (number := number + part.number) > _MOST_QUADS:
                break
        yield page


def _cost(page: list[_Quads]) -> int:
    return _PAGE_COST + sum(len(part.triples) for part in page)


def entry_of(page: list[_Quads], read_options: ReadOptions) -> Entry:
    url, entry = _unescape(page[0].page), Entry(place=f"line {page[0].first_line}")
    if _absolute(url, url):
        entry.url, entry.shop = url, shop_of(canonical_key(url))
    if sum(part.number for part in page) > _MOST_QUADS:
        entry.problem = f"its page has more than {_MOST_QUADS} quads"
        return entry
    nodes = _nodes((each for part in page for each in pickle.loads(part.triples)), read_options)
    products, listed = products_among(nodes), listed_among(nodes)
    offers = {product: list(_offers_of(product, url)) for product in products}
    if sum(map(len, offers.values())) == 1 and listed.isdisjoint(products):
        entry.offers = [
            replace(offer, url=entry.url or offer.url) for each in offers.values() for offer in each
        ]
        return entry
    own = [p for p in products if p not in listed and any(_is_at(o, url) for o in offers[p])]
    # A page with no product of its own gives its tiles, since no crawl will follow their links.
    distinct = {repr(offer): offer for each in own or products for offer in offers[each]}
    entry.offers = list(distinct.values())
    return entry


def _offers_of(product: Node, page: str) -> Iterator[Offer]:
    names = [each for each in product.literals("name") if each.text.strip()]
    language = names[0].language if names else None
    others = {clean(each.text) for each in names if each.language != language}
    own_id = (product.id or "").partition("#")[0]
    host = urlsplit(_absolute(page, page) or "").hostname or ""
    offers = [offer for offer in read_offers(product, language, host) if offer.name]
    for offer in offers:
        yield replace(
            offer,
            url=_absolute(page, offer.url or (own_id if "://" in own_id else None))
            or _absolute(page, page),
            image_url=_absolute(page, offer.image_url),
            gtin=gtin_of(offer),
            language=language,
            other_names=tuple(sorted(others - {offer.name})) if len(offers) == 1 else (),
            price_source="nquads" if offer.price else None,
        )


def _is_at(offer: Offer, page: str) -> bool:
    """Return whether an offer's URL is the page's own, or that of a variant on the page."""
    if not _absolute(page, page):
        return True
    own, its = (canonical_key(url).split("/", 3)[3] for url in (page, offer.url or page))
    return its.rstrip("/") == own.rstrip("/") or its.startswith((f"{own}?", f"{own}&"))


def _nodes(triples: Iterable[tuple[str, str, str]], read_options: ReadOptions) -> list[Node]:
    """Return one page's nodes, with their values in the order of the preferred languages.

    Nodes are built page by page, because a blank node's name means nothing outside its page.
    """
    triples = list(triples)
    nodes = {subject: Node(id=_unescape(subject.strip("<>"))) for subject, _, _ in triples}
    for subject, predicate, value in triples:
        node, is_iri = nodes[subject], value.startswith("<")
        if predicate == _TYPE:
            node.types.add(term(value.strip("<>")))
        elif value.startswith('"'):
            text, _, suffix = value[1:].rpartition('"')
            language = suffix[1:].partition("-")[0].lower() if suffix.startswith("@") else None
            node.add(predicate, Literal(_unescape(text), language=language))
        elif value in nodes and not (is_iri and term(predicate) in ("url", "image")):
            node.add(predicate, nodes[value])
        elif is_iri:
            node.add(predicate, Literal(link=_unescape(value[1:-1])))
    order = {language: rank for rank, language in enumerate(read_options.languages)}
    for node in nodes.values():
        for values in node.properties.values():
            values.sort(key=lambda each: order.get(getattr(each, "language", ""), len(order)))
    return list(nodes.values())


def _absolute(page: str, href: str | None) -> str | None:
    """Return a link's absolute URL, or None if it is no http(s) URL."""
    try:
        url = urljoin(page, href) if href else None
        return url if url and canonical_key(url) else None
    except ValueError:
        return None


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[1]:
            return _ESCAPED.get(escape[1], escape[1])
        codec = "utf-32-be" if escape[0][1] == "U" else "utf-16-be"
        return bytes.fromhex(re.sub(r"\\[uU]", "", escape[0])).decode(codec, "replace")

    return _ESCAPE.sub(character, text) if "\\" in text else text
