"""The library in a browser, on WebGL 1 and 2, beside Mesa's picture of the same drawing."""

import ctypes
import re
import shutil
import struct

import numpy as np
import pytest
from PIL import Image
from support.api import ASSETS, BUILD, MB, ROOT, data, ffi, tool
from support.containers import FORMATS, ktx, noise
from support.opengl import Context, assert_alike
from support.programs import SHARED, STRICT, covered, run
from support.samples import grid, quad, write_tree

SIDE = 160
MANUAL = (ROOT / "docs/web.md").read_text()
SOURCE = ROOT / "tests/web/picture.c"
LIBRARY = BUILD.parent / "wasm/wasm32-unknown-emscripten/release/libmeshbuf.a"
SEEDS = "golden/everything.glb golden/shapes.fbx seeds/draco.glb seeds/meshopt.glb seeds/rise.md3"
SEEDS += " seeds/compressed.mbuf seeds/text.ply seeds/arm.md5mesh seeds/quad.zip"
BASIS = ["etc1s", "uastc-alpha"]
PICTURES = [f"pattern.{it}" for it in "jpg webp lossy.webp tif tga bmp pcx".split()]
PAGE = f'<link rel="icon" href="data:,"><canvas width={SIDE} height={SIDE}></canvas>'
PAGE += '<script src="picture.js"></script>'


def case(path, load=0, index_size=0, upload=0, crowd=False):
    return path, load, index_size, upload, int(crowd)


CASES = {
    "static": case("lighthouse.obj"),
    "sRGB": case("spheres.glb", upload=MB.UPLOAD_SRGB),
    "skinned": case("robot.iqm"),
    "frames": case("walker.mm3d"),
    "kept level": case("courtyard.glb", load=MB.LOAD_KEEP_SCENE),
    "instances": case("lighthouse.obj", crowd=True),
    "skinned crowd": case("robot.iqm", crowd=True),
    "morphing crowd": case("everything.glb", crowd=True),
    "baked": case("robot.mbuf"),
    "baked, sRGB, in steps": case("robot.mbuf", upload=MB.UPLOAD_SRGB | MB.UPLOAD_IN_STEPS),
    "index 255": case("grid16.obj", index_size=1),
    "index 65535": case("grid256.obj", index_size=2),
    "32-bit indices": case("grid300.obj"),
    "Basis, in steps": case("uastc-alpha/quad.obj", upload=MB.UPLOAD_IN_STEPS),
    **{path.partition("/")[2]: case(path.partition("/")[2]) for path in SEEDS.split()},
    **{name: case(f"{name}/quad.obj") for name in [*FORMATS, *BASIS, *PICTURES, "odd blocks"]},
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The models, and the program as a page that holds them and as a library for this process."""
    folder = tmp_path_factory.mktemp("pictures")
    files = shutil.copytree(ASSETS, folder / "files")
    for path in SEEDS.split():
        shutil.copy(ROOT / "tests" / path, files)
    write_tree(files, {f"grid{side}.obj": grid(side) for side in (16, 256, 300)})
    tool("bake", "--compress", "--textures", "bc", files / "robot.iqm", files / "robot.mbuf")
    images = {name: ktx(name, 16, 16, noise(name, 16, 16)) for name in FORMATS}
    images |= {name: (ROOT / f"tests/seeds/{name}.ktx2").read_bytes() for name in BASIS}
    images |= {name: (ROOT / "tests/seeds" / name).read_bytes() for name in PICTURES}
    images["odd blocks"] = ktx("bc1", 10, 6, noise("bc1", 10, 6))
    for name, image in images.items():
        parts = {"quad.obj": quad(), "model.mtl": "newmtl m\nKd 1\nmap_Kd t", "t": image}
        write_tree(files, {f"{name}/{own}": content for own, content in parts.items()})

    # The page is linked as the manual says.
    flags = re.search(r"^emcc game.c .*?libmeshbuf.a (.*?)\n```", MANUAL, re.S | re.M)[1]
    emcc = [ROOT / "scripts/emscripten.sh", BUILD.parent, "emcc", *STRICT, SOURCE, LIBRARY]
    own = ["-sEXPORTED_RUNTIME_METHODS=ccall,HEAPU8,FS", "--embed-file", f"{files}@/"]
    run(*emcc, *flags.replace("\\\n", "").split(), *own, "-O1", "-o", folder / "picture.js")
    (folder / "index.html").write_text(PAGE)
    run("cc", *STRICT, "-shared", "-fPIC", SOURCE, "-o", folder / "picture.so", *SHARED, "-lOpenGL")
    return folder


def as_picture(pixels):
    return np.array(pixels, int).reshape(SIDE, SIDE, 4)[::-1, :, :3]


@pytest.fixture(scope="module")
def expected(folder):
    context, program, pictures = Context("gl45"), ctypes.CDLL(folder / "picture.so"), {}
    program.drawPicture.restype, program.getPixels.restype = ctypes.c_char_p, ctypes.c_void_p
    gl = ctypes.c_void_p(int(ffi.cast("uintptr_t", context.handle)))
    for name, (path, *options) in CASES.items():
        context.clear(SIDE, SIDE)
        assert program.drawPicture(gl, bytes(folder / "files" / path), *options) == b""
        pictures[name] = as_picture(list(ctypes.string_at(program.getPixels(), 4 * SIDE * SIDE)))
    context.close()
    return pictures


@pytest.fixture(params=[1, 2], ids=["WebGL 1", "WebGL 2"])
def page(request, folder, serve, open_page):
    page = open_page(serve(folder))
    page.wait_for_function("runtimeInitialized")
    assert page.evaluate(f"gl = Module._openContext({request.param})")
    page.evaluate("() => { webgl = Module.ctx }")
    return page


def draw(page, *arguments):
    """Returns the error, if there is one."""
    types = ["number", "string", "number", "number", "number", "number"]
    return page.evaluate(
        f"all => Module.ccall('drawPicture', 'string', {types}, [gl, ...all])", arguments
    )


def picture(page):
    return as_picture(
        page.evaluate(f"[...Module.HEAPU8.subarray(Module._getPixels()).slice(0, {4 * SIDE**2})]")
    )


def test_every_kind_of_model_looks_as_on_mesa(page, expected, tmp_path):
    found, shares = {}, {}
    for name, arguments in CASES.items():
        assert draw(page, *arguments) == "", name
        found[name] = picture(page)
        assert covered(expected[name]).mean() > 0.01, name
        differs = np.abs(found[name] - expected[name]).max(axis=2) > 24
        shares[name] = differs.sum() / covered(expected[name]).sum()
    sheet = np.hstack([np.vstack([found[name], expected[name]]) for name in CASES])
    Image.fromarray(sheet.astype("u1")).save(tmp_path / "browser over mesa.png")
    # WebGL 1 gets the textures of odd sizes enlarged, which blurs them.
    limits = dict.fromkeys(["instances", "odd blocks"], 0.1)
    assert not {name: share for name, share in shares.items() if share > limits.get(name, 0.03)}


def assert_same_data(page, folder, files):
    """Crates can be wrong on 32 bits alone. `files` maps each model to its path in the page."""
    program, differing = ctypes.CDLL(folder / "picture.so"), {}
    program.summarize.restype = ctypes.c_char_p
    for path, in_page in files.items():
        found = page.evaluate("p => Module.ccall('summarize', 'string', ['string'], [p])", in_page)
        found, expected = found.split(), program.summarize(bytes(path)).decode().split()
        if found[0] != expected[0] or float(found[1]) != pytest.approx(float(expected[1]), 1e-5):
            differing[in_page] = found, expected
    assert files and not differing


@pytest.mark.parametrize("page", [2], indirect=True)
def test_every_codec_gives_the_same_data_as_natively(page, folder):
    paths = {own[0] for own in CASES.values()}
    assert_same_data(page, folder, {folder / "files" / path: path for path in paths})


@pytest.mark.parametrize("page", [2], indirect=True)
def test_real_files_give_the_same_data_as_natively(page, folder):
    files = {own: str(own.relative_to(data())) for own in data().rglob("*") if own.is_file()}
    copying = """async ([address, paths]) => {
        for (const path of paths) {
            const response = await fetch(address + encodeURIComponent(path));
            Module.FS.mkdirTree(`/data/${path}`.replace(/[^/]*$/, ""));
            Module.FS.writeFile(`/data/${path}`, new Uint8Array(await response.arrayBuffer()));
        }
    }"""
    (folder / "data").symlink_to(data())
    page.evaluate(copying, ["data/", list(files.values())])
    endings = ".obj .iqm .mm3d .gltf .glb .fbx .zip .bin".split()
    models = {own: f"/data/{path}" for own, path in files.items() if own.suffix in endings}
    assert_same_data(page, folder, models)


@pytest.mark.parametrize("name", ["index 255", "index 65535"])
def test_the_highest_index_leaves_no_hole(page, name):
    path = CASES[name][0]
    assert draw(page, *case(path, index_size=4)) == ""
    whole = picture(page)
    assert draw(page, *CASES[name]) == ""
    assert_alike(picture(page), whole, 0)


def test_the_pages_own_unpacking_neither_changes_nor_shows(page):
    assert draw(page, *CASES["static"]) == ""
    before = picture(page)
    names = "[webgl.UNPACK_FLIP_Y_WEBGL, webgl.UNPACK_PREMULTIPLY_ALPHA_WEBGL]"
    page.evaluate(f"{names}.forEach(name => webgl.pixelStorei(name, true))")
    assert draw(page, *CASES["static"]) == ""
    assert_alike(picture(page), before, 0)
    assert page.evaluate(f"{names}.map(name => webgl.getParameter(name))") == [True, True]


@pytest.mark.parametrize(
    "ending", ["webgl.getExtension('WEBGL_lose_context').loseContext()", "Module._leaveContext()"]
)
def test_a_context_that_is_lost_or_not_current_is_an_error(page, ending):
    page.evaluate(ending)
    assert "no GL context is current on this thread, or it is lost" in draw(page, *CASES["skinned"])


def test_counts_whose_bytes_overflow_32_bits_are_errors(page):
    accessor = '{"componentType": 5126, "type": "VEC3", "count": 1073741825}'
    mesh = '"nodes": [{"mesh": 0}], "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}]'
    columns = "".join(f"property float {axis}\n" for axis in "xyzw")
    files = {
        "a.gltf": f'{{"asset": {{"version": "2.0"}}, "accessors": [{accessor}], {mesh}}}'.encode(),
        "a.stl": bytes(80) + struct.pack("<I", 2**31 + 1) + bytes(50),
        "a.ply": f"ply\nformat binary_little_endian 1.0\nelement vertex {2**28 + 1}\n{columns}"
        "end_header\n".encode()
        + bytes(16),
    }
    for name, content in files.items():
        page.evaluate(f"Module.FS.writeFile('{name}', new Uint8Array({list(content)}))")
        message = draw(page, *case(name))
        assert message.startswith(name) and "internal" not in message.lower()
    assert draw(page, *CASES["skinned"]) == ""
