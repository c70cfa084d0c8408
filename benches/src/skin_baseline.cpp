// The plain loop that skinning is measured against: blend four 3x4 matrices, transform the
// position, and transform the normal by the cofactor matrix. It is built at -O3 for the baseline
// instruction set, and the compiler may vectorise what it can.
#include <cstddef>
#include <cstdint>

struct Vertex {
    float position[3], normal[3];
    uint8_t joints[4], weights[4];
};

extern "C" void skinBaseline(const Vertex *vertices, size_t count, const float (*palette)[3][4],
                             float (*positions)[3], float (*normals)[3]) {
    for (size_t at = 0; at < count; at++) {
        const Vertex vertex = vertices[at];
        float rows[3][4] = {};
        for (int slot = 0; slot < 4; slot++) {
            float weight = vertex.weights[slot] * (1.0f / 255);
            for (int row = 0; row < 3; row++) {
                for (int column = 0; column < 4; column++) {
                    rows[row][column] += weight * palette[vertex.joints[slot]][row][column];
                }
            }
        }
        const float *p = vertex.position, *n = vertex.normal;
        for (int row = 0; row < 3; row++) {
            const float *r = rows[row], *a = rows[(row + 1) % 3], *b = rows[(row + 2) % 3];
            positions[at][row] = r[0] * p[0] + r[1] * p[1] + r[2] * p[2] + r[3];
            normals[at][row] = (a[1] * b[2] - a[2] * b[1]) * n[0] +
                               (a[2] * b[0] - a[0] * b[2]) * n[1] +
                               (a[0] * b[1] - a[1] * b[0]) * n[2];
        }
    }
}
