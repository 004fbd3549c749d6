"""The `shopsift compare` command, which runs every page signature on the same pages."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.crawl import crawl_shops, politeness_options
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import read_options_from
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import OUTPUT_PATH, distance_option, rules_option, signature_from
from shopsift.errors import InputError, ShopsiftError
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import ReadOptions
    from shopsift.reports.compare.signatures import Comparison


@click.command(cls=Command)
@click.argument("source", metavar="URL|WARC")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option(
    "-o",
    "--output",
    type=OUTPUT_PATH,
    help="Also write a report with charts and examples to this .html file.",
)
@click.option("--live", is_flag=True, help="Also crawl the shop once with each signature.")
@click.option(
    "--signature",
    "own_signatures",
    metavar="MODULE.CLASS",
    multiple=True,
    help="Add a signature of your own.",
)
@distance_option
@click.option(
    "--max-pages",
    type=click.IntRange(1),
    default=2000,
    metavar="N",
    show_default=True,
    help="The most pages to fetch from a shop in each crawl.",
)
@politeness_options
@rules_option
def compare(
    source: str,
    as_json: bool,
    output: Path | None,
    live: bool,
    own_signatures: tuple[str, ...],
    distance: int | None,
    **crawl_options: Any,
) -> None:
    """Compare the signatures that detect duplicate pages.

    It runs each signature on the same pages, of a shop or a WARC file, and shows the duplicates
    that it finds and the products that it loses.
    """
    from shopsift.dedup.pages.signatures.methods import NAMES
    from shopsift.reports.compare import report
    from shopsift.reports.compare.signatures import Comparison
    from shopsift.reports.html import write_page

    is_archive = _is_archive(source)
    if live and is_archive:
        raise click.UsageError("--live needs a shop's address, not an archive")
    if output and (output.suffix.lower() not in (".html", ".htm") or not output.parent.is_dir()):
        raise click.UsageError(
            f"the report must be an .html file in a folder that exists: {output}"
        )
    signatures = {name: signature_from(name, distance) for name in (*NAMES, *own_signatures)}
    read_options = read_options_from(rules=crawl_options["rules"])
    comparison = Comparison(signatures.values(), read_options, detailed=bool(output))
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        archive = (
            Path(source) if is_archive else _crawl_to_warc(source, Path(scratch), crawl_options)
        )
        damage = _compare_pages(archive, comparison, read_options)
        if not comparison.pages:
            raise InputError(f"{source}: {damage or 'it has no pages that can be compared'}")
        crawls: dict[str, dict[str, float]] = {}
        for name, signature in signatures.items() if live else ():
            options = crawl_options | {"signature": name, "distance": distance}
            crawls[signature.name] = _measure_crawl(
                source, Path(scratch, f"{len(crawls)}"), options
            )
    if as_json:
        print(json.dumps(report.as_rows(comparison, crawls)))
    else:
        print(*report.as_lines(comparison, crawls), sep="\n")
    if output:
        page = report.as_page(comparison, crawls, Path(source).name if is_archive else source)
        write_page(page, output)
        say(f"Wrote {output}")
    if damage:
        raise InputError(f"{source}: {damage}; only the pages before that were compared")


def _is_archive(source: str) -> bool:
    is_named_as_one = ".warc" in Path(source).name.lower() or source.endswith((".gz", ".xz"))
    return "://" not in source and (is_named_as_one or Path(source).is_file())


def _crawl_to_warc(url: str, scratch: Path, crawl_options: dict[str, Any]) -> Path:
    """Crawl the shop into a WARC file in `scratch`, and return its path.

    URL rules and trap detection are off, since they would skip the duplicates that are to be found.
    """
    archive = scratch / "pages.warc.gz"
    settings = {"SHOPSIFT_URL_RULES": "False", "SHOPSIFT_GIVE_UP_BARREN": "False"}
    settings |= {"SHOPSIFT_FINGERPRINTS": "False", "SHOPSIFT_WARC": str(archive)}
    crawl_shops(urls=(url,), store=str(scratch / "store"), settings=settings, **crawl_options)
    return archive


def _compare_pages(
    archive: Path, comparison: "Comparison", read_options: "ReadOptions"
) -> str | None:
    """Add the archive's pages to the comparison. Return the error that ended it early, if any."""
    from shopsift.cli.shared.progress import showing_status
    from shopsift.importers.opening import Source
    from shopsift.importers.pages.stored_pages import warc_pages
    from shopsift.importers.pages.warc_records import is_warc

    source = Source(archive)

    def status() -> tuple[str, float]:
        return f"compared {plural(comparison.pages, 'page')}", source.position / size

    try:
        if not is_warc(source):
            return "it is not a WARC file"
        size = archive.stat().st_size
        with showing_status(status):
            for page in warc_pages(source, read_options):
                comparison.add(page)
    except InputError as error:
        return str(error)
    finally:
        for cause, count in comparison.problems.most_common(5):
            say(printable(f"Failed on {plural(count, 'page')}: {cause}"))
    return None


def _measure_crawl(url: str, store: Path, options: dict[str, Any]) -> dict[str, float]:
    """Crawl the shop, and return the crawl's `requests`, `offers` and `seconds`.

    The crawl runs in a subprocess, since Twisted's reactor cannot be restarted.
    """
    from shopsift.store.folder import Store
    from shopsift.store.fs.atomic import read_json

    say(f"Crawling with {options['signature']}")
    flags = [f"--{n.replace('_', '-')}={v}" for n, v in options.items() if v is not None]
    command = [sys.executable, "-m", "shopsift", "crawl", f"--store={store}", *flags, "--", url]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise ShopsiftError(f"that crawl failed: {done.stderr.strip().rpartition(chr(10))[2]}")
    seconds = round(time.monotonic() - started, 1)
    verdicts = [read_json(path) for path in Store(store).verdicts.glob("*/*.json")]
    counts = {name: sum(each[name] for each in verdicts) for name in ("requests", "offers")}
    return counts | {"seconds": seconds}
