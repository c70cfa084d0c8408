/* A character goes from a walk to a run up a slope. It pants on top of both gaits, its head follows a
 * point, and its feet stand on the ground. The model has Z up and faces -Y.
 * Usage: locomotion assets/runner.iqm PICTURE.png */
#include "offscreen.h"

enum { MOMENTS = 6 };
static const float SLOPE = 0.25f, STRIDE = 1.3f, ANKLE_HEIGHT = 0.15f;

static float groundAt(float y) { return -SLOPE * y; }

/* Both gaits play at the same phase, so their feet agree although their lengths differ. */
static void blendGaits(const MeshbufModel *model, MeshbufPose *pose, double phase, float speed) {
    const char *clips[3] = {"walk", "run", "pant"};
    const float weights[3] = {1 - speed, speed, speed};
    MeshbufLayer layers[3] = {MESHBUF_LAYER_INIT, MESHBUF_LAYER_INIT, MESHBUF_LAYER_INIT};
    for (int at = 0; at < 3; at++) {
        layers[at].animation = meshbufFindAnimation(model, clips[at]);
        usage(layers[at].animation >= 0, "the model needs the clips walk, run and pant");
        layers[at].seconds = phase * meshbufGetAnimation(model, layers[at].animation)->seconds;
        layers[at].weight = weights[at];
    }
    layers[2].flags = MESHBUF_LAYER_ADDS;
    check(meshbufBlend(pose, layers, 3));
}

/* The clips were made on level ground. Returns how far the foot ends up from where it should be. */
static float plantFoot(MeshbufPose *pose, const int32_t leg[3], const float wanted[3]) {
    const float *hip = meshbufGetJointMatrix(pose, leg[0]) + 12, *ankle = meshbufGetJointMatrix(pose, leg[2]) + 12;
    const float ahead[3] = {hip[0], hip[1] - 2, hip[2]}, footUp[3] = {0, 0, 1};
    const float above[3] = {wanted[0], wanted[1] + SLOPE, wanted[2] + 1};
    check(meshbufSolveLimb(pose, leg[0], leg[1], leg[2], wanted, ahead, 1));
    check(meshbufAimJoint(pose, leg[2], footUp, above, 1));
    return ankle[2] > wanted[2] ? ankle[2] - wanted[2] : wanted[2] - ankle[2];
}

static float plantFeet(const MeshbufModel *model, MeshbufPose *pose) {
    const char *names[2][3] = {{"thigh.L", "knee.L", "foot.L"}, {"thigh.R", "knee.R", "foot.R"}};
    int32_t legs[2][3], hips = meshbufFindJoint(model, "hips");
    float wanted[2][3], drop = 0, miss = 0;
    for (int side = 0; side < 2; side++) {
        for (int at = 0; at < 3; at++) legs[side][at] = meshbufFindJoint(model, names[side][at]);
        const float *ankle = meshbufGetJointMatrix(pose, legs[side][2]) + 12;
        wanted[side][0] = ankle[0], wanted[side][1] = ankle[1];
        wanted[side][2] = (ankle[2] > ANKLE_HEIGHT ? ankle[2] : ANKLE_HEIGHT) + groundAt(ankle[1]);
        if (groundAt(ankle[1]) < drop) drop = groundAt(ankle[1]);
    }
    /* The hips sink as far as the lower foot has to. */
    MeshbufTransform local;
    check(meshbufGetLocalTransforms(pose, hips, 1, &local));
    local.translation[2] += drop;
    check(meshbufSetLocalTransforms(pose, hips, 1, &local));
    for (int side = 0; side < 2; side++) miss += plantFoot(pose, legs[side], wanted[side]);
    return miss;
}

static MeshbufModel *makeSlope(float from, float to) {
    const float low = groundAt(from), high = groundAt(to);
    const float corners[6][3] = {{-1, from, low}, {-1, to, high}, {1, to, high}, {-1, from, low}, {1, to, high}, {1, from, low}};
    MeshbufArray positions = MESHBUF_ARRAY_INIT;
    MeshbufModelData data = MESHBUF_MODEL_DATA_INIT;
    MeshbufModel *slope;
    positions.data = corners, positions.size = sizeof corners;
    positions.componentType = MESHBUF_TYPE_FLOAT32, positions.components = 3;
    data.vertexCount = 6, data.arrays = &positions, data.arrayCount = 1;
    check(meshbufCreateModel(&data, NULL, &slope));
    return slope;
}

int main(int argc, char **argv) {
    usage(argc == 3, "locomotion assets/runner.iqm PICTURE.png");
    MeshbufGl *gl = offscreenOpen(1200, 600);
    MeshbufModel *model, *slope = makeSlope(1, -STRIDE * MOMENTS);
    MeshbufGpuModel *gpu, *slopeGpu;
    MeshbufPose *pose;
    check(meshbufLoadFile(argv[1], NULL, &model));
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufUpload(gl, slope, NULL, &slopeGpu));
    check(meshbufCreatePose(model, &pose));

    float camera[16], low[3] = {0, -STRIDE * MOMENTS, 0}, high[3] = {0, 1, 3.5f}, miss = 0;
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    check(meshbufFrameBounds(low, high, MESHBUF_AXIS_Z, 2, -1.5f, 0.1f, camera));
    draw.viewProjection = camera;
    check(meshbufDraw(slopeGpu, &draw));

    for (int moment = 0; moment < MOMENTS; moment++) {
        float y = -STRIDE * (float)moment, place[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, y, groundAt(y), 1};
        /* Targets are in model space, so the entity's place is taken off a point of the world. */
        const float face[3] = {0, -1, 0}, watched[3] = {-3, -5 - place[13], 3 - place[14]};
        blendGaits(model, pose, 0.25 + 0.45 * moment, (float)moment / (MOMENTS - 1));
        miss += plantFeet(model, pose);
        check(meshbufAimJoint(pose, meshbufFindJoint(model, "head"), face, watched, 1));
        draw.pose = pose, draw.model = place;
        check(meshbufDraw(gpu, &draw));
    }
    printf("the feet miss their places by %.5f in all\n", miss);

    meshbufFreePose(pose), meshbufFreeGpuModel(gpu), meshbufFreeGpuModel(slopeGpu);
    meshbufFreeModel(model), meshbufFreeModel(slope);
    return offscreenSave(gl, argv[2]);
}
