"""Review decisions bind every later run."""

import random
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shopsift.dedup.products.clustering.clusters import Clusters
from shopsift.dedup.products.clustering.review_decisions import decided_links
from shopsift.dedup.products.record import Link, Reason, Record
from shopsift.errors import StoreError
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.store.review_decisions import DecisionLog
from shopsift.store.runs import latest_run
from tests.spark_batch.markets import SMALL, dedup, market_offers
from tests.support import offer, record_night, rows

GTIN, OTHER_GTIN = "4740098076513", "4740125120110"


def products(store):
    return {row["offer_id"]: row["product_id"] for row in rows("offers", store)}


@pytest.mark.parametrize(
    "how", [{"sizes": Sizes()}, {"sizes": Sizes(whole=0), "full": True}, {"method": "snm"}]
)
def test_decisions_overrule_barcodes_and_can_be_taken_back(store, how):
    picture = "https://tootja.ee/piim.jpg"
    a, b, c, d = record_night(
        store,
        offer("Alma piim 1 l", shop="a.ee", gtin=GTIN, image_url=picture),
        offer("Alma piim 1 l", shop="b.ee", gtin=GTIN, image_url=picture),
        offer("Sinine tool", shop="c.ee", gtin=OTHER_GTIN),
        offer("Kohv", shop="d.ee"),
    )
    log = DecisionLog(store)
    log.add(b, a, False)
    log.add(a, c, True)
    assert dedup(store, **how)["decisions"] == 2
    found = products(store)
    assert found[a] == found[c] != found[b] != found[d]
    assert [row["label"] for row in rows("decisions", store)] == [0, 1]

    log.add(a, b, None)
    log.add(a, c, None)
    dedup(store, **how)
    found = products(store)
    assert found[a] == found[b] != found[c]
    assert len(log.events()) == 4


@pytest.mark.parametrize("other", range(3))
@pytest.mark.parametrize("shop", ["a.ee", "z.ee"])
def test_the_rest_stay_with_the_offer_that_they_resemble(store, shop, other):
    names = ["Veekeetja Bosch TWK10", "Kettle Bosch TWK10", "Чайник Bosch TWK10"]
    *kettles, odd = record_night(
        store,
        *(offer(name, shop=f"k{n}.ee", gtin=GTIN) for n, name in enumerate(names)),
        offer("Katlakivifilter F10", shop=shop, gtin=GTIN),
    )
    DecisionLog(store).add(odd, kettles[other], False)
    dedup(store)
    found = products(store)
    assert {found[each] for each in kettles} == {found[kettles[0]]} != {found[odd]}
    assert "not alike enough" not in {row["refusal"] for row in latest_run(store).rows("matches")}


def test_an_undo_brings_back_the_answer_before(store):
    for same in (False, True, None):
        DecisionLog(store).add("a", "b", same)
    assert [row["label"] for row in rows("decisions", store)] == [0]


def test_an_incremental_run_obeys_new_decisions(store):
    record_night(store, *market_offers(60_007, 500))
    dedup(store)
    before = products(store)
    one, other = next(p for p in combinations(before, 2) if before[p[0]] == before[p[1]])
    far, away = random.Random(1).sample(sorted(before), 2)
    log = DecisionLog(store)
    log.add(one, other, False)
    log.add(far, away, True)
    # The same night has a new offer.
    record_night(store, offer("Sinine tool", shop="uus.ee"))
    for full in (False, True):
        counts, found = dedup(store, full=full), products(store)
        assert (counts["matched"] == counts["offers"]) == full
        assert found[one] != found[other]
        assert found[far] == found[away]
    assert dedup(store)["matched"] == 0


def test_decisions_tune_the_model_of_a_large_store(store):
    offers = market_offers(60_007, 500)
    truth = dict(zip(record_night(store, *offers), (each.category for each in offers), strict=True))

    def is_tuned():
        dedup(store, sizes=SMALL, full=True)
        return '"trees"' in next(latest_run(store).rows("adaptation"))["json"]

    assert not is_tuned()
    log = DecisionLog(store)
    for row in latest_run(store).rows("matches"):
        if other := row["rival"] or row["matched_to"]:
            log.add(row["offer_id"], other, truth[row["offer_id"]] == truth[other])
    assert is_tuned()


def test_a_damaged_decision_is_named(store):
    DecisionLog(store).add("a", "b", True)
    (path,) = store.decisions.iterdir()
    path.write_text('{"left_id": "a", "right_id": "b", "same": "no"}')
    with pytest.raises(StoreError, match=path.name):
        dedup(store)


PAIRS = st.sampled_from(list(combinations("abcdefg", 2)))


@given(st.dictionaries(PAIRS, st.booleans(), max_size=6), st.lists(PAIRS), st.lists(PAIRS))
def test_any_decisions_hold_against_any_links(decisions, linked, likely):
    records = {name: Record(name, f"{name}.ee", "") for name in "abcdefg"}
    reviewed = list(decided_links(decisions, records.values()))
    alone, clusters = Clusters(), Clusters(decisions)
    alone.join_by_rules(reviewed, careful=True)
    links = [Link(Reason.GTIN, records[a], records[b]) for a, b in linked]
    clusters.join_by_rules(links + reviewed, careful=True)
    probabilities = [(records[a], records[b], 0.99) for a, b in likely]
    clusters.join_by_probability(probabilities, lambda *_: (), 0.5, None)

    def joined(found, pair):
        return len({found.leaders().get(each, each) for each in pair}) == 1

    is_consistent = all(joined(alone, pair) == same for pair, same in decisions.items())
    for pair, same in decisions.items():
        assert joined(clusters, pair) == same or (same and not is_consistent)
