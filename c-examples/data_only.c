/* Everything that Vulkan, Metal or a physics engine would need from a model. It links no GL. */
#include "example.h"

int main(int argc, char **argv) {
    usage(argc == 2, "data_only MODEL");
    MeshbufModel *model;
    check(meshbufLoadFile(argv[1], NULL, &model));

    size_t vertexBytes, indexBytes;
    meshbufGetVertexData(model, &vertexBytes);
    meshbufGetIndexData(model, &indexBytes);
    printf("%lu bytes of vertices, %u each\n", (unsigned long)vertexBytes, meshbufGetLayout(model)->stride);
    printf("%lu bytes of indices, %u each\n", (unsigned long)indexBytes, meshbufGetInfo(model)->indexSize);

    const MeshbufAttribute *attribute;
    for (uint32_t i = 0; (attribute = meshbufGetAttribute(model, i)); i++) {
        printf("%s: %u components at byte %u\n", attribute->name, attribute->components, attribute->offset);
    }

    const MeshbufMesh *mesh;
    for (uint32_t i = 0; (mesh = meshbufGetMesh(model, i)); i++) {
        const MeshbufTexture *map = meshbufGetTexture(model, mesh->material, MESHBUF_SLOT_DIFFUSE);
        const MeshbufImage *image = meshbufGetImage(model, map ? map->image : -1);
        printf("mesh \"%s\": %u indices from %u on\n", mesh->name, mesh->count, mesh->first);
        if (image) printf("  %s, %u by %u\n", image->file, image->width, image->height);
    }

    meshbufFreeModel(model);
    return 0;
}
