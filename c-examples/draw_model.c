/* Draws any model, with its textures, to a PNG: draw_model assets.zip picture.png */
#include <meshbuf.h>

#include "offscreen.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: draw_model MODEL PICTURE.png\n", stderr);
        return 2;
    }
    offscreenOpen(800, 600);

    MeshbufModel *model = NULL;
    MeshbufGl *gl = NULL;
    MeshbufGpuModel *gpu = NULL;
    int failed = meshbufLoadFile(argv[1], NULL, &model) ||
                 meshbufCreateGl((MeshbufGetProcAddress)eglGetProcAddress, NULL, &gl) ||
                 meshbufUpload(gl, model, NULL, &gpu) || meshbufDraw(gpu, NULL);
    if (failed) fprintf(stderr, "%s\n", meshbufGetErrorMessage());
    for (uint32_t i = 0; meshbufGetWarning(model, i); i++) puts(meshbufGetWarning(model, i));
    meshbufFreeGpuModel(gpu);
    meshbufFreeGl(gl);
    meshbufFreeModel(model);

    return failed || offscreenSave(argv[2], 800, 600);
}
