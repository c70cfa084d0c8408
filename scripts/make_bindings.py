#!/usr/bin/env python3
"""Writes the Python package's ctypes declarations from include/meshbuf.h."""

from __future__ import annotations

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SCALARS = {"uint32_t": "c_uint32", "int32_t": "c_int32", "MeshbufStatus": "c_int32"}
SCALARS |= {"uint64_t": "c_uint64", "size_t": "c_size_t", "float": "c_float", "double": "c_double"}
HEAD = '"""{}. Generated from meshbuf.h by `make header`; do not edit."""\n\n'


def ctype(declaration: str, structs: list[str]) -> str:
    """For a C type, with any array size but without a name."""
    base = re.sub(r"const |struct |\*|\[.*", "", declaration).strip()
    if size := re.search(r"\[(\d+)\]", declaration):
        return f"c.{SCALARS[base]} * {size[1]}"
    if declaration.count("*") == 1 and base in ["char", *structs]:
        return "c.c_char_p" if base == "char" else f"c.POINTER({base})"
    if "*" in declaration or base not in [*SCALARS, *structs, "void"]:
        return "c.c_void_p"
    return "None" if base == "void" else base if base in structs else f"c.{SCALARS[base]}"


def split(declaration: str) -> tuple[str, str]:
    """The name, and the rest."""
    if pointer := re.search(r"\(\*(\w+)\)", declaration):
        return pointer[1], "void *"
    named = re.fullmatch(r"(.*?)(\w+)(\[\d+\])?", declaration.strip(), re.S)
    assert named, declaration
    return named[2], named[1] + (named[3] or "")


def modules() -> dict[str, str]:
    header = re.sub(r"/\*.*?\*/", "", (ROOT / "include/meshbuf.h").read_text(), flags=re.S)
    constants = re.findall(r"#define MESHBUF_(\w+) \(?([\d-][^)\n]*)", header)
    bodies = dict(re.findall(r"typedef struct (\w+) \{(.*?)\}", header, re.S))
    names, structs = list(bodies), "import ctypes as c\n"
    for name, body in bodies.items():
        fields = [split(field) for field in body.split(";")[:-1]]
        lines = "".join(f'        ("{own}", {ctype(kind, names)}),\n' for own, kind in fields)
        structs += f"\n\nclass {name}(c.Structure):\n    _fields_ = (\n{lines}    )\n"
    functions = "import ctypes as c\nfrom typing import Any\n\nfrom . import structs as s\n\n"
    functions += "# The result, then the arguments.\nFUNCTIONS: dict[str, list[Any]] = {\n"
    for result, name, arguments in re.findall(
        r"^(\w[\w *]*?)(meshbuf\w+)\((.*?)\);", header, re.S | re.M
    ):
        kinds = [result, *(split(it)[1] for it in arguments.split(",") if it != "void")]
        listed = ", ".join(ctype(kind, names).replace("(Mesh", "(s.Mesh") for kind in kinds)
        functions += f'    "{name}": [{listed}],\n'
    return {
        "constants.py": HEAD.format("Constants") + "".join(f"{a} = {b}\n" for a, b in constants),
        "structs.py": HEAD.format("Structs") + structs,
        "functions.py": HEAD.format("Functions") + functions + "}\n",
    }


if __name__ == "__main__":
    for file, text in modules().items():
        (ROOT / "python/meshbuf/_header" / file).write_text(text)
