"""A small writer of binary glTF, for generated workloads."""

from __future__ import annotations

import json
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

FLOAT, UNSIGNED_INT = 5126, 5125
SHAPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4"}


class Writer:
    """Every node that is no child is a root of the one scene."""

    def __init__(self) -> None:
        self.lists: dict[str, list[dict[str, Any]]] = {}
        self.binary = bytearray()

    def add(self, list_name: str, /, **fields: Any) -> int:
        items = self.lists.setdefault(list_name, [])
        items.append(fields)
        return len(items) - 1

    def view(self, content: bytes) -> int:
        start = len(self.binary)
        self.binary += content + bytes(-len(content) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=start, byteLength=len(content))

    def floats(self, values: ArrayLike) -> int:
        rows = np.asarray(values, "<f4")
        rows = rows.reshape(len(rows), -1)
        view = self.view(rows.tobytes())
        fields = {"min": rows.min(0).tolist(), "max": rows.max(0).tolist(), "bufferView": view}
        shape = SHAPES[rows.shape[1]]
        return self.add("accessors", componentType=FLOAT, type=shape, count=len(rows), **fields)

    def indices(self, values: ArrayLike) -> int:
        corners = np.asarray(values, "<u4")
        fields = {"bufferView": self.view(corners.tobytes()), "count": corners.size}
        return self.add("accessors", componentType=UNSIGNED_INT, type="SCALAR", **fields)

    def sparse_vectors(self, count: int, places: ArrayLike, vector: list[float]) -> int:
        """`count` vectors that are zero, but for `vector` at each of `places`."""
        indices = np.asarray(places, "<u4")
        values = np.tile(np.asarray(vector, "<f4"), len(indices))
        sparse = {
            "count": len(indices),
            "indices": {"bufferView": self.view(indices.tobytes()), "componentType": UNSIGNED_INT},
            "values": {"bufferView": self.view(values.tobytes())},
        }
        return self.add("accessors", componentType=FLOAT, type="VEC3", count=count, sparse=sparse)

    def animate(self, node: int, path: str, times: int, values: int, name: str = "") -> None:
        """Adds a clip of one channel."""
        channel = {"sampler": 0, "target": {"node": node, "path": path}}
        sampler = {"input": times, "output": values}
        self.add("animations", name=name or f"clip {node}", channels=[channel], samplers=[sampler])

    def encode(self, **fields: Any) -> bytes:
        """`fields` are the document's own, beside its lists."""
        nodes = self.lists["nodes"]
        children = {child for node in nodes for child in node.get("children", [])}
        scene = {"nodes": [node for node in range(len(nodes)) if node not in children]}
        document = {"asset": {"version": "2.0"}, "scenes": [scene], **self.lists, **fields}
        self.binary += bytes(4 * (not self.binary))
        document["buffers"] = [{"byteLength": len(self.binary)}]
        text = json.dumps(document).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.binary), b"BIN\0") + self.binary
        return struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks
