/* Draws a posed model through WGL, with wglGetProcAddress alone as the loader, and writes the RGBA
 * pixels. Elsewhere it does the same through EGL, to compare with. Usage: wgl_draw MODEL PIXELS */
#ifdef _WIN32
#include <windows.h>

#include <GL/gl.h>

#include "../../c-examples/example.h"
#else
#include "../../c-examples/offscreen.h"
#endif

enum { SIDE = 200 };

static MeshbufGl *openContext(void) {
#ifdef _WIN32
    MeshbufGl *gl;
    HWND window = CreateWindowA("STATIC", "meshbuf", WS_POPUP | WS_VISIBLE, 0, 0, SIDE, SIDE, NULL, NULL, NULL, NULL);
    HDC device = GetDC(window);
    PIXELFORMATDESCRIPTOR format = {.nSize = sizeof format, .nVersion = 1, .cColorBits = 32, .cDepthBits = 24};
    format.dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL | PFD_DOUBLEBUFFER;
    SetPixelFormat(device, ChoosePixelFormat(device, &format), &format);
    usage(wglMakeCurrent(device, wglCreateContext(device)), "wgl_draw, on a display with OpenGL");
    check(meshbufCreateGl((MeshbufGetProcAddress)(void (*)(void))wglGetProcAddress, NULL, &gl));
    return gl;
#else
    return offscreenOpen(SIDE, SIDE);
#endif
}

int main(int argc, char **argv) {
    static unsigned char pixels[SIDE * SIDE * 4];
    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufPose *pose;
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    usage(argc == 3, "wgl_draw MODEL PIXELS");
    MeshbufGl *gl = openContext();
    check(meshbufLoadFile(argv[1], NULL, &model));
    check(meshbufUpload(gl, model, NULL, &gpu));
    check(meshbufCreatePose(model, &pose));
    check(meshbufSetCurrentAnimation(pose, (int32_t)meshbufGetInfo(model)->animationCount - 1, 0));
    check(meshbufSetAnimationTime(pose, 0.3));

    glViewport(0, 0, SIDE, SIDE);
    glClearColor(0, 0, 1, 1);
    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    draw.pose = pose;
    check(meshbufDraw(gpu, &draw));
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    for (int alpha = 3; alpha < SIDE * SIDE * 4; alpha += 4) pixels[alpha] = 255; /* A window may have none. */

    meshbufFreePose(pose);
    meshbufFreeGpuModel(gpu);
    meshbufFreeModel(model);
    meshbufFreeGl(gl);
    FILE *file = fopen(argv[2], "wb");
    return glGetError() != GL_NO_ERROR || !file || !fwrite(pixels, sizeof pixels, 1, file) || fclose(file);
}
