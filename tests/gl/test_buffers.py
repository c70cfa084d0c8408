"""Vertex and index buffers: binding, conversion, and the GLSL that decodes them."""

import numpy as np
import pytest
from support.api import MB, NULL, check, each, ffi, lib, parse, refused, struct
from support.obj2buf_cases import load_case, names
from support.opengl import IDENTITY, assert_alike, gl
from support.samples import grid, obj2buf, quad


def draw_by_hand(gpu):
    index_type = lib.meshbufGetGpuInfo(gpu).indexType
    size = {0: 0, gl.UNSIGNED_BYTE: 1, gl.UNSIGNED_SHORT: 2, gl.UNSIGNED_INT: 4}[index_type]
    for number, part in enumerate(each(lib.meshbufGetDrawRange, gpu)):
        if number > 0:
            check(lib.meshbufBindRange(gpu, number))
        if index_type:
            gl.DrawElements(
                part.primitive, part.count, index_type, ffi.cast("void *", part.first * size)
            )
        else:
            gl.DrawArrays(part.primitive, part.first, part.count)


def is_drawable(case):
    return case["fault"] != "F3" and case["shortcode"][4] != "0" and int(case["vertices"]) < 3000


@pytest.mark.parametrize("name", names(is_drawable))
def test_glsl_decodes_each_vertex_as_the_cpu_does(context, name):
    """Each vertex becomes one pixel, which shows the attribute that a uniform picks."""
    model = load_case(name)
    count = min(model.info.vertexCount, 64)
    low, high = model.bounds()
    middle, size = (low + high) / 2, max(high - low)
    more = "uniform float pick; MESHBUF_IN float column;"
    values = {
        MB.VERT_POSN_ID: f"vec4((meshbufPosition() - vec3{tuple(middle.tolist())}) / {size:f}, 1)",
        MB.VERT_TEX0_ID: "vec4(meshbufTexCoord(), 0, 1)",
        MB.VERT_NORM_ID: "vec4(meshbufNormal(), 1)",
        MB.VERT_TANS_ID: "meshbufTangent()",
        MB.VERT_BTAN_ID: "vec4(meshbufBitangent(), 1)",
    }
    chosen = " + ".join(f"float(pick == {id}.0) * {value}" for id, value in values.items())
    position = "vec4(column, 0, 0, 1); gl_PointSize = 1.0"
    program = context.showing(
        model,
        f"0.5 + 0.5 * ({chosen})",
        position,
        more,
        before_linking=lambda program: gl.BindAttribLocation(program, 7, b"column"),
    )
    gl.UseProgram(program)
    context.upload(model, lib.meshbufUploadAndBind)
    columns = ((np.arange(count) + 0.5) / count * 2 - 1).astype("f4")
    gl.BindBuffer(gl.ARRAY_BUFFER, gl.make("Buffer"))
    gl.BufferData(gl.ARRAY_BUFFER, columns.nbytes, ffi.from_buffer(columns), gl.STATIC_DRAW)
    gl.VertexAttribPointer(7, 1, gl.FLOAT, 0, 0, NULL)
    gl.EnableVertexAttribArray(7)
    stored = {attribute.id for attribute in model.attributes.values()}
    has_tangents = model.layout.tangentPack or MB.VERT_TANS_ID in stored
    for id in stored | ({MB.VERT_TANS_ID, MB.VERT_BTAN_ID} if has_tangents else set()):
        expected = model.decode(id, 4)[:count]
        if id == MB.VERT_POSN_ID:
            expected[:, :3] = (expected[:, :3] - middle) / size
        context.clear(count, 1)
        gl.Uniform1f(gl.GetUniformLocation(program, b"pick"), id)
        gl.DrawArrays(gl.POINTS, 0, count)
        assert_alike(context.read()[0], 127.5 + 127.5 * expected.clip(-1, 1), tolerance=1.6)


@pytest.mark.parametrize(
    "packed, plain",
    [
        ("up-teapot.bin", "up-teapot-float.bin.zst"),
        ("big-mixed.bin", "tan-float.bin"),
        ("fault-sign-float.bin", "tan-float.bin"),
        ("legacy-byte.bin", "idx-int.bin"),
        ("oct-half.bin", "idx-none.bin"),
    ],
)
def test_packed_and_float_buffers_render_alike(context, packed, plain):
    found, expected = (
        context.picture(context.upload(load_case(it)), (128, 128)) for it in (packed, plain)
    )
    assert (expected[..., 3] > 0).mean() > 0.1
    assert_alike(found, expected, tolerance=6, outliers=0.015)


def test_upload_and_bind_serves_the_hosts_own_draw_at_its_own_locations(context):
    model = parse(quad())
    options = dict(locations=ffi.new("int32_t[]", [0, 5, -1]), locationCount=3)
    gl.UseProgram(context.showing(model, "vec4(meshbufTexCoord(), 0, 1)", **options))
    gpu = context.upload(model, lib.meshbufUploadAndBind, **options)
    enabled = [gl.get("GetVertexAttribiv", n, gl.VERTEX_ATTRIB_ARRAY_ENABLED) for n in range(8)]
    assert enabled == [1, 0, 0, 0, 0, 1, 0, 0]
    context.clear(2, 2)
    gl.DrawElements(
        gl.TRIANGLES, model.meta(MB.META_NUM_INDICES), lib.meshbufGetIndexType(model.handle), NULL
    )
    assert_alike(context.read()[..., :2], [[[64, 64], [191, 64]], [[64, 191], [191, 191]]])
    assert context.flat(gpu)[4, 4].tolist() == [204, 204, 204, 255]


def test_a_bind_leaves_no_array_of_an_earlier_one_enabled(context):
    context.upload(parse(quad()), lib.meshbufUploadAndBind)
    context.upload(parse("v 0 0 0"), lib.meshbufUploadAndBind)
    assert not gl.get("GetVertexAttribiv", MB.VERT_NORM_ID, gl.VERTEX_ATTRIB_ARRAY_ENABLED)


def test_a_linked_program_has_its_inputs_moved(context):
    program = context.showing(parse(quad()), "meshbufTexCoord().xyxy")
    options = struct(
        "MeshbufUploadOptions", locations=ffi.new("int32_t[]", [0, 6]), locationCount=2
    )
    check(lib.meshbufBindAttributes(context.handle, program, options))
    assert gl.GetAttribLocation(program, b"aTex0") == 6
    options.locations[0] = 6
    refused(
        MB.ERROR_INVALID_ARGUMENT,
        "6 is given twice",
        lib.meshbufBindAttributes,
        context.handle,
        program,
        options,
    )


@pytest.mark.parametrize("kind, dtype", [(MB.TYPE_FLOAT16, "f2"), (MB.TYPE_INT32, "i4")])
def test_types_that_the_context_lacks_become_floats(context, kind, dtype):
    positions = np.array([[-1, -1, 0, 0], [3, -1, 0, 0], [-1, 3, 0, 0]], dtype)
    model = parse(obj2buf(0x40, [(0, 3, kind, 0)], positions[0].nbytes, positions))
    gpu = context.upload(model)
    lacking = (
        ("gl21-lean", "es20-lean", "es20-strict")
        if dtype == "f2"
        else ("es20", "es20-lean", "es20-strict")
    )
    converted = context.profile in lacking
    assert lib.meshbufGetGpuAttribute(gpu, 0).componentType == (
        MB.TYPE_FLOAT32 if converted else kind
    )
    assert lib.meshbufGetGpuLayout(gpu).stride == (12 if converted else model.layout.stride)
    assert_alike(context.flat(gpu), [204, 204, 204, 255], tolerance=0)


def test_32_bit_indices_are_split_where_needed_and_never_clamped(context):
    model = parse(grid(380))
    gpu = context.upload(model, lib.meshbufUploadAndBind)
    parts = each(lib.meshbufGetDrawRange, gpu)
    assert len(parts) == (3 if context.is_bare_es2 else 1)
    assert sum(part.count for part in parts) == model.info.indexCount
    y, x = (np.mgrid[:200, :200] + 0.5) * 255 / 200
    expected = np.stack([x, 255 - y, 0 * x, 0 * x + 255], axis=2)
    context.clear(200, 200)
    gl.UseProgram(context.showing(model, "meshbufColor()"))
    draw_by_hand(gpu)
    assert_alike(context.read(), expected)
    assert_alike(context.flat(gpu, (200, 200)), expected)


def test_a_model_without_normals_is_still_shaded(context):
    roof = parse(
        "v -1 -1 0\nv 0 -1 -1\nv 0 1 -1\nv -1 1 0\nv 1 -1 0\nv 1 1 0\nf 1 2 3 4\nf 2 5 6 3"
    )
    picture = context.picture(context.upload(roof), viewProjection=IDENTITY)
    assert picture[32, 4, 0] - picture[32, 60, 0] > 40 and picture[32, 60, 0] > 60


def test_a_model_without_positions_uploads_but_has_no_preview(context):
    gpu = context.upload(parse(obj2buf(0xC0040, [(1, 2, 8, 0)], 8, bytes(24))))
    refused(MB.ERROR_UNSUPPORTED, "no positions", lib.meshbufDraw, gpu, NULL)


def test_the_instance_matrix_may_sit_on_unused_attributes_of_a_split_model(context):
    model = parse(grid(260))
    program = context.showing(
        parse("v 0 0 0"),  # Its GLSL declares no colour.
        "vec4(1)",
        "aInstance * aPosn",
        "MESHBUF_IN mat4 aInstance;",
        before_linking=lambda it: gl.BindAttribLocation(it, MB.VERT_COLOR_ID - 1, b"aInstance"),
    )
    assert context.flat(context.upload(model), (300, 300), program=program).all()
