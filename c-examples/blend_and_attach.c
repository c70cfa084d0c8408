/* Plays one clip on the body and another on one limb, and puts a second model on a joint:
 * blend_and_attach assets/robot.iqm walk wave shoulder.R assets/flag.obj elbow.R picture.png */
#include "offscreen.h"

int main(int argc, char **argv) {
    usage(argc == 8, "blend_and_attach MODEL BODY_CLIP LIMB_CLIP LIMB PROP JOINT PICTURE.png");
    MeshbufGl *gl = offscreenOpen(600, 600);

    MeshbufModel *model, *prop;
    MeshbufGpuModel *gpu, *gpuProp;
    MeshbufPose *pose;
    check(meshbufLoadFile(argv[1], NULL, &model));
    check(meshbufLoadFile(argv[5], NULL, &prop));
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufUpload(gl, prop, NULL, &gpuProp));
    check(meshbufCreatePose(model, &pose));

    const MeshbufInfo *info = meshbufGetInfo(model);
    float *limb = calloc(info->jointCount, sizeof *limb);
    check(meshbufGetBranchWeights(model, meshbufFindJoint(model, argv[4]), limb, info->jointCount));
    MeshbufLayer layers[2] = {MESHBUF_LAYER_INIT, MESHBUF_LAYER_INIT};
    for (int i = 0; i < 2; i++) {
        layers[i].animation = meshbufFindAnimation(model, argv[2 + i]);
        layers[i].seconds = 0.25;
        layers[i].weight = 1;
    }
    layers[1].flags = MESHBUF_LAYER_COVERS;
    layers[1].jointWeights = limb;
    layers[1].jointWeightCount = info->jointCount;
    check(meshbufBlend(pose, layers, 2));

    float low[3], high[3], camera[16];
    check(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_LOOSE, low, high));
    high[info->upAxis - MESHBUF_AXIS_X] *= 1.3f;
    check(meshbufFrameBounds(low, high, info->upAxis, 1.0f, -0.4f, 0.2f, camera));
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.pose = pose;
    check(meshbufDraw(gpu, &draw));
    draw.pose = NULL;
    draw.model = meshbufGetJointMatrix(pose, meshbufFindJoint(model, argv[6]));
    check(meshbufDraw(gpuProp, &draw));

    free(limb);
    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeGpuModel(gpuProp);
    meshbufFreeModel(model);
    meshbufFreeModel(prop);
    return offscreenSave(gl, argv[7]);
}
