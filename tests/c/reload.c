/* Loads and unloads the library, as a host of plug-ins does. Usage: reload LIBRARY LARGE_MODEL */
#include <dlfcn.h>
#include <meshbuf.h>
#include <pthread.h>
#include <string.h>

static void *library;

static void *use(void *path) {
    MeshbufStatus (*load)(const char *, const MeshbufLoadOptions *, MeshbufModel **);
    void (*release)(MeshbufModel *);
    void *addresses[] = {dlsym(library, "meshbufLoadFile"), dlsym(library, "meshbufFreeModel")};
    MeshbufModel *model;
    memcpy(&load, &addresses[0], sizeof load);
    memcpy(&release, &addresses[1], sizeof release);
    if (load("absent.obj", NULL, &model) == MESHBUF_OK || load(path, NULL, &model)) return NULL;
    release(model);
    return path;
}

/* A thread that has called the library keeps it mapped until it ends, so each round has its own. */
int main(int argc, char **argv) {
    for (int round = 0; round < 100; round++) {
        pthread_t thread;
        void *outcome;
        if (argc != 3 || !(library = dlopen(argv[1], RTLD_NOW))) return 2;
        if (pthread_create(&thread, NULL, use, argv[2]) || pthread_join(thread, &outcome) || !outcome) return 3;
        if (dlclose(library) || dlopen(argv[1], RTLD_NOW | RTLD_NOLOAD)) return 4;
    }
    return 0;
}
