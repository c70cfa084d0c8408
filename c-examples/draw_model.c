/* Draws any model with its textures, even straight from a zip: draw_model assets.zip picture.png */
#include "offscreen.h"

int main(int argc, char **argv) {
    usage(argc == 3, "draw_model MODEL PICTURE.png");
    MeshbufGl *gl = offscreenOpen(800, 600);

    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    check(meshbufLoadFile(argv[1], NULL, &model));
    for (uint32_t i = 0; meshbufGetWarning(model, i); i++) puts(meshbufGetWarning(model, i));
    check(meshbufUpload(gl, model, NULL, &gpu));
    meshbufFreeModel(model);
    check(meshbufDraw(gpu, NULL));

    meshbufFreeGpuModel(gpu);
    return offscreenSave(gl, argv[2]);
}
