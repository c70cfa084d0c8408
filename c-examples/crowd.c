/* A crowd from one GPU model: one draw takes all its members, each with a pose of its own. */
#include "offscreen.h"

enum { SIDE = 12, COUNT = SIDE * SIDE };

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

    static MeshbufPose *poses[COUNT];
    static float places[COUNT][16];
    for (int i = 0; i < COUNT; i++) {
        check(meshbufCreatePose(model, &poses[i]));
        check(meshbufSetCurrentAnimation(poses[i], i % 5 ? 0 : (int32_t)info->animationCount - 1, 0));
        check(meshbufSetAnimationTime(poses[i], 0.13 * i));
        places[i][0] = places[i][5] = places[i][10] = places[i][15] = 1;
        places[i][12] = gap * (float)(i % SIDE);
        places[i][14] = gap * (float)(i / SIDE);
    }
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.poses = (const MeshbufPose *const *)poses;
    draw.instances = places[0];
    draw.instanceCount = COUNT;
    check(meshbufDraw(gpu, &draw));

    for (int i = 0; i < COUNT; i++) meshbufFreePose(poses[i]);
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
