"""What the models of one source share, and the files that a model was read from."""

import os

from support.api import MB, Model, data, each, ffi, lib, load, parse, pixels, source, struct, text
from support.samples import archive, quad, solid, write_tree

FILES = {"a.obj": quad(), "model.mtl": "newmtl m\nmap_Kd maps/t.png", "maps/t.png": solid(1, 2, 3)}


def opened(path):
    return source(lib.meshbufOpenSource, os.fsencode(path))


def from_source(handle, name, **options):
    options = struct("MeshbufLoadOptions", source=handle, **options)
    return Model(lib.meshbufLoadFile, os.fsencode(name), options)


def addresses(models):
    images = [own for model in models for own in each(lib.meshbufGetImage, model.handle)]
    return {int(ffi.cast("uintptr_t", image.data)) for image in images}


def files_read(model):
    return sorted(text(path) for path in each(lib.meshbufGetFileRead, model.handle))


def test_the_props_hold_four_images():
    folder = data("gltf/props")
    handle = opened(folder)
    props = [from_source(handle, own.relative_to(folder)) for own in folder.rglob("*.gltf")]
    assert len(props) == 27 and len(addresses(props)) == 4


def test_a_changed_image_is_read_again_though_its_size_and_time_are_the_same(tmp_path):
    write_tree(tmp_path, FILES)
    handle, image = opened(tmp_path), tmp_path / "maps/t.png"
    first, second = from_source(handle, "a.obj"), from_source(handle, "a.obj")
    before = image.stat()
    assert image.write_bytes(solid(3, 2, 1)) == before.st_size
    os.utime(image, ns=(before.st_atime_ns, before.st_mtime_ns))
    third = from_source(handle, "a.obj")
    assert len(addresses([first, second])) == 1
    assert [pixels(own.image())[0, 0, 0] for own in (first, third)] == [1, 3]


def test_a_load_that_keeps_files_does_not_get_the_pixels_of_another(tmp_path):
    write_tree(tmp_path, FILES)
    handle = opened(tmp_path)
    decoded = from_source(handle, "a.obj")
    kept = from_source(handle, "a.obj", textures=MB.TEXTURES_ENCODED)
    assert (decoded.image().channels, kept.image().channels) == (3, 0)


def test_a_model_lists_its_files(tmp_path):
    write_tree(tmp_path, FILES)
    assert files_read(load(tmp_path / "a.obj")) == sorted(str(tmp_path / own) for own in FILES)
    (tmp_path / "all.zip").write_bytes(archive(FILES))
    assert files_read(load(tmp_path / "all.zip")) == [str(tmp_path / "all.zip")]
    assert files_read(parse(quad(), FILES)) == ["maps/t.png", "model.mtl"]
