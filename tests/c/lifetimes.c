/* What a long-running host does to the library. Usage: lifetimes orders|threads|cycles MODEL */
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <string.h>

#include "../../c-examples/offscreen.h"

enum { SOURCE, MODEL, POSE, CONTEXT, GPU, HANDLES, THREADS = 8 };

static void require(int condition, const char *what) {
    if (!condition) puts(what), exit(1);
}

static void create(const char *path, void **all) {
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    check(meshbufOpenSource("/", (MeshbufSource **)&all[SOURCE]));
    options.source = all[SOURCE];
    check(meshbufLoadFile(path + 1, &options, (MeshbufModel **)&all[MODEL]));
    check(meshbufCreatePose(all[MODEL], (MeshbufPose **)&all[POSE]));
    check(meshbufCreateGl((MeshbufGetProcAddress)eglGetProcAddress, NULL, (MeshbufGl **)&all[CONTEXT]));
    check(meshbufUpload(all[CONTEXT], all[MODEL], NULL, (MeshbufGpuModel **)&all[GPU]));
}

/* After each handle is freed, those that are left must still work. */
static void freeInEveryOrder(const char *path) {
    for (int order = 0; order < 120; order++) {
        void *all[HANDLES];
        create(path, all);
        for (int left = HANDLES, code = order; left > 0; code /= left--) {
            int chosen = 0;
            for (int skipped = code % left; !all[chosen] || skipped--;) chosen++;
            if (chosen == SOURCE) meshbufFreeSource(all[chosen]);
            if (chosen == MODEL) meshbufFreeModel(all[chosen]);
            if (chosen == POSE) meshbufFreePose(all[chosen]);
            if (chosen == CONTEXT) meshbufFreeGl(all[chosen]);
            if (chosen == GPU) meshbufFreeGpuModel(all[chosen]);
            all[chosen] = NULL;
            if (all[MODEL]) require(strlen(meshbufGetGlsl(all[MODEL])) > 0, "no GLSL");
            if (all[POSE]) check(meshbufSetCurrentAnimation(all[POSE], 0, 0));
            if (all[GPU]) check(meshbufBind(all[GPU]));
        }
    }
}

typedef struct {
    const MeshbufModel *model;
    float bounds[6];
} Worker;

static void *animate(void *argument) {
    Worker *worker = argument;
    for (int round = 0; round < 50; round++) {
        MeshbufModel *ordered;
        MeshbufPose *pose;
        check(meshbufCreatePose(worker->model, &pose));
        check(meshbufOptimize(worker->model, 1, &ordered));
        check(meshbufSetCurrentAnimation(pose, 0, 0));
        check(meshbufSetAnimationTime(pose, 0.3));
        check(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, worker->bounds, worker->bounds + 3));
        meshbufFreeModel(ordered);
        meshbufFreePose(pose);
    }
    return NULL;
}

static void shareAmongThreads(const char *path) {
    MeshbufModel *model;
    pthread_t threads[THREADS];
    Worker workers[THREADS];
    check(meshbufLoadFile(path, NULL, &model));
    for (int i = 0; i < THREADS; i++) {
        workers[i].model = model;
        require(!pthread_create(&threads[i], NULL, animate, &workers[i]), "no thread");
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        require(!memcmp(workers[0].bounds, workers[i].bounds, sizeof workers->bounds), "threads disagree");
    }
    meshbufFreeModel(model);
}

static int countGlObjects(void) {
    int count = 0;
    for (GLuint name = 1; name < 100000; name++) {
        count += glIsBuffer(name) + glIsTexture(name) + glIsVertexArray(name) + glIsProgram(name);
    }
    return count;
}

static void cycle(const char *path, MeshbufGl *gl) {
    size_t bytes = 0;
    int objects = 0;
    for (int round = 0; round < 10000; round++) {
        MeshbufModel *model;
        MeshbufGpuModel *gpu;
        if (round == 1000) glFinish(), objects = countGlObjects(), bytes = mallinfo2().uordblks;
        check(meshbufLoadFile(path, NULL, &model));
        check(meshbufUpload(gl, model, NULL, &gpu));
        meshbufFreeModel(model);
        meshbufFreeGpuModel(gpu);
    }
    glFinish();
    require(countGlObjects() == objects, "GL objects leaked");
    require(mallinfo2().uordblks < bytes + 9000 * 8, "memory leaked");
}

int main(int argc, char **argv) {
    usage(argc == 3 && argv[2][0] == '/', "lifetimes orders|threads|cycles /PATH/TO/MODEL");
    if (strcmp(argv[1], "threads") == 0) return shareAmongThreads(argv[2]), 0;
    MeshbufGl *gl = offscreenOpen(8, 8);
    if (strcmp(argv[1], "orders") == 0) freeInEveryOrder(argv[2]);
    else cycle(argv[2], gl);
    require(glGetError() == GL_NO_ERROR, "GL error");
    meshbufFreeGl(gl);
    return 0;
}
