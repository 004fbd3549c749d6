"""The `shopsift rules` command, which shows, pins, bans and learns URL rules."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shopsift.cli.shared.base_command import Command
from shopsift.cli.shared.file_options import read_options_from
from shopsift.cli.shared.messages import say
from shopsift.cli.shared.options import rules_option, store_option
from shopsift.errors import AddressError, InputError
from shopsift.store.folder import Store, file_name
from shopsift.text import plural, printable

if TYPE_CHECKING:
    from shopsift.dedup.urls.dust.rule import Choice, UrlRule


class _DefaultToShow(click.Group):
    """A group whose default subcommand is `show`, and whose options may precede the subcommand."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = self._count_leading_options(args)
        if at < len(args) and args[at] in self.commands:
            args = [args[at], *args[:at], *args[at + 1 :]]
        elif not args or args[0] not in ctx.help_option_names:
            args = ["show", *args]
        return super().parse_args(ctx, args)

    def _count_leading_options(self, args: list[str]) -> int:
        """Count the words before the first argument, which are options and their values."""
        takes_value = {
            name
            for command in self.commands.values()
            for option in command.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] != "--":
            at += 2 if args[at] in takes_value else 1
        return at


@click.group(cls=_DefaultToShow)
def rules() -> None:
    """Show, pin, ban or learn shops' URL rules.

    A URL rule says which of a shop's URLs lead to the same page, so that a crawl can skip them. The
    default command is `show`.
    """


@rules.command(cls=Command)
@click.argument("shops", metavar="[SHOP...]", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, one for each rule.")
@store_option()
def show(shops: tuple[str, ...], as_json: bool, store: str) -> None:
    """Show the rules in plain words, with their evidence and the requests that they saved."""
    from shopsift.store.learned_apis import shops_with_learned_apis
    from shopsift.store.url_rules import shops_with_learned_rules

    folder = Store(store)
    named, known = list(map(_shop_named, shops)), list(shops_with_learned_rules(folder))
    known = list(dict.fromkeys([*known, *shops_with_learned_apis(folder)]))
    for shop in named:
        if shop not in known and not (folder.segments / file_name(shop)).exists():
            raise InputError(f"the store has no crawl of {shop}")
    _show(folder, named or known, as_json)


def _add_choice_command(name: str, choice: "Choice | None", help_text: str) -> None:
    """Add a subcommand that records the user's `choice` for the rules with the given ids."""

    @rules.command(name, cls=Command, help=help_text)
    @click.argument("ids", metavar="ID...", nargs=-1, required=True)
    @store_option()
    def command(ids: tuple[str, ...], store: str) -> None:
        folder = Store(store)
        for each in ids:
            _apply_choice(folder, each.lower(), choice)


def _apply_choice(store: Store, rule_id: str, choice: "Choice | None") -> None:
    """Pin, ban or reset the rule or the barren pattern with this id, whichever shop has it."""
    from shopsift.dedup.urls.traps.detector import Trap
    from shopsift.store.url_rules import (
        ban_trap,
        choose,
        read_learned_rules,
        shops_with_learned_rules,
    )

    word = choice or "left to the evidence"
    for shop in shops_with_learned_rules(store):
        learned_rules = read_learned_rules(store, shop)
        for rule in (each for each in learned_rules.rules if each.id == rule_id):
            choose(store, rule, choice)
            say(printable(f"{shop}: {word}: {rule.in_words()}"))
            if choice == "pinned" and rule.counter_example:
                say("Warning: it has a counter-example, so it may lose products.")
            return
        for trap in (
            each for each in map(Trap.named, learned_rules.traps) if each.id(shop) == rule_id
        ):
            if choice == "pinned":
                raise InputError("a barren pattern cannot be pinned: use skip_urls in a rules file")
            ban_trap(store, shop, trap.name, is_banned=bool(choice))
            say(printable(f"{shop}: {word}: giving up {trap.in_words()}"))
            return
    raise InputError(f"there is no rule {rule_id!r}: `shopsift rules` lists their ids")


_add_choice_command("pin", "pinned", "Always use a rule, without validating it.")
_add_choice_command("ban", "banned", "Never use a rule, or never give up a barren URL pattern.")
_add_choice_command("reset", None, "Undo a pin or a ban.")


@rules.command(cls=Command)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=Path)
@rules_option
@store_option()
def learn(files: tuple[Path, ...], rules: Path | None, store: str) -> None:
    """Learn rules from WARC files or lists of URLs. Nothing is fetched.

    A list of URLs gives only candidate rules, which a crawl must still validate.
    """
    from shopsift.importers.opening import Source
    from shopsift.importers.pages.warc_records import is_warc
    from shopsift.importers.rule_mining import RuleMiner
    from shopsift.store.url_rules import read_learned_rules, write_learned_rules

    read_options, folder = read_options_from(rules=rules), Store(store, create=True)
    miner, url_lists, failed = RuleMiner(folder, read_options), list[Path](), False
    for path in files:
        try:
            if is_warc(Source(path)):
                miner.read(Source(path))
            else:
                url_lists.append(path)
        except InputError as error:
            say(printable(f"Error: {path}: {error}"))
            failed = True
    found = miner.rules()
    if miner.counts:
        unreadable = f", {n:,} unreadable" if (n := miner.counts["unreadable"]) else ""
        say(f"Read {plural(miner.counts['pages'], 'page')}{unreadable}.")
    for rule in _candidate_rules_from(url_lists):
        known = found.setdefault(rule.shop, read_learned_rules(folder, rule.shop).rules)
        known += [rule] * all(each.id != rule.id for each in known)
    for shop, shop_rules in found.items():
        learned_rules = read_learned_rules(folder, shop)
        learned_rules.rules = shop_rules
        write_learned_rules(folder, shop, learned_rules)
    if found or not failed:
        _show(folder, list(found), as_json=False)
    if failed:
        raise click.exceptions.Exit(1)


def _candidate_rules_from(paths: list[Path]) -> list["UrlRule"]:
    """Return the unvalidated rules that the files' lists of URLs suggest."""
    from shopsift.crawler.seeds import parse_seed, read_seed_urls
    from shopsift.dedup.urls.canonical import canonical_key
    from shopsift.dedup.urls.dust.candidate_rules import candidate_rules

    keys = []
    for path in paths:
        urls, complaints = read_seed_urls(path)
        keys += [canonical_key(parse_seed(url)[0]) for url in urls]
        skipped = f", and {plural(len(complaints), 'line')} without one" if complaints else ""
        say(printable(f"{path}: {plural(len(urls), 'URL')}{skipped}."))
    return candidate_rules(keys)


def _show(store: Store, shops: list[str], as_json: bool) -> None:
    from shopsift.reports.url_rules import describe_learned_rules, rows_of_learned_rules
    from shopsift.store.learned_apis import RECIPE, read_learned
    from shopsift.store.url_rules import read_learned_rules

    has_shown = False
    for shop in shops:
        learned_rules = read_learned_rules(store, shop)
        api = read_learned(store, shop, RECIPE).get("description", [])
        if rows := list(rows_of_learned_rules(shop, learned_rules, api)):
            has_shown = True
            if as_json:
                lines = [json.dumps(row, ensure_ascii=False) for row in rows]
            else:
                lines = list(map(printable, describe_learned_rules(shop, learned_rules, api)))
            print(*lines, sep="\n")
    if not has_shown:
        say("No rules: no pattern of duplicate addresses has been found.")


def _shop_named(text: str) -> str:
    from shopsift.crawler.seeds import by_shop

    try:
        return next(iter(by_shop([text])))
    except AddressError as error:
        raise click.UsageError(str(error)) from error
