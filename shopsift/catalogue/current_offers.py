"""Each offer as it was last seen, with its state: from the last run and the segments since."""

from collections.abc import Sequence
from dataclasses import replace

from shopsift.store import schemas
from shopsift.store.folder import Store
from shopsift.store.migration import stream_absences
from shopsift.store.offer_states import Today
from shopsift.store.own_shop import own_shop
from shopsift.store.removals import read_removals
from shopsift.store.runs import Run
from shopsift.store.scratch_database import Database
from shopsift.store.segments.segment_files import committed, files_of, not_among

_NEEDED = """offer_id product_id first_seen last_seen observed_at crawl_id revision source state
    gone_at shop""".split()  # noqa: SIM905
# Any row that counts beats those to come, and of those the nearest wins. The run's rows have no
# crawl, and give way to an observation or an absence of the same time. The observations are cut
# down to one for each offer as they stream by, so that memory does not grow with the nights.
_OFFERS = """
    WITH observed AS (
        SELECT min(observed_at) AS first_seen, unnest(arg_max(observations, (
            epoch_ms(observed_at) < {cutoff},
            epoch_ms(observed_at) * if(epoch_ms(observed_at) < {cutoff}, 1, -1), crawl_id, revision
        )))
        FROM observations GROUP BY offer_id
    ),
    seen AS (
        SELECT * REPLACE (
            max(product_id) OVER offer AS product_id,
            min(first_seen) OVER offer AS first_seen,
            max(gone_at) OVER offer AS gone_at
        ), epoch_ms(last_seen) < {cutoff} AS counts
        FROM ({known} UNION ALL BY NAME SELECT *, observed_at AS last_seen FROM observed)
        WINDOW offer AS (PARTITION BY offer_id)
        QUALIFY last_seen NOT NULL AND 1 = row_number() OVER (
            offer ORDER BY counts DESC NULLS LAST, epoch_ms(last_seen) * if(counts, -1, 1),
                crawl_id DESC NULLS LAST, revision DESC
        )
    ),
    absent AS (
        SELECT offer_id, max({{'time': observed_at, 'crawl_id': crawl_id}}) AS absence
        FROM absences WHERE epoch_ms(observed_at) < {cutoff} GROUP BY offer_id
    ),
    latest AS (
        SELECT seen.* REPLACE (greatest(
            if(gone_at > last_seen OR crawl_id IS NULL, gone_at, NULL),
            if(
                absence.time > last_seen
                    OR (absence.time = last_seen AND absence.crawl_id > coalesce(crawl_id, '')),
                absence.time, NULL
            )
        ) AS gone_at), {latest_time} AS latest_time
        FROM seen LEFT JOIN absent USING (offer_id)
    )
    SELECT * REPLACE (
        state_of(epoch_ms(last_seen), gone_at NOT NULL, source, latest_time) AS state
    ) FROM latest"""
_LATEST_TIME = "max(epoch_ms(last_seen)) FILTER (counts) OVER ()"
_LATEST_TIME_WITH_OWN_LISTS = f"""if(
    own_list(seen.shop, source) IS NULL, {_LATEST_TIME},
    max(epoch_ms(last_seen)) FILTER (counts) OVER (PARTITION BY own_list(seen.shop, source))
)"""
_RUN_OFFERS = "SELECT * FROM offers"
_RUN_IDS = """
    SELECT offer_id, product_id, NULL::VARCHAR AS state, NULL::TIMESTAMPTZ AS gone_at FROM offers"""


def offers_query(
    database: Database,
    store: Store,
    run: Run | None,
    columns: Sequence[str] = (),
    today: Today | None = None,
) -> str:
    """Return SQL for the rows of `schemas.OFFERS`, with at least these columns, or all.

    The query reads streams that this registers in `database`, so it can be run only once.
    """
    today, segments = today or Today.of(store.calendar), committed(store)
    today = replace(today, own_shops=today.own_shops.union(filter(None, [own_shop(store)])))
    columns = columns and [*columns, *_NEEDED]
    if run and run.can_be_continued(today.cutoff) and not run.outdated(read_removals(store)):
        known, segments = _RUN_OFFERS, not_among(segments, run.manifest()["segments"])
    else:
        known = _RUN_IDS
    database.stream("offers", schemas.OFFERS, run.files("offers") if run else [], columns)
    files = files_of(segments, "observations")
    database.stream("observations", schemas.OBSERVATIONS, files, columns)
    stream_absences(database, store, segments)
    database.add_function(
        "state_of", today.states, ["BIGINT", "BOOLEAN", "VARCHAR", "BIGINT"], "VARCHAR"
    )
    database.add_function("own_list", today.own_lists, ["VARCHAR", "VARCHAR"], "VARCHAR")
    latest_time = _LATEST_TIME_WITH_OWN_LISTS if today.own_shops else _LATEST_TIME
    return _OFFERS.format(known=known, latest_time=latest_time, cutoff=today.cutoff_ms)
