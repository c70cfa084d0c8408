"""Textures under other names, and files in formats that meshbuf does not read."""

import gzip
import struct

import pytest
from support.api import MB, load, parse, pixels, refused, tool
from support.containers import zstandard
from support.gltf import Document
from support.samples import archive, encode, quad, solid, write_tree

LFS_POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
RED, BLUE = solid(255, 0, 0), solid(0, 0, 255)


def with_texture(written, files):
    return parse(quad(), {"model.mtl": f"newmtl m\nmap_Kd {written}"} | files)


@pytest.mark.parametrize(
    "written, files",
    [
        ("wood.psd", {"wood.png": RED}),
        ("wood.psd", {"wood.psd": b"8BPS", "wood.png": RED}),
        ("C:\\art\\maps\\Wood.TIF", {"maps/wood.tga": encode([[(255, 0, 0)]], "tga")}),
        ("wood.dds", {"far/away/wood.png": RED}),
        ("a/wood.jpg", {"a/wood.png": RED, "b/wood.png": BLUE}),
        ("oak.v2.psd", {"oak.v2.png": RED, "oak.png": BLUE}),
        ("wood", {"wood.png": RED}),
        ("oak.v2", {"oak.v2.png": RED, "oak.png": BLUE}),
        ("wood.jpg", {"wood.png": RED, "a/wood.jpg": BLUE, "b/wood.jpg": BLUE}),
    ],
)
def test_a_texture_is_found_under_another_ending(written, files):
    model = with_texture(written, files)
    assert pixels(model.image()).ravel().tolist() == [255, 0, 0]
    assert len(model.warnings) == 1 and "has another ending; using" in model.warnings[0]


def test_the_written_ending_comes_first_wherever_it_is():
    model = with_texture("wood.jpg", {"wood.png": BLUE, "maps/wood.jpg": RED})
    assert pixels(model.image()).ravel().tolist() == [255, 0, 0]


@pytest.mark.parametrize(
    "written, files, words",
    [
        ("wood.psd", {"wood.txt": "notes"}, "was not found"),
        ("wood.psd", {"a/wood.png": RED, "b/wood.png": BLUE}, "was not found"),
        ("wood.psd", {"wood.psd": b"8BPS"}, "does not read Photoshop"),
        ("wood.png", {"wood.png": LFS_POINTER}, "Git LFS pointer"),
    ],
)
def test_a_texture_that_stays_lost_says_why(written, files, words):
    model = with_texture(written, files)
    assert not model.image() and words in model.warnings[0]


def test_a_batch_does_not_lend_a_texture_to_a_model_that_misses_one_of_its_stem(tmp_path):
    files = {"in/a/wood.png": RED}
    for folder, written in ("a", "wood.png"), ("b", "wood.psd"):
        files |= {f"in/{folder}/model.mtl": f"newmtl m\nmap_Kd {written}"}
        files |= {f"in/{folder}/{folder}.obj": quad()}
    write_tree(tmp_path, files)
    models = [tmp_path / "in/a/a.obj", tmp_path / "in/b/b.obj"]
    (tmp_path / "out").mkdir()
    tool("bake", *models, tmp_path / "out", "--textures", "outside")
    assert load(tmp_path / "out/a.mbuf").image() and not load(tmp_path / "out/b.mbuf").image()


@pytest.mark.parametrize(
    "uri, name", [("50%25.png", "50%.png"), ("a%20b.png", "a%20b.png"), ("100%.png", "100%.png")]
)
def test_a_percent_sign_may_be_escaped_or_literal(uri, name):
    file = Document(textures=[dict(source=0)], images=[dict(uri=uri)])
    file.add("materials", pbrMetallicRoughness=dict(baseColorTexture=dict(index=0)))
    file.add("nodes", mesh=file.mesh(material=0))
    model = parse(file.glb(), {name: RED})
    assert model.warnings == [] and model.image()


COLLADA = '<?xml version="1.0"?>\n<COLLADA version="1.4.1">\nv 1 2 3\n</COLLADA>'


@pytest.mark.parametrize(
    "body, name",
    [
        (COLLADA.encode(), "COLLADA"),
        (COLLADA.encode("utf-8-sig"), "COLLADA"),
        (COLLADA.encode("utf-16"), "COLLADA"),
        (b"#usda 1.0\ndef Mesh {}\n", "USD"),
        (b"PXR-USDC" + bytes(80), "USD"),
        (archive({"scene.usdc": b"PXR-USDC", "0/t.png": RED}), "USD"),
        (archive({"[Content_Types].xml": "", "3D/3dmodel.model": "<model/>"}), "3MF"),
        (b"BLENDER-v402" + bytes(80), r"\.blend"),
        (gzip.compress(b"BLENDER-v279" + bytes(80)), r"\.blend"),
        (zstandard(b"BLENDER-v402" + bytes(80)), r"\.blend"),
        (b"MM" + struct.pack("<IHII", 16, 2, 10, 3), "3DS"),
        (LFS_POINTER.encode(), "Git LFS pointer"),
        (b"<!DOCTYPE html>\n<title>404</title>", "web page"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_foreign_format_is_named(body, name, tmp_path):
    (tmp_path / "model.obj").write_bytes(body)
    refused(MB.ERROR_UNSUPPORTED, f"model.obj: .*{name}", load, tmp_path / "model.obj")


@pytest.mark.parametrize(
    "body", ["Dear reader,\n", "[scene]\nf = 3\n", "OFF\n3 1 0\nv x\n", "nodes\nend\n"]
)
def test_other_text_is_not_called_a_bad_obj_file(body):
    refused(MB.ERROR_UNKNOWN_FORMAT, "text, but not a model in a known format$", parse, body)


def test_a_buffer_that_is_an_lfs_pointer_is_named():
    file = Document(nodes=[dict(mesh=0)], buffers=[dict(uri="b.bin", byteLength=36)])
    file.mesh()
    refused(
        MB.ERROR_UNSUPPORTED,
        '"b.bin": this is a Git LFS',
        parse,
        file.glb(),
        {"b.bin": LFS_POINTER},
    )


def test_a_material_library_that_is_an_lfs_pointer_is_named():
    assert "Git LFS pointer" in parse(quad(), {"model.mtl": LFS_POINTER}).warnings[0]
