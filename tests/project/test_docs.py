"""The code in the manual compiles or runs, and its links lead somewhere."""

import os
import re
import shutil
import sys

import make_chart
import pytest
from support.api import ASSETS, BUILD, HEADER, ROOT
from support.programs import STRICT, run

PAGES = [*sorted(ROOT.glob("*.md")), ROOT / "c-examples/README.md", *sorted(ROOT.glob("docs/*.md"))]

# What a host has at hand, and the snippets take for granted.
HOST = """
#define GL_GLEXT_PROTOTYPES
#include <GL/gl.h>
#include <meshbuf.h>
#include <stdio.h>
#include <sys/mman.h>
MeshbufModel *model, *clips, *hero, *transcoded;
MeshbufGl *gl;
MeshbufGpuModel *gpu;
MeshbufPose *pose;
MeshbufDrawOptions draw;
MeshbufGetProcAddress loader;
const char *path;
float *viewProjection, *arm, seconds, elapsed;
size_t size, vertexBytes, indexBytes;
int fd, walk, wave;
unsigned jointCount, program, vertexShader;
void *mapped;
void unmap(void *);
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)


@pytest.mark.parametrize(
    "language, compiler", [("c", "cc -xc -std=c99"), ("cpp", "c++ -xc++ -std=c++11")]
)
def test_c_and_cpp_compile(language, compiler, tmp_path):
    found = [it for page in PAGES for it in blocks(page, language)]
    functions = [f"void use{n}(void) {{\n{it}}}\n" for n, it in enumerate(found)]
    wrapper = "#include <meshbuf.hpp>\n" * (language == "cpp")
    (tmp_path / "use").write_text("".join([wrapper, HOST, *functions]))
    assert found
    run(*compiler.split(), *STRICT, "-Wno-unused-variable", "-fsyntax-only", tmp_path / "use")


def test_python_runs(tmp_path):
    shutil.copytree(ASSETS, tmp_path, dirs_exist_ok=True)
    code = "".join(blocks(ROOT / "docs/python.md", "python")) + "assert len(set(pixels)) > 100"
    places = dict(PYTHONPATH=ROOT / "python", MESHBUF_LIBRARY=BUILD / "libmeshbuf.so")
    run(sys.executable, "-c", code, cwd=tmp_path, **places)


def test_the_commands_of_the_tool_run(tmp_path):
    shutil.copytree(ASSETS, tmp_path, dirs_exist_ok=True)
    [commands] = blocks(ROOT / "docs/tool.md", "sh")
    run("sh", "-ec", commands, cwd=tmp_path, PATH=f"{BUILD}:{os.environ['PATH']}")


@pytest.mark.parametrize("page", PAGES, ids=lambda it: str(it.relative_to(ROOT)))
def test_links_and_names_exist(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]
    for name in re.findall(r"\b(?:meshbuf|Meshbuf)[A-Z]\w+", page.read_text()):
        assert name in HEADER or name in "".join(
            it.read_text() for it in ROOT.glob("src/gl/**/*.*")
        )


def test_the_chart_shows_the_figures_of_the_table():
    assert (ROOT / "docs/speed.svg").read_text() == make_chart.chart(), "run scripts/make_chart.py"
