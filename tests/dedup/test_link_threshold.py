"""The default threshold of `link match` keeps out strangers, and lets in a person's typos."""

import random
from fractions import Fraction

import numpy as np
import pytest

from shopsift.dedup.pprl.encoding import HARDENINGS, Encoder, Settings
from shopsift.dedup.pprl.threshold import choose_threshold

TOWNS = {
    "Pärnu": (
        "Maarja Tõnu Kertu Indrek Liina Aivar Triin Mihkel Külli Raivo Sirje Jaanus Merle Ants Aino",
        "Lepp Mets Ots Kallas Lill Toom Hunt Liiv Jõgi Kivi Aas Paju Teder Rand Nurm Orav Laur Org",
        "Rüütli Supeluse Mere Karja Papiniidu Mai Suur-Jõe Nikolai",
        "{} tänav {}, Pärnu linn, Pärnu maakond",
    ),
    "Нарва": (
        "Анна Иван Ольга Сергей Мария Андрей Елена Пётр Ирина Михаил Юлия Павел Галина Олег Вера",
        "Иванов Петров Смирнов Попов Соколов Новиков Морозов Волков Лебедев Егоров Козлов Орлов "
        "Зайцев Белов Комаров Киселёв Макаров Гусев",
        "Пушкина Кереса Таллинская Раквере Кангеласте Энергия Мыйза",
        "ул. {} {}, город Нарва, Ида-Вирумаа, Эстония",
    ),
}


def people(rng, town, count):
    first, last, streets, address = TOWNS[town]
    names = rng.sample([f"{a} {b}" for a in first.split() for b in last.split()], count)
    return [
        [
            name,
            address.format(rng.choice(streets.split()), rng.randint(1, 99)),
            f"{rng.randint(1950, 2000)}{rng.randint(1, 12):02}{rng.randint(1, 28):02}",
        ]
        for name in names
    ]


def mistyped(rng, person):
    at = rng.randrange(len(person[0]))
    return [f"{person[0][:at]}x{person[0][at + 1 :]}", *person[1:]]


def encoded(rows, harden="none"):
    encoder = Encoder(Settings(fields=("name", "address", "born"), harden=harden), b"secret")
    return np.frombuffer(b"".join(map(encoder.encode, rows)), np.uint8).reshape(len(rows), -1)


def linked(left, right, threshold):
    both, either = (
        np.bitwise_count(each(left[:, None], right)).sum(2)
        for each in (np.bitwise_and, np.bitwise_or)
    )
    return both / either >= float(threshold)


@pytest.mark.parametrize("harden", HARDENINGS)
@pytest.mark.parametrize("town", TOWNS)
@pytest.mark.parametrize(
    ("size", "shared"), [(130, 0), (130, 5), (130, 130), (25, 0), (25, 25), (6, 3)]
)
def test_people_of_one_town(harden, town, size, shared):
    rng = random.Random(size + shared)
    rows = people(rng, town, 2 * size)
    rows[size : size + shared] = [mistyped(rng, each) for each in rows[:shared]]
    left, right = np.split(encoded(rows, harden), 2)
    links = linked(left, right, choose_threshold(left, right, harden))
    found = links.diagonal()[:shared].sum()
    assert links.sum() == found >= 0.9 * shared


def test_the_duplicates_within_one_list_do_not_raise_the_threshold():
    rng = random.Random(0)
    rows = people(rng, "Pärnu", 100)
    vectors = encoded(rows + [mistyped(rng, each) for each in rows] + rows[:1] * 50)
    links = linked(vectors[:100], vectors[100:200], choose_threshold(vectors, None, "none"))
    assert links.sum() == links.diagonal().sum() >= 90


@pytest.mark.parametrize("count", [0, 1, 2, 15, 50])
@pytest.mark.parametrize("width", [1, 125])
def test_any_vectors_give_a_threshold_that_equal_ones_reach(count, width):
    vectors = np.random.default_rng(count).integers(4, size=(count, width), dtype=np.uint8)
    for right in (None, vectors, vectors[:1]):
        assert Fraction(4, 5) <= choose_threshold(vectors, right, "none") <= 1
