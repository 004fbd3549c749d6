"""Crawl changing shops for thirty nights, with kills, outages, a wrong clock and worse.

uv run --with time-machine python -m benchmarks.soak DATA [NIGHTS]

It fails if an observation is lost, an id changes, an offer's state is wrong, or a night's time or
memory grows.
It needs Linux. $SOAK_PYTHON names another Python that has shopsift and time-machine installed.
"""

import json
import os
import random
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stdnum import ean

from benchmarks.replay import replayed
from tests.support import Reply, Site, links, product, redirect

ON_A_LATER_DAY = """import sys, time, time_machine, shopsift.cli
time_machine.travel(time.time() + 86400 * int(sys.argv.pop(1))).start()
shopsift.cli.main()"""
SHOPSIFT = [os.environ.get("SOAK_PYTHON", sys.executable), "-I", "-c", ON_A_LATER_DAY]
RECORDED = ("prestashop", "woocommerce", "opencart", "opencart-seo", "privatsushi")
EVENTS = {
    2: "maintenance",
    4: "killed crawl",
    7: "outage",
    8: "outage",
    10: "full disk",
    11: "crawl left unfinished",
    13: "killed job",
    15: "redesign",
    16: "clock a year ahead",
    18: "outage midway",
    20: "killed crawl",
    22: "full disk",
    24: "killed job",
}
KINDS = ("Veekeetja", "Termos", "Malmpann", "Kohviveski", "Lõikelaud", "Supipott")
# Every generated shop links to these on every night.
BROKEN = {"/tarne": Reply(500), "/blogi": Reply(503, headers={"Retry-After": "3600"})}
NOTICE = "<title>Hooldus</title><h1>Oleme varsti tagasi</h1>"
# On these nights the first shop is not read whole.
TROUBLES = ("maintenance", "outage", "outage midway")
MAX_GROWTH = 1.3


def barcode(number: int) -> str:
    digits = f"474{number:09}"
    return digits + ean.calc_check_digit(digits)


class ChangingShop:
    """Each night a tenth of its prices change, two products go, two come, and three move."""

    def __init__(self, seed: int) -> None:
        self.rng, self.site = random.Random(seed), Site({})
        self.prices = {n: 20.0 + n % 50 for n in self.rng.sample(range(150), 100)}
        self.paths = {n: f"/toode/{n}" for n in range(1000)}
        self.redirects: dict[str, str] = {}
        self.is_redesigned = False

    def change(self, night: int) -> None:
        for gone in self.rng.sample(sorted(self.prices), 2):
            del self.prices[gone]
        self.prices |= dict.fromkeys((150 + 2 * night, 151 + 2 * night), 30.0)
        for number in self.rng.sample(sorted(self.prices), 10):
            self.prices[number] = round(self.prices[number] * self.rng.uniform(0.85, 1.15), 2)
        for turn, number in enumerate(self.rng.sample(sorted(self.prices), 3)):
            old, self.paths[number] = self.paths[number], f"/kaup/{night}-{number}"
            self.redirects |= {old: self.paths[number]} if turn else {}

    def redesign(self) -> None:
        """Move every page to a new URL without a redirect, and drop the markup."""
        self.is_redesigned, self.redirects = True, {}
        self.paths = {n: f"/index.php?route=product&item={n + 7000}" for n in self.paths}

    def publish(self, event: str | None) -> None:
        pages = {old: redirect(new, 301) for old, new in self.redirects.items()}
        pages |= {self.paths[number]: self._page(number) for number in self.prices}
        pages["/"] = links(*BROKEN, *map(self.paths.get, self.prices))
        down = {"outage": ["/robots.txt", *pages], "outage midway": [*pages][-50:-1]}.get(event, ())
        self.site.visits.clear()
        self.site.pages = BROKEN | pages | dict.fromkeys(down, Reply(500))
        self.site.on_visit = self._close_midway if event == "maintenance" else lambda: None

    def _close_midway(self) -> None:
        if self.is_half_crawled():
            self.site.pages = dict.fromkeys(self.site.pages, NOTICE)

    def is_half_crawled(self) -> bool:
        return len(self.site.visits) > len(self.prices) / 2

    def _page(self, number: int) -> str:
        name, price = f"{KINDS[number % 6]} Sepikoda SK-{number + 100}", self.prices[number]
        if not self.is_redesigned:
            return product(name, f"{price:.2f}", "/", sku=f"A{number}", gtin13=barcode(number))
        return f"""<html lang=et><title>{name}</title><main><h1>{name}</h1>
            <p>Tootekood: A{number}<p>EAN: {barcode(number)}<p class=price>{price:.2f} €
            <button>Lisa ostukorvi</button></main>"""


class Night:
    def __init__(self, store: Path, number: int) -> None:
        self.store, self.seconds, self.megabytes = store, 0.0, 0.0
        self.day = f"{datetime.now(UTC) + timedelta(number):%F}"
        self._shopsift = [*SHOPSIFT, str(number)]
        self._earlier_runs = set(store.glob("runs/*/offers"))

    def run(
        self, *words: str, kill_when: Callable[[], bool] | None = None, room: int | None = None
    ) -> None:
        """Run a command. No file can grow past `room` bytes, which imitates a full disk."""

        def limit() -> None:
            if room:
                resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        command, began = [*self._shopsift, *words, "--store", self.store], time.monotonic()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with subprocess.Popen(
            command, preexec_fn=limit, start_new_session=True, **pipes
        ) as process:
            if kill_when:
                while not kill_when() and time.monotonic() < began + 120:
                    time.sleep(0.005)
                os.killpg(process.pid, signal.SIGKILL)
            said = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        assert "Traceback" not in said, said
        assert "a fault in shopsift" not in said, said
        assert bool(status) == bool(kill_when or room), f"{words}: {status}\n{said[-2000:]}"
        self.seconds += usage.ru_utime + usage.ru_stime
        self.megabytes = max(self.megabytes, usage.ru_maxrss / 1024)

    def is_writing_a_run(self) -> bool:
        return not self._earlier_runs.issuperset(self.store.glob("runs/*/offers"))

    def rows(self, *words: str) -> list[dict[str, str]]:
        done = subprocess.run([*self._shopsift, *words, "--store", self.store], capture_output=True)
        assert not done.returncode, done.stderr
        return list(map(json.loads, done.stdout.splitlines()))


class Ledger:
    """What has been seen so far, which every later night must still have."""

    def __init__(self) -> None:
        self.observations: set[tuple[str, ...]] = set()
        self.products: dict[str, str] = {}
        self.articles: dict[tuple[str, str], str] = {}
        self.recorded: set[str] = set()

    def check(self, night: Night, shops: list[ChangingShop], missing: ChangingShop | None) -> None:
        prices = night.rows("export", "prices", "--seen-only")
        seen = {(row["offer_id"], row["observed_at"], row["price"]) for row in prices}
        assert seen >= self.observations, "an observation was lost"
        self.observations = seen
        tonight = {
            row["offer_id"]: row["price"] for row in prices if row["observed_at"][:10] == night.day
        }
        offers, generated = night.rows("export", "offers"), {shop.site.shop for shop in shops}
        recorded = {row["offer_id"] for row in offers if row["shop"] not in generated}
        self.recorded = self.recorded or recorded
        assert recorded == self.recorded <= tonight.keys(), "a recorded shop's offers differ"
        for row in (row for row in offers if row["shop"] in generated):
            first = self.articles.setdefault((row["shop"], row["sku"]), row["offer_id"])
            assert first == row["offer_id"], f"an article has two offers: {row}"
        for shop in (shop for shop in shops if shop is not missing):
            for number, price in shop.prices.items():
                offer = self.articles.get((shop.site.shop, f"A{number}"))
                assert tonight.get(offer) == f"{price:.2f}", f"{shop.site.shop} A{number} is missed"
        for shop in shops:
            states = {row["sku"]: row["state"] for row in offers if row["shop"] == shop.site.shop}
            current = {sku for sku, state in states.items() if state == "current"}
            on_sale = {f"A{number}" for number in shop.prices} & states.keys()
            assert current >= on_sale, f"{shop.site.shop} has lost {on_sale - current}"
            listed = {sku for sku, state in states.items() if state != "gone"} - on_sale
            assert shop is missing or not listed, f"{shop.site.shop} has withdrawn {listed}"
        products = {row["offer_id"]: row["product_id"] for row in offers}
        assert products.items() >= self.products.items(), "a product's id changed"
        self.products = products
        pairs = {(row["sku"], row["product_id"]) for row in offers if row["shop"] in generated}
        assert len(pairs) == len(dict(pairs)) == len({p for _, p in pairs}), "wrongly matched"


def run_night(
    night: Night, event: str | None, crawl: tuple[str, ...], is_half_crawled: Callable[[], bool]
) -> None:
    if event in ("killed crawl", "crawl left unfinished"):
        night.run(*crawl, kill_when=is_half_crawled)
    elif event == "full disk":
        night.run(*crawl, room=300_000)
    if event != "crawl left unfinished":
        night.run(*crawl)
    if event == "killed job":
        night.run("dedup", kill_when=night.is_writing_a_run)
    elif event == "full disk":
        night.run("dedup", room=20_000)
    night.run("dedup")


def main(data: Path, nights: int = 30) -> None:
    with ExitStack() as stack:
        store = Path(stack.enter_context(tempfile.TemporaryDirectory()), "store")
        shops, ledger, quiet = [ChangingShop(seed) for seed in range(3)], Ledger(), []
        urls = [stack.enter_context(replayed(data, name)) for name in RECORDED]
        urls += [shop.site.url for shop in shops]
        crawl = ("crawl", "--delay", "0", *urls)
        for number in range(nights):
            event = EVENTS.get(number)
            night = Night(store, number + 365 * (event == "clock a year ahead"))
            if event == "redesign":
                shops[1].redesign()
            for shop in shops:
                shop.change(number)
                shop.publish(event if shop is shops[0] else None)
            run_night(night, event, crawl, shops[2].is_half_crawled)
            # The next night shows whether these two have done any harm.
            if event not in ("crawl left unfinished", "clock a year ahead"):
                ledger.check(night, shops, shops[0] if event in TROUBLES else None)
            quiet += [night] * (event is None)
            figures = f"{night.seconds:.0f} s of CPU, {night.megabytes:.0f} MB"
            print(f"night {number + 1}, {event or 'quiet'}: {figures}", flush=True)
        night.rows("check", "--json")
    print(f"{len(ledger.observations):,} observations of {len(ledger.products):,} offers are kept")
    for figure in ("seconds", "megabytes"):
        early, late = (
            statistics.median(getattr(each, figure) for each in some)
            for some in (quiet[1:6], quiet[-5:])
        )
        print(f"{figure}: the last quiet nights take {late / early:.2f} times the first ones'")
        assert late <= MAX_GROWTH * early


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:])) if len(sys.argv) > 1 else sys.exit(__doc__)
