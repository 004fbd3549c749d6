"""The default matching method: blocking, scoring by the model, and clustering."""

import lzma
import random
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier

from shopsift.dedup.products.blocking.passes import PASSES, candidates
from shopsift.dedup.products.blocking.ppjoin import similar_sets
from shopsift.dedup.products.clustering.clusters import Clusters
from shopsift.dedup.products.evaluation.ground_truth import Truth
from shopsift.dedup.products.explanations import explain_matches
from shopsift.dedup.products.matcher import Matcher
from shopsift.dedup.products.parsing.conflicts import Conflict
from shopsift.dedup.products.parsing.siblings import sibling_evidence
from shopsift.dedup.products.parsing.title import parse_title
from shopsift.dedup.products.record import Listing, Record
from shopsift.dedup.products.rules import exact_match
from shopsift.dedup.products.scoring.trees import grow, predict_log_odds
from shopsift.store.model_files import read_model
from training.labelled import corpus_of
from training.markets import market

MODEL = read_model(None)


def listed(*rows):
    """Return listings from rows that are each "shop: name", or a tuple of that and a price."""
    rows = [row if isinstance(row, tuple) else (row, None) for row in rows]
    return [Listing(str(n), *text.split(": "), price=price) for n, (text, price) in enumerate(rows)]


def groups(*rows):
    """Match the rows, and return the clusters as strings of their positions."""
    leaders = Matcher(listed(*rows), [], MODEL).run().leaders()
    ids = [str(n) for n in range(len(rows))]
    return sorted({"".join(b for b in ids if leaders.get(a, a) == leaders.get(b, b)) for a in ids})


def test_the_camcorders_of_the_paper():
    assert groups(
        ("a: Canon VIXIA HF S10 Camcorder - 1080p - 8.59 MP - 10 x optical zoom", 975),
        ("b: Canon ( VIXIA ) HF S10 iVIS Dual Flash Memory Camcorder", 899),
        ("c: Canon VIXIA HF S10", 999),
        ("d: Canon VIXIA HF S100 Flash Memory Camcorder", 899.95),
        ("e: Canon Vixia Hf S10 Care & Cleaning", 2.99),
    ) == ["012", "3", "4"]


def test_a_battery_is_not_the_one_that_it_replaces():
    assert groups(
        "a: Hahnel HL-XF51 7.2V 680mAh for Sony NP-FF51",
        "b: HAHNEL HLXF51 680 mAh, 7.2 V battery",
        "c: Sony NP-FF51 battery",
        "d: Sony NPFF51 F Series Battery",
    ) == ["01", "23"]


def test_reworded_names_among_siblings():
    assert groups(
        "a: Aura apelsinimahl 1L",
        "a: Aura õunamahl 1L",
        "a: Aura apelsinimahl 2L",
        "b: Apelsini mahl, AURA, 1000 ml",
        "b: Õuna mahl, AURA, 1000 ml",
        "b: Tomati mahl, AURA, 1000 ml",
    ) == ["03", "14", "2", "5"]


@pytest.mark.parametrize(
    ("one", "other", "is_repeat"),
    [
        (("a: Coca-Cola 0,5 l", 1.2), ("a: COCA COLA 500ml", 1.2), True),
        ("a: Makita drill DDF484", "a: Drill Makita DDF484", True),
        (("a: Coca-Cola 0,5 l", 1.2), ("a: COCA COLA 500ml", 1.3), False),
        ("a: Washing machine", "a: Washing machine", False),
        (("a: Kapp 40x60 cm", 9), ("a: Kapp 60x40 cm", 9), False),
        (("a: Adapter HDMI to VGA", 9), ("a: Adapter VGA to HDMI", 9), False),
        (("a: Футболка голубая", 9), ("a: Футболка синяя", 9), False),
        (("a: Prillid -1", 9), ("a: Prillid 1", 9), False),
        (("a: Eesti-inglise sõnastik", 9), ("a: Inglise-eesti sõnastik", 9), False),
        (("a: Juuksevärv 5-5", 9), ("a: Juuksevärv 5", 9), False),
        ((f"a: {'Pikk nimi ' * 40}üks", 9), (f"a: {'Pikk nimi ' * 40}kaks", 9), False),
    ],
)
def test_repeats_in_one_shop(one, other, is_repeat):
    assert groups(one, other) == (["01"] if is_repeat else ["0", "1"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Põltsamaa ploomimarmelaad 380g", "Põltsamaa pirnimarmelaad 380g"),
        ("Aura apelsinimahl 1 l", "Aura apelsininektar 1 l"),
        ("Pepsi 330ml", "Pepsi Cherry 330ml"),
        ("Programming in C", "Programming in C#"),
    ],
)
def test_siblings_that_no_shop_lists_together(one, other):
    assert groups((f"a: {one}", 2), (f"b: {other}", 2)) == ["0", "1"]


def test_a_name_of_one_word_is_no_reason_to_join():
    bare, full = parse_title("T-Shirt"), parse_title("Faded Short Sleeves T-shirt")
    assert (
        sibling_evidence(bare, full)
        == sibling_evidence(full, bare)
        == "one says no more than shirt"
    )


def test_a_code_is_verified_by_another_shop_with_that_brand():
    corpus = corpus_of(
        listed("a: Hahnel HL-XF51", "b: Hahnel HLXF51 aku", "c: Sony HL-XF51", "c: Sony NP-FF51")
    )
    assert corpus.verified_codes.sum(axis=1).tolist() == [1, 1, 0, 0]


def f1(listings, truth, links=(), hidden=(), model=MODEL):
    leaders = Matcher(listings, links, model).run().leaders()
    known = {
        e.offer_id: str(t) for e, t in zip(listings, truth, strict=True) if e.offer_id in hidden
    }
    shops = {each.offer_id: each.shop for each in listings}
    return Truth(products=known).scores(leaders, shops)["pairs_across_shops"].f1


def test_barcodes_serve_as_labels_for_tuning():
    """Here one word makes a sibling. The offers that are scored have no barcodes."""
    listings, truth = market(5004, 1200)
    rng, first = random.Random(0), listings[0].shop
    for number, each in enumerate(listings):
        is_copy = each.shop != first and rng.random() < 0.4
        truth[number] = 10**6 + number if is_copy else truth[number]
        listings[number] = each._replace(name=f"{each.name}{' replica' * is_copy}", price=None)
    hidden = {each.offer_id for each in listings if rng.random() < 0.5}
    coded = [
        each if each.offer_id in hidden else each._replace(gtin=f"474{product:09}")
        for each, product in zip(listings, truth, strict=True)
    ]
    links = list(exact_match.link_gtins(each.record for each in coded))
    assert Matcher(coded, links, MODEL).adaptation().tuning.words["replica"] < 0
    assert f1(coded, truth, links, hidden) > f1(listings, truth, (), hidden) + 0.02


def test_the_order_of_the_offers_changes_nothing():
    listings, _ = market(5001, 300)
    found = [Matcher(each, [], MODEL).run().leaders() for each in (listings, listings[::-1])]
    assert found[0] == found[1] != {}


@pytest.mark.parametrize("name", PASSES)
def test_each_pass_finds_its_pair_and_no_shops_own(name):
    same = "Bosch trell GSR-1800 must"
    corpus = corpus_of(listed(f"a: {same}", "a: Tass", f"b: {same} uus", "b: Pott", f"b: {same}"))
    pairs = set(zip(*candidates(corpus, [name]), strict=True))
    assert {(0, 2), (0, 4)} <= pairs
    assert (2, 4) not in pairs


def test_a_crowded_shop_does_not_hide_another():
    crowd = [f"b: Kohvimasin Nero {n} must" for n in range(40)]
    corpus = corpus_of(listed("a: Kohvimasin Nero must", "c: Nero kohvimasin uus", *crowd))
    assert (0, 1) in set(zip(*candidates(corpus, ["nearest"]), strict=True))


@given(st.lists(st.frozensets(st.integers(0, 12), min_size=1), max_size=25), st.integers(1, 10))
def test_ppjoin_is_brute_force(sets, tenths):
    threshold = Fraction(tenths, 10)
    assert sorted(map(sorted, similar_sets(sets, threshold))) == [
        [a, b]
        for a, b in combinations(range(len(sets)), 2)
        if len(sets[a] & sets[b]) >= threshold * len(sets[a] | sets[b])
    ]


def test_saved_trees_predict_as_scikit_learn_does(monkeypatch):
    boosters, fit = [], HistGradientBoostingClassifier.fit
    monkeypatch.setattr(
        HistGradientBoostingClassifier, "fit", lambda *given: boosters.append(fit(*given))
    )
    rng = np.random.default_rng(0)
    table = rng.random((2000, 3), np.float32)
    table[rng.random(table.shape) < 0.2] = np.nan
    labels = np.nan_to_num(table[:, 0], nan=0.9) + np.isnan(table[:, 1]) > rng.random(2000) + 0.3
    features = dict(zip("abc", table.T, strict=True))
    trees = grow(features, labels, np.ones(2000), count=20, leaves=8, rate=0.2)
    assert predict_log_odds(trees, features) == pytest.approx(
        boosters[0].decision_function(table), abs=0.01
    )


def clustered(records, probabilities, conflicts=lambda *_: ()):
    clusters = Clusters()
    clusters.join_by_probability(
        [(records[a], records[b], p) for a, b, p in probabilities], conflicts, 0.5, None
    )
    return clusters


def test_one_bad_pair_chains_nothing():
    records = [Record(str(n), f"shop{n}", "") for n in range(6)]
    probabilities = [(a, b, 0.95) for a, b in combinations(range(6), 2) if a // 3 == b // 3]
    leaders = clustered(records, [*probabilities, (2, 3, 0.9)]).leaders()
    assert "".join(leaders[str(n)] for n in range(6)) == "000333"


@given(st.data())
def test_no_cluster_holds_a_conflict_and_each_link_is_explained(data):
    maybe = st.sampled_from([None, "1", "2"])
    rows = data.draw(st.lists(st.tuples(st.sampled_from("abcde"), maybe, maybe), min_size=2))
    records = [Record(str(n), shop, "", gtin=gtin) for n, (shop, gtin, _) in enumerate(rows)]
    some = st.integers(0, len(records) - 1)
    probabilities = data.draw(st.lists(st.tuples(some, some, st.floats(0, 1)), max_size=40))

    def conflicts(*ids):
        return [Conflict("size", "1", "2")] * ({rows[int(each)][2] for each in ids} == {"1", "2"})

    clusters = clustered(records, probabilities, conflicts)
    leaders = clusters.leaders()
    for leader in set(leaders.values()):
        members = [rows[int(key)] for key in leaders if leaders[key] == leader]
        shops, gtins, sizes = zip(*members, strict=True)
        assert len(set(shops)) == len(shops)
        assert len(set(gtins) - {None}) < 2 > len(set(sizes) - {None})
    explained = {
        frozenset((a.offer_id, a.matched_to))
        for a in explain_matches(clusters, str)
        if a.matched_to
    }
    assert explained == {frozenset(edge[:2]) for edge in clusters.edges if not edge.refusal}


def test_scores_worked_out_by_hand():
    """The products are abc, de and f, and the clusters ab, c and def. One shop has e and f."""
    truth = Truth(products=dict(zip("abcdef", "111223", strict=True)))
    shops = dict(zip("abcdef", "xyzxyy", strict=True))
    scores = truth.scores({"b": "a", "e": "d", "f": "d"}, shops)
    assert scores["pairs"] == (2 / 4, 2 / 4, 0.5)
    assert scores["pairs_across_shops"][:2] == (2 / 3, 2 / 4)
    assert scores["surviving_records"][:2] == (2 / 3, 2 / 3)


def test_the_released_model_of_format_1_still_matches():
    """Every model that a user trained with that release has these trees."""
    packed = Path(__file__).parents[1] / "store" / "formats" / "model-1.json.xz"
    Path("old.json").write_bytes(lzma.decompress(packed.read_bytes()))
    listings, truth = market(5002, 800)
    every = {each.offer_id for each in listings}
    assert f1(listings, truth, hidden=every, model=read_model(Path("old.json"))) > 0.65
