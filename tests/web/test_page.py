"""The viewer page of `make web`, used as a visitor would."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from support.api import ASSETS, BUILD, ROOT
from support.programs import covered
from support.samples import archive, quad, solid, write_tree

PHONE = dict(viewport={"width": 390, "height": 780}, has_touch=True, is_mobile=True)


@pytest.fixture
def visit(serve, open_page):
    def start(query="", **options):
        page = open_page(serve(BUILD.parent / "web") + query, **options)
        expect(page.locator("#counts")).to_contain_text("Joints", timeout=60_000)
        return page

    return start


def view(page):
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    picture = Image.open(io.BytesIO(page.locator("#view").screenshot())).convert("RGB")
    # The edge has the outline of the keyboard's focus.
    return np.array(picture)[4:-4, 4:-4].astype(int)


def drop(page, *paths):
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": data})


def touch(page, *steps):
    """Each step has the place of every finger."""
    session = page.context.new_cdp_session(page)
    kinds = ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*steps, []], strict=True):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


@pytest.mark.parametrize("version", [1, 2])
def test_every_sample_shows_without_a_complaint(visit, version, tmp_path):
    page = visit(f"?webgl={version}")
    expect(page.locator("#context")).to_have_text(f"WebGL {version}")
    page.screenshot(path=tmp_path / "desktop.png")
    for name in page.locator("#samples option").all_inner_texts():
        page.select_option("#samples", name)
        expect(page.locator("#counts")).to_contain_text("Triangles")
        assert covered(view(page)).mean() > 0.02, name
        expect(page.locator("li")).to_have_count(0)


def test_clips_play_pause_and_change_and_the_mouse_orbits(visit):
    page = visit()
    assert page.locator("#clips option").all_inner_texts() == ["Rest pose", "walk", "wave"]
    assert (view(page) != view(page)).any()
    page.check("#pause")
    pictures = [view(page)]
    assert (view(page) == pictures[0]).all()
    page.select_option("#clips", "wave")
    pictures.append(view(page))
    page.mouse.move(300, 300), page.mouse.down(), page.mouse.move(400, 320), page.mouse.up()
    pictures.append(view(page))
    page.mouse.wheel(0, -100)
    pictures.append(view(page))
    assert len({picture.tobytes() for picture in pictures}) == 4
    assert covered(pictures[3]).sum() > 1.1 * covered(pictures[2]).sum()


def test_on_a_phone_one_finger_orbits_and_two_zoom(visit, tmp_path):
    page = visit(**PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.screenshot(path=tmp_path / "phone.png")
    page.check("#pause")
    before = view(page)
    touch(page, [(100, 200)], [(150, 200)], [(200, 200)])
    turned = view(page)
    touch(page, [(150, 200), (250, 200)], [(175, 200), (225, 200)])
    assert (before != turned).any() and covered(view(page)).sum() < 0.5 * covered(turned).sum()


@pytest.mark.parametrize("form", ["files", "folder", "zip", "zip and more", "picker"])
def test_a_model_finds_its_texture_however_it_is_given(visit, form, tmp_path):
    files = {"größe.obj": quad(), "model.mtl": "newmtl m\nKd 1\nmap_Kd t.png"}
    files["t.png"] = solid(255, 0, 0)
    folder = write_tree(tmp_path / "folder", files)
    (tmp_path / "all.zip").write_bytes(archive(files))
    page = visit()
    if form == "picker":
        page.set_input_files("#files", list(folder.iterdir()))
    else:
        ways = {"files": folder.iterdir(), "folder": [folder], "zip": [tmp_path / "all.zip"]}
        ways["zip and more"] = [folder / "model.mtl", *ways["zip"]]
        drop(page, *ways[form])
    expect(page.locator("#models")).to_contain_text("größe.obj")
    expect(page.locator("li")).to_have_count(0)
    red, green, _ = view(page).transpose(2, 0, 1)
    assert (red > green + 100).mean() > 0.1


def test_one_of_several_models_can_be_chosen(visit):
    page = visit()
    drop(page, ASSETS)
    page.select_option("#models", "assets/walker.mm3d")
    expect(page.locator("#clips")).to_contain_text("walk")


def test_a_file_of_clips_joins_the_model_on_show(visit):
    page, seeds = visit(), ROOT / "tests/seeds"
    drop(page, seeds / "arm.md5mesh")
    expect(page.locator("#models")).to_have_text("arm.md5mesh")
    drop(page, seeds / "wave.md5anim")
    expect(page.locator("#clips")).to_have_value("wave")
    assert (view(page) != view(page)).any()


def test_errors_and_warnings_are_shown_as_text(visit, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    files = {f"{markup}.obj": "v 0 0 0\nf 1 2 9", "lost.obj": quad(markup), "bad.zip": "PK\3\4"}
    folder, page = write_tree(tmp_path, files), visit()
    drop(page, folder / f"{markup}.obj")
    expect(page.locator("#errors")).to_contain_text(f"{markup}.obj:2: position index")
    drop(page, folder / "bad.zip")
    expect(page.locator("#errors")).to_have_text(re.compile("^bad.zip: "))
    drop(page, folder / "lost.obj")
    expect(page.locator("#warnings")).to_contain_text("model.mtl")
    expect(page.locator("#errors li, img")).to_have_count(0)


@pytest.mark.parametrize("version", [1, 2])
def test_the_picture_comes_back_after_each_lost_context(visit, version):
    page = visit(f"?webgl={version}")
    page.check("#pause")
    before = view(page)
    context = f"view.getContext('{'webgl2' if version == 2 else 'webgl'}')"
    for _ in range(2):
        page.evaluate(
            f"losing = {context}.getExtension('WEBGL_lose_context'), losing.loseContext()"
        )
        expect(page.locator("#context")).to_contain_text("taken")
        page.evaluate("losing.restoreContext()")
        expect(page.locator("#context")).to_have_text(f"WebGL {version}")
        assert (view(page) == before).all()
    expect(page.locator("li")).to_have_count(0)
