"""A field is added with one line, and what was stored before reads it as null."""

import json
import os
import shutil
import sys
from pathlib import Path

import shopsift
from tests.store.formats.make import unpack
from tests.support import SHOPSIFT, offer, record_night, run

LAST_FIELD = "    other_names: tuple[str, ...] = ()\n"
NEW_FIELDS = (
    "    deposit: Annotated[Decimal | None, Role.READ] = None\n"
    "    material: Annotated[str | None, Role.ALL] = None\n"
)
MERGE_OLD_AND_NEW = """
import sys
from shopsift.store.folder import Store
from shopsift.store.segments.merging import merge
from shopsift.store.segments.segment_files import committed

merge(committed(Store("shopsift-data"), sys.argv[1]), [])
assert len(committed(Store("shopsift-data"), sys.argv[1])) == 1
"""


def test_a_new_field_needs_one_line_and_is_null_in_older_segments():
    shutil.copytree(Path(shopsift.__file__).parent, "later/shopsift")
    records = Path("later/shopsift/records.py")
    source = records.read_text(encoding="utf-8")
    records.write_text(source.replace(LAST_FIELD, LAST_FIELD + NEW_FIELDS), encoding="utf-8")
    unpack(1)
    environment = os.environ | {"PYTHONPATH": str(Path("later").absolute())}

    def later(*words):
        return run(*SHOPSIFT, *words, env=environment)

    def offers():
        return [json.loads(line) for line in later("export", "offers").stdout.splitlines()]

    old = offers()
    assert {(each["deposit"], each["material"]) for each in old} == {(None, None)}

    shop = old[0]["shop"]
    Path("new.csv").write_text("name;price;Deposit;Material\nKlaaspudel 1 l;2,50;0,10;klaas\n")
    later("import", "new.csv", "--shop", shop)
    assert f"{len(old) + 1} offers" in later("dedup").stderr
    assert "is whole" in later("check").stderr
    run(sys.executable, "-c", MERGE_OLD_AND_NEW, shop, env=environment)
    assert f"{len(old) + 1} offers" in later("dedup", "--full").stderr

    filled = [(o["name"], o["deposit"], o["material"]) for o in offers() if o["material"]]
    assert filled == [("Klaaspudel 1 l", "0.10", "klaas")]


def test_a_variants_options_are_an_object_in_json_and_text_in_a_cell(store):
    record_night(store, offer("Värv 3 l", options={"Maht": "3 l", "Toon": "valge"}), offer("Kann"))
    for _ in range(2):
        lines = run(*SHOPSIFT, "export", "offers").stdout.splitlines()
        assert [json.loads(each)["options"] for each in lines] == [
            None,
            {"Maht": "3 l", "Toon": "valge"},
        ]
        run(*SHOPSIFT, "dedup")
    run(*SHOPSIFT, "export", "offers", "-o", "offers.csv")
    assert "Maht: 3 l | Toon: valge" in Path("offers.csv").read_text(encoding="utf-8")
