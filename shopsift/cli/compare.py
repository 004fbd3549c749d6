"""`shopsift compare`."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shopsift.cli.common import Command, distance_option, rules_option, say, signature_from
from shopsift.cli.crawl import crawl_shops, manner_options
from shopsift.cli.files import read_options_from
from shopsift.errors import InputError, ShopsiftError
from shopsift.records import plural, printable

if TYPE_CHECKING:
    from shopsift.importers.entries import ReadOptions
    from shopsift.reports.compare.signatures import Comparison


@click.command(cls=Command)
@click.argument("source", metavar="URL|WARC")
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of tables.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    help="Also write a report with charts and examples to this .html file.",
)
@click.option("--live", is_flag=True, help="Also crawl the shop once with each signature.")
@click.option(
    "--signature", "own", metavar="MODULE.CLASS", multiple=True, help="Add a signature of your own."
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
@manner_options
@rules_option
def compare(
    source: str,
    as_json: bool,
    output: Path | None,
    live: bool,
    own: tuple[str, ...],
    distance: int | None,
    **crawling: Any,
) -> None:
    """Run every signature over the same pages, and show what each finds and what it loses."""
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
    signatures = {name: signature_from(name, distance) for name in (*NAMES, *own)}
    read_options = read_options_from(rules=crawling["rules"])
    comparison = Comparison(signatures.values(), read_options, detailed=bool(output))
    with tempfile.TemporaryDirectory(prefix="shopsift-") as scratch:
        archive = Path(source) if is_archive else _fetch(source, Path(scratch), crawling)
        damage = _read(archive, comparison, read_options)
        if not comparison.pages:
            raise InputError(f"{source}: {damage or 'it has no pages that can be compared'}")
        crawls: dict[str, dict[str, float]] = {}
        for name, signature in signatures.items() if live else ():
            options = crawling | {"signature": name, "distance": distance}
            crawls[signature.name] = _crawl_with(source, Path(scratch, f"{len(crawls)}"), options)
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


def _fetch(url: str, scratch: Path, crawling: dict[str, Any]) -> Path:
    """With nothing learned or given up, so that the duplicates are there to be found."""
    archive = scratch / "pages.warc.gz"
    settings = {"SHOPSIFT_URL_RULES": "False", "SHOPSIFT_GIVE_UP_BARREN": "False"}
    settings |= {"SHOPSIFT_FINGERPRINTS": "False", "SHOPSIFT_WARC": str(archive)}
    crawl_shops(urls=(url,), store=str(scratch / "store"), settings=settings, **crawling)
    return archive


def _read(archive: Path, comparison: "Comparison", read_options: "ReadOptions") -> str | None:
    """Return what cut the reading short, if anything."""
    from shopsift.cli.progress import showing_status
    from shopsift.importers.opening import Source
    from shopsift.importers.pages.stored_pages import warc_pages

    source = Source(archive)

    def status() -> tuple[str, float]:
        return f"compared {plural(comparison.pages, 'page')}", source.position / size

    try:
        if not source.start(100).lstrip().startswith(b"WARC/"):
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


def _crawl_with(url: str, store: Path, options: dict[str, Any]) -> dict[str, float]:
    """In a process of its own, since Twisted allows a process one crawl."""
    from shopsift.store.folder import Store
    from shopsift.store.fs.atomic import read_json

    say(f"Crawling with {options['signature']}")
    words = [f"--{n.replace('_', '-')}={v}" for n, v in options.items() if v is not None]
    command = [sys.executable, "-m", "shopsift", "crawl", f"--store={store}", *words, "--", url]
    started = time.monotonic()
    done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        raise ShopsiftError(f"that crawl failed: {done.stderr.strip().rpartition(chr(10))[2]}")
    seconds = round(time.monotonic() - started, 1)
    verdicts = [read_json(path) for path in Store(store).verdicts.glob("*/*.json")]
    counts = {name: sum(each[name] for each in verdicts) for name in ("requests", "offers")}
    return counts | {"seconds": seconds}
