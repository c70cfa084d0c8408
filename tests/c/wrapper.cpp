// Draws an animated model through meshbuf.hpp, with or without exceptions.
// Usage: wrapper MODEL PICTURE.png
#include <cstring>
#include <meshbuf.hpp>
#include <utility>
#include <vector>

#include "offscreen.h"

#define REQUIRE(condition)                                                         \
    if (!(condition)) {                                                            \
        printf("line %d: %s: %s\n", __LINE__, #condition, meshbufGetErrorMessage()); \
        exit(1);                                                                   \
    }

static bool reportsFailure() {
#ifdef MESHBUF_NO_EXCEPTIONS
    meshbuf::Model model = meshbuf::Model::loadFile("absent.obj");
    puts("returned");
    return !model && model.meshes().size() == 0 && strstr(meshbufGetErrorMessage(), "absent.obj");
#else
    try {
        meshbuf::Model::loadFile("absent.obj");
    } catch (const meshbuf::Error &error) {
        puts("threw");
        return error.status == MESHBUF_ERROR_NOT_FOUND && strstr(error.what(), "absent.obj");
    }
    return false;
#endif
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3 && reportsFailure());
    MeshbufGl *host = offscreenOpen(400, 400);
    {
        meshbuf::Gl gl(eglGetProcAddress);
        meshbuf::Model loaded = meshbuf::Model::loadFile(std::string(argv[1]));
        meshbuf::Model model = std::move(loaded);
        REQUIRE(model && !loaded);
        for (const MeshbufAnimation &clip : model.animations()) puts(clip.name);

        std::vector<MeshbufJoint> joints(model.joints().begin(), model.joints().end());
        REQUIRE(joints.size() == model.info().jointCount);

        meshbuf::GpuModel gpu(gl, model.optimize());
        meshbuf::Pose pose(model);
        REQUIRE(!pose.setAnimation(model.findAnimation("walk")) && !pose.setTime(0.25));
        REQUIRE(pose.time() == 0.25 && model.joints()[0].parent == -1);
        gpu = meshbuf::GpuModel(gl, model);
        model = meshbuf::Model();
        REQUIRE(!gpu.draw(nullptr, pose));
    }
    return offscreenSave(host, argv[2]);
}
