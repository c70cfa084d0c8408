/* What can be tried on any platform without GL. It prints figures that must be the same on all.
 * Usage: portable FOLDER_TO_WRITE_IN MODEL... */
#include <meshbuf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define GL_CALL __stdcall
#else
#define GL_CALL
#endif

#define REQUIRE(condition)                                                           \
    if (!(condition)) {                                                              \
        printf("line %d: %s: %s\n", __LINE__, #condition, meshbufGetErrorMessage()); \
        exit(1);                                                                     \
    }

/* The sum of all posed coordinates, by the last clip. */
static double posedSum(const MeshbufModel *model) {
    const MeshbufInfo *info = meshbufGetInfo(model);
    MeshbufSkinTargets targets = MESHBUF_SKIN_TARGETS_INIT;
    MeshbufPose *pose = NULL;
    double sum = 0;
    targets.vertexCapacity = info->vertexCount;
    targets.positions = calloc(info->vertexCount, 3 * sizeof(float));
    REQUIRE(!meshbufCreatePose(model, &pose));
    REQUIRE(!meshbufSetCurrentAnimation(pose, (int32_t)info->animationCount - 1, 0));
    REQUIRE(!meshbufSetAnimationTime(pose, 0.37) && !meshbufSkin(pose, &targets));
    for (uint32_t i = 0; i < 3 * info->vertexCount; i++) sum += targets.positions[i];
    free(targets.positions);
    meshbufFreePose(pose);
    return sum;
}

/* Bakes to a name that is not ASCII, and writes an OBJ that has to find its images by such names. */
static void tryModel(const char *path, const char *folder) {
    const char *endings[] = {"mbuf", "obj", "glb"};
    MeshbufModel *model = NULL, *ordered = NULL, *back = NULL;
    char name[1024];
    REQUIRE(!meshbufLoadFile(path, NULL, &model) && !meshbufOptimize(model, 2, &ordered));
    const MeshbufInfo *info = meshbufGetInfo(ordered);
    printf("%s: %u vertices, %u images, sum %.2f\n", path, (unsigned)info->vertexCount,
           (unsigned)info->imageCount, posedSum(model));
    for (int i = 0; i < 3; i++) {
        snprintf(name, sizeof name, "%s/größe 模型.%s", folder, endings[i]);
        REQUIRE(!meshbufSave(ordered, name, NULL) && !meshbufLoadFile(name, NULL, &back));
        REQUIRE(meshbufGetInfo(back)->triangleCount == info->triangleCount);
        REQUIRE(meshbufGetInfo(back)->imageCount == info->imageCount);
        REQUIRE(i > 0 || posedSum(back) == posedSum(ordered));
        meshbufFreeModel(back);
    }
    meshbufFreeModel(model);
    meshbufFreeModel(ordered);
}

/* Large enough to be parsed on threads. */
static void tryThreads(void) {
    enum { COUNT = 100000 };
    char *text = malloc(64 * COUNT), *end = text;
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model = NULL;
    for (int i = 0; i < COUNT; i++) end += sprintf(end, "v %d.25 0.5 -1e-1\nv 0 %d 1\nf 1 -2 -1\n", i, i);
    options.threads = 3;
    REQUIRE(!meshbufLoadMemory(text, (size_t)(end - text), &options, &model));
    printf("threads: %u triangles, sum %.2f\n", (unsigned)meshbufGetInfo(model)->triangleCount, posedSum(model));
    meshbufFreeModel(model);
    free(text);
}

/* The loader has C's calling convention, and the functions that it returns have GL's. */
static const char *GL_CALL getString(unsigned name) { return name == 0x1F02 ? "1.4 old" : NULL; }

static void *loader(const char *name) {
    const char *(GL_CALL * function)(unsigned) = getString;
    void *address = NULL;
    memcpy(&address, &function, sizeof address);
    return strncmp(name, "glGet", 5) == 0 ? address : NULL;
}

int main(int argc, char **argv) {
    MeshbufModel *model = NULL;
    MeshbufGl *gl = NULL;
    REQUIRE(argc > 2 && meshbufGetVersion() == MESHBUF_VERSION_NUMBER);
    for (int i = 2; i < argc; i++) tryModel(argv[i], argv[1]);
    tryThreads();
    REQUIRE(meshbufLoadFile("kein größeres.obj", NULL, &model) == MESHBUF_ERROR_NOT_FOUND);
    puts(meshbufGetErrorMessage());
    REQUIRE(meshbufCreateGl(loader, NULL, &gl) == MESHBUF_ERROR_UNSUPPORTED);
    REQUIRE(strstr(meshbufGetErrorMessage(), "\"1.4 old\""));
    return 0;
}
