"""Decides which changes are news, and words them as a message."""

from collections.abc import Sequence

from shopsift.records import Row
from shopsift.reports.morning.changes import undercuts
from shopsift.reports.morning.wording import Wording
from shopsift.text import printable

DEFAULT_THRESHOLD = 2.0
_MAX_LINES, _MAX_NAME_LENGTH = 100, 80
_REST = "And {:,} more, which the report lists."


def is_news(change: Row, mine: str | None, threshold: float) -> bool:
    """Return whether a change is worth a message. `threshold` is in percent."""
    if change["shop"] == mine:
        return False
    if change["was_below_mine"] != change["is_below_mine"]:
        return True
    if change["event"] in ("fall", "rise", "member_price_change") and change["change_percent"]:
        return bool(abs(change["change_percent"]) >= threshold)
    return bool(change["is_watched"])


def line_of(change: Row, own_shop: str | None, words: Wording) -> str:
    old, new = words.old_and_new(change)
    prices = f"{old} → {new}" if old and new and old != new else new or old
    line = f"{change['name'][:_MAX_NAME_LENGTH]}, {change['shop']}: {words.event(change).lower()}"
    line += f", {prices}" * bool(prices)
    line += f" ({words.percent(change['change_percent'])})" if change["change_percent"] else ""
    if change["my_price"] is not None and change["shop"] != own_shop:
        mine = words.money(change["my_price"], change["my_currency"])
        line += f". Now below my {mine}" if undercuts(change) else f". Mine is {mine}"
    return printable(f"{line}.")


def message_of(lines: Sequence[str], room: int) -> str:
    """Return as many of the first lines as fit in `room` characters, and count the rest."""
    if len(lines) <= _MAX_LINES and len(whole := "\n".join(lines)) <= room:
        return whole
    kept, room = list[str](), room - len(_REST.format(len(lines)))
    for line in lines[:_MAX_LINES]:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return "\n".join([*kept, _REST.format(len(lines) - len(kept))])
