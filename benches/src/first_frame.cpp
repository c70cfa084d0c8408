// From a path to a finished frame, in a context that is already there: with meshbuf, and with assimp
// and stb_image. Both make mipmaps and draw with the same program.
#include "gl_common.h"

#include <assimp/Importer.hpp>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stb_image.h>
#include <stb_image_write.h>
#include <sys/resource.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

struct Frame {
    double loading, drawing;
    size_t covered;
    // The pages that the kernel had to supply for the GL part.
    long pageFaults;
};

static long pageFaults() {
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

// The end of a load.
struct Mark {
    double time;
    long faults;
};

static void withMeshbuf(MeshbufGl *gl, const char *path, const float *camera, Mark &loaded) {
    MeshbufModel *model;
    MeshbufGpuModel *gpu;
    MeshbufDrawOptions draw = MESHBUF_DRAW_OPTIONS_INIT;
    check(meshbufLoadFile(path, nullptr, &model));
    loaded = {milliseconds(), pageFaults()};
    check(meshbufUpload(gl, model, nullptr, &gpu));
    draw.program = texturedProgram();
    draw.viewProjection = camera;
    check(meshbufDraw(gpu, &draw));
}

struct Picture {
    int width, height, channels;
    stbi_uc *pixels;
    GLuint name;
};

static void upload(Picture &picture) {
    GLenum format = picture.channels == 4 ? GL_RGBA : picture.channels == 3 ? GL_RGB : GL_LUMINANCE;
    glGenTextures(1, &picture.name);
    glBindTexture(GL_TEXTURE_2D, picture.name);
    glPixelStorei(GL_UNPACK_ALIGNMENT, 1);
    glTexImage2D(GL_TEXTURE_2D, 0, format, picture.width, picture.height, 0, format, GL_UNSIGNED_BYTE, picture.pixels);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    glGenerateMipmap(GL_TEXTURE_2D);
}

// assimp's arrays go up as they are, without interleaving.
static void draw(const aiMesh &mesh) {
    const aiVector3D *arrays[] = {mesh.mVertices, mesh.mTextureCoords[0], mesh.mNormals};
    GLuint buffers[4];
    glGenBuffers(4, buffers);
    for (GLuint at = 0; at < 3; at++) {
        glBindBuffer(GL_ARRAY_BUFFER, buffers[at]);
        glBufferData(GL_ARRAY_BUFFER, mesh.mNumVertices * sizeof(aiVector3D), arrays[at], GL_STATIC_DRAW);
        glVertexAttribPointer(at, 3, GL_FLOAT, GL_FALSE, 0, nullptr);
        glEnableVertexAttribArray(at);
    }
    std::vector<uint32_t> indices;
    indices.reserve(3 * mesh.mNumFaces);
    for (const aiFace *face = mesh.mFaces; face < mesh.mFaces + mesh.mNumFaces; face++) {
        if (face->mNumIndices == 3) indices.insert(indices.end(), face->mIndices, face->mIndices + 3);
    }
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[3]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, 4 * indices.size(), indices.data(), GL_STATIC_DRAW);
    glDrawElements(GL_TRIANGLES, GLsizei(indices.size()), GL_UNSIGNED_INT, nullptr);
}

static void withAssimp(const std::string &path, const float *camera, Mark &loaded) {
    const aiScene *scene = (new Assimp::Importer)->ReadFile(
        path, aiProcess_Triangulate | aiProcess_JoinIdenticalVertices | aiProcess_FlipUVs);
    usage(scene != nullptr, "a model that assimp reads");
    std::map<std::string, Picture> pictures;
    std::vector<Picture *> ofMesh;
    for (unsigned number = 0; number < scene->mNumMeshes; number++) {
        aiString written;
        scene->mMaterials[scene->mMeshes[number]->mMaterialIndex]->GetTexture(aiTextureType_DIFFUSE, 0, &written);
        std::string file = path.substr(0, path.rfind('/') + 1) + written.C_Str();
        std::replace(file.begin(), file.end(), '\\', '/');
        Picture &picture = pictures[file];
        if (!picture.pixels) picture.pixels = stbi_load(file.c_str(), &picture.width, &picture.height, &picture.channels, 0);
        usage(picture.pixels != nullptr, "a model with a diffuse map on each mesh");
        ofMesh.push_back(&picture);
    }
    loaded = {milliseconds(), pageFaults()};
    for (auto &named : pictures) upload(named.second);
    GLuint program = texturedProgram();
    glUseProgram(program);
    glUniformMatrix4fv(glGetUniformLocation(program, "uViewProjection"), 1, GL_FALSE, camera);
    glUniformMatrix4fv(glGetUniformLocation(program, "uModel"), 1, GL_FALSE, IDENTITY);
    glUniform3f(glGetUniformLocation(program, "uDiffuse"), 1, 1, 1);
    for (unsigned number = 0; number < scene->mNumMeshes; number++) {
        glBindTexture(GL_TEXTURE_2D, ofMesh[number]->name);
        draw(*scene->mMeshes[number]);
    }
}

extern "C" Frame firstFrame(const char *path, const float *camera, bool usesAssimp) {
    MeshbufGl *gl = offscreenOpen(800, 600);
    glFinish();
    double start = milliseconds();
    Mark loaded = {};
    usesAssimp ? withAssimp(path, camera, loaded) : withMeshbuf(gl, path, camera, loaded);
    glFinish();
    double end = milliseconds();
    long faults = pageFaults() - loaded.faults;
    return {loaded.time - start, end - loaded.time, coveredPixels(), faults};
}

// Waves under a grain, which pack about as well as a photograph does.
extern "C" bool writeTexture(const char *path, int side, uint32_t seed) {
    std::vector<uint8_t> pixels(3 * size_t(side) * side);
    for (size_t at = 0; at < pixels.size(); at++) {
        float x = at / 3 % side, y = at / 3 / side;
        if (at % 3 == 0) seed = seed * 1664525 + 1013904223;
        pixels[at] = uint8_t(120 + 90 * std::sin(x / 17 + at % 3) * std::cos(y / 29) + (seed >> 29));
    }
    return stbi_write_png(path, side, side, 3, pixels.data(), 0);
}
