/* An obj2buf loader by hand, as an engine has it before meshbuf; obj2buf_after.c replaces it.
 * It trusts its file, and takes only one that was made with `-m -ru` in this machine's byte order. */
#include <string.h>

#include "offscreen.h"

static unsigned char file[1 << 24];

static uint32_t field(size_t offset) {
    uint32_t value;
    memcpy(&value, file + offset, sizeof value);
    return value;
}

int main(int argc, char **argv) {
    FILE *in = argc == 3 ? fopen(argv[1], "rb") : NULL;
    usage(in && fread(file, 1, sizeof file, in) > 54, "obj2buf_before MESH.bin PICTURE.png");
    fclose(in);
    MeshbufGl *gl = offscreenOpen(400, 400);

    GLuint buffers[2];
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, field(10), file + field(6), GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, field(18), file + field(14), GL_STATIC_DRAW);
    for (const unsigned char *entry = file + 54; entry < file + field(6); entry += 4) {
        static const GLenum types[] = {GL_BYTE, GL_UNSIGNED_BYTE, GL_SHORT,      GL_UNSIGNED_SHORT,
                                       GL_INT,  GL_UNSIGNED_INT,  GL_HALF_FLOAT, GL_FLOAT};
        glVertexAttribPointer(entry[0], entry[1], types[(entry[2] & 0x7F) - 1], entry[2] >> 7,
                              file[52], (void *)(size_t)entry[3]);
        glEnableVertexAttribArray(entry[0]);
    }

    GLuint program = offscreenProgram(
        "in vec4 aPosn, aNorm; out vec3 color;", "",
        "void main() { gl_Position = vec4(aPosn.xyz * 0.9, 1); color = aNorm.xyz * 0.5 + 0.5; }");
    glBindAttribLocation(program, 0, "aPosn");
    glBindAttribLocation(program, 3, "aNorm"); /* It was 2 until February 2024. */
    glLinkProgram(program);
    glUseProgram(program);
    static const GLenum indexTypes[] = {GL_UNSIGNED_BYTE, GL_UNSIGNED_SHORT, GL_UNSIGNED_INT};
    glDrawElements(GL_TRIANGLES, (GLsizei)field(22), indexTypes[field(18) / field(22) / 2], NULL);

    return offscreenSave(gl, argv[2]);
}
