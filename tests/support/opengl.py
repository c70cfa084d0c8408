"""A real GL context from Mesa or ANGLE, in one of several profiles, and the calls to drive it."""

import os
import re
from pathlib import Path

import numpy as np

from .api import MB, NULL, check, create, ffi, lib, struct, text

LEAN_GL = "ARB_half_float_vertex ARB_texture_rg ARB_texture_float EXT_texture_swizzle"
LEAN_GL += " ARB_ES2_compatibility ARB_uniform_buffer_object ARB_instanced_arrays"
LEAN_ES = "OES_texture_npot OES_vertex_half_float OES_texture_float OES_texture_half_float"
LEAN_ES += " EXT_texture_rg NV_pixel_buffer_object"
GL_VERSION, ES_VERSION = "MESA_GL_VERSION_OVERRIDE", "MESA_GLES_VERSION_OVERRIDE"


def without(extensions):
    return {"MESA_EXTENSION_OVERRIDE": " ".join(f"-GL_{name}" for name in extensions.split())}


# The start of the version string, and the variables that make Mesa give it.
PROFILES = {
    "gl21": ("2.1 ", {GL_VERSION: "2.1"}),
    "gl21-lean": ("2.1 ", {GL_VERSION: "2.1"} | without(LEAN_GL)),
    "gl33": ("3.3 (Core", {GL_VERSION: "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}),
    "gl45": ("4.5 (Core", {GL_VERSION: "4.5"}),
    "gl45-compat": ("4.5 (Compat", {GL_VERSION: "4.5COMPAT"}),
    "es20": ("OpenGL ES 2.0", {ES_VERSION: "2.0"}),
    "es20-lean": ("OpenGL ES 2.0", {ES_VERSION: "2.0"} | without(LEAN_ES)),
    "es20-strict": ("OpenGL ES 2.0", {ES_VERSION: "2.0"}),
    "es30": ("OpenGL ES 3.0", {ES_VERSION: "3.0"}),
    "webgl2-strict": ("OpenGL ES 3.0", {ES_VERSION: "3.0"}),
}
# The path of ANGLE's libEGL.so, which then takes Mesa's place in the profiles of ES.
ANGLE = os.environ.get("MESHBUF_ANGLE")
# Vulkan, SwiftShader and no surface.
ANGLE_DISPLAY = [0x3203, 0x3450, 0x3209, 0x3487, 0x348F, 0x31DD, 0x3038]

ffi.cdef("""
    typedef unsigned GLenum, GLuint, GLbitfield; typedef int GLint, GLsizei; typedef char GLchar;
    typedef unsigned char GLboolean, GLubyte; typedef float GLfloat;
    typedef intptr_t GLintptr, GLsizeiptr;
    void *eglGetProcAddress(const char *);
    void *eglGetPlatformDisplay(unsigned, void *, void *);
    unsigned eglInitialize(void *, void *, void *), eglBindAPI(unsigned);
    void *eglCreateContext(void *, void *, void *, const int *);
    unsigned eglMakeCurrent(void *, void *, void *, void *), eglDestroyContext(void *, void *);
""")
egl = ffi.dlopen(ANGLE or "libEGL.so.1")


def read_header(path):
    """The enums of a Khronos header, and its functions' results and parameters."""
    source = Path(path).read_text()
    enums = re.findall(r"#define GL_(\w+) +(0x[0-9A-F]+|\d)$", source, re.M)
    functions = re.findall(r"^GL\w+ (.*?) ?(?:GL_)?APIENTRY (gl\w+) \((.*)\);", source, re.M)
    return {k: int(v, 0) for k, v in enums}, {name: (to, args) for to, name, args in functions}


class Api:
    """`gl.TRIANGLES` and `gl.DrawArrays(...)`, straight from the driver."""

    enums, functions = read_header("/usr/include/GL/glcorearb.h")

    def __getattr__(self, name):
        if name in self.enums:
            return self.enums[name]
        result, parameters = self.functions["gl" + name]
        # ANGLE's ES 2.0 has VAOs only under the extension's names, which its ES 3 has too.
        suffix = "OES" if ANGLE and "VertexArray" in name else ""
        address = egl.eglGetProcAddress(f"gl{name}{suffix}".encode())
        setattr(self, name, ffi.cast(f"{result}(*)({parameters})", address))
        return getattr(self, name)

    def get(self, function, *arguments):
        out = ffi.new("int[4]")
        getattr(self, function)(*arguments, out)
        return out[0]

    def integer(self, name):
        return self.get("GetIntegerv", getattr(self, name))

    def make(self, kind):
        name = ffi.new("GLuint *")
        getattr(self, f"Gen{kind}s")(1, name)
        return name[0]


gl = Api()
IDENTITY = np.eye(4)


class Context:
    """A current context with a framebuffer, and a MeshbufGl for it."""

    def __init__(self, profile, extensions=None, **options):
        """`extensions` are those that the strict WebGL 2 offers; by default, a desktop's."""
        version, variables = PROFILES[profile]
        os.environ.update(variables, LIBGL_ALWAYS_SOFTWARE="1")
        self.profile, self.es = profile, profile.startswith(("es", "webgl"))
        self.is_bare_es2 = profile == "es20-strict"
        self.modern = not profile.startswith(("gl21", "es20"))
        platform = (0x3202, ffi.new("intptr_t[]", ANGLE_DISPLAY)) if ANGLE else (0x31DD, NULL)
        self.display = egl.eglGetPlatformDisplay(platform[0], NULL, platform[1])
        assert egl.eglInitialize(self.display, NULL, NULL)
        assert egl.eglBindAPI(0x30A0 if self.es else 0x30A2)
        wanted = [0x3098, 3, 0x30FB, 3, 0x30FD, 1] if "Core" in version else [0x3098, 2]
        if ANGLE:
            # Exactly this version, and not the latest that serves it.
            wanted = [0x3098, 2 + self.modern, 0x3483, 0]
        self.native = egl.eglCreateContext(self.display, NULL, NULL, [*wanted, 0x3038])
        self.make_current()
        assert text(ffi.cast("char *", gl.GetString(gl.VERSION))).startswith(version)
        gl.BindFramebuffer(gl.FRAMEBUFFER, gl.make("Framebuffer"))
        self.targets = [gl.make("Renderbuffer") for _ in range(2)]
        self.clear(64, 64)

        self.layer, self.loader = None, ffi.cast("MeshbufGetProcAddress", egl.eglGetProcAddress)
        if profile.endswith("strict"):
            from .strict import BC_EXTENSIONS, WebGl1, WebGl2

            offered = BC_EXTENSIONS if extensions is None else extensions
            self.layer = WebGl1() if self.is_bare_es2 else WebGl2(offered)
            self.loader = self.layer.loader
        self.handle = create(
            "MeshbufGl", lib.meshbufCreateGl, self.loader, struct("MeshbufGlOptions", **options)
        )
        self.models = []

    def make_current(self, current=True):
        assert egl.eglMakeCurrent(self.display, NULL, NULL, self.native if current else NULL)

    def close(self):
        self.make_current()
        lib.meshbufFreeGl(self.handle)
        while self.models:
            self.free(self.models[0])
        error = gl.GetError()
        self.make_current(False)
        egl.eglDestroyContext(self.display, self.native)
        assert error == 0, hex(error)
        assert not (self.layer and self.layer.violations), self.layer.violations

    def upload(self, model, function=lib.meshbufUpload, **options):
        options = struct("MeshbufUploadOptions", **options)
        self.models.append(create("MeshbufGpuModel", function, self.handle, model.handle, options))
        return self.models[-1]

    def free(self, gpu):
        self.models.remove(gpu)
        lib.meshbufFreeGpuModel(gpu)

    def clear(self, width, height):
        self.size = width, height
        kinds = [(gl.RGBA8, gl.COLOR_ATTACHMENT0), (gl.DEPTH_COMPONENT24, gl.DEPTH_ATTACHMENT)]
        for target, (kind, place) in zip(self.targets, kinds, strict=True):
            gl.BindRenderbuffer(gl.RENDERBUFFER, target)
            gl.RenderbufferStorage(gl.RENDERBUFFER, kind, width, height)
            gl.FramebufferRenderbuffer(gl.FRAMEBUFFER, place, gl.RENDERBUFFER, target)
        gl.Viewport(0, 0, width, height)
        gl.Clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT)

    def read(self):
        """RGBA, top row first."""
        out = np.zeros((self.size[1], self.size[0], 4), "u1")
        gl.ReadPixels(0, 0, *self.size, gl.RGBA, gl.UNSIGNED_BYTE, ffi.from_buffer(out))
        return out[::-1].astype(int)

    def picture(self, gpu, size=(64, 64), mesh=None, **options):
        self.clear(*size)
        options = struct("MeshbufDrawOptions", **options)
        check(
            lib.meshbufDraw(gpu, options)
            if mesh is None
            else lib.meshbufDrawMesh(gpu, mesh, options)
        )
        return self.read()

    def flat(self, gpu, size=(8, 8), flags=0, **options):
        """A picture of clip space itself, without lighting."""
        return self.picture(
            gpu, size, viewProjection=IDENTITY, flags=MB.DRAW_UNLIT | flags, **options
        )

    def program(self, vertex, fragment, before_linking=None, **upload_options):
        """Shaders use OUT, IN, SAMPLE and `pixel`, so that one text serves every version."""
        version = ["120", "100", "330", "300 es"][2 * self.modern + self.es]
        words = ("out", "in", "texture") if self.modern else ("varying", "varying", "texture2D")
        head = "#version {}\n#define OUT {}\n#define IN {}\n#define SAMPLE {}\n".format(
            version, *words
        )
        head += "precision highp float;\n" * self.es
        output = "out vec4 pixel;\n" if self.modern else "#define pixel gl_FragColor\n"
        program = gl.CreateProgram()
        for stage, body in [(gl.VERTEX_SHADER, vertex), (gl.FRAGMENT_SHADER, output + fragment)]:
            shader, log = gl.CreateShader(stage), ffi.new("char[2000]")
            source = ffi.new("char[]", (head + body).encode())
            gl.ShaderSource(shader, 1, [source], NULL)
            gl.CompileShader(shader)
            gl.GetShaderInfoLog(shader, len(log), NULL, log)
            assert gl.get("GetShaderiv", shader, gl.COMPILE_STATUS), text(log)
            gl.AttachShader(program, shader)
        options = struct("MeshbufUploadOptions", **upload_options)
        check(lib.meshbufBindAttributes(self.handle, program, options))
        if before_linking:
            before_linking(program)
        gl.LinkProgram(program)
        assert gl.get("GetProgramiv", program, gl.LINK_STATUS)
        return program

    def showing(self, model, color, position="vec4(meshbufPosition(), 1.0)", more="", **options):
        """A program that paints each vertex with an expression, after the model's own GLSL."""
        main = f"OUT vec4 color; void main() {{ gl_Position = {position}; color = {color}; }}"
        vertex = text(lib.meshbufGetGlsl(model.handle)) + more + main
        return self.program(vertex, "IN vec4 color; void main() { pixel = color; }", **options)


def translation(x, y, z=0, scale=1):
    """Column-major, as GL takes it."""
    return np.array([[scale, 0, 0, 0], [0, scale, 0, 0], [0, 0, scale, 0], [x, y, z, 1]], "f4")


def assert_alike(found, expected, tolerance=2, outliers=0.0):
    """`outliers` is the share of pixels, along edges, that may differ by more."""
    errors = np.abs(np.asarray(found) - expected).max(axis=-1)
    assert (errors > tolerance).mean() <= outliers, (
        f"{(errors > tolerance).sum()} off, by {errors.max()}"
    )
