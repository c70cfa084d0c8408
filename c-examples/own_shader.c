/* Poses a model in the host's own vertex shader. meshbuf supplies the decoding and the skinning. */
#include "offscreen.h"

static const char *const SHADER =
    "uniform mat4 uViewProjection;\n"
    "out vec3 color;\n"
    "void main() {\n"
    "    gl_Position = uViewProjection * vec4(meshbufSkinPosition(meshbufPosition()), 1);\n"
    "    color = meshbufSkinNormal(meshbufNormal()) * 0.5 + 0.5;\n"
    "}\n";

int main(int argc, char **argv) {
    usage(argc == 3, "own_shader ANIMATED_MODEL PICTURE.png");
    MeshbufGl *gl = offscreenOpen(600, 600);

    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufPose *pose;
    check(meshbufLoadFile(argv[1], NULL, &model));
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufCreatePose(model, &pose));
    check(meshbufSetCurrentAnimation(pose, 0, 0));
    check(meshbufSetAnimationTime(pose, 0.25));

    GLuint program = offscreenProgram(meshbufGetGlsl(model), meshbufGetSkinningGlsl(gpu), SHADER);
    check(meshbufBindAttributes(gl, program, NULL));
    glLinkProgram(program);

    float low[3], high[3], camera[16];
    check(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT, low, high));
    check(meshbufFrameBounds(low, high, meshbufGetInfo(model)->upAxis, 1.0f, 0.8f, 0.2f, camera));
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.pose = pose;
    draw.program = program;
    check(meshbufDraw(gpu, &draw));

    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
