/* A crowd from one GPU model: each row has a pose of its own, and is one instanced draw. */
#include "offscreen.h"

enum { SIDE = 12 };

int main(int argc, char **argv) {
    usage(argc == 3, "crowd ANIMATED_MODEL PICTURE.png");
    MeshbufGl *gl = offscreenOpen(900, 600);

    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    options.upAxis = MESHBUF_AXIS_Y;
    check(meshbufLoadFile(argv[1], &options, &model));
    check(meshbufUpload(gl, model, NULL, &gpu));

    const MeshbufInfo *info = meshbufGetInfo(model);
    float gap = info->boundsMax[1] - info->boundsMin[1], camera[16];
    float low[3] = {0, 0, 0}, high[3] = {gap * (SIDE - 1), gap, gap * (SIDE - 1)};
    check(meshbufFrameBounds(low, high, MESHBUF_AXIS_Y, 1.5f, 0.5f, 0.5f, camera));

    for (int row = 0; row < SIDE; row++) {
        MeshbufPose *pose;
        float places[SIDE][16] = {{0}};
        check(meshbufCreatePose(model, &pose));
        check(meshbufSetCurrentAnimation(pose, row % 2 * ((int32_t)info->animationCount - 1), 0));
        check(meshbufSetAnimationTime(pose, 0.13 * row));
        for (int i = 0; i < SIDE; i++) {
            places[i][0] = places[i][5] = places[i][10] = places[i][15] = 1;
            places[i][12] = gap * (float)i;
            places[i][14] = gap * (float)row;
        }
        MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
        draw.viewProjection = camera;
        draw.pose = pose;
        draw.instances = places[0];
        draw.instanceCount = SIDE;
        check(meshbufDraw(gpu, &draw));
        meshbufFreePose(pose);
    }

    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
