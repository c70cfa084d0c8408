"""A loader that holds its caller to bare ES 2.0 at its minimum limits, which Mesa does not.

Calls pass through to the real driver. Those that the specification or WebGL 1 would reject are
also recorded in `violations`.
"""

import re

import numpy as np

from .api import NULL, ffi, text
from .opengl import gl, read_header

ENUMS, FUNCTIONS = read_header("/usr/include/GLES2/gl2.h")
LIMITS = {
    gl.MAX_VERTEX_ATTRIBS: 8,
    gl.MAX_VERTEX_UNIFORM_VECTORS: 128,
    gl.MAX_FRAGMENT_UNIFORM_VECTORS: 16,
    gl.MAX_VERTEX_TEXTURE_IMAGE_UNITS: 0,
    gl.MAX_TEXTURE_IMAGE_UNITS: 8,
    gl.MAX_COMBINED_TEXTURE_IMAGE_UNITS: 8,
    gl.MAX_TEXTURE_SIZE: 2048,
}
SIZES = {gl.BYTE: 1, gl.UNSIGNED_BYTE: 1, gl.SHORT: 2, gl.UNSIGNED_SHORT: 2, gl.FLOAT: 4}
ROWS = {"float": 0.25, "vec2": 0.5, "vec3": 0.75, "vec4": 1, "mat3": 3, "mat4": 4}


def offset(pointer):
    return int(ffi.cast("uintptr_t", pointer))


def is_power_of_two(size):
    return all(side & (side - 1) == 0 for side in size)


class StrictLayer:
    def __init__(self):
        self.violations = []
        self.buffers, self.targets, self.textures, self.callbacks = {}, {}, {}, {}
        strings = {gl.VERSION: b"OpenGL ES 2.0 strict", gl.EXTENSIONS: b""}
        self.strings = {name: ffi.new("unsigned char[]", value) for name, value in strings.items()}
        self.loader = ffi.callback("MeshbufGetProcAddress", lambda name: self.load(text(name)))

    def require(self, holds, rule):
        if not holds:
            self.violations.append(rule)

    def load(self, name):
        self.require(name in FUNCTIONS, f"{name} is not in ES 2.0")
        if name not in FUNCTIONS:
            return NULL
        result, parameters = FUNCTIONS[name]
        enums = [n for n, it in enumerate(parameters.split(", ")) if re.match(r"GLenum \w", it)]
        real, inspect = getattr(gl, name[2:]), getattr(self, name, lambda *_: None)

        def call(*arguments):
            for value in (arguments[n] for n in enums):
                self.require(value in ENUMS.values(), f"{name} with enum {value:#x}")
            outcome = real(*arguments)
            return inspect(*arguments) or outcome

        def failed(_, error, __):
            self.violations.append(f"{name}: {error!r}")

        signature = f"{result}({parameters})"
        return self.callbacks.setdefault(name, ffi.callback(signature, call, onerror=failed))

    def glGetString(self, name):
        return gl.GetString(name) and self.strings.get(name)

    def glGetIntegerv(self, name, out):
        out[0] = LIMITS.get(name, out[0])

    def glGetError(self):
        self.require(False, "the error flag is the host's")

    def glActiveTexture(self, unit):
        self.require(unit < gl.TEXTURE0 + 8, "a texture unit past the minimum")

    def glBindAttribLocation(self, _, location, __):
        self.require(location < 8, "an attribute past the minimum")

    def glBindBuffer(self, target, name):
        self.require(
            not name or self.targets.setdefault(name, target) == target, "one buffer, two uses"
        )

    def glDeleteBuffers(self, _, names):
        self.targets.pop(names[0], None)

    def glBufferData(self, target, size, data, _):
        binding = "ARRAY_BUFFER" if target == gl.ARRAY_BUFFER else "ELEMENT_ARRAY_BUFFER"
        content = bytearray(ffi.buffer(data, size)[:] if data else size)
        self.buffers[gl.integer(binding + "_BINDING")] = content

    def glBufferSubData(self, target, start, size, data):
        binding = "ARRAY_BUFFER" if target == gl.ARRAY_BUFFER else "ELEMENT_ARRAY_BUFFER"
        content = self.buffers[gl.integer(binding + "_BINDING")]
        self.require(start + size <= len(content), "data past the end of its buffer")
        content[start : start + size] = ffi.buffer(data, size)[:]

    def glVertexAttribPointer(self, location, _, kind, __, stride, pointer):
        aligned = (stride | offset(pointer)) % SIZES[kind] == 0
        self.require(location < 8 and stride <= 255 and aligned, "an attribute's place")

    def glDrawElements(self, _, count, kind, pointer):
        indices = self.buffers[gl.integer("ELEMENT_ARRAY_BUFFER_BINDING")]
        self.require(offset(pointer) % SIZES[kind] == 0, "a misaligned index offset")
        self.check_draw(
            int(np.frombuffer(indices, f"u{SIZES[kind]}", count, offset(pointer)).max())
        )

    def glDrawArrays(self, _, first, count):
        self.check_draw(first + count - 1)

    def check_draw(self, last_vertex):
        for location in range(8):
            enabled, name, stride = (
                gl.get("GetVertexAttribiv", location, getattr(gl, "VERTEX_ATTRIB_ARRAY_" + it))
                for it in ("ENABLED", "BUFFER_BINDING", "STRIDE")
            )
            if enabled and name in self.buffers:
                pointer = ffi.new("void **")
                gl.GetVertexAttribPointerv(location, gl.VERTEX_ATTRIB_ARRAY_POINTER, pointer)
                end = offset(pointer[0]) + last_vertex * stride
                self.require(end < len(self.buffers[name]), "a vertex past its buffer")

    def glCompressedTexImage2D(self, *_):
        self.require(False, "a compressed texture without an extension")

    def glTexImage2D(self, _, __, internal, width, height, ___, format, kind, ____):
        self.require(internal == format and kind == gl.UNSIGNED_BYTE, "a sized or float texture")
        self.require(max(width, height) <= LIMITS[gl.MAX_TEXTURE_SIZE], "a texture too large")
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
