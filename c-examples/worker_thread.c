/* Loads on a worker thread while frames go on. Only the upload needs the GL thread. */
#include <pthread.h>

#include "offscreen.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static float progress;
static MeshbufModel *loaded;

static int32_t report(void *user, float fraction) {
    (void)user;
    pthread_mutex_lock(&lock);
    progress = fraction;
    pthread_mutex_unlock(&lock);
    return 0; /* Anything else cancels the load. */
}

static void *work(void *path) {
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model;
    options.progress = report;
    options.threads = 1;
    check(meshbufLoadFile(path, &options, &model)); /* Each thread has its own error message. */
    pthread_mutex_lock(&lock);
    loaded = model;
    pthread_mutex_unlock(&lock);
    return NULL;
}

int main(int argc, char **argv) {
    pthread_t worker;
    usage(argc == 3 && !pthread_create(&worker, NULL, work, argv[1]), "worker_thread MODEL PICTURE.png");
    MeshbufGl *gl = offscreenOpen(800, 600);

    MeshbufModel *model = NULL;
    while (!model) {
        pthread_mutex_lock(&lock);
        glClearColor(0.30f * progress, 0.38f * progress, 0.49f * progress, 1); /* The loading screen. */
        model = loaded;
        pthread_mutex_unlock(&lock);
        glClear(GL_COLOR_BUFFER_BIT);
        glFinish();
    }
    pthread_join(worker, NULL);

    MeshbufGpuModel *gpu;
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufDraw(gpu, NULL));
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
