/* The viewer of `make web`. This file loads and draws; page.js has the controls, and calls the
 * functions that are marked EMSCRIPTEN_KEEPALIVE. */
#include <GLES2/gl2.h>
#include <emscripten.h>
#include <emscripten/html5.h>
#include <meshbuf.h>
#include <stdio.h>

#define CANVAS "#view"

static struct {
    EMSCRIPTEN_WEBGL_CONTEXT_HANDLE context;
    int webglVersion;
    MeshbufGl *gl;
    MeshbufSource *source;
    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufPose *pose;
    float yaw, pitch, zoom;
    int isPaused;
    double lastSeconds;
} view;

/* Gives the page a line of text. `kind` says where it goes. */
EM_JS(void, tell, (const char *kind, const char *text), { Module.tell(UTF8ToString(kind), UTF8ToString(text)); })

static int failed(MeshbufStatus status) {
    if (status != MESHBUF_OK) tell("error", meshbufGetErrorMessage());
    return status != MESHBUF_OK;
}

static void tellCount(const char *name, uint32_t count) {
    char line[64];
    snprintf(line, sizeof line, "%s=%u", name, (unsigned)count);
    if (count > 0) tell("count", line);
}

static void describeModel(void) {
    const MeshbufInfo *info = meshbufGetInfo(view.model);
    tellCount("Vertices", info->vertexCount);
    tellCount("Triangles", info->triangleCount);
    tellCount("Lines", info->lineCount);
    tellCount("Points", info->pointCount);
    tellCount("Meshes", info->meshCount);
    tellCount("Materials", info->materialCount);
    tellCount("Images", info->imageCount);
    tellCount("Joints", info->jointCount);
    tellCount("Morph targets", info->morphTargetCount);
    tellCount("Clips", info->animationCount);
    for (uint32_t i = 0; i < info->animationCount; i++) tell("clip", meshbufGetAnimation(view.model, (int32_t)i)->name);
    for (uint32_t i = 0; i < info->warningCount; i++) tell("warning", meshbufGetWarning(view.model, i));
    for (uint32_t i = 0; meshbufGetGpuWarning(view.gpu, i); i++) tell("warning", meshbufGetGpuWarning(view.gpu, i));
}

static void upload(void) {
    if (view.gl && view.model) failed(meshbufUpload(view.gl, view.model, NULL, &view.gpu));
}

/* Takes WebGL 2 if the browser has it and it is wanted, and otherwise WebGL 1. */
static void openContext(void) {
    EmscriptenWebGLContextAttributes attributes;
    emscripten_webgl_init_context_attributes(&attributes);
    attributes.alpha = false;
    view.context = 0;
    for (int version = view.webglVersion; version >= 1 && !view.context; version--) {
        attributes.majorVersion = version;
        view.context = emscripten_webgl_create_context(CANVAS, &attributes);
    }
    if (!view.context) {
        tell("error", "This browser has no WebGL, so models load but are not drawn.");
        return;
    }
    emscripten_webgl_make_context_current(view.context);
    tell("context", attributes.majorVersion == 2 ? "WebGL 2" : "WebGL 1");
    failed(meshbufCreateGl(emscripten_webgl_get_proc_address, NULL, &view.gl));
}

/* The model stays in memory, to be uploaded again. Returning true asks the browser for a new context. */
static bool onContextLost(int type, const void *event, void *user) {
    (void)type, (void)event, (void)user;
    meshbufAbandonGl(view.gl);
    meshbufFreeGpuModel(view.gpu);
    meshbufFreeGl(view.gl);
    view.gpu = NULL, view.gl = NULL;
    tell("context", "The browser has taken the WebGL context away");
    return true;
}

static bool onContextRestored(int type, const void *event, void *user);

/* Destroying a context removes the callbacks of its canvas, so each new context needs them again. */
static void openWatchedContext(void) {
    openContext();
    emscripten_set_webglcontextlost_callback(CANVAS, NULL, false, onContextLost);
    emscripten_set_webglcontextrestored_callback(CANVAS, NULL, false, onContextRestored);
}

/* A restored context has its extensions off. Emscripten turns them on when it creates one. */
static bool onContextRestored(int type, const void *event, void *user) {
    (void)type, (void)event, (void)user;
    emscripten_webgl_destroy_context(view.context);
    openWatchedContext();
    upload();
    return true;
}

/* The camera follows the pose's bounds, so that a clip which travels stays in view. */
static MeshbufStatus drawModel(float aspect) {
    const MeshbufInfo *info = meshbufGetInfo(view.model);
    float low[3], high[3], camera[16];
    MeshbufStatus status = meshbufGetPoseBounds(view.pose, MESHBUF_BOUNDS_LOOSE, low, high);
    if (status != MESHBUF_OK) return status;
    for (int axis = 0; axis < 3; axis++) {
        if (info->shownMin[axis] < low[axis]) low[axis] = info->shownMin[axis];
        if (info->shownMax[axis] > high[axis]) high[axis] = info->shownMax[axis];
    }
    status = meshbufFrameBounds(low, high, info->upAxis, aspect, view.yaw, view.pitch, camera);
    if (status != MESHBUF_OK) return status;
    for (int at = 0; at < 16; at += 4) camera[at] *= view.zoom, camera[at + 1] *= view.zoom;

    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.pose = view.pose;
    return meshbufDraw(view.gpu, &draw);
}

static void drawFrame(void) {
    double seconds = emscripten_get_now() / 1000, elapsed = view.isPaused ? 0 : seconds - view.lastSeconds;
    int width, height;
    view.lastSeconds = seconds;
    emscripten_get_canvas_element_size(CANVAS, &width, &height);
    if (!view.gl || height == 0) return;
    glViewport(0, 0, width, height);
    glClearColor(0.30f, 0.38f, 0.49f, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    if (!view.gpu) return;

    meshbufSetAnimationTime(view.pose, meshbufGetAnimationTime(view.pose) + elapsed);
    MeshbufStatus status = drawModel((float)width / (float)height);
    /* A context may be lost a frame before its event comes. Any other failure would repeat forever. */
    if (status != MESHBUF_ERROR_NO_CONTEXT && failed(status)) {
        meshbufFreeGpuModel(view.gpu);
        view.gpu = NULL;
    }
}

EMSCRIPTEN_KEEPALIVE void viewerStart(int webglVersion) {
    view.webglVersion = webglVersion;
    openWatchedContext();
    emscripten_set_main_loop(drawFrame, 0, false);
}

/* Opens a folder or a zip of Emscripten's file system, and tells the page of the models in it. */
EMSCRIPTEN_KEEPALIVE int viewerOpenSource(const char *path) {
    meshbufFreeSource(view.source);
    if (failed(meshbufOpenSource(path, &view.source))) return 0;
    for (uint32_t i = 0; meshbufGetSourceModel(view.source, i); i++) tell("model", meshbufGetSourceModel(view.source, i));
    return 1;
}

EMSCRIPTEN_KEEPALIVE void viewerCloseModel(void) {
    meshbufFreePose(view.pose);
    meshbufFreeGpuModel(view.gpu);
    meshbufFreeModel(view.model);
    view.pose = NULL, view.gpu = NULL, view.model = NULL;
}

/* A file of clips alone joins the model on show. Returns the clip to play first, or -1. */
EMSCRIPTEN_KEEPALIVE int viewerOpenModel(const char *name) {
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model, *clips = NULL;
    options.source = view.source;
    int hasFailed = failed(meshbufLoadFile(name, &options, &model));
    const MeshbufInfo *info = meshbufGetInfo(model);
    if (!hasFailed && view.model && info->meshCount == 0 && info->animationCount > 0) {
        clips = model;
        hasFailed = failed(meshbufAddAnimations(view.model, clips, &model));
    }
    int isJoined = clips != NULL;
    meshbufFreeModel(clips);
    viewerCloseModel();
    view.model = model;
    if (hasFailed || failed(meshbufCreatePose(view.model, &view.pose))) {
        viewerCloseModel();
        return -1;
    }
    meshbufSetPlayback(view.pose, MESHBUF_PLAY_LOOP);
    view.yaw = 0.6f, view.pitch = 0.3f, view.zoom = 1;
    upload();
    describeModel();
    int clipCount = (int)meshbufGetInfo(view.model)->animationCount;
    return isJoined || clipCount == 0 ? clipCount - 1 : 0;
}

/* -1 is the rest pose. */
EMSCRIPTEN_KEEPALIVE void viewerPlay(int clip) {
    if (view.pose) failed(meshbufCrossFade(view.pose, clip, MESHBUF_ANIM_BOTH, view.isPaused ? 0 : 0.2));
}

EMSCRIPTEN_KEEPALIVE void viewerPause(int isPaused) { view.isPaused = isPaused; }

static float clamp(float value, float low, float high) { return value < low ? low : value > high ? high : value; }

/* Turns the camera by two angles in radians, and multiplies its zoom. */
EMSCRIPTEN_KEEPALIVE void viewerOrbit(float yaw, float pitch, float zoom) {
    view.yaw += yaw;
    view.pitch = clamp(view.pitch + pitch, -1.5f, 1.5f);
    view.zoom = clamp(view.zoom * zoom, 0.2f, 50);
}
