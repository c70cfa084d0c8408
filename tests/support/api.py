"""The release build of the library, called through the committed C header."""

import json
import os
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import cffi
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
ASSETS = ROOT / "c-examples" / "assets"
DATA = ROOT / os.environ.get("MESHBUF_TEST_DATA", "../shared/data")
HEADER = (ROOT / "include" / "meshbuf.h").read_text()

ffi = cffi.FFI()
_without_cpp = re.sub(r"#ifdef __cplusplus.*?#endif", "", HEADER, flags=re.S)
ffi.cdef(re.sub(r"^#(.*\\\n)*.*", "", _without_cpp, flags=re.M))
lib = ffi.dlopen(str(BUILD / "libmeshbuf.so"))
NULL = ffi.NULL

# The header's constants, without their prefix.
MB = SimpleNamespace(
    **{name: eval(value) for name, value in re.findall(r"#define MESHBUF_(\w+) ([\d(-].*)", HEADER)}
)


def data(relative=""):
    """A path in the test data. Without the data the test skips, or in CI fails."""
    if not DATA.is_dir():
        message = f"no test data at {DATA}; set MESHBUF_TEST_DATA"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    return DATA / relative


def data_files(pattern):
    """Parameters for a test. If nothing matches there is still one, for `data` to report."""
    return [str(path.relative_to(DATA)) for path in sorted(DATA.glob(pattern))] or [pattern]


class Failure(Exception):
    def __init__(self, status):
        self.status = status
        super().__init__(text(lib.meshbufGetErrorMessage()))


def check(status):
    if status != MB.OK:
        raise Failure(status)


def refused(status, pattern, call, *arguments, **options):
    """Asserts that a wrapper or a C function fails with this status and message."""
    with pytest.raises(Failure) as failure:
        result = call(*arguments, **options)
        check(result if isinstance(result, int) else MB.OK)
    assert re.search(pattern, str(failure.value)), str(failure.value)
    assert failure.value.status == status, str(failure.value)


def text(pointer):
    return ffi.string(pointer).decode()


def borrowed(getter, handle, *arguments):
    """A getter's pointer, which keeps its handle alive."""
    return ffi.gc(getter(handle, *arguments), lambda _: handle)


def each(getter, handle):
    items = []
    while item := borrowed(getter, handle, len(items)):
        items.append(item)
    return items


def floats(values):
    return ffi.new("float[]", np.asarray(values, "f4").ravel().tolist())


def struct(type_name, **fields):
    """An options struct. Strings, arrays and wrappers become pointers that live as long as it."""
    value = ffi.new(f"{type_name} *")
    value.structSize = ffi.sizeof(type_name)
    kept = []
    for field, given in fields.items():
        if isinstance(given, str | Path):
            given = ffi.new("char[]", os.fsencode(given))
        elif isinstance(given, np.ndarray):
            given = floats(given)
        kept.append(given)
        setattr(value, field, getattr(given, "handle", given))
    return ffi.gc(value, lambda _: kept.clear())


def create(kind, function, *arguments):
    out = ffi.new(f"{kind} **", ffi.cast(f"{kind} *", 1))
    status = function(*arguments, out)
    assert (out[0] == NULL) == (status != MB.OK)
    check(status)
    return out[0]


def source(function, *arguments):
    return ffi.gc(create("MeshbufSource", function, *arguments), lib.meshbufFreeSource)


def memory_files(files):
    kept = [(ffi.new("char[]", name.encode()), as_bytes(body)) for name, body in files.items()]
    entries = [(name, ffi.from_buffer(body), len(body)) for name, body in kept]
    return source(lib.meshbufOpenFiles, ffi.new("MeshbufFile[]", entries), len(entries))


def as_bytes(body):
    return body.encode() if isinstance(body, str) else bytes(body)


def load(path, **options):
    path = NULL if path is None else os.fsencode(path)
    return Model(lib.meshbufLoadFile, path, struct("MeshbufLoadOptions", **options))


def parse(body, files=None, **options):
    """Loads from memory, with `files` beside the model."""
    if files is not None:
        options["source"] = memory_files(files)
    body = as_bytes(body)
    return Model(lib.meshbufLoadMemory, body, len(body), struct("MeshbufLoadOptions", **options))


class Model:
    def __init__(self, function, *arguments):
        self.handle = ffi.gc(create("MeshbufModel", function, *arguments), lib.meshbufFreeModel)
        self.info = borrowed(lib.meshbufGetInfo, self.handle)
        self.layout = borrowed(lib.meshbufGetLayout, self.handle)
        self.attributes = {text(a.name): a for a in each(lib.meshbufGetAttribute, self.handle)}
        self.meshes = each(lib.meshbufGetMesh, self.handle)
        self.materials = each(lib.meshbufGetMaterial, self.handle)
        self.warnings = [text(w) for w in each(lib.meshbufGetWarning, self.handle)]

    def meta(self, offset, size=4):
        return lib.meshbufGetBufMeta(self.handle, offset, size)

    def raw(self, getter):
        size = ffi.new("size_t *")
        pointer = getter(self.handle, size)
        assert int(ffi.cast("uintptr_t", pointer)) % 4 == 0
        return ffi.buffer(pointer, size[0])[:] if pointer else b""

    def decode(self, attribute, components=3):
        out = np.zeros((self.info.vertexCount, components), "f4")
        pointer = ffi.from_buffer("float[]", out)
        check(lib.meshbufDecodeAttribute(self.handle, attribute, components, pointer, out.size))
        return out

    def indices(self):
        out = np.zeros(self.info.indexCount or self.info.vertexCount, "u4")
        check(lib.meshbufDecodeIndices(self.handle, ffi.from_buffer("uint32_t[]", out), out.size))
        return out

    def corners(self, attribute=MB.VERT_POSN_ID, components=3):
        """An attribute by triangle and corner."""
        triangles = self.indices()[: 3 * self.info.triangleCount].reshape(-1, 3)
        return self.decode(attribute, components)[triangles].astype("f8")

    def area_vectors(self):
        a, b, c = self.corners().transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2

    def area(self):
        return np.linalg.norm(self.area_vectors(), axis=1).sum()

    def bounds(self):
        return np.array([list(self.info.boundsMin), list(self.info.boundsMax)])

    def texture(self, material=0, slot=MB.SLOT_DIFFUSE):
        return borrowed(lib.meshbufGetTexture, self.handle, material, slot)

    def image(self, material=0, slot=MB.SLOT_DIFFUSE):
        texture = self.texture(material, slot)
        return texture and borrowed(lib.meshbufGetImage, self.handle, texture.image)

    def with_texture(self, material, slot, pixels):
        """`pixels` is an array of rows, or the bytes of a file."""
        height, width, channels = getattr(pixels, "shape", (0, 0, 0))
        body = ffi.from_buffer(bytes(pixels))
        fields = dict(width=width, height=height, channels=channels, data=body, size=len(body))
        image = struct("MeshbufImage", **fields)
        return Model(lib.meshbufReplaceTexture, self.handle, material, slot, image)


def pixels(image):
    assert image, "there is no image"
    rows = np.frombuffer(ffi.buffer(image.data, image.size)[:], "u1")
    return rows.reshape(image.height, image.width, image.channels)


def tool(*arguments, status=0, **options):
    command = [BUILD / "meshbuf", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    return done


def info(*arguments):
    return json.loads(tool("info", "--json", *arguments).stdout)
