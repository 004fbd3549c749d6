"""The parts of a canonical key, and what they suggest: section, pattern, page number and tokens."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

from shopsift.dedup.urls.canonical import origin_of, shop_of

# Where one script serves a whole shop, these parameters choose the kind of page, as a folder does
# elsewhere.
_ROUTES = ("route", "controller", "dispatch", "main_page", "option", "module", "post_type")
_PAGE_PARAMETER = re.compile(
    r"p|pg|pagen_\d+|[\w-]*page[d_-]?(?:no|nr|num|number|index)?|lk|leht|lehek(?:u|%C3%BC)lg"
    r"|str(?:anit[sc]a)?|start|limitstart|offset",
    re.IGNORECASE,
)
_PAGE_SIZE = re.compile(r"per.?page|on.?page", re.IGNORECASE)
_PAGE_FOLDER = re.compile(r"/(?:page|leht|lk|stranit[sc]a)[/_-]?(\d{1,9})(?=/|\.html?$|$)")
_LANGUAGE = re.compile(r"(?:et|ee|ru|en|fi|lv|lt|de|sv|uk|pl)(?:[-_][a-zA-Z]{2})?|est|rus|eng")
_LIST_SEPARATOR = re.compile(r"%2C|%7C|%3B|%2F|\+")
# A token is a UUID, or a word of eight or more characters that mixes letters and digits.
_TOKEN = re.compile(r"(?<=[=/])(?=[\w-]*\d)(?=[\w-]*[A-Za-z])(?:[A-Za-z\d]{8,}|[\da-f-]{36})\b")
_SECOND_LEVEL_SUFFIXES = ("co", "com", "org", "net")


class UrlParts(NamedTuple):
    """A canonical key in parts, which `key` joins again."""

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
    """Return the name of a parameter that is written `name=value`."""
    return parameter.partition("=")[0]


def selects_pages(name: str) -> bool:
    """Return whether a parameter of this name usually holds the kind of page or a page number."""
    return name in _ROUTES or bool(_PAGE_PARAMETER.fullmatch(name) and not _PAGE_SIZE.search(name))


def language_folder(path: str) -> str:
    """Return the path's first folder if it names a language, as `/ru` does, or else ""."""
    first = path.split("/", 2)[1]
    return f"/{first}" if _LANGUAGE.fullmatch(first) else ""


def section_of(key: str) -> str:
    """Return the part of a shop that a key is in, such as `/blogi/*` or `/*?route=product`."""
    parts = url_parts(key)
    language = language_folder(parts.path)
    first, *rest = parts.segments[bool(language) :] or [""]
    folder = f"/{re.sub(r'[0-9]+', '9', first)}" if rest else ""
    routes = "&".join(each for each in parts.parameters if name_of(each) in _ROUTES)
    return f"{language}{folder}/*{'?' * bool(routes)}{routes}"


@lru_cache(maxsize=4096)
def pattern_of(key: str, *, by_folder: bool = True) -> str:
    """Return what the URLs of one page template share: section, depth and parameter names.

    Without `by_folder`, only the language folder is kept of the section.
    """
    parts = url_parts(key)
    where = section_of(key) if by_folder else language_folder(parts.path)
    names = (each if name_of(each) in _ROUTES else name_of(each) for each in parts.parameters)
    return f"{where} {len(parts.segments)} {'&'.join(dict.fromkeys(names))}"


def words_of(key: str) -> set[str]:
    """Return a key's path segments as `/segment`, and its parameters as `name=value`.

    A parameter whose value is a list gives one word for each member.
    """
    parts = url_parts(key)
    words = {f"/{segment}" for segment in parts.segments}
    for name, _, value in (each.partition("=") for each in parts.parameters):
        words.update(f"{name}={member}" for member in _LIST_SEPARATOR.split(value))
    return words


@lru_cache(maxsize=4096)
def page_number(key: str) -> tuple[str, int | None]:
    """Return a listing's key without its page number, and that number or None."""
    parts = url_parts(key)
    for parameter in parts.parameters:
        name, _, value = parameter.partition("=")
        is_number = value.isdecimal() and len(value) < 10
        if is_number and name not in _ROUTES and selects_pages(name):
            others = tuple(each for each in parts.parameters if each != parameter)
            return parts._replace(parameters=others).key, int(value)
    if match := _PAGE_FOLDER.search(parts.path):
        path = parts.path[: match.start()] + parts.path[match.end() :]
        return parts._replace(path="/" + path.lstrip("/")).key, int(match[1])
    return key, None


def same_page_number(one: str, other: str) -> bool:
    """Return whether two keys have the same page number. A missing number, or 0, counts as 1."""
    return (page_number(one)[1] or 1) == (page_number(other)[1] or 1)


def looks_like_token(value: str) -> bool:
    """Return whether a parameter's value or a part of a path may hold a session token."""
    return bool(_TOKEN.search(f"/{value}"))


def masked(key: str, token_parameters: Collection[str] = ()) -> str:
    """Return the key with `*` for whatever may be a session token.

    The values of `token_parameters` are masked whatever they look like.
    """
    origin, path, parameters = url_parts(key)
    kept = tuple(f"{name_of(p)}=*" if name_of(p) in token_parameters else p for p in parameters)
    return origin + _TOKEN.sub("*", UrlParts("", path, kept).key)


def site_of(key: str) -> str:
    """Return the name that a shop's mirrors share: `pood` for m.pood.ee and pood.com."""
    host = re.sub(r":\d+$", "", shop_of(key))
    *labels, last = host.split(".")
    if last.isdecimal() or not labels:
        return host
    return labels[-2] if len(labels) > 1 and labels[-1] in _SECOND_LEVEL_SUFFIXES else labels[-1]
