"""Compares a model with its baked form, whose triangles and vertices are in another order."""

import numpy as np

from .api import MB, NULL, check, each, ffi, lib, text
from .poses import Pose, moments


def saved(model, path):
    check(lib.meshbufSave(model.handle, bytes(path), NULL))
    return path.read_bytes()


def described(struct, leave_out=()):
    def plain(value):
        if not isinstance(value, ffi.CData):
            return value
        kind = ffi.typeof(value)
        return (
            list(value)
            if kind.kind == "array"
            else described(value)
            if kind.kind == "struct"
            else text(value)
        )

    return {name: plain(getattr(struct, name)) for name in dir(struct) if name not in leave_out}


def descriptions(model, leave_out=()):
    getters = ["Mesh", "Material", "Joint", "Attachment", "MorphTarget", "Animation", "Metadata"]
    items = [it for name in getters for it in each(getattr(lib, "meshbufGet" + name), model.handle)]
    found = [described(it, ["boundsMin", "boundsMax", "error", *leave_out]) for it in items]
    for material in range(model.info.materialCount):
        for slot in range(MB.SLOT_IRIDESCENCE_THICKNESS + 1):
            if texture := model.texture(material, slot):
                found.append(described(texture, ["image"]))
            if image := model.image(material, slot):
                found += [described(image, ["data"]), ffi.buffer(image.data, image.size)[:]]
    return found, model.info.upAxis, model.info.metersPerUnit, model.info.uvOrigin


def tolerances(model, names):
    """By column: the stated error, and a float's own."""
    columns = []
    for name in names:
        holder = model.attributes.get(name, model.attributes.get("normal"))
        columns += [holder.error * 1.001 + 1e-7] * 4
    return np.array(columns)


def matching_corners(source, baked):
    """The vertices of the source's corners, and those of the same corners in the baked model."""
    ids = {name: it.id for name, it in source.attributes.items() if name != "bitangent"}
    ours, theirs = (
        np.concatenate([it.decode(n, 4) for n in ids.values()], 1) for it in (source, baked)
    )
    allowed, pairs = tolerances(baked, ids), []
    for mesh in source.meshes:
        size = mesh.count // mesh.elementCount
        old, new = (
            it.indices()[mesh.first :][: mesh.count].reshape(-1, size) for it in (source, baked)
        )
        # Near elements are near along any direction, so each needs only a short search.
        direction = np.random.default_rng(1).random(ours.shape[1] * size)
        keys = [
            values[it].reshape(len(it), -1) @ direction
            for values, it in [(ours, old), (theirs, new)]
        ]
        order, reach = np.argsort(keys[1]), np.tile(allowed, size) @ direction
        starts, ends = (np.searchsorted(keys[1][order], keys[0] + it) for it in (-reach, reach))
        is_free = np.ones(len(new), bool)
        for element, start, end in zip(old, starts, np.maximum(ends, starts + 1), strict=True):
            near = order[start:end][is_free[order[start:end]]]
            errors = (np.abs(theirs[new[near]] - ours[element]) / allowed).max(axis=(1, 2))
            assert errors.min() <= 1
            is_free[near[errors.argmin()]] = False
            pairs += zip(element, new[near[errors.argmin()]], strict=True)
    return np.array(pairs, int).reshape(-1, 2).T


def assert_same_contents(source, baked, has_same_keys=True, leave_out=()):
    assert baked.info.format == MB.FORMAT_MBUF
    assert descriptions(baked, leave_out) == descriptions(source, leave_out)
    if not source.meshes:
        return
    old, new = matching_corners(source, baked)
    for moment in moments(source, 3):
        before, after = Pose(source, *moment), Pose(baked, *moment)
        key_error = lib.meshbufGetAnimation(baked.handle, moment[0]).error
        if has_same_keys:
            assert (before.matrices() == after.matrices()).all()
            assert (before.attachments() == after.attachments()).all()
        stretch = np.linalg.norm(before.matrices(palette=True)[:, :3, :3], 2, (1, 2)).max(initial=1)
        weights = baked.attributes["weights"].error if "weights" in baked.attributes else 0
        size = np.abs(before.bounds()).max() + np.abs(before.matrices(palette=True)).max(initial=0)
        allowed = baked.attributes["position"].error * stretch + (4 * weights + 1e-6) * size
        assert np.abs(before.skin()[old] - after.skin()[new]).max() <= allowed + key_error
