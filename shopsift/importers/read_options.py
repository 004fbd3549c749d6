"""Checking what a user says about an input, on the command line or in Python."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from shopsift.errors import InputError
from shopsift.extract.selectors import read_rules
from shopsift.extract.values.prices import read_currency
from shopsift.importers.entries import ReadOptions
from shopsift.importers.tables.columns import USER_FIELDS
from shopsift.importers.tables.values import read_shop
from shopsift.records import LANGUAGES


def checked_read_options(
    *,
    shop: str | None = None,
    default_shop: str | None = None,
    columns: Mapping[str, str] | None = None,
    currency: str | None = None,
    decimal: str | None = None,
    rules: str | PathLike[str] | None = None,
    languages: Sequence[str] | None = None,
    **others: Any,
) -> ReadOptions:
    """Normalise the options and read the rule file. A bad option raises `InputError`."""
    if currency and not read_currency(currency):
        raise InputError(f"the currency {currency} is no code such as EUR")
    if decimal not in (None, ",", "."):
        raise InputError(f"the decimal mark must be ',' or '.', not {decimal!r}")
    if not isinstance(columns, Mapping | None):
        raise InputError('columns must map fields to headings, such as {"name": "Artikkel"}')
    if unknown := sorted((columns or {}).keys() - USER_FIELDS):
        raise InputError(f"{unknown[0]!r} is not a field; the fields are {', '.join(USER_FIELDS)}")
    return ReadOptions(
        shop=read_shop(shop.strip()) if shop else None,
        default_shop=read_shop(default_shop.strip()) if default_shop else None,
        columns=columns or {},
        currency=read_currency(currency) if currency else None,
        decimal=decimal,
        rules=read_rules(Path(rules) if rules else None),
        languages=languages or LANGUAGES,
        **others,
    )
