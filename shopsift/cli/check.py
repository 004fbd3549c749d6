"""The `shopsift check` command, which reads a whole store and reports its damaged files."""

import json
from collections import defaultdict
from typing import TYPE_CHECKING

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import store_option
from shopsift.store.folder import Store
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.store.integrity import Finding


@click.command(cls=Command)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@store_option()
def check(as_json: bool, store: str) -> None:
    """Read the whole store, name its damaged files, and say what is still whole.

    It changes nothing, and exits with 1 if anything is damaged.
    """
    opened = Store(store)

    from shopsift.cli.shared.progress import showing_activity
    from shopsift.store.integrity import examine

    kinds = defaultdict[str, list["Finding"]](list)
    with showing_activity("Reading the store"):
        for finding in examine(opened):
            kinds[finding.kind].append(finding)
    damaged = [each for findings in kinds.values() for each in findings if each.damage]
    totals = {kind: _totals(findings) for kind, findings in kinds.items()}
    if as_json:
        print(json.dumps({"kinds": totals, "damaged": [each._asdict() for each in damaged]}))
    else:
        for kind, total in totals.items():
            line = f"{kind}: {total['whole']:,} of {total['count']:,} whole"
            if total["rows"]:
                line += f", with {total['whole_rows']:,} of {plural(total['rows'], 'row')}"
            print(line)
        for each in damaged:
            print(printable(f"DAMAGED: {each.damage}"), printable(str(each.remedy)), sep="\n  ")
    say(f"{plural(len(damaged), 'file')} damaged" if damaged else "The store is whole")
    if damaged:
        raise click.exceptions.Exit(1)


def _totals(findings: list["Finding"]) -> dict[str, int]:
    """Count the files of one kind and their rows, both in all and without the damaged ones."""
    whole = [each for each in findings if not each.damage]
    rows, whole_rows = (sum(each.rows or 0 for each in some) for some in (findings, whole))
    return {"count": len(findings), "whole": len(whole), "rows": rows, "whole_rows": whole_rows}
