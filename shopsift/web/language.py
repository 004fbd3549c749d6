"""Chooses the page's language by the browser's, and translates messages into it.

Messages are written in English, which is also the language of the JSON API and of anything that
runs outside a request. The translations are the `.po` files in `locales/LANGUAGE/`.
"""

import gettext
import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from io import BytesIO

from babel.messages.catalog import Catalog, Message
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_decimal
from flask import Flask, Response, has_request_context, request
from markupsafe import Markup

API = "/api"
ENGLISH, ESTONIAN = LANGUAGES = ("en", "et")
# Messages with this context are sentences that the layers below write, or have stored, in English.
FROM_BELOW = "from below"
# These are the clauses and words in which matching gives its reasons.
MATCH_REASON = "match reason"
PLACEHOLDER = re.compile(r"%\((\w+)\)[sd]")
_MAX_SENTENCE_LENGTH = 1000


def is_api() -> bool:
    return request.path == API or request.path.startswith(f"{API}/")


def language() -> str:
    """Return the code of the first language that the browser asks for and the page speaks."""
    if not has_request_context() or is_api():
        return ENGLISH
    wanted = (tag[:3].lower().rstrip("-_") for tag, quality in request.accept_languages if quality)
    return next((code for code in wanted if code in LANGUAGES), ENGLISH)


def _(message: str, /, **values: object) -> str:
    """Translate a message, and fill its `%(name)s` placeholders. A percent sign is `%%`."""
    return _translations(language()).gettext(message) % values


def pgettext(context: str, message: str, /, **values: object) -> str:
    """Translate a message whose English has several meanings."""
    return _translations(language()).pgettext(context, message) % values


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Translate a message about a count, which `%(num)s` shows."""
    text = _translations(language()).ngettext(singular, plural, count)
    return text % ({"num": whole_number(count)} | values)


def translated(sentence: str | None, context: str = FROM_BELOW) -> str:
    """Translate a finished English sentence from a layer below. An unknown one stays as it is."""
    sentence = sentence or ""
    if len(sentence) <= _MAX_SENTENCE_LENGTH:
        for pattern, translation in _sentence_patterns(language(), context):
            if found := pattern.fullmatch(sentence):
                return translation % found.groupdict()
    return sentence


def whole_number(count: int) -> str:
    return format_decimal(count, locale=language())


def speak_languages(app: Flask) -> None:
    """Give the templates their gettext functions, and tell caches that pages vary by language."""
    app.jinja_env.add_extension("jinja2.ext.i18n")
    app.jinja_env.policies["ext.i18n.trimmed"] = True
    app.jinja_env.install_gettext_callables(  # type: ignore[attr-defined]
        gettext=lambda message: _translations(language()).gettext(message),
        ngettext=None,
        pgettext=lambda context, message: _translations(language()).pgettext(context, message),
        newstyle=True,
    )
    app.jinja_env.globals |= {"ngettext": _ngettext_as_markup, "language": language}
    app.after_request(_with_language)


def messages_in(code: str) -> Iterator[Message]:
    """Yield the translated messages of all of a language's files."""
    folder = files(__package__) / "locales" / code
    for path in sorted(folder.iterdir(), key=str) if code != ENGLISH else ():
        if path.name.endswith(".po"):
            with path.open(encoding="utf-8") as file:
                yield from (message for message in read_po(file, code) if message.id)


def _ngettext_as_markup(singular: str, plural: str, count: int, /, **values: object) -> Markup:
    text = Markup(_translations(language()).ngettext(singular, plural, count))
    return text % ({"num": whole_number(count)} | values)


def _with_language(response: Response) -> Response:
    if response.mimetype == "text/html":
        response.vary.add("Accept-Language")
        response.content_language = language()
    return response


@cache
def _translations(code: str) -> gettext.GNUTranslations:
    catalog, compiled = Catalog(code), BytesIO()
    for message in messages_in(code):
        catalog[message.id] = message
    write_mo(compiled, catalog)
    compiled.seek(0)
    return gettext.GNUTranslations(compiled)


@cache
def _sentence_patterns(code: str, context: str) -> list[tuple[re.Pattern[str], str]]:
    """Return each sentence's pattern and translation. Those with more fixed text come first."""
    sentences = [
        (PLACEHOLDER.split(str(message.id)), str(message.string))
        for message in messages_in(code)
        if message.context == context
    ]
    sentences.sort(key=lambda each: -len("".join(each[0][::2])))
    return [(_pattern_of(pieces), translation) for pieces, translation in sentences]


def _pattern_of(pieces: list[str]) -> re.Pattern[str]:
    """Compile a message's pieces, which are fixed text and placeholders' names in turn."""
    parts = (
        f"(?P<{piece}>.+?)" if place % 2 else re.escape(piece.replace("%%", "%"))
        for place, piece in enumerate(pieces)
    )
    return re.compile("".join(parts))
