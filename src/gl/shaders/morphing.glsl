#ifdef MESHBUF_MORPH_ROW
// Three floats a texel. First each vertex's patch and slot, then the offsets, in pairs.
uniform highp sampler2D uShapeMap;
// First each patch's range of texels, pose after pose, and in those a shape's first offset and its weight.
uniform highp sampler2D uShapeWeightMap;

ivec2 meshbufTexel(int number) { return ivec2(number % MESHBUF_MORPH_ROW, number / MESHBUF_MORPH_ROW); }

// What frame data adds to this vertex's position (0) or normal (1).
vec3 meshbufMorph(int part) {
    ivec2 place = ivec2(texelFetch(uShapeMap, meshbufTexel(gl_VertexID), 0).xy);
    ivec2 range = ivec2(texelFetch(uShapeWeightMap, meshbufTexel(MESHBUF_POSE_START(1) + place.x), 0).xy);
    vec3 sum = vec3(0.0);
    for (int at = range.x; at < range.y; at++) {
        vec2 shape = texelFetch(uShapeWeightMap, meshbufTexel(at), 0).xy;
        sum += shape.y * texelFetch(uShapeMap, meshbufTexel(int(shape.x) + 2 * place.y + part), 0).xyz;
    }
    return sum;
}
#else
vec3 meshbufMorph(int part) { return vec3(0.0); }
#endif

