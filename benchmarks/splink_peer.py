"""The baseline for matching.py: Splink without labels, set up as its tutorial would be.

python benchmarks/splink_peer.py OFFERS.csv -o OUT.csv

It writes the pairs that are each other's best in a shop, the likeliest first. Its own clustering
chains most offers together, or takes minutes with one offer a shop, so that is left out.
"""

import sys

import duckdb
import splink.comparison_library as comparisons
from splink import DuckDBAPI, Linker, SettingsCreator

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
_BEST = """
    WITH sides AS (
        SELECT unique_id_l AS own, unique_id_r AS other, match_weight FROM pairs
        UNION ALL SELECT unique_id_r, unique_id_l, match_weight FROM pairs
    ), best AS (
        SELECT own, other, match_weight FROM sides JOIN offers ON unique_id = other
        QUALIFY row_number() OVER (PARTITION BY own, shop ORDER BY match_weight DESC, other) = 1
    )
    SELECT least(own, other) AS left_id, greatest(own, other) AS right_id FROM best
    GROUP BY ALL HAVING count(*) = 2 ORDER BY max(match_weight) DESC, left_id, right_id
"""


def main(source: str, target: str) -> None:
    # It would spill into the working folder.
    database = duckdb.connect(config={"temp_directory": f"{target}.spill"})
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
    pairs = linker.inference.predict()
    database.execute(f"CREATE VIEW pairs AS FROM {pairs.physical_name}")
    database.sql(_BEST).write_csv(target)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[3])
