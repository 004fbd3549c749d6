"""The `shopsift` command line, with a module for each command.

A command imports heavy libraries only when it runs, so that `--help` answers at once.
"""

import sys

import click

from shopsift.cli.check import check
from shopsift.cli.compare import compare
from shopsift.cli.crawl import crawl
from shopsift.cli.dedup import dedup
from shopsift.cli.demo import demo
from shopsift.cli.discover import discover
from shopsift.cli.evaluate import evaluate
from shopsift.cli.explain import explain
from shopsift.cli.export import export
from shopsift.cli.extract import extract
from shopsift.cli.import_ import import_
from shopsift.cli.link import link
from shopsift.cli.match import match
from shopsift.cli.prices import prices
from shopsift.cli.remove import remove, restore
from shopsift.cli.report import report
from shopsift.cli.rules import rules
from shopsift.cli.run import run
from shopsift.cli.search import search
from shopsift.cli.serve import serve
from shopsift.cli.shops import shops
from shopsift.cli.train import train
from shopsift.cli.url import url
from shopsift.cli.watch import watch


@click.group(
    commands=[
        *(
            run,
            demo,
            discover,
            crawl,
            import_,
            extract,
            compare,
            rules,
            url,
            shops,
            remove,
            restore,
        ),
        *(dedup, match, explain, train, evaluate, export, prices, search, serve, link, check),
        *(report, watch),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="shopsift")
def shopsift() -> None:
    """Turn online shops into one clean catalogue.

    Start with `shopsift demo`, then `shopsift run pood.ee`.
    """


def main() -> None:
    # Standard input and output are UTF-8, whatever the system's code page.
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    shopsift(prog_name="shopsift")
