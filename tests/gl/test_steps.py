"""Uploads in steps, and GPU models on the wrong context."""

import numpy as np
import pytest
from support.api import (
    ASSETS,
    MB,
    NULL,
    ROOT,
    check,
    create,
    ffi,
    lib,
    load,
    parse,
    refused,
    text,
    tool,
)
from support.gltf import everything
from support.materials import Square
from support.opengl import Context, assert_alike, gl
from support.poses import Pose
from support.samples import pattern

STEPS = MB.UPLOAD_IN_STEPS
TEXEL_BYTES = {gl.RED: 1, 0x1909: 1, gl.RG: 2, 0x190A: 2, gl.RGB: 3, gl.RGBA: 4}


def bytes_sent(name, arguments):
    """What a GL call carries, and how much of that is one row."""
    if name in ("glBufferData", "glBufferSubData"):
        size, data = arguments[1:3] if name == "glBufferData" else arguments[2:4]
        return size * bool(data), 1
    width, height = arguments[3:5] if "Sub" not in name else arguments[4:6]
    if "Compressed" in name:
        return arguments[-2] * bool(arguments[-1]), arguments[-2] // -(-height // 4)
    row = width * TEXEL_BYTES[arguments[-3]] * (4 if arguments[-2] == gl.FLOAT else 1)
    return row * height * bool(arguments[-1]), row


@pytest.fixture
def sent(context):
    """The bytes and the row size of each call that gives the driver data."""
    found, kept, inner = [], [], context.loader

    def loader(name):
        address, plain = inner(name), text(name)
        if not plain.endswith(("Image2D", "BufferData", "BufferSubData")):
            return address
        signature = f"void(*)({gl.functions[plain][1]})"

        def counted(*arguments):
            found.append(bytes_sent(plain, arguments))
            ffi.cast(signature, address)(*arguments)

        kept.append(ffi.callback(signature, counted))
        return kept[-1]

    lib.meshbufFreeGl(context.handle)
    context.kept = kept, ffi.callback("MeshbufGetProcAddress", loader)
    context.handle = create("MeshbufGl", lib.meshbufCreateGl, context.kept[1], NULL)
    return found


def step(gpu, budget):
    left = ffi.new("size_t *")
    check(lib.meshbufContinueUpload(gpu, budget, left))
    return left[0]


def textured(pixels):
    file = Square()
    return parse(file.with_material(base={"baseColorTexture": file.map(pixels)}).glb())


def baked_blocks(folder):
    tool("bake", ASSETS / "robot.iqm", folder / "m.mbuf", "--textures", "bc")
    return load(folder / "m.mbuf")


MODELS = {
    "odd sizes": lambda _: load(ASSETS / "lighthouse.obj"),
    "skinned": lambda _: load(ASSETS / "robot.iqm"),
    "frames": lambda _: load(ASSETS / "walker.mm3d"),
    "morphing": lambda _: parse(everything().glb()),
    "kept": lambda _: load(ASSETS / "courtyard.glb", flags=MB.LOAD_KEEP_SCENE),
    "blocks": baked_blocks,
    "basis": lambda _: textured([[(0, 0, 0)]]).with_texture(
        0, 0, (ROOT / "tests/seeds/uastc.ktx2").read_bytes()
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_no_step_passes_its_budget_by_a_row_and_the_picture_is_the_same(
    context, sent, name, tmp_path
):
    model, budget = MODELS[name](tmp_path), 700
    pose = Pose(model, 0, 0.3) if model.info.animationCount else NULL
    whole = context.upload(model)
    expected = context.picture(whole, pose=pose)
    context.free(whole)
    sent.clear()
    gpu = context.upload(model, flags=STEPS)
    assert sum(size for size, _ in sent) < 64
    left = [step(gpu, 0)]
    while left[-1]:
        sent.clear()
        left.append(step(gpu, budget))
        assert sum(size for size, _ in sent) < budget + max(row for _, row in sent)
    assert len(left) > 1 and (np.diff(left) < 0).all()
    assert_alike(context.picture(gpu, pose=pose), expected, 6)


def test_a_model_is_not_drawn_before_its_upload_ends_and_may_be_freed_meanwhile(context):
    model = textured(pattern(8, 8, 3))
    gpu = context.upload(model, flags=STEPS)
    ffi.release(model.handle)
    for call in lambda: context.flat(gpu), lambda: check(lib.meshbufBind(gpu)):
        refused(MB.ERROR_INVALID_ARGUMENT, "upload", call)
    while step(gpu, 1):
        pass
    assert_alike(context.flat(gpu)[..., :3], pattern(8, 8, 3))


def test_a_whole_upload_finishes_a_texture_that_it_shares_with_one_in_steps(context):
    model = textured(pattern(8, 8, 3))
    slow = context.upload(model, flags=STEPS)
    before = step(slow, 0)
    assert_alike(context.flat(context.upload(model))[..., :3], pattern(8, 8, 3))
    assert step(slow, 0) < before


def test_a_step_leaves_the_hosts_bindings_and_unpacking_alone(context):
    gpu = context.upload(textured(pattern(8, 8, 3)), flags=STEPS)
    texture, buffer = gl.make("Texture"), gl.make("Buffer")
    gl.BindTexture(gl.TEXTURE_2D, texture)
    gl.BindBuffer(gl.ARRAY_BUFFER, buffer)
    gl.PixelStorei(gl.UNPACK_ALIGNMENT, 8)
    while step(gpu, 50):
        names = "TEXTURE_BINDING_2D", "ARRAY_BUFFER_BINDING", "UNPACK_ALIGNMENT"
        assert [gl.integer(name) for name in names] == [texture, buffer, 8]
    assert_alike(context.flat(gpu)[..., :3], pattern(8, 8, 3))


def test_a_gpu_model_on_another_context_is_an_error(context, profile):
    model = textured(pattern(8, 8, 3))
    gpu, slow = context.upload(model), context.upload(model, flags=STEPS)
    other = Context(profile)
    other.flat(other.upload(model))
    calls = [
        lambda: context.flat(gpu),
        lambda: check(lib.meshbufBind(gpu)),
        lambda: step(slow, 1),
        lambda: context.upload(model),
    ]
    context.clear = lambda *_: None
    for call in calls:
        refused(MB.ERROR_NO_CONTEXT, "another", call)
    other.close()
    context.make_current()
    assert context.flat(gpu)[..., 3].any()
