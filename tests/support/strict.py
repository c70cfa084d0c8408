"""Loaders that hold their caller to WebGL 1 and 2 at their minimum limits, which Mesa does not.

Calls pass through to the real driver. Those that a browser would reject are also recorded in
`violations`. A method that is named after a GL function sees each call of it.
"""

import re

import numpy as np

from .api import NULL, ffi, text
from .opengl import gl, read_header

SIZES = {gl.BYTE: 1, gl.UNSIGNED_BYTE: 1, gl.SHORT: 2, gl.UNSIGNED_SHORT: 2, gl.HALF_FLOAT: 2}
SIZES |= {gl.INT: 4, gl.UNSIGNED_INT: 4, gl.FLOAT: 4}
ROWS = {"float": 0.25, "vec2": 0.5, "vec3": 0.75, "vec4": 1, "mat3": 3, "mat4": 4}
UNPACK_FLIP_Y, UNPACK_PREMULTIPLY_ALPHA = 0x9240, 0x9241
SWIZZLES = range(gl.TEXTURE_SWIZZLE_R, gl.TEXTURE_SWIZZLE_A + 1)

# The formats that each extension adds.
BC_EXTENSIONS = {
    "WEBGL_compressed_texture_s3tc": range(0x83F0, 0x83F4),
    "WEBGL_compressed_texture_s3tc_srgb": range(0x8C4C, 0x8C50),
    "EXT_texture_compression_rgtc": range(0x8DBB, 0x8DBF),
    "EXT_texture_compression_bptc": range(0x8E8C, 0x8E90),
}
BLOCK_EXTENSIONS = BC_EXTENSIONS | {
    "WEBGL_compressed_texture_etc1": [0x8D64],
    "WEBGL_compressed_texture_etc": range(0x9270, 0x927A),
    "WEBGL_compressed_texture_astc": [*range(0x93B0, 0x93BE), *range(0x93D0, 0x93DE)],
}


def offset(pointer):
    return int(ffi.cast("uintptr_t", pointer))


def is_power_of_two(size):
    return all(side & (side - 1) == 0 for side in size)


def bound_buffer(target):
    name = "ARRAY_BUFFER" if target == gl.ARRAY_BUFFER else "ELEMENT_ARRAY_BUFFER"
    return gl.integer(name + "_BINDING")


class WebGl:
    """The rules of both versions. A subclass has the `version`, the `header` and the `limits`."""

    def __init__(self, extensions=()):
        self.enums, self.functions = read_header(self.header)
        self.violations, self.block_formats = [], []
        self.buffers, self.targets, self.callbacks = {}, {}, {}
        self.unpacking = {UNPACK_FLIP_Y: 0, UNPACK_PREMULTIPLY_ALPHA: 0}
        self.extensions = list(extensions)
        self.offered_formats = {own for name in extensions for own in BLOCK_EXTENSIONS[name]}
        self.known_enums = {*self.enums.values(), *self.unpacking, *self.offered_formats}
        self.strings = {}
        self.loader = ffi.callback("MeshbufGetProcAddress", lambda name: self.load(text(name)))

    def require(self, holds, rule):
        if not holds:
            self.violations.append(rule)

    def string(self, value):
        return self.strings.setdefault(value, ffi.new("unsigned char[]", value.encode()))

    def load(self, name):
        self.require(name in self.functions, f"{name} is not in {self.version}")
        if name not in self.functions:
            return NULL
        result, parameters = self.functions[name]
        enums = [n for n, it in enumerate(parameters.split(", ")) if re.match(r"GLenum \w", it)]
        real, inspect = getattr(gl, name[2:]), getattr(self, name, lambda *_: None)

        def call(*arguments):
            for value in (arguments[n] for n in enums):
                self.require(value in self.known_enums, f"{name} with enum {value:#x}")
            is_browsers = name in ("glPixelStorei", "glGetIntegerv")
            is_browsers = is_browsers and arguments[0] in self.unpacking
            outcome = None if is_browsers else real(*arguments)
            return inspect(*arguments) or outcome

        def failed(_, error, __):
            self.violations.append(f"{name}: {error!r}")

        signature = f"{result}({parameters})"
        return self.callbacks.setdefault(name, ffi.callback(signature, call, onerror=failed))

    def glGetString(self, name):
        value = self.version if name == gl.VERSION else ""
        return gl.GetString(name) and self.string(value)

    def glGetStringi(self, _, index):
        return self.string("GL_" + self.extensions[index])

    def glGetIntegerv(self, name, out):
        own = self.limits | self.unpacking | {gl.NUM_EXTENSIONS: len(self.extensions)}
        out[0] = own.get(name, out[0])

    def glPixelStorei(self, name, value):
        if name in self.unpacking:
            self.unpacking[name] = value

    def glGetError(self):
        self.require(False, "the error flag is the host's")

    def glActiveTexture(self, unit):
        count = self.limits[gl.MAX_COMBINED_TEXTURE_IMAGE_UNITS]
        self.require(unit < gl.TEXTURE0 + count, "a texture unit past the minimum")

    def glBindAttribLocation(self, _, location, __):
        self.require(location < self.limits[gl.MAX_VERTEX_ATTRIBS], "an attribute past the minimum")

    def glBindBuffer(self, target, name):
        self.require(
            not name or self.targets.setdefault(name, target) == target, "one buffer, two uses"
        )

    def glDeleteBuffers(self, _, names):
        self.targets.pop(names[0], None)

    def glBufferData(self, target, size, data, _):
        self.buffers[bound_buffer(target)] = bytearray(ffi.buffer(data, size)[:] if data else size)

    def glBufferSubData(self, target, start, size, data):
        content = self.buffers[bound_buffer(target)]
        self.require(start + size <= len(content), "data past the end of its buffer")
        content[start : start + size] = ffi.buffer(data, size)[:]

    def glVertexAttribPointer(self, location, _, kind, __, stride, pointer):
        self.glBindAttribLocation(None, location, None)
        aligned = (stride | offset(pointer)) % SIZES[kind] == 0
        self.require(stride <= 255 and aligned, "an attribute's stride or offset")

    def glDrawElements(self, _, count, kind, pointer):
        indices = self.buffers[bound_buffer(gl.ELEMENT_ARRAY_BUFFER)]
        self.require(offset(pointer) % SIZES[kind] == 0, "a misaligned index offset")
        highest = int(np.frombuffer(indices, f"u{SIZES[kind]}", count, offset(pointer)).max())
        self.require(not self.restarts or highest + 1 < 256 ** SIZES[kind], "a restart index")
        self.check_draw(highest)

    def glDrawArrays(self, _, first, count):
        self.check_draw(first + count - 1)

    def glDrawElementsInstanced(self, *arguments):
        self.glDrawElements(*arguments[:-1])

    def glDrawArraysInstanced(self, *arguments):
        self.glDrawArrays(*arguments[:-1])

    def check_draw(self, last_vertex):
        for location in range(self.limits[gl.MAX_VERTEX_ATTRIBS]):

            def get(name, location=location):
                query = getattr(gl, "VERTEX_ATTRIB_ARRAY_" + name)
                return gl.get("GetVertexAttribiv", location, query)

            if not get("ENABLED") or get("BUFFER_BINDING") not in self.buffers:
                continue
            if not (self.has_instances and get("DIVISOR")):
                pointer = ffi.new("void **")
                gl.GetVertexAttribPointerv(location, gl.VERTEX_ATTRIB_ARRAY_POINTER, pointer)
                end = offset(pointer[0]) + last_vertex * get("STRIDE")
                content = self.buffers[get("BUFFER_BINDING")]
                self.require(end < len(content), "a vertex past its buffer")

    def glTexParameteri(self, _, name, __):
        self.require(name not in SWIZZLES, "a swizzle")

    def glCompressedTexImage2D(self, target, level, format, width, height, _, __, data):
        self.require(data, "a compressed texture without data")
        if level == 0:
            self.glTexStorage2D(target, 1, format, width, height)

    def glTexStorage2D(self, _, __, format, width, height):
        self.block_formats.append(format)
        self.require(format in self.offered_formats, "a compressed format without its extension")
        if any(format in formats for formats in BC_EXTENSIONS.values()):
            self.require(width % 4 == height % 4 == 0, "a BC texture that is not whole blocks")

    def glTexImage2D(self, _, __, ___, width, height, *____):
        self.require(max(width, height) <= self.limits[gl.MAX_TEXTURE_SIZE], "a texture too large")
        self.require(not any(self.unpacking.values()), "pixels that the browser would change")

    def glTexSubImage2D(self, *_):
        self.require(not any(self.unpacking.values()), "pixels that the browser would change")


class WebGl2(WebGl):
    version = "OpenGL ES 3.0 (WebGL 2.0 strict)"
    header = "/usr/include/GLES3/gl3.h"
    restarts = has_instances = True
    limits = {
        gl.MAX_VERTEX_ATTRIBS: 16,
        gl.MAX_VERTEX_UNIFORM_VECTORS: 256,
        gl.MAX_FRAGMENT_UNIFORM_VECTORS: 224,
        gl.MAX_VERTEX_TEXTURE_IMAGE_UNITS: 16,
        gl.MAX_TEXTURE_IMAGE_UNITS: 16,
        gl.MAX_COMBINED_TEXTURE_IMAGE_UNITS: 32,
        gl.MAX_TEXTURE_SIZE: 2048,
    }


class WebGl1(WebGl):
    """It has no extension, so it is bare ES 2.0 too."""

    version = "OpenGL ES 2.0 (WebGL 1.0 strict)"
    header = "/usr/include/GLES2/gl2.h"
    restarts = has_instances = False
    limits = {
        gl.MAX_VERTEX_ATTRIBS: 8,
        gl.MAX_VERTEX_UNIFORM_VECTORS: 128,
        gl.MAX_FRAGMENT_UNIFORM_VECTORS: 16,
        gl.MAX_VERTEX_TEXTURE_IMAGE_UNITS: 0,
        gl.MAX_TEXTURE_IMAGE_UNITS: 8,
        gl.MAX_COMBINED_TEXTURE_IMAGE_UNITS: 8,
        gl.MAX_TEXTURE_SIZE: 2048,
    }

    def __init__(self):
        super().__init__()
        self.textures = {}

    def glVertexAttribPointer(self, location, size, kind, *rest):
        self.require(kind not in (gl.INT, gl.UNSIGNED_INT), "an attribute of 32-bit integers")
        super().glVertexAttribPointer(location, size, kind, *rest)

    def glDrawElements(self, mode, count, kind, pointer):
        self.require(kind != gl.UNSIGNED_INT, "32-bit indices")
        super().glDrawElements(mode, count, kind, pointer)

    def glTexImage2D(self, target, level, internal, width, height, _, format, kind, __):
        super().glTexImage2D(target, level, internal, width, height)
        self.require(internal == format and kind == gl.UNSIGNED_BYTE, "a sized or float texture")
        self.textures[gl.integer("TEXTURE_BINDING_2D")] = width, height
        if not is_power_of_two((width, height)):
            names = gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T, gl.TEXTURE_MIN_FILTER
            found = [gl.get("GetTexParameteriv", gl.TEXTURE_2D, name) for name in names]
            plain = [gl.CLAMP_TO_EDGE, gl.CLAMP_TO_EDGE, gl.LINEAR]
            self.require(found == plain, "a texture of odd size that repeats or has mipmaps")

    def glGenerateMipmap(self, _):
        self.require(
            is_power_of_two(self.textures[gl.integer("TEXTURE_BINDING_2D")]), "odd mipmaps"
        )

    def glUniformMatrix4fv(self, _, __, transpose, ___):
        self.require(not transpose, "a transposed matrix")

    def glShaderSource(self, shader, _, sources, lengths):
        source = re.sub("//.*", "", ffi.string(sources[0], lengths[0]).decode())
        if "main" not in source:
            return  # The shader that marks the context is never compiled.
        self.require(source.startswith("#version 100\n"), "another version of GLSL")
        self.require(not re.search(r"\b(while|do)\b|#define DERIVATIVES", source), "optional GLSL")
        source = re.sub(
            r"#ifdef (\w+)\n(.*?)#(else|endif)",
            lambda it: it[2] * (f"#define {it[1]}\n" in source),
            source,
            flags=re.S,
        )
        rows = 0
        for kind, names in re.findall(r"uniform (\w+) ([^;]+);", source):
            rows += sum(
                ROWS.get(kind, 0) * int(n or 1) for n in re.findall(r"\w+(?:\[(\d+)\])?", names)
            )
        is_vertex = gl.get("GetShaderiv", shader, gl.SHADER_TYPE) == gl.VERTEX_SHADER
        self.require(rows <= (128 if is_vertex else 16), f"{rows} uniform vectors")
        self.require(not (is_vertex and "sampler2D" in source), "a vertex texture")
        self.require(len(re.findall(r"^VARYING ", source, re.M)) <= 8, "too many varyings")
