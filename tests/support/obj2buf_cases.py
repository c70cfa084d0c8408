"""The real outputs of obj2buf in the test data."""

import csv

from .api import DATA, data, load

_table = DATA / "obj2buf" / "cases.tsv"
_rows = csv.DictReader(_table.read_text().splitlines(), delimiter="\t") if _table.exists() else []
CASES = {row["file"].removeprefix("out/"): row for row in _rows}


def names(keep=lambda case: True):
    return [name for name, case in CASES.items() if keep(case)] or ["cases.tsv"]


def load_case(name, count="indexCount", **options):
    path = data("obj2buf/out") / name
    case = CASES[name]
    if not int(case["shortcode"], 16) & 0x40:
        options["shortcode"] = int(case["shortcode"], 16)
        options[count] = int(case["indices" if count == "indexCount" else "vertices"])
    return load(path, **options)
