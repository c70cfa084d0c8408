/* obj2buf_before.c with meshbuf: the same picture, but the file is checked, and may be of any
 * revision, byte order, packing or wrapper. */
#include "offscreen.h"

int main(int argc, char **argv) {
    usage(argc == 3, "obj2buf_after MESH.bin PICTURE.png");
    MeshbufGl *gl = offscreenOpen(400, 400);

    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    check(meshbufLoadFile(argv[1], NULL, &model));
    check(meshbufUploadAndBind(gl, model, NULL, &gpu));

    GLuint program = offscreenProgram(
        meshbufGetGlsl(model), "out vec3 color;",
        "void main() { gl_Position = vec4(aPosn.xyz * 0.9, 1); color = meshbufNormal() * 0.5 + 0.5; }");
    check(meshbufBindAttributes(gl, program, NULL));
    glLinkProgram(program);
    glUseProgram(program);
    glDrawElements(GL_TRIANGLES, (GLsizei)meshbufGetBufMeta(model, MESHBUF_META_NUM_INDICES, 4),
                   meshbufGetIndexType(model), NULL);

    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    return offscreenSave(gl, argv[2]);
}
