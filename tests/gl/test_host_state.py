"""Living in someone else's context: their state, their errors, and contexts that come and go."""

import numpy as np
import pytest
from support import scene
from support.api import ASSETS, MB, NULL, check, create, ffi, lib, load, parse, refused, text
from support.opengl import Context, assert_alike, egl, gl, translation
from support.samples import encode, pattern, quad

STATE = """CURRENT_PROGRAM ARRAY_BUFFER_BINDING ELEMENT_ARRAY_BUFFER_BINDING VERTEX_ARRAY_BINDING
    ACTIVE_TEXTURE UNPACK_ALIGNMENT BLEND DEPTH_TEST DEPTH_WRITEMASK DEPTH_FUNC CULL_FACE
    BLEND_SRC_RGB BLEND_DST_RGB BLEND_SRC_ALPHA BLEND_DST_ALPHA BLEND_EQUATION_RGB
    BLEND_EQUATION_ALPHA""".split()
UNPACK = ["UNPACK_ROW_LENGTH", "UNPACK_SKIP_ROWS", "UNPACK_SKIP_PIXELS"]
DESKTOP = ["PROGRAM_POINT_SIZE", "UNPACK_SWAP_BYTES"]
ARRAY = "ENABLED BUFFER_BINDING SIZE TYPE NORMALIZED STRIDE".split()


def has_unpack_buffer(context):
    return context.profile not in ("es20-lean", "es20-strict")


def snapshot(context):
    names = STATE + UNPACK + ["PIXEL_UNPACK_BUFFER_BINDING"] * has_unpack_buffer(context)
    state = {name: gl.integer(name) for name in names + DESKTOP * (not context.es)}
    for number in range(9):
        gl.ActiveTexture(gl.TEXTURE0 + number)
        pointer = ffi.new("void **")
        gl.GetVertexAttribPointerv(number, gl.VERTEX_ATTRIB_ARRAY_POINTER, pointer)
        state[number] = [
            gl.integer("TEXTURE_BINDING_2D"),
            context.modern and gl.integer("SAMPLER_BINDING"),
            pointer[0],
            *(
                gl.get("GetVertexAttribiv", number, getattr(gl, "VERTEX_ATTRIB_ARRAY_" + it))
                for it in ARRAY
            ),
        ]
    gl.ActiveTexture(state["ACTIVE_TEXTURE"])
    return state


def set_awkward_state(context):
    if not context.is_bare_es2:
        gl.BindVertexArray(gl.make("VertexArray"))
        for name in UNPACK:
            gl.PixelStorei(getattr(gl, name), 3)
    for number in range(8):
        gl.ActiveTexture(gl.TEXTURE0 + 7 - number)
        gl.BindTexture(gl.TEXTURE_2D, gl.make("Texture"))
        if context.modern:
            sampler = gl.make("Sampler")
            gl.SamplerParameteri(sampler, gl.TEXTURE_MAG_FILTER, gl.NEAREST)
            gl.BindSampler(number, sampler)
        gl.BindBuffer(gl.ARRAY_BUFFER, gl.make("Buffer"))
        gl.BufferData(gl.ARRAY_BUFFER, 1 << 16, NULL, gl.STATIC_DRAW)
        gl.VertexAttribPointer(number, 2, gl.SHORT, 1, 6, ffi.cast("void *", 2 * number))
        if number % 2:
            gl.EnableVertexAttribArray(number)
    gl.ActiveTexture(gl.TEXTURE5)
    gl.BindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.make("Buffer"))
    if has_unpack_buffer(context):
        gl.BindBuffer(gl.PIXEL_UNPACK_BUFFER, gl.make("Buffer"))
    gl.PixelStorei(gl.UNPACK_ALIGNMENT, 8)
    if not context.es:
        gl.PixelStorei(gl.UNPACK_SWAP_BYTES, 1)
    gl.UseProgram(context.showing(parse(quad()), "vec4(1)"))
    gl.Enable(gl.BLEND)
    gl.BlendFuncSeparate(gl.DST_COLOR, gl.ONE, gl.ZERO, gl.DST_ALPHA)
    gl.BlendEquationSeparate(gl.FUNC_SUBTRACT, gl.FUNC_REVERSE_SUBTRACT)


def test_the_hosts_state_neither_changes_nor_shows_in_the_picture(context, profile):
    other = Context(profile)
    expected = scene.pictures(other)
    other.close()
    context.make_current()
    set_awkward_state(context)
    before = snapshot(context)
    for name, picture in scene.pictures(context).items():
        assert_alike(picture, expected[name], tolerance=0)
    assert snapshot(context) == before
    gl.DepthMask(0)
    for gpu in context.models:
        check(lib.meshbufDraw(gpu, NULL))
    while context.models:
        context.free(context.models[0])
    assert snapshot(context) == before | {"DEPTH_WRITEMASK": 0}


def test_a_bind_does_not_write_into_the_hosts_vao(context):
    if context.is_bare_es2:
        pytest.skip("this context has no VAOs")
    set_awkward_state(context)
    before = snapshot(context)
    info = lib.meshbufGetGpuInfo(context.upload(parse(quad()), lib.meshbufUploadAndBind))
    bindings = [
        gl.integer(f"{it}_BINDING")
        for it in ("VERTEX_ARRAY", "ARRAY_BUFFER", "ELEMENT_ARRAY_BUFFER")
    ]
    assert bindings == [info.vertexArray, info.vertexBuffer, info.indexBuffer]
    gl.BindVertexArray(before["VERTEX_ARRAY_BINDING"])
    gl.BindBuffer(gl.ARRAY_BUFFER, before["ARRAY_BUFFER_BINDING"])
    assert snapshot(context) == before


def test_drawing_is_immune_to_what_the_host_does_after_a_bind(context):
    gpu = context.upload(parse(quad()), lib.meshbufUploadAndBind)
    gl.BindBuffer(gl.ELEMENT_ARRAY_BUFFER, 0)
    gl.DisableVertexAttribArray(0)
    assert_alike(context.flat(gpu), [204, 204, 204, 255])


def test_a_pending_error_is_neither_cleared_nor_mistaken_for_ours(context):
    gl.Enable(0x1234)
    lib.meshbufFreeGl(create("MeshbufGl", lib.meshbufCreateGl, context.loader, NULL))
    gpu = context.upload(load(ASSETS / "lighthouse.obj"), lib.meshbufUploadAndBind)
    assert context.picture(gpu).any()
    assert gl.GetError() == gl.INVALID_ENUM


def test_a_deleted_current_program_raises_no_error(context):
    program = context.showing(parse(quad()), "vec4(1)")
    gl.UseProgram(program)
    gl.DeleteProgram(program)
    assert context.flat(context.upload(parse(quad()))).all()


def test_without_restoring_the_picture_is_the_same(context):
    gpu = context.upload(load(ASSETS / "lighthouse.obj"))
    copies = np.array([translation(-1, 0), translation(1, 0)])
    for options in [dict(instances=copies, instanceCount=2), {}]:
        expected = context.picture(gpu, **options)
        for _ in range(2):
            assert_alike(context.picture(gpu, flags=MB.DRAW_SKIP_RESTORE, **options), expected, 0)
    assert gl.integer("CURRENT_PROGRAM") != 0


def test_what_the_host_binds_after_a_draw_without_restoring_does_no_harm(context):
    gpu = context.upload(load(ASSETS / "lighthouse.obj"))
    expected = context.picture(gpu, flags=MB.DRAW_SKIP_RESTORE)
    gl.BindBuffer(gl.ELEMENT_ARRAY_BUFFER, gl.make("Buffer"))
    gl.BufferData(gl.ELEMENT_ARRAY_BUFFER, 1 << 16, bytes(1 << 16), gl.STATIC_DRAW)
    gl.DisableVertexAttribArray(0)
    gl.GetError()  # A core profile refuses that without a VAO.
    assert_alike(context.picture(gpu), expected, 0)


def textured(channels=3):
    return parse(
        quad(), {"model.mtl": "newmtl m\nmap_Kd t.png", "t.png": encode(pattern(8, 8, channels))}
    )


def test_two_contexts_work_side_by_side(context, profile):
    model = textured()
    first = context.upload(model)
    other = Context(profile)
    other.upload(textured(1))
    second = other.upload(model)
    for owner, gpu in [(context, first), (other, second)] * 2:
        owner.make_current()
        assert_alike(owner.flat(gpu)[..., :3], pattern(8, 8, 3))
    other.close()
    context.make_current()
    assert_alike(context.flat(first)[..., :3], pattern(8, 8, 3))


def test_a_lost_context_is_abandoned_and_the_model_uploaded_again(profile):
    model, lost = textured(), Context(profile)
    stale = lost.upload(model)
    lost.flat(stale)
    lost.make_current(False)
    egl.eglDestroyContext(lost.display, lost.native)
    lib.meshbufAbandonGl(lost.handle)

    context = Context(profile)
    fresh = context.upload(model)
    context.flat(fresh)
    assert lib.meshbufGetGpuInfo(fresh).vertexBuffer == lib.meshbufGetGpuInfo(stale).vertexBuffer
    refused(MB.ERROR_NO_CONTEXT, "abandoned", lib.meshbufDraw, stale, NULL)
    lost.free(stale)
    lib.meshbufFreeGl(lost.handle)
    assert_alike(context.flat(fresh)[..., :3], pattern(8, 8, 3))
    context.close()


def test_all_objects_go_with_the_last_handle(context):
    def alive():
        kinds = [gl.IsBuffer, gl.IsTexture, gl.IsProgram, gl.IsShader, gl.IsVertexArray]
        return sum(exists(name) for exists in kinds for name in range(1, 200))

    scene.pictures(context)
    gl.UseProgram(0)
    lib.meshbufFreeGl(context.handle)
    context.handle = NULL
    assert context.picture(context.models[0]).any() and alive() > 10
    while context.models:
        context.free(context.models[0])
    assert alive() == 0


def test_calls_without_a_current_context_say_so(context):
    model = parse(quad())
    gpu = context.upload(model)
    context.make_current(False)
    for call in [
        (create, "MeshbufGl", lib.meshbufCreateGl, context.loader, NULL),
        (context.upload, model),
        (lib.meshbufBind, gpu),
        (lib.meshbufDraw, gpu, NULL),
    ]:
        refused(MB.ERROR_NO_CONTEXT, "no GL context is current", *call)


@pytest.mark.parametrize(
    "missing", ["glGetString", "glBufferData", "glDrawElements", "glUniform4fv"]
)
def test_a_missing_function_is_named(context, missing):
    def lacking(name):
        return NULL if text(name) == missing else context.loader(name)

    loader = ffi.callback("MeshbufGetProcAddress", lacking)
    refused(
        MB.ERROR_GL, f"has no {missing}$", create, "MeshbufGl", lib.meshbufCreateGl, loader, NULL
    )


def test_the_strict_layer_catches_what_mesa_lets_through(context):
    if not context.is_bare_es2:
        pytest.skip("only this profile lacks these")
    store = ffi.cast("void(*)(unsigned, int)", context.layer.load("glPixelStorei"))
    store(gl.UNPACK_ROW_LENGTH, 0)
    assert context.layer.load("glBindVertexArray") == NULL
    assert len(context.layer.violations) == 2
    context.layer.violations.clear()
