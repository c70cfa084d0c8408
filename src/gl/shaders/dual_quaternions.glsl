#ifdef MESHBUF_JOINT_ROW
#define MESHBUF_DUAL_QUATERNIONS 1

vec4 meshbufRotationOf(mat3 m) {
    vec3 x = m[0] / max(length(m[0]), 1e-18), y = m[1] / max(length(m[1]), 1e-18), z = m[2] / max(length(m[2]), 1e-18);
    if (dot(cross(x, y), z) < 0.0) x = -x;
    vec3 sums = vec3(y.z + z.y, z.x + x.z, x.y + y.x), differences = vec3(y.z - z.y, z.x - x.z, x.y - y.x);
    if (z.z <= 0.0) {
        return normalize(y.y <= x.x ? vec4(1.0 + x.x - y.y - z.z, sums.z, sums.y, differences.x)
                                    : vec4(sums.z, 1.0 - x.x + y.y - z.z, sums.x, differences.y));
    }
    return normalize(x.x + y.y <= 0.0 ? vec4(sums.y, sums.x, 1.0 - x.x - y.y + z.z, differences.z)
                                      : vec4(differences, 1.0 + x.x + y.y + z.z));
}

vec3 meshbufTurn(vec4 q, vec3 v) { return v + 2.0 * cross(q.xyz, cross(q.xyz, v) + q.w * v); }

void meshbufAddJoint(int joint, float weight, inout vec4 rotation, inout vec4 translation, inout mat3 stretch) {
    vec4 a = MESHBUF_JOINT_ROW(joint, 0), b = MESHBUF_JOINT_ROW(joint, 1), c = MESHBUF_JOINT_ROW(joint, 2);
    mat3 axes = mat3(a.x, b.x, c.x, a.y, b.y, c.y, a.z, b.z, c.z);
    vec3 origin = vec3(a.w, b.w, c.w);
    vec4 q = meshbufRotationOf(axes), back = vec4(-q.xyz, q.w);
    stretch += weight * mat3(meshbufTurn(back, axes[0]), meshbufTurn(back, axes[1]), meshbufTurn(back, axes[2]));
    q *= dot(rotation, q) < 0.0 ? -weight : weight;
    rotation += q;
    translation += vec4(q.w * origin + cross(origin, q.xyz), -dot(origin, q.xyz));
}

mat4 meshbufSkinRows() {
    if (aWeights == vec4(0.0)) return mat4(1.0);
    ivec4 joints = ivec4(aJoints + 0.5);
    vec4 q = vec4(0.0), t = vec4(0.0);
    mat3 stretch = mat3(0.0);
    meshbufAddJoint(joints.x, aWeights.x, q, t, stretch);
    meshbufAddJoint(joints.y, aWeights.y, q, t, stretch);
    meshbufAddJoint(joints.z, aWeights.z, q, t, stretch);
    meshbufAddJoint(joints.w, aWeights.w, q, t, stretch);
    t /= length(q);
    q = normalize(q);
    vec3 origin = q.w * t.xyz - t.w * q.xyz + cross(q.xyz, t.xyz);
    vec3 x = meshbufTurn(q, stretch[0]), y = meshbufTurn(q, stretch[1]), z = meshbufTurn(q, stretch[2]);
    return mat4(x.x, y.x, z.x, origin.x, x.y, y.y, z.y, origin.y, x.z, y.z, z.z, origin.z, 0.0, 0.0, 0.0, 1.0);
}
#endif
