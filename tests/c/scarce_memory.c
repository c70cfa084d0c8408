/* Loads a model again and again while large allocations fail; glibc only.
 * Usage: scarce_memory each|capped|later|limited FLAGS MODEL
 * "each" fails the first large allocation, then the second, and so on. "capped" fails those that
 * would pass a cap, which rises until the model loads. "later" does that to each call that takes
 * the model, and saves to the current folder. These print the refusals and the peak.
 * "limited" raises maxMemory until the model loads, and prints that limit and the peak under it. */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <meshbuf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE = 256 << 10 };

void *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void __libc_free(void *);

static long long held, peak, cap = -1, countdown = -1;

static int fails(size_t size, size_t freed) {
    if (size <= LARGE || size <= freed) return 0;
    return countdown-- == 0 || (cap >= 0 && held + (long long)(size - freed) > cap);
}

static void *counted(void *block, size_t freed) {
    if (block) held += (long long)malloc_usable_size(block) - (long long)freed;
    if (held > peak) peak = held;
    return block;
}

void *realloc(void *old, size_t size) {
    size_t before = malloc_usable_size(old);
    return fails(size, before) ? NULL : counted(__libc_realloc(old, size), before);
}

void *malloc(size_t size) { return fails(size, 0) ? NULL : counted(__libc_realloc(NULL, size), 0); }

void *calloc(size_t count, size_t size) {
    return fails(count * size, 0) ? NULL : counted(__libc_calloc(count, size), 0);
}

int posix_memalign(void **out, size_t alignment, size_t size) {
    *out = fails(size, 0) ? NULL : counted(__libc_memalign(alignment, size), 0);
    return *out ? 0 : ENOMEM;
}

void free(void *block) {
    held -= (long long)malloc_usable_size(block);
    __libc_free(block);
}

static MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
static const char *path;
static MeshbufModel *loaded;
static int refusals;

static MeshbufModel *made, *withLevels;
static MeshbufPose *madePose, *firstPose;
/* Room for the result of any call that writes to the caller's memory. */
static float room[4 << 20];

static int32_t discard(void *user, const char *name, const void *data, size_t size) {
    (void)user, (void)name, (void)data, (void)size;
    return 0;
}

static MeshbufStatus load(void) { return meshbufLoadFile(path, &options, &made); }
static MeshbufStatus pose(void) { return meshbufCreatePose(loaded, &madePose); }
static MeshbufStatus optimize(void) { return meshbufOptimize(loaded, 1, &made); }
static MeshbufStatus quantize(void) { return meshbufQuantize(loaded, 0, 1, &made); }
static MeshbufStatus saveBaked(void) { return meshbufSave(loaded, "out.mbuf", NULL); }
static MeshbufStatus saveGltf(void) { return meshbufSave(loaded, "out.glb", NULL); }
static MeshbufStatus saveMm3d(void) { return meshbufSave(loaded, "out.mm3d", NULL); }
static MeshbufStatus saveObj(void) { return meshbufSave(loaded, "out.obj", NULL); }
static MeshbufStatus savePly(void) { return meshbufSave(loaded, "out.ply", NULL); }
static MeshbufStatus saveStl(void) { return meshbufSave(loaded, "out.stl", NULL); }
static MeshbufStatus reduceKeys(void) { return meshbufReduceKeys(loaded, 0, 1, &made); }
static MeshbufStatus generateLods(void) { return meshbufGenerateLods(loaded, 1, 1, &made); }
static MeshbufStatus extractLod(void) { return meshbufExtractLod(withLevels, 1, &made); }
static MeshbufStatus transcode(void) { return meshbufTranscodeImages(loaded, NULL, 0, 1, &made); }

static MeshbufStatus copyPose(void) {
    MeshbufStatus status = pose();
    return status ? status : meshbufCopyPose(madePose, firstPose);
}

static MeshbufStatus join(void) {
    if (!meshbufGetInfo(loaded)->animationCount) return MESHBUF_OK;
    return meshbufJoinAnimations(loaded, loaded, NULL, &made);
}

static MeshbufStatus quantizeWithin(void) {
    const MeshbufInfo *info = meshbufGetInfo(loaded);
    return meshbufQuantizeWithin(loaded, info->boundsMin, info->boundsMax, 0, 1, &made);
}

static MeshbufStatus saveCompressed(void) {
    MeshbufSaveOptions save = MESHBUF_SAVE_OPTIONS_INIT;
    save.flags = MESHBUF_SAVE_COMPRESSED;
    MeshbufStatus status = meshbufSaveMemory(loaded, "out.mbuf", &save, discard, NULL);
    save.flags |= MESHBUF_SAVE_QUANTIZED;
    return status ? status : meshbufSaveMemory(loaded, "out.glb", &save, discard, NULL);
}

static MeshbufStatus takeData(void) {
    const MeshbufInfo *info = meshbufGetInfo(loaded);
    const MeshbufTrack *track;
    MeshbufStatus status = MESHBUF_OK;
    if (info->imageCount) status = meshbufDecodeImage(loaded, 0, MESHBUF_MIPS_COLOR, room, sizeof room, NULL);
    if (!status && info->morphTargetCount) {
        status = meshbufGetMorphOffsets(loaded, 0, MESHBUF_VERT_POSN_ID, room, sizeof room / sizeof *room);
    }
    return status || !info->animationCount ? status : meshbufGetTrack(loaded, 0, 0, &track);
}

/* Writes the positions, and makes a model from them and the indices. */
static MeshbufStatus recreate(void) {
    const MeshbufInfo *info = meshbufGetInfo(loaded);
    MeshbufVertexField field = MESHBUF_VERTEX_FIELD_INIT;
    MeshbufArray array = MESHBUF_ARRAY_INIT;
    MeshbufModelData data = MESHBUF_MODEL_DATA_INIT;
    field.components = array.components = 3;
    array.data = room, array.size = sizeof room;
    data.vertexCount = info->vertexCount, data.arrays = &array, data.arrayCount = 1;
    data.indices = meshbufGetIndexData(loaded, NULL), data.indexCount = info->indexCount;
    data.indexType = info->indexSize == 2 ? MESHBUF_TYPE_UINT16 : MESHBUF_TYPE_UINT32;
    MeshbufStatus status = meshbufWriteVertices(loaded, &field, 1, 3 * sizeof *room, room, sizeof room);
    return status ? status : meshbufCreateModel(&data, &options, &made);
}

typedef MeshbufStatus (*Call)(void);

static const Call LATER[] = {
    pose, optimize, quantize, join, saveBaked, saveGltf, saveMm3d, saveObj, savePly, saveStl,
    copyPose, recreate, quantizeWithin, saveCompressed, reduceKeys, takeData, transcode, generateLods, extractLod,
};

static MeshbufStatus call(Call which) {
    MeshbufStatus status = which();
    if (which == load && meshbufGetWarning(made, 0)) puts(meshbufGetWarning(made, 0)), exit(1);
    meshbufFreeModel(made), made = NULL;
    meshbufFreePose(madePose), madePose = NULL;
    return status;
}

/* Returns the peak of the try that works. */
static long long starve(Call which, int isCapped) {
    for (long long step = 0, spare = LARGE;; step++, spare += spare / 8) {
        long long before = peak = held;
        cap = isCapped ? held + spare : -1;
        countdown = isCapped ? -1 : step;
        MeshbufStatus status = call(which);
        int isDone = isCapped ? status == MESHBUF_OK : countdown >= 0;
        cap = countdown = -1;
        if (status && status != MESHBUF_ERROR_OUT_OF_MEMORY) puts(meshbufGetErrorMessage()), exit(1);
        refusals += status != MESHBUF_OK;
        /* The model keeps what its first pose prepares, and the tracks that were asked for. */
        if (which != pose && which != takeData && held - before > 4096) puts("memory leaked"), exit(1);
        if (isDone) return peak - before;
    }
}

static int find_least_limit(void) {
    for (options.maxMemory = 4096;; options.maxMemory += options.maxMemory / 16) {
        long long before = peak = held;
        MeshbufStatus status = meshbufLoadFile(path, &options, &loaded);
        if (status == MESHBUF_ERROR_TOO_LARGE) continue;
        printf("%lld %lld %s\n", (long long)options.maxMemory, peak - before, status ? meshbufGetErrorMessage() : "");
        return status != MESHBUF_OK;
    }
}

int main(int argc, char **argv) {
    long long most = 0;
    if (argc != 4) return 2;
    options.threads = 1;
    options.flags = (uint32_t)atoi(argv[2]);
    path = argv[3];
    if (strcmp(argv[1], "limited") == 0) return find_least_limit();
    if (strcmp(argv[1], "later") != 0) most = starve(load, strcmp(argv[1], "capped") == 0);
    else if (meshbufLoadFile(path, &options, &loaded)) return 1;
    for (size_t at = 0; loaded && at < sizeof LATER / sizeof *LATER; at++) {
        if (LATER[at] == copyPose && meshbufCreatePose(loaded, &firstPose)) return 1;
        if (LATER[at] == extractLod && meshbufGenerateLods(loaded, 1, 1, &withLevels)) return 1;
        most = starve(LATER[at], 1);
    }
    printf("%d %lld\n", refusals, most);
    return 0;
}
