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

enum { LOAD, POSE, OPTIMIZE, QUANTIZE, ADD_ANIMATIONS, SAVE, CALLS = SAVE + 4 };

static MeshbufStatus call(int which) {
    const char *outputs[] = {"out.mbuf", "out.glb", "out.mm3d", "out.obj"};
    MeshbufModel *made = NULL;
    MeshbufPose *pose = NULL;
    MeshbufStatus status = which == LOAD        ? meshbufLoadFile(path, &options, &made)
                           : which == POSE      ? meshbufCreatePose(loaded, &pose)
                           : which == OPTIMIZE  ? meshbufOptimize(loaded, 1, &made)
                           : which == QUANTIZE  ? meshbufQuantize(loaded, 0, 1, &made)
                           : which == ADD_ANIMATIONS ? meshbufAddAnimations(loaded, loaded, &made)
                                                : meshbufSave(loaded, outputs[which - SAVE], NULL);
    if (which == LOAD && meshbufGetWarning(made, 0)) puts(meshbufGetWarning(made, 0)), exit(1);
    meshbufFreeModel(made);
    meshbufFreePose(pose);
    return status;
}

/* Returns the peak of the try that works. */
static long long starve(int which, int isCapped) {
    for (long long step = 0, room = LARGE;; step++, room += room / 8) {
        long long before = peak = held;
        cap = isCapped ? held + room : -1;
        countdown = isCapped ? -1 : step;
        MeshbufStatus status = call(which);
        int isDone = isCapped ? status == MESHBUF_OK : countdown >= 0;
        cap = countdown = -1;
        if (status && status != MESHBUF_ERROR_OUT_OF_MEMORY) puts(meshbufGetErrorMessage()), exit(1);
        refusals += status != MESHBUF_OK;
        /* The model keeps what its first pose prepares. */
        if (which != POSE && held - before > 4096) puts("memory leaked"), exit(1);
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
    if (strcmp(argv[1], "later") != 0) most = starve(LOAD, strcmp(argv[1], "capped") == 0);
    else if (meshbufLoadFile(path, &options, &loaded)) return 1;
    for (int which = POSE; loaded && which < CALLS; which++) {
        if (which != ADD_ANIMATIONS || meshbufGetAnimationCount(loaded, MESHBUF_ANIM_BOTH)) most = starve(which, 1);
    }
    printf("%d %lld\n", refusals, most);
    return 0;
}
