/* Draws each model twice: with the loop that the obj2buf wiki teaches, written against
 * meshbufGetBufMeta(), and with meshbufUploadAndBind(). The pixels must be the same. */
#include <meshbuf.h>
#include <string.h>

#include "../../c-examples/offscreen.h"

#define SIDE 128
#define REQUIRE(condition)                                                         \
    if (!(condition)) {                                                            \
        printf("line %d: %s: %s\n", __LINE__, #condition, meshbufGetErrorMessage()); \
        exit(1);                                                                   \
    }

static void attach(GLuint program, GLenum stage, const char *decoding, const char *body) {
    const char *parts[] = {"#version 130\n", decoding, body};
    GLuint shader = glCreateShader(stage);
    glShaderSource(shader, 3, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

/* Every attribute shows in the colour, so a wrong pointer changes the picture. */
static GLuint useProgram(MeshbufGl *gl, const MeshbufModel *model) {
    const MeshbufInfo *info = meshbufGetInfo(model);
    GLuint program = glCreateProgram();
    float camera[16];
    attach(program, GL_VERTEX_SHADER, meshbufGetGlsl(model),
           "uniform mat4 camera; out vec3 color;"
           "void main() {"
           "    gl_Position = camera * vec4(meshbufPosition(), 1.0);"
           "    color = 0.4 + 0.2 * (meshbufNormal() + meshbufTexCoord().xyx)"
           "          + 0.1 * (meshbufTangent().xyz + meshbufBitangent());"
           "}");
    attach(program, GL_FRAGMENT_SHADER, "",
           "in vec3 color; out vec4 pixel; void main() { pixel = vec4(color, 0.0); }");
    REQUIRE(meshbufBindAttributes(gl, program, NULL) == MESHBUF_OK);
    glLinkProgram(program);
    glUseProgram(program);
    REQUIRE(!meshbufFrameBounds(info->boundsMin, info->boundsMax, info->upAxis, 1, 0.5f, 0.4f, camera));
    glUniformMatrix4fv(glGetUniformLocation(program, "camera"), 1, GL_FALSE, camera);
    return program;
}

static void bindByHand(const MeshbufModel *model) {
    GLuint array, buffers[2];
    GLsizei stride = (GLsizei)meshbufGetBufMeta(model, MESHBUF_META_VERT_STRIDE, 1);
    uint32_t entry = MESHBUF_META_ATTR_OFFSET;
    REQUIRE(meshbufGetBufMeta(model, MESHBUF_META_MAGIC_TEST, 2) == MESHBUF_META_MAGIC);
    glGenVertexArrays(1, &array);
    glBindVertexArray(array);
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, meshbufGetBufMeta(model, MESHBUF_META_VBUF_BYTES, 4),
                 meshbufGetVertexData(model, NULL), GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, meshbufGetBufMeta(model, MESHBUF_META_IBUF_BYTES, 4),
                 meshbufGetIndexData(model, NULL), GL_STATIC_DRAW);
    for (uint32_t left = meshbufGetBufMeta(model, MESHBUF_META_NUM_ATTRIBS, 1); left > 0; left--) {
        uint32_t id = meshbufGetBufMeta(model, entry + MESHBUF_ATTR_INDEX, 1);
        uint32_t components = meshbufGetBufMeta(model, entry + MESHBUF_ATTR_COMPONENTS, 1);
        uint32_t type = meshbufGetBufMeta(model, entry + MESHBUF_ATTR_DATA_TYPE, 1);
        uintptr_t offset = meshbufGetBufMeta(model, entry + MESHBUF_ATTR_OFFSET, 1);
        glVertexAttribPointer(id, (GLint)components, meshbufGetDataType(type),
                              (type & MESHBUF_TYPE_NORMALIZED) != 0, stride, (void *)offset);
        glEnableVertexAttribArray(id);
        entry += MESHBUF_ATTR_ENTRY_SIZE;
    }
}

/* Draws whatever is bound, and returns the number of pixels covered. */
static int draw(const MeshbufModel *model, uint8_t *pixels) {
    int covered = 0;
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    if (meshbufGetIndexType(model)) {
        GLsizei count = (GLsizei)meshbufGetBufMeta(model, MESHBUF_META_NUM_INDICES, 4);
        glDrawElements(GL_TRIANGLES, count, meshbufGetIndexType(model), NULL);
    } else {
        glDrawArrays(GL_TRIANGLES, 0, (GLsizei)meshbufGetInfo(model)->vertexCount);
    }
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    glBindVertexArray(0);
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) covered += pixels[4 * pixel + 3] == 0;
    return covered;
}

int main(int argc, char **argv) {
    static uint8_t byHand[SIDE * SIDE * 4], byMeshbuf[SIDE * SIDE * 4];
    MeshbufGl *gl = offscreenOpen(SIDE, SIDE);
    for (int file = 1; file < argc; file++) {
        MeshbufModel *model;
        MeshbufGpuModel *gpu;
        REQUIRE(!meshbufLoadFile(argv[file], NULL, &model));
        GLuint program = useProgram(gl, model);

        bindByHand(model);
        REQUIRE(draw(model, byHand) > SIDE * SIDE / 20);
        REQUIRE(!meshbufUploadAndBind(gl, model, NULL, &gpu));
        draw(model, byMeshbuf);
        REQUIRE(memcmp(byHand, byMeshbuf, sizeof byHand) == 0);
        REQUIRE(glGetError() == GL_NO_ERROR);
        printf("same: %s\n", argv[file]);

        glDeleteProgram(program);
        meshbufFreeGpuModel(gpu);
        meshbufFreeModel(model);
    }
    meshbufFreeGl(gl);
    return 0;
}
