// What the two GL benchmarks share: a context, a plain textured program, and clocks.
#pragma once

#include "../../c-examples/offscreen.h"

#include <ctime>

static inline double milliseconds(clockid_t clock = CLOCK_MONOTONIC) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

// For float vertices at the locations 0, 1 and 2. It serves meshbuf and its peers alike.
static inline GLuint texturedProgram() {
    const char *sources[] = {
        "#version 330\n"
        "layout(location = 0) in vec3 aPosn; layout(location = 1) in vec2 aTex0;"
        "layout(location = 2) in vec3 aNorm;"
        "uniform mat4 uViewProjection, uModel; out vec2 uv; out float light;"
        "void main() { gl_Position = uViewProjection * uModel * vec4(aPosn, 1);"
        "    uv = aTex0; light = 0.7 + 0.3 * aNorm.y; }",
        "#version 330\n"
        "uniform sampler2D uDiffuseMap; uniform vec3 uDiffuse; in vec2 uv; in float light; out vec4 pixel;"
        "void main() { pixel = vec4(light * uDiffuse * texture(uDiffuseMap, uv).rgb, 1); }"};
    GLuint program = glCreateProgram();
    for (int stage = 0; stage < 2; stage++) {
        GLuint shader = glCreateShader(stage ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        glShaderSource(shader, 1, &sources[stage], nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    return program;
}

static const float IDENTITY[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

// The pixels that differ from the first, which shows the background.
static inline size_t coveredPixels() {
    size_t count = size_t(offscreenWidth) * offscreenHeight, covered = 0;
    uint32_t *pixels = new uint32_t[count];
    glReadPixels(0, 0, offscreenWidth, offscreenHeight, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (size_t at = 0; at < count; at++) covered += pixels[at] != pixels[0];
    delete[] pixels;
    return covered;
}
