"""What a release promises, as data. `make freeze` runs this to record it in tests/releases."""

import dataclasses
import enum
import hashlib
import inspect
import json
import os
import re
import shutil

import numpy as np

from .api import BUILD, HEADER, MB, ROOT, ffi, lib, load, tool
from .baking import descriptions
from .poses import Pose
from .programs import run

os.environ["MESHBUF_LIBRARY"] = str(BUILD / "libmeshbuf.so")
import meshbuf  # noqa: E402

RELEASES = ROOT / "tests/releases"
WRITTEN = ".mbuf", ".glb", ".mm3d", ".obj", ".bin"
MAY_CHANGE = "structSize", "reserved", "warnings", "warningCount"
CONSTRUCTED = "Error", "Gl", "Layer", "Pose", "Transform"
CONSTRUCTED += "Animation", "Joint", "Material", "Mesh", "Texture", "Track"
LAYOUT = """/* This release's constants and 64-bit layouts. A wrong one does not compile. */
#define CONSTANT(name, value) extern char unchanged[MESHBUF_##name == (value) ? 1 : -1];
#define FIELD(name, offset, size) \\
    extern char unchanged[offsetof(STRUCT, name) == (offset) && \\
                          sizeof ((STRUCT *)0)->name == (size) ? 1 : -1];
#define SIZE(relation, size) extern char unchanged[sizeof(STRUCT) relation (size) ? 1 : -1];
"""


def symbols():
    return sorted(run("nm", "-D", "--defined-only", "-j", BUILD / "libmeshbuf.so").split())


def layout():
    def wrapped(words):
        return re.findall(r"\S.{0,98}\)(?= |$)", " ".join(words))

    constants = [f"CONSTANT({k}, {v})" for k, v in vars(MB).items() if not k.startswith("VERSION")]
    lines = [LAYOUT, *wrapped(constants)]
    for name in re.findall(r"^} (\w+);", HEADER, re.M):
        fields = ffi.typeof(name).fields
        words = [f"SIZE({'>=' if fields[0][0] == 'structSize' else '=='}, {ffi.sizeof(name)})"]
        words += [f"FIELD({field}, {it.offset}, {ffi.sizeof(it.type)})" for field, it in fields]
        lines += ["", f"#define STRUCT {name}", *wrapped(words), "#undef STRUCT"]
    return "\n".join([*lines, "", "#undef SIZE", ""])


def flags():
    """By command: each flag, and each value that a flag lists."""
    found = {}
    for command in re.findall(r"^  (\w+)  ", tool("--help").stdout, re.M):
        if command != "help":
            text = tool(command, "-h", status=int(command == "obj2buf")).stdout
            lines = re.findall(r"^ +(-.*?)(?:  |$)", text, re.M)
            values = ", ".join(re.findall(r"\[possible values: (.*?)\]", text)).split(", ")
            found[command] = sorted({*re.findall(r"--?\w[\w-]*", " ".join(lines)), *values} - {""})
    return found


def parameters(function):
    """Each name, with `*` before it if it is keyword-only and its default after it."""
    return [
        "*" * {it.KEYWORD_ONLY: 1, it.VAR_KEYWORD: 2}.get(it.kind, 0)
        + name
        + f"={it.default!r}" * (it.default != it.empty)
        for name, it in inspect.signature(function).parameters.items()
    ]


def python_api():
    """By name: the parameters of a callable, the value of a constant, or None."""
    found = {}
    for name in meshbuf.__all__:
        item = getattr(meshbuf, name)
        if inspect.isfunction(item):
            found[name] = parameters(item)
            continue
        fields = dataclasses.fields(item) if dataclasses.is_dataclass(item) else []
        found |= {f"{name}.{it.name}": None for it in fields}
        attributes = re.findall(r"self\.([a-z]\w*)(?::| =)", inspect.getsource(item))
        found |= {f"{name}.{it}": None for it in attributes}
        special = ["__enter__"] + ["__init__"] * (name in CONSTRUCTED)
        for member, value in vars(item).items():
            if isinstance(value, enum.Enum):
                found[f"{name}.{member}"] = value.value
            elif not member.startswith("_") or member in special:
                is_method = inspect.isfunction(value)
                found[f"{name}.{member}"] = parameters(value) if is_method else None
    return found


def contents(path):
    """What a file loads as: its descriptions, digests of its data, and where its clips take it."""

    def digest(data):
        return hashlib.sha256(data).hexdigest()[:16]

    def lasting(item):
        if isinstance(item, dict):
            return {key: value for key, value in item.items() if key not in MAY_CHANGE}
        return digest(item) if isinstance(item, bytes) else item

    model = load(path)
    summary = json.loads(tool("info", "--json", path.name, cwd=path.parent).stdout)
    clips = range(model.info.animationCount)
    return {
        "info": lasting(summary),
        "descriptions": [lasting(it) for it in descriptions(model)[0]],
        "data": [
            digest(model.raw(it)) for it in (lib.meshbufGetVertexData, lib.meshbufGetIndexData)
        ],
        "posed": [np.round(Pose(model, it, 0.3).bounds(), 5).tolist() for it in clips],
    }


def write_json(path, items):
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in items.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def freeze():
    folder = RELEASES / f"{MB.VERSION_MAJOR}.{MB.VERSION_MINOR}"
    shutil.copytree(ROOT / "include", folder, dirs_exist_ok=True)
    (folder / "layout.h").write_text(layout())
    (folder / "symbols.txt").write_text("\n".join([*symbols(), ""]))
    write_json(folder / "flags.json", flags())
    write_json(folder / "python.json", python_api())
    files = sorted(it for it in folder.glob("files/*") if it.suffix in WRITTEN)
    write_json(folder / "files.json", {it.name: contents(it) for it in files})


if __name__ == "__main__":
    freeze()
