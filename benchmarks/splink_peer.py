"""The peer: Splink without labels, set up as its tutorial would for a table of names.

python benchmarks/splink_peer.py OFFERS.csv -o OUT.csv

It writes each offer's cluster at several thresholds, so that the best can be credited to it.
"""

import sys
from pathlib import Path

import duckdb
import splink.comparison_library as comparisons
from splink import DuckDBAPI, Linker, SettingsCreator

THRESHOLDS = (0.1, 0.5, 0.9, 0.99)
_OFFERS = r"""
    WITH offers AS (
        SELECT id AS unique_id, shop, lower(name) AS name, lower(brand) AS brand,
            try_cast(price AS DOUBLE) AS price,
            list_distinct(regexp_extract_all(lower(name), '[\pL\d]+')) AS words
        FROM read_csv($path, all_varchar = true, max_line_size = 20000000)
    ), used AS (
        SELECT unique_id, word, count(*) OVER (PARTITION BY word) AS uses
        FROM (SELECT unique_id, unnest(words) AS word FROM offers)
    ), ranked AS (
        SELECT unique_id, list(word ORDER BY uses, word) AS rarest FROM used
        WHERE uses BETWEEN 2 AND 500 GROUP BY unique_id
    )
    SELECT offers.*, rarest[1] AS rarest, rarest[2] AS next_rarest, words[1] AS first_word
    FROM offers LEFT JOIN ranked USING (unique_id)
"""


def main(source: str, target: str) -> None:
    database = duckdb.connect()
    database.execute(f"CREATE TABLE offers AS {_OFFERS}", {"path": source}).fetchall()
    [(has_brands,)] = database.execute("SELECT count(brand) > 0 FROM offers").fetchall()
    compared = [
        comparisons.JaroWinklerAtThresholds("name", [0.95, 0.88, 0.7]),
        comparisons.ArrayIntersectAtSizes("words", [8, 6, 4, 3, 2]),
        comparisons.ExactMatch("rarest").configure(term_frequency_adjustments=True),
        comparisons.ExactMatch("next_rarest").configure(term_frequency_adjustments=True),
        *[comparisons.JaroWinklerAtThresholds("brand", [0.9])] * has_brands,
    ]
    keys = [("rarest", "rarest"), ("next_rarest", "next_rarest")]
    keys += [("rarest", "next_rarest"), ("next_rarest", "rarest")]
    blocks = [f"l.{left} = r.{right} AND l.shop != r.shop" for left, right in keys]
    settings = SettingsCreator(
        link_type="dedupe_only", comparisons=compared, blocking_rules_to_generate_predictions=blocks
    )
    linker = Linker("offers", settings, DuckDBAPI(database), set_up_basic_logging=False)
    linker.training.estimate_probability_two_random_records_match(blocks[:1], recall=0.7)
    linker.training.estimate_u_using_random_sampling(1e6, seed=1)
    for block in blocks[:2]:
        linker.training.estimate_parameters_using_expectation_maximisation(block)
    pairs = linker.inference.predict(threshold_match_probability=min(THRESHOLDS))
    with Path(target).open("w", encoding="utf-8") as file:
        file.write("threshold,id,product_id\n")
        for threshold in THRESHOLDS:
            found = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, threshold)
            for row in found.as_record_dict():
                file.write(f"{threshold},{row['unique_id']},{row['cluster_id']}\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[3])
