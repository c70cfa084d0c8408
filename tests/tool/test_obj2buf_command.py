"""`meshbuf obj2buf` against the real tool's outputs, and where that tool is at fault."""

import re
import struct
import subprocess

import numpy as np
import pytest
from support.api import ASSETS, BUILD, MB, data, lib, load, tool
from support.obj2buf_cases import CASES, load_case, names


def is_current(case):
    return case["revision"] == "current"


def convert(name, folder, flags=None, status=0):
    source = data("obj2buf") / CASES[name]["input"]
    flags = CASES[name]["flags"] if flags is None else flags
    return tool("obj2buf", *flags.split(), source, folder / name, status=status)


def reopen(name, folder):
    case, options = CASES[name], {}
    if not int(case["shortcode"], 16) & 0x40:
        options = dict(shortcode=int(case["shortcode"], 16), indexCount=int(case["indices"]))
    return load(folder / name, **options)


def triangles(model):
    """Each triangle's stored components in order, with the triangles sorted."""
    vertices = np.frombuffer(model.raw(lib.meshbufGetVertexData), "u1").reshape(
        -1, model.layout.stride
    )
    types = dict(enumerate(["i1", "u1", "i2", "u2", "i4", "u4", "f2", "f4"], 1))
    columns = []
    for it in model.attributes.values():
        kind = np.dtype(types[it.componentType])
        stored = vertices[:, it.offset : it.offset + it.components * kind.itemsize]
        columns.append(stored.copy().view(kind).astype("f8"))
    rows = np.concatenate(columns, axis=1)[model.indices()].reshape(model.info.triangleCount, -1)
    return rows[np.lexsort(rows.round(4).T[::-1])]


def summary(text):
    return re.sub(r"time:  \d+ms", "", text).strip()


def recorded_summary(name):
    blocks = re.split(r"^==== out/(.*)\n", data("obj2buf/stdout.txt").read_text(), flags=re.M)
    return summary(blocks[blocks.index(name) + 1])


@pytest.mark.parametrize("name", names(lambda it: is_current(it) and it["fault"] in ("-", "F5")))
def test_it_writes_what_the_tool_wrote(name, tmp_path):
    expected = load_case(name)
    done = convert(name, tmp_path)
    assert summary(done.stdout) == recorded_summary(name)
    is_lossy = CASES[name]["fault"] == "F5" or "-n int" in CASES[name]["flags"]
    assert bool(done.stderr) == is_lossy, done.stderr
    found = reopen(name, tmp_path)
    assert [found.meta(at, 1) for at in range(74)] == [expected.meta(at, 1) for at in range(74)]
    ours, theirs = triangles(found), triangles(expected)
    if int(CASES[name]["shortcode"], 16) >> 24 & 15:
        # The last bit of a tangent may differ, and tip a rounding.
        assert np.abs(ours - theirs).max() <= 1
        assert (np.abs(ours - theirs) > 1e-6).mean() < 0.002
    else:
        # The tool turns an FBX mesh with a matrix that is not quite a quarter turn.
        assert np.abs(ours - theirs).max() <= 1e-6 * ("fbx" in name)

    ours, theirs = (tmp_path / name).read_bytes(), data(f"obj2buf/out/{name}").read_bytes()
    if not int(CASES[name]["shortcode"], 16) & 0x200:
        assert len(ours) == len(theirs)
        size = expected.meta(MB.META_VBUF_OFFSET) * ("-m" in CASES[name]["flags"])
        assert ours[:size] == theirs[:size]


@pytest.mark.parametrize("name", names(lambda it: it["fault"][:2] in ("F1", "F2")))
def test_signs_are_written_where_they_are_declared(name, tmp_path):
    data()
    assert (
        summary(convert(name, tmp_path).stdout).split("bytes")[0]
        == recorded_summary(name).split("bytes")[0]
    )
    found, right = reopen(name, tmp_path), load_case("tan-float.bin")
    assert found.warnings == [] and found.info.vertexCount == right.info.vertexCount

    def signs(model):
        corners = np.concatenate([model.corners(), model.corners(MB.VERT_TANS_ID, 4)[..., 3:]], 2)
        return sorted(corners.reshape(-1, 12).tolist())

    assert signs(found) == signs(right)


@pytest.mark.parametrize("name", names(lambda it: it["fault"] == "F3"))
def test_indices_are_widened_or_the_run_fails(name, tmp_path):
    data()
    done = convert(name, tmp_path, CASES[name]["flags"].replace("-m", ""), status=1)
    assert "do not fit" in done.stderr and not (tmp_path / name).exists()
    assert "indices are written" in convert(name, tmp_path).stderr
    assert len(set(reopen(name, tmp_path).indices())) == int(CASES[name]["vertices"])


def test_a_mesh_off_the_origin_is_not_clamped(tmp_path):
    source = load(data("obj2buf/in/offcentre.obj"))
    for flag in "-rz", "-ruz":
        assert convert("fault-rz.bin", tmp_path, f"-p short {flag} -m").stderr == ""
        assert load(tmp_path / "fault-rz.bin").bounds() == pytest.approx(source.bounds(), abs=0.01)


def test_legacy_octahedral_normals_are_chosen_on_their_own_grid(tmp_path):
    data()
    convert("legacy-oct.bin", tmp_path)
    model, source = reopen("legacy-oct.bin", tmp_path), load(data("obj2buf/in/sphere.obj"))
    cosines = model.decode(MB.VERT_NORM_ID) @ source.decode(MB.VERT_NORM_ID).T
    assert np.degrees(np.arccos(cosines.max(axis=1).min())) < 0.65


def test_options_are_adjusted_once_after_the_last_flag(tmp_path):
    data()
    convert("code-then-tangent.bin", tmp_path)
    model = reopen("code-then-tangent.bin", tmp_path)
    assert (model.layout.tangentPack, model.attributes["tangent"].componentType) == (
        0,
        MB.TYPE_INT16,
    )
    assert "80CC5041" in convert("default.bin", tmp_path, "-c 80CC5040 -r").stdout


def test_lines_are_skipped_and_any_model_converts(tmp_path):
    (tmp_path / "in.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nl 1 2\nf 1 2 3\n")
    for source, count in (tmp_path / "in.obj", 1), (ASSETS / "robot.iqm", None):
        tool("obj2buf", "-m", source, cwd=tmp_path)
        expected = load(source)
        assert load(tmp_path / "out.bin").info.triangleCount == (
            count or expected.info.triangleCount
        )
        assert load(tmp_path / "out.bin").area() == pytest.approx(expected.area())
    assert struct.unpack_from("<H", (tmp_path / "out.bin").read_bytes()) == (0xBDA7,)


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        ("", 1, ""),
        ("-h IN", 1, ""),
        ("--version", 1, ""),
        ("-m", 1, ""),
        ("-e IN", 1, "Unknown argument: -e\n"),
        ("-c IN", 1, "Missing shortcode\n"),
        ("-i half IN", 1, "Indices cannot be floats\n"),
        ("absent.obj", 1, "Unable to read: absent.obj\n.*no such file.*\n"),
        ("IN no/out.bin", 1, "Unable to write: no/out.bin\n.*\n"),
        ("-n wrong IN", 0, "Unknown data type.*\n"),
        ("-n IN", 0, "Unknown data type.*\n"),
        ("-p none -u none -n none IN", 0, ""),
    ],
)
def test_exit_codes(arguments, status, message, tmp_path):
    words = [ASSETS / "lighthouse.obj" if it == "IN" else it for it in arguments.split()]
    done = tool("obj2buf", *words, status=status, cwd=tmp_path)
    assert re.fullmatch(message, done.stderr)
    assert ("Usage" in done.stdout) == (status == 1 and "Unable" not in message)
    assert (tmp_path / "out.bin").exists() == (status == 0)


def test_only_a_flags_first_letter_counts_and_hex_goes_to_out_inc(tmp_path):
    command = [BUILD / "meshbuf", "obj2buf", "-mz", "-pos", "half", "-a", ASSETS / "lighthouse.obj"]
    assert b"80CC9440" in subprocess.check_output(command, cwd=tmp_path)
    assert (tmp_path / "out.inc").read_text().startswith("0xA7, 0xBD, 0x40, 0x94, ")
