"""Other people's readers, as judges: Khronos's validator, three.js and assimp."""

import ctypes.util
import functools
import json
import subprocess
from pathlib import Path

import cffi
import numpy as np

from .api import BUILD, ROOT

ASSIMP_MODELS = Path("/usr/share/assimp/models")


def assimp_files(*patterns):
    found = {path for pattern in patterns for path in ASSIMP_MODELS.glob(pattern)}
    assert found, "Debian's assimp-testmodels is missing; `make test` installs it"
    return sorted(str(path.relative_to(ASSIMP_MODELS)) for path in found)


@functools.cache
def judge(script):
    command = ["node", ROOT / "tests/node" / script, BUILD.parent / "node"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def ask(script="judge.mjs", **request):
    print(json.dumps(request), file=judge(script).stdin, flush=True)
    answer = judge(script).stdout.readline()
    if not answer:
        judge.cache_clear()
    return json.loads(answer)


def validator_errors(path):
    return ask(file=str(path))


def three_corners(path, moments):
    """For each clip's name and time: the corners by triangle."""
    return [np.reshape(it, (-1, 3, 3)) for it in ask(file=str(path), moments=moments)]


def three_worlds(path, clip=None, seconds=0):
    """Each named node's name and world matrix."""
    found = ask(file=str(path), moment=[clip, seconds])
    return [(name, np.reshape(matrix, (4, 4)).T) for name, matrix in found]


assimp = cffi.FFI()
assimp.cdef("""
    typedef struct { unsigned count, *indices; } Face;
    typedef struct {
        unsigned kinds, vertexCount, faceCount; float *vertices, *others[19]; unsigned sizes[8];
        Face *faces;
    } Mesh;
    typedef struct { unsigned flags; void *root; unsigned meshCount; Mesh **meshes; } Scene;
    Scene *aiImportFile(const char *, unsigned); void aiReleaseImport(Scene *);
""")


def assimp_elements(path):
    """Triangles, lines and points, in the space of the scene; or None if assimp refuses."""
    library, triangulate_and_place = assimp.dlopen(ctypes.util.find_library("assimp")), 0x108
    scene = library.aiImportFile(bytes(path), triangulate_and_place)
    if not scene:
        return None
    found = {3: [], 2: [], 1: []}
    for mesh in scene.meshes[0 : scene.meshCount]:
        points = np.reshape(assimp.unpack(mesh.vertices, 3 * mesh.vertexCount), (-1, 3))
        for face in mesh.faces[0 : mesh.faceCount]:
            found[face.count].append(points[assimp.unpack(face.indices, face.count)])
    library.aiReleaseImport(scene)
    return [np.reshape(elements, (-1, size, 3)) for size, elements in found.items()]
