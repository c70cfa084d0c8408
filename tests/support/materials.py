"""glTF files that show one material on a square that fills clip space."""

import numpy as np

from .gltf import Document
from .samples import encode

CORNERS = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
FIRST_SET = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
SECOND_SET = FIRST_SET[:, ::-1] * (0.5, 1)
PLACING = {"offset": [0.25, 0.5], "rotation": 0.5, "scale": [0.5, 0.25]}

# By extension: its values, and its maps with their slots and channels.
LAYERS = {
    "clearcoat": (
        dict(clearcoatFactor=0.5, clearcoatRoughnessFactor=0.25),
        dict(
            clearcoatTexture="CLEARCOAT RED",
            clearcoatRoughnessTexture="CLEARCOAT_ROUGHNESS GREEN",
            clearcoatNormalTexture="CLEARCOAT_NORMAL UNSPECIFIED",
        ),
    ),
    "sheen": (
        dict(sheenColorFactor=[0.5, 0.25, 1], sheenRoughnessFactor=0.75),
        dict(
            sheenColorTexture="SHEEN_COLOR UNSPECIFIED",
            sheenRoughnessTexture="SHEEN_ROUGHNESS ALPHA",
        ),
    ),
    "transmission": (dict(transmissionFactor=0.125), dict(transmissionTexture="TRANSMISSION RED")),
    "volume": (
        dict(thicknessFactor=2, attenuationDistance=3, attenuationColor=[1, 0.5, 0]),
        dict(thicknessTexture="THICKNESS GREEN"),
    ),
    "specular": (
        dict(specularFactor=0.375, specularColorFactor=[2, 1, 0.5]),
        dict(
            specularTexture="SPECULAR_FACTOR ALPHA",
            specularColorTexture="SPECULAR_COLOR UNSPECIFIED",
        ),
    ),
    "anisotropy": (
        dict(anisotropyStrength=0.625, anisotropyRotation=np.pi / 2),
        dict(anisotropyTexture="ANISOTROPY UNSPECIFIED"),
    ),
    "iridescence": (
        dict(
            iridescenceFactor=0.875,
            iridescenceIor=1.75,
            iridescenceThicknessMinimum=50,
            iridescenceThicknessMaximum=600,
        ),
        dict(
            iridescenceTexture="IRIDESCENCE RED",
            iridescenceThicknessTexture="IRIDESCENCE_THICKNESS GREEN",
        ),
    ),
    "ior": (dict(ior=1.25), {}),
}


class Square(Document):
    """Its material is the first that is added. With `is_turned` it shows its back."""

    def __init__(self, colors=None, is_turned=False):
        super().__init__()
        attributes = {
            "NORMAL": self.accessor([(0, 0, 1)] * 4),
            "TEXCOORD_0": self.accessor(FIRST_SET),
            "TEXCOORD_1": self.accessor(SECOND_SET),
        }
        if colors:
            attributes["COLOR_0"] = self.accessor([colors] * 4)
        indices = self.accessor([0, 1, 2, 0, 2, 3][:: -1 if is_turned else 1], "uint8")
        self.add("nodes", mesh=self.mesh(CORNERS, attributes, indices=indices, material=0))
        self.primitive = self["meshes"][0]["primitives"][0]

    def use(self, extension, content):
        if extension not in self.setdefault("extensionsUsed", []):
            self["extensionsUsed"].append(extension)
        return {extension: content}

    def map(self, pixels, placing=None, sampler=None, **info):
        image = self.add("images", bufferView=self.view(encode(pixels)), mimeType="image/png")
        sampling = {"sampler": self.add("samplers", **sampler)} if sampler else {}
        if placing:
            info["extensions"] = self.use("KHR_texture_transform", placing)
        return dict(index=self.add("textures", source=image, **sampling), **info)

    def with_material(self, color=(1, 1, 1, 1), base=(), **fields):
        look = dict(baseColorFactor=list(color), metallicFactor=0) | dict(base)
        self.add("materials", pbrMetallicRoughness=look, **fields)
        return self


def layered():
    """Every material extension with every map, a rotated map on the second set, and variants.
    Each map of an extension is one texel, whose red is ten times its place among them."""
    file, extensions, count = Square(), {}, 0
    for name, (values, maps) in LAYERS.items():
        infos = {}
        for field in maps:
            count += 1
            infos[field] = file.map([[(10 * count, 7, 255, 200)]])
        extensions |= file.use(f"KHR_materials_{name}", values | infos)
    occlusion = file.map([[(128, 0, 0)]], PLACING, {"minFilter": 9985}, texCoord=1, strength=0.5)
    normals = file.map([[(128, 128, 255)]])
    file.with_material(
        (1, 0, 0, 1),
        name="layered",
        extensions=extensions,
        occlusionTexture=occlusion,
        normalTexture=normals,
    )
    file.with_material((0, 1, 0, 1), name="green")
    variants = {"variants": [{"name": "as it is"}, {"name": "grün"}]}
    file["extensions"] = file.use("KHR_materials_variants", variants)
    mappings = {"mappings": [{"material": 1, "variants": [1]}]}
    file.primitive["extensions"] = file.use("KHR_materials_variants", mappings)
    return file


def placed(coordinates, offset, rotation, scale):
    """KHR_texture_transform, from its specification."""
    u, v = (np.asarray(coordinates) * scale).T
    cos, sin = np.cos(rotation), np.sin(rotation)
    return np.stack([u * cos + v * sin, v * cos - u * sin], -1) + offset


def to_srgb(linear):
    linear = np.asarray(linear, float)
    return np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
