"""The C calls that take or give the caller's own arrays."""

import numpy as np

from .api import MB, NULL, Model, check, each, ffi, lib, struct, text

TYPES = dict(zip("i1 u1 i2 u2 i4 u4 f2 f4 f8".split(), range(1, 10), strict=True))
IDS = dict(position=0, texcoord=1, normal=2, tangent=3, bitangent=4, color=5, joints=6, weights=7)
IDS |= dict(texcoord1=8, custom=9)
LISTS = dict(arrays="Array", meshes="Mesh", materials="Material", textures="Texture")
LISTS |= dict(images="Image", joints="Joint", animations="Animation", tracks="Track")
AT_REST = ((0, 0, 0), (0, 0, 0, 1), (1, 1, 1))
# What the _INIT macros set, as far as the tests rely on it.
INITIAL = {
    "Mesh": dict(primitive=MB.TRIANGLES, material=-1),
    "Material": dict(diffuse=(1, 1, 1), opacity=1, roughness=-1, metallic=-1, alphaCutoff=0.5),
    "Texture": dict(scale=(1, 1), strength=1, gain=1),
    "Joint": dict(parent=-1, rest=AT_REST),
}


def pointer(values):
    return ffi.gc(ffi.cast("void *", values.ctypes.data), lambda _: values)


def array(attribute, values, normalized=False, **changes):
    """The fields of a MeshbufArray over rows that may lie apart."""
    values = values if isinstance(values, np.ndarray) else np.array(values, "f4")
    return (
        dict(
            id=IDS[attribute],
            data=pointer(values),
            size=(len(values) - 1) * values.strides[0] + values[0].nbytes,
            componentType=TYPES[values.dtype.str[1:]] + normalized * MB.TYPE_NORMALIZED,
            components=values.shape[1],
            stride=values.strides[0],
        )
        | changes
    )


def track(times, values, **fields):
    times, values = np.array(times, "f4"), np.array(values, "f4")
    return dict(times=times, values=values, keyCount=times.size, floatCount=values.size) | fields


def create_model(vertex_count, indices=None, options=(), **lists):
    """Each list holds dicts of fields, or pointers to another model's descriptions."""
    fields, kept = dict(vertexCount=vertex_count), []
    if indices is not None:
        indices = indices if isinstance(indices, np.ndarray) else np.array(indices, "u4")
        kind = TYPES[indices.dtype.str[1:]]
        fields |= dict(indices=pointer(indices), indexCount=indices.size, indexType=kind)
    for name, items in lists.items():
        kind = LISTS[name]
        structs = [
            struct(f"Meshbuf{kind}", **INITIAL.get(kind, {}) | it) if isinstance(it, dict) else it
            for it in items
        ]
        kept.append(structs)
        fields[name] = ffi.new(f"Meshbuf{kind}[]", [it[0] for it in structs])
        fields[f"{kind.lower()}Count"] = len(items)
    given = struct("MeshbufModelData", **fields), struct("MeshbufLoadOptions", **dict(options))
    return Model(lib.meshbufCreateModel, *given)


def tracks(model, animation):
    found, out = [], ffi.new("MeshbufTrack **")
    while check(lib.meshbufGetTrack(model.handle, animation, len(found), out)) or out[0]:
        found.append(ffi.gc(out[0], lambda _: model))
    return found


def copy_through_arrays(model):
    """Gives all that the getters say of a model back to meshbufCreateModel."""
    widths = dict(position=3, texcoord=2, normal=3, tangent=4, color=4, joints=4, weights=4)
    arrays = [
        array(it, model.decode(IDS[it], n)) for it, n in widths.items() if it in model.attributes
    ]
    clips = each(lib.meshbufGetAnimation, model.handle)
    slots = [model.texture(n, slot) for n in range(len(model.materials)) for slot in range(15)]
    every_track = [it for clip in range(len(clips)) for it in tracks(model, clip)]
    return create_model(
        model.info.vertexCount,
        model.indices(),
        arrays=arrays,
        meshes=model.meshes,
        materials=model.materials,
        textures=[it for it in slots if it],
        images=each(lib.meshbufGetImage, model.handle),
        joints=each(lib.meshbufGetJoint, model.handle),
        animations=clips,
        tracks=[it for it in every_track if it.targetType == MB.TARGET_JOINT],
    )


def field(attribute, kind, components, offset, normalized=False, **more):
    kind = TYPES[kind] + normalized * MB.TYPE_NORMALIZED
    fields = dict(id=IDS[attribute], componentType=kind, components=components, offset=offset)
    return struct("MeshbufVertexField", **fields | more)


def write_vertices(model, fields, stride, out):
    """`out` is an array or a pointer with room for every vertex."""
    size = out.nbytes if isinstance(out, np.ndarray) else stride * model.info.vertexCount
    target = pointer(out) if isinstance(out, np.ndarray) else out
    listed = ffi.new("MeshbufVertexField[]", [it[0] for it in fields])
    check(lib.meshbufWriteVertices(model.handle, listed, len(fields), stride, target, size))
    return out


def rgba_levels(model, image, mips=MB.MIPS_NONE):
    size, described = ffi.new("size_t *"), lib.meshbufGetImage(model.handle, image)
    check(lib.meshbufDecodeImage(model.handle, image, mips, NULL, 0, size))
    rest = np.zeros(size[0], "u1")
    check(lib.meshbufDecodeImage(model.handle, image, mips, pointer(rest), rest.size, NULL))
    levels = []
    while rest.size:
        shape = *(max(1, it >> len(levels)) for it in (described.height, described.width)), 4
        level, rest = np.split(rest, [np.prod(shape)])
        levels.append(level.reshape(shape))
    return levels


def morph_offsets(model, target, attribute="position"):
    out = np.full((model.info.vertexCount, 3), np.nan, "f4")
    check(lib.meshbufGetMorphOffsets(model.handle, target, IDS[attribute], pointer(out), out.size))
    return out


def save_to_memory(model, name, **options):
    files = {}

    @ffi.callback("MeshbufWriteCallback")
    def keep(_, path, data, size):
        files[text(path)] = ffi.buffer(data, size)[:]
        return 0

    given = struct("MeshbufSaveOptions", **options)
    check(lib.meshbufSaveMemory(model.handle, name.encode(), given, keep, NULL))
    return files
