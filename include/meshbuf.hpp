// meshbuf for C++11 and later: handles that free themselves. meshbuf.h documents each call.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// A failure throws meshbuf::Error. With exceptions off, or with MESHBUF_NO_EXCEPTIONS defined, a
// call returns its status or an empty handle instead, and meshbufGetErrorMessage() says why.
// get() gives the C handle, for everything that is not wrapped here.
#ifndef MESHBUF_HPP
#define MESHBUF_HPP

#include <iterator>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "meshbuf.h"

#if !defined(__cpp_exceptions) && !defined(_CPPUNWIND) && !defined(MESHBUF_NO_EXCEPTIONS)
#define MESHBUF_NO_EXCEPTIONS
#endif

namespace meshbuf {

class Error : public std::runtime_error {
public:
    explicit Error(MeshbufStatus code) : std::runtime_error(meshbufGetErrorMessage()), status(code) {}
    MeshbufStatus status;
};

// The two ways have their own names, so that one program can hold both.
#ifdef MESHBUF_NO_EXCEPTIONS
inline namespace returning {
inline MeshbufStatus check(MeshbufStatus status) { return status; }
#else
inline namespace throwing {
inline MeshbufStatus check(MeshbufStatus status) { return status ? throw Error(status) : status; }
#endif

template <class T, void (*Free)(T *)> class Handle {
public:
    Handle() = default;
    // Takes over a handle from the C API.
    explicit Handle(T *handle) : owned(handle) {}
    T *get() const { return owned.get(); }
    T *release() { return owned.release(); }
    explicit operator bool() const { return get() != nullptr; }

protected:
    template <class Function, class... Arguments>
    static T *create(Function function, Arguments... arguments) {
        T *handle = nullptr;
        check(function(arguments..., &handle));
        return handle;
    }

private:
    struct Deleter {
        void operator()(T *handle) const { Free(handle); }
    };
    std::unique_ptr<T, Deleter> owned;
};

// A model's descriptions of one kind, for range-based loops. They last as long as the model.
template <class T, class Index> class List {
public:
    using Getter = const T *(*)(const MeshbufModel *, Index);
    struct Iterator {
        using iterator_category = std::forward_iterator_tag;
        using value_type = T;
        using difference_type = std::ptrdiff_t;
        using pointer = const T *;
        using reference = const T &;
        const T *operator->() const { return getter(model, index); }
        const T &operator*() const { return *getter(model, index); }
        Iterator &operator++() { return ++index, *this; }
        Iterator operator++(int) { return {model, getter, index++}; }
        bool operator==(const Iterator &other) const { return index == other.index; }
        bool operator!=(const Iterator &other) const { return index != other.index; }
        const MeshbufModel *model;
        Getter getter;
        Index index;
    };
    List(const MeshbufModel *model, Getter getter, uint32_t count)
        : last{model, getter, static_cast<Index>(count)} {}
    Iterator begin() const { return {last.model, last.getter, 0}; }
    Iterator end() const { return last; }
    size_t size() const { return static_cast<size_t>(last.index); }
    const T &operator[](size_t index) const { return *last.getter(last.model, static_cast<Index>(index)); }

private:
    Iterator last;
};

struct File {
    std::string name;
    std::vector<unsigned char> bytes;
};

class Source : public Handle<MeshbufSource, meshbufFreeSource> {
public:
    using Handle::Handle;
    static Source open(const char *path) { return Source(create(meshbufOpenSource, path)); }
    static Source openArchive(const void *data, size_t size) {
        return Source(create(meshbufOpenArchive, data, size));
    }
};

class Model : public Handle<MeshbufModel, meshbufFreeModel> {
public:
    using Handle::Handle;
    static Model loadFile(const char *path, const MeshbufLoadOptions *options = nullptr) {
        return Model(create(meshbufLoadFile, path, options));
    }
    static Model loadFile(const std::string &path, const MeshbufLoadOptions *options = nullptr) {
        return loadFile(path.c_str(), options);
    }
    static Model loadMemory(const void *data, size_t size, const MeshbufLoadOptions *options = nullptr) {
        return Model(create(meshbufLoadMemory, data, size, options));
    }
    static Model fromArrays(const MeshbufModelData &data, const MeshbufLoadOptions *options = nullptr) {
        return Model(create(meshbufCreateModel, &data, options));
    }
    Model addAnimations(const Model &other) const {
        return Model(create(meshbufAddAnimations, get(), other.get()));
    }
    Model joinAnimations(const Model &other, const MeshbufJoinOptions *options = nullptr) const {
        return Model(create(meshbufJoinAnimations, get(), other.get(), options));
    }
    Model reduceKeys(float error = 0, uint32_t threads = 0) const {
        return Model(create(meshbufReduceKeys, get(), error, threads));
    }
    Model transcodeImages(const uint32_t *formats, uint32_t count, uint32_t threads = 0) const {
        return Model(create(meshbufTranscodeImages, get(), formats, count, threads));
    }
    Model optimize(uint32_t threads = 0) const { return Model(create(meshbufOptimize, get(), threads)); }
    Model quantize(uint32_t shortcode = 0, uint32_t threads = 0) const {
        return Model(create(meshbufQuantize, get(), shortcode, threads));
    }
    Model quantizeWithin(const float *boundsMin, const float *boundsMax, uint32_t shortcode = 0,
                         uint32_t threads = 0) const {
        return Model(create(meshbufQuantizeWithin, get(), boundsMin, boundsMax, shortcode, threads));
    }
    Model generateLods(uint32_t count, uint32_t threads = 0) const {
        return Model(create(meshbufGenerateLods, get(), count, threads));
    }
    Model extractLod(uint32_t lod) const { return Model(create(meshbufExtractLod, get(), lod)); }
    MeshbufStatus save(const char *path, const MeshbufSaveOptions *options = nullptr) const {
        return check(meshbufSave(get(), path, options));
    }
    // Appends the model's own file, and then those that it names.
    MeshbufStatus saveMemory(const char *name, std::vector<File> &files, const MeshbufSaveOptions *options = nullptr) const {
        return check(meshbufSaveMemory(get(), name, options, appendFile, &files));
    }

    // `out` has room for `count` vertices of your own type.
    template <class Vertex, size_t FieldCount>
    MeshbufStatus writeVertices(const MeshbufVertexField (&fields)[FieldCount], Vertex *out, size_t count) const {
        return check(meshbufWriteVertices(get(), fields, FieldCount, sizeof(Vertex), out, count * sizeof(Vertex)));
    }
    // For a layout that is known only at run time. `out` has room for `capacity` bytes.
    MeshbufStatus writeVertices(const MeshbufVertexField *fields, uint32_t fieldCount, size_t stride, void *out,
                                size_t capacity) const {
        return check(meshbufWriteVertices(get(), fields, fieldCount, stride, out, capacity));
    }
    // These three return an empty list on failure, if exceptions are off.
    std::vector<unsigned char> decodeImage(int32_t image, uint32_t mips = MESHBUF_MIPS_NONE) const {
        size_t size = 0;
        if (check(meshbufDecodeImage(get(), image, mips, nullptr, 0, &size))) return {};
        std::vector<unsigned char> rgba(size);
        if (check(meshbufDecodeImage(get(), image, mips, rgba.data(), size, nullptr))) return {};
        return rgba;
    }
    std::vector<float> morphOffsets(int32_t target, uint32_t id = MESHBUF_VERT_POSN_ID) const {
        std::vector<float> offsets(3 * static_cast<size_t>(info().vertexCount));
        if (check(meshbufGetMorphOffsets(get(), target, id, offsets.data(), offsets.size()))) return {};
        return offsets;
    }
    std::vector<const MeshbufTrack *> tracks(int32_t animation) const & {
        std::vector<const MeshbufTrack *> all;
        const MeshbufTrack *next = nullptr;
        while (!check(meshbufGetTrack(get(), animation, static_cast<uint32_t>(all.size()), &next)) && next) {
            all.push_back(next);
        }
        return all;
    }

    // All zero for an empty handle.
    MeshbufInfo info() const { return get() ? *meshbufGetInfo(get()) : MeshbufInfo(); }
    List<MeshbufMesh, uint32_t> meshes() const & { return {get(), meshbufGetMesh, info().meshCount}; }
    List<MeshbufMaterial, int32_t> materials() const & { return {get(), meshbufGetMaterial, info().materialCount}; }
    List<MeshbufImage, int32_t> images() const & { return {get(), meshbufGetImage, info().imageCount}; }
    List<MeshbufNode, int32_t> nodes() const & { return {get(), meshbufGetNode, info().nodeCount}; }
    List<MeshbufCamera, int32_t> cameras() const & { return {get(), meshbufGetCamera, info().cameraCount}; }
    List<MeshbufLight, int32_t> lights() const & { return {get(), meshbufGetLight, info().lightCount}; }
    List<MeshbufJoint, int32_t> joints() const & { return {get(), meshbufGetJoint, info().jointCount}; }
    List<MeshbufAttachment, int32_t> attachments() const & {
        return {get(), meshbufGetAttachment, info().attachmentCount};
    }
    List<MeshbufMorphTarget, int32_t> morphTargets() const & {
        return {get(), meshbufGetMorphTarget, info().morphTargetCount};
    }
    List<MeshbufAnimation, int32_t> animations() const & {
        return {get(), meshbufGetAnimation, info().animationCount};
    }
    List<MeshbufLod, uint32_t> lods() const & { return {get(), meshbufGetLod, info().lodCount}; }
    // A list would outlive a temporary model.
    void meshes() const && = delete;
    void materials() const && = delete;
    void images() const && = delete;
    void nodes() const && = delete;
    void cameras() const && = delete;
    void lights() const && = delete;
    void joints() const && = delete;
    void attachments() const && = delete;
    void morphTargets() const && = delete;
    void animations() const && = delete;
    void lods() const && = delete;
    void tracks(int32_t) const && = delete;
    const char *warning(uint32_t index) const { return meshbufGetWarning(get(), index); }
    uint32_t warningKind(uint32_t index) const { return meshbufGetWarningKind(get(), index); }
    const char *fileRead(uint32_t index) const { return meshbufGetFileRead(get(), index); }
    const char *variantName(int32_t variant) const { return meshbufGetVariantName(get(), variant); }
    int32_t variantMaterial(int32_t variant, uint32_t mesh) const {
        return meshbufGetVariantMaterial(get(), variant, mesh);
    }
    const char *glsl() const { return meshbufGetGlsl(get()); }
    const char *sceneName(uint32_t index) const { return meshbufGetSceneName(get(), index); }
    MeshbufStatus viewProjection(int32_t camera, const MeshbufPose *pose, float aspect, float *out) const {
        return check(meshbufGetViewProjection(get(), camera, pose, aspect, out));
    }
    MeshbufStatus travel(int32_t animation, int32_t joint, uint32_t parts, double from, double to, MeshbufTransform &out,
                         uint32_t playback = MESHBUF_PLAY_AS_FILE) const {
        return check(meshbufGetTravel(get(), animation, joint, parts, from, to, playback, &out));
    }
    int32_t findNode(const char *name) const { return meshbufFindNode(get(), name); }
    int32_t findJoint(const char *name) const { return meshbufFindJoint(get(), name); }
    int32_t findAttachment(const char *name) const { return meshbufFindAttachment(get(), name); }
    int32_t findMorphTarget(const char *name) const { return meshbufFindMorphTarget(get(), name); }
    int32_t findAnimation(const char *name) const { return meshbufFindAnimation(get(), name); }

private:
    // No exception may pass through the library.
    static int32_t appendFile(void *files, const char *name, const void *data, size_t size) {
        const unsigned char *first = static_cast<const unsigned char *>(data);
#ifndef MESHBUF_NO_EXCEPTIONS
        try {
#endif
            static_cast<std::vector<File> *>(files)->push_back({name, {first, first + size}});
#ifndef MESHBUF_NO_EXCEPTIONS
        } catch (...) {
            return 1;
        }
#endif
        return 0;
    }
};

class Pose : public Handle<MeshbufPose, meshbufFreePose> {
public:
    using Handle::Handle;
    Pose() = default;
    explicit Pose(const Model &model) : Handle(create(meshbufCreatePose, model.get())) {}
    MeshbufStatus setAnimation(int32_t animation, uint32_t mask = 0) {
        return check(meshbufSetCurrentAnimation(get(), animation, mask));
    }
    MeshbufStatus crossFade(int32_t animation, uint32_t mask, double seconds) {
        return check(meshbufCrossFade(get(), animation, mask, seconds));
    }
    MeshbufStatus crossFadeAt(int32_t animation, uint32_t mask, double seconds, double start) {
        return check(meshbufCrossFadeAt(get(), animation, mask, seconds, start));
    }
    double matchingTime(int32_t animation) const { return meshbufGetMatchingTime(get(), animation); }
    MeshbufStatus setInPlace(int32_t joint, uint32_t parts) { return check(meshbufSetInPlace(get(), joint, parts)); }
    MeshbufStatus solveLimb(int32_t upper, int32_t middle, int32_t end, const float *target, const float *pole = nullptr,
                            float weight = 1) {
        return check(meshbufSolveLimb(get(), upper, middle, end, target, pole, weight));
    }
    MeshbufStatus aimJoint(int32_t joint, const float *axis, const float *target, float weight = 1) {
        return check(meshbufAimJoint(get(), joint, axis, target, weight));
    }
    MeshbufStatus copyFrom(const Pose &other) { return check(meshbufCopyPose(get(), other.get())); }
    MeshbufStatus setPlayback(uint32_t playback) { return check(meshbufSetPlayback(get(), playback)); }
    MeshbufStatus setTime(double seconds) { return check(meshbufSetAnimationTime(get(), seconds)); }
    MeshbufStatus blend(const MeshbufLayer *layers, size_t count) {
        return check(meshbufBlend(get(), layers, count));
    }
    MeshbufStatus setMorphWeight(int32_t target, float weight) {
        return check(meshbufSetMorphWeights(get(), target, 1, &weight));
    }
    MeshbufStatus setNodeTransform(int32_t node, const MeshbufTransform &transform) {
        return check(meshbufSetNodeTransform(get(), node, &transform));
    }
    MeshbufStatus setNodeHidden(int32_t node, bool hidden = true) {
        return check(meshbufSetNodeHidden(get(), node, hidden));
    }
    bool isNodeHidden(int32_t node) const { return meshbufIsNodeHidden(get(), node) != 0; }
    MeshbufStatus nodeTransform(int32_t node, MeshbufTransform &out) const {
        return check(meshbufGetNodeTransform(get(), node, &out));
    }
    MeshbufStatus nodeMatrix(int32_t node, float *out) const { return check(meshbufGetNodeMatrix(get(), node, out)); }
    MeshbufStatus placedMesh(int32_t node, uint32_t mesh, float *matrix, float *min, float *max) const {
        return check(meshbufGetPlacedMesh(get(), node, mesh, matrix, min, max));
    }
    MeshbufStatus bounds(uint32_t kind, float *min, float *max) const {
        return check(meshbufGetPoseBounds(get(), kind, min, max));
    }
    MeshbufStatus skin(const MeshbufSkinTargets &targets) const { return check(meshbufSkin(get(), &targets)); }
    int32_t animation() const { return meshbufGetCurrentAnimation(get()); }
    double time() const { return meshbufGetAnimationTime(get()); }
    const float *jointMatrix(int32_t joint) const { return meshbufGetJointMatrix(get(), joint); }
    const float *attachmentMatrix(int32_t index) const { return meshbufGetAttachmentMatrix(get(), index); }
    const float *palette() const { return meshbufGetPalette(get()); }
};

// It and its models must be destroyed with their context current, or after abandon().
class Gl : public Handle<MeshbufGl, meshbufFreeGl> {
public:
    using Handle::Handle;
    Gl() = default;
    // Takes glfwGetProcAddress, SDL_GL_GetProcAddress and their like as they are.
    template <class Address>
    explicit Gl(Address (*loader)(const char *), const MeshbufGlOptions *options = nullptr)
        : Handle(create(meshbufCreateGl,
                        reinterpret_cast<MeshbufGetProcAddress>(reinterpret_cast<void (*)()>(loader)),
                        options)) {}
    MeshbufStatus bindAttributes(uint32_t program, const MeshbufUploadOptions *options = nullptr) {
        return check(meshbufBindAttributes(get(), program, options));
    }
    void abandon() { meshbufAbandonGl(get()); }
};

class GpuModel : public Handle<MeshbufGpuModel, meshbufFreeGpuModel> {
public:
    using Handle::Handle;
    GpuModel() = default;
    GpuModel(Gl &gl, const Model &model, const MeshbufUploadOptions *options = nullptr)
        : Handle(create(meshbufUpload, gl.get(), model.get(), options)) {}
    MeshbufStatus draw(const MeshbufDrawOptions *options = nullptr) const {
        return check(meshbufDraw(get(), options));
    }
    MeshbufStatus draw(const float *viewProjection, const Pose &pose, const float *model = nullptr) const {
        MeshbufDrawOptions options = MESHBUF_DRAW_OPTIONS_INIT;
        options.viewProjection = viewProjection;
        options.model = model;
        options.pose = pose.get();
        return draw(&options);
    }
    MeshbufStatus drawMesh(uint32_t mesh, const MeshbufDrawOptions *options = nullptr) const {
        return check(meshbufDrawMesh(get(), mesh, options));
    }
    MeshbufStatus continueUpload(size_t budget, size_t *left = nullptr) {
        return check(meshbufContinueUpload(get(), budget, left));
    }
    MeshbufStatus setVariant(int32_t variant) { return check(meshbufSetGpuVariant(get(), variant)); }
    const char *warning(uint32_t index) const { return meshbufGetGpuWarning(get(), index); }
    uint32_t warningKind(uint32_t index) const { return meshbufGetGpuWarningKind(get(), index); }
    MeshbufStatus bind() const { return check(meshbufBind(get())); }
    const char *skinningGlsl() const { return meshbufGetSkinningGlsl(get()); }
};

} // inline namespace
} // namespace meshbuf

#endif
