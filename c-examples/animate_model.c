/* Draws any model to a PNG; one that has an animation is shown at eight moments of it. */
#include "offscreen.h"

enum { WIDTH = 300, HEIGHT = 400, COLUMNS = 4, ROWS = 2 };

int main(int argc, char **argv) {
    usage(argc == 3, "animate_model MODEL PICTURE.png");
    MeshbufGl *gl = offscreenOpen(COLUMNS * WIDTH, ROWS * HEIGHT);

    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufPose *pose;
    check(meshbufLoadFile(argv[1], NULL, &model));
    for (uint32_t i = 0; meshbufGetWarning(model, i); i++) puts(meshbufGetWarning(model, i));
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufCreatePose(model, &pose));

    const MeshbufAnimation *clip = meshbufGetAnimation(model, 0);
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.pose = pose;
    check(clip ? meshbufSetCurrentAnimation(pose, 0, MESHBUF_ANIM_BOTH) : meshbufDraw(gpu, &draw));
    for (int frame = 0; clip && frame < COLUMNS * ROWS; frame++) {
        glViewport(frame % COLUMNS * WIDTH, (ROWS - 1 - frame / COLUMNS) * HEIGHT, WIDTH, HEIGHT);
        check(meshbufSetAnimationTime(pose, clip->seconds * frame / (COLUMNS * ROWS)));
        check(meshbufDraw(gpu, &draw));
    }

    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
