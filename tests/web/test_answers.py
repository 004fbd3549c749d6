"""Joining products, taking offers out, and taking either back, each through a real dedup."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from shopsift.spark_batch.engines.operations import Sizes
from shopsift.store.runs import latest_run
from tests.spark_batch.markets import SMALL, market_offers
from tests.support import dedup, offer, record_night, rows

GTIN, OTHER_GTIN = "4740098076513", "4740125120110"


@pytest.fixture
def say(client):
    """A function that gives an answer, and returns its id."""

    def post(answer, **fields):
        sent = client.post("/api/decisions", json={"answer": answer, **fields})
        assert sent.status_code == 201, sent.json
        return sent.json.get("answer_id")

    return post


@pytest.fixture
def update(site):
    """A function that updates the catalogue, and returns each product's offers by its id."""

    def run(**how):
        dedup(site.store, **how)
        site.products.expire()
        found = {}
        for row in rows("offers", site.store):
            found.setdefault(row["product_id"], set()).add(row["offer_id"])
        return {product: frozenset(offers) for product, offers in found.items()}

    return run


def groups(products):
    return set(products.values())


def sets(*offers):
    return set(map(frozenset, offers))


def test_the_offer_pointed_at_leaves_and_the_other_keeps_the_id(store, say, update):
    ids = record_night(store, *(offer("Alma piim 1 l", shop=f"{s}.ee", gtin=GTIN) for s in "ab"))
    before = update()
    (product,) = before
    for wrong, right in (ids, ids[::-1]):
        answer = say("out", offer_id=wrong)
        assert update()[product] == {right}
        say("undo", answer_id=answer)
        assert update() == before


def test_the_others_stay_together_without_the_offer_that_linked_them(store, say, update):
    bridge, *others = record_night(
        store,
        offer("Veekeetja Aurik 1,7 l", shop="a.ee", gtin=GTIN),
        offer("Чайник Aurik стальной", shop="b.ee", gtin=GTIN),
        offer("Veekeetja Aurik 1,7 l", shop="c.ee"),
        offer("Veekeetja Aurik 1,7 l", shop="d.ee"),
    )
    (product,) = update()
    say("out", offer_id=bridge)
    assert update(full=True)[product] == {*others}
    say("out", offer_id=others[1])
    say("same", left_id=bridge, right_id=others[2])
    assert update(full=True)[product] == {bridge, others[0], others[2]}


def test_whole_products_are_joined_and_parted_again(store, client, say, update):
    a, a2, b, b2, c = record_night(
        store,
        *(offer("Alma piim 1 l", shop=f"{s}.ee", gtin=GTIN) for s in "ab"),
        *(offer("Sinine tool", url="/tool", shop=f"{s}.ee", gtin=OTHER_GTIN) for s in "bc"),
        offer("Kohv", shop="d.ee"),
    )
    update()
    say("different", left_id=a2, right_id=b2)
    first = say("same", left_id=a, right_id=b)
    assert groups(update(full=True)) == sets({a, a2, b, b2}, {c})
    say("same", left_id=b2, right_id=c)
    assert groups(update()) == sets({a, a2, b, b2, c})
    say("undo", answer_id=first)
    assert client.get("/api/review").json["waiting"] == 1
    assert groups(update()) == groups(update(full=True)) == sets({a, a2}, {b, b2, c})
    assert [row["label"] for row in rows("decisions", store)] == [0, 1]


def test_a_double_click_is_one_answer(store, site, client, say, update):
    a, _, _, c = record_night(
        store,
        *(offer("Alma piim 1 l", shop=f"{s}.ee", gtin=GTIN) for s in "abc"),
        offer("Kohv", shop="d.ee"),
    )
    product = next(product for product, offers in update().items() if a in offers)

    def twice(**form):
        def post(_):
            return client.application.test_client().post("/decisions", data=form).status_code

        with ThreadPoolExecutor() as threads:
            assert list(threads.map(post, range(2))) == [303, 303]
        return site.decisions.events()

    assert len(twice(answer="different", left_id=a, right_id=c)) == 1
    _, joined = twice(answer="same", left_id=a, right_id=c)
    assert len(twice(answer="undo", answer_id=joined.id)) == 3
    assert [row["label"] for row in rows("decisions", store)] == [0]
    assert len(twice(answer="out", offer_id=a, product_id=product)) == 4
    update()
    assert len(twice(answer="out", offer_id=a, product_id=product)) == 4


def test_answers_of_format_1_hold_and_can_be_taken_back(store, client, say, update):
    a, b = record_night(store, offer("Piim", shop="a.ee"), offer("Tool", shop="b.ee"))
    store.decisions.mkdir()
    # A double click left two files.
    for name in ("20260101T100000000000Z-aaaaaa", "20260101T100000200000Z-bbbbbb"):
        old = {"left_id": min(a, b), "right_id": max(a, b), "same": True}
        (store.decisions / f"{name}.json").write_text(json.dumps(old))
    assert groups(update()) == sets({a, b})
    applied = latest_run(store).folder / "decisions.json"
    applied.write_text(json.dumps({"pairs": [[*sorted((a, b)), True]]}))
    assert client.get("/api/review").json["waiting"] == 0
    say("undo", left_id=a, right_id=b)
    assert client.get("/api/review").json["waiting"] == 1
    assert groups(update()) == sets({a}, {b})


@pytest.mark.parametrize("sizes", [Sizes(), SMALL], ids=["whole", "incremental"])
def test_answers_and_taking_them_back_move_no_other_offer(store, say, update, sizes):
    record_night(store, *market_offers(60_007, 400))
    before = update(sizes=sizes)
    shared = sorted(product for product, offers in before.items() if len(offers) > 1)
    chosen, wanted, answers = random.Random(1).sample(shared, 16), dict(before), []
    for product in chosen[:6]:
        wrong = min(before[product])
        answers.append(say("out", offer_id=wrong))
        wanted |= {product: before[product] - {wrong}, wrong: frozenset([wrong])}
    for one, other in zip(chosen[6::2], chosen[7::2], strict=True):
        answers.append(say("same", left_id=min(before[one]), right_id=min(before[other])))
        wanted[one] |= wanted.pop(other)
    after = update(sizes=sizes)
    assert groups(after) == groups(wanted)
    assert all(after[product] == wanted[product] for product in chosen[:6])
    for answer in answers:
        say("undo", answer_id=answer)
    assert groups(update(sizes=sizes)) == groups(before)


def test_an_answer_leads_back_only_to_this_site(stocked, client):
    left, right = (row["offer_id"] for row in rows("offers", stocked)[:2])
    for back, wanted in (("/search?q=a#p1", "/search?q=a#p1"), ("//pood.ee/", "/review")):
        form = {"left_id": left, "right_id": right, "answer": "different", "back": back}
        assert client.post("/decisions", data=form).location == wanted
    assert "//pood.ee/" not in client.get(f"/join?product={left}&back=//pood.ee/").text
