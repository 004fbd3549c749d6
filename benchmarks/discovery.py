"""Measures `shopsift discover` on generated loopback hosts, and on a tenth of them.

    python -m benchmarks.discovery [HOSTS]

A third of the hosts are dead or slow. The hosts share 250 loopback addresses, of which every other
one speaks https, and no DNS is asked. The time-outs and the pace are the defaults. It needs Linux.
"""

import asyncio
import datetime
import json
import os
import re
import socket
import ssl
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from benchmarks.measuring import usage_of
from tests import resolver

ROOT = Path(__file__).resolve().parent.parent
SERVERS = 250
KINDS = [
    *["dead"] * 6,
    *("refusing", "silent", "slow", "slow"),
    *("shop", "firm with a shop", "alias", "salon", "news", "closed"),
    *["parked"] * 4,
    *["firm"] * 10,
]
UNKNOWN = ("dead", "refusing", "silent", "closed")
MENU = "".join(f'<a href="/{each}">{each}</a>' for each in ("meist", "kontakt", "a", "b", "c"))
TEXT = "<p>Oleme tegutsenud üle kahekümne aasta ja töötame üle kogu Eesti.</p>" * 40
GOODS = '<a href="/cart">Ostukorv</a>' + "".join(
    f'<div><a href="/t{n}"><img src="{n}.jpg"><h3>Kruus {n}</h3></a><b>{n + 5},90 €</b></div>'
    for n in range(12)
)
FRONT_PAGES = {
    "shop": MENU + GOODS,
    "firm with a shop": f'{MENU}<a href="/pood">E-pood</a>{TEXT}',
    "salon": f"{MENU}<table><tr><td>Lõikus<td>25 €</table>{TEXT}",
    "news": f"{MENU}<p>Ostukorv kallines 3,20 €.</p>{TEXT}",
    "parked": "<h1>See domeen on müügiks</h1><p>490 €</p><button>Osta kohe</button>",
}


def kind_of(number):
    # The shift gives each server every kind.
    return KINDS[(number + number // SERVERS) % len(KINDS)]


def host_of(number):
    kind = kind_of(number)
    # Nothing but a closed port is at the last address.
    server = SERVERS + 1 if kind == "refusing" else number % SERVERS + 1
    return f"{'dead' if kind == 'dead' else 'h'}{number}-{server}.test"


def shop_of(number):
    """Return the number of the shop that a host leads to, or None."""
    if kind_of(number) == "alias":
        return next(n for n in range(number, number + 100) if kind_of(n) == "shop")
    return number if "shop" in kind_of(number) else None


def tls_for(names, root_key):
    """Return a server's TLS context with a certificate for the names, and that of its root."""
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(1)

    def signed(subject, extension):
        issuer, own = (x509.Name.from_rfc4514_string(f"CN={n}") for n in ("root", subject))
        serial, key = x509.random_serial_number(), root_key.public_key()
        builder = x509.CertificateBuilder(issuer, own, key, serial, now - day, now + day)
        certificate = builder.add_extension(extension, True).sign(root_key, hashes.SHA256())
        return certificate.public_bytes(serialization.Encoding.PEM)

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(signed("hosts", x509.SubjectAlternativeName(map(x509.DNSName, names))))
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        file.write(root_key.private_bytes(*form, serialization.NoEncryption()))
        file.flush()
        context.load_cert_chain(file.name)
    return context, signed("root", x509.BasicConstraints(ca=True, path_length=None))


class Hosts:
    """Serves all the hosts, and counts what each server is asked."""

    def __init__(self, count):
        self.requests, self.most_at_once, self._at_once = 0, 0, Counter()
        closed = self._closed = socket.socket()
        closed.bind((f"127.0.1.{SERVERS + 1}", 0))
        self.port, loop = closed.getsockname()[1], asyncio.new_event_loop()
        key = ec.generate_private_key(ec.SECP256R1())
        for server in range(1, SERVERS + 1):
            tls = None
            if server % 2:
                names = map(host_of, range(server - 1, count + 2 * SERVERS, SERVERS))
                tls, self.root = tls_for(names, key)
            address = f"127.0.1.{server}"
            loop.run_until_complete(asyncio.start_server(self._serve, address, self.port, ssl=tls))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader, writer):
        with suppress(OSError):
            # A server without https hangs up on a handshake.
            while asked := re.match(
                rb"(?is)GET (\S+).*\nHost: (?:www\.)?h(\d+)-(\d+)", await reader.read(4096)
            ):
                path, number, server = asked[1].decode(), int(asked[2]), asked[3]
                self.requests += 1
                if kind_of(number) == "silent":
                    await reader.read()
                    break
                self._at_once[server] += 1
                self.most_at_once = max(self.most_at_once, self._at_once[server])
                await asyncio.sleep(3 if kind_of(number) == "slow" else 0.05)
                self._at_once[server] -= 1
                writer.write(self._answer(number, path))
        writer.close()

    def _answer(self, number, path):
        kind, status, more, body = kind_of(number), 200, "", ""
        if path == "/robots.txt":
            body = "User-agent: *\nDisallow: /" + "admin" * (kind != "closed")
        elif kind == "alias":
            shop = shop_of(number)
            scheme = "http" if shop % SERVERS % 2 else "https"
            status, more = 301, f"Location: {scheme}://{host_of(shop)}:{self.port}/\r\n"
        else:
            page = GOODS if path == "/pood" else FRONT_PAGES.get(kind, MENU + TEXT)
            body = f"<html><title>Leht {number}</title>{page}</html>"
        head = f"HTTP/1.1 {status} X\r\nContent-Type: text/html; charset=utf-8\r\n{more}"
        return f"{head}Content-Length: {len(body.encode())}\r\n\r\n{body}".encode()


def measure(hosts, count):
    hosts.requests = hosts.most_at_once = 0
    with tempfile.TemporaryDirectory() as name:
        zone, output, root = (Path(name, each) for each in ("zone.txt", "rows.jsonl", "root.pem"))
        zone.write_text("".join(f"{host_of(n)}:{hosts.port}\n" for n in range(count)))
        root.write_bytes(hosts.root)
        os.environ.update(SSL_CERT_FILE=str(root), no_proxy="*")
        words = ["discover", zone, "-o", output, "--store", Path(name, "store"), "--private"]
        started = time.monotonic()
        used = usage_of([sys.executable, "-m", "shopsift", *words, *resolver.SETTING], ROOT)
        seconds = time.monotonic() - started
        if used.status:
            sys.exit(used.said[-2000:])
        rows = list(map(json.loads, output.read_text(encoding="utf-8").splitlines()))
    wrong = Counter()
    for number, row in zip(range(count), rows, strict=True):
        shop = shop_of(number)
        wanted = None if kind_of(number) in UNKNOWN else False
        wanted = wanted if shop is None else f"{host_of(shop)}:{hosts.port}"
        if (row["shop"] or row["is_shop"]) != wanted:
            wrong[f"{kind_of(number)}: {row['evidence']}"] += 1
    attempts = int(re.search(r"made ([\d,]+) request", used.said)[1].replace(",", ""))
    return {
        "hosts": count,
        "shops": len({row["shop"] for row in rows} - {None}),
        "wrong": wrong,
        "requests_a_host": round(hosts.requests / count, 2),
        "with_failed_connections": round(attempts / count, 2),
        "most_at_once_on_a_server": hosts.most_at_once,
        "seconds": round(seconds),
        "cpu_seconds": round(used.cpu_seconds, 1),
        "megabytes": round(used.megabytes),
    }


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 20_000
    hosts, results = Hosts(count), []
    for size in (count // 10, count):
        results.append(measure(hosts, size))
        print(json.dumps(results[-1]), flush=True)
    growth = results[1]["megabytes"] / results[0]["megabytes"]
    print(json.dumps({"memory_growth": round(growth, 2)}))
    sys.exit(growth > 1.15 or any(each["wrong"] for each in results))


if __name__ == "__main__":
    main()
