// meshbufDraw beside the loop that an engine programmer would write for the same model and program.
#include "gl_common.h"

#include <array>
#include <utility>
#include <vector>

// Stand-ins that count each call and pass it on. On the platforms that are built, one signature
// forwards any GL function that is used here.
using Word = intptr_t;
using Function = Word (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, float);
constexpr size_t MOST_FUNCTIONS = 128;
static Function originals[MOST_FUNCTIONS];
static size_t calls, loadedFunctions;

template <size_t N> static Word counted(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, float x) {
    calls++;
    return originals[N](a, b, c, d, e, f, g, h, i, x);
}

template <size_t... N> static Function standIn(size_t number, std::index_sequence<N...>) {
    return std::array<Function, sizeof...(N)>{counted<N>...}.at(number);
}

static void *plainLoader(const char *name) { return (void *)eglGetProcAddress(name); }

static void *countingLoader(const char *name) {
    Function counting = standIn(loadedFunctions, std::make_index_sequence<MOST_FUNCTIONS>());
    originals[loadedFunctions++] = (Function)plainLoader(name);
    return (void *)counting;
}

struct Scene {
    struct Mesh {
        GLuint texture;
        const float *diffuse;
        GLsizei count;
        size_t offset;
    };

    MeshbufGpuModel *gpu;
    GLuint program = texturedProgram(), vertexArray, indexType;
    GLint viewProjection, model, diffuse;
    std::vector<Mesh> meshes;
    PFNGLUSEPROGRAMPROC useProgram;
    PFNGLBINDVERTEXARRAYPROC bindVertexArray;
    PFNGLUNIFORMMATRIX4FVPROC uniformMatrix;
    PFNGLUNIFORM3FVPROC uniformVector;
    decltype(&glBindTexture) bindTexture;
    decltype(&glDrawElements) drawElements;

    Scene(const MeshbufModel *source, MeshbufGetProcAddress loader) {
        MeshbufGl *gl;
        check(meshbufCreateGl(loader, nullptr, &gl));
        check(meshbufUploadAndBind(gl, source, nullptr, &gpu));
        vertexArray = meshbufGetGpuInfo(gpu)->vertexArray, indexType = meshbufGetGpuInfo(gpu)->indexType;
        viewProjection = glGetUniformLocation(program, "uViewProjection");
        model = glGetUniformLocation(program, "uModel"), diffuse = glGetUniformLocation(program, "uDiffuse");
        for (uint32_t at = 0; const MeshbufMesh *mesh = meshbufGetMesh(source, at); at++) {
            meshes.push_back({meshbufGetGlTexture(gpu, mesh->material, MESHBUF_SLOT_DIFFUSE),
                              meshbufGetMaterial(source, mesh->material)->diffuse, GLsizei(mesh->count),
                              mesh->first * meshbufGetInfo(source)->indexSize});
        }
        useProgram = (decltype(useProgram))loader("glUseProgram");
        bindVertexArray = (decltype(bindVertexArray))loader("glBindVertexArray");
        uniformMatrix = (decltype(uniformMatrix))loader("glUniformMatrix4fv");
        uniformVector = (decltype(uniformVector))loader("glUniform3fv");
        bindTexture = (decltype(bindTexture))loader("glBindTexture");
        drawElements = (decltype(drawElements))loader("glDrawElements");
    }

    // Way 0 is by hand; the others are meshbufDraw with fewer and fewer flags.
    void draw(int way, const float *camera, const float *place) const {
        if (way == 0) {
            useProgram(program);
            bindVertexArray(vertexArray);
            uniformMatrix(viewProjection, 1, GL_FALSE, camera);
            uniformMatrix(model, 1, GL_FALSE, place);
            for (const Mesh &mesh : meshes) {
                uniformVector(diffuse, 1, mesh.diffuse);
                bindTexture(GL_TEXTURE_2D, mesh.texture);
                drawElements(GL_TRIANGLES, mesh.count, indexType, (void *)mesh.offset);
            }
            return;
        }
        MeshbufDrawOptions options = MESHBUF_DRAW_OPTIONS_INIT;
        options.flags = (way < 2) * MESHBUF_DRAW_KEEP_RASTER_STATE | (way < 3) * MESHBUF_DRAW_SAME_PROGRAM |
                        (way < 4) * MESHBUF_DRAW_SKIP_RESTORE;
        options.viewProjection = camera, options.model = place, options.program = program;
        check(meshbufDraw(gpu, &options));
    }
};

static Scene *scenes[2];

extern "C" void openContext() {
    [[maybe_unused]] static MeshbufGl *context = offscreenOpen(64, 64);
}

// Returns whether the first two ways draw the same, and something.
extern "C" bool openScene(const char *path, const float *camera) {
    openContext();
    MeshbufModel *model;
    size_t covered[2];
    check(meshbufLoadFile(path, nullptr, &model));
    loadedFunctions = 0;
    scenes[0] = new Scene(model, plainLoader), scenes[1] = new Scene(model, countingLoader);
    for (int way = 0; way < 2; way++) {
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        scenes[0]->draw(way, camera, IDENTITY);
        covered[way] = coveredPixels();
    }
    return covered[0] > 0 && covered[0] == covered[1];
}

extern "C" size_t countCalls(int way) {
    scenes[1]->draw(way, IDENTITY, IDENTITY);
    calls = 0;
    scenes[1]->draw(way, IDENTITY, IDENTITY);
    return calls;
}

// The copies stand outside the view, so that a software renderer's pixels do not hide the calls.
extern "C" double timeDraws(int way, int copies) {
    float place[16];
    std::copy(IDENTITY, IDENTITY + 16, place);
    glFinish();
    double start = milliseconds(CLOCK_THREAD_CPUTIME_ID);
    for (int copy = 0; copy < copies; copy++) {
        place[12] = 1e4f + copy;
        scenes[0]->draw(way, IDENTITY, place);
    }
    return (milliseconds(CLOCK_THREAD_CPUTIME_ID) - start) * 1e3 / copies;
}
