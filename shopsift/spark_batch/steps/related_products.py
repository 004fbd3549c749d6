"""Possible matches and other packs between products, from those between their offers."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from shopsift.dedup.arrays.sorted_keys import starts
from shopsift.dedup.products.clustering.review_decisions import Decisions, offers_in, pair_of
from shopsift.dedup.products.record import Relation
from shopsift.spark_batch.engines.arrow_columns import codes, flags, looked_up, with_columns
from shopsift.spark_batch.engines.operations import Flow
from shopsift.spark_batch.engines.protocol import Dataset
from shopsift.spark_batch.steps.states import not_retired
from shopsift.store.schemas import RELATED_END, RELATIONS, TEXT, other_end

_LOOKED_UP = [name for name in RELATED_END if name != "offer_id"]


def related_products(
    flow: Flow, relations: Dataset, offers: Dataset, decisions: Decisions
) -> Dataset:
    """Return a row of `RELATIONS` for each related pair of products, as a kept dataset.

    `offers` have their product ids. A relation of a retired offer is left out, and so is a possible
    match between two products that a review has told apart.
    """
    offers = flow.map(flow.select(offers, *RELATED_END, "is_retired"), not_retired)
    for names in (RELATED_END, other_end(RELATED_END)):
        end = dict(zip(RELATED_END, names, strict=True))
        schema = pa.schema([*relations.schema, *((end[name], TEXT) for name in _LOOKED_UP)])
        step = partial(_with_end, end, schema)
        relations = flow.by([end["offer_id"], "offer_id"], [relations, offers], step, schema)
    ordered = flow.map(relations, _lower_product_first, RELATIONS)
    strongest = partial(_strongest, _told_apart(flow, offers, decisions))
    return flow.keep(flow.by("product_id", [ordered], strongest, RELATIONS))


def _with_end(
    end: dict[str, str], schema: pa.Schema, relations: pa.Table, offers: pa.Table
) -> pa.Table:
    """Add the columns of one of the two offers, and drop the relations that lack that offer."""
    found = looked_up(relations[end["offer_id"]], offers, "offer_id")
    added = {end[name]: found[name] for name in _LOOKED_UP}
    return with_columns(relations, schema, **added).filter(found["offer_id"].is_valid())


def _lower_product_first(relations: pa.Table) -> pa.Table:
    relations = relations.filter(pc.field("product_id") != pc.field("other_product_id"))
    is_reversed = pc.greater(relations["product_id"], relations["other_product_id"])
    ours, theirs = RELATED_END, other_end(RELATED_END)
    swapped = {
        name: pc.if_else(is_reversed, relations[opposite], relations[name])
        for name, opposite in zip((*ours, *theirs), (*theirs, *ours), strict=True)
    }
    return with_columns(relations, RELATIONS, **swapped)


def _told_apart(flow: Flow, offers: Dataset, decisions: Decisions) -> set[tuple[str, str]]:
    """Return the pairs of products that have a pair of offers which a review called different."""
    different = [pair for pair, same in decisions.items() if not same]
    if not different:
        return set()
    ids = offers_in(different)
    decided = flow.map(
        offers, lambda table: table.filter(pc.is_in(table["offer_id"], pa.array(ids, TEXT)))
    )
    product = {r["offer_id"]: r["product_id"] for r in flow.engine.collect(decided).to_pylist()}
    return {pair_of(product[a], product[b]) for a, b in different if a in product and b in product}


def _strongest(told_apart: set[tuple[str, str]], relations: pa.Table) -> pa.Table:
    """Keep one row for each pair of products. Two packs cannot also be one product."""
    is_possible = pc.equal(relations["relation"], Relation.POSSIBLE.value)
    products, offers = ["product_id", "other_product_id"], ["offer_id", "other_offer_id"]
    order = [*products, "is_possible", "confidence", *offers, "reason"]
    relations = relations.append_column("is_possible", is_possible).sort_by(
        [(name, "descending" if name == "confidence" else "ascending") for name in order]
    )
    relations = relations.filter(starts(*(codes(relations[name]) for name in products)))
    pairs = zip(*(relations[name].to_pylist() for name in products), strict=True)
    is_apart = np.fromiter((pair in told_apart for pair in pairs), bool, len(relations))
    return relations.filter(~(is_apart & flags(relations["is_possible"]))).select(RELATIONS.names)
