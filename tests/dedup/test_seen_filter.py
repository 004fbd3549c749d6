import random

from shopsift.dedup.urls.seen_filter import SeenFilter


def test_a_false_hit_loses_no_key():
    record = set()
    seen = SeenFilter(record.__contains__, error_rate=0.3)
    generator = random.Random(1)
    for key in (str(generator.randrange(30_000)) for _ in range(40_000)):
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


def test_a_large_shop_causes_no_false_hits_in_a_small_one():
    asked = []
    seen = SeenFilter(
        lambda key: bool(asked.append(key)), shop_of=lambda key: key[0], error_rate=0.3
    )
    for number in range(20_000):
        seen.add(f"a{number}")
    asked.clear()
    assert all(seen.add(f"b{number}") for number in range(20))
    assert not asked
