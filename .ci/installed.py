"""Check that `shopsift run` and the web page work when the package is installed on its own."""

import csv
import subprocess
import sys
from pathlib import Path

import shopsift
from shopsift.demo.server import serving_shops
from shopsift.store.folder import Store
from shopsift.web.app import make_app
from shopsift.web.site import Site

assert Path(sys.prefix) in Path(shopsift.__file__).parents, "this is not the installed package"
with serving_shops() as shops:
    command = [Path(sys.executable).with_name("shopsift"), "run", *shops, "--delay", "0"]
    done = subprocess.run(command, capture_output=True, text=True)
assert done.returncode == 0, done.stderr
with Path("catalogue.csv").open(encoding="utf-8-sig") as file:
    products = list(csv.DictReader(file))
assert len(products) == 14, done.stderr
with Site(Store("shopsift-data")) as site:
    page = make_app(site).test_client()
    assert all(page.get(path).status_code == 200 for path in ("/jobs", "/static/style.css"))
print(done.stderr.splitlines()[-1])
