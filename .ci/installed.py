"""Checks that `shopsift run` works in the environment of the Python that runs this file."""

import csv
import subprocess
import sys
from pathlib import Path

import shopsift
from shopsift.demo.server import serving_shops

assert Path(sys.prefix) in Path(shopsift.__file__).parents, "this is not the installed package"
with serving_shops() as shops:
    command = [Path(sys.executable).with_name("shopsift"), "run", *shops, "--delay", "0"]
    done = subprocess.run(command, capture_output=True, text=True)
assert done.returncode == 0, done.stderr
with Path("catalogue.csv").open(encoding="utf-8-sig") as file:
    products = list(csv.DictReader(file))
assert len(products) == 14, done.stderr
print(done.stderr.splitlines()[-1])
