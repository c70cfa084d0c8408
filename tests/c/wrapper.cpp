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

static void usesOwnArrays(const meshbuf::Model &robot) {
    struct Vertex {
        float position[3];
    };
    MeshbufVertexField fields[] = {MESHBUF_VERTEX_FIELD_INIT};
    fields[0].componentType = MESHBUF_TYPE_FLOAT32;
    fields[0].components = 3;
    std::vector<Vertex> vertices(robot.info().vertexCount);
    REQUIRE(!robot.writeVertices(fields, vertices.data(), vertices.size()));

    MeshbufArray positions = MESHBUF_ARRAY_INIT;
    positions.data = vertices.data();
    positions.size = vertices.size() * sizeof(Vertex);
    positions.componentType = MESHBUF_TYPE_FLOAT32;
    positions.components = 3;
    MeshbufModelData data = MESHBUF_MODEL_DATA_INIT;
    data.vertexCount = 3;
    data.arrays = &positions;
    data.arrayCount = 1;
    std::vector<meshbuf::File> files;
    REQUIRE(!meshbuf::Model::fromArrays(data).saveMemory("a.glb", files) && files.size() == 1);
    REQUIRE(meshbuf::Model::loadMemory(files[0].bytes.data(), files[0].bytes.size()).info().triangleCount == 1);

    REQUIRE(robot.decodeImage(0).size() == 4 * robot.images()[0].width * robot.images()[0].height);
    REQUIRE(!robot.tracks(1).empty() && robot.tracks(1)[0]->animation == 1 && !robot.warningKind(0));
}

static void usesAScene(const std::string &path) {
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    options.flags = MESHBUF_LOAD_KEEP_SCENE;
    meshbuf::Model level = meshbuf::Model::loadFile(path, &options);
    meshbuf::Pose pose(level);
    int32_t door = level.findNode("Door");
    MeshbufTransform place;
    float matrix[16], low[3], high[3];
    REQUIRE(level.cameras().size() == 1 && level.lights().size() == 1 && level.sceneName(0));
    REQUIRE(!pose.nodeTransform(door, place) && !level.viewProjection(0, pose.get(), 1, matrix));
    place.translation[1] = 50;
    REQUIRE(!pose.setNodeTransform(door, place) && !pose.nodeMatrix(door, matrix) && matrix[13] == 50);
    REQUIRE(!pose.placedMesh(door, level.nodes()[door].meshes[0], matrix, low, high) && low[1] == 50);
    REQUIRE(!pose.setNodeHidden(door) && pose.isNodeHidden(door + 1));
    REQUIRE(!pose.bounds(MESHBUF_BOUNDS_SHOWN, low, high) && high[1] < 50);
}

static void usesACharacter(const meshbuf::Model &robot) {
    const MeshbufNamePair clips[] = {{"walk", "stroll"}};
    MeshbufJoinOptions options = MESHBUF_JOIN_OPTIONS_INIT;
    options.clips = clips;
    options.clipCount = 1;
    meshbuf::Model joined = robot.joinAnimations(robot, &options).reduceKeys();
    REQUIRE(robot.joinAnimations(robot).info().animationCount == 4 && robot.lods().size() == 1);
    meshbuf::Pose pose(robot), copy(joined);
    MeshbufTransform travel;
    REQUIRE(joined.findAnimation("stroll") == 2 && joined.animations()[2].error > 0);
    REQUIRE(!pose.setInPlace(0, MESHBUF_TRAVEL_Z) && !pose.setAnimation(0) && !pose.setTime(0.25));
    REQUIRE(!robot.travel(0, 0, MESHBUF_TRAVEL_Z, 0, 0.25, travel) && travel.translation[2] < -0.05f);
    REQUIRE(!copy.copyFrom(pose) && !copy.crossFadeAt(2, 0, 0.1, copy.matchingTime(2)) && copy.time() == 0.25);
    const float up[3] = {0, 0, 1}, target[3] = {0, -50, 0};
    REQUIRE(!pose.solveLimb(1, robot.findJoint("shoulder.R"), robot.findJoint("elbow.R"), target));
    REQUIRE(!pose.aimJoint(0, up, target) && pose.jointMatrix(0)[9] < -0.9f);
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
        usesOwnArrays(model);
        std::string path(argv[1]);
        usesAScene(path.substr(0, path.rfind('/') + 1) + "courtyard.glb");
        usesACharacter(model);

        std::vector<MeshbufJoint> joints(model.joints().begin(), model.joints().end());
        REQUIRE(joints.size() == model.info().jointCount);

        meshbuf::GpuModel gpu(gl, model.optimize());
        meshbuf::Pose pose(model);
        REQUIRE(!pose.setAnimation(model.findAnimation("walk")) && !pose.setTime(0.25));
        REQUIRE(pose.time() == 0.25 && model.joints()[0].parent == -1);
        gpu = meshbuf::GpuModel(gl, model);
        size_t left = 1;
        REQUIRE(!gpu.continueUpload(0, &left) && left == 0 && !gpu.setVariant(-1));
        REQUIRE(path == model.fileRead(0) && !model.variantName(0) && model.variantMaterial(-1, 0) == 0);
        model = meshbuf::Model();
        REQUIRE(!gpu.draw(nullptr, pose));
    }
    return offscreenSave(host, argv[2]);
}
