"""Names from a file stay text wherever they are written."""

import base64
import os
import subprocess

import pytest
from support.api import BUILD, info, lib, load, parse, text, tool
from support.gltf import TRIANGLE, Document
from support.samples import archive, quad, solid, write_tree

TRIANGLE_OBJ = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"
NAMES = [
    "a\nv 9 9 9\nf 1 1 1",
    "a\rmap_Kd /x",
    "a\\",
    "../../up",
    "/root",
    "\x1b[2J\x9b\x07",
    '"}]*/#x',
    "$(x);:%",
]


def named(name):
    document = Document()
    image = dict(
        name=name, uri="data:image/png;base64," + base64.b64encode(solid(1, 2, 3)).decode()
    )
    texture = document.add("textures", source=document.add("images", **image))
    document.add(
        "materials", name=name, pbrMetallicRoughness=dict(baseColorTexture=dict(index=texture))
    )
    texcoords = dict(TEXCOORD_0=document.accessor([it[:2] for it in TRIANGLE]))
    document.add(
        "nodes",
        name=name,
        mesh=document.mesh(attributes=texcoords, material=0, mesh=dict(name=name)),
    )
    document.clip(name, (0, "translation", "LINEAR", [0, 1], TRIANGLE[:2]))
    document.update(extensionsUsed=[name])
    document["asset"]["generator"] = name
    return document.glb()


def is_printable(printed):
    return printed.replace("\n", "").isprintable()


@pytest.mark.parametrize("name", NAMES)
def test_json_glsl_and_the_terminal(name, tmp_path):
    path = write_tree(tmp_path, {"a.glb": named(name)}) / "a.glb"
    assert info(path)["meshes"][0]["name"] == name
    shown = tool("info", path)
    assert is_printable(shown.stdout + shown.stderr) and "\nv 9" not in shown.stdout + shown.stderr
    models = [parse(named(it)) for it in (name, "plain")]
    assert len({text(lib.meshbufGetGlsl(it.handle)) for it in models}) == 1


@pytest.mark.parametrize("output", ["a.obj", "a.mm3d", "a.glb", "a.mbuf"])
@pytest.mark.parametrize("name", NAMES)
def test_written_files_keep_their_meaning_and_their_folder(name, output, tmp_path):
    write_tree(tmp_path, {"in.glb": named(name), "deep/er/out/.keep": ""})
    command = ["bake", "--textures=outside"] if output == "a.mbuf" else ["convert"]
    done = tool(*command, "in.glb", f"deep/er/out/{output}", cwd=tmp_path)
    assert is_printable(done.stdout + done.stderr)
    written = [it for it in tmp_path.rglob("*") if it.is_file() and it.name != "in.glb"]
    assert all("deep/er/out/" in str(it) and it.name.isprintable() for it in written)
    back = load(tmp_path / "deep/er/out" / output)
    assert (back.info.triangleCount, back.area(), len(back.materials)) == (
        1,
        0.5,
        1,
    ) and back.image()


def test_entries_of_an_archive_do_not_lead_out_of_it_or_of_the_output(tmp_path):
    files = {
        "../../up.obj": quad(),
        "/abs.obj": quad(),
        "a.obj": quad(),
        "model.mtl": "newmtl m\nmap_Kd ../t.png",
    }
    write_tree(tmp_path, {"in/a.zip": archive(files), "in/t.png": solid(1), "t.png": solid(1)})
    assert not load(tmp_path / "in/a.zip/a.obj").image()
    tool("bake", "in/a.zip", "deep/er/out", cwd=tmp_path)
    assert all("deep/er/out/" in str(it) for it in tmp_path.rglob("*.mbuf"))


@pytest.mark.parametrize("name", ["$(shell touch ran).png", "`touch ran`.png", "a:b#c%d.png"])
def test_a_depfile_runs_nothing(name, tmp_path):
    write_tree(
        tmp_path, {"a.obj": quad(), "model.mtl": f'newmtl m\nmap_Kd "{name}"', name: solid(1)}
    )
    tool("bake", "a.obj", "a.mbuf", "--depfile", "a.d", cwd=tmp_path)
    (tmp_path / "a.obj").touch()
    done = subprocess.run(["make", "-f", "a.d", "a.mbuf"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("source, output", [("a;b", "a"), ("lib(a)", "a"), ("a", "%*")])
def test_a_depfile_refuses_a_name_that_make_would_misread(source, output, tmp_path):
    write_tree(tmp_path, {source: quad()})
    done = tool("bake", source, f"{output}.mbuf", "--depfile", "a.d", cwd=tmp_path, status=1)
    assert "cannot hold" in done.stderr and not (tmp_path / "a.d").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["bake", "in", "out"],
        ["bake", "in/{}.obj", "{}.txt"],
        ["bake", "in/{}.obj", "in/{}.iqm/a.mbuf"],
        ["convert", "in/{}.obj", "{}"],
        ["convert", "in/{}.obj", "a.obj", "--texture", "{}"],
        ["info", "in/{}.obj", "{}"],
        ["obj2buf", "in/{}.iqm"],
        ["obj2buf", "in/{}.obj", "{}.bin"],
        ["obj2buf", "in/{}.obj", "{}/a.bin"],
    ],
    ids=" ".join,
)
def test_the_tool_escapes_the_names_of_files(arguments, tmp_path):
    name = "a\x1b[2J\x07"
    write_tree(tmp_path, {f"in/{name}.obj": quad(), f"in/{name}.iqm": ""})
    command = [BUILD / "meshbuf", *(it.format(name) for it in arguments)]
    colored = os.environ | {"CLICOLOR_FORCE": "1"}
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=colored)
    said = done.stdout + done.stderr
    assert is_printable(said) and ("\\u{1b}" in said or "unexpected argument" in said)


@pytest.mark.parametrize(
    "name, lookalike",
    [("a%b", "axb"), ("a*", "ax"), ("a[xy]", "ax"), ("a?", "ax"), ("a* [x]", "ay x")],
)
def test_make_takes_the_names_in_a_depfile_literally(name, lookalike, tmp_path):
    write_tree(tmp_path, {f"{it}.obj": TRIANGLE_OBJ for it in (name, lookalike)})
    tool("bake", f"{lookalike}.obj", f"{lookalike}.mbuf", cwd=tmp_path)
    tool("bake", f"{name}.obj", f"{name}.mbuf", "--depfile", "a.d", cwd=tmp_path)
    assert stale(tmp_path, f"{name}.mbuf", after_changing=f"{lookalike}.obj") is False
    assert stale(tmp_path, f"{lookalike}.mbuf", after_changing=f"{name}.obj") is False
    assert stale(tmp_path, f"{name}.mbuf", after_changing=f"{name}.obj") is True


@pytest.mark.parametrize("name", ["~root/a.obj", "-lm.obj"])
def test_make_does_not_look_elsewhere_for_a_source(name, tmp_path):
    write_tree(tmp_path, {name: TRIANGLE_OBJ})
    tool("bake", f"./{name}", "a.mbuf", "--depfile", "a.d", cwd=tmp_path)
    assert stale(tmp_path, "a.mbuf", after_changing=name) is True


def stale(folder, target, after_changing):
    """Whether make would bake `target` again, or None if it fails."""
    os.utime(folder / after_changing, (4e9, 4e9))
    (folder / "Makefile").write_text("include a.d\n%.mbuf: ; true\n")
    status = subprocess.run(["make", "-q", target], cwd=folder, capture_output=True).returncode
    return {0: False, 1: True}.get(status)
