"""What a model holds, and the models and files that are made from it."""

from __future__ import annotations

import ctypes as c
import itertools
import operator
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, MutableMapping
from functools import cached_property
from typing import IO, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _descriptions as d
from . import _saving, _scene
from ._header import constants
from ._header import structs as s
from ._library import (
    ATTRIBUTES,
    AnyPath,
    Error,
    Floats,
    Handle,
    NotFoundError,
    Owner,
    Status,
    WarningText,
    check,
    component_type,
    constant,
    find,
    float_pointer,
    handle,
    is_normalized,
    lib,
    name_of,
    name_pairs,
    notebook_picture,
    options,
    struct_array,
    unsigned,
    view,
    warnings,
)
from ._playing import playback_mode, travel_parts

_STANDARD = {
    "position": (0, 3),
    "texcoord": (1, 2),
    "normal": (2, 3),
    "tangent": (3, 4),
    "bitangent": (4, 3),
}


class Model(Owner):
    """A loaded model. It never changes, and any thread may use it. `load` and `from_arrays`
    make one. It can be pickled."""

    def __init__(self, create: Callable[..., int], *arguments: Any) -> None:
        self._handle = Handle(lib.meshbufFreeModel, create, *arguments)
        info = self._info = lib.meshbufGetInfo(self._handle).contents
        self.format: str = name_of("FORMAT_", info.format)
        self.up_axis: str = name_of("AXIS_", info.upAxis)
        self.uv_origin: str = name_of("UV_", info.uvOrigin)
        self.meters_per_unit: float | None = info.metersPerUnit or None
        self.bounds: Floats = np.array([info.boundsMin, info.boundsMax], np.float32)
        self.shown_bounds: Floats = np.array([info.shownMin, info.shownMax], np.float32)
        self.keeps_scene: bool = bool(info.keepsScene)
        self.offset: tuple[float, ...] = tuple(info.offset)
        self.dual_quaternion_skin: bool = bool(info.dualQuaternionSkin)
        self.color_space: str = name_of("COLOR_SPACE_", info.colorSpace)
        self.vertex_color_space: str = name_of("COLOR_SPACE_", info.vertexColorSpace)
        self.left_handed: bool = bool(info.leftHanded)
        self.warnings: tuple[WarningText, ...] = warnings(
            self._handle, lib.meshbufGetWarningKind, lib.meshbufGetWarning
        )

    def _each(self, getter: Callable[..., Any]) -> Iterator[Any]:
        results = (getter(self._handle, n) for n in itertools.count())
        # A name may be empty; only NULL ends the list.
        found = itertools.takewhile(lambda it: it == b"" or it, results)
        return (getattr(it, "contents", it) for it in found)

    def _buffer(self, getter: Callable[..., int], dtype: Any) -> NDArray[Any]:
        size = c.c_size_t()
        return view(self._handle, getter(self._handle, c.byref(size)), size.value, dtype)

    @cached_property
    def attributes(self) -> dict[str, d.Attribute]:
        return {it.name: it for it in map(d.attribute, self._each(lib.meshbufGetAttribute))}

    @cached_property
    def vertices(self) -> NDArray[np.void]:
        """As stored, with a field for each attribute. `decode` undoes any packing."""
        own = self.attributes.values()
        layout = dict(names=[it.name for it in own], offsets=[it.offset for it in own])
        formats = [(it.dtype, (it.components,)) for it in own]
        stride = lib.meshbufGetLayout(self._handle).contents.stride
        return self._buffer(
            lib.meshbufGetVertexData, dict(layout, formats=formats, itemsize=stride)
        )

    @cached_property
    def indices(self) -> NDArray[np.unsignedinteger[Any]] | None:
        """Those of all meshes, or None if the vertices are drawn in order."""
        size = self._info.indexSize
        return self._buffer(lib.meshbufGetIndexData, f"u{size}") if size else None

    @cached_property
    def triangles(self) -> NDArray[np.unsignedinteger[Any]]:
        """Three vertex numbers a row."""
        count = 3 * self._info.triangleCount
        corners = np.arange(count, dtype=np.uint32) if self.indices is None else self.indices
        return corners[:count].reshape(-1, 3)

    @cached_property
    def meshes(self) -> tuple[d.Mesh, ...]:
        return tuple(map(d.mesh, self._each(lib.meshbufGetMesh)))

    @cached_property
    def images(self) -> tuple[d.Image, ...]:
        return tuple(d.image(it, self._handle) for it in self._each(lib.meshbufGetImage))

    @cached_property
    def materials(self) -> tuple[d.Material, ...]:
        found = enumerate(self._each(lib.meshbufGetMaterial))
        return tuple(d.material(it, n, self._handle, self.images) for n, it in found)

    @cached_property
    def variants(self) -> tuple[d.Variant, ...]:
        meshes = range(self._info.meshCount)
        found = []
        for number, name in enumerate(self._each(lib.meshbufGetVariantName)):
            own = (lib.meshbufGetVariantMaterial(self._handle, number, mesh) for mesh in meshes)
            found.append(d.Variant(name.decode(), tuple(map(d.optional_index, own))))
        return tuple(found)

    @cached_property
    def lods(self) -> tuple[d.Lod, ...]:
        """The levels of detail, from the full model on."""
        size, count, found = self._info.indexSize, self._info.meshCount, []
        for own in self._each(lib.meshbufGetLod):
            starts = view(self._handle, own.meshStarts, 4 * (count + 1), np.uint32)
            errors = view(self._handle, own.meshErrors, 4 * count, np.float32)
            if size:
                indices = view(self._handle, own.indices, size * int(starts[-1]), f"u{size}")
            else:
                indices = np.arange(starts[-1], dtype=np.uint32)
            triangles = indices[: 3 * own.triangleCount].reshape(-1, 3)
            found.append(d.Lod(triangles, own.error, indices, starts, errors, own.firstGpuIndex))
        return tuple(found)

    @cached_property
    def files_read(self) -> tuple[str, ...]:
        """Load the model again when one of these changes."""
        return tuple(map(os.fsdecode, self._each(lib.meshbufGetFileRead)))

    @cached_property
    def nodes(self) -> tuple[_scene.Node, ...]:
        return tuple(map(_scene.node, self._each(lib.meshbufGetNode)))

    @cached_property
    def cameras(self) -> tuple[_scene.Camera, ...]:
        return tuple(map(_scene.camera, self._each(lib.meshbufGetCamera)))

    @cached_property
    def lights(self) -> tuple[_scene.Light, ...]:
        return tuple(map(_scene.light, self._each(lib.meshbufGetLight)))

    @cached_property
    def scene_names(self) -> tuple[str, ...]:
        """Those that `load` can choose from."""
        numbers = range(self._info.sceneCount)
        return tuple(lib.meshbufGetSceneName(self._handle, own).decode() for own in numbers)

    @cached_property
    def extras(self) -> Any:
        """The custom properties of the scene, or None."""
        return d.extras(self._info.extras)

    def find_node(self, name: str) -> int | None:
        """The index of the first node of that name."""
        found = -1 if "\0" in name else lib.meshbufFindNode(self._handle, name.encode())
        return d.optional_index(found)

    def _node_number(self, node: _scene.Node | int | str) -> int:
        """The index of a node that is given as itself, by index or by name."""
        if isinstance(node, str):
            found = self.find_node(node)
        elif isinstance(node, _scene.Node):
            found = self._node_numbers.get(node)
        else:
            found = operator.index(node)
        if found is None or not 0 <= found < self._info.nodeCount:
            raise NotFoundError(f"there is no node {node!r}", Status.NOT_FOUND)
        return int(found)

    @cached_property
    def _node_numbers(self) -> dict[_scene.Node, int]:
        return {node: number for number, node in enumerate(self.nodes)}

    @cached_property
    def joints(self) -> tuple[d.Joint, ...]:
        return tuple(map(d.joint, self._each(lib.meshbufGetJoint)))

    @cached_property
    def attachments(self) -> tuple[d.Attachment, ...]:
        return tuple(map(d.attachment, self._each(lib.meshbufGetAttachment)))

    @cached_property
    def morph_targets(self) -> tuple[d.MorphTarget, ...]:
        return tuple(map(d.morph_target, self._each(lib.meshbufGetMorphTarget)))

    @cached_property
    def animations(self) -> tuple[d.Animation, ...]:
        return tuple(map(d.animation, self._each(lib.meshbufGetAnimation)))

    @cached_property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        return tuple(
            (it.key.decode(), it.value.decode()) for it in self._each(lib.meshbufGetMetadata)
        )

    @property
    def glsl(self) -> str:
        """Vertex shader text that declares the inputs and undoes their packing."""
        return str(lib.meshbufGetGlsl(self._handle).decode())

    def decode(self, attribute: str = "position") -> Floats:
        """A new array with an attribute of every vertex as floats."""
        known = {it.name: (it.id, it.components) for it in self.attributes.values()} | _STANDARD
        if attribute not in known:
            raise NotFoundError(f"the model has no attribute {attribute!r}", Status.NOT_FOUND)
        out = np.empty((self._info.vertexCount, known[attribute][1]), np.float32)
        check(
            lib.meshbufDecodeAttribute(self._handle, *known[attribute], out.ctypes.data, out.size)
        )
        return out

    def write_vertices(
        self, out: NDArray[np.void] | DTypeLike, fallbacks: Mapping[str, ArrayLike] | None = None
    ) -> NDArray[np.void]:
        """The vertices in your own structured dtype, whose fields are named as attributes are.

        `out` is that dtype, or an array of it to fill. Integers of 8 or 16 bits are normalised,
        except in positions, joints and custom attributes. `fallbacks` has values for attributes
        that the model may lack.
        """
        if not isinstance(out, np.ndarray):
            out = np.zeros(self._info.vertexCount, out)
        if out.ndim != 1 or not (
            out.dtype.fields and out.flags.c_contiguous and out.flags.writeable
        ):
            raise Error("expected a structured dtype, or a writable, contiguous array of one")
        for name in (fallbacks or {}).keys() - out.dtype.fields.keys():
            raise Error(f"there is a fallback for {name!r}, but no such field")
        fields = [
            self._field(name, dtype, offset, (fallbacks or {}).get(name))
            for name, (dtype, offset, *_) in out.dtype.fields.items()
        ]
        check(
            lib.meshbufWriteVertices(
                self._handle,
                struct_array(fields),
                len(fields),
                out.itemsize,
                out.ctypes.data,
                out.nbytes,
            )
        )
        return out

    def _field(
        self, name: str, dtype: np.dtype[Any], offset: int, fallback: ArrayLike | None
    ) -> s.MeshbufVertexField:
        components, normalized = (
            dtype.itemsize // dtype.base.itemsize,
            is_normalized(name, dtype.base),
        )
        if name in ATTRIBUTES:
            number = ATTRIBUTES.index(name)
        elif name in self.attributes:
            number, normalized = self.attributes[name].id, self.attributes[name].normalized
        elif fallback is not None:
            number = min(
                set(range(len(ATTRIBUTES), 256)) - {own.id for own in self.attributes.values()}
            )
        else:
            raise NotFoundError(
                f"there is no attribute {name!r}, and no fallback", Status.NOT_FOUND
            )
        values = None if fallback is None else np.full(components, fallback, np.float32)
        return options(
            s.MeshbufVertexField,
            id=number,
            componentType=component_type(dtype.base, name, normalized),
            components=components,
            offset=offset,
            fallback=None if values is None else float_pointer(values),
        )

    def decode_image(
        self,
        image: d.Image | int,
        mips: Literal["data", "color", "opaque_color", "normals"] | None = None,
    ) -> list[NDArray[np.uint8]]:
        """An image as rows by columns by 4, and with `mips` its smaller levels too."""
        number = (
            self.images.index(image) if isinstance(image, d.Image) else unsigned("image", image, 31)
        )
        size, way = c.c_size_t(), constant("MIPS_", mips)
        check(lib.meshbufDecodeImage(self._handle, number, way, None, 0, c.byref(size)))
        rest = np.empty(size.value, np.uint8)
        check(lib.meshbufDecodeImage(self._handle, number, way, rest.ctypes.data, rest.size, None))
        levels, height, width = [], self.images[number].height, self.images[number].width
        while rest.size:
            level, rest = np.split(rest, [4 * height * width])
            levels.append(level.reshape(height, width, 4))
            height, width = max(1, height // 2), max(1, width // 2)
        return levels

    def morph_offsets(
        self,
        target: d.MorphTarget | int | str,
        attribute: Literal["position", "normal"] = "position",
    ) -> Floats:
        """A new array with what a morph target adds to each vertex at weight 1."""
        number = find(self.morph_targets, target, "morph target")
        if attribute not in ("position", "normal"):
            raise Error(f"{attribute!r} is none of position, normal")
        out = np.empty((self._info.vertexCount, 3), np.float32)
        check(
            lib.meshbufGetMorphOffsets(
                self._handle, number, ATTRIBUTES.index(attribute), out.ctypes.data, out.size
            )
        )
        return out

    def tracks(self, animation: d.Animation | int | str) -> tuple[d.Track, ...]:
        """The keys of a clip. What has no track is at rest."""
        number, track = find(self.animations, animation, "animation"), c.POINTER(s.MeshbufTrack)()
        found: list[d.Track] = []
        while True:
            check(lib.meshbufGetTrack(self._handle, number, len(found), c.byref(track)))
            if not track:
                return tuple(found)
            found.append(d.track(track.contents, self._handle))

    def with_animations(
        self,
        other: Model,
        *,
        clips: Mapping[Any, str] | Iterable[int | str] | str | None = None,
        joints: Mapping[str, str | None] | None = None,
        retarget: bool = False,
    ) -> Model:
        """A model that shares this one's data and also has the clips of another file.

        `clips` chooses some by name or index, or as a dict also gives their new names. `joints`
        maps that file's joints to ours, or to None. `retarget` keeps this model's bone lengths.
        """
        theirs = handle(other, Model)
        chosen = [clips] if isinstance(clips, str | int) else () if clips is None else clips
        names = chosen if isinstance(chosen, Mapping) else dict.fromkeys(chosen)
        if clips is not None and not names:
            raise Error("`clips` chooses no clip")
        clip_pairs, joint_pairs = name_pairs(names), name_pairs(joints or {})
        given = options(
            s.MeshbufJoinOptions,
            flags=bool(retarget) * constants.JOIN_RETARGET,
            clips=clip_pairs,
            clipCount=len(clip_pairs),
            joints=joint_pairs,
            jointCount=len(joint_pairs),
        )
        return Model(lib.meshbufJoinAnimations, self._handle, theirs, given)

    def travel(
        self,
        animation: int | str,
        joint: int | str,
        times: tuple[float, float],
        axes: str,
        *,
        turn: bool = False,
        loop: bool | None = None,
    ) -> d.Transform:
        """What `Pose.set_in_place` takes out of a clip between two times, in the entity's space."""
        clip, root = (
            find(self.animations, animation, "animation"),
            find(self.joints, joint, "joint"),
        )
        out, parts = s.MeshbufTransform(), travel_parts(axes, turn)
        check(
            lib.meshbufGetTravel(self._handle, clip, root, parts, *times, playback_mode(loop), out)
        )
        return d.transform(out)

    def with_reduced_keys(self, error: float = 0, *, threads: int = 0) -> Model:
        """With fewer and smaller keys, which move no vertex by more than `error`. By default that
        is 1/1500 of how far the skeleton reaches."""
        return Model(lib.meshbufReduceKeys, self._handle, error, unsigned("threads", threads))

    def with_transcoded_images(self, formats: Iterable[int] = (), *, threads: int = 0) -> Model:
        """With compressed textures that have one of `formats`, which are GL enums, or else are
        pixels. Each Basis texture takes the format that suits it best."""
        enums = [unsigned("formats", own) for own in formats]
        given = (c.c_uint32 * len(enums))(*enums)
        count, threads = len(enums), unsigned("threads", threads)
        return Model(lib.meshbufTranscodeImages, self._handle, given, count, threads)

    def optimized(self, *, threads: int = 0) -> Model:
        """The same triangles in an order that draws faster."""
        return Model(lib.meshbufOptimize, self._handle, unsigned("threads", threads))

    def quantized(
        self, shortcode: int = 0, *, bounds: ArrayLike | None = None, threads: int = 0
    ) -> Model:
        """With vertices as small as cannot be seen, or as an obj2buf shortcode says. Models that
        are given the same `bounds`, a least and a greatest corner, keep their common vertices."""
        settings = unsigned("shortcode", shortcode), unsigned("threads", threads)
        if bounds is None:
            return Model(lib.meshbufQuantize, self._handle, *settings)
        corners = np.ascontiguousarray(bounds, np.float32)
        if corners.shape != (2, 3):
            raise Error(f"bounds has the shape {corners.shape}; expected (2, 3)")
        least, most = map(float_pointer, corners)
        return Model(lib.meshbufQuantizeWithin, self._handle, least, most, *settings)

    def with_lods(self, count: int, *, threads: int = 0) -> Model:
        """With `count` coarser levels of detail over the same vertices, each with about half the
        triangles of the one before."""
        count, threads = unsigned("count", count), unsigned("threads", threads)
        return Model(lib.meshbufGenerateLods, self._handle, count, threads)

    def extract_lod(self, lod: int) -> Model:
        """One level of detail as a model of its own."""
        return Model(lib.meshbufExtractLod, self._handle, unsigned("lod", lod))

    def save(
        self,
        path: AnyPath | IO[bytes] | MutableMapping[str, bytes],
        *,
        name: str | None = None,
        textures_outside: bool = False,
        compressed: bool = False,
        quantized: bool = False,
    ) -> list[WarningText]:
        """Writes .glb, .mbuf, .mm3d, .obj, .ply or .stl, and returns what that could not hold.

        Instead of a path, give a binary file object or a dict, and a `name` such as "chair.glb".
        A dict also gets the file's companions, such as images, which a file object cannot hold.
        `compressed` is for .mbuf and .glb files, and `quantized` for .glb files.
        """
        flags = (
            textures_outside * constants.SAVE_TEXTURES_OUTSIDE
            | compressed * constants.SAVE_COMPRESSED
            | quantized * constants.SAVE_QUANTIZED
        )
        return _saving.save(self._handle, path, name, flags)

    def __reduce__(self) -> tuple[Any, ...]:
        files: dict[str, bytes] = {}
        self.save(files, name="pickled.mbuf")
        return _unpickle, (files["pickled.mbuf"], self.format, self.warnings)

    def __copy__(self) -> Model:
        return self

    def __deepcopy__(self, _: object) -> Model:
        return self

    def __repr__(self) -> str:
        it = self._info
        counts = f"{it.vertexCount} vertices, {it.triangleCount} triangles, {it.meshCount} meshes"
        return f"<meshbuf.Model {self.format}: {counts}, {it.animationCount} animations>"

    def _repr_png_(self) -> bytes | None:
        return notebook_picture(self)


def _unpickle(baked: bytes, format: str, warnings: tuple[WarningText, ...]) -> Model:
    """Pickles name this function, so it keeps its name and its module."""
    # Images stay as they were, and the model has already passed its own load's limits.
    most = 2**32 - 1
    given = options(
        s.MeshbufLoadOptions,
        textures=constants.TEXTURES_ENCODED,
        maxMemory=2**64 - 1,
        maxFrames=most,
        maxNodeDepth=most,
    )
    model = Model(lib.meshbufLoadMemory, baked, len(baked), given)
    model.format, model.warnings = format, warnings
    return model
