"""Levels of detail: what they keep, what their errors mean, and how they last."""

from collections import Counter

import numpy as np
import pytest
from support.api import MB, Model, data, info, lib, load, parse, refused, tool
from support.baking import saved
from support.codecs import hill
from support.gltf import Document
from support.lods import (
    LIBRARY,
    bending_hill,
    bumpy,
    bumpy_obj,
    distances,
    extracted,
    lods,
    triangles,
    with_lods,
)
from support.nodes import KEEP
from support.poses import Pose
from support.samples import triangle_buffer, write_tree


def open_edges(rows):
    edges = Counter((own[at], own[(at + 1) % 3]) for own in rows for at in range(3))
    return {edge for edge in edges if edge[::-1] not in edges}


def measured_error(model, level, mesh, steps=6):
    positions, found = model.decode(MB.VERT_POSN_ID), []
    full, coarse = (positions[triangles(model, own, mesh)] for own in (0, level))
    shares = [(a, b, steps - a - b) for a in range(steps) for b in range(steps - a)]
    inside = np.einsum("sc,tcx->tsx", np.divide(shares, steps), coarse).reshape(-1, 3)
    for points, surface in (np.unique(full.reshape(-1, 3), axis=0), coarse), (inside, full):
        found.append(distances(points[:: len(points) // 700 + 1], surface).max())
    return max(found)


def test_each_level_has_about_half_the_triangles_over_the_same_vertices():
    source = bumpy(65)
    model = with_lods(source)
    assert [own.triangleCount for own in lods(model)] == pytest.approx(
        [8192, 4096, 2048, 1024], 0.02
    )
    assert model.info.lodCount == 4 and source.info.lodCount == 1
    for getter in lib.meshbufGetVertexData, lib.meshbufGetIndexData:
        assert model.raw(getter) == source.raw(getter)
    assert [own.firstGpuIndex for own in lods(model)][:3] == [
        0,
        3 * 8192,
        3 * (8192 + lods(model)[1].triangleCount),
    ]


def test_borders_between_materials_stay_and_no_triangle_crosses_a_seam():
    model = with_lods(bumpy())
    places = [tuple(own) for own in model.decode(MB.VERT_POSN_ID)]
    u = model.decode(MB.VERT_TEX0_ID, 2)[:, 0]
    for mesh in range(2):
        rows = [triangles(model, level, mesh) for level in range(4)]
        borders = [open_edges([[places[n] for n in row] for row in own]) for own in rows]
        assert borders[1:] == borders[:-1] and len(rows[3]) < len(rows[0]) / 4
        for own in rows:
            sides = u[own] > 0.5
            assert (sides.all(1) == sides.any(1)).all()


def test_the_stated_error_is_the_distance_between_the_surfaces():
    model = with_lods(bumpy(25))
    for level, lod in list(enumerate(lods(model)))[1:]:
        assert lod.error == max(lod.meshErrors[0:2]) > 0
        for mesh in range(2):
            assert lod.meshErrors[mesh] == pytest.approx(measured_error(model, level, mesh), 0.25)


def test_the_errors_of_the_knight_agree_too():
    model = with_lods(load(data("gltf/knight.glb")))
    for level, lod in list(enumerate(lods(model)))[1:]:
        worst = np.argmax(list(lod.meshErrors[0 : model.info.meshCount]))
        assert lod.error == pytest.approx(measured_error(model, level, worst), 0.15)


def test_a_level_of_a_skinned_model_moves_with_the_full_one():
    model = with_lods(parse(bending_hill().glb()), 2)
    posed = Pose(model, 0, 0.7).skin()
    assert lods(model)[2].triangleCount < 200
    assert distances(posed[::3], posed[triangles(model, 2)]).max() < 0.08
    alone = extracted(model, 2)
    assert (
        alone.info.vertexCount == len(np.unique(triangles(model, 2))) and alone.info.lodCount == 1
    )
    assert (Pose(alone, 0, 0.7).skin()[triangles(alone, 0)] == posed[triangles(model, 2)]).all()


def test_the_error_of_a_kept_scene_is_that_of_its_largest_copy(tmp_path):
    file = bending_hill()
    file.pop("animations"), file.pop("skins")
    file["nodes"], file["scenes"] = (
        [dict(mesh=0), dict(mesh=0, scale=[1, 5, 1])],
        [dict(nodes=[0, 1])],
    )
    lod = lods(with_lods(parse(file.glb(), flags=KEEP), 1))[1]
    assert lod.error == pytest.approx(5 * lod.meshErrors[1]) and lod.error > 0


def area_vectors(model, level):
    a, b, c = model.decode(MB.VERT_POSN_ID)[triangles(model, level)].transpose(1, 0, 2)
    return np.cross(b - a, c - a)


@pytest.mark.parametrize(
    "options, factors",
    [
        ({}, (1, 1, 1)),
        (dict(scale=2), (4, 4, 4)),
        (dict(flags=MB.LOAD_LEFT_HANDED), (1, 1, -1)),
        (dict(flags=MB.LOAD_GENERATE_TANGENTS), (1, 1, 1)),
        (dict(indexSize=4), (1, 1, 1)),
    ],
)
def test_levels_last_through_a_baked_file_and_its_load_options(options, factors, tmp_path):
    model = with_lods(bumpy(17), 2)
    back = parse(saved(model, tmp_path / "m.mbuf"), **options)
    for level in 1, 2:
        assert np.allclose(
            area_vectors(back, level), area_vectors(model, level) * factors, atol=1e-7
        )
        assert lods(back)[level].error == options.get("scale", 1) * lods(model)[level].error


def test_levels_last_through_optimising():
    model = with_lods(bumpy(17), 2)
    optimized = Model(lib.meshbufOptimize, model.handle, 0)
    assert (area_vectors(optimized, 2) == area_vectors(model, 2)).all()


def test_models_with_little_to_simplify():
    assert [own.triangleCount for own in lods(with_lods(parse(triangle_buffer(()))))] == [1] * 4
    assert with_lods(parse("v 0 0 0\nv 1 0 0\nl 1 2")).info.lodCount == 1
    mixed = with_lods(parse(bumpy_obj(9) + "\nl 1 2 3\np 4", LIBRARY), 1)
    assert [own.count for own in extracted(mixed, 1).meshes[2:]] == [4, 1]
    refused(MB.ERROR_INVALID_ARGUMENT, "17 levels are more than 16", with_lods, mixed, 17)
    refused(MB.ERROR_INVALID_ARGUMENT, "level of detail 2", extracted, mixed, 2)


def test_the_tool_bakes_lists_and_exports_levels(tmp_path):
    write_tree(tmp_path, LIBRARY | {"in.obj": bumpy_obj(65)})
    for threads in 1, 3:
        done = tool(
            "bake",
            "in.obj",
            f"{threads}.mbuf",
            "--lods",
            2,
            "--compress",
            "--threads",
            threads,
            cwd=tmp_path,
        )
    assert (tmp_path / "1.mbuf").read_bytes() == (tmp_path / "3.mbuf").read_bytes()
    listed = info(tmp_path / "1.mbuf")["lods"]
    assert f"level 2        {listed[2]['triangles']} triangles" in done.stdout
    assert (
        listed[0] == dict(triangles=8192, error=0) and 0 < listed[1]["error"] < listed[2]["error"]
    )
    assert tool("convert", "1.mbuf", "--lod", 2, "out.obj", cwd=tmp_path).stderr == ""
    assert info(tmp_path / "out.obj")["triangles"] == listed[2]["triangles"]
    assert "levels of detail" in tool("convert", "1.mbuf", "all.glb", cwd=tmp_path).stderr
    assert (
        "has 0 to 2"
        in tool("convert", "1.mbuf", "--lod", 3, "o.obj", status=2, cwd=tmp_path).stderr
    )
    tool("convert", "in.obj", "--lod", 1, "made.glb", cwd=tmp_path)
    assert info(tmp_path / "made.glb")["triangles"] == pytest.approx(4096, 0.02)


def test_the_error_of_a_flat_cloth_is_that_of_its_waves():
    file, (attributes, indices) = Document(nodes=[dict(mesh=0)]), hill(17)
    waves = attributes["POSITION"] * (0, 0, 1)
    targets = [{"POSITION": file.accessor(waves)}]
    file.mesh(
        attributes["POSITION"] - waves, indices=file.accessor(indices, "uint32"), targets=targets
    )
    model = with_lods(parse(file.glb()), 2)
    posed = model.decode(MB.VERT_POSN_ID) + waves
    assert lods(model)[2].error == pytest.approx(
        distances(posed, posed[triangles(model, 2)]).max(), 0.25
    )
