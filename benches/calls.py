"""Times the calls whose work may grow with a model, at two sizes ten times apart, from Python."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

import meshbuf
import moderngl
import numpy as np
from samples import large

ROUNDS = 5
# A round repeats a quick call until it has taken this long.
LEAST_SECONDS = 0.02
Work = Callable[[], object]


@dataclass
class Case:
    call: str
    # What there is more of at the larger size.
    subject: str
    size: int
    prepare: Callable[[int], Work]


def sheet(vertices: int) -> meshbuf.Model:
    return meshbuf.load(large.plain(vertices))


def crowd(nodes: int) -> meshbuf.Model:
    return meshbuf.load(large.copies(nodes, 9), keep_scene=True)


def tree(joints: int, keys: int = 30) -> meshbuf.Model:
    """A skeleton in which each joint has three children, with a vertex for each and one clip."""
    up = meshbuf.Transform(translation=(0, 1, 0.1))
    skeleton = [meshbuf.Joint(f"j{n}", (n - 1) // 3 if n else None, up) for n in range(joints)]
    times = np.arange(keys) / 30
    sway = np.stack([0.1 * np.sin(9 * times), 0 * times, 0 * times, 1 + 0 * times], axis=1)
    tracks = [meshbuf.Track(n, "rotation", times, sway) for n in range(joints)]
    tracks.append(meshbuf.Track(0, "translation", times, np.outer(times, [0, 0, 1])))
    return meshbuf.from_arrays(
        np.random.default_rng(1).random((joints, 3)),
        joints=np.arange(joints)[:, None],
        weights=np.ones((joints, 1)),
        skeleton=skeleton,
        animations={"sway": tracks},
    )


def picture(pixels: int) -> meshbuf.Model:
    return meshbuf.load(large.gallery(1, round(pixels**0.5)))


def on_model(
    make: Callable[[int], meshbuf.Model], work: Callable[[meshbuf.Model], object]
) -> Callable[[int], Work]:
    def prepare(size: int) -> Work:
        model = make(size)
        return lambda: work(model)

    return prepare


def on_pose(
    make: Callable[[int], meshbuf.Model], work: Callable[[meshbuf.Pose], object]
) -> Callable[[int], Work]:
    def prepare(size: int) -> Work:
        model = make(size)
        pose = meshbuf.Pose(model, 0 if model.animations else None, 0.3)
        return lambda: work(pose)

    return prepare


def create(vertices: int) -> Work:
    points, triangles = large.sheet(vertices)
    return lambda: meshbuf.from_arrays(points, triangles)


def copy_pose(joints: int) -> Work:
    model = tree(joints)
    one, other = meshbuf.Pose(model), meshbuf.Pose(model, 0, 0.3)
    return lambda: one.copy_from(other)


def first_tracks(keys: int) -> Work:
    """A model keeps the tracks that it has made, so each round loads one anew."""
    files: dict[str, bytes] = {}
    tree(30, keys).save(files, name="a.mbuf")
    return lambda: meshbuf.load(files["a.mbuf"]).tracks(0)


def play_in_place(pose: meshbuf.Pose) -> None:
    pose.set_in_place(0, "z")
    pose.time = 0.4


def upload_in_steps(gl: meshbuf.Gl, model: meshbuf.Model) -> None:
    gpu = gl.upload(model, in_steps=True)
    while gpu.continue_upload(1 << 16):
        pass
    gpu.close()


def cases(gl: meshbuf.Gl) -> list[Case]:
    layout = np.dtype([("position", "f4", 3), ("normal", "i1", 4), ("texcoord", "f2", 2)])
    box, place = [[-2] * 3, [2] * 3], meshbuf.Transform(translation=(1, 2, 3))
    vertices, nodes, joints = ("vertices", 50_000), ("nodes", 10_000), ("joints", 300)
    return [
        Case("CreateModel", *vertices, create),
        Case(
            "WriteVertices", *vertices, on_model(sheet, lambda model: model.write_vertices(layout))
        ),
        Case(
            "GetMorphOffsets",
            *vertices,
            on_model(
                lambda n: meshbuf.load(large.face(n, 4, 2)), lambda model: model.morph_offsets(0)
            ),
        ),
        Case(
            "QuantizeWithin", *vertices, on_model(sheet, lambda model: model.quantized(bounds=box))
        ),
        Case(
            "SaveMemory",
            *vertices,
            on_model(sheet, lambda model: model.save({}, name="a.mbuf", compressed=True)),
        ),
        Case("GenerateLods", "vertices", 10_000, on_model(sheet, lambda model: model.with_lods(2))),
        Case(
            "ExtractLod",
            "vertices",
            10_000,
            on_model(lambda n: sheet(n).with_lods(1), lambda model: model.extract_lod(1)),
        ),
        Case(
            "ContinueUpload", *vertices, on_model(sheet, lambda model: upload_in_steps(gl, model))
        ),
        Case(
            "DecodeImage",
            "pixels",
            400_000,
            on_model(picture, lambda model: model.decode_image(0, "color")),
        ),
        Case(
            "TranscodeImages",
            "images",
            500,
            on_model(
                lambda n: meshbuf.load(large.gallery(n)),
                lambda model: model.with_transcoded_images(),
            ),
        ),
        Case(
            "JoinAnimations",
            *joints,
            on_model(tree, lambda model: model.with_animations(model, retarget=True)),
        ),
        Case("ReduceKeys", *joints, on_model(tree, lambda model: model.with_reduced_keys())),
        Case(
            "ReduceKeys",
            "keys",
            300,
            on_model(lambda n: tree(30, n), lambda model: model.with_reduced_keys()),
        ),
        Case("GetTrack", "keys", 3000, first_tracks),
        Case("GetTravel", *joints, on_model(tree, lambda model: model.travel(0, 0, (0, 0.5), "z"))),
        Case("CrossFadeAt", *joints, on_pose(tree, lambda pose: pose.play(0, fade=0.2, start=0.1))),
        Case("GetMatchingTime", *joints, on_pose(tree, lambda pose: pose.matching_time(0))),
        Case("SetInPlace", *joints, on_pose(tree, play_in_place)),
        Case("CopyPose", *joints, copy_pose),
        Case(
            "SolveLimb", *joints, on_pose(tree, lambda pose: pose.solve_limb([1, 4, 13], (1, 2, 0)))
        ),
        Case(
            "AimJoint", *joints, on_pose(tree, lambda pose: pose.aim_joint(1, (0, 1, 0), (1, 2, 0)))
        ),
        Case("FindNode", *nodes, on_model(crowd, lambda model: model.find_node("none"))),
        Case(
            "SetNodeTransform",
            *nodes,
            on_pose(crowd, lambda pose: pose.set_node_transform(5, place)),
        ),
        Case("SetNodeHidden", *nodes, on_pose(crowd, lambda pose: pose.set_node_hidden(5))),
        Case("GetNodeMatrix", *nodes, on_pose(crowd, lambda pose: pose.node_matrix(5))),
        Case("GetPlacedMesh", *nodes, on_pose(crowd, lambda pose: pose.placed_mesh(5, 0))),
    ]


def milliseconds(work: Work) -> float:
    start, count = time.perf_counter(), 0
    while (taken := time.perf_counter() - start) < LEAST_SECONDS or not count:
        work()
        count += 1
    return 1e3 * taken / count


def main() -> None:
    moderngl.create_context(
        standalone=True, backend="egl", libgl="libOpenGL.so.0", libegl="libEGL.so.1"
    )
    print(f"\nEach call at n and 10n, by medians of {ROUNDS} rounds\n")
    print("| Call | More of | 10n | ms at n | ms at 10n | Factor |\n|---|---|--:|--:|--:|--:|")
    with meshbuf.Gl() as gl:
        for case in cases(gl):
            works = [case.prepare(factor * case.size) for factor in (1, 10)]
            rounds = [[milliseconds(work) for work in works] for _ in range(ROUNDS)]
            small, big = (statistics.median(column) for column in zip(*rounds, strict=True))
            cells = f"{10 * case.size:,} | {small:.3f} | {big:.3f} | {big / small:.1f}"
            print(f"| `meshbuf{case.call}` | {case.subject} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
