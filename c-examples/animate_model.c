/* Draws any model to a PNG; one that has an animation is shown at eight moments of it. */
#include <meshbuf.h>

#include "offscreen.h"

enum { WIDTH = 1200, HEIGHT = 800, COLUMNS = 4, ROWS = 2 };

static MeshbufStatus drawMoments(const MeshbufGpuModel *gpu, MeshbufPose *pose, double seconds) {
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    MeshbufStatus status = meshbufSetCurrentAnimation(pose, 0, MESHBUF_ANIM_BOTH);
    draw.pose = pose;
    for (int frame = 0; frame < COLUMNS * ROWS && status == MESHBUF_OK; frame++) {
        int width = WIDTH / COLUMNS, height = HEIGHT / ROWS;
        glViewport(frame % COLUMNS * width, (ROWS - 1 - frame / COLUMNS) * height, width, height);
        meshbufSetAnimationTime(pose, seconds * frame / (COLUMNS * ROWS));
        status = meshbufDraw(gpu, &draw);
    }
    return status;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: animate_model MODEL PICTURE.png\n", stderr);
        return 2;
    }
    offscreenOpen(WIDTH, HEIGHT);

    MeshbufModel *model = NULL;
    MeshbufGl *gl = NULL;
    MeshbufGpuModel *gpu = NULL;
    MeshbufPose *pose = NULL;
    int failed = meshbufLoadFile(argv[1], NULL, &model) || meshbufCreatePose(model, &pose) ||
                 meshbufCreateGl((MeshbufGetProcAddress)eglGetProcAddress, NULL, &gl) ||
                 meshbufUpload(gl, model, NULL, &gpu);
    const MeshbufAnimation *clip = meshbufGetAnimation(model, 0);
    failed = failed || (clip ? drawMoments(gpu, pose, clip->seconds) : meshbufDraw(gpu, NULL));
    if (failed) fprintf(stderr, "%s\n", meshbufGetErrorMessage());
    for (uint32_t i = 0; meshbufGetWarning(model, i); i++) puts(meshbufGetWarning(model, i));
    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeGl(gl);
    meshbufFreeModel(model);

    return failed || offscreenSave(argv[2], WIDTH, HEIGHT);
}
