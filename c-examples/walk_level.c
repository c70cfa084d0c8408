/* Walks a level: reads an extra, opens the door, puts a character at a marker, and culls.
 * Usage: walk_level LEVEL CHARACTER PICTURE.png */
#include "offscreen.h"

/* The host's own test, for what is near enough to collide with. */
static int isNear(const float *point, const float *low, const float *high) {
    for (int axis = 0; axis < 3; axis++) {
        if (point[axis] < low[axis] - 1 || point[axis] > high[axis] + 1) return 0;
    }
    return 1;
}

int main(int argc, char **argv) {
    usage(argc == 4, "walk_level LEVEL CHARACTER PICTURE.png");
    MeshbufGl *gl = offscreenOpen(900, 600);
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *level, *robot;
    MeshbufGpuModel *levelGpu, *robotGpu;
    MeshbufPose *state;
    options.upAxis = MESHBUF_AXIS_Y;
    check(meshbufLoadFile(argv[2], &options, &robot));
    options.flags = MESHBUF_LOAD_KEEP_SCENE;
    check(meshbufLoadFile(argv[1], &options, &level));
    check(meshbufUpload(gl, robot, NULL, &robotGpu));
    check(meshbufUpload(gl, level, NULL, &levelGpu));
    check(meshbufCreatePose(level, &state));

    const MeshbufNode *node = meshbufGetNode(level, meshbufFindNode(level, "Door"));
    usage(node != NULL, "the level needs the nodes Door and PlayerSpawn, and a camera");
    printf("the door has %s\n", node->extras);
    check(meshbufSetCurrentAnimation(state, meshbufFindAnimation(level, "DoorOpen"), 0));
    check(meshbufSetAnimationTime(state, 1.0));

    float spawn[16], camera[16], low[3], high[3];
    int nearby = 0;
    check(meshbufGetNodeMatrix(state, meshbufFindNode(level, "PlayerSpawn"), spawn));
    for (int32_t at = 0; (node = meshbufGetNode(level, at)); at++) {
        for (uint32_t i = 0; i < node->meshCount && !meshbufIsNodeHidden(state, at); i++) {
            check(meshbufGetPlacedMesh(state, at, node->meshes[i], NULL, low, high));
            nearby += isNear(spawn + 12, low, high);
        }
    }
    printf("%d meshes are near the player\n", nearby);

    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    check(meshbufGetViewProjection(level, 0, state, 1.5f, camera));
    draw.viewProjection = camera;
    draw.flags = MESHBUF_DRAW_FRUSTUM_CULL;
    draw.pose = state;
    check(meshbufDraw(levelGpu, &draw));
    draw.pose = NULL;
    draw.model = spawn;
    check(meshbufDraw(robotGpu, &draw));

    meshbufFreePose(state), meshbufFreeGpuModel(levelGpu), meshbufFreeGpuModel(robotGpu);
    meshbufFreeModel(level), meshbufFreeModel(robot);
    return offscreenSave(gl, argv[3]);
}
