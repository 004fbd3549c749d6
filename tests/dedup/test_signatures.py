import hashlib
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from xxhash import xxh3_64_digest

from shopsift.dedup.pages.near_index import MAX_DISTANCE, NearIndex
from shopsift.dedup.pages.signatures.fingerprints import Simhash, md5, shingles, simhash
from shopsift.dedup.pages.signatures.lookup3 import lookup3
from shopsift.dedup.pages.signatures.methods import signature_named
from shopsift.dedup.pages.signatures.textprofile import text_profile
from shopsift.errors import InputError

FOUR_SCORE = b"Four score and seven years ago"


@pytest.mark.parametrize(
    ("data", "seed", "second_seed", "primary", "secondary"),
    [  # The values in Bob Jenkins's lookup3.c.
        (b"", 0, 0, 0xDEADBEEF, 0xDEADBEEF),
        (b"", 0, 0xDEADBEEF, 0xBD5B7DDE, 0xDEADBEEF),
        (b"", 0xDEADBEEF, 0xDEADBEEF, 0x9C093CCD, 0xBD5B7DDE),
        (FOUR_SCORE, 0, 0, 0x17770551, 0xCE7226E6),
        (FOUR_SCORE, 0, 1, 0xE3607CAE, 0xBD371DE4),
        (FOUR_SCORE, 1, 0, 0xCD628161, 0x6CBEA4B3),
    ],
)
def test_lookup3_gives_its_authors_values(data, seed, second_seed, primary, secondary):
    assert lookup3(data, seed, second_seed) == secondary << 32 | primary


@pytest.mark.parametrize(
    ("text", "profile"),
    [
        ("Tass ja kann", "kann 1\ntass 1"),
        ("kann tass KANN kann lusikas tass tass tass tass", "tass 4\nkann 2"),
        ("ΟΔΟΣ İZMİR 100m² üks😀kaks", "100m 1\nizmir 1\nkaks 1\nüks 1\nοδοσ 1"),
        ("kann " * 250 + "tass " * 5, "kann 249\ntass 3"),
    ],
)
def test_a_text_profile_is_the_digest_of_quantised_word_counts(text, profile):
    assert text_profile(text) == hashlib.md5(profile.encode()).hexdigest()


def test_md5_gives_the_rfcs_value():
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
    runs = {" ".join(words[start : start + 3]) for start in range(len(words) - 2)}
    assert int(simhash(" ".join(words)), 16) == Simhash(runs, hashfunc=xxh3_64_digest).value


@given(st.text(st.characters() | st.sampled_from("aZ9_ .\x1f\x85\xa0€ÕИİΣ²\ud800")))
def test_shingles_are_runs_of_words_in_any_script(text):
    words = re.findall(r"\w+", text.lower())
    starts = range(max(len(words) - 2, 1))
    assert shingles(text) == {" ".join(words[start : start + 3]) for start in starts}


@given(
    st.integers(0, MAX_DISTANCE),
    st.integers(0, 2**64 - 1),
    st.lists(st.sets(st.integers(0, 63), max_size=MAX_DISTANCE + 2), max_size=40),
)
def test_any_index_finds_what_brute_force_does(distance, wanted, flips):
    index, stored = NearIndex(distance), {wanted ^ sum(1 << bit for bit in bits) for bits in flips}
    for fingerprint in stored:
        index.add(fingerprint)
    found = index.near(wanted)
    assert sorted(found) == sorted(f for f in stored if (f ^ wanted).bit_count() <= distance)
    assert found == sorted(found, key=lambda each: (each ^ wanted).bit_count())


@pytest.mark.parametrize(
    ("name", "distance", "cause"),
    [
        ("sha1", 3, "there is no signature 'sha1'"),
        ("simhash", 13, "from 0 to 12"),
        ("no.Such", 3, "No module named 'no'"),
        ("collections.Counter", 3, "is no shopsift.Signature"),
    ],
)
def test_a_wrong_signature_is_refused_with_its_cause(name, distance, cause):
    with pytest.raises(InputError, match=cause):
        signature_named(name, distance)
