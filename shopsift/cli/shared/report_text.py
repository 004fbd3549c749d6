"""Prints the morning report on a terminal."""

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from shopsift.records import Row
from shopsift.reports.morning.news import line_of
from shopsift.reports.morning.report import Report
from shopsift.reports.morning.wording import Wording
from shopsift.text import as_text, plural, printable

_PRODUCTS, _RIVALS, _CHANGES, _MISSING = 30, 4, 10, 5
# A pipe has no width, and must not get wrapped cells.
_PIPE_WIDTH = 200


def print_report(report: Report, words: Wording, *, stderr: bool = False) -> None:
    """Print the start of each part. The files have the rest."""
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH

    def section(heading: str, lines: list[str], total: int) -> None:
        rest = [f"and {total - len(lines):,} more"] * (total > len(lines))
        console.print(f"\n{heading}: {total:,}", style="bold")
        for line in (*lines, *rest):
            console.print(f"  {printable(line)}", soft_wrap=True)

    if report.mine:
        counts, total = report.standing, plural(len(report.products), "product")
        console.print(
            f"{printable(report.mine)}, {total}: dearer on {counts['dearer']:,},"
            f" cheapest on {counts['cheapest']:,}, nothing to compare on {counts['alone']:,}\n",
            style="bold",
        )
        console.print(_table(report, words))
        if len(report.products) > _PRODUCTS or len(report.rivals) > _RIVALS:
            console.print("-o report.xlsx has all the products and rivals.")
    lines = [line_of(change, report.mine, words) for change in report.changes[:_CHANGES]]
    section(f"Changes since {report.since or 'the last report'}", lines, len(report.changes))
    if report.watched:
        lines = [_other(row, words) for row in report.watched[:_PRODUCTS]]
        section("Watched", lines, len(report.watched))
    if report.mine:
        lines = [_other(row, words) for row in report.missing[:_MISSING]]
        section("Sold only by rivals", lines, report.missing_count)


def _table(report: Report, words: Wording) -> Table:
    rivals = report.rivals[:_RIVALS]
    others = ["best rival"] * (len(report.rivals) > _RIVALS)
    headings = map(printable, ("mine", "gap", "rank", *rivals, *others))
    figures = (Column(Text(each), justify="right", overflow="fold") for each in headings)
    table = Table("product", *figures, box=None, pad_edge=False)
    for row in report.products[:_PRODUCTS]:
        by_shop = {offer["shop"]: offer for offer in row["offers"]}
        cells = [
            row["name"],
            _price(row["my_offer"], words),
            "" if row["gap_percent"] is None else words.percent(row["gap_percent"]),
            str(row["rank"] or "") if row["prices"] else "",
            *(_price(by_shop.get(shop), words) for shop in rivals),
            *(_price(by_shop.get(row["best_shop"]), words) for _ in others),
        ]
        table.add_row(*(Text(printable(cell)) for cell in cells))
    return table


def _price(offer: Row | None, words: Wording) -> str:
    if not offer:
        return ""
    price = "" if offer["price"] is None else as_text(offer["price"])
    return f"{price} ({words.left_out(offer).lower()})".lstrip() if offer["left_out"] else price


def _other(row: Row, words: Wording) -> str:
    first = row["offers"][0]
    reason = f" ({words.left_out(first).lower()})" if first["left_out"] else ""
    return f"{row['name']}, {first['shop']}: {words.price(first)}{reason}"
