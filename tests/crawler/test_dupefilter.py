"""What the add-on's dupefilter costs in disk access, and that it forgets nothing for it."""

import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from scrapy import Request
from scrapy.dupefilters import RFPDupeFilter
from scrapy.utils.request import fingerprint
from scrapy.utils.test import get_crawler

from shopsift.crawler.addon.dupefilter import DupeFilter
from shopsift.crawler.addon.seen_keys import BATCH_SIZE

# These fill two batches, and leave a third unwritten.
REQUESTS = [Request(f"https://pood.ee/p/{number}") for number in range(BATCH_SIZE * 5 // 2)]


def open_filter(**settings):
    return DupeFilter(get_crawler(settings_dict={"TWISTED_REACTOR_ENABLED": False, **settings}))


@pytest.fixture
def statements(monkeypatch):
    """Count the SQL statements that run outside a transaction, by their first word."""
    counts, connect = Counter(), sqlite3.connect

    def connect_and_trace(*args, **kwargs):
        database = connect(*args, **kwargs)
        database.set_trace_callback(
            lambda sql: database.in_transaction or counts.update(sql.split()[:1])
        )
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_and_trace)
    return counts


@pytest.mark.parametrize("job", [None, "job"])
def test_new_requests_cost_few_reads_and_few_transactions(statements, job):
    dupefilter = open_filter(JOBDIR=job)
    statements.clear()
    assert not any(map(dupefilter.request_seen, REQUESTS))
    dupefilter.close("finished")
    assert statements.pop("SELECT", 0) < len(REQUESTS) / 50
    assert statements == {"BEGIN": 3}


@pytest.mark.parametrize("bloom", [True, False])
def test_a_request_is_seen_before_and_after_its_key_is_written(bloom):
    dupefilter = open_filter(JOBDIR="job", SHOPSIFT_BLOOM_FILTER=bloom)
    assert not any(map(dupefilter.request_seen, REQUESTS))
    assert all(map(dupefilter.request_seen, REQUESTS))
    dupefilter.close("shutdown")
    resumed = open_filter(JOBDIR="job", SHOPSIFT_BLOOM_FILTER=bloom)
    assert all(map(resumed.request_seen, REQUESTS))
    assert not resumed.request_seen(Request("https://pood.ee/uus"))
    resumed.close("finished")


def test_the_job_directory_of_the_first_release_opens():
    Path("job").mkdir()
    with closing(sqlite3.connect("job/shopsift-seen.sqlite")) as database, database:
        database.execute("CREATE TABLE seen (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
        database.execute(
            "INSERT INTO seen VALUES ('pood.ee 190e75df37c5b9a3eaab8948746e6464569a7075', '')"
        )
    dupefilter = open_filter(JOBDIR="job")
    assert [dupefilter.request_seen(request) for request in REQUESTS[:2]] == [True, False]
    dupefilter.close("finished")


@pytest.mark.parametrize("line_end", [None, "\n", "\r\n"])
def test_a_job_that_began_without_the_add_on_keeps_its_seen_requests(line_end):
    seen = [*REQUESTS[:300], Request("https://pood.ee/kann?utm_source=x")]
    Path("job").mkdir()
    if line_end:
        lines = "".join(fingerprint(request).hex() + line_end for request in seen)
        Path("job/requests.seen").write_bytes(lines.encode())
    else:
        theirs = RFPDupeFilter("job")
        assert not any(map(theirs.request_seen, seen))
        theirs.close("shutdown")
    with Path("job/requests.seen").open("ab") as file:
        file.write(b"\x00\x14cut off")
    dupefilter = open_filter(JOBDIR="job")
    assert all(map(dupefilter.request_seen, seen))
    assert dupefilter.request_seen(Request("https://pood.ee/p/1?gclid=1"))
    assert not any(map(dupefilter.request_seen, REQUESTS[300:]))
    dupefilter.close("finished")
