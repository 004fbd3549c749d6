"""Compare `shopsift link` with clkhash and anonlink on FEBRL's people, for F1 and speed.

uv run --with anonlink --with clkhash --with "setuptools<81" python benchmarks/link.py DATA [PART]

PART is quality, speed or largest. Needs POSIX.
"""

import csv
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import accumulate, product
from pathlib import Path

import anonlink
import numpy as np
from bitarray import bitarray
from clkhash import clk, schema

from benchmarks.measuring import measure_command
from shopsift.dedup.pprl.encoding import HARDENINGS, Encoder, Settings
from shopsift.dedup.pprl.links import gathered, links_of
from shopsift.dedup.pprl.p4join import JoinFilters, Vectors, join, lengths_of
from shopsift.dedup.products.evaluation.ground_truth import Scores
from training.labelled import table

FIELDS, THRESHOLD = ("description", "name", "sku"), Fraction(4, 5)
SECRETS = [f"secret {number}" for number in range(3)]
STRATEGIES = [
    *({"bitsPerToken": count} for count in (5, 10, 15, 20, 30)),
    *({"bitsPerFeature": count} for count in (230, 400, 550)),
]
Ranked = list[tuple[int, int, float]]


def encoded(rows: list[list[str]], secret: str, harden: str = "none") -> Vectors:
    encoder = Encoder(Settings(fields=FIELDS, harden=harden), secret.encode())
    return np.frombuffer(b"".join(map(encoder.encode, rows)), np.uint8).reshape(len(rows), -1)


def as_bitarrays(vectors: Vectors) -> list[bitarray]:
    padded = np.pad(vectors, ((0, 0), (0, -vectors.shape[1] % 8)))
    return [bitarray(buffer=row.tobytes()) for row in padded]


def anonlink_pairs(left: list[bitarray], right: list[bitarray], tanimoto: Fraction) -> Ranked:
    dice = float(2 * tanimoto / (1 + tanimoto))
    scores, (a, b) = anonlink.similarities.dice_coefficient_accelerated([left, right], dice)
    return [(one, other, d / (2 - d)) for one, other, d in zip(a, b, scores, strict=True)]


def theirs(rows: list[list[str]], secret: str, strategy: dict[str, int]) -> Ranked:
    hashing = {"comparison": {"type": "ngram", "n": 2}, "strategy": strategy}
    text = {"type": "string", "encoding": "utf-8"}
    features = [{"identifier": name, "format": text, "hashing": hashing} for name in FIELDS]
    config = {"l": 1024, "kdf": {"type": "HKDF"}}
    chosen = schema.from_json_dict({"version": 3, "clkConfig": config, "features": features})
    keys = clk.generate_key_lists(secret, len(FIELDS))
    bits = clk.hash_chunk(rows, keys, chosen, False, 0)[0]
    fill = sum(each.count() for each in bits) / len(bits) / 1024
    return [pair for pair in anonlink_pairs(bits, bits, floor(fill)) if pair[0] < pair[1]]


def floor(fill: float) -> Fraction:
    """Return the lowest threshold to try, which rises as fuller filters make all pairs alike."""
    return min(
        Fraction(round(100 * fill / (2 - fill)) + 8 + round(30 * (0.8 - fill)), 100), THRESHOLD
    )


def ours(rows: list[list[str]], secret: str, harden: str) -> Ranked:
    vectors = encoded(rows, secret, harden)
    found = gathered(join(vectors, None, floor(np.unpackbits(vectors).mean())), 10**8)
    return list(zip(*links_of(found, vectors, None), strict=True))


def quality(people: list[list[str]], truth: list[str]) -> None:
    true = sum(count * (count - 1) // 2 for count in Counter(truth).values())

    def figures(pairs: Ranked) -> tuple[float, float, float]:
        """Return F1 at the default threshold, F1 at the best threshold, and that threshold."""
        pairs.sort(key=lambda pair: -pair[2])
        right = accumulate(truth[a] == truth[b] for a, b, _ in pairs)
        cuts = {
            pair[2]: 100 * Scores.of(count, found, true).f1
            for found, (pair, count) in enumerate(zip(pairs, right, strict=True), start=1)
        }
        best = max(cuts, key=cuts.get)
        return cuts[min(cut for cut in cuts if cut >= THRESHOLD - 1e-9)], cuts[best], best

    ways = [("shopsift", ours, HARDENINGS), ("clkhash and anonlink", theirs, STRATEGIES)]
    for name, way, choices in ways:
        for choice in choices:
            mean = np.mean([figures(way(people, secret, choice)) for secret in SECRETS], 0)
            print("{}, {}: F1 {:.2f} at 0.8; {:.2f} at {:.2f}".format(name, choice, *mean))


def two_lists(people: list[list[str]], sizes: tuple[int, int]) -> list[list[list[str]]]:
    """Return two lists of people, made by recombining the parts of FEBRL's records.

    Half of the smaller list is also in the other, with a typo.
    """
    rng = random.Random(0)
    parts = list(zip(*(row[0].split("|")[:7] for row in people), strict=False))
    names = [word for row in people for word in row[1].split()]

    def person() -> list[str]:
        address = "|".join(map(rng.choice, parts))
        return [address, " ".join(rng.sample(names, 2)), str(rng.randrange(10**6, 10**7))]

    def mistyped(row: list[str]) -> list[str]:
        field = rng.randrange(len(row))
        at = rng.randrange(len(row[field]))
        return [*row[:field], f"{row[field][:at]}x{row[field][at + 1 :]}", *row[field + 1 :]]

    left, shared = [person() for _ in range(sizes[0])], min(sizes) // 2
    return [left, [*map(mistyped, left[:shared]), *(person() for _ in range(sizes[1] - shared))]]


def timed(work: Callable[..., object], *arguments: object) -> tuple[float, object]:
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def speed(people: list[list[str]]) -> None:
    lists = two_lists(people, (100_000, 20_000))
    print("All fields")
    race(*(encoded(rows, SECRETS[0]) for rows in lists))
    print("Names alone")
    race(*(encoded([["", row[1], ""] for row in rows], SECRETS[0]) for rows in lists))


def race(left: Vectors, right: Vectors) -> None:
    sides = as_bitarrays(left), as_bitarrays(right)
    peer, pairs = timed(anonlink_pairs, *sides, THRESHOLD - Fraction(1, 10**9))
    print(f"  anonlink: {peer:.1f} s of CPU, {len(pairs):,} pairs")
    list(join(left[:10], right[:10], THRESHOLD))  # This compiles the kernel before it is timed.
    for filters in each_filter():
        seconds, found = timed(gathered, join(left, right, THRESHOLD, filters=filters), 10**8)
        assert {(a, b) for a, b, _ in found.tolist()} == {(a, b) for a, b, _ in pairs}
        names = " + ".join(name for name, is_on in filters._asdict().items() if is_on)
        print(f"  {names or 'no filter'}: {seconds:.1f} s, {peer / seconds:.1f} x anonlink")
    ours, others = (lengths_of(side[:2000]) for side in (left, right))
    ratios = np.minimum(ours[:, None], others) / np.maximum(ours[:, None], others)
    print(f"  The length filter removes {(ratios < float(THRESHOLD)).mean():.1%} of the pairs")


def each_filter() -> Iterator[JoinFilters]:
    steps = [(False, False, False), (True, False, False), (True, True, False), (True, True, True)]
    return (JoinFilters(*step, early) for early, step in product((False, True), steps))


def largest(people: list[list[str]]) -> None:
    link = [sys.executable, "-m", "shopsift", "link"]
    with tempfile.TemporaryDirectory() as scratch:
        a, b, secret, pairs = (Path(scratch, name) for name in ("a", "b", "secret", "pairs.csv"))
        secret.write_text("a secret for the benchmark")
        for path, rows in zip((a, b), two_lists(people, (100_000, 400_000)), strict=True):
            with path.with_suffix(".csv").open("w", newline="") as file:
                csv.writer(file).writerows([FIELDS, *rows])
            words = [path.with_suffix(".csv"), "--fields", ",".join(FIELDS), "-o", path]
            seconds, peak = measure_command([*link, "encode", *words, "--secret-file", secret])
            print(f"encode {len(rows):,}: {seconds:.0f} s, {peak:.0f} MB")
        seconds, peak = measure_command([*link, "match", a, b, "-o", pairs])
        count = len(pairs.read_bytes().splitlines()) - 1
        print(f"match: {seconds:.0f} s, {peak:.0f} MB, {count:,} pairs")


def main(data: Path, *parts: str) -> None:
    folder = data / "matching" / "febrl3"
    clusters = {row["id"]: row["cluster"] for row in table(folder, "clusters")}
    offers = list(table(folder, "offers"))
    people, truth = (
        [[row[f] for f in FIELDS] for row in offers],
        [clusters[o["id"]] for o in offers],
    )
    every = {"quality": lambda it: quality(it, truth), "speed": speed, "largest": largest}
    for part in parts or every:
        every[part](people)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:]) if len(sys.argv) > 1 else sys.exit(__doc__)
