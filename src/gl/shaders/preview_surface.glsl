#if defined(GL_ES) && __VERSION__ < 300 && defined(DERIVATIVES)
#extension GL_OES_standard_derivatives : enable
#endif
#ifdef GL_ES
#if defined(GL_FRAGMENT_PRECISION_HIGH) || __VERSION__ >= 300
precision highp float;
#else
precision mediump float;
#endif
#endif
#if __VERSION__ >= 130
#define VARYING in
#define SAMPLE texture
out vec4 fragment;
#else
#define VARYING varying
#define SAMPLE texture2D
#define fragment gl_FragColor
#endif

// ES 2.0 promises 16 uniform vectors here; those outside DETAILED pack into 12.
uniform sampler2D uDiffuseMap, uSpecularMap, uNormalMap, uOpacityMap, uEmissiveMap;
uniform vec4 uOpacityChannel;
uniform vec3 uDiffuse, uSpecular, uEmissive;
uniform float uShininess, uOpacity, uAlphaCutoff, uNormalStrength;
// Towards the key light; w is 1 if V runs up the image and -1 if down.
uniform vec4 meshbufLight;
// Switches: lit, blended, encode the result as sRGB, physical.
uniform vec4 meshbufMode;

#ifdef DETAILED
uniform mat3 uDiffuseLookup, uSpecularLookup, uNormalLookup, uOpacityLookup, uEmissiveLookup;
uniform float uDiffuseSet, uSpecularSet, uNormalSet, uOpacitySet, uEmissiveSet;
// -1 if the normal map's lookup flips V only because its rows are stored upside down, and else 1.
uniform float meshbufNormalRows;
#define PLACE(transform, lookup, set) (lookup * vec3(mix(vTexCoord.xy, vTexCoord.zw, set), 1.0)).xy
#define NORMAL_TEXCOORD (PLACE(none, uNormalLookup, uNormalSet) * vec2(1.0, meshbufNormalRows))
#else
uniform vec4 uDiffuseTransform, uSpecularTransform, uNormalTransform, uOpacityTransform, uEmissiveTransform;
#define NORMAL_TEXCOORD vTexCoord.xy
#define PLACE(transform, lookup, set) (vTexCoord.xy * transform.xy + transform.zw)
#endif

#ifdef TEXTURED
#define LOOK_UP(map, transform, lookup, set) SAMPLE(map, PLACE(transform, lookup, set))
#else
#define LOOK_UP(map, transform, lookup, set) vec4(1.0)
#endif

VARYING vec3 vLocal;
VARYING vec3 vToEye;
VARYING vec4 vTexCoord;
VARYING vec4 vColor;
VARYING vec3 vNormal;
VARYING vec3 vTangent;
VARYING vec3 vBitangent;

vec3 unitOr(vec3 vector, vec3 otherwise) {
    float largest = max(abs(vector.x), max(abs(vector.y), abs(vector.z)));
    return largest > 0.0 ? normalize(vector / largest) : otherwise;
}

vec3 toLinear(vec3 color) {
    return mix(color / 12.92, pow((color + 0.055) / 1.055, vec3(2.4)), step(0.04045, color));
}

vec3 toSrgb(vec3 color) {
    return mix(color * 12.92, 1.055 * pow(color, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, color));
}

vec3 mapColor(vec4 texel) {
#ifdef DECODE_MAPS
    return toLinear(texel.rgb);
#else
    return texel.rgb;
#endif
}

vec3 surfaceNormal(vec3 toEye) {
#ifdef DERIVATIVES
    vec3 right = dFdx(vLocal), up = dFdy(vLocal);
    vec3 facet = unitOr(cross(unitOr(right, toEye), unitOr(up, toEye)), toEye);
    facet = dot(facet, toEye) < 0.0 ? -facet : facet;
#else
    // A smooth normal turns a little away at the outline of a front face, and must not flip there.
    vec3 facet = toEye + 0.4 * unitOr(vNormal, toEye);
#endif
#if defined(NORMALS) || defined(SMOOTH_NORMALS)
    vec3 normal = unitOr(vNormal, facet);
#else
    vec3 normal = facet;
#endif
    // Both sides are lit. Winding would not tell them apart under a mirroring matrix.
    float side = dot(normal, facet) < 0.0 ? -1.0 : 1.0;

#if defined(TEXTURED) && (defined(TANGENTS) || defined(DERIVATIVES))
#ifdef TANGENTS
    vec3 tangent = vTangent, bitangent = vBitangent;
#else
    vec2 alongX = dFdx(NORMAL_TEXCOORD), alongY = dFdy(NORMAL_TEXCOORD);
    float handedness = sign(alongX.x * alongY.y - alongX.y * alongY.x);
    vec3 tangent = (right * alongY.y - up * alongX.y) * handedness;
    vec3 bitangent = (up * alongX.x - right * alongY.x) * handedness * meshbufLight.w;
    tangent = unitOr(tangent - normal * dot(normal, tangent), vec3(0.0));
    bitangent = unitOr(bitangent - normal * dot(normal, bitangent), vec3(0.0));
#endif
    vec3 bump = LOOK_UP(uNormalMap, uNormalTransform, uNormalLookup, uNormalSet).xyz * 2.0 - 1.0;
    // A map with two channels has no blue.
    if (bump.z < -0.99) bump.z = sqrt(max(1.0 - dot(bump.xy, bump.xy), 0.0));
    normal = unitOr((tangent * bump.x + bitangent * bump.y) * uNormalStrength + normal * bump.z, normal);
#endif
    return normal * side;
}
