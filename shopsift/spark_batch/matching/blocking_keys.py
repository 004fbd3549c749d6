"""The blocking keys that find an offer's likely matches. A run stores them for the next run."""

from functools import lru_cache
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.products.parsing.sounds import sound_of
from shopsift.dedup.products.parsing.title import TermKind, kind_of, parse_title
from shopsift.spark_batch.engines.arrow_columns import flags, hashes, lists, values, with_columns
from shopsift.spark_batch.matching.records import translated_records, valid_records
from shopsift.store.schemas import KEYS, TEXT

# A word's first and last letters find its other forms, and the compounds that it is in.
_AFFIX_LENGTH = 5
# Shops leave out the last letters of a code, which tell the country or the colour.
_CODE_PREFIX_LENGTH = 6
_EXACT_IDENTIFIERS = ("gtin", "image")


def keys_of(offers: pa.Table) -> pa.Table:
    """Return a row of `KEYS` for each valid offer.

    Its `exact` column has hashes of the values on which rules link the offer (names, GTIN and
    image), and of all its keys taken together.
    """
    records = valid_records(offers, _EXACT_IDENTIFIERS)
    offers = offers.filter(flags(pc.is_in(offers["offer_id"], records["offer_id"])))
    fields = (offers[name].to_pylist() for name in ("name", "other_names", "brand", "mpn"))
    keys = pa.array(map(_keys, *fields), KEYS.field("keys").type, size=len(offers))
    worded = records.append_column("wording", pc.binary_join(keys, " "))
    exact = _exact_keys(worded, translated_records(offers))
    return with_columns(offers, KEYS, keys=keys, exact=exact)


def exact_keys_of(offers: pa.Table) -> pa.Table:
    """Return rows of `KEYS` with only the values on which rules link, which needs no parsing."""
    records = valid_records(offers, _EXACT_IDENTIFIERS)
    worded = records.append_column("wording", pa.nulls(len(records), TEXT))
    keys = pa.nulls(len(records), KEYS.field("keys").type)
    exact = _exact_keys(worded, translated_records(offers))
    return with_columns(records, KEYS, keys=keys, exact=exact)


def _keys(name: str, others: list[str] | None, brand: str | None, mpn: str | None) -> list[str]:
    titles = [parse_title(each, brand, mpn) for each in (name, *(others or ()))]
    terms = chain.from_iterable((*e.words, *e.figures, *e.brand, *e.codes) for e in titles)
    return sorted(set(chain.from_iterable(map(_keys_of_term, terms))))


@lru_cache(maxsize=100_000)
def _keys_of_term(term: str) -> tuple[str, ...]:
    if term.isalpha():
        # A name that is written by ear in another alphabet keeps its sound.
        sound = sound_of(term)
        is_long = len(sound) >= _AFFIX_LENGTH
        return (f"{sound[:_AFFIX_LENGTH]}~", f"{sound[-_AFFIX_LENGTH:]}~") if is_long else (sound,)
    is_long_code = len(term) >= _CODE_PREFIX_LENGTH and kind_of(term) is TermKind.CODE
    return (term, f"{term[:_CODE_PREFIX_LENGTH]}~") if is_long_code else (term,)


def _exact_keys(records: pa.Table, translated: pa.Table) -> pa.Array:
    own = np.arange(len(records))
    columns = [(own, records[name]) for name in ("name", *_EXACT_IDENTIFIERS, "wording")]
    translated = translated.filter(pc.is_in(translated["offer_id"], records["offer_id"]))
    columns += [
        (values(pc.index_in(translated["offer_id"], records["offer_id"])), translated["name"])
    ]
    rows = np.concatenate([rows[flags(column.is_valid())] for rows, column in columns])
    found = np.concatenate([hashes(column.drop_null()) for _, column in columns])
    order = np.argsort(rows, kind="stable")
    return lists(rows[order], found[order], len(records))
