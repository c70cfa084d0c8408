"""What the header allows is safe: old structs, the pose's own arrays, and a small stack."""

import ctypes
import mmap
import re

import numpy as np
import pytest
from samples import large
from support.api import ASSETS, DATA, HEADER, MB, NULL, ROOT, check, ffi, lib, load, parse
from support.gltf import Document
from support.peers import ASSIMP_MODELS
from support.poses import Pose
from support.programs import build, run
from support.samples import TRIANGLE, write_tree


def zeros_at_the_end_of_memory(name):
    """An all-zero struct of its size in 1.0, behind which nothing can be read."""
    layout = (ROOT / "tests/releases/1.0/layout.h").read_text()
    size = int(re.search(rf"STRUCT {name}\nSIZE\(>=, (\d+)", layout)[1])
    pages = ffi.from_buffer(mmap.mmap(-1, 2 * mmap.PAGESIZE))
    end = int(ffi.cast("uintptr_t", pages)) + mmap.PAGESIZE
    assert ctypes.CDLL(None).mprotect(ctypes.c_void_p(end), mmap.PAGESIZE, 0) == 0
    return ffi.gc(ffi.cast(f"{name} *", end - size), lambda _: pages)


def test_a_struct_of_size_0_is_read_no_further_than_1_0_had_it(tmp_path):
    model, out = load(ASSETS / "robot.iqm"), ffi.new("MeshbufModel **")
    zeros = zeros_at_the_end_of_memory
    check(lib.meshbufLoadFile(bytes(ASSETS / "robot.iqm"), zeros("MeshbufLoadOptions"), out))
    lib.meshbufFreeModel(out[0])
    check(lib.meshbufSave(model.handle, bytes(tmp_path / "a.mbuf"), zeros("MeshbufSaveOptions")))
    pose = Pose(model)
    statuses = [
        lib.meshbufBlend(pose.handle, zeros("MeshbufLayer"), 1),
        lib.meshbufSkin(pose.handle, zeros("MeshbufSkinTargets")),
        lib.meshbufReplaceTexture(model.handle, 0, 0, zeros("MeshbufImage"), out),
        lib.meshbufOpenCallbacks(zeros("MeshbufFileCallbacks"), ffi.new("MeshbufSource **")),
    ]
    invalid = MB.ERROR_INVALID_ARGUMENT
    assert statuses == [invalid, invalid, MB.ERROR_MALFORMED, invalid]


def test_every_input_struct_records_the_last_field_that_it_first_had():
    source = "".join(it.read_text() for it in ROOT.glob("src/ffi/**/*.rs"))
    declared = dict(re.findall(r"input_struct!\((Meshbuf\w+), first ended with (\w+)", source))
    first = (ROOT / "tests/releases/1.0/meshbuf.h").read_text()
    found = re.findall(r"(\w+)\)?(?:\([^;]*\))?;\n} (\w+);\n\n#define \w+_INIT", first)
    assert len(found) == 9
    for field, name in found:
        assert declared[name].replace("_", "") == field.lower()


def own_arrays(pose):
    """Each array that a pose lends, with its number of floats."""
    return {
        "JointMatrices": (lib.meshbufGetJointMatrix(pose.handle, 0), 16 * pose.joints),
        "Palette": (lib.meshbufGetPalette(pose.handle), 16 * pose.joints),
    }


@pytest.mark.parametrize("first, start", [(0, 0), (1, 0), (0, 1)])
@pytest.mark.parametrize("given", ["JointMatrices", "Palette"])
@pytest.mark.parametrize("setter", ["JointMatrices", "Palette"])
def test_a_setter_takes_the_poses_own_matrices(setter, given, first, start):
    model = load(ASSETS / "robot.iqm")
    aliased, plain = Pose(model, 0, 0.3), Pose(model, 0, 0.3)
    pointer, size = own_arrays(aliased)[given]
    copy = ffi.new("float[]", ffi.unpack(pointer, size))
    for pose, values in (aliased, pointer), (plain, copy):
        pose.call("Set" + setter, first, pose.joints - 1, values + 16 * start)
    for palette in False, True:
        assert (aliased.matrices(palette) == plain.matrices(palette)).all()


@pytest.mark.parametrize("first, start", [(0, 0), (1, 0), (0, 1)])
def test_a_setter_takes_the_poses_own_weights(first, start):
    pose = Pose(parse(large.face(100, 40, 3)), 0, 0.05)
    weights = lib.meshbufGetMorphWeights(pose.handle)
    expected = np.array(ffi.unpack(weights, 40))
    expected[first : first + 39] = expected[start : start + 39].copy()
    pose.call("SetMorphWeights", first, 39, weights + start)
    assert ffi.unpack(weights, 40) == expected.tolist()
    assert lib.meshbufSetMorphWeights(pose.handle, 0, 1, NULL) == MB.ERROR_INVALID_ARGUMENT


def nested_files():
    """Files that make a recursive reader go deep."""
    tree = Document(nodes=[dict(children=[n + 1], name="n") for n in range(4000)])
    tree.add("nodes", mesh=tree.mesh())
    files = {"tree.glb": tree.glb()}
    for depth in 30, 120, 5000:
        nest = '{"a":[' * (depth // 2) + "]}" * (depth // 2)
        places = f'"extras":{nest},"extensions":{{"a":{nest}}}'
        lists = ",".join(f'"{it}":[{{{places}}}]' for it in ("nodes", "materials", "textures"))
        files[f"json{depth}.gltf"] = f'{{"asset":{{"version":"2.0"}},{lists},{places}}}'
        files[f"text{depth}.fbx"] = "; FBX 7.4.0 project file\n" + "A: {\n" * depth + "}\n" * depth
    models = "".join(f'Model: {n}, "Model::a", "Null" {{\n}}\n' for n in range(1, 4000))
    links = "".join(f'C: "OO",{n},{n - 1}\n' for n in range(1, 4000))
    files["tree.fbx"] = (
        f"; FBX 7.4.0 project file\nObjects: {{\n{models}}}\nConnections: {{\n{links}}}"
    )
    corners = range(1, 3001)
    star = "".join(
        f"v {(n % 2 + 1) * np.cos(n / 478)} {(n % 2 + 1) * np.sin(n / 478)} 0\n" for n in corners
    )
    return files | {
        "star.obj": f"{star}f {' '.join(map(str, corners))}",
        "fan.obj": large.fan(3000),
        "a.obj": TRIANGLE,
    }


def test_the_stack_that_the_header_asks_for_is_enough(tmp_path):
    assert "128 KiB of stack" in HEADER
    models = [*write_tree(tmp_path / "in", nested_files()).iterdir(), *ASSETS.iterdir()]
    models += [*ROOT.glob("tests/golden/*"), *ROOT.glob("tests/seeds/*")]
    models += [*ASSIMP_MODELS.glob("FBX/*.fbx"), ASSIMP_MODELS / "OBJ/spider.obj"]
    models += [*DATA.glob("fbx/**/*.fbx"), *DATA.glob("obj2buf/out/*.zst")]
    program = build("tests/c/small_stack.c", tmp_path, gl=[], watched=False)
    assert int(run(program, *models, cwd=tmp_path)) > 35
