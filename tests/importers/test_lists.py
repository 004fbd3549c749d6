"""An imported list is a source of its shop, and says which of its own offers are gone."""

import gzip
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

from shopsift.cli.import_ import import_
from shopsift.importers import import_notes, row_recorder
from shopsift.importers.lists import absences
from shopsift.records import now
from shopsift.store import calendar
from shopsift.store.parquet import read_batches
from shopsift.store.segments.segment_files import committed, files_of
from tests.nights import FIRST_DAY, crawl
from tests.support import rows

pytestmark = pytest.mark.usefixtures("store")


def table(numbers, price=5):
    return "name;sku;price\n" + "".join(f"Toode {n};K{n};{price}\n" for n in numbers)


def run(*words, expect=0):
    done = CliRunner().invoke(import_, words, catch_exceptions=False)
    assert done.exit_code == expect, done.stderr
    return done.stderr


def load(day, content, name="hinnad.csv", expect=0):
    """Import a list as that of a day in January. `content` is its text or its offers' numbers."""
    content = content if isinstance(content, str | bytes) else table(content)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    date = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(day - 1)
    return run(name, "--shop", "a", "--date", f"{date:%Y-%m-%d}", expect=expect)


def gone():
    return sorted(int(o["name"].split()[1]) for o in rows("offers") if o["state"] == "gone")


def stored(store, name):
    files = files_of(committed(store), name)
    return [row for path in files for batch in read_batches(path) for row in batch.to_pylist()]


@pytest.fixture
def set_day(monkeypatch):
    """Return a function that sets the clock to some days from now."""

    def set_to(days):
        time = now() + timedelta(days)
        monkeypatch.setattr(calendar, "now", lambda: time)
        monkeypatch.setattr(import_notes, "new_id", lambda: f"{time:%Y%m%dT%H%M%S%f}Z-000000")

    return set_to


@pytest.mark.parametrize(
    "names",
    [
        ("hinnad.csv", "hinnad.csv"),
        ("hinnad-2026-01.csv", "Hinnad veebruar (1).csv"),
        ("export_81f3.csv", "export_c2aa.csv"),
    ],
)
def test_what_a_list_drops_is_gone_until_it_returns(store, names):
    load(1, range(20), names[0])
    load(2, range(15), names[1])
    assert {o["gone_at"].day for o in rows("offers") if o["state"] == "gone"} == {2}
    load(3, range(1, 16), names[1])
    assert gone() == [0, 16, 17, 18, 19]
    assert len(stored(store, "absences")) == 6


def test_a_list_is_named_without_its_date():
    load(1, range(2), "Hinnad 2026-01-01.csv")
    assert {o["source"] for o in rows("offers")} == {"list:hinnad"}


@pytest.mark.parametrize("second", ["hinnad.csv", "hinnad (1).csv", "teine.csv"])
@pytest.mark.parametrize("other", [range(20, 40), range(18, 26), range(3), range(10, 30)])
@pytest.mark.parametrize("apart", [0, 1])
def test_two_lists_do_not_mark_each_other_gone(store, second, other, apart):
    for day in (1, 3):
        load(day, range(20))
        load(day + apart, other, second)
    assert not stored(store, "absences")


def test_files_of_one_name_in_two_folders_are_two_lists(store):
    for folder, size in (("hulgi", 20), ("jae", 17)):
        Path(folder).mkdir()
        Path(folder, "hinnad.csv").write_text(table(range(size)))
    assert "its own --shop" in run("hulgi", "jae", expect=1)
    for day in "12":
        run("hulgi", "jae", "--shop", "a", "--date", f"2026-01-0{day}")
    assert (len(rows("offers")), stored(store, "absences")) == (20, [])


def test_alike_lists_that_take_turns_are_two_lists():
    for day in (1, 3):
        load(day, range(20))
        load(day + 1, range(17), "hulgi.csv")
    assert not gone()


def test_corrections_remove_nothing_and_hide_no_loss():
    for day, numbers in enumerate([range(20), [1, 2, 3], [1, 2], [4]], start=1):
        load(day, numbers)
    assert not gone()
    load(5, [n for n in range(20) if n != 4])
    assert gone() == [4]


def test_an_offer_is_gone_when_the_last_of_its_lists_drops_it():
    load(1, range(10))
    load(1, range(9, 20), "teine.csv")
    load(2, range(9))
    assert not gone()
    load(3, range(10, 20), "teine.csv")
    assert gone() == [9]


def test_an_offer_that_the_shops_pages_show_is_not_gone(store):
    today = (now() - FIRST_DAY).days
    load(today - 2, range(10))
    (shown,) = (o["offer_id"] for o in rows("offers") if o["sku"] == "K9")
    crawl(store, today - 2, {"a/9": "Toode 9"}, offer_id=shown)
    load(today, range(8))
    assert gone() == [8]


def test_a_list_that_halves_is_believed_the_second_time():
    load(1, range(20))
    load(2, range(10))
    assert not gone()
    load(3, range(10))
    assert gone() == list(range(10, 20))


@pytest.mark.parametrize(
    ("content", "expect"),
    [
        (gzip.compress(table(range(18)).encode())[:-4], 1),
        (table(range(19))[:-5], 0),
        (table(range(19))[:-1], 0),
        (table(range(19)) + "Toode;19;K19;5;5\n", 0),
        (table(range(19)) + ";K19;5\n", 0),
        (table([]), 0),
    ],
    ids=["archive", "in a row", "in a cell", "stray separator", "no name", "no rows"],
)
def test_a_damaged_file_removes_nothing(content, expect):
    load(1, range(20))
    load(2, content, expect=expect)
    assert not gone()


def test_a_bad_row_spares_only_its_own_offer():
    load(1, range(20))
    load(2, table(range(18)) + "Toode 19;K19;12.mai\n;;€/tk\n")
    assert gone() == [18]


def dated(days):
    lines = (f"Toode {n};5;2026-01-{day:02}\n" for day, ns in enumerate(days, start=1) for n in ns)
    return "name;price;date\n" + "".join(lines)


def test_a_file_may_hold_several_versions():
    load(1, dated([range(10), range(1, 10), range(2, 11)]))
    assert {o["name"]: o["gone_at"].day for o in rows("offers") if o["gone_at"]} == {
        "Toode 0": 2,
        "Toode 1": 3,
    }


def test_a_log_of_prices_is_no_list(store):
    load(1, dated([range(10), [1, 2, 3], [1, 2], [7], [5, 6]]))
    assert not stored(store, "absences")


def test_a_list_takes_over_its_offers_from_a_store_of_format_1(store):
    load(1, range(20))
    ids = {o["offer_id"]: o["name"] for o in rows("offers")}
    for path in store.segments.glob("a/*.observations.parquet"):
        pq.write_table(pq.read_table(path).drop_columns("source"), path)
    load(2, range(30, 33), "teine.csv")
    load(3, range(1, 20))
    load(4, range(2, 20))
    assert gone() == [0, 1]
    assert ids.items() <= {o["offer_id"]: o["name"] for o in rows("offers")}.items()


def test_dates_are_days_of_the_stores_time_zone(store):
    description = store.root / "store.json"
    zone = {"time_zone": "America/New_York"}
    description.write_text(json.dumps(json.loads(description.read_text()) | zone))
    days = ("2026-01-05", "2026-01-05 23:30", "46028", "2026-01-07T00:00Z", "")
    load(9, "name;price;date\n" + "".join(f"Toode {n};5;{day}\n" for n, day in enumerate(days)))
    seen = stored(store, "observations")
    assert {(row["name"][-1], f"{row['observed_at']:%d %H}") for row in seen} == {
        ("0", "05 05"),
        ("1", "06 04"),
        ("2", "06 05"),
        ("3", "07 00"),
        ("4", "09 05"),
    }
    assert len({row["crawl_id"] for row in seen}) == 3


@pytest.mark.parametrize(
    ("head", "before", "after"),
    [
        ("price", "5 15 9", "9 16 5"),
        ("price", "5 7", "10.5 7.5"),
        ("price", "5 15", "30 5 16"),
        ("price;märkus", "5;must 5;roheline", "5;roheline 5;must"),
        ("price;märkus", "5;must 6;roheline", "5;valge 4;roheline 6;must"),
        ("price;märkus", "5;must 6;roheline", "5;roheline"),
        ("price;sku", "5;K 15;K", "16;K 6;K"),
        ("price;url", "5;a.ee/t 15;a.ee/t", "6;a.ee/t 16;a.ee/t"),
    ],
)
def test_rows_of_one_name_keep_their_ids_in_another_order(store, head, before, after):
    """A row is its old self if it has the same note or, without one, much the same price."""
    nights = []
    for day, cells in enumerate((before.split(), after.split()), start=1):
        load(day, f"name;{head}\n" + "".join(f"Tee;{each}\n" for each in cells))
        seen = [r["offer_id"] for r in stored(store, "observations") if r["observed_at"].day == day]
        nights.append(dict(zip(seen, cells, strict=True)))
    same = {(cells, nights[1][i]) for i, cells in nights[0].items() if i in nights[1]}
    assert len(same) == min(map(len, nights))
    for old, new in same:
        if "märkus" in head:
            assert old.partition(";")[2] == new.partition(";")[2]
        else:
            assert 1 <= float(new.partition(";")[0]) / float(old.partition(";")[0]) <= 1.5


def test_a_row_keeps_its_id_when_reworded_and_not_for_other_goods():
    load(1, "name;sku;price\nPuidukruvi 4x20;1;5\nSavist kann;2;9\nSärk;3;9\n")
    old = {o["offer_id"] for o in rows("offers")}
    load(2, "name;sku;price\nШуруп 4x20;1;6\nAkutrell;2;90\nSärk lapsele;3;9\nSärk;3;9\n")
    assert {o["name"]: o["state"] for o in rows("offers") if o["offer_id"] in old} == {
        "Шуруп 4x20": "current",
        "Savist kann": "gone",
        "Särk": "current",
    }


def prices(store):
    seen = sorted(stored(store, "observations"), key=lambda row: row["crawl_id"])
    return [row["price"] for row in seen]


def test_the_same_content_is_recorded_once_on_each_day(store, set_day):
    for day, price in ((-9, 10), (-9, 10), (-5, 8), (-1, 10), (-1, 10)):
        set_day(day)
        Path("a.csv").write_text(table([1], price))
        run("a.csv")
    assert prices(store) == [10, 8, 10]


@pytest.mark.parametrize("name", ["a.csv", "a-2026-01.csv"])
def test_a_file_that_is_put_right_on_the_same_day_counts_again(store, name):
    for price in (10, 10, 8, 10, 10):
        Path(name).write_text(table([1], price))
        run(name)
    assert prices(store) == [10, 8, 10]


@pytest.mark.parametrize(
    ("name", "content"), [("a.csv", dated([[1]])), ("a-2026-01.csv", table([1]))]
)
def test_what_has_a_date_of_its_own_is_recorded_once(store, set_day, name, content):
    Path(name).write_text(content)
    run(name)
    set_day(1)
    assert "already imported" in run(name)
    assert prices(store) == [5]


@pytest.mark.parametrize("days_later", [0, 1])
@pytest.mark.parametrize(
    ("module", "step", "calls"),
    [(row_recorder, "record_isolated", 2), (absences, "record_absence", 2)],
)
def test_a_stopped_import_goes_on(store, set_day, days_later, module, step, calls):
    load(1, range(20))
    Path("hinnad.csv").write_text(table(range(17), 6))
    set_day(-1)
    real, left = getattr(module, step), iter(range(calls))

    def failing(*args, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return real(*args, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(row_recorder, "_ROWS_IN_A_TRANSACTION", 3)
        patch.setattr(module, step, failing)
        run("hinnad.csv", "--shop", "a", expect=1)
    set_day(days_later - 1)
    assert "17 offers" in run("hinnad.csv", "--shop", "a")
    assert prices(store).count(6) == 17 * (1 + days_later)
    assert len(stored(store, "absences")) == 3
    assert not list(store.journals.glob("import-*"))


def test_an_older_version_that_comes_later_leaves_nothing_current(store):
    load(22, table(range(2, 20)) + "Toode 1;K1;12.mai\n")
    load(1, range(20))
    assert {o["name"]: o["gone_at"].day for o in rows("offers") if o["gone_at"]} == {"Toode 0": 22}


@pytest.mark.parametrize("later", [table(range(3)), table(range(19))[:-1]], ids=["part", "cut"])
def test_a_later_file_that_is_not_whole_removes_nothing_from_an_older_one(later):
    load(22, later)
    load(1, range(20))
    assert not gone()


def test_a_file_that_is_put_right_with_the_same_date_counts_again(store):
    for price in (10, 10, 8, 10, 10, 8, 8):
        load(1, table([1], price))
    assert prices(store) == [10, 8, 10, 8]


def test_a_correction_with_todays_date_wins():
    for size, price, words in ((10, 1, []), (9, 5, ["--date", f"{now().astimezone():%Y-%m-%d}"])):
        Path("a.csv").write_text(table(range(size), price))
        run("a.csv", *words)
    assert {o["price"] for o in rows("offers") if o["state"] == "current"} == {5}
    assert gone() == [9]
