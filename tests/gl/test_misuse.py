"""Each function is called with one argument, or one field of a struct, wrong at a time."""

import re

import numpy as np
import pytest
from support.api import HEADER, MB, NULL, ROOT, ffi, lib, memory_files, parse, struct, text
from support.gltf import everything
from support.nodes import KEEP, load_stage, number
from support.poses import Pose
from support.rigs import load_body
from support.samples import archive, quad

DECLARED = dict(re.findall(r"^\w[\w *]*?(meshbuf\w+)\(([^)]*)\);", HEADER, re.M))
FUNCTIONS = [it for it in DECLARED if not re.search("Free|Abandon|Version|ErrorMessage", it)]
MODEL = ROOT / "tests/golden/everything.glb"
FAR = 2**31 - 1

# Where a large number is no fault, or where only the host can know it for one.
ANY_NUMBER = "indexType threads texture type shortcode vertexCapacity hidden max[A-Z].*"
ANY_NUMBER += " anisotropy colorSpace lod"
TRUSTED = (
    "size fieldCount count capacity instanceCount jointWeightCount meshCount clipCount jointCount"
)
OPTIONAL = {
    "meshbufBindPose": "pose",
    "meshbufContinueUpload": "left",
    "meshbufGetViewProjection": "pose",
    "meshbufGetPlacedMesh": "matrix boundsMin boundsMax",
}


def with_material():
    document = everything()
    document.add("materials")
    document["extensions"] = {"KHR_materials_variants": {"variants": [{"name": "other"}]}}
    mapping = {"mappings": [{"material": 0, "variants": [0]}]}
    document["meshes"][0]["primitives"][0]["extensions"] = {"KHR_materials_variants": mapping}
    return document.glb()


class Call:
    """Sound arguments for a function, by the names of its parameters."""

    def __init__(self, name, context, folder):
        self.name, self.has_status = name, f"MeshbufStatus {name}(" in HEADER
        self.function, self.model = getattr(lib, name), parse(with_material())
        self.pose, self.source = Pose(self.model, 0), memory_files({"a.obj": quad()})
        self.body = archive({"a.obj": quad()})
        self.read = ffi.callback("int32_t(void *, char *, void **, size_t *)", lambda *_: 2)
        self.write = ffi.callback("MeshbufWriteCallback", lambda *_: 0)
        self.pixel = ffi.new("char[4]")
        known = dict(
            model=self.model.handle,
            other=self.model.handle,
            pose=self.pose.handle,
            source=self.source,
            gl=context.handle,
            gpu=context.upload(self.model),
            loader=context.loader,
            data=self.body,
            size=len(self.body),
            capacity=1 << 16,
            name=b"x.glb",
            write=self.write,
            fieldCount=1,
            stride=16,
            release=NULL,
            user=NULL,
            components=3,
            aspect=1,
            parts=MB.TRAVEL_X,
            upAxis=MB.AXIS_Y,
            count=1,
            bytes=4,
            path=bytes({"Save": folder / "a.mbuf", "OpenSource": folder}.get(name[7:], MODEL)),
            files=ffi.new("MeshbufFile[]", [(self.pixel, self.pixel, 1)]),
        )
        if name == "meshbufDecodeImage":
            self.model = self.model.with_texture(0, 0, np.zeros((1, 1, 1), "u1"))
            known |= dict(model=self.model.handle, bytes=NULL)
        if re.search("Node|Camera|Placed|ViewProjection", name):
            self.model = load_stage(KEEP)
            self.pose = Pose(self.model, 0)
            known |= dict(
                model=self.model.handle, pose=self.pose.handle, node=number(self.model, "door")
            )
        if name == "meshbufQuantizeWithin":
            known |= dict(
                boundsMin=ffi.new("float[]", [-99] * 3), boundsMax=ffi.new("float[]", [99] * 3)
            )
        if name == "meshbufCopyPose":
            known["other"] = (other := Pose(self.model)).handle
            self.other = other
        if name == "meshbufSolveLimb":
            self.pose = Pose(load_body())
            known |= dict(pose=self.pose.handle, middle=1, end=2)
        if name in ("meshbufBindAttributes", "meshbufBindPose"):
            known["program"] = context.showing(self.model, "vec4(1.0)")
        names = [it.split()[-1].lstrip("*") for it in DECLARED[name].split(",")]
        self.kinds = dict(zip(names, ffi.typeof(self.function).args, strict=True))
        self.sound = {it: self.value(kind, known.get(it)) for it, kind in self.kinds.items()}

    def value(self, kind, known):
        if kind.kind == "primitive":
            return known or 0
        if "structSize" in dict(getattr(getattr(kind, "item", None), "fields", None) or []):
            fields = {
                "MeshbufImage": dict(width=1, height=1, channels=4, data=self.pixel, size=4),
                "MeshbufFileCallbacks": dict(read=self.read),
                "MeshbufVertexField": dict(componentType=MB.TYPE_FLOAT32, components=3),
                "MeshbufLayer": dict(weight=1),
                "MeshbufSkinTargets": dict(vertexCapacity=99),
            }.get(kind.item.cname.split()[-1], {})
            short = struct(kind.item.cname, **fields)
            return self.roomy(kind, ffi.buffer(short, ffi.sizeof(kind.item))[:])
        if known is None or isinstance(known, int):
            return self.roomy(kind, np.ones(1 << 16, "f4").tobytes())
        return known

    def roomy(self, kind, start):
        room = ffi.new("char[]", start + bytes(64))
        return ffi.gc(ffi.cast(kind, room), lambda _: room)

    def is_refused(self, **changed):
        result = self.function(*(self.sound | changed).values())
        if not self.has_status:
            return not result or result == -1
        assert result != MB.ERROR_INTERNAL, (changed, text(lib.meshbufGetErrorMessage()))
        made = (self.sound | changed).get("out")
        if made and not result and ffi.typeof(made).item.kind == "pointer":
            getattr(lib, "meshbufFree" + ffi.typeof(made).item.item.cname.split("Meshbuf")[1])(
                made[0]
            )
        return result != MB.OK


def wrong_numbers(kind):
    if kind.cname in ("float", "double"):
        return [float("nan"), float("inf"), -3e38, 3e38]
    return [FAR, 256, int(ffi.cast(kind, -2))]


def is_among(name, patterns):
    return any(re.fullmatch(it, name) for it in patterns.split())


@pytest.fixture(params=FUNCTIONS)
def call(request, context, tmp_path):
    call = Call(request.param, context, tmp_path)
    assert not (call.has_status and call.is_refused()), text(lib.meshbufGetErrorMessage())
    return call


def test_wrong_arguments(call):
    for name, kind in call.kinds.items():
        if kind.kind != "primitive":
            may_be_null = OPTIONAL.get(call.name, "")
            is_optional = is_among(name, f"options release user bytes pole {may_be_null}")
            assert call.is_refused(**{name: NULL}) or is_optional, name
        elif kind.cname != "size_t" and not is_among(name, TRUSTED):
            first, *_ = [call.is_refused(**{name: it}) for it in wrong_numbers(kind)]
            is_end_of_list = (name, call.name) == ("index", "meshbufGetTrack")
            assert first or is_end_of_list or is_among(name, ANY_NUMBER), name

    for parameter, kind in call.kinds.items():
        fields = dict(getattr(getattr(kind, "item", None), "fields", None) or [])
        if "structSize" in fields:
            try_wrong_fields(call, parameter, fields)


def try_wrong_fields(call, parameter, fields):
    given = call.sound[parameter]
    size = given.structSize
    # An image may be a copy of a later library's, so only its first version's part is read.
    is_image = call.name == "meshbufReplaceTexture"
    for name, field in fields.items():
        if is_image and name == "reserved2":
            continue
        if field.type.kind == "primitive" and not is_among(name, TRUSTED + " structSize"):
            sound, outcomes = getattr(given, name), []
            for value in wrong_numbers(field.type):
                setattr(given, name, value)
                outcomes.append(call.is_refused())
            setattr(given, name, sound)
            assert outcomes[0] or is_among(name, ANY_NUMBER), name

    for given.structSize in range(size):
        call.is_refused()
    given.structSize = size + 8
    assert not call.is_refused()
    ffi.cast("char *", given)[size] = b"\1"
    assert call.is_refused() != is_image
    given.structSize = size
