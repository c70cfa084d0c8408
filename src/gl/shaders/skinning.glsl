#ifndef MESHBUF_DUAL_QUATERNIONS
#ifdef MESHBUF_JOINT_ROW
vec4 meshbufSkinRow(int row, vec4 unweighted) {
    ivec4 joints = ivec4(aJoints + 0.5);
    vec4 sum = aWeights.x * MESHBUF_JOINT_ROW(joints.x, row) + aWeights.y * MESHBUF_JOINT_ROW(joints.y, row)
             + aWeights.z * MESHBUF_JOINT_ROW(joints.z, row) + aWeights.w * MESHBUF_JOINT_ROW(joints.w, row);
    return aWeights == vec4(0.0) ? unweighted : sum;
}
#else
vec4 meshbufSkinRow(int row, vec4 unweighted) { return unweighted; }
#endif

// Its columns are the rows of the blended matrix, so it multiplies from the right.
mat4 meshbufSkinRows() {
    return mat4(meshbufSkinRow(0, vec4(1.0, 0.0, 0.0, 0.0)), meshbufSkinRow(1, vec4(0.0, 1.0, 0.0, 0.0)),
                meshbufSkinRow(2, vec4(0.0, 0.0, 1.0, 0.0)), vec4(0.0, 0.0, 0.0, 1.0));
}
#endif

vec3 meshbufUnit(vec3 vector) { return vector * inversesqrt(max(dot(vector, vector), 1e-36)); }

vec3 meshbufSkinPosition(vec3 position) { return (vec4(position + meshbufMorph(0), 1.0) * meshbufSkinRows()).xyz; }

vec3 meshbufSkinNormal(vec3 normal) {
    mat4 rows = meshbufSkinRows();
    vec3 x = rows[0].xyz, y = rows[1].xyz, z = rows[2].xyz;
#ifdef MESHBUF_DIRECT_NORMALS
    return meshbufUnit((normal + meshbufMorph(1)) * mat3(x, y, z));
#else
    return meshbufUnit((normal + meshbufMorph(1)) * mat3(cross(y, z), cross(z, x), cross(x, y)));
#endif
}

vec4 meshbufSkinTangent(vec4 tangent) {
#if defined(MESHBUF_MORPH_ROW) && defined(MESHBUF_HAS_NORMAL)
    vec3 change = meshbufMorph(1), normal = meshbufUnit(meshbufNormal() + change);
    if (change != vec3(0.0)) tangent.xyz -= normal * dot(normal, tangent.xyz);
#endif
    return vec4(meshbufUnit((vec4(tangent.xyz, 0.0) * meshbufSkinRows()).xyz), tangent.w);
}
