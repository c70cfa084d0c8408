/* Makes a model from the program's own arrays, bakes it in memory, and draws the baked one.
 * Usage: terrain PICTURE.png */
#include "offscreen.h"

enum { SIDE = 129 };

typedef struct {
    float position[3];
    uint8_t color[4];
} Vertex;

static Vertex vertices[SIDE * SIDE];
static uint16_t indices[6 * (SIDE - 1) * (SIDE - 1)];

static float hill(float x, float z, float centreX, float centreZ) {
    return 1 / (1 + 14 * ((x - centreX) * (x - centreX) + (z - centreZ) * (z - centreZ)));
}

static void fillArrays(void) {
    uint16_t *next = indices;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            float x = 2.0f * column / (SIDE - 1) - 1, z = 2.0f * row / (SIDE - 1) - 1;
            float height = 0.7f * hill(x, z, -0.3f, -0.3f) + 0.4f * hill(x, z, 0.5f, 0.3f);
            Vertex vertex = {{x, height, z}, {(uint8_t)(60 + 250 * height), 170, (uint8_t)(50 + 200 * height), 255}};
            int at = row * SIDE + column, corners[6] = {at, at + SIDE, at + 1, at + 1, at + SIDE, at + SIDE + 1};
            vertices[at] = vertex;
            for (int i = 0; i < 6 && row < SIDE - 1 && column < SIDE - 1; i++) *next++ = (uint16_t)corners[i];
        }
    }
}

static MeshbufArray arrayOf(uint32_t id, size_t offset, uint32_t type, uint32_t components) {
    MeshbufArray array = MESHBUF_ARRAY_INIT;
    array.id = id;
    array.data = (const char *)vertices + offset;
    array.size = sizeof vertices - offset;
    array.stride = sizeof(Vertex);
    array.componentType = type;
    array.components = components;
    return array;
}

/* A game would put the bytes into its own pack file here. */
static int32_t loadAgain(void *model, const char *name, const void *data, size_t size) {
    printf("%s has %lu bytes\n", name, (unsigned long)size);
    return meshbufLoadMemory(data, size, NULL, (MeshbufModel **)model);
}

int main(int argc, char **argv) {
    MeshbufArray arrays[2];
    MeshbufModelData data = MESHBUF_MODEL_DATA_INIT;
    MeshbufLoadOptions options = MESHBUF_LOAD_OPTIONS_INIT;
    MeshbufModel *terrain, *small, *baked;
    MeshbufGpuModel *gpu;
    usage(argc == 2, "terrain PICTURE.png");

    fillArrays();
    arrays[0] = arrayOf(MESHBUF_VERT_POSN_ID, offsetof(Vertex, position), MESHBUF_TYPE_FLOAT32, 3);
    arrays[1] = arrayOf(MESHBUF_VERT_COLOR_ID, offsetof(Vertex, color), MESHBUF_TYPE_UINT8 | MESHBUF_TYPE_NORMALIZED, 4);
    data.vertexCount = SIDE * SIDE;
    data.arrays = arrays;
    data.arrayCount = 2;
    data.indices = indices;
    data.indexCount = sizeof indices / sizeof indices[0];
    data.indexType = MESHBUF_TYPE_UINT16;
    options.flags = MESHBUF_LOAD_GENERATE_NORMALS;
    check(meshbufCreateModel(&data, &options, &terrain));
    check(meshbufQuantize(terrain, 0, 0, &small));
    check(meshbufSaveMemory(small, "terrain.mbuf", NULL, loadAgain, &baked));

    MeshbufGl *gl = offscreenOpen(600, 400);
    check(meshbufUpload(gl, baked, NULL, &gpu));
    check(meshbufDraw(gpu, NULL));
    meshbufFreeGpuModel(gpu), meshbufFreeModel(terrain), meshbufFreeModel(small), meshbufFreeModel(baked);
    return offscreenSave(gl, argv[1]);
}
