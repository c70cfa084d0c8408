/* Runs every call that needs no GL context on a thread with the least stack that the header asks
 * for. Usage: small_stack MODEL... It saves to the current folder, and prints how many loaded. */
#define _GNU_SOURCE
#include <meshbuf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { STACK_BYTES = 128 << 10 };

static void require(MeshbufStatus status) {
    if (status) puts(meshbufGetErrorMessage()), exit(1);
}

static void play(const MeshbufModel *model) {
    MeshbufPose *pose = NULL;
    MeshbufSkinTargets targets = MESHBUF_SKIN_TARGETS_INIT;
    float min[3], max[3];
    require(meshbufCreatePose(model, &pose));
    if (meshbufGetAnimation(model, 0)) require(meshbufSetCurrentAnimation(pose, 0, 0));
    require(meshbufSetAnimationTime(pose, 0.3));
    require(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, min, max));
    targets.vertexCapacity = meshbufGetInfo(model)->vertexCount;
    targets.positions = malloc(12 * (size_t)targets.vertexCapacity + 12);
    require(meshbufSkin(pose, &targets));
    free(targets.positions);
    meshbufFreePose(pose);
}

static void *use(void *path) {
    const char *outputs[] = {"out.glb", "out.mbuf", "out.mm3d", "out.obj"};
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model = NULL, *optimized = NULL, *baked = NULL;
    options.flags = MESHBUF_LOAD_GENERATE_TANGENTS;
    options.threads = 1;
    if (meshbufLoadFile(path, &options, &model)) return NULL;
    play(model);
    require(meshbufOptimize(model, 1, &optimized));
    require(meshbufQuantize(optimized, 0, 1, &baked));
    for (int i = 0; i < 4; i++) meshbufSave(baked, outputs[i], NULL);
    meshbufFreeModel(model), meshbufFreeModel(optimized), meshbufFreeModel(baked);
    return path;
}

int main(int argc, char **argv) {
    pthread_attr_t attributes;
    int loaded = 0;
    if (pthread_attr_init(&attributes) || pthread_attr_setstacksize(&attributes, STACK_BYTES)) return 2;
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        void *result;
        fprintf(stderr, "%s\n", argv[i]);
        if (pthread_create(&thread, &attributes, use, argv[i]) || pthread_join(thread, &result)) return 2;
        loaded += result != NULL;
    }
    printf("%d\n", loaded);
    return 0;
}
