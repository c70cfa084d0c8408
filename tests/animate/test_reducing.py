"""Fewer and smaller keys, within an error that is checked here on every vertex."""

import re

import numpy as np
import pytest
from support.api import ASSETS, MB, NULL, Model, data, each, ffi, lib, load, parse, refused, tool
from support.baking import saved
from support.gltf import Document, everything, turn
from support.nodes import KEEP, placed_triangles, reloaded
from support.poses import Pose, with_animations
from support.rigs import BONES, body


def reduced(model, error=0, threads=0):
    return Model(lib.meshbufReduceKeys, model.handle, error, threads)


def errors(model):
    return [clip.error for clip in each(lib.meshbufGetAnimation, model.handle)]


def largest_gap(one, other, clip, playback=MB.PLAY_AS_FILE, count=40):
    poses = [Pose(own, clip).call("SetPlayback", playback) for own in (one, other)]
    seconds, largest = lib.meshbufGetAnimation(one.handle, clip).seconds, 0
    for time in np.random.default_rng(clip).uniform(0, 1.2 * seconds, count):
        ours, theirs = (
            placed_triangles(one, pose.at(time)) if one.info.keepsScene else pose.at(time).skin()
            for pose in poses
        )
        largest = max(largest, np.linalg.norm(ours - theirs, axis=-1).max())
    return largest


def captured(**ways):
    """A key on every frame of every bone, as from motion capture, with a jump and a stretch."""
    file, times = body(dance=False, **ways), np.arange(241) / 60
    sway = lambda node: [turn((1, node, 2), 25 * np.sin(node * time / 2)) for time in times]  # noqa: E731
    path = np.c_[3 * times, 1 + 0.1 * np.sin(9 * times), times > 2] * ways.get("units", 1)
    file.clip(
        "take",
        *[(node, "rotation", "LINEAR", times, sway(node)) for node in range(1, len(BONES) + 1)],
        (1, "translation", "LINEAR", np.where(np.arange(241) == 121, 2, times), path),
        (2, "scale", "STEP", times, np.outer(1 + times // 1 / 9, [1, 1, 1])),
    )
    return file.glb()


MODELS = {
    "captured": lambda: parse(captured()),
    "under a scale": lambda: parse(captured(units=100, armature=0.01)),
    "kept": lambda: parse(captured(), flags=KEEP),
    "iqm": lambda: load(ASSETS / "runner.iqm"),
    "mm3d": lambda: load(ASSETS / "walker.mm3d"),
    "every key": lambda: parse(everything().glb()),
    "level": lambda: load(ASSETS / "courtyard.glb", flags=KEEP),
    "fbx": lambda: with_animations(load(data("clips/arnaud.fbx")), load(data("clips/walk.fbx"))),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("share", [0, 1e-4, 1e-2])
def test_no_vertex_moves_by_more_than_is_stated(name, share, tmp_path):
    model = MODELS[name]()
    size = np.linalg.norm(np.ptp(model.bounds(), axis=0))
    small = reloaded(reduced(model, share * size), tmp_path / "a.mbuf")
    assert max(errors(small)) > 0 or name in ("mm3d", "every key")
    assert max(errors(small)) <= (share or 1e-3) * size * 1.001
    for clip, stated in enumerate(errors(small)):
        for playback in MB.PLAY_LOOP, MB.PLAY_CLAMP:
            assert largest_gap(model, small, clip, playback) <= stated + 2e-6 * size
        lengths = [lib.meshbufGetAnimation(own.handle, clip).seconds for own in (model, small)]
        assert lengths[0] == lengths[1]


def test_a_larger_error_makes_a_smaller_file_and_the_threads_change_nothing(tmp_path):
    model, path = parse(captured()), tmp_path / "a.mbuf"
    sizes = [len(saved(own, path)) for own in (model, reduced(model), reduced(model, 0.02))]
    assert sizes[0] > 2 * sizes[1] > 3 * sizes[2]
    for _ in range(2):
        model = with_animations(model, model)
    once = saved(reduced(model, threads=1), path)
    assert once == saved(reduced(model, threads=4), path) == saved(reduced(reduced(model)), path)
    refused(MB.ERROR_INVALID_ARGUMENT, "must be positive", reduced, model, -1)


def test_the_default_follows_what_moves_and_not_the_level_around_it():
    file = Document()
    file.add("nodes", name="far", mesh=file.mesh(), translation=[5000, 0, 0])
    file.add("nodes", name="door", mesh=0)
    times = np.arange(61) / 60
    file.clip(
        "open", (1, "rotation", "LINEAR", times, [turn((0, 1, 0), 90 * t * t) for t in times])
    )
    for flags in 0, KEEP:
        assert 0 < errors(reduced(parse(file.glb(), flags=flags)))[0] < 1e-3


def test_a_file_of_clips_alone_stays_good_enough_for_its_body():
    clips, hero = parse(captured(skin=False)), parse(body(dance=False).glb())
    assert (
        0
        < largest_gap(with_animations(hero, clips), with_animations(hero, reduced(clips)), 0)
        < 3e-3
    )


@pytest.mark.parametrize("ending", ["glb", "mm3d"])
def test_reduced_clips_export_and_follow_load_options(ending, tmp_path):
    model = load(ASSETS / "runner.iqm")
    one, other = (reloaded(own, tmp_path / f"a.{ending}") for own in (model, reduced(model)))
    assert largest_gap(one, other, 1) < 3e-3
    larger = reloaded(reduced(model), tmp_path / "a.mbuf", scale=10, upAxis=MB.AXIS_Y)
    assert errors(larger) == pytest.approx(10 * np.array(errors(reduced(model))))
    assert (
        largest_gap(load(ASSETS / "runner.iqm", scale=10, upAxis=MB.AXIS_Y), larger, 1)
        <= errors(larger)[1]
    )


def test_keys_are_borrowed_and_a_pose_outlives_their_memory(tmp_path):
    model = reduced(parse(captured()))
    file = np.frombuffer(bytearray(saved(model, tmp_path / "a.mbuf")), "u1")
    borrowed = Model(lib.meshbufLoadBorrowed, ffi.from_buffer(file), file.size, NULL, NULL, NULL)
    pose, motion = Pose(borrowed, 0), ffi.new("MeshbufTransform *")
    start = file.tobytes().index(b"ANIM")
    file[:start], file[start + 2000 :] = 0, 0
    lib.meshbufGetRootMotion(borrowed.handle, 0, 0, 0, 1, 0, motion)
    assert motion.translation[0] != pytest.approx(3, abs=0.01)
    assert np.array_equal(pose.at(1.3).skin(), Pose(model, 0, 1.3).skin())


def test_the_knight_bakes_to_under_500_kb_of_clips_within_2_mm(tmp_path):
    knight = data("gltf/knight.glb")
    printed = tool("bake", knight, "--keep-order", "--skip-textures", tmp_path / "a.mbuf").stdout
    stated = float(re.search(r"animated skin (\S+)", printed)[1])
    file = (tmp_path / "a.mbuf").read_bytes()
    assert stated <= 0.002 and np.frombuffer(file, "<u8", 1, file.index(b"ANIM") + 8)[0] < 500_000
    source, baked = load(knight), load(tmp_path / "a.mbuf")
    assert 3e-4 < max(largest_gap(source, baked, clip, count=8) for clip in range(76)) <= stated


def test_the_tool_takes_an_error_or_keeps_every_key(tmp_path):
    (tmp_path / "a.glb").write_bytes(captured())
    source = load(tmp_path / "a.glb")
    tool("bake", "a.glb", "--key-error", 0.05, "b.mbuf", cwd=tmp_path)
    assert 0.01 < errors(load(tmp_path / "b.mbuf"))[0] <= 0.05
    printed = tool("bake", "a.glb", "--lossless", "--keep-order", "b.mbuf", cwd=tmp_path).stdout
    assert "skin" not in printed and largest_gap(source, load(tmp_path / "b.mbuf"), 0) == 0


def test_keys_that_a_join_has_unpacked_shrink_again_and_their_errors_add_up(tmp_path):
    hero, path = parse(body(dance=False).glb()), tmp_path / "a.mbuf"
    source = parse(captured(units=100))
    joined = with_animations(hero, once := reduced(source))
    assert errors(joined)[0] == pytest.approx(errors(once)[0] / 100, rel=1e-3)
    twice = reduced(joined)
    assert len(saved(twice, path)) < 0.75 * len(saved(joined, path))
    assert errors(joined)[0] < errors(twice)[0] < errors(reduced(twice, 0.05))[0] <= 0.05
    assert largest_gap(with_animations(hero, source), twice, 0) <= errors(twice)[0]
