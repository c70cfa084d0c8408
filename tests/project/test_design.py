"""Rules of the source and the header that no compiler checks."""

import graphlib
import re

import pytest
from support.api import HEADER, ROOT

LAYERS = "base model source texture assemble process animate formats load save gl ffi tool".split()
WITHOUT_CIRCLES = """
    base model source texture assemble process animate animate/join animate/reduce
    formats formats/arrays formats/gltf formats/gltf/write formats/iqm formats/md3 formats/md5
    formats/mm3d formats/mm3d/write formats/obj formats/obj/scan formats/obj2buf formats/ply
    formats/stl formats/fbx formats/mbuf load save gl ffi
""".split()


def test_each_part_uses_only_those_before_it():
    for file in sorted(ROOT.glob("src/**/*.rs")):
        part = file.relative_to(ROOT / "src").parts[0].removesuffix(".rs")
        if part in ("lib", "bin"):
            continue
        code = re.sub(r"//.*", "", file.read_text().partition("#[cfg(test)]\nmod tests {")[0])
        groups = re.findall(r"crate::(\{[^;]*|\w+)", code)
        used = {name for it in groups for name in re.findall(r"(?<![:\w])\w+", it)}
        later = used & set(LAYERS[LAYERS.index(part) + 1 :])
        assert not later or file.stem == "tests", f"{file} uses {later}"


def test_every_function_states_its_ownership_errors_thread_and_version():
    functions = re.findall(r"^/\*\*\n((?: \*.*\n)+)(\w[\w *]*?)(meshbuf\w+)\(([^;]*)", HEADER, re.M)
    assert len(functions) == len(re.findall(r"^\w[\w *]*?meshbuf\w+\(", HEADER, re.M))
    for comment, result, name, parameters in functions:
        comment = re.sub(r"\n \* ", " ", comment)
        assert re.search(
            r"(Any thread|One thread at a time|The context's thread).*Since \d", comment
        ), name
        assert ("Errors: " in comment) == result.startswith("MeshbufStatus"), name
        assert "**out" not in parameters or "Free `*out` with" in comment, name
        assert "*" not in result or re.search("owns the result|lasts until", comment), name


def test_the_records_of_a_released_format_use_no_live_type():
    code = re.sub(r"//.*", "", (ROOT / "src/formats/mbuf/v1.rs").read_text())
    assert re.findall(r"(?:crate|super)::\w+", code) == ["super::wire", "crate::base"]


def test_no_gl_function_that_follows_an_offset_is_safe_to_call():
    table = (ROOT / "src/gl/functions.rs").read_text().partition("\ntable! {")[2]
    safe = re.findall(r'"(gl\w+)"', table[: table.index("\n    }")])
    assert len(safe) > 20 and not [it for it in safe if re.match(r"glDraw|gl\w+Pointer$", it)]


def rust_imports(folder):
    """By module: the modules beside it that it uses. A subfolder counts as one module."""
    modules = {it.stem: it for it in folder.iterdir() if it.stem not in ("mod", "tests")}
    text = re.sub(r"//.*", "", (folder / "mod.rs").read_text())
    exported = {
        name: module
        for module, names in re.findall(r"use (\w+)::([^;]*);", text)
        for name in re.findall(r"\w+", names)
    }
    whole_path = "::".join(["crate", *folder.relative_to(ROOT / "src").parts])
    graph = {}
    for name, place in modules.items():
        graph[name] = set()
        for file in place.rglob("*.rs") if place.is_dir() else [place]:
            depth = len(file.relative_to(folder).parts) - (file.stem == "mod")
            way_up = "::".join(["super"] * depth)
            code = re.sub(r"//.*", "", file.read_text().partition("#[cfg(test)]")[0])
            for group in re.findall(rf"(?<!:)(?:{way_up}|{whole_path})::({{[^;]*|\w+)", code):
                words = re.findall(r"(?<![:\w])\w+", group)
                graph[name] |= {exported.get(it, it) for it in words} & set(modules) - {name}
    return graph


def python_imports(folder):
    return {
        file.stem: set(re.findall(r"from \.(\w+) import", file.read_text()))
        for file in folder.glob("*.py")
    }


@pytest.mark.parametrize("folder", ["python/meshbuf", *(f"src/{it}" for it in WITHOUT_CIRCLES)])
def test_no_modules_import_each_other_in_a_circle(folder):
    graph = (python_imports if folder.startswith("python") else rust_imports)(ROOT / folder)
    assert any(graph.values())
    graphlib.TopologicalSorter(graph).prepare()
