"""The Python package."""

import copy
import ctypes
import gc
import io
import os
import pickle
import weakref

import moderngl
import numpy as np
import pytest
from PIL import Image
from support.api import ASSETS, BUILD, HEADER, MB, ROOT, ffi
from support.api import lib as c_library
from support.programs import covered
from support.samples import TRIANGLE, archive, grid, quad, solid

os.environ.update(MESHBUF_LIBRARY=str(BUILD / "libmeshbuf.so"), PYOPENGL_PLATFORM="egl")
import meshbuf  # noqa: E402
from meshbuf._header import constants, structs  # noqa: E402
from meshbuf._header.functions import FUNCTIONS  # noqa: E402

GOLDEN = ROOT / "tests/golden"


@pytest.fixture
def robot():
    return meshbuf.load(ASSETS / "robot.iqm")


def kind_in_c(kind):
    if kind.kind != "primitive":
        return {
            "void": None,
            "array": ffi.sizeof(kind) if kind.kind == "array" else 0,
            "struct": kind.cname,
        }.get(kind.kind, "pointer")
    return ffi.sizeof(kind), kind.cname in ("float", "double"), ffi.cast(kind, -1) < 0


def kind_in_python(kind):
    if kind is None or issubclass(kind, ctypes.Structure):
        return kind and kind.__name__
    if issubclass(kind, ctypes.Array):
        return ctypes.sizeof(kind)
    if issubclass(kind, ctypes._Pointer) or kind in (ctypes.c_void_p, ctypes.c_char_p):
        return "pointer"
    return ctypes.sizeof(kind), kind in (ctypes.c_float, ctypes.c_double), kind(-1).value < 0


def test_the_declarations_are_those_of_the_header():
    assert {it: getattr(constants, it) for it in dir(constants) if it.isupper()} == vars(MB)
    assert set(FUNCTIONS) == {it for it in dir(c_library) if it.startswith("meshbuf")}
    for name, kinds in FUNCTIONS.items():
        declared = ffi.typeof(getattr(c_library, name))
        expected = [kind_in_c(it) for it in (declared.result, *declared.args)]
        assert [kind_in_python(it) for it in kinds] == expected, name

    mirrors = [it for name, it in vars(structs).items() if name.startswith("Meshbuf")]
    assert len(mirrors) == HEADER.count("\n} Meshbuf")
    for mirror in mirrors:
        declared = ffi.typeof(mirror.__name__)
        own = [
            (name, getattr(mirror, name).offset, kind_in_python(it)) for name, it in mirror._fields_
        ]
        assert own == [(name, it.offset, kind_in_c(it.type)) for name, it in declared.fields]
        assert ctypes.sizeof(mirror) == ffi.sizeof(declared)

    errors = {name[6:]: value for name, value in vars(MB).items() if name.startswith("ERROR_")}
    assert {it.name: it.value for it in meshbuf.Status} == errors


def test_a_model_from_the_bytes_of_an_archive():
    files = {"a.obj": quad(), "model.mtl": "newmtl m\nKd 1 0.5 0\nmap_Kd t.png\nmap_Ks gone.png"}
    model = meshbuf.load(archive(files | {"t.png": solid(1, 2, 3)}))
    [mesh], [material] = model.meshes, model.materials
    assert (mesh.primitive, mesh.count, mesh.material) == ("triangles", 6, 0)
    assert material.diffuse == (1, 0.5, 0) and material.textures["specular"].image is None
    assert material.textures["diffuse"].image.data.tolist() == [[[1, 2, 3]]]
    assert "gone.png" in model.warnings[0] and model.triangles.shape == (2, 3)
    assert (model.vertices["position"] == model.decode()).all()
    assert model.bounds.tolist() == [[-1, -1, 0], [1, 1, 0]]


@pytest.mark.parametrize(
    "name", ["arm.iqm", "everything.glb", "flap.mm3d", "maps-bc-zstd.mbuf", "shapes.fbx"]
)
def test_every_description_of_every_format_can_be_read(name):
    model = meshbuf.load(GOLDEN / name)
    lists = "meshes materials images joints attachments morph_targets animations metadata"
    assert sum(len(getattr(model, it)) for it in lists.split()) > 2
    for attribute in model.attributes:
        assert len(model.decode(attribute)) == len(model.vertices)
    for clip in range(len(model.animations)):
        pose = meshbuf.Pose(model, clip, 0.1)
        posed = pose.skin()
        assert np.allclose([posed.min(axis=0), posed.max(axis=0)], pose.bounds, atol=1e-5)


@pytest.mark.parametrize("part", ["vertices", "indices", "image", "palette"])
def test_a_view_copies_nothing_and_keeps_its_owner_alive(part):
    model = meshbuf.load(ASSETS / ("robot.iqm" if part == "palette" else "lighthouse.obj"))
    pose = meshbuf.Pose(model)
    owner = weakref.ref((pose if part == "palette" else model)._handle)
    view = (
        model.images[0].data
        if part == "image"
        else getattr(pose if part == "palette" else model, part)
    )
    expected, view = view[1:].tobytes(), view[1:]
    assert not view.flags.owndata and not view.flags.writeable
    del model, pose
    gc.collect()
    assert owner() and view.tobytes() == expected
    del view
    gc.collect()
    assert not owner()


def test_poses_follow_time_layers_and_overrides(robot):
    pose = meshbuf.Pose(robot, "walk")
    palette, before = pose.palette, pose.palette.copy()
    pose.time = 0.25
    assert not np.allclose(palette, before)
    assert np.allclose(
        palette, pose.joint_matrices @ [it.inverse_bind for it in robot.joints], atol=1e-5
    )

    walking = {it.name: pose.local_transform(it.name) for it in robot.joints}
    waving = meshbuf.Pose(robot, "wave", 0.25).local_transform("elbow.R")
    pose.blend(
        meshbuf.Layer("walk", 0.25), meshbuf.Layer("wave", 0.25, branch="shoulder.R", covers=True)
    )
    assert np.allclose(pose.local_transform("elbow.R").rotation, waving.rotation, atol=1e-6)
    assert np.allclose(
        pose.local_transform("elbow.L").rotation, walking["elbow.L"].rotation, atol=1e-6
    )

    pose.set_local_transform(0, meshbuf.Transform(translation=(7, 8, 9)))
    assert pose.joint_matrix(0)[:, 3].tolist() == [7, 8, 9, 1]


def test_failures_are_exceptions(robot):
    with pytest.raises(meshbuf.Error, match=":4: .*9") as failure:
        meshbuf.load(f"{TRIANGLE}f 1 2 9".encode())
    assert failure.value.status == meshbuf.Status.MALFORMED
    assert pickle.loads(pickle.dumps(failure.value)).status == meshbuf.Status.MALFORMED
    with pytest.raises(meshbuf.NotFoundError, match="absent.obj"):
        meshbuf.load("absent.obj")
    with pytest.raises(LookupError, match="'run'.*'walk', 'wave'"):
        meshbuf.Pose(robot, "run")
    with pytest.raises(meshbuf.Error, match="'w' is none of x, y, z"):
        meshbuf.load(TRIANGLE.encode(), up_axis="w")
    with pytest.raises(ZeroDivisionError):
        meshbuf.load(grid(9).encode(), progress=lambda _: 1 / 0)
    with pytest.raises(meshbuf.Error, match="no GL context"):
        meshbuf.Gl()


@pytest.mark.parametrize(
    "slip, words",
    [
        (lambda pose: copy.copy(pose), "cannot be copied"),
        (lambda pose: setattr(pose, "animation", "wave"), "no setter|can't set"),
        (lambda pose: pose.set_local_transform(0, meshbuf.Transform(rotation=(0, 1, 0))), "of 4"),
        (lambda pose: pose.play("wave", loop="yes"), "True, False or None"),
        (lambda pose: pose.skin("normals"), "none of position"),
        (lambda pose: pose.blend([meshbuf.Layer("walk")]), "each Layer"),
        (lambda pose: pose.model.with_animations("run.iqm"), "expected a meshbuf.Model, not str"),
        (lambda pose: pose.model.quantized(-1), "shortcode is -1"),
        (lambda _: meshbuf.load(b"v 0 0 0", max_joints=2**32 + 1), "maxJoints is 4294967297"),
        (lambda _: meshbuf.load(ASSETS / "robot.iqm", max_memory=1e3), "limit of 1000 bytes"),
    ],
)
def test_a_slip_is_explained(slip, words, robot):
    with pytest.raises((meshbuf.Error, TypeError, AttributeError), match=words):
        slip(meshbuf.Pose(robot, robot.animations[0]))


def test_a_model_is_baked_and_loads_back(robot, tmp_path):
    assert robot.optimized().quantized().save(tmp_path / "robot.mbuf") == []
    back = meshbuf.load(tmp_path / "robot.mbuf")
    assert back.vertices.nbytes < robot.vertices.nbytes and back.animations == robot.animations
    assert robot.save(tmp_path / "robot.obj")


def test_a_vast_quantising_error_still_bakes(tmp_path):
    meshbuf.load(ROOT / "tests/seeds/far-vertex.bin", recenter=True).quantized().save(
        tmp_path / "a.mbuf"
    )
    assert max(it.error for it in meshbuf.load(tmp_path / "a.mbuf").attributes.values()) > 1e38


def test_a_notebook_gets_a_picture(robot):
    shown = [
        np.array(Image.open(io.BytesIO(it._repr_png_())))
        for it in (robot, meshbuf.Pose(robot, "wave", 0.3))
    ]
    assert covered(shown[0]).mean() > 0.03 and (shown[0] != shown[1]).any()


@pytest.fixture
def context():
    context = moderngl.create_context(
        standalone=True, backend="egl", libgl="libOpenGL.so.0", libegl="libEGL.so.1"
    )
    context.simple_framebuffer((200, 200)).use()
    yield context
    assert context.error == "GL_NO_ERROR"
    context.__exit__(None, None, None)
    context.release()


OWN_SHADER = """uniform mat4 uViewProjection;
void main() { gl_Position = uViewProjection * vec4(meshbufSkinPosition(meshbufPosition()), 1); }"""


def test_moderngl_draws_poses_with_either_program(context, robot):
    def picture(**options):
        context.clear()
        gpu.draw(meshbuf.frame_bounds(robot.bounds, robot.up_axis), **options)
        return covered(np.frombuffer(context.fbo.read(components=4), "u1").reshape(200, 200, 4))

    with meshbuf.Gl() as gl:
        gpu, pose = gl.upload(robot), meshbuf.Pose(robot, "wave", 0.3)
        program = context.program(
            vertex_shader=f"#version 330\n{robot.glsl}{gpu.skinning_glsl}{OWN_SHADER}",
            fragment_shader="#version 330\nout vec4 color; void main() { color = vec4(1); }",
        )
        gl.bind_attributes(program)
        posed = picture(pose=pose)
        assert posed.mean() > 0.03 and (posed != picture()).mean() > 0.003
        assert (picture(pose=pose, program=program) != posed).mean() < 0.001

        places = np.tile(np.eye(4), (2, 1, 1))
        places[:, 0, 3] = np.ptp(robot.bounds[:, 0]) * np.array([-0.5, 0.5])
        assert picture(instances=places).sum() > 1.5 * posed.sum()
        assert not picture(instances=np.empty((0, 4, 4))).any()
        gpu.close()


def test_pyopengl_draws_a_bound_model_and_dropped_ones_are_deleted(context):
    from OpenGL import GL
    from OpenGL.GL.shaders import compileShader

    model = meshbuf.load(quad().encode())
    with meshbuf.Gl() as gl:
        program = GL.glCreateProgram()
        vertex = (
            f"#version 330\n{model.glsl}void main() {{ gl_Position = vec4(meshbufPosition(), 1); }}"
        )
        fragment = "#version 330\nout vec4 color; void main() { color = vec4(0, 1, 0, 1); }"
        GL.glAttachShader(program, compileShader(vertex, GL.GL_VERTEX_SHADER))
        GL.glAttachShader(program, compileShader(fragment, GL.GL_FRAGMENT_SHADER))
        gl.bind_attributes(program)
        GL.glLinkProgram(program)
        GL.glUseProgram(program)
        gpu = gl.upload(model)
        gpu.bind()
        GL.glDrawElements(GL.GL_TRIANGLES, model.indices.size, GL.GL_UNSIGNED_SHORT, None)
        assert GL.glReadPixels(9, 9, 1, 1, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE) == b"\0\xff\0\xff"
        buffer = int(GL.glGetIntegerv(GL.GL_ELEMENT_ARRAY_BUFFER_BINDING))
        del gpu
        assert GL.glIsBuffer(buffer)
        kept = gl.upload(model)
    assert not any(map(GL.glIsBuffer, range(1, 99)))
    with pytest.raises(meshbuf.Error, match="GpuModel is closed"):
        kept.draw()


def test_levels_of_detail_shared_bounds_and_compression(tmp_path):
    model = (
        meshbuf.load(ASSETS / "spheres.glb").quantized(bounds=[[-16] * 3, [16] * 3]).with_lods(2)
    )
    assert model.decode("position").max() < 16 and model.vertices["position"].max() < 20_000
    counts = [len(lod.triangles) for lod in model.lods]
    assert counts[0] == len(model.triangles) > counts[1] > counts[2]
    assert model.lods[2].error == model.lods[2].mesh_errors.max() > 0
    assert len(model.extract_lod(2).triangles) == counts[2]
    assert (meshbuf.render(model, (64, 64), lod=2) != meshbuf.render(model, (64, 64))).any()
    files = {}
    model.save(files, name="plain.mbuf"), model.save(files, name="packed.mbuf", compressed=True)
    assert len(files["packed.mbuf"]) < 0.7 * len(files["plain.mbuf"])
    assert [len(lod.triangles) for lod in meshbuf.load(files["packed.mbuf"]).lods] == counts
