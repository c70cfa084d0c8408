/* A program written against 1.1: that of 1.0, and a use of every function that 1.1 added. It must
 * build and pass, unchanged, with every later header and library. Usage: program FILES OUTPUT_FOLDER */
#define main main_of_1_0
#include "../1.0/program.c"
#undef main
#include "layout.h"

static const double CORNERS[3][3] = {{0, 0, 0}, {2, 0, 0}, {0, 3, 1}};

static MeshbufModel *created(uint32_t flags) {
    static const uint8_t jointNumbers[3] = {0, 0, 0}, shares[3] = {255, 255, 255}, grey[2] = {0, 255};
    static const uint16_t indices[3] = {0, 1, 2};
    static const float times[2] = {0, 2}, places[6] = {0, 0, 0, 8, 0, 0};
    MeshbufArray arrays[3] = {MESHBUF_ARRAY_INIT, MESHBUF_ARRAY_INIT, MESHBUF_ARRAY_INIT};
    MeshbufMesh mesh = MESHBUF_MESH_INIT;
    MeshbufMaterial material = MESHBUF_MATERIAL_INIT;
    MeshbufTexture texture = MESHBUF_TEXTURE_INIT;
    MeshbufImage image = MESHBUF_IMAGE_INIT;
    MeshbufJoint joint = MESHBUF_JOINT_INIT;
    MeshbufAnimation clip = MESHBUF_ANIMATION_INIT;
    MeshbufTrack track = MESHBUF_TRACK_INIT;
    MeshbufModelData data = MESHBUF_MODEL_DATA_INIT;
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *model;

    arrays[0].data = CORNERS, arrays[0].size = sizeof CORNERS;
    arrays[0].componentType = MESHBUF_TYPE_FLOAT64, arrays[0].components = 3;
    arrays[1].id = MESHBUF_VERT_JOINTS_ID, arrays[1].data = jointNumbers, arrays[1].size = 3;
    arrays[1].componentType = MESHBUF_TYPE_UINT8, arrays[1].components = 1;
    arrays[2].id = MESHBUF_VERT_WEIGHTS_ID, arrays[2].data = shares, arrays[2].size = 3;
    arrays[2].componentType = MESHBUF_TYPE_UINT8 | MESHBUF_TYPE_NORMALIZED, arrays[2].components = 1;
    mesh.count = 3, mesh.material = 0;
    image.width = 2, image.height = 1, image.channels = 1, image.data = grey, image.size = 2;
    track.times = times, track.keyCount = 2, track.values = places, track.floatCount = 6;

    data.vertexCount = 3, data.arrays = arrays, data.arrayCount = 3;
    data.indices = indices, data.indexCount = 3, data.indexType = MESHBUF_TYPE_UINT16;
    data.meshes = &mesh, data.materials = &material, data.textures = &texture, data.images = &image;
    data.joints = &joint, data.animations = &clip, data.tracks = &track;
    data.meshCount = data.materialCount = data.textureCount = data.imageCount = 1;
    data.jointCount = data.animationCount = data.trackCount = 1;
    options.flags = flags;
    OK(meshbufCreateModel(&data, &options, &model));

    /* A struct that ends after its size gets the same values as its _INIT macro gives. */
    MeshbufModel *plain;
    uint32_t sizeAlone = sizeof sizeAlone;
    data.materials = (const MeshbufMaterial *)(const void *)&sizeAlone;
    OK(meshbufCreateModel(&data, &options, &plain));
    const MeshbufMaterial *first = meshbufGetMaterial(model, 0), *second = meshbufGetMaterial(plain, 0);
    REQUIRE(!memcmp(first->diffuse, second->diffuse, sizeof *first - offsetof(MeshbufMaterial, diffuse)));
    meshbufFreeModel(plain);
    return model;
}

static int32_t reload(void *model, const char *name, const void *data, size_t size) {
    return !same(name, "a.mbuf") || meshbufLoadMemory(data, size, NULL, model);
}

static void ownLayouts(void) {
    MeshbufModel *made = created(MESHBUF_LOAD_LEFT_HANDED | MESHBUF_LOAD_METERS), *model;
    REQUIRE(meshbufGetInfo(made)->format == MESHBUF_FORMAT_ARRAYS);
    REQUIRE(meshbufGetWarningKind(made, 0) == MESHBUF_WARNING_UNMET_OPTION);
    OK(meshbufSaveMemory(made, "a.mbuf", NULL, reload, &model));
    REQUIRE(meshbufGetInfo(model)->leftHanded);

    MeshbufVertexField field = MESHBUF_VERTEX_FIELD_INIT;
    int16_t vertices[3][4];
    field.componentType = MESHBUF_TYPE_INT16, field.components = 4;
    OK(meshbufWriteVertices(model, &field, 1, sizeof vertices[0], vertices, sizeof vertices));
    REQUIRE(vertices[2][1] == 3 && vertices[2][2] == -1 && vertices[2][3] == 1);

    uint8_t rgba[12];
    size_t size;
    OK(meshbufDecodeImage(model, 0, MESHBUF_MIPS_COLOR, rgba, sizeof rgba, &size));
    REQUIRE(size == 12 && rgba[4] == 255 && rgba[8] == 188);

    const MeshbufTrack *track;
    OK(meshbufGetTrack(model, 0, 0, &track));
    REQUIRE(track->property == MESHBUF_PROPERTY_TRANSLATION && track->times[1] == 2 && track->values[3] == 8);
    meshbufFreeModel(made), meshbufFreeModel(model);
}

static void scenes(void) {
    MeshbufModel *model = load("stage-kept.mbuf");
    MeshbufPose *pose;
    MeshbufTransform place;
    float matrix[16], low[3], high[3];
    int32_t door = meshbufFindNode(model, "door"), knob = meshbufFindNode(model, "knob");
    const MeshbufNode *node = meshbufGetNode(model, knob);
    REQUIRE(node->parent == door && meshbufGetMesh(model, node->meshes[0])->inNodeSpace);
    REQUIRE(meshbufGetInfo(model)->keepsScene && same(meshbufGetSceneName(model, 0), "main"));
    REQUIRE(meshbufGetLight(model, 0)->lightType == MESHBUF_LIGHT_SPOT);
    REQUIRE(near(meshbufGetCamera(model, 0)->yFov, 0.8f) && meshbufGetCamera(model, 1)->height == 8);
    REQUIRE(meshbufGetCamera(model, 1)->projection == MESHBUF_PROJECTION_ORTHOGRAPHIC);

    OK(meshbufCreatePose(model, &pose));
    OK(meshbufGetNodeTransform(pose, door, &place));
    place.translation[2] = 4;
    OK(meshbufSetNodeTransform(pose, door, &place));
    OK(meshbufGetNodeMatrix(pose, door, matrix));
    OK(meshbufGetPlacedMesh(pose, door, node->meshes[0], NULL, low, high));
    REQUIRE(matrix[14] == 4 && low[2] == 4 && high[1] == 2);
    OK(meshbufSetNodeHidden(pose, door, 1));
    OK(meshbufGetPoseBounds(pose, MESHBUF_BOUNDS_EXACT | MESHBUF_BOUNDS_SHOWN, low, high));
    REQUIRE(meshbufIsNodeHidden(pose, knob) && high[2] == 0);
    OK(meshbufGetViewProjection(model, 1, pose, 2, matrix));
    REQUIRE(matrix[0] == 0.125f);
    meshbufFreePose(pose), meshbufFreeModel(model);
}

static void characters(void) {
    MeshbufModel *model = load("runner-reduced.mbuf"), *joined, *reduced;
    MeshbufJoinOptions join = MESHBUF_JOIN_OPTIONS_INIT;
    MeshbufPose *pose, *copy;
    MeshbufTransform travel;
    const MeshbufNamePair clips[] = {{"run", "sprint"}}, joints[] = {{"head", NULL}};
    join.flags = MESHBUF_JOIN_RETARGET;
    join.clips = clips, join.clipCount = 1, join.joints = joints, join.jointCount = 1;
    OK(meshbufJoinAnimations(model, model, &join, &joined));
    OK(meshbufReduceKeys(joined, 0.01f, 1, &reduced));
    REQUIRE(meshbufFindAnimation(reduced, "sprint") == 3 && meshbufGetAnimation(reduced, 3)->error > 0);

    const uint32_t bc7 = 0x8E8C;
    MeshbufModel *transcoded = NULL;
    OK(meshbufTranscodeImages(model, &bc7, 1, 1, &transcoded));
    REQUIRE(meshbufGetInfo(transcoded)->imageCount == meshbufGetInfo(model)->imageCount);
    REQUIRE(!meshbufGetInfo(transcoded)->dualQuaternionSkin);
    meshbufFreeModel(transcoded);

    OK(meshbufCreatePose(model, &pose));
    OK(meshbufCreatePose(reduced, &copy));
    OK(meshbufSetInPlace(pose, 0, MESHBUF_TRAVEL_Z | MESHBUF_TRAVEL_TURN));
    OK(meshbufCrossFadeAt(pose, 0, 0, 0, 0.25));
    OK(meshbufGetTravel(model, 0, 0, MESHBUF_TRAVEL_Z, 0, 0.25, MESHBUF_PLAY_AS_FILE, &travel));
    REQUIRE(travel.translation[2] < -0.05f && meshbufGetJointMatrix(pose, 0)[14] > 0.79f);
    OK(meshbufCopyPose(copy, pose));
    REQUIRE(near((float)meshbufGetMatchingTime(copy, 1), 1.0f / 6));

    const float target[3] = {0.14f, -0.2f, 0.4f}, up[3] = {0, 0, 1};
    OK(meshbufSolveLimb(copy, 7, 8, 11, target, NULL, 1));
    OK(meshbufAimJoint(copy, 2, up, target, 1));
    REQUIRE(near(meshbufGetJointMatrix(copy, 11)[14], 0.4f) && meshbufGetJointMatrix(copy, 2)[10] < -0.9f);
    meshbufFreePose(pose), meshbufFreePose(copy);
    meshbufFreeModel(model), meshbufFreeModel(joined), meshbufFreeModel(reduced);
}

static void countMesh(void *count, uint32_t mesh) { *(uint32_t *)count += 1 + mesh; }

static void wholeMaterials(void) {
    MeshbufModel *model = load("layered.mbuf");
    REQUIRE(meshbufGetInfo(model)->colorSpace == MESHBUF_COLOR_SPACE_LINEAR);
    REQUIRE(near(meshbufGetMaterial(model, 0)->iridescenceIndex, 1.75f));
    REQUIRE(near(meshbufGetTexture(model, 0, MESHBUF_SLOT_OCCLUSION)->rotation, 0.5f));
    REQUIRE(!strcmp(meshbufGetVariantName(model, 0), "as it is") && meshbufGetVariantMaterial(model, 1, 0) == 1);
    REQUIRE(strstr(meshbufGetFileRead(model, 0), "layered.mbuf") && !meshbufGetFileRead(model, 1));

    MeshbufGl *gl = offscreenOpen(SIZE, SIZE);
    MeshbufUploadOptions upload = MESHBUF_UPLOAD_OPTIONS_INIT;
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    MeshbufGpuModel *gpu;
    uint32_t count = 0;
    size_t left = 1;
    upload.flags = MESHBUF_UPLOAD_IN_STEPS, upload.anisotropy = 4;
    OK(meshbufUpload(gl, model, &upload, &gpu));
    while (left) OK(meshbufContinueUpload(gpu, 64, &left));
    OK(meshbufSetGpuVariant(gpu, 1));
    draw.flags = MESHBUF_DRAW_CULL_BACK_FACES | MESHBUF_DRAW_KEEP_SAMPLERS | MESHBUF_DRAW_WHOLE_MATERIALS;
    draw.beforeMesh = countMesh, draw.beforeMeshUser = &count;
    OK(meshbufDraw(gpu, &draw));
    REQUIRE(count == 1);
    draw.flags |= MESHBUF_DRAW_LISTED_MESHES;
    OK(meshbufDraw(gpu, &draw));
    REQUIRE(count == 1);
    meshbufFreeGpuModel(gpu), meshbufFreeGl(gl), meshbufFreeModel(model);
}

static void levelsOfDetail(void) {
    const float least[3] = {-4, -4, -4}, most[3] = {4, 4, 4};
    MeshbufModel *model = load("hill-compressed.mbuf"), *plain = load("hill-lods.mbuf"), *more, *coarse, *snapped;
    REQUIRE(meshbufGetInfo(model)->lodCount == 2 && !meshbufGetLod(model, 2));
    REQUIRE(meshbufGetLod(model, 1)->triangleCount < meshbufGetLod(model, 0)->triangleCount);
    REQUIRE(meshbufGetLod(model, 1)->error > 0 && meshbufGetLod(plain, 1)->meshErrors[0] > 0);
    OK(meshbufGenerateLods(model, 3, 1, &more));
    OK(meshbufExtractLod(more, 3, &coarse));
    REQUIRE(3 * meshbufGetInfo(coarse)->triangleCount == meshbufGetLod(more, 3)->meshStarts[1]);
    OK(meshbufQuantizeWithin(coarse, least, most, 0, 1, &snapped));
    REQUIRE(meshbufGetLayout(snapped)->scale[0] == 4);

    MeshbufGl *gl = offscreenOpen(SIZE, SIZE);
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    MeshbufGpuModel *gpu;
    OK(meshbufUpload(gl, more, NULL, &gpu));
    draw.lod = 1, draw.lodPixels = 2;
    OK(meshbufDraw(gpu, &draw));
    meshbufFreeGpuModel(gpu), meshbufFreeGl(gl), meshbufFreeModel(model), meshbufFreeModel(plain);
    meshbufFreeModel(more), meshbufFreeModel(coarse), meshbufFreeModel(snapped);
}

int main(int argc, char **argv) {
    char older[4096];
    float offsets[3 * ROOM];
    REQUIRE(argc == 3);
    files = argv[1];
    ownLayouts();
    scenes();
    characters();
    wholeMaterials();
    levelsOfDetail();
    REQUIRE(meshbufGetGpuWarningKind(NULL, 0) == 0);

    snprintf(older, sizeof older, "%s/../../1.0/files", argv[1]);
    files = argv[1] = older;
    MeshbufModel *rig = load("rig.mbuf");
    OK(meshbufGetMorphOffsets(rig, 0, MESHBUF_VERT_POSN_ID, offsets, 3 * ROOM));
    meshbufFreeModel(rig);
    return main_of_1_0(argc, argv);
}
