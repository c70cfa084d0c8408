/* Draws a model in a given way and reads the picture back, or sums up its data. The tests build
 * this both for the browser and natively, and compare the two. */
#include <GLES2/gl2.h>
#include <meshbuf.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef __EMSCRIPTEN__
#include <emscripten/html5.h>

EMSCRIPTEN_KEEPALIVE MeshbufGl *openContext(int version) {
    MeshbufGl *gl = NULL;
    EmscriptenWebGLContextAttributes attributes;
    emscripten_webgl_init_context_attributes(&attributes);
    attributes.majorVersion = version;
    attributes.antialias = false;
    emscripten_webgl_make_context_current(emscripten_webgl_create_context("canvas", &attributes));
    meshbufCreateGl(emscripten_webgl_get_proc_address, NULL, &gl);
    return gl;
}

EMSCRIPTEN_KEEPALIVE void leaveContext(void) { emscripten_webgl_make_context_current(0); }
#else
#define EMSCRIPTEN_KEEPALIVE
#endif

enum { SIDE = 160, CROWD = 4 };

static unsigned char pixels[SIDE * SIDE * 4];

EMSCRIPTEN_KEEPALIVE const unsigned char *getPixels(void) { return pixels; }

/* Copies side by side, each at its own moment of the last clip. */
static MeshbufStatus drawCopies(const MeshbufModel *model, MeshbufGpuModel *gpu, int count) {
    const MeshbufInfo *info = meshbufGetInfo(model);
    float low[3] = {0}, high[3] = {0}, instances[CROWD][16] = {{0}}, camera[16];
    MeshbufPose *poses[CROWD] = {NULL};
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    MeshbufStatus status = MESHBUF_OK;
    for (int i = 0; i < count && !status; i++) {
        status = meshbufCreatePose(model, &poses[i]);
        meshbufSetCurrentAnimation(poses[i], (int32_t)info->animationCount - 1, 0);
        meshbufSetAnimationTime(poses[i], 0.3 + 0.2 * i);
    }
    if (!status) status = meshbufGetPoseBounds(poses[0], 0, low, high);
    float step = high[0] - low[0];
    for (int i = 0; i < count; i++) {
        instances[i][0] = instances[i][5] = instances[i][10] = instances[i][15] = 1;
        instances[i][12] = step * (float)i;
    }
    high[0] = low[0] + step * (float)count;
    if (!status) status = meshbufFrameBounds(low, high, info->upAxis, 1, 0.5f, 0.3f, camera);
    draw.viewProjection = camera;
    if (count == 1) {
        draw.pose = poses[0];
    } else {
        draw.poses = (const MeshbufPose *const *)poses;
        draw.instances = instances[0];
        draw.instanceCount = (size_t)count;
    }
    if (!status) status = meshbufDraw(gpu, &draw);
    for (int i = 0; i < count; i++) meshbufFreePose(poses[i]);
    return status;
}

/* Returns an empty text, or what went wrong. */
EMSCRIPTEN_KEEPALIVE const char *drawPicture(MeshbufGl *gl, const char *path, unsigned loadFlags, unsigned indexSize,
                                             unsigned uploadFlags, int isCrowd) {
    MeshbufLoadOptions load = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufUploadOptions upload = MESHBUF_UPLOAD_OPTIONS_INIT;
    MeshbufModel *model = NULL;
    MeshbufGpuModel *gpu = NULL;
    load.flags = loadFlags, load.indexSize = indexSize, upload.flags = uploadFlags;
    MeshbufStatus status = meshbufLoadFile(path, &load, &model);
    if (!status) status = meshbufUpload(gl, model, &upload, &gpu);
    for (size_t left = 1; !status && left > 0;) status = meshbufContinueUpload(gpu, 3000, &left);
    if (!status) {
        glViewport(0, 0, SIDE, SIDE);
        glClearColor(0, 0, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        status = drawCopies(model, gpu, isCrowd ? CROWD : 1);
        glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    }
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    if (status) return meshbufGetErrorMessage();
    return glGetError() == GL_NO_ERROR ? "" : "a GL error";
}

static uint32_t hashed(uint32_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at++) hash = (hash ^ ((const unsigned char *)bytes)[at]) * 16777619u;
    return hash;
}

/* The counts, a hash of the indices and of all images as pixels, and the sum of the posed coordinates' sizes. */
EMSCRIPTEN_KEEPALIVE const char *summarize(const char *path) {
    static char text[100];
    MeshbufModel *model = NULL;
    MeshbufPose *pose = NULL;
    MeshbufStatus status = meshbufLoadFile(path, NULL, &model);
    if (status) return "refused 0";
    const MeshbufInfo *info = meshbufGetInfo(model);
    size_t size;
    const void *indices = meshbufGetIndexData(model, &size);
    uint32_t hash = hashed(0, indices, size);
    for (int32_t image = 0; meshbufDecodeImage(model, image, 0, NULL, 0, &size) == MESHBUF_OK; image++) {
        void *rgba = calloc(size, 1);
        meshbufDecodeImage(model, image, 0, rgba, size, NULL);
        hash = hashed(hash, rgba, size);
        free(rgba);
    }

    double sum = 0;
    MeshbufSkinTargets targets = MESHBUF_SKIN_TARGETS_INIT;
    targets.vertexCapacity = info->vertexCount;
    targets.positions = calloc(info->vertexCount + 1, 3 * sizeof(float));
    meshbufCreatePose(model, &pose);
    meshbufSetCurrentAnimation(pose, (int32_t)info->animationCount - 1, 0);
    meshbufSetAnimationTime(pose, 0.3);
    meshbufSkin(pose, &targets);
    for (uint32_t i = 0; i < 3 * info->vertexCount; i++) sum += targets.positions[i] < 0 ? -targets.positions[i] : targets.positions[i];
    snprintf(text, sizeof text, "%u,%u,%u,%08x %.9g", (unsigned)info->vertexCount, (unsigned)info->imageCount,
             (unsigned)info->warningCount, (unsigned)hash, sum);
    free(targets.positions);
    meshbufFreePose(pose);
    meshbufFreeModel(model);
    return text;
}
