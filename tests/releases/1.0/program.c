/* A program written against 1.0, which calls every function. It must build and pass, unchanged,
 * with every later header and library. Usage: program FILES OUTPUT_FOLDER */
#include <math.h>
#include <string.h>

#include "../../../c-examples/offscreen.h"
#include "layout.h"

#define REQUIRE(condition) require(!!(condition), __LINE__, #condition)
#define OK(call) require((call) == MESHBUF_OK, __LINE__, #call)

enum { SIZE = 64, ROOM = 64 };

static const char *files, *output;

static void require(int holds, int line, const char *text) {
    if (!holds) printf("line %d: %s: %s\n", line, text, meshbufGetErrorMessage()), exit(1);
}

static int near(float a, float b) { return fabsf(a - b) < 1e-4f; }
static int same(const char *a, const char *b) { return a && strcmp(a, b) == 0; }

static const char *within(const char *folder, const char *name) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void *contents(const char *name, size_t *size) {
    FILE *file = fopen(within(files, name), "rb");
    void *bytes = malloc(1 << 16);
    REQUIRE(file && bytes);
    *size = fread(bytes, 1, 1 << 16, file);
    fclose(file);
    return bytes;
}

static MeshbufModel *load(const char *name) {
    MeshbufModel *model;
    OK(meshbufLoadFile(within(files, name), NULL, &model));
    return model;
}

static const char TRIANGLE[] = "v 0 0 0\nv 2 0 0\nv 0 3 0\nusemtl lost\nf 1 2 3\n";

static MeshbufStatus readTriangle(void *user, const char *path, const void **data, size_t *size) {
    *data = user, *size = sizeof TRIANGLE - 1;
    return same(path, "a.obj") ? MESHBUF_OK : MESHBUF_ERROR_NOT_FOUND;
}

static int32_t cancel(void *user, float fraction) { return !user && fraction <= 1; }
static void countRelease(void *user) { ++*(int *)user; }
static void countWarning(void *user, const char *text) { *(int *)user += *text != 0; }

static void loadFrom(MeshbufSource *source, const char *path, uint32_t triangles) {
    /* Of exactly this header's size, so that AddressSanitizer sees a library read past it. */
    MeshbufLoadOptions *options = (MeshbufLoadOptions *)calloc(1, sizeof *options);
    MeshbufModel *model;
    options->structSize = sizeof *options, options->source = source;
    OK(meshbufLoadFile(path, options, &model));
    meshbufFreeSource(source);
    REQUIRE(meshbufGetInfo(model)->triangleCount == triangles);
    meshbufFreeModel(model);
    free(options);
}

static void sources(void) {
    MeshbufFile file = {"a.obj", TRIANGLE, sizeof TRIANGLE - 1};
    MeshbufFileCallbacks callbacks = MESHBUF_FILE_CALLBACKS_INIT;
    MeshbufSource *source;
    size_t size;
    void *zip = contents("quad.zip", &size);
    OK(meshbufOpenArchive(zip, size, &source));
    free(zip);
    loadFrom(source, NULL, 2);
    OK(meshbufOpenSource(files, &source));
    loadFrom(source, "quad.obj", 2);
    OK(meshbufOpenFiles(&file, 1, &source));
    REQUIRE(same(meshbufGetSourceModel(source, 0), "a.obj") && !meshbufGetSourceModel(source, 1));
    loadFrom(source, "a.obj", 1);
    callbacks.user = (void *)TRIANGLE, callbacks.read = readTriangle;
    OK(meshbufOpenCallbacks(&callbacks, &source));
    loadFrom(source, "a.obj", 1);
}

static void buffers(void) {
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model;
    float normals[9];
    uint32_t indices[3];
    size_t bytes;
    options.name = "a.obj", options.flags = MESHBUF_LOAD_GENERATE_NORMALS, options.scale = 2;
    REQUIRE(meshbufLoadMemory("v 0 0 0\nf 1 2 3", 15, &options, &model) == MESHBUF_ERROR_MALFORMED);
    REQUIRE(!model && strstr(meshbufGetErrorMessage(), "a.obj:2: "));
    options.progress = cancel;
    REQUIRE(meshbufLoadMemory(TRIANGLE, strlen(TRIANGLE), &options, &model) == MESHBUF_ERROR_CANCELLED);
    options.progress = NULL;
    OK(meshbufLoadMemory(TRIANGLE, strlen(TRIANGLE), &options, &model));

    REQUIRE(meshbufGetInfo(model)->format == MESHBUF_FORMAT_OBJ && meshbufGetInfo(model)->boundsMax[1] == 6);
    REQUIRE(strstr(meshbufGetWarning(model, 0), "lost"));
    REQUIRE(meshbufGetBufMeta(model, MESHBUF_META_VERT_STRIDE, 1) == 24 && meshbufGetLayout(model)->stride == 24);
    REQUIRE(meshbufGetIndexType(model) == GL_UNSIGNED_SHORT);
    REQUIRE(meshbufGetDataType(MESHBUF_TYPE_INT8 | MESHBUF_TYPE_NORMALIZED) == GL_BYTE);
    REQUIRE(((const float *)meshbufGetVertexData(model, &bytes))[6] == 4 && bytes == 72);
    REQUIRE(((const uint16_t *)meshbufGetIndexData(model, &bytes))[2] == 2 && bytes == 6);
    REQUIRE(meshbufGetAttribute(model, 1) == meshbufFindAttribute(model, MESHBUF_VERT_NORM_ID));
    REQUIRE(meshbufGetAttribute(model, 1)->offset == 12 && meshbufGetAttribute(model, 1)->generated);
    REQUIRE(meshbufGetMesh(model, 0)->count == 3 && !meshbufGetMesh(model, 1));
    OK(meshbufDecodeAttribute(model, MESHBUF_VERT_NORM_ID, 3, normals, 9));
    OK(meshbufDecodeIndices(model, indices, 3));
    REQUIRE(normals[8] == 1 && indices[1] == 1);
    meshbufFreeModel(model);
}

static void materials(void) {
    MeshbufImage image = MESHBUF_IMAGE_INIT;
    MeshbufModel *model, *red;
    int releases = 0;
    size_t size;
    void *file = contents("quad-bc.mbuf", &size);
    OK(meshbufLoadBorrowed(file, size, countRelease, &releases, NULL, &model));
    int32_t diffuse = meshbufGetTexture(model, 0, MESHBUF_SLOT_DIFFUSE)->image;
    REQUIRE(same(meshbufGetMaterial(model, 0)->name, "m") && meshbufGetMaterial(model, 0)->shininess == 20);
    REQUIRE(meshbufGetImage(model, diffuse)->levelCount == 5);
    REQUIRE(meshbufGetImageLevel(model, diffuse, 4, &size) && size == 8);

    image.channels = 3, image.width = image.height = 1, image.data = "\xFF\0\0", image.size = 3;
    OK(meshbufReplaceTexture(model, 0, MESHBUF_SLOT_EMISSIVE, &image, &red));
    REQUIRE(meshbufGetImage(red, meshbufGetTexture(red, 0, MESHBUF_SLOT_EMISSIVE)->image)->size == 3);
    meshbufFreeModel(model);
    REQUIRE(releases == 0);
    meshbufFreeModel(red);
    REQUIRE(releases == 1);
    free(file);
}

static void baking(const MeshbufModel *rig) {
    MeshbufSaveOptions options = MESHBUF_SAVE_OPTIONS_INIT;
    MeshbufModel *ordered, *small, *again;
    int warnings = 0;
    OK(meshbufOptimize(rig, 1, &ordered));
    OK(meshbufQuantize(ordered, 0, 1, &small));
    REQUIRE(meshbufGetLayout(small)->stride < meshbufGetLayout(rig)->stride);
    options.warning = countWarning, options.warningUser = &warnings;
    OK(meshbufSave(small, within(output, "rig.mbuf"), &options));
    OK(meshbufLoadFile(within(output, "rig.mbuf"), NULL, &again));
    REQUIRE(!warnings && meshbufGetInfo(again)->jointCount == meshbufGetInfo(rig)->jointCount);
    OK(meshbufSave(small, within(output, "rig.obj"), &options));
    REQUIRE(warnings);
    meshbufFreeModel(ordered), meshbufFreeModel(small), meshbufFreeModel(again);
}

static void clips(const MeshbufModel *rig) {
    MeshbufModel *walker = load("flap.mm3d"), *both;
    MeshbufTransform motion;
    float weights[ROOM];
    int32_t hip = meshbufFindJoint(rig, "hip"), hand = meshbufFindJoint(rig, "hand");
    REQUIRE(same(meshbufGetJoint(rig, hand)->name, "hand") && meshbufFindJoint(rig, "tail") == -1);
    REQUIRE(meshbufGetAttachment(rig, meshbufFindAttachment(rig, "grip"))->joint == hand);
    REQUIRE(meshbufGetMorphTarget(rig, meshbufFindMorphTarget(rig, "blink"))->weight == 0.5f);
    REQUIRE(meshbufGetAnimation(rig, meshbufFindAnimation(rig, "linear"))->seconds == 2);
    REQUIRE(meshbufGetAnimationCount(rig, 0) == 3 && meshbufGetAnimationIndex(rig, MESHBUF_ANIM_BOTH) == 2);
    REQUIRE(meshbufGetAnim(rig, MESHBUF_ANIM_FRAME, 0) == 1 && meshbufGetAnimType(rig, 1) == MESHBUF_ANIM_FRAME);
    REQUIRE(same(meshbufGetMetadata(walker, 0)->key, "licence"));
    OK(meshbufGetBranchWeights(rig, hand, weights, ROOM));
    REQUIRE(weights[hand] == 1 && weights[hip] == 0);
    OK(meshbufGetRootMotion(rig, 2, hip, 0, 2, MESHBUF_PLAY_CLAMP, &motion));
    REQUIRE(near(motion.translation[0], 2) && near(motion.translation[1], -2));
    OK(meshbufAddAnimations(rig, rig, &both));
    REQUIRE(meshbufGetAnimationCount(both, MESHBUF_ANIM_SKELETAL) > 1);
    meshbufFreeModel(walker), meshbufFreeModel(both);
}

static void poses(const MeshbufModel *rig) {
    static const float MOVED[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 7, 0, 0, 1};
    MeshbufLayer layers[2] = {MESHBUF_LAYER_INIT, MESHBUF_LAYER_INIT};
    MeshbufSkinTargets targets = MESHBUF_SKIN_TARGETS_INIT;
    MeshbufTransform local;
    MeshbufPose *pose;
    float positions[3 * ROOM], low[3], high[3], weight = 0.75f;
    int32_t hip = meshbufFindJoint(rig, "hip");
    OK(meshbufCreatePose(rig, &pose));
    REQUIRE(near(meshbufGetJointMatrix(pose, hip)[12], 2));
    REQUIRE(near(meshbufGetAttachmentMatrix(pose, meshbufFindAttachment(rig, "grip"))[12], 3));
    OK(meshbufCrossFade(pose, 1, 0, 0.5));
    REQUIRE(meshbufGetCurrentAnimation(pose) == 1);
    OK(meshbufSetCurrentAnimation(pose, 2, MESHBUF_ANIM_BOTH));
    OK(meshbufSetPlayback(pose, MESHBUF_PLAY_CLAMP));
    OK(meshbufSetAnimationTime(pose, 9));
    REQUIRE(meshbufGetAnimationTime(pose) == 9 && near(meshbufGetJointMatrix(pose, hip)[12], 4));

    layers[0].animation = -1, layers[1].animation = 2, layers[1].seconds = 2;
    layers[0].weight = layers[1].weight = 1, layers[1].playback = MESHBUF_PLAY_CLAMP;
    OK(meshbufBlend(pose, layers, 2));
    OK(meshbufGetLocalTransforms(pose, hip, 1, &local));
    REQUIRE(near(meshbufGetJointMatrix(pose, hip)[12], 3));
    local.translation[0] *= 2;
    OK(meshbufSetLocalTransforms(pose, hip, 1, &local));
    REQUIRE(near(meshbufGetJointMatrix(pose, hip)[12], 6));
    OK(meshbufSetMorphWeights(pose, 1, 1, &weight));
    OK(meshbufSetJointMatrices(pose, hip, 1, MOVED));
    REQUIRE(meshbufGetMorphWeights(pose)[1] == weight && meshbufGetJointMatrix(pose, hip)[12] == 7);
    OK(meshbufSetPalette(pose, hip, 1, MOVED));
    REQUIRE(meshbufGetPalette(pose)[16 * hip + 12] == 7);

    targets.vertexCapacity = ROOM, targets.positions = positions;
    OK(meshbufSkin(pose, &targets));
    OK(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, low, high));
    float right = positions[0];
    for (uint32_t i = 0; i < meshbufGetInfo(rig)->vertexCount; i++) right = fmaxf(right, positions[3 * i]);
    REQUIRE(near(right, high[0]) && low[0] < right);
    meshbufFreePose(pose);
}

/* Counts the pixels that were drawn since the last call. */
static int drawn(void) {
    uint8_t pixels[SIZE * SIZE][4];
    int count = 0;
    glReadPixels(0, 0, SIZE, SIZE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int i = 0; i < SIZE * SIZE; i++) count += pixels[i][3] != 0;
    glClearColor(0, 0, 0, 0);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    return count;
}

static void previewing(MeshbufGl *gl, const MeshbufModel *rig) {
    MeshbufDrawOptions options = MESHBUF_DRAW_OPTIONS_INIT;
    const MeshbufInfo *info = meshbufGetInfo(rig);
    MeshbufGpuModel *gpu;
    float camera[16];
    OK(meshbufUpload(gl, rig, NULL, &gpu));
    OK(meshbufFrameBounds(info->boundsMin, info->boundsMax, info->upAxis, 1, 0.5f, 0.5f, camera));
    options.viewProjection = camera;
    OK(meshbufDraw(gpu, &options));
    int whole = drawn();
    OK(meshbufDrawMesh(gpu, 0, &options));
    int part = drawn();
    REQUIRE(0 < part && part < whole && !meshbufGetGpuWarning(gpu, 0));
    meshbufFreeGpuModel(gpu);
}

static void drawingByHand(MeshbufGl *gl) {
    MeshbufUploadOptions options = MESHBUF_UPLOAD_OPTIONS_INIT;
    MeshbufModel *model = load("quad.obj");
    MeshbufGpuModel *gpu;
    OK(meshbufUploadAndBind(gl, model, &options, &gpu));
    const MeshbufGpuInfo *info = meshbufGetGpuInfo(gpu);
    const MeshbufDrawRange *range = meshbufGetDrawRange(gpu, 0);
    REQUIRE(glIsBuffer(info->vertexBuffer) && meshbufGetGpuLayout(gpu)->stride == 32);
    REQUIRE(meshbufGetGpuAttribute(gpu, 1)->id == MESHBUF_VERT_TEX0_ID);
    GLuint grey = meshbufGetGlTexture(gpu, 0, MESHBUF_SLOT_DIFFUSE);
    OK(meshbufSetGlTexture(gpu, 0, MESHBUF_SLOT_EMISSIVE, grey));
    REQUIRE(glIsTexture(grey) && meshbufGetGlTexture(gpu, 0, MESHBUF_SLOT_EMISSIVE) == grey);

    GLuint program = offscreenProgram(meshbufGetGlsl(model), meshbufGetSkinningGlsl(gpu),
        "out vec3 color; void main() { color = meshbufSkinNormal(meshbufNormal());"
        "gl_Position = vec4(meshbufSkinPosition(meshbufPosition()), 2); }");
    OK(meshbufBindAttributes(gl, program, &options));
    glLinkProgram(program);
    OK(meshbufBind(gpu));
    OK(meshbufBindPose(gpu, NULL, program, 0));
    OK(meshbufBindRange(gpu, 0));
    glDrawElements(range->primitive, (GLsizei)range->count, info->indexType, NULL);
    REQUIRE(drawn() == SIZE * SIZE / 4 && glGetError() == GL_NO_ERROR);

    meshbufAbandonGl(gl);
    REQUIRE(meshbufBind(gpu) == MESHBUF_ERROR_NO_CONTEXT);
    meshbufFreeGpuModel(gpu), meshbufFreeModel(model);
}

int main(int argc, char **argv) {
    MeshbufGlOptions options = MESHBUF_GL_OPTIONS_INIT;
    MeshbufGl *gl;
    REQUIRE(argc == 3 && meshbufGetVersion() >= MESHBUF_VERSION_NUMBER);
    files = argv[1], output = argv[2];
    MeshbufModel *rig = load("rig.mbuf");
    sources(), buffers(), materials(), baking(rig), clips(rig), poses(rig);

    meshbufFreeGl(offscreenOpen(SIZE, SIZE));
    drawn();
    OK(meshbufCreateGl((MeshbufGetProcAddress)eglGetProcAddress, &options, &gl));
    previewing(gl, rig), drawingByHand(gl);
    meshbufFreeGl(gl), meshbufFreeModel(rig);
    return 0;
}
