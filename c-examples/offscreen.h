/* What the examples need and meshbuf leaves to its host: a GL context, and somewhere for the
 * picture to go. A game would have a window instead. Link with -lEGL -lOpenGL. */
#ifndef OFFSCREEN_H
#define OFFSCREEN_H

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <GL/glext.h>
#include <stdint.h>

#include "example.h"

static int offscreenWidth, offscreenHeight;

/* Makes a context current, with a cleared framebuffer of this size. Ends the program on failure. */
static inline MeshbufGl *offscreenOpen(int width, int height) {
    MeshbufGl *gl;
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, NULL, NULL);
    EGLContext context = EGL_NO_CONTEXT;
    GLuint framebuffer, buffers[2];
    if (eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API)) {
        context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, NULL);
    }
    if (!context || !eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context)) {
        fputs("no OpenGL context: this example needs Mesa's EGL\n", stderr);
        exit(1);
    }
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(2, buffers);
    for (int depth = 0; depth < 2; depth++) {
        GLenum place = depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
        glBindRenderbuffer(GL_RENDERBUFFER, buffers[depth]);
        glRenderbufferStorage(GL_RENDERBUFFER, depth ? GL_DEPTH_COMPONENT24 : GL_RGBA8, width, height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, place, GL_RENDERBUFFER, buffers[depth]);
    }
    glViewport(0, 0, width, height);
    glClearColor(0.30f, 0.38f, 0.49f, 1.0f);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    glEnable(GL_DEPTH_TEST);
    offscreenWidth = width, offscreenHeight = height;
    check(meshbufCreateGl((MeshbufGetProcAddress)eglGetProcAddress, NULL, &gl));
    return gl;
}

/* Compiles a shader from pieces of text, prints its log and attaches it. */
static inline void offscreenAttach(GLuint program, GLenum stage, int count, const char **pieces) {
    GLuint shader = glCreateShader(stage);
    char log[1024];
    glShaderSource(shader, count, pieces, NULL);
    glCompileShader(shader);
    glGetShaderInfoLog(shader, sizeof log, NULL, log);
    fputs(log, stderr);
    glAttachShader(program, shader);
    glDeleteShader(shader);
}

/* A program, still to be linked, whose vertex shader is these pieces and sets `vec3 color`. */
static inline GLuint offscreenProgram(const char *first, const char *second, const char *third) {
    const char *vertex[] = {"#version 130\n", first, second, third};
    const char *fragment = "#version 130\nin vec3 color; void main() { gl_FragColor = vec4(color, 1); }";
    GLuint program = glCreateProgram();
    offscreenAttach(program, GL_VERTEX_SHADER, 4, vertex);
    offscreenAttach(program, GL_FRAGMENT_SHADER, 1, &fragment);
    return program;
}

/* A PNG file being written, and the checksum of its current chunk. */
typedef struct {
    FILE *file;
    uint32_t crc;
} OffscreenPng;

static inline void offscreenPut(OffscreenPng *png, uint32_t value, int bytes) {
    while (bytes-- > 0) {
        uint8_t byte = (uint8_t)(value >> 8 * bytes);
        fputc(byte, png->file);
        png->crc ^= byte;
        for (int bit = 0; bit < 8; bit++) png->crc = png->crc >> 1 ^ (png->crc & 1) * 0xEDB88320u;
    }
}

static inline void offscreenChunk(OffscreenPng *png, const char *name, uint32_t bytes) {
    offscreenPut(png, bytes, 4);
    png->crc = 0xFFFFFFFFu;
    while (*name) offscreenPut(png, (uint8_t)*name++, 1);
}

/* Frees `gl`, and writes the framebuffer as a PNG of stored rows. Returns 0 on success. */
static inline int offscreenSave(MeshbufGl *gl, const char *path) {
    int width = offscreenWidth, height = offscreenHeight;
    uint32_t rowBytes = 1 + 3 * (uint32_t)width, sum = 1, sumOfSums = 0;
    uint8_t *row = (uint8_t *)calloc(rowBytes + 4, 1);
    OffscreenPng png = {row ? fopen(path, "wb") : NULL, 0};
    meshbufFreeGl(gl);
    if (!png.file) {
        perror(path);
        free(row);
        return 1;
    }
    fputs("\x89PNG\r\n\x1A\n", png.file);
    offscreenChunk(&png, "IHDR", 13);
    offscreenPut(&png, (uint32_t)width, 4);
    offscreenPut(&png, (uint32_t)height, 4);
    offscreenPut(&png, 8, 1);
    offscreenPut(&png, 0x02000000, 4);
    offscreenPut(&png, ~png.crc, 4);

    offscreenChunk(&png, "IDAT", 6 + (5 + rowBytes) * (uint32_t)height);
    offscreenPut(&png, 0x7801, 2);
    for (int y = height - 1; y >= 0; y--) {
        uint32_t length = (rowBytes & 255) << 8 | rowBytes >> 8;
        glReadPixels(0, y, width, 1, GL_RGB, GL_UNSIGNED_BYTE, row + 1);
        offscreenPut(&png, y == 0, 1);
        offscreenPut(&png, length << 16 | (~length & 0xFFFF), 4);
        for (uint32_t at = 0; at < rowBytes; at++) {
            offscreenPut(&png, row[at], 1);
            sum = (sum + row[at]) % 65521;
            sumOfSums = (sumOfSums + sum) % 65521;
        }
    }
    offscreenPut(&png, sumOfSums << 16 | sum, 4);
    offscreenPut(&png, ~png.crc, 4);
    offscreenChunk(&png, "IEND", 0);
    offscreenPut(&png, ~png.crc, 4);
    free(row);
    if (ferror(png.file) | fclose(png.file)) {
        perror(path);
        remove(path);
        return 1;
    }
    printf("wrote %s\n", path);
    return 0;
}

#endif
