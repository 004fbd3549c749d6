"""Making and describing a shop's verdict, which is the summary of one crawl."""

from datetime import UTC, datetime
from typing import Any

from shopsift.crawler.http.errors import ASK_THE_SHOP, Cause, FetchError
from shopsift.crawler.shops.frontier import Frontier, ItemKind, State
from shopsift.crawler.shops.frontier_policy import ACTIONS
from shopsift.crawler.shops.move_trial import OTHER_GOODS
from shopsift.crawler.shops.previous_offers import Changes
from shopsift.crawler.shops.shop_hosts import host_of
from shopsift.crawler.shops.stated_size import shortfall
from shopsift.ingest.saving import REDESIGNED
from shopsift.records import Verdict
from shopsift.store.journal.journal import Journal
from shopsift.store.verdicts import has_fallen
from shopsift.text import as_text, plural, printable

INTERRUPTED = "interrupted; run the same command to go on"
ABANDONED = "was left unfinished, and a new crawl took its place"
CLOSED = "seems to be closed, as no page shows its product; run the same command later to go on"
OUT_OF_TIME = "stopped at the time limit; the next crawl goes on with what is oldest"
NOT_REACHED = "was not reached in time; it comes first in the next crawl with --max-time"
REMOVED = "is removed, so it was not crawled; `shopsift restore` puts it back"
# A verdict's file lists this many URLs of each sort, and its printed form this many failed ones.
_KEPT_URLS = 1000
_SHOWN_URLS = 5


def asked_to_wait(until: float) -> str:
    time = as_text(datetime.fromtimestamp(min(until, 2**32), UTC))
    return f"asks crawlers to wait until {time}; run the same command then to go on"


def too_slow(delay: float) -> str:
    return f"its robots.txt asks for {delay:.0f} s between requests; {ASK_THE_SHOP}"


def outage(error: FetchError) -> str:
    if error.cause is Cause.BOT_CHECK:
        return "began to show a bot check; run the same command later, with a longer --delay"
    return f"stopped answering ({error.reason}); run the same command later to go on"


def make_verdict(
    journal: Journal, frontier: Frontier, stopped: str | None, *, is_selective: bool
) -> Verdict:
    """Return the verdict on a crawl.

    `stopped` says why the crawl ended early, if it was stopped.
    """
    counts, state = frontier.count_by_state(), journal.state
    counted = ("requests", "pages", "duplicate_pages", "offers", "known_links", "not_modified")
    verdict = Verdict(
        shop=journal.shop,
        **{name: getattr(state, name) for name in counted},
        pending=frontier.pending,
        gone=counts[State.GONE].total(),
        robots_blocked=counts[State.BLOCKED].total(),
        failed=counts[State.FAILED].total(),
        skipped=dict(counts[State.SKIPPED].most_common()),
        failed_urls=frontier.examples(State.FAILED, _KEPT_URLS),
        robots_blocked_urls=list(frontier.examples(State.BLOCKED, _KEPT_URLS)),
        action_urls=list(frontier.examples(State.SKIPPED, _KEPT_URLS, ACTIONS)),
        guessed_in_vain=state.guessed_sitemaps and not (state.sitemaps or frontier.pending),
        moved_to=state.moved_to,
        rendered=state.rendered,
        is_selective=is_selective,
    )
    verdict.problem = stopped or _problem(verdict, state.start_fault)
    if not (verdict.problem or verdict.failed):
        verdict.problem = shortfall(journal)
    verdict.complete = not (verdict.problem or verdict.failed)
    return verdict


def add_changes(verdict: Verdict, changes: Changes, unread: int) -> None:
    """`unread` is the number of previous offers whose pages failed, which is no sign of a fall."""
    verdict.earlier_offers, verdict.new_offers = changes.earlier, changes.new
    verdict.repriced_offers, verdict.gone_offers = changes.repriced, changes.gone
    is_read = verdict.pages and not verdict.pending and OTHER_GOODS not in verdict.skipped
    if (
        is_read
        and not verdict.is_selective
        and has_fallen(changes.earlier, verdict.offers + unread)
    ):
        verdict.warning = (
            f"offers fell from {changes.earlier:,} to {verdict.offers:,}; "
            "if the shop has a new design, try `shopsift extract --explain` on a page"
        )


def add_missing_seeds(verdict: Verdict, frontier: Frontier) -> None:
    if urls := [item.url for item in frontier.items(State.GONE) if item.kind == ItemKind.SEED]:
        verdict.warning = f"there is no page at {', '.join(urls[:_SHOWN_URLS])}"


def add_subdomain(verdict: Verdict, urls: list[str]) -> None:
    verdict.subdomain_urls = urls
    if urls and not verdict.offers:
        verdict.problem = f"its products are at {_hosts_of(urls)}, which is crawled next"


def add_redesign(verdict: Verdict) -> None:
    verdict.warning = "; ".join(filter(None, [REDESIGNED, verdict.warning]))


def _problem(verdict: Verdict, seed_problem: str | None) -> str | None:
    """Return what went wrong with the crawl and what the user can do, or None."""
    if verdict.pending:
        return "stopped at the page budget; raise --max-pages to crawl it all"
    if verdict.offers:
        return None
    if OTHER_GOODS in verdict.skipped:
        return f"redirects for now to {verdict.moved_to[0]}, which sells other goods; try it later"
    if verdict.pages and verdict.is_selective:
        return "no offers: with --only, name products' pages or listings"
    if verdict.pages:
        return (
            "no offers: no page was taken for a product's; "
            "save one and try `shopsift extract --explain` on it"
        )
    if verdict.moved_to:
        return f"redirects to {verdict.moved_to[0]}, which is crawled in its place"
    if seed_problem:
        return seed_problem
    if verdict.robots_blocked:
        return "its robots.txt forbids crawling; ask the shop for a product feed, or for leave"
    if verdict.failed:
        return f"unreachable ({next(iter(verdict.failed_urls.values()))}); check it in a browser"
    return "has no page at that address, or sends visitors to log in; check it in a browser"


def describe(verdict: Verdict) -> list[str]:
    """Return the verdict as lines to print. A shop that gave nothing gets a single line."""
    if not (verdict.pages or verdict.offers):
        return [printable(f"{verdict.shop}: {verdict.problem}")]
    status = "complete" if verdict.complete else "incomplete"
    lines = [f"{verdict.shop}: {status}, {plural(verdict.offers, 'offer')} {_origin(verdict)}"]
    if verdict.problem:
        lines[0] += f": {verdict.problem}"
    skipped = {"links already known": verdict.known_links, **verdict.skipped}
    changes = {
        "new": verdict.new_offers,
        "gone": verdict.gone_offers,
        "repriced": verdict.repriced_offers,
    }
    details = {
        "warning": verdict.warning,
        "redirects to": ", ".join(verdict.moved_to),
        "has its shop at": verdict.offers and _hosts_of(verdict.subdomain_urls),
        "not read in time": verdict.unrefreshed
        and f"{plural(verdict.unrefreshed, 'offer')}, the oldest last seen {verdict.oldest_seen}",
        "since the last crawl": ", ".join(
            f"{count:,} {what}" for what, count in changes.items() if count is not None
        ),
        "rendered in a browser": verdict.rendered,
        "not modified (304)": verdict.not_modified,
        "skipped": ", ".join(f"{why} {count:,}" for why, count in skipped.items() if count),
        "skipped product links still to be checked": verdict.unchecked,
        "pages that repeat another": verdict.duplicate_pages,
        "not found (404 or 410)": verdict.gone,
        "blocked by robots.txt": verdict.robots_blocked,
        "left to fetch": verdict.pending,
        "failed": verdict.failed,
    }
    lines += [_source_line(each) for each in verdict.sources if each["note"]]
    lines += [f"  {label}: {value}" for label, value in details.items() if value]
    lines += [f"    {url} ({why})" for url, why in list(verdict.failed_urls.items())[:_SHOWN_URLS]]
    if verdict.failed > _SHOWN_URLS:
        lines.append("    (the store's verdicts/ folder lists more)")
    return list(map(printable, lines))


def _origin(verdict: Verdict) -> str:
    if not verdict.pages:
        return "in its feed"
    if any(each["offers"] and each["name"] != "pages" for each in verdict.sources):
        return f"in {plural(verdict.requests, 'request')}"
    return f"on {plural(verdict.pages, 'page')}"


def _source_line(source: dict[str, Any]) -> str:
    use = plural(source["offers"], "offer") if source["offers"] else "not used"
    return f"  {source['name']}: {use} ({source['note']})"


def _hosts_of(urls: list[str]) -> str:
    return " and ".join(dict.fromkeys(map(host_of, urls)))
