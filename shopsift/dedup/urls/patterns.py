"""The parts of a canonical key, and what its form says of it."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from shopsift.dedup.urls.canonical import origin_of, shop_of

# Where one script serves a whole shop, these choose the kind of page, as a folder does elsewhere.
_ROUTES = ("route", "controller", "dispatch", "main_page", "option", "module", "post_type")
_PAGE_NAME = re.compile(
    r"p|pg|pagen_\d+|[\w-]*page[d_-]?(?:no|nr|num|number|index)?|lk|leht|lehek(?:u|%C3%BC)lg"
    r"|str(?:anit[sc]a)?|start|limitstart|offset",
    re.IGNORECASE,
)
_PAGE_SIZE = re.compile(r"per.?page|on.?page", re.IGNORECASE)
_PAGE_FOLDER = re.compile(r"/(?:page|leht|lk|stranit[sc]a)[/_-]?(\d{1,9})(?=/|\.html?$|$)")
_LANGUAGE = re.compile(r"(?:et|ee|ru|en|fi|lv|lt|de|sv|uk|pl)(?:[-_][a-zA-Z]{2})?|est|rus|eng")
_LIST_SEPARATOR = re.compile(r"%2C|%7C|%3B|%2F|\+")
_RANDOM_WORD = re.compile(
    r"(?<=[=/])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])(?:[A-Za-z\d]{8,}|[\da-f-]{36})\b"
)
_PUBLIC_LABELS = ("co", "com", "org", "net")


class UrlParts(NamedTuple):
    origin: str
    path: str
    # Each is `name=value`, or a bare name.
    parameters: tuple[str, ...]

    @property
    def key(self) -> str:
        query = "&".join(self.parameters)
        return f"{self.origin}{self.path}{'?' * bool(query)}{query}"

    @property
    def segments(self) -> list[str]:
        return list(filter(None, self.path.split("/")))

    def values(self, name: str) -> list[str]:
        return [each.partition("=")[2] for each in self.parameters if name_of(each) == name]


@lru_cache(maxsize=4096)
def url_parts(key: str) -> UrlParts:
    origin = origin_of(key)
    path, _, query = key[len(origin) :].partition("?")
    return UrlParts(origin, path, tuple(query.split("&")) if query else ())


def name_of(parameter: str) -> str:
    return parameter.partition("=")[0]


def selects_pages(name: str) -> bool:
    """Whether a parameter's name is a usual one for the kind of page, or for a page number."""
    return name in _ROUTES or bool(_PAGE_NAME.fullmatch(name) and not _PAGE_SIZE.search(name))


def language_folder(path: str) -> str:
    """The path's start if that names a language, as `/ru` does."""
    first = path.split("/", 2)[1]
    return f"/{first}" if _LANGUAGE.fullmatch(first) else ""


def section_of(key: str) -> str:
    """The part of a shop that an address is in, such as `/blogi/*` or `/*?route=product`."""
    address = url_parts(key)
    language = language_folder(address.path)
    first, *rest = address.segments[bool(language) :] or [""]
    folder = f"/{re.sub(r'[0-9]+', '9', first)}" if rest else ""
    routes = "&".join(each for each in address.parameters if name_of(each) in _ROUTES)
    return f"{language}{folder}/*{'?' * bool(routes)}{routes}"


@lru_cache(maxsize=4096)
def pattern_of(key: str, *, by_folder: bool = True) -> str:
    """What the addresses of one template share: section, depth and the parameters' names."""
    address = url_parts(key)
    where = section_of(key) if by_folder else language_folder(address.path)
    names = (each if name_of(each) in _ROUTES else name_of(each) for each in address.parameters)
    return f"{where} {len(address.segments)} {'&'.join(dict.fromkeys(names))}"


def words_of(key: str) -> set[str]:
    """An address's segments and parameters, with each member of a list of values by itself."""
    address = url_parts(key)
    words = {f"/{segment}" for segment in address.segments}
    for name, _, value in (each.partition("=") for each in address.parameters):
        words.update(f"{name}={member}" for member in _LIST_SEPARATOR.split(value))
    return words


@lru_cache(maxsize=4096)
def page_number(key: str) -> tuple[str, int | None]:
    """The address of a listing without its page number, and that number if it has one."""
    address = url_parts(key)
    for parameter in address.parameters:
        name, _, value = parameter.partition("=")
        is_number = value.isdecimal() and len(value) < 10
        if is_number and name not in _ROUTES and selects_pages(name):
            others = tuple(each for each in address.parameters if each != parameter)
            return address._replace(parameters=others).key, int(value)
    if match := _PAGE_FOLDER.search(address.path):
        path = address.path[: match.start()] + address.path[match.end() :]
        return address._replace(path="/" + path.lstrip("/")).key, int(match[1])
    return key, None


def masked(key: str, carried: Collection[str] = ()) -> str:
    """The key without what may be a session's token. `carried` are parameters known to be such."""
    origin, path, parameters = url_parts(key)
    kept = tuple(f"{name_of(p)}=*" if name_of(p) in carried else p for p in parameters)
    return origin + _RANDOM_WORD.sub("*", UrlParts("", path, kept).key)


def site_of(key: str) -> str:
    """The name that a shop's mirrors share: `pood` for m.pood.ee and pood.com."""
    host = re.sub(r":\d+$", "", shop_of(key))
    *labels, last = host.split(".")
    if last.isdecimal() or not labels:
        return host
    return labels[-2] if len(labels) > 1 and labels[-1] in _PUBLIC_LABELS else labels[-1]
