"""The viewer, in a real window, driven by keys, the mouse and a dropped file."""

import os
import subprocess
import time

import numpy as np
import pytest
from PIL import ImageGrab
from support.api import ASSETS
from support.programs import build, covered, run
from support.samples import quad, write_tree


@pytest.fixture
def display(monkeypatch):
    reading, writing = os.pipe()
    command = ["Xvfb", "-displayfd", str(writing), "-screen", "0", "800x600x24", "-noreset"]
    with subprocess.Popen([*command, "-nolisten", "tcp"], pass_fds=[writing]) as server:
        os.close(writing)
        with open(reading) as number:
            monkeypatch.setenv("DISPLAY", f":{number.readline().strip()}")
        yield
        server.terminate()


def eventually(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def screen():
    return np.array(ImageGrab.grab(xdisplay=os.environ["DISPLAY"]))


def still_screen():
    def twice():
        first = screen()
        time.sleep(0.3)
        return (first == screen()).all() and [first]

    return eventually(twice)[0]


def window_named(pattern):
    search = ["xdotool", "search", "--onlyvisible", "--name", pattern]
    return eventually(lambda: subprocess.run(search, capture_output=True, text=True).stdout.strip())


@pytest.fixture
def viewer(display, tmp_path, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    program = build("c-examples/viewer.c", tmp_path, gl=["-lglfw", "-lOpenGL"])
    with subprocess.Popen([program, ASSETS / "robot.iqm"], stderr=subprocess.PIPE) as process:
        yield process
        process.kill()


def test_the_viewer_answers_each_control_and_reloads(viewer, tmp_path):
    def changes_the_picture(*action):
        before = still_screen()
        run("xdotool", *action)
        eventually(lambda: (screen() != before).any())

    def shows_much_of(channel):
        return (screen() == 255 * np.eye(3)[channel]).all(axis=2).sum() > 1000

    def drop(path):
        dropping = build("tests/c/drop_file.c", tmp_path, library=[], gl=["-lX11"], watched=False)
        run("timeout", "30", dropping, window, path.as_uri())

    window = window_named(r"walk \(both\)")
    eventually(lambda: covered(screen()).mean() > 0.02)
    start = screen()
    eventually(lambda: (screen() != start).any())

    run("xdotool", "mousemove", "100", "100", "key", "space")
    changes_the_picture(
        "mousedown", "1", "sleep", "0.3", "mousemove", "200", "120", "sleep", "0.3", "mouseup", "1"
    )
    changes_the_picture("click", "4")
    changes_the_picture("key", "Right")
    window_named(r"wave \(both\)")

    assert not (screen() == (0, 255, 0)).all(axis=2).any()
    changes_the_picture("key", "s")
    assert (still_screen() == (0, 255, 0)).all(axis=2).sum() > 500

    drop(tmp_path / "absent.obj")
    assert b"absent.obj" in viewer.stderr.readline()
    drop(ASSETS / "walker.mm3d")
    window_named(r"walk \(both\)")
    run("xdotool", "key", "m")
    window_named(r"walk \(skeletal\)")

    colours = write_tree(
        tmp_path, {"quad.obj": quad(), "model.mtl": "newmtl m\nKd 1 0 0\nKe 1 0 0"}
    )
    drop(colours / "quad.obj")
    eventually(lambda: shows_much_of(0))
    (colours / "model.mtl").write_text("newmtl m\nKd 0 0 1\nKe 0 0 1.0")
    eventually(lambda: shows_much_of(2))

    run("xdotool", "key", "Escape")
    assert viewer.wait(30) == 0
