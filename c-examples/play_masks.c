/* Plays a clip that has both skeletal and frame data under each mask, one row for each. A walk
 * travels with both, marks time with its frames alone, and glides with its skeleton alone. */
#include <meshbuf.h>

#include "offscreen.h"

enum { CELL = 240, MOMENTS = 6, MASKS = 3 };

/* One camera for all cells, so that travel shows. */
static MeshbufStatus frameClip(MeshbufPose *pose, double seconds, uint32_t up, float *camera) {
    float low[3], high[3], endLow[3], endHigh[3];
    meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, low, high);
    meshbufSetAnimationTime(pose, seconds * (MOMENTS - 1) / MOMENTS);
    meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, endLow, endHigh);
    for (int axis = 0; axis < 3; axis++) {
        if (endLow[axis] < low[axis]) low[axis] = endLow[axis];
        if (endHigh[axis] > high[axis]) high[axis] = endHigh[axis];
    }
    return meshbufFrameBounds(low, high, up, 1.0f, 0.7f, 0.25f, camera);
}

static int drawSheet(const MeshbufModel *model, const MeshbufGpuModel *gpu, MeshbufPose *pose) {
    const uint32_t masks[MASKS] = {MESHBUF_ANIM_BOTH, MESHBUF_ANIM_FRAME, MESHBUF_ANIM_SKELETAL};
    int32_t clip = meshbufGetAnim(model, MESHBUF_ANIM_BOTH, 0);
    double seconds = meshbufGetAnimation(model, clip)->seconds;
    float camera[16];
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.pose = pose;
    int failed = meshbufSetCurrentAnimation(pose, clip, MESHBUF_ANIM_BOTH) ||
                 frameClip(pose, seconds, meshbufGetInfo(model)->upAxis, camera);
    for (int cell = 0; cell < MASKS * MOMENTS && !failed; cell++) {
        int row = cell / MOMENTS, moment = cell % MOMENTS;
        glViewport(moment * CELL, (MASKS - 1 - row) * CELL, CELL, CELL);
        failed = meshbufSetCurrentAnimation(pose, clip, masks[row]) ||
                 meshbufSetAnimationTime(pose, seconds * moment / MOMENTS) ||
                 meshbufDraw(gpu, &draw);
    }
    return failed;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: play_masks MODEL PICTURE.png\n", stderr);
        return 2;
    }
    offscreenOpen(MOMENTS * CELL, MASKS * CELL);

    MeshbufModel *model = NULL;
    MeshbufGl *gl = NULL;
    MeshbufGpuModel *gpu = NULL;
    MeshbufPose *pose = NULL;
    int failed = meshbufLoadFile(argv[1], NULL, &model) || meshbufCreatePose(model, &pose) ||
                 meshbufCreateGl((MeshbufGetProcAddress)eglGetProcAddress, NULL, &gl) ||
                 meshbufUpload(gl, model, NULL, &gpu);
    if (!failed && meshbufGetAnimationCount(model, MESHBUF_ANIM_BOTH) == 0) {
        fprintf(stderr, "%s has no clip with both skeletal and frame data\n", argv[1]);
        failed = 1;
    } else if (failed || drawSheet(model, gpu, pose)) {
        fprintf(stderr, "%s\n", meshbufGetErrorMessage());
        failed = 1;
    }
    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeGl(gl);
    meshbufFreeModel(model);

    return failed || offscreenSave(argv[2], MOMENTS * CELL, MASKS * CELL);
}
