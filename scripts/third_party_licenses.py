#!/usr/bin/env python3
"""Prints the licences of the crates that a build links.

Usage: third_party_licenses.py FEATURES [TARGET]
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
RULE = "=" * 100
INTRODUCTION = """\
meshbuf links the Rust standard library (MIT OR Apache-2.0, by the Rust Project Developers) and the
crates below. Their own licence files follow. A crate under the MIT licence that ships no file
gets the standard text with its authors, and LICENSE-APACHE has the text of the Apache licence.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, encoding="utf-8")


def linked_crates(features: str, target: str) -> list[dict[str, Any]]:
    """Cargo's descriptions of them. Macros and build scripts leave no code in the library."""
    choice = ["--no-default-features", f"--features={features}"]
    shape = ["--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}"]
    linked = {tuple(line.split()[:2]) for line in cargo("tree", *choice, *shape).splitlines()}
    metadata = cargo("metadata", "--format-version=1", f"--filter-platform={target}", *choice)
    crates = [crate for crate in json.loads(metadata)["packages"] if crate["name"] != "meshbuf"]
    return [crate for crate in crates if (crate["name"], f"v{crate['version']}") in linked]


def notices(crate: dict[str, Any]) -> list[str]:
    """The texts in a crate's folder, and in those of the code that it bundles."""
    files = sorted(Path(crate["manifest_path"]).parent.rglob("*"))
    found = [file for file in files if NOTICE.match(file.name) and file.is_file()]
    return [file.read_text("utf-8", "replace").strip() for file in found if file.suffix != ".rs"]


def mit_terms() -> str:
    own = (ROOT / "LICENSE-MIT").read_text()
    return own[own.index("Permission is hereby granted") :].strip()


def document(features: str, target: str = "host-tuple") -> str:
    lines = [INTRODUCTION]
    # Many crates have the same text, which is given once.
    users: dict[str, list[str]] = {}
    for crate in linked_crates(features, target):
        authors = ", ".join(crate["authors"]) or crate["repository"]
        lines.append(f"{crate['name']} {crate['version']}: {crate['license']}; {authors}")
        texts = notices(crate)
        if not texts and "MIT" in crate["license"]:
            texts = [f"Copyright (c) {authors}\n\n{mit_terms()}"]
        for text in texts:
            users.setdefault(text, []).append(crate["name"])
    for text, names in users.items():
        lines += ["", RULE, ", ".join(dict.fromkeys(names)), RULE, text]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    sys.stdout.buffer.write(document(*sys.argv[1:]).encode())
