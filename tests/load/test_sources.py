"""Folders, archives, memory and callbacks, and the one resolver behind them."""

import os
import threading
import zipfile

import pytest
from support.api import (
    MB,
    each,
    ffi,
    lib,
    load,
    memory_files,
    parse,
    pixels,
    refused,
    source,
    text,
)
from support.host import Host
from support.samples import archive, quad, solid, write_tree


def scene(written, **more):
    return {"a/model.obj": quad(), "a/model.mtl": f"newmtl m\nmap_Kd {written}", **more}


@pytest.fixture(params=["folder", "zip", "zip in memory", "memory", "callbacks"])
def open_source(request, tmp_path):
    def open_it(files):
        packed = archive(files)
        write_tree(tmp_path, {"all.zip": packed} | {f"root/{n}": b for n, b in files.items()})
        return {
            "folder": lambda: source(lib.meshbufOpenSource, bytes(tmp_path / "root")),
            "zip": lambda: source(lib.meshbufOpenSource, bytes(tmp_path / "all.zip")),
            "zip in memory": lambda: source(lib.meshbufOpenArchive, packed, len(packed)),
            "memory": lambda: memory_files(files),
            "callbacks": lambda: Host(files),
        }[request.param]()

    return open_it


@pytest.mark.parametrize(
    "written, files, found, warns",
    [
        ("t.png", ["a/t.png", "t.png"], "a/t.png", False),
        (r"..\b\\t.png", ["a/t.png", "b/t.png"], "b/t.png", False),
        ('"B/T 1.PNG"', ["a/b/t 1.png"], "a/b/t 1.png", False),
        ("T.png", ["a/T.png", "a/t.png"], "a/T.png", False),
        ("\u00c9.png", ["a/e\u0301.png"], "a/\u00e9.png", False),
        (r"C:\art\b\t.png", ["a/t.png", "a/b/t.png"], "a/b/t.png", True),
        ("https://example.invalid/t.png", ["a/t.png"], "a/t.png", True),
        ("t.png", ["far/away/T.png"], "far/away/T.png", True),
        ("t.png", ["b/t.png", "c/t.png"], None, True),
        ("t.PNG", ["a/T.png", "a/t.png"], None, True),
        ("../../t.png", [], None, True),
    ],
)
def test_every_source_resolves_paths_alike(open_source, written, files, found, warns):
    opened = open_source(scene(written, **dict.fromkeys(files, solid(7))))
    model = load("a/model.obj", source=opened)
    assert (text(model.image().file) if model.image() else None) == found
    assert ["model.mtl:2: texture" in warning for warning in model.warnings] == [True] * warns


def test_a_source_lists_and_loads_many_models(open_source):
    opened = open_source({"b.OBJ": quad(), "a/c.obj": quad(z=1), "notes.txt": ""})
    names = map(text, each(lib.meshbufGetSourceModel, getattr(opened, "handle", opened)))
    assert {name: load(name, source=opened).bounds()[0, 2] for name in names} == {
        "a/c.obj": 1,
        "b.OBJ": 0,
    }
    refused(MB.ERROR_INVALID_ARGUMENT, "2 models; name one of a/c.obj", load, None, source=opened)
    refused(MB.ERROR_NOT_FOUND, "d.obj: no such file; .* b.OBJ", load, "d.obj", source=opened)


def test_an_archive_with_one_model_needs_no_entry_name(tmp_path):
    packed = archive(scene("t.png", **{"a/t.png": solid(7), "__MACOSX/a/._model.obj": "x"}))
    path = write_tree(tmp_path, {"any.name": packed}) / "any.name"
    for model in [load(path), load(path / "a/model.obj"), parse(packed)]:
        assert text(model.image().file) == "a/t.png"


def test_damaged_and_unsupported_archives_say_so():
    packed = archive({"m.obj": quad()}, zipfile.ZIP_STORED)
    refused(MB.ERROR_MALFORMED, "x.zip: .*damaged", parse, packed[:-30], name="x.zip")
    changed = packed.replace(b"v 1 1", b"v 2 1")
    refused(MB.ERROR_MALFORMED, "x.zip/m.obj: .*does not unpack", parse, changed, name="x.zip")
    refused(MB.ERROR_UNSUPPORTED, "deflated", parse, archive({"m.obj": quad()}, zipfile.ZIP_BZIP2))


def test_zip_names_in_code_page_437():
    packed = archive(scene("\u00fc.png", **{"a/X.png": solid(7)})).replace(
        b"a/X.png", b"a/\x81.png"
    )
    assert text(parse(packed).image().file) == "a/\u00fc.png"


def test_a_name_in_another_code_page_is_tried_as_raw_bytes(tmp_path):
    name = "\u58c1.png".encode("gbk")
    write_tree(
        tmp_path,
        {"m.obj": quad(), "model.mtl": b"newmtl m\nmap_Kd " + name, os.fsdecode(name): solid(7)},
    )
    assert pixels(load(tmp_path / "m.obj").image()).item() == 7


@pytest.mark.parametrize("way", ["dots", "absolute", "file link", "folder link"])
def test_nothing_outside_the_root_is_read_unless_allowed(tmp_path, way):
    secret = tmp_path / "secret" / "t.png"
    written = {"dots": "../secret/t.png", "absolute": secret, "file link": "l.png"}.get(
        way, "l/t.png"
    )
    write_tree(tmp_path, scene(written, **{"secret/t.png": solid(7)}))
    (tmp_path / "a" / "l.png").symlink_to(secret)
    (tmp_path / "a" / "l").symlink_to(secret.parent)
    path = tmp_path / "a" / "model.obj"
    assert not load(path).image() and load(path).warnings
    for options in [dict(root=tmp_path), dict(flags=MB.LOAD_ALLOW_OUTSIDE_ROOT)]:
        model = load(path, **options)
        assert model.image() and not model.warnings
    refused(MB.ERROR_INVALID_ARGUMENT, "not inside the root", load, path, root=secret.parent)


def test_a_pipe_named_as_a_texture_is_not_opened(tmp_path):
    os.mkfifo(write_tree(tmp_path, scene("t.png")) / "a" / "t.png")
    assert "not found" in load(tmp_path / "a" / "model.obj").warnings[0]


def test_a_model_in_memory_touches_no_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(write_tree(tmp_path, {"model.mtl": "newmtl m\nKd 0"}))
    model = parse(quad(), name="model.obj", flags=MB.LOAD_ALLOW_OUTSIDE_ROOT)
    assert model.materials[0].diffuse[0] == pytest.approx(0.8) and "in memory" in model.warnings[0]


@pytest.mark.parametrize("lists", [True, False])
def test_callbacks_read_each_file_once_on_the_calling_thread(lists):
    images = {"a/t.png": solid(1), "a/u.png": solid(2)}
    host = Host(scene("t.png\nmap_Ks ./t.png\nbump u.png", **images), lists)
    model = load("a/model.obj", source=host, threads=4)
    ffi.release(host.handle)
    assert host.log[::2] == ["a/model.obj", "a/model.mtl", *images, "close"]
    assert set(host.log[1::2]) == {"release"} and host.threads == {threading.get_ident()}
    assert model.info.imageCount == 2


def test_a_failed_read_of_a_texture_is_a_warning():
    host = Host(scene("t.png", **{"a/t.png": b""}), lists=False, status=MB.ERROR_IO)
    assert "read callback returned 3" in load("a/model.obj", source=host).warnings[0]


def test_missing_files_and_folders(tmp_path):
    refused(MB.ERROR_NOT_FOUND, "none.obj: no such file", load, tmp_path / "none.obj")
    refused(MB.ERROR_INVALID_ARGUMENT, "is a folder", load, tmp_path)
