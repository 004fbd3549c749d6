import random

from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_64_digest

from shopsift.dedup.pages.signatures.fingerprints import Simhash, md5, simhash
from shopsift.dedup.urls.seen_filter import SeenFilter


def test_a_false_hit_loses_no_key():
    record = set()
    seen = SeenFilter(record.__contains__, error_rate=0.3)
    chance = random.Random(1)
    for key in (str(chance.randrange(30_000)) for _ in range(40_000)):
        assert seen.add(key) == (key not in record)
        record.add(key)
    assert seen.false_hits > 100


def test_most_new_keys_need_no_look_up():
    asked = []
    seen = SeenFilter(lambda key: bool(asked.append(key)))
    assert all(seen.add(str(number)) for number in range(20_000))
    assert len(asked) < 600


def test_the_filter_is_rebuilt_from_the_record():
    seen = SeenFilter({"a"}.__contains__, ["a"])
    assert (seen.add("a"), seen.add("b")) == (False, True)


def test_md5():
    assert md5(b"abc") == "900150983cd24fb0d6963f7d28e17f72"  # RFC 1321


def test_simhash_is_near_for_near_texts():
    def distance(one, other):
        return (int(simhash(one), 16) ^ int(simhash(other), 16)).bit_count()

    text = " ".join(f"sõna{number}" for number in range(800))
    assert distance(text, text.upper() + " !") == 0
    assert distance(text, text + " veel") <= 3
    assert distance(text, text.replace("sõna", "слово")) > 16


def test_simhash_takes_empty_and_repetitive_text():
    assert len(simhash("")) == len(simhash("osta " * 5000)) == 16


@given(
    st.lists(st.sampled_from([f"sõna{number}" for number in range(50)]), min_size=30, max_size=400)
)
def test_simhash_is_the_librarys(words):
    shingles = {" ".join(words[start : start + 3]) for start in range(len(words) - 2)}
    assert int(simhash(" ".join(words)), 16) == Simhash(shingles, hashfunc=xxh3_64_digest).value


def test_each_shop_has_its_own_level():
    asked = []
    seen = SeenFilter(
        lambda key: bool(asked.append(key)), shop_of=lambda key: key[0], error_rate=0.3
    )
    for number in range(20_000):
        seen.add(f"a{number}")
    asked.clear()
    assert all(seen.add(f"b{number}") for number in range(20))
    assert not asked
