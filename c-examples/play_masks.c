/* Plays a clip that has both skeletal and frame data under each mask, one row for each. A walk
 * travels with both, marks time with its frames alone, and glides with its skeleton alone. */
#include "offscreen.h"

enum { CELL = 240, MOMENTS = 6, MASKS = 3 };

/* One camera for all cells, so that travel shows. */
static void frameClip(MeshbufPose *pose, double seconds, uint32_t up, float *camera) {
    float low[3], high[3], endLow[3], endHigh[3];
    check(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, low, high));
    check(meshbufSetAnimationTime(pose, seconds * (MOMENTS - 1) / MOMENTS));
    check(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, endLow, endHigh));
    for (int axis = 0; axis < 3; axis++) {
        if (endLow[axis] < low[axis]) low[axis] = endLow[axis];
        if (endHigh[axis] > high[axis]) high[axis] = endHigh[axis];
    }
    check(meshbufFrameBounds(low, high, up, 1.0f, 0.7f, 0.25f, camera));
}

int main(int argc, char **argv) {
    const uint32_t masks[MASKS] = {MESHBUF_ANIM_BOTH, MESHBUF_ANIM_FRAME, MESHBUF_ANIM_SKELETAL};
    usage(argc == 3, "play_masks MODEL PICTURE.png");
    MeshbufGl *gl = offscreenOpen(MOMENTS * CELL, MASKS * CELL);

    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufPose *pose;
    check(meshbufLoadFile(argv[1], NULL, &model));
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufCreatePose(model, &pose));
    int32_t clip = meshbufGetAnim(model, MESHBUF_ANIM_BOTH, 0);
    usage(clip >= 0, "the model needs a clip with both skeletal and frame data");

    double seconds = meshbufGetAnimation(model, clip)->seconds;
    float camera[16];
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.pose = pose;
    check(meshbufSetCurrentAnimation(pose, clip, MESHBUF_ANIM_BOTH));
    frameClip(pose, seconds, meshbufGetInfo(model)->upAxis, camera);
    for (int row = 0; row < MASKS; row++) {
        check(meshbufSetCurrentAnimation(pose, clip, masks[row]));
        for (int moment = 0; moment < MOMENTS; moment++) {
            glViewport(moment * CELL, (MASKS - 1 - row) * CELL, CELL, CELL);
            check(meshbufSetAnimationTime(pose, seconds * moment / MOMENTS));
            check(meshbufDraw(gpu, &draw));
        }
    }

    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
