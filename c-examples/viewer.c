/* A viewer in a GLFW window. Link with -lglfw -lOpenGL.
 *
 * Drag to orbit and scroll to zoom; drop a file to open it. Left and right step through the clips,
 * M through the masks, S shows the skeleton, space pauses, and escape quits. The model is loaded
 * again when one of its files changes. */
#include <GLFW/glfw3.h>
#include <sys/stat.h>

#include "example.h"

static struct {
    MeshbufGl *gl;
    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufPose *pose;
    int32_t clip;
    uint32_t mask;
    int showsSkeleton, isPaused;
    float yaw, pitch, zoom;
    char path[4096];
    uint64_t stamp;
} view = {NULL, NULL, NULL, NULL, -1, MESHBUF_ANIM_BOTH, 0, 0, 0.6f, 0.3f, 1, "", 0};

static void play(GLFWwindow *window) {
    static const char *const halves[] = {"", "skeletal", "frame", "both"};
    const MeshbufAnimation *clip = meshbufGetAnimation(view.model, view.clip);
    char title[200];
    meshbufSetPlayback(view.pose, MESHBUF_PLAY_LOOP);
    meshbufCrossFade(view.pose, view.clip, view.mask, view.isPaused ? 0 : 0.2);
    snprintf(title, sizeof title, "meshbuf: %s (%s)", clip ? clip->name : "rest pose", halves[view.mask]);
    glfwSetWindowTitle(window, view.model ? title : "meshbuf: drop a model here");
}

static void closeModel(void) {
    meshbufFreePose(view.pose);
    meshbufFreeGpuModel(view.gpu);
    meshbufFreeModel(view.model);
}

/* A number that changes with the time or the size of any file that the model was read from. It stays
 * the same while one is missing, as it is when a program deletes the file before saving it. */
static uint64_t stampOfFiles(void) {
    uint64_t stamp = 0;
    const char *path;
    struct stat file;
    for (uint32_t i = 0; (path = meshbufGetFileRead(view.model, i)); i++) {
        if (stat(path, &file) != 0) return view.stamp;
        stamp = (stamp * 31 + (uint64_t)file.st_mtime) * 1000003 + (uint64_t)file.st_size;
    }
    return stamp;
}

/* A file that fails leaves the old model on show. */
static int openModel(GLFWwindow *window, const char *path, int32_t clip) {
    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    if (meshbufLoadFile(path, NULL, &model) || meshbufUpload(view.gl, model, NULL, &gpu)) {
        fprintf(stderr, "%s\n", meshbufGetErrorMessage());
        meshbufFreeModel(model);
        return 0;
    }
    for (uint32_t i = 0; meshbufGetWarning(model, i); i++) puts(meshbufGetWarning(model, i));
    closeModel();
    view.model = model;
    view.gpu = gpu;
    view.clip = meshbufGetAnimation(model, clip) ? clip : -1;
    view.stamp = stampOfFiles();
    check(meshbufCreatePose(model, &view.pose));
    play(window);
    return 1;
}

static void onDrop(GLFWwindow *window, int count, const char **paths) {
    if (openModel(window, paths[count - 1], 0)) snprintf(view.path, sizeof view.path, "%s", paths[count - 1]);
}

/* A file that is still being written fails to load, and is tried again at its next change. */
static void reloadIfChanged(GLFWwindow *window) {
    uint64_t stamp = stampOfFiles();
    if (stamp == view.stamp) return;
    view.stamp = stamp;
    openModel(window, view.path, view.clip);
}

static void onKey(GLFWwindow *window, int key, int scancode, int action, int modifiers) {
    int32_t choices = (int32_t)meshbufGetAnimationCount(view.model, 0) + 1;
    (void)scancode, (void)modifiers;
    switch (action == GLFW_PRESS ? key : 0) {
    case GLFW_KEY_RIGHT: view.clip = (view.clip + 2) % choices - 1, play(window); break;
    case GLFW_KEY_LEFT: view.clip = (view.clip + choices) % choices - 1, play(window); break;
    case GLFW_KEY_M: view.mask = view.mask % 3 + 1, play(window); break;
    case GLFW_KEY_S: view.showsSkeleton ^= 1; break;
    case GLFW_KEY_SPACE: view.isPaused ^= 1; break;
    case GLFW_KEY_ESCAPE: glfwSetWindowShouldClose(window, GLFW_TRUE); break;
    }
}

static void onCursor(GLFWwindow *window, double x, double y) {
    static double lastX, lastY;
    if (glfwGetMouseButton(window, GLFW_MOUSE_BUTTON_LEFT)) {
        float pitch = view.pitch + 0.01f * (float)(y - lastY);
        view.yaw -= 0.01f * (float)(x - lastX);
        view.pitch = pitch > 1.5f ? 1.5f : pitch < -1.5f ? -1.5f : pitch;
    }
    lastX = x, lastY = y;
}

static void onScroll(GLFWwindow *window, double x, double y) {
    (void)window, (void)x;
    view.zoom *= y > 0 ? 1.1f : y < 0 ? 1 / 1.1f : 1;
}

static void drawSkeleton(const float *camera) {
    const MeshbufJoint *joint;
    glLoadMatrixf(camera);
    glColor3f(0, 1, 0);
    glLineWidth(3);
    glBegin(GL_LINES);
    for (int32_t i = 0; (joint = meshbufGetJoint(view.model, i)); i++) {
        glVertex3fv(meshbufGetJointMatrix(view.pose, i) + 12);
        glVertex3fv(meshbufGetJointMatrix(view.pose, joint->parent < 0 ? i : joint->parent) + 12);
    }
    glEnd();
}

/* The camera follows the pose's bounds, so that a clip which travels stays in view. */
static void drawModel(float aspect) {
    const MeshbufInfo *info = meshbufGetInfo(view.model);
    float low[3], high[3], camera[16];
    check(meshbufGetPoseBounds(view.pose, MESHBUF_BOUNDS_LOOSE, low, high));
    for (int axis = 0; axis < 3; axis++) {
        if (info->boundsMin[axis] < low[axis]) low[axis] = info->boundsMin[axis];
        if (info->boundsMax[axis] > high[axis]) high[axis] = info->boundsMax[axis];
    }
    if (meshbufFrameBounds(low, high, info->upAxis, aspect, view.yaw, view.pitch, camera)) return;
    for (int at = 0; at < 16; at += 4) camera[at] *= view.zoom, camera[at + 1] *= view.zoom;
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    draw.viewProjection = camera;
    draw.pose = view.pose;
    check(meshbufDraw(view.gpu, &draw));
    if (view.showsSkeleton) drawSkeleton(camera);
}

int main(int argc, const char **argv) {
    GLFWwindow *window = glfwInit() ? glfwCreateWindow(800, 600, "meshbuf", NULL, NULL) : NULL;
    usage(window != NULL, "viewer [MODEL], on a display with OpenGL");
    glfwMakeContextCurrent(window);
    glfwSwapInterval(1);
    check(meshbufCreateGl((MeshbufGetProcAddress)glfwGetProcAddress, NULL, &view.gl));
    glfwSetDropCallback(window, onDrop);
    glfwSetKeyCallback(window, onKey);
    glfwSetCursorPosCallback(window, onCursor);
    glfwSetScrollCallback(window, onScroll);
    play(window);
    if (argc > 1) onDrop(window, 1, argv + 1);

    for (double last = glfwGetTime(); !glfwWindowShouldClose(window); glfwPollEvents()) {
        double now = glfwGetTime();
        int width, height;
        if ((int)(4 * now) != (int)(4 * last)) reloadIfChanged(window);
        glfwGetFramebufferSize(window, &width, &height);
        glViewport(0, 0, width, height);
        glClearColor(0.30f, 0.38f, 0.49f, 1);
        glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
        if (view.model && height > 0) {
            meshbufSetAnimationTime(view.pose, meshbufGetAnimationTime(view.pose) + (now - last) * !view.isPaused);
            drawModel((float)width / (float)height);
        }
        glfwSwapBuffers(window);
        last = now;
    }
    closeModel();
    meshbufFreeGl(view.gl);
    glfwTerminate();
    return 0;
}
