"""Looks up countries, currencies and number formats in CLDR's locale data, through Babel."""

from functools import cache, lru_cache

from babel import Locale, UnknownLocaleError, localedata
from babel.core import get_global, parse_locale
from babel.numbers import get_decimal_symbol, get_group_symbol, get_territory_currencies

# These countries sell their domains to the whole world, so a domain says nothing of the shop.
_GENERIC_DOMAINS = {"ai", "cc", "co", "eu", "fm", "gg", "io", "ly", "me", "nu", "to", "tv", "ws"}


@lru_cache(maxsize=512)
def domain_country(host: str) -> str | None:
    """Return the ISO 3166 code of the country whose top-level domain a host is under."""
    name, _, domain = host.lower().partition(":")[0].rstrip(".").rpartition(".")
    if not name or (domain in _GENERIC_DOMAINS and not name.endswith(".com")):
        return None
    country = {"uk": "GB", "xn--p1ai": "RU", "рф": "RU"}.get(domain, domain.upper())
    return country if currency_of(country) else None


@lru_cache(maxsize=512)
def language_country(language: str | None) -> str | None:
    """Return the country in which a language is most likely to be written."""
    likely = get_global("likely_subtags").get(language or "")
    return parse_locale(likely)[1] if likely and language != "und" else None


@lru_cache(maxsize=512)
def currency_of(country: str | None) -> str | None:
    """Return the ISO 4217 code of a country's currency today."""
    return next(iter(get_territory_currencies(country)), None) if country else None


@cache
def currency_codes() -> frozenset[str]:
    """Return the codes of the currencies that some country uses today."""
    return frozenset(filter(None, map(currency_of, get_global("territory_currencies"))))


def signs_in(locale: str) -> dict[str, str]:
    """Return the code of each currency that a locale writes with a sign of its own, by sign."""
    symbols = localedata.load(locale)["currency_symbols"]
    return {sign: code for code, sign in symbols.items() if sign != code}


@lru_cache(maxsize=512)
def home_sign(country: str | None) -> str | None:
    """Return the sign by which a country writes its own currency, such as "kr" or "$"."""
    locale, code = _locale(f"und_{country}"), currency_of(country)
    return locale.currency_symbols.get(code) if locale and code else None


@lru_cache(maxsize=512)
def number_marks(language: str | None) -> tuple[str, str]:
    """Return a language's decimal mark and its mark for thousands, which are "" if unknown."""
    locale = _locale(language) if language else None
    return (get_decimal_symbol(locale), get_group_symbol(locale)) if locale else ("", "")


def _locale(name: str) -> Locale | None:
    try:
        return Locale.parse(name)
    except (UnknownLocaleError, ValueError):
        return None
