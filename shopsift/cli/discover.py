"""The `shopsift discover` command, which finds the shops in a list of domains."""

import json
import logging
import math
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.cli.crawl import check_shard, politeness_options, settings_option
from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import FILE_PATH, output_options, store_option
from shopsift.errors import ShopsiftError
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.crawler.discovery.findings import Findings

_ROWS_AT_ONCE = 5000


@click.command(cls=Command)
@click.argument("file", type=FILE_PATH)
@click.option("--add", is_flag=True, help="Keep the shops in the store, for the next crawl.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each domain.")
@output_options(None, "Write a row for each domain to this file.")
@politeness_options
@click.option(
    "--shard",
    metavar="I/N",
    callback=check_shard,
    help="Ask only the Ith of N parts of the domains, as one of N machines.",
)
@click.option("--again", is_flag=True, help="Also ask the domains that have a recent answer.")
@click.option(
    "--private", is_flag=True, help="Also fetch domains that lead to this machine or its network."
)
@settings_option
@store_option()
def discover(
    file: Path,
    add: bool,
    as_json: bool,
    output: Path | None,
    separator: str,
    delay: float | None,
    contact: str | None,
    shard: str | None,
    again: bool,
    private: bool,
    settings: dict[str, str],
    store: str,
) -> None:
    """Find the shops in a list of domains.

    FILE has a domain on each line, or is a table or a DNS zone. If the command is stopped, run it
    again to resume. A later run asks only the domains that are new or unknown.
    """
    if delay is not None and math.isnan(delay):
        raise click.UsageError("--delay must be a number of seconds")
    from shopsift.cli.shared.progress import showing_activity, showing_status
    from shopsift.crawler.discovery.adding import add_found
    from shopsift.crawler.discovery.domain_lists import read_domains
    from shopsift.crawler.discovery.findings import open_findings
    from shopsift.crawler.discovery.process import DiscoveryProcess
    from shopsift.crawler.seeds import in_shard

    if output:
        from shopsift.exports.writers import check_target

        check_target(output)
        if output.resolve() == file.resolve():
            raise click.UsageError("--output would overwrite the list of domains")
    process = DiscoveryProcess(
        {**_set_up_logging(settings), "SHOPSIFT_CONTACT": contact, **settings},
        delay=delay,
        shard=shard,
        allows_private=private,
    )
    domains = read_domains(file, lambda warning: say(printable(warning)))
    # A file that cannot be read fails here, before a store is made for it.
    domains = chain([next(domains)], domains)
    opened = Store(store, create=True)
    with open_findings(process.folder_in(opened), shard) as findings:
        with showing_activity(f"Reading {printable(file.name)}"):
            ours = (each for each in domains if in_shard({each[0]: []}, shard))
            listed, due = findings.begin(ours, again=again)
        if due < listed:
            say(f"{listed - due:,} of {plural(listed, 'domain')} need not be asked again.")

        def status() -> tuple[str, float]:
            return f"{process.asked:,} of {plural(due, 'domain')} asked", process.asked / due

        if due:
            with showing_status(status):
                if not process.run(findings):
                    raise ShopsiftError("discover was stopped: run the same command to go on")
        if output:
            _write(findings, output, separator)
        if add:
            added = add_found(opened, findings.shops(), contact)
            say(f"Added {plural(added, 'shop')}, which the next `shopsift crawl` will crawl.")
        findings.finish()
        _print(findings, as_json=as_json, quietly=bool(output))
        _sum_up(findings, process.requests)


def _set_up_logging(settings: dict[str, str]) -> dict[str, object]:
    """Return the settings of Scrapy's log, which is off unless it was asked for."""
    debug = click.get_current_context().meta.get("debug", False)
    is_wanted = debug or "LOG_LEVEL" in settings or "LOG_FILE" in settings
    if not is_wanted:
        logging.disable()  # Each domain's failure is in its row.
    return {"LOG_ENABLED": is_wanted, "LOG_LEVEL": "DEBUG" if debug else "INFO"}


def _write(findings: "Findings", output: Path, separator: str) -> None:
    import pyarrow as pa

    from shopsift.crawler.discovery.findings import Finding
    from shopsift.exports.writers import write_file

    schema = pa.schema((n, pa.bool_() if n == "is_shop" else pa.string()) for n in Finding._fields)
    rows = (each._asdict() for each in findings)
    batches = iter(lambda: list(islice(rows, _ROWS_AT_ONCE)), [])
    table = (pa.RecordBatch.from_pylist(each, schema) for each in batches)
    write_file(pa.RecordBatchReader.from_batches(schema, table), output, separator=separator)


def _print(findings: "Findings", *, as_json: bool, quietly: bool) -> None:
    if as_json:
        for finding in findings:
            print(json.dumps(finding._asdict(), ensure_ascii=False))
    elif not quietly:
        for each in findings.shops():
            print(printable(f"{each.shop:<30}  {each.platform or '-':<12}  {each.evidence}"))


def _sum_up(findings: "Findings", requests: int) -> None:
    totals = findings.totals()
    say(
        f"{plural(totals.shops, 'shop')} behind {plural(totals.leading_to_shops, 'domain')}. "
        f"No shop: {totals.others:,}. Unknown: {totals.unknown:,}. "
        f"This run made {plural(requests, 'request')}."
    )
    if totals.unknown:
        say("Run the same command later to try the unknown domains again.")
