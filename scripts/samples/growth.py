"""The jobs whose cost must grow no faster than their size: every writer, and batches."""

from __future__ import annotations

import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import large

Input = bytes | dict[str, bytes]


@dataclass
class Job:
    # What there is more of at a larger size.
    subject: str
    make: Callable[[int], Input]
    # The size that the tests start from. The benchmark's is `scale` times that.
    size: int
    # The tool's arguments. It runs in a folder that has the input as `in` or `in.zip`.
    command: str
    scale: int = 10

    def __str__(self) -> str:
        return f"{self.subject}: {self.command}"

    def prepare(self, folder: Path, size: int) -> list[str]:
        """Writes the input into a new folder, and returns the arguments."""
        folder.mkdir(parents=True)
        content, words = self.make(size), self.command.split()
        if isinstance(content, bytes):
            (folder / "in").write_bytes(content)
        elif "in.zip" in words:
            with zipfile.ZipFile(folder / "in.zip", "w") as archive:
                for name, body in content.items():
                    archive.writestr(name, body)
        else:
            for name, body in content.items():
                (folder / "in" / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / "in" / name).write_bytes(body)
        if "in/*" in words:
            at = words.index("in/*")
            words[at : at + 1] = sorted(f"in/{path.name}" for path in (folder / "in").iterdir())
        return words


def conversions(
    subject: str, make: Callable[[int], Input], size: int, endings: str, scale: int = 10
) -> list[Job]:
    return [Job(subject, make, size, f"convert in out.{it}", scale) for it in endings.split()]


JOBS = [
    *conversions("vertices", large.plain, 1000, "glb mbuf mm3d obj", scale=50),
    *conversions("images", large.gallery, 50, "glb mbuf mm3d obj"),
    *conversions("morphing objects", large.performers, 100, "glb mbuf mm3d"),
    *conversions("unnamed ones", lambda n: large.performers(n, are_named=False), 100, "glb"),
    *conversions("moving objects", lambda n: large.performers(n, "translation"), 100, "glb mm3d"),
    *(
        Job("nodes", large.forest, 100, f"convert --keep-scene in out.{ending}")
        for ending in ("glb", "mbuf", "mm3d", "obj")
    ),
    *conversions("keys of a face", lambda n: large.face(2000, 52, n), 30, "glb mbuf mm3d"),
    *conversions("frames", large.flipbook, 200, "glb mbuf mm3d", scale=25),
    *conversions("still frames", lambda n: large.statue(100, n), 40_000, "glb mbuf"),
    Job(
        "moving objects",
        lambda n: large.performers(n, "translation"),
        100,
        "bake -q --clips in in out.mbuf",
    ),
    Job("nodes", large.forest, 100, "bake -q --keep-scene in out.mbuf"),
    *conversions("materials in one group", large.long_group, 2000, "mbuf"),
    Job("triangles of a fan", large.fan, 1000, "bake -q in out.mbuf"),
    Job("triangles in a point", large.collapsed, 1500, "bake -q in out.mbuf"),
    Job("models", large.library, 50, "bake -q in out"),
    Job("models", large.library, 50, "bake -q in.zip out"),
    Job("models", large.library, 50, "bake -q --textures outside in out"),
    Job(
        "models without their texture", lambda n: large.library(n, "lost.png"), 50, "bake -q in out"
    ),
    Job(
        "models without their texture",
        lambda n: large.library(n, "lost.png"),
        50,
        "bake -q in.zip out",
    ),
    Job("folders", lambda n: large.library(n, has_folders=True), 50, "bake -q in out"),
    Job(
        "folders",
        lambda n: large.library(n, has_folders=True),
        50,
        "bake -q --textures outside in/* out",
    ),
]
