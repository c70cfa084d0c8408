"""Loads models with this build and with release 1.0, and lists every difference.

Usage: compare.py LIBRARY BASELINE_LIBRARY FOLDER...
Both are called through the Python package of 1.0, which lies beside its build.
"""

from __future__ import annotations

import dataclasses
import multiprocessing
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

ENDINGS = {
    ".bin",
    ".fbx",
    ".glb",
    ".gltf",
    ".inc",
    ".iqm",
    ".mbuf",
    ".mm3d",
    ".obj",
    ".zip",
    ".zst",
}
LISTS = "attributes meshes materials joints attachments morph_targets animations metadata".split()
# As a share of the largest number in an array.
TOLERANCE = 1e-5


def use_library(library: Path, package: Path) -> None:
    os.environ["MESHBUF_LIBRARY"] = str(library)
    sys.path.insert(0, str(package))


def plain(item: Any) -> Any:
    """Descriptions as dicts and lists, which another process can read."""
    if dataclasses.is_dataclass(item):
        return {field.name: plain(getattr(item, field.name)) for field in dataclasses.fields(item)}
    if isinstance(item, dict):
        return {name: plain(value) for name, value in item.items()}
    if isinstance(item, tuple) and item and isinstance(item[0], float):
        return np.array(item)
    return [plain(value) for value in item] if isinstance(item, tuple) else item


def describe(path: Path) -> dict[str, Any]:
    import meshbuf

    try:
        model = meshbuf.load(path)
    except meshbuf.Error as error:
        return {"error": error.status.name}
    found = {name: plain(getattr(model, name)) for name in LISTS}
    found |= {f"values of {name}": model.decode(name) for name in model.attributes}
    found |= {"indices": model.indices, "warnings": len(model.warnings)}
    if "position" in model.attributes:
        pose = meshbuf.Pose(model)
        found["rest pose"] = pose.skin()
        for number, clip in enumerate(model.animations):
            pose.play(number)
            for share in 0.173, 0.677:
                pose.time = share * clip.seconds
                found[f"clip {number} at {share}"] = pose.skin()
    return found


def differences(new: Any, old: Any, place: str) -> Iterator[str]:
    if isinstance(new, dict) and isinstance(old, dict) and new.keys() == old.keys():
        for name in new:
            yield from differences(new[name], old[name], f"{place}.{name}".lstrip("."))
    elif isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        for number, pair in enumerate(zip(new, old, strict=True)):
            yield from differences(*pair, place=f"{place}[{number}]")
    elif isinstance(new, np.ndarray | float) and np.shape(new) == np.shape(old):
        is_float = np.asarray(new).dtype.kind == "f"
        size = np.abs(old).max(initial=0) * is_float
        error = np.abs(np.asarray(new, float) - old).max(initial=0)
        if not error <= TOLERANCE * size:
            yield f"{place} differs by {error:.2g}, among numbers up to {size:.2g}"
    elif isinstance(new, np.ndarray | dict | list) or new != old:
        yield f"{place or 'it'} is {summary(new)}, and was {summary(old)}"


def summary(value: Any) -> str:
    if isinstance(value, dict):
        return str(value.get("error", f"{len(value)} parts"))
    return f"{len(value)} items" if isinstance(value, np.ndarray | list) else repr(value)


def main() -> None:
    new, old, *folders = map(Path, sys.argv[1:])
    files = sorted(
        path
        for folder in folders
        for path in folder.rglob("*")
        if path.suffix.lower() in ENDINGS and path.is_file()
    )
    context, package = multiprocessing.get_context("spawn"), old.parents[2] / "python"
    sides = [ProcessPoolExecutor(1, context, use_library, (own, package)) for own in (new, old)]
    loaded = changed = 0
    for path in files:
        ours, theirs = (job.result() for job in [side.submit(describe, path) for side in sides])
        found = list(differences(ours, theirs, ""))
        loaded, changed = loaded + ("error" not in ours), changed + bool(found)
        if found:
            print(f"{path}: {'; '.join(found[:3])}{'; and more' * (len(found) > 3)}")
    print(f"Of {len(files)} files, {loaded} load and {changed} differ from release 1.0.")


if __name__ == "__main__":
    main()
