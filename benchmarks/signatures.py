"""Measure SimHash and its index, beside the simhash package's in the same run. Needs Linux.

python benchmarks/signatures.py
"""

import random
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from simhash import Simhash, SimhashIndex

from benchmarks.crawling import medians, page
from benchmarks.million import resident_megabytes
from shopsift.dedup.pages.near_index import NearIndex
from shopsift.dedup.pages.signatures.fingerprints import simhash
from shopsift.extract.html.document import Document

FINGERPRINTS, LOOK_UPS = 1_000_000, 5000


def each_in_microseconds(call: Callable[..., object], arguments: list[object]) -> float:
    started = time.process_time()
    for argument in arguments:
        call(argument)
    return (time.process_time() - started) / len(arguments) * 1e6


def index(whose: str, size: int) -> tuple[float, float, int]:
    """Return an index's megabytes, its microseconds a look-up, and the number of hits.

    Every second look-up is 2 bits away from an indexed fingerprint.
    """
    rng, before = random.Random(1), resident_megabytes()
    ours, theirs = NearIndex(3), SimhashIndex([], k=3)
    wanted = []
    for number in range(size):
        value = rng.getrandbits(64)
        ours.add(value) if whose == "ours" else theirs.add(str(number), Simhash(value))
        if number < LOOK_UPS:
            wanted.append(value ^ (1 << 5 | 1 << 40) if number % 2 else rng.getrandbits(64))
    megabytes = resident_megabytes() - before
    find = ours.near if whose == "ours" else theirs.get_near_dups
    queries = wanted if whose == "ours" else list(map(Simhash, wanted))
    (microseconds,) = medians(lambda: each_in_microseconds(find, queries))
    return megabytes, microseconds, sum(len(find(query)) for query in queries)


def main() -> None:
    texts = [Document("https://pood.ee/", page(number)).text for number in range(100)]
    theirs, ours = medians(
        *(lambda f=f: each_in_microseconds(f, texts) for f in (Simhash, simhash))
    )
    print(f"a page's fingerprint: {ours:.0f} µs, against {theirs:.0f}; {theirs / ours:.1f} times")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        small, mine, peer = pool.map(
            index, ("ours", "ours", "theirs"), (FINGERPRINTS // 10, FINGERPRINTS, FINGERPRINTS)
        )
    if mine[2] != peer[2]:
        raise SystemExit(f"the indexes disagree: {mine[2]} hits and {peer[2]}")
    print(f"a look-up: {mine[1]:.1f} µs, against {peer[1]:.0f}; {peer[1] / mine[1]:.0f} times")
    print(f"memory: {mine[0]:.0f} MB, against {peer[0]:.0f}; 1/{peer[0] / mine[0]:.1f}")
    print(f"at a tenth of the size: {small[1]:.1f} µs, {small[0]:.0f} MB")


if __name__ == "__main__":
    main()
