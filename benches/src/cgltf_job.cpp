// The glTF job with cgltf: parse, validate, and fill the buffers in one plain loop over vertices.
#include <cgltf.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace {

enum Slot { POSITION, TEXCOORD, NORMAL, TANGENT, COLOR, JOINTS, WEIGHTS, TEXCOORD1, SLOTS };
const size_t SLOT_BYTES[SLOTS] = {12, 8, 12, 16, 16, 4, 16, 8};

struct Mesh {
    std::string name;
    size_t first, count;
    float min[3], max[3];
};

struct Node {
    std::string name;
    float local[16];
};

struct Result {
    cgltf_data *file = nullptr;
    std::unique_ptr<char[]> vertices, indices;
    size_t vertexCount = 0, indexCount = 0, stride = 0;
    std::vector<Mesh> meshes;
    std::vector<Node> nodes;
    // Inverse binds, key times and key values.
    std::vector<std::vector<float>> floats;
};

// One attribute of one primitive. Plain floats are read in place.
struct Reader {
    const cgltf_accessor *accessor = nullptr;
    const uint8_t *data = nullptr;

    template <size_t COUNT> void read(size_t vertex, float (&out)[COUNT]) const {
        if (data) memcpy(out, data + vertex * accessor->stride, sizeof out);
        else if (accessor) cgltf_accessor_read_float(accessor, vertex, out, COUNT);
    }
};

const cgltf_accessor *find(const cgltf_primitive &primitive, int slot) {
    const cgltf_attribute_type types[SLOTS] = {
        cgltf_attribute_type_position, cgltf_attribute_type_texcoord, cgltf_attribute_type_normal,
        cgltf_attribute_type_tangent,  cgltf_attribute_type_color,    cgltf_attribute_type_joints,
        cgltf_attribute_type_weights,  cgltf_attribute_type_texcoord};
    return cgltf_find_accessor(&primitive, types[slot], slot == TEXCOORD1);
}

Reader reader(const cgltf_primitive &primitive, int slot) {
    const cgltf_accessor *accessor = find(primitive, slot);
    bool isPlain = accessor && accessor->component_type == cgltf_component_type_r_32f && !accessor->is_sparse &&
                   accessor->buffer_view && 4 * cgltf_num_components(accessor->type) == SLOT_BYTES[slot];
    return {accessor, isPlain ? cgltf_buffer_view_data(accessor->buffer_view) + accessor->offset : nullptr};
}

void turn(const float *matrix, float *vector) {
    float x = vector[0], y = vector[1], z = vector[2];
    for (int axis = 0; axis < 3; axis++) vector[axis] = matrix[axis] * x + matrix[4 + axis] * y + matrix[8 + axis] * z;
}

void normalize(float *vector) {
    float factor = 1 / std::sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
    for (int axis = 0; axis < 3; axis++) vector[axis] *= factor;
}

template <class Value> void put(char *&out, const Value &value) {
    memcpy(out, &value, sizeof value);
    out += sizeof value;
}

char *writeVertices(const cgltf_primitive &primitive, const float *world, const bool *has, Mesh &mesh, char *out) {
    Reader from[SLOTS];
    for (int slot = 0; slot < SLOTS; slot++) from[slot] = reader(primitive, slot);
    for (size_t vertex = 0; vertex < from[POSITION].accessor->count; vertex++) {
        float position[3], uv[2] = {}, normal[3] = {0, 0, 1}, tangent[4] = {1, 0, 0, 1};
        float color[4] = {1, 1, 1, 1}, weights[4] = {1, 0, 0, 0};
        from[POSITION].read(vertex, position);
        turn(world, position);
        for (int axis = 0; axis < 3; axis++) {
            position[axis] += world[12 + axis];
            mesh.min[axis] = std::min(mesh.min[axis], position[axis]);
            mesh.max[axis] = std::max(mesh.max[axis], position[axis]);
        }
        put(out, position);
        if (has[TEXCOORD]) from[TEXCOORD].read(vertex, uv), put(out, uv);
        if (has[NORMAL]) from[NORMAL].read(vertex, normal), turn(world, normal), normalize(normal), put(out, normal);
        if (has[TANGENT]) from[TANGENT].read(vertex, tangent), turn(world, tangent), normalize(tangent), put(out, tangent);
        if (has[COLOR]) from[COLOR].read(vertex, color), put(out, color);
        if (has[JOINTS]) {
            cgltf_uint wide[4] = {};
            if (from[JOINTS].accessor) cgltf_accessor_read_uint(from[JOINTS].accessor, vertex, wide, 4);
            uint8_t joints[4] = {uint8_t(wide[0]), uint8_t(wide[1]), uint8_t(wide[2]), uint8_t(wide[3])};
            from[WEIGHTS].read(vertex, weights);
            float factor = 1 / (weights[0] + weights[1] + weights[2] + weights[3]);
            for (float &weight : weights) weight *= factor;
            put(out, joints), put(out, weights);
        }
        if (has[TEXCOORD1]) from[TEXCOORD1].read(vertex, uv), put(out, uv);
    }
    return out;
}

// cgltf_validate() has checked the range of every index.
template <class To> void writeIndices(const cgltf_accessor *from, size_t count, size_t base, To *out) {
    const uint8_t *data = from ? cgltf_buffer_view_data(from->buffer_view) + from->offset : nullptr;
    auto copy = [&](auto *own) {
        for (size_t at = 0; at < count; at++) out[at] = To(base + own[at]);
    };
    if (!from) for (size_t at = 0; at < count; at++) out[at] = To(base + at);
    else if (from->stride == 4) copy(reinterpret_cast<const uint32_t *>(data));
    else if (from->stride == 2) copy(reinterpret_cast<const uint16_t *>(data));
    else copy(data);
}

size_t cornerCount(const cgltf_primitive &primitive) {
    return (primitive.indices ? primitive.indices : find(primitive, POSITION))->count;
}

void copyFloats(const cgltf_accessor *accessor, Result &result) {
    if (!accessor) return;
    result.floats.emplace_back(accessor->count * cgltf_num_components(accessor->type));
    cgltf_accessor_unpack_floats(accessor, result.floats.back().data(), result.floats.back().size());
}

void fill(const cgltf_data &file, Result &result) {
    bool has[SLOTS] = {};
    for (const cgltf_node *node = file.nodes; node != file.nodes + file.nodes_count; node++) {
        result.nodes.push_back({node->name ? node->name : "", {}});
        cgltf_node_transform_local(node, result.nodes.back().local);
        for (size_t at = 0; node->mesh && at < node->mesh->primitives_count; at++) {
            const cgltf_primitive &primitive = node->mesh->primitives[at];
            for (int slot = 0; slot < SLOTS; slot++) has[slot] |= find(primitive, slot) != nullptr;
            result.vertexCount += find(primitive, POSITION)->count;
            result.indexCount += cornerCount(primitive);
        }
    }
    for (int slot = 0; slot < SLOTS; slot++) result.stride += has[slot] * SLOT_BYTES[slot];
    bool isWide = result.vertexCount > 65535;
    result.vertices.reset(new char[result.vertexCount * result.stride]);
    result.indices.reset(new char[result.indexCount * (isWide ? 4 : 2)]);

    char *out = result.vertices.get();
    size_t first = 0;
    for (const cgltf_node *node = file.nodes; node != file.nodes + file.nodes_count; node++) {
        float world[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
        if (node->mesh && !node->skin) cgltf_node_transform_world(node, world);
        for (size_t at = 0; node->mesh && at < node->mesh->primitives_count; at++) {
            const cgltf_primitive &primitive = node->mesh->primitives[at];
            size_t count = cornerCount(primitive), base = size_t(out - result.vertices.get()) / result.stride;
            Mesh mesh = {node->name ? node->name : "", first, count, {INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
            out = writeVertices(primitive, world, has, mesh, out);
            if (isWide) writeIndices(primitive.indices, count, base, reinterpret_cast<uint32_t *>(result.indices.get()) + first);
            else writeIndices(primitive.indices, count, base, reinterpret_cast<uint16_t *>(result.indices.get()) + first);
            result.meshes.push_back(std::move(mesh));
            first += count;
        }
    }
    for (size_t at = 0; at < file.skins_count; at++) copyFloats(file.skins[at].inverse_bind_matrices, result);
    for (const cgltf_animation *clip = file.animations; clip != file.animations + file.animations_count; clip++) {
        for (size_t at = 0; at < clip->channels_count; at++) {
            copyFloats(clip->channels[at].sampler->input, result);
            copyFloats(clip->channels[at].sampler->output, result);
        }
    }
}

} // namespace

extern "C" void cgltfFree(Result *result) {
    cgltf_free(result->file);
    delete result;
}

// Returns NULL on failure. The parsed file is freed with the result, so that does not count either.
extern "C" Result *cgltfLoad(const char *path, size_t *triangleCount) {
    Result *result = new Result;
    cgltf_options options = {};
    if (cgltf_parse_file(&options, path, &result->file) || cgltf_load_buffers(&options, result->file, path) ||
        cgltf_validate(result->file)) {
        cgltfFree(result);
        return nullptr;
    }
    fill(*result->file, *result);
    *triangleCount = result->indexCount / 3;
    return result;
}
