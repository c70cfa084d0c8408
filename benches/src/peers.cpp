// Hands what tinyobjloader and assimp load to the benchmark. Nothing is freed, since freeing is
// not part of the job and each run has a process of its own.
#include <assimp/Importer.hpp>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <tiny_obj_loader.h>

#include <cstddef>
#include <cstdint>
#include <vector>

struct Floats {
    const float *data;
    size_t count;
};

struct Shape {
    Floats positions, texcoords, normals;
    const tinyobj::index_t *corners;
    size_t cornerCount;
    const unsigned char *sizes;
    size_t faceCount;
};

static Floats view(const std::vector<float> &values) { return {values.data(), values.size()}; }

extern "C" const Shape *tinyobjLoad(const char *path, size_t *count) {
    auto *reader = new tinyobj::ObjReader;
    tinyobj::ObjReaderConfig config;
    config.triangulate = false;
    config.vertex_color = false;
    auto *shapes = new std::vector<Shape>;
    if (reader->ParseFromFile(path, config)) {
        const tinyobj::attrib_t &lists = reader->GetAttrib();
        for (const tinyobj::shape_t &shape : reader->GetShapes()) {
            const tinyobj::mesh_t &mesh = shape.mesh;
            shapes->push_back({view(lists.vertices), view(lists.texcoords), view(lists.normals),
                               mesh.indices.data(), mesh.indices.size(),
                               mesh.num_face_vertices.data(), mesh.num_face_vertices.size()});
        }
    }
    *count = shapes->size();
    return shapes->data();
}

// assimp triangulates and welds by itself, so only the interleaving is left.
extern "C" size_t assimpLoad(const char *path, size_t *vertexCount) {
    auto *importer = new Assimp::Importer;
    const aiScene *scene =
        importer->ReadFile(path, aiProcess_Triangulate | aiProcess_JoinIdenticalVertices);
    auto *vertices = new std::vector<float>;
    auto *indices = new std::vector<uint32_t>;
    size_t floats = 0, corners = 0;
    for (unsigned number = 0; scene && number < scene->mNumMeshes; number++) {
        floats += 8 * size_t(scene->mMeshes[number]->mNumVertices);
        corners += 3 * size_t(scene->mMeshes[number]->mNumFaces);
    }
    vertices->reserve(floats);
    indices->reserve(corners);
    *vertexCount = 0;
    for (unsigned number = 0; scene && number < scene->mNumMeshes; number++) {
        const aiMesh &mesh = *scene->mMeshes[number];
        for (unsigned at = 0; at < mesh.mNumVertices; at++) {
            auto append = [&](const aiVector3D *list, unsigned components) {
                for (unsigned axis = 0; list && axis < components; axis++) {
                    vertices->push_back(list[at][axis]);
                }
            };
            append(mesh.mVertices, 3);
            append(mesh.mTextureCoords[0], 2);
            append(mesh.mNormals, 3);
        }
        for (unsigned face = 0; face < mesh.mNumFaces; face++) {
            for (unsigned corner = 0; corner < mesh.mFaces[face].mNumIndices; corner++) {
                indices->push_back(uint32_t(*vertexCount) + mesh.mFaces[face].mIndices[corner]);
            }
        }
        *vertexCount += mesh.mNumVertices;
    }
    return indices->size() / 3;
}
