"""The job on real Spark. Starting it is what takes time, so each test asks much of one start."""

import gzip
import os
import re
import shutil
import socket
import sys
import sysconfig
import tarfile
import venv
from fractions import Fraction
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import example, given, settings

from shopsift import cli, submit
from shopsift.dedup.pprl.links import links_of
from shopsift.errors import EngineError, InputError
from shopsift.importers import batches
from shopsift.importers.pages import nquads, page_entries
from shopsift.spark_batch.engines.factory import check_master, open_engine
from shopsift.spark_batch.engines.operations import Sizes
from shopsift.spark_batch.job import run_job
from shopsift.spark_batch.options import Options
from shopsift.store.folder import Store
from tests.dedup.vectors import THRESHOLDS, brute_force, families, lists
from tests.spark_batch.stored_rows import stored_rows
from tests.support import offer, product, record_night, rows, run, shopsift, warc

pytestmark = pytest.mark.xdist_group("spark")
_NO_TIMES = dict.fromkeys(["first_seen", "last_seen", "offers"])
PACKAGE = Path(submit.__file__).parent


def command(*words, expect=0):
    """Run a command in this process, whose JVM is warm, and return the lines of its stderr."""
    done = CliRunner().invoke(cli.shopsift, words, catch_exceptions=False)
    assert done.exit_code == expect, done.stderr
    return done.stderr.splitlines()


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Three shops that spell the same products differently, and repeat some."""
    store = Store(tmp_path_factory.mktemp("crawled"), create=True)
    stems = {"a.ee": "Kohvikann Alma", "b.ee": "Alma kohvi kann", "c.ee": "KOHVIKANN Alma"}
    offers = [
        offer(
            f"{stem} K{n % 60} {n % 60 + 1}00 ml",
            f"{n % 60 + 5}.90",
            url=f"/{n}",
            shop=shop,
            image_url=f"https://cdn.ee/{n % 60}.jpg" if n % 3 else None,
        )
        for shop, stem in stems.items()
        for n in range(80)
    ]
    record_night(store, *offers)
    record_night(store, *offers[::4])
    return store.root


def copy_of(root, name):
    return Store(shutil.copytree(root, name))


def catalogue(store):
    offers, products = rows("offers", store), rows("products", store)
    assert 1 < len(products) < len(offers)
    return offers, products


def night(store, engine, method="default"):
    run_job(store, engine, Options(method=method))
    return catalogue(store)


@pytest.fixture(scope="module")
def embedded(crawled, tmp_path_factory):
    """Each method's catalogue as the embedded engine makes it."""
    folder = tmp_path_factory.mktemp("embedded")
    with open_engine(None) as engine:
        return {m: night(copy_of(crawled, folder / m), engine, m) for m in ("default", "snm")}


@pytest.fixture
def bare_python(tmp_path):
    """A Python with nothing installed, as on a fresh worker."""
    venv.create(tmp_path / "bare", symlinks=True)
    return str(tmp_path / "bare" / "bin" / "python")


def test_local_spark_takes_the_paths_of_many_offers(spark_settings, crawled):
    """Small sizes bring partitions, several groups and tasks, and then an incremental run."""
    sizes = Sizes(group=150, whole=50, task=150, sub_block=20)
    stores = {master: copy_of(crawled, f"{bool(master)}") for master in (None, "local[2]")}
    found = []
    for master, store in stores.items():
        with open_engine(master) as engine:
            run_job(store, engine, Options(), sizes=sizes)
            record_night(store, offer("Alma kohvikann K7 800ml", "12.90", shop="d.ee"))
            counts = run_job(store, engine, Options(), sizes=sizes)
        assert 1 < counts["matched"] < 100
        tables = ([row | _NO_TIMES for row in table] for table in catalogue(store))
        found.append((counts, *tables))
    assert found[0] == found[1]


def test_a_store_on_s3(spark_settings, s3_url):
    store = Store(s3_url, create=True)
    Path("a.warc").write_bytes(b"".join(warc(f"https://{e}.ee/1", product("Kann")) for e in "ab"))
    words = ("--master", "local[1]", "--store", s3_url)
    assert command("import", "a.warc", *words)[-1] == "a.warc: 2 offers of 2 shops, 2 pages"
    assert len(list(store.segments.glob("*/*-whole*.commit.json"))) == 2
    command("dedup", *words)
    assert [each["shop_count"] for each in rows("products", store)] == [2]


def test_a_failure_on_spark_is_one_line(cluster, store):
    record_night(store, offer("Kann"))
    next(Path("shopsift-data").rglob("*.observations.parquet")).write_bytes(b"PAR1")
    output = shopsift("dedup", "--master", "local[1]", expect=1)
    (line,) = output.stderr.splitlines()
    assert line.startswith("Error: Spark failed: cannot read")
    assert not output.stdout


def test_spark_submit_ships_the_package(cluster, crawled, embedded, bare_python):
    with tarfile.open("libs.tar", "w") as archive:
        archive.add(PACKAGE, "shopsift")
    # To pack the libraries too would take half a minute.
    path = f"libs{os.pathsep}{sysconfig.get_path('purelib')}"
    store = copy_of(crawled, "submitted")
    output = run(
        *(cluster.bin / "spark-submit", "--master", cluster.with_workers(2)),
        *("--archives", "libs.tar#libs", "--conf", f"spark.executorEnv.PYTHONPATH={path}"),
        *("--conf", f"spark.pyspark.python={bare_python}"),
        *("--conf", f"spark.pyspark.driver.python={sys.executable}"),
        *(submit.__file__, "--store", "submitted", "--method", "snm"),
    )
    assert "sold by several shops" in output.stdout
    assert catalogue(store) == embedded["snm"]
    assert len(list(cluster.folder.glob("worker-*/app-*/*/libs/shopsift"))) == 2


def test_the_entry_point_needs_spark_submit():
    assert "--method" in run(sys.executable, submit.__file__, "--help").stdout
    refusal = run(sys.executable, submit.__file__, "import", "a.warc", expect=1).stderr
    assert "is for spark-submit" in refusal


def test_workers_without_shopsift(cluster, spark_settings, store, bare_python, monkeypatch):
    monkeypatch.setenv("PYSPARK_PYTHON", bare_python)
    del spark_settings["spark.executorEnv.PYTHONPATH"], spark_settings["spark.python.daemon.module"]
    (line,) = command("dedup", "--master", cluster.with_workers(2), expect=1)
    assert f"the worker on {socket.gethostname()} has no shopsift" in line


@pytest.mark.parametrize(
    ("address", "cause"), [("127.0.0.1:{}", "refused"), ("127.0.0.1", "spark://host:7077")]
)
def test_an_unreachable_master(java, store, address, cause):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        master = f"spark://{address.format(closed.getsockname()[1])}"
        (line,) = command("dedup", "--master", master, expect=1)
    assert line.startswith(f"Error: cannot reach the Spark master {master}: ")
    assert cause in line


def test_spark_itself_judges_an_unusual_master(spark_settings, store):
    # A crawl of hours must not come before the refusal.
    (line,) = command("run", "127.0.0.1:1", "--master", "nonsense", expect=1)
    assert line.startswith("Error: Spark did not start on the master 'nonsense': Could not parse")
    check_master("local[1, 2]")


def test_a_local_cluster_stays_on_loopback_and_fits_its_workers(java):
    from shopsift.spark_batch.engines.spark.settings import default_settings

    check_master(master := "local-cluster[2,1,1024]")
    assert default_settings(master)["spark.driver.bindAddress"] == "127.0.0.1"
    assert default_settings(master)["spark.executor.memory"] == "1024m"


def write_stored_pages():
    """Write files of several batches each, with duplicates and bad pages, whole and cut off."""

    def page(n):
        return product(f"Toode {n % 25}", f"{n % 25}.50") + f"<b>M{n % 25}</b><!--{'-' * 9000}-->"

    records = [warc(f"https://{'ab'[n % 2]}.ee/{n}", page(n)) for n in range(60)]
    records[30] = warc("https://a.ee/huge", "<p>" + "x" * 11_000_000)
    Path("a.warc.gz").write_bytes(gzip.compress(b"".join(records))[:-30])
    # No page's quads stand together.
    quads = [
        f"_:p <{predicate}> {value.format(n)} <https://q.ee/{n}> .\n"
        for predicate, value in [
            ("http://www.w3.org/1999/02/22-rdf-syntax-ns#type", "<http://schema.org/Product>"),
            ("http://schema.org/name", '"Kann {}"@et'),
        ]
        for n in range(400)
    ]
    quads[700:700] = ["no quad\n"]
    Path("b.nq.gz").write_bytes(gzip.compress("".join(quads).encode())[:-12])
    Path("e.nq").write_text("".join(quads).replace("q.ee", "r.ee"))
    pairs = [(f"s.ee::https://s.ee/{n}::20150214120000", page(n)) for n in range(40)]
    pairs[1] = ("t.ee::/tass?id=1::2015-02-15", f"HTTP/1.1 200 OK\r\n\r\n{product('Tass')}")
    with open_engine("local[1]") as engine:
        engine.context.parallelize(pairs, 1).saveAsSequenceFile(str(Path("written").absolute()))
    written = Path("written/part-00000").read_bytes()
    Path("c.seq").write_bytes(written)
    Path("d.seq").write_bytes(written.replace(b"s.ee", b"u.ee")[:-100])
    Path("rules.toml").write_text('["a.ee"]\nmpn = "B"')
    Path("own_signature.py").write_text(
        "import shopsift\n"
        "class Opening(shopsift.Signature):\n"
        "    def fingerprint(self, page):\n"
        "        return page.text[:200]\n"
    )
    return "a.warc.gz", "b.nq.gz", "c.seq", "d.seq", "e.nq"


def test_import_on_the_cluster_is_a_plain_import(cluster, spark_settings, monkeypatch):
    from shopsift.spark_batch.engines.spark import archives

    monkeypatch.setattr(batches, "BATCH_BYTES", 120_000)
    monkeypatch.setattr(archives, "_CHUNK_BYTES", 60_000)
    monkeypatch.setattr(sys, "path", list(sys.path))
    words = ("import", *write_stored_pages(), "--date", "2026-01-01", "--rules", "rules.toml")
    words += ("--signature", "own_signature.Opening")

    def messages(*more):
        return [line for line in command(*words, *more, expect=1) if not line.endswith("%)")]

    plain = messages("--store", "plain")
    # Only the workers can extract now.
    monkeypatch.delattr(page_entries, "document_of")
    monkeypatch.delattr(nquads, "QUAD")
    monkeypatch.delattr(nquads, "_nodes")
    assert messages("--store", "spread", "--master", cluster.with_workers(2)) == plain
    assert stored_rows(Store("spread")) == stored_rows(Store("plain"))
    # Of a damaged file, the workers store only a WARC.
    drafts = Path("spread/segments").glob("*/*-whole*.commit.json")
    assert sorted(each.parent.name for each in drafts) == [f"{e}.ee" for e in "abrst"]

    output = "\n".join(plain)
    assert "a.warc.gz, https://a.ee/huge: " in output
    assert "b.nq.gz, line 701: it is not a quad" in output
    for name in ("a.warc.gz", "b.nq.gz", "d.seq"):
        assert f"cannot read {name}: it is cut off" in output
    offers = {each["url"]: each for each in rows("offers", "spread")}
    assert {each["shop"] for each in offers.values()} == {f"{each}.ee" for each in "abqrstu"}
    assert offers["https://a.ee/2"]["mpn"] == "M2"
    assert f"{offers['https://s.ee/2']['last_seen']:%F}" == "2015-02-14"
    assert f"{offers['http://t.ee/tass?id=1']['last_seen']:%F}" == "2015-02-15"

    Path("c.seq").rename("pages, [2015]")
    assert re.search(r"\b40 pages", "\n".join(command("import", "pages, [2015]")))


def test_a_night_on_the_cluster_that_loses_a_worker(
    cluster, spark_settings, crawled, embedded, monkeypatch
):
    from shopsift.spark_batch.engines.spark.archives import workers_share
    from shopsift.spark_batch.engines.spark.worker_checks import check_workers

    monkeypatch.setenv("AWS_REGION", "eu-north-1")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hush")
    with open_engine(cluster.with_workers(2)) as engine:
        context = engine.context
        seen = context.parallelize([0], 1).map(lambda _: dict(os.environ)).collect()[0]
        assert (seen["AWS_REGION"], seen["AWS_ENDPOINT_URL"]) == (
            "eu-north-1",
            "http://127.0.0.1:1",
        )
        assert "hush" not in f"{seen} {context.getConf().getAll()}"
        assert seen["OMP_NUM_THREADS"] == "1"
        # The user's settings come before ours.
        assert context.getConf().get("spark.executor.memory") == "512m"

        far = Store(crawled)
        assert workers_share(context, far)
        far.id = "of another store at the same path"
        assert not workers_share(context, far)

        other = shutil.copytree(PACKAGE, "other/shopsift")
        # Workers extract pages too, so code outside matching counts.
        Path(other, "extract/added.py").write_text("PRICE = 1\n")
        with monkeypatch.context() as patch:
            patch.setitem(context.environment, "PYTHONPATH", str(Path("other").absolute()))
            with pytest.raises(EngineError, match="has another version of shopsift"):
                check_workers(context)

        def kept_by(home):
            return len(list(home.rglob("shuffle_*.data")))

        def write(*words, write=engine.write):
            if len(cluster.workers) == 2:
                busiest = max(cluster.workers, key=kept_by)
                assert kept_by(busiest)
                cluster.kill(busiest)
            return write(*words)

        monkeypatch.setattr(engine, "write", write)
        assert night(copy_of(crawled, "night"), engine) == embedded["default"]
    assert len(cluster.workers) == 1


def test_a_cluster_without_workers_leaves_the_last_catalogue(cluster, spark_settings, crawled):
    store = copy_of(crawled, "shopsift-data")
    command("dedup")
    before = rows("products", store)
    record_night(store, offer("Tass"))
    spark_settings["spark.shopsift.executorWait"] = "1"
    (line,) = command("dedup", "--master", cluster.with_workers(0), expect=1)
    assert line.startswith(f"Error: {cluster.url} gave no executor in 1 s")
    assert rows("products", store) == before


def test_any_lists_are_linked_on_spark_as_by_brute_force(spark_settings):
    from shopsift.spark_batch.engines.spark.pprl import join_on_spark

    with open_engine("local[2]") as engine:

        @settings(max_examples=12)
        @given(lists(), THRESHOLDS)
        @example((families(1, 300, 125), None), Fraction(4, 5))
        @example((families(2, 300, 125)[:100], families(2, 300, 125)[100:]), Fraction(4, 5))
        def check(sides, threshold):
            links = links_of(join_on_spark(engine.context, *sides, threshold, 10**6), *sides)
            assert list(zip(*links, strict=True)) == brute_force(*sides, threshold)

        check()
        with pytest.raises(InputError, match="over 5 pairs"):
            join_on_spark(engine.context, families(1, 300, 125), None, Fraction(4, 5), 5)
